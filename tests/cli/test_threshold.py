import re

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._thresholds import outlook
from tests.support import EDGE_CASES, binormal

LABELS, RAW = binormal(600, 0.15, 2.5)
SCORES, AMOUNTS = 1 / (1 + np.exp(2 - RAW)), np.arange(600) % 7 + 1
EV = rocpr.evaluate(LABELS, SCORES)


@pytest.fixture
def threshold(command, tmp_path):
    """Run the command on a file of the rows above."""
    columns = {"y": LABELS.astype(int), "p": SCORES, "raw": RAW, "minus": -RAW, "amount": AMOUNTS}
    pl.DataFrame(columns).write_csv(tmp_path / "rows.csv")

    def run(line, *more):
        score = [] if "--score" in line else ["--score", "p"]
        return command("threshold", tmp_path / "rows.csv", "--label", "y", *score, *line.split(), *more)

    return run


@pytest.mark.parametrize(
    ("line", "choose"),
    [
        ("--maximize mcc", lambda: EV.best("mcc")),
        ("--at-least precision=80%", lambda: EV.best("recall", at_least={"precision": 0.8})),
        ("--at-most fpr=0.05 --confidence 0.9", lambda: EV.best("recall", at_most={"fpr": 0.05}, confidence=0.9)),
        ("--at-least recall=0.9", lambda: EV.best("precision", at_least={"recall": 0.9})),
        ("--minimize flagged --at-least tp=10", lambda: EV.top(10)),
        ("--fp-cost 1 --fn-cost 9 --tp-cost -2", lambda: EV.cheapest(fp_cost=1, fn_cost=9, tp_benefit=2)),
        ("--fp-cost 3 --tp-benefit amount", lambda: EV.cheapest(fp_cost=3, tp_benefit=AMOUNTS)),
        ("--top 30", lambda: EV.top(30)),
        ("--share 0.05", lambda: EV.top(30)),
        ("--top 100000 --per 2e6", lambda: EV.top(30)),
        ("", lambda: EV.best("f1")),
    ],
)
def test_each_goal_gives_the_library_s_threshold(threshold, line, choose):
    (model,) = threshold(f"{line} --resamples 20 --json").json()["models"]
    assert model["threshold"] == choose().threshold
    assert model["new_data"]["threshold"]["low"] <= model["threshold"]
    assert model["at_half"]["tp"] == np.sum(LABELS & (SCORES >= 0.5))


def test_a_cut_off_comes_with_intervals_by_default(threshold):
    result = threshold("--score raw --maximize youden")
    for measure in ("Sensitivity", "Specificity"):
        assert re.search(rf"{measure} +0\.\d+ +0\.\d+ +0\.\d+ to 0\.\d+\n", result.out)
    assert "The threshold's 95% interval is" in result.out
    assert "At 0.5" not in result.out


def test_the_default_goal_and_an_unpromised_limit_are_pointed_out(threshold):
    result = threshold("--at-least precision=0.8 --resamples 0")
    assert "Choosing for the highest recall" in result.err
    assert "--confidence 0.95" in " ".join(result.out.split())
    assert "New data" not in result.out


def test_the_cost_at_a_half_is_by_row_too(threshold):
    (model,) = threshold("--fp-cost 3 --fn-cost amount --resamples 0 --json").json()["models"]
    assert model["at_half"]["cost"] == np.where(LABELS, AMOUNTS * (SCORES < 0.5), 3 * (SCORES >= 0.5)).sum()


def test_a_slow_outlook_is_left_for_the_asking(threshold, monkeypatch):
    monkeypatch.setattr(outlook, "_QUICK_DRAWS", 1000)
    result = threshold("--maximize f1 --json").json()
    assert result["models"][0]["new_data"] is None
    assert "--resamples 200" in result["notes"][0]


@pytest.mark.parametrize("name", ["float32_threshold_round_trip", "int64_above_2_53"])
def test_a_printed_threshold_selects_the_same_rows_when_read_back(command, tmp_path, name):
    case, path = EDGE_CASES[name], tmp_path / "rows.parquet"
    pl.DataFrame({"y": case["labels"], "s": np.array(case["scores"], case["score_dtype"])}).write_parquet(path)
    common = path, "--label", "y", "--score", "s"
    asked = "threshold", *common, "--maximize", "f1", "--resamples", 0
    chosen = command(*asked, "--json", "-o", tmp_path / "out.csv").json()["models"][0]["chosen"]
    for printed in (re.search(r">= (\S+)", command(*asked).out)[1], chosen["threshold"]):
        again = command("evaluate", *common, "--threshold", printed, "--json").json()["models"][0]["at_threshold"]
        assert (again["tp"], again["fp"]) == (chosen["tp"], chosen["fp"])
    written = pl.read_csv(tmp_path / "out.csv")
    assert written["flagged"].to_list() == [score >= chosen["threshold"] for score in case["scores"]]


def test_rows_are_written_back_with_a_flag_for_each_score(threshold, tmp_path):
    assert threshold("--score p --score raw --top 25 --resamples 0 -o", tmp_path / "out.csv").status == 0
    written = pl.read_csv(tmp_path / "out.csv")
    assert written.columns == ["y", "p", "raw", "minus", "amount", "flagged_p", "flagged_raw"]
    assert written["flagged_p"].to_list() == written["flagged_raw"].to_list() == list(np.sort(RAW)[-25] <= RAW)
    result = threshold("--score minus --lower-is-positive --top 25 --resamples 0 -o", tmp_path / "low.csv")
    assert "Flag when minus <= " in result.out
    assert pl.read_csv(tmp_path / "low.csv")["flagged"].to_list() == written["flagged_p"].to_list()


def test_a_row_without_a_label_is_flagged_but_one_without_a_score_is_not(command, tmp_path):
    (tmp_path / "gaps.csv").write_text("y,s\n1,0.9\n,0.95\n1,\n0,0.1\n")
    result = command(
        "threshold", tmp_path / "gaps.csv", "--label", "y", "--missing", "drop", "-o", tmp_path / "out.csv"
    )
    assert pl.read_csv(tmp_path / "out.csv")["flagged"].to_list() == [1, 1, None, 0]
    assert "No figures for new data" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--maximize f1 --top 5", "give one goal"),
        ("--top 5 --confidence 0.9", "a budget takes no limits"),
        ("--top 5 --prevalence 0.01", "--per 2000000"),
        ("--per 100", "give a budget"),
        ("--at-least precision", "as in precision=0.8"),
        ("--at-least recall=0.1 --at-least recall=0.2", "twice"),
        ("--maximize fpr", "lower is better"),
        ("--fn-cost amont", "Did you mean 'amount'"),
        ("--level 95", "--level 0.95"),
        ("--resamples 3", "resamples must be"),
        ("--score p --score raw --at-least precision=0.99 --confidence 0.95", "for model 'p', these rows are too few"),
    ],
)
def test_bad_usage_is_explained(threshold, line, message):
    result = threshold(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_column_is_never_overwritten(threshold, tmp_path):
    assert "--flag-column" in threshold("--flag-column raw -o", tmp_path / "out.csv").err
    assert not (tmp_path / "out.csv").exists()
