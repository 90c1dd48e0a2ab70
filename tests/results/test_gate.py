"""The gate never passes for lack of data, and a test of separate samples is not made on the same cases."""

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._base.errors import InputError
from rocpr._inputs.options import RowOptions
from rocpr._inputs.prepare import prepare
from tests.support import binormal


@pytest.fixture
def run(command, tmp_path):
    def on(line, **columns):
        pl.DataFrame(columns).write_csv(tmp_path / "rows.csv")
        name, *rest = line.split()
        return command(name, tmp_path / "rows.csv", "--label", "y", *rest)

    return on


GATE = "check --score new --baseline old"


@pytest.mark.parametrize("more", ["--metric roc_auc", "", "--strict --margin 0.1", "--metric recall --threshold 29"])
@pytest.mark.parametrize("positives", [[99, -1], [99, 98], [99, 28.5]], ids=["half lost", "the same", "nearly"])
def test_two_positives_are_too_few(run, more, positives):
    done = run(
        f"{GATE} {more}", y=[0] * 30 + [1, 1], old=[*range(30), 99, 98], new=[*map(float, range(30)), *positives]
    )
    assert done.status == 1
    assert "too little data" in done.out or "worse than" in done.out


def test_a_pass_must_rule_out_half_of_the_lead_or_the_margin(run):
    labels, old = binormal(40, 0.4, shift=1.5)
    columns = {"y": labels, "old": old, "new": old + np.random.default_rng(3).normal(0, 1.5, 40)}
    models = rocpr.compare("y", ["old", "new"], data=columns)
    loss = -models.difference("new", "old", alternative="greater").low
    assert loss > (models["old"].roc_auc() - 0.5) / 2
    (verdict,) = run(f"{GATE} --metric roc_auc --confidence 0.99 --json", **columns).json()["checks"]
    assert (verdict["passed"], verdict["too_little_data"]) == (False, True)
    margins = (loss - 1e-6, loss + 1e-6)
    assert [run(f"{GATE} --metric roc_auc --margin {margin}", **columns).status for margin in margins] == [1, 0]


def test_an_equal_model_passes_on_enough_rows(run):
    labels, scores = binormal(600)
    assert run(GATE, y=labels, old=scores, new=scores + np.random.default_rng(0).normal(0, 0.05, 600)).status == 0


@pytest.mark.parametrize(
    ("name", "where"),
    [
        (name, {})
        for name in ("roc_auc", "average_precision", "gini", "ks", "equal_error_rate", "break_even", "pr_auc_trapezoid")
    ]
    + [("roc_auc", {"fpr": (0, 0.2)}), ("recall", {"at": {"fpr": 0.1}})]
    + [(name, {"threshold": 0.7}) for name in ("recall", "precision", "f1", "accuracy", "fpr")],
)
def test_no_skill_is_what_random_scores_give(name, where):
    generator = np.random.default_rng(0)
    labels, scores = generator.random(200_000) < 0.2, generator.random(200_000)
    ev = rocpr.Evaluation.of(prepare(labels, {"s": scores}, RowOptions(weights=1 + labels)), "s")
    assert ev.estimand(name, where).no_skill() == pytest.approx(ev.value(name, **where), abs=0.01)


@pytest.mark.parametrize(("unscored", "status"), [(97, 1), (10, 1), (2, 0)])
def test_a_model_must_score_the_rows_that_the_baseline_does(run, unscored, status):
    labels, scores = binormal(20_000)
    new = np.where(np.arange(20_000) % 100 < unscored, np.nan, scores + labels)
    done = run(f"{GATE} --missing drop", y=labels, old=scores, new=new)
    assert (done.status, f"no score in {200 * unscored:,} of the 20,000 rows" in done.out) == (status, bool(status))


def long_file(is_same):
    labels, scores = binormal(200)
    noise = np.random.default_rng(1).normal(size=200)
    other = scores + noise / 3 if is_same else labels + noise
    columns = {"case": np.tile(np.arange(200), 2), "model": np.repeat(["a", "b"], 200), "y": np.tile(labels, 2)}
    return pl.DataFrame(columns | {"p": np.append(scores, other)})


@pytest.mark.parametrize("layout", ["in order", "shuffled, with ids"])
def test_the_same_cases_are_not_tested_as_separate_samples(run, layout):
    rows = long_file(is_same=True)
    rows = rows.drop("case") if layout == "in order" else rows.sample(fraction=1, shuffle=True, seed=0)
    done = run("compare --score p --between model", **rows.to_dict())
    assert (done.status, "the same cases, scored twice" in done.err) == (2, True)


def test_nor_are_they_in_the_library():
    a, b = (rocpr.evaluate(rows["y"], rows["p"]) for rows in long_file(is_same=True).partition_by("model"))
    with pytest.raises(InputError, match="same cases"):
        a.unpaired_difference(b)


@pytest.mark.parametrize("order", [["model", "case"], ["model", "y", "p"]])
def test_separate_samples_of_one_design_are_tested_and_called_unpaired(run, order):
    rows = long_file(is_same=False).sort(order).with_columns(case=pl.int_range(400) % 200).to_dict()
    assert "These tests are unpaired" in run("compare --score p --between model", **rows).out
    assert run("compare --score p --between model --json", **rows).json()["paired"] is False
