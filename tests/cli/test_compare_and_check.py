import polars as pl
import pytest

import rocpr
from tests.support import ROOT

CANCER, TICKETS = ROOT / "examples/data/breast_cancer.csv", ROOT / "examples/data/tickets.csv"
DATA = (CANCER, "--label", "diagnosis", "--positive", "malignant")


@pytest.fixture(scope="module")
def markers():
    return rocpr.compare(
        "diagnosis", ["radius", "texture", "concavity"], positive="malignant", data=pl.read_csv(CANCER)
    )


def test_compare_prints_the_librarys_differences(command, markers):
    arguments = ("compare", *DATA, *(word for name in markers for word in ("--score", name)))
    found = command(*arguments, "--json").json()
    assert found == markers.to_dict()
    assert found["differences"][0]["joint_test"]["pvalue"] == markers.joint_test().pvalue
    assert command(*arguments).out == f"{markers}\n"


def test_compare_takes_a_partial_area_and_a_margin(command, markers):
    arguments = ("compare", *DATA, "--score", "radius", "--score", "concavity", "--fpr", 0, 0.2, "--margin", 0.02)
    (contrast,) = command(*arguments, "--json").json()["differences"]
    assert contrast["pairs"][0]["pvalue"] == markers.difference("concavity", "radius", fpr=(0, 0.2), margin=0.02).pvalue
    assert "One-sided" in command(*arguments).out


def test_compare_between_separate_samples(command):
    arguments = ("compare", TICKETS, "--label", "topic", "--positive", "bug", "--one-vs-rest", "--score", "new_bug")
    folds = rocpr.evaluate_groups(
        "topic", "new_bug", by="fold", positive="bug", one_vs_rest=True, data=pl.read_csv(TICKETS)
    )
    pairs = command(*arguments, "--between", "fold", "--json").json()["differences"][0]["pairs"]
    assert (len(pairs), pairs[0]["pvalue"]) == (10, folds[2].unpaired_difference(folds[1]).pvalue)
    assert "not separate" in command(*arguments, "--between", "fold", "--cluster", "topic").err


@pytest.mark.parametrize(
    ("more", "status", "said"),
    [
        (("--require", "roc_auc>=0.9"), 0, "PASS: ROC AUC of 'radius' is 0.938, which meets >= 0.9."),
        (("--require", "roc_auc >= 0.9", "--require", "ap>0.95"), 1, "FAIL: Average precision of 'radius' is 0.923"),
        (("--require", "roc_auc>=0.938"), 1, "is 0.9375, which misses"),
        (("--require", "roc_auc.low>=0.93"), 1, "95% lower bound"),
        (("--require", "fpr<=0.1", "--threshold", 15), 0, "False positive rate at 15"),
        (("--require", "precision>=0", "--threshold", 99), 1, "undefined"),
        (("--baseline", "texture"), 0, "is not shown to be worse than 'texture'"),
        (("--baseline", "texture", "--strict"), 0, "is shown to be no worse"),
        (("--baseline", "logistic"), 1, "FAIL: 'radius' is worse than 'logistic'"),
        (("--baseline", "logistic", "--margin", 0.07), 0, "not shown to be worse than 'logistic' by more than 0.07"),
        (("--baseline", "logistic", "--margin", 0.07, "--strict"), 1, "may be worse"),
        (("--baseline", "logistic", "--margin", 0.2, "--strict"), 0, "is shown to be no worse"),
        (("--baseline", "logistic", "--metric", "equal_error_rate"), 1, "is worse than"),
    ],
)
def test_check_gives_its_verdict_in_one_line(command, more, status, said):
    done = command("check", *DATA, "--score", "radius", *more)
    assert (done.status, done.out.count("\n")) == (status, 1)
    assert said in done.out
    assert command("check", *DATA, "--score", "radius", *more, "--json").json()["passed"] == (status == 0)


def test_check_turns_at_the_one_sided_bound(command, markers):
    bound = markers.difference("concavity", "radius", "average_precision", alternative="less", level=0.6).high
    arguments = ("check", *DATA, "--score", "concavity", "--baseline", "radius", "--confidence", 0.6, "--margin")
    assert [command(*arguments, -bound + change).status for change in (-1e-6, 1e-6)] == [1, 0]


def test_check_on_macro_average_precision_with_clusters(command):
    arguments = ("check", TICKETS, "--label", "topic", "--cluster", "customer", "--margin", 0.01)
    assert command(*arguments, "--score-prefix", "new_", "--baseline", "old_").status == 0
    assert command(*arguments, "--score-prefix", "old_", "--baseline", "new_").status == 1


def test_names_stay_text_in_markdown(command, tmp_path):
    pl.read_csv(CANCER).rename({"radius": "<b>|[x](y)"}).write_csv(tmp_path / "d.csv")
    done = command(
        "check", tmp_path / "d.csv", *DATA[1:], "--score", "<b>|[x](y)", "--require", "roc_auc>0.99", "--markdown"
    )
    assert (done.status, done.out.splitlines()[0]) == (1, "### rocpr check: failed")
    assert "<b>" not in done.out
    assert r"\<b\>\|\[x\](y)" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "--score", "radius"), "only one model"),
        (("compare", "--score", "radius", "--score", "texture", "--threshold", 1), "applies to none"),
        (("check", "--score", "radius", "--require", "roc_auc>=80"), "lies from 0 to 1"),
        (("check", "--score", "radius"), "nothing to check"),
        (("check", "--score", "radius", "--require", "roc_auc"), "in quotes"),
        (("check", "--score", "radius", "--require", "recall>0.5"), "--threshold"),
        (("check", "--score", "radius", "--require", "roc_auc>0.5", "--margin", 0.1), "--baseline"),
        (("check", "--score", "radius", "--baseline", "radius"), "twice"),
    ],
)
def test_a_mistake_exits_2_and_not_1(command, arguments, message):
    done = command(arguments[0], *DATA, *arguments[1:])
    assert done.status == 2
    assert message in done.err
