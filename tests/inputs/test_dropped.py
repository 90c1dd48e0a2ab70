"""Rows dropped for a missing value are set beside the kept ones, however the rows come."""

import warnings

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._base.errors import cautions
from rocpr._io import budget
from tests.support import binormal

LABELS, SCORES = binormal(6_000, 0.1)
CHANCE = np.random.default_rng(1).random(6_000)
UNLIKE = "The dropped rows are unlike the kept ones"


def said(labels, scores, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = cautions(rocpr.evaluate(labels, scores, missing="drop", **options).notes)
    assert [str(each.message) for each in caught] == found
    return " ".join(found)


def labelled(rows):
    return np.where(rows, LABELS, np.nan)


@pytest.mark.parametrize(
    "is_labelled",
    [SCORES > 1.5, SCORES < 2.5, (SCORES > 2.2) | (CHANCE < 0.5), abs(SCORES) > 0.3],
    ids=["only the flagged", "all but the top", "the flagged and half of the rest", "all but the middle"],
)
def test_labels_that_depend_on_the_score_are_noticed(is_labelled):
    for scores in (SCORES, 1 / (1 + np.exp(-9 * SCORES)), 1e9 + SCORES, SCORES.round(1).astype(np.float32)):
        assert UNLIKE in said(labelled(is_labelled), scores)


def test_scores_that_are_missing_by_class_or_mostly_are_noticed():
    assert "0% of negatives were dropped" in said(LABELS, np.where(LABELS & (CHANCE < 0.2), np.nan, SCORES))
    assert "has no value in 97" in said(LABELS, np.where(np.arange(6_000) % 100 < 97, np.nan, SCORES))


def test_rows_missing_by_chance_raise_no_alarm():
    generator = np.random.default_rng(0)
    for _ in range(300):
        rows, share = generator.integers(200, 3_000), generator.choice([0.01, 0.1, 0.4])
        labels, scores = (np.where(generator.random(rows) < share, np.nan, each[:rows]) for each in (LABELS, SCORES))
        assert not said(
            labels, scores.round(generator.integers(4)), weights=generator.choice([None, 1]) and 1 + CHANCE[:rows]
        )


@pytest.mark.parametrize("unlabelled", [np.nan, 0, 1])
def test_an_audit_that_is_weighted_to_stand_for_the_rest_is_sound(unlabelled):
    is_flagged = SCORES > 1.5
    is_labelled = is_flagged | (CHANCE < 0.05)
    assert not said(
        labelled(is_labelled), SCORES, weights=np.where(is_labelled, np.where(is_flagged, 1, 20), unlabelled)
    )
    if unlabelled != 0:
        assert UNLIKE in said(labelled(is_labelled), SCORES, weights=np.where(is_labelled, 1 + CHANCE, unlabelled))


def test_a_count_stands_for_its_rows():
    rows = [np.nan, 0, 1, 0, 1], [0.1, 0.1, 0.1, 0.9, 0.9]
    assert (bool(said(*rows)), bool(said(*rows, counts=[900, 9, 1, 40, 50]))) == (False, True)


def test_batches_in_any_order_and_saved_counts_say_the_same(tmp_path):
    labels = labelled(SCORES > 1.5)
    expected = said(labels, SCORES)
    for order in (np.arange(6_000), SCORES.argsort()):
        parts = [rocpr.Accumulator(missing="drop") for _ in range(2)]
        for number, some in enumerate(np.array_split(order, 14)):
            parts[number % 2].update(labels[some], SCORES[some])
        parts[0].save(tmp_path / "a.rocpr")
        with pytest.warns(rocpr.DataWarning, match=UNLIKE):
            assert cautions((rocpr.load(tmp_path / "a.rocpr") + parts[1]).evaluate().notes) == [expected]


@pytest.fixture
def flagged_only(tmp_path):
    frame = pl.DataFrame({"y": labelled(SCORES > 1.5), "p": SCORES, "q": SCORES + CHANCE, "g": CHANCE < 0.5})
    frame.write_csv(tmp_path / "a.csv")
    return tmp_path / "a.csv", "--label", "y", "--score", "p", "--missing", "drop"


@pytest.mark.parametrize(
    "line", ["evaluate", "evaluate --by g", "evaluate --memory 1kB", "compare --score q", "threshold"]
)
def test_every_result_says_so_beside_its_figures(command, monkeypatch, flagged_only, line):
    monkeypatch.setattr(budget, "FEWEST_ROWS", 1_000)
    name, *more = line.split()
    assert command(name, *flagged_only, *more).out.startswith(UNLIKE)
    assert any(UNLIKE in note for note in command(name, *flagged_only, *more, "--json").json()["notes"])


def test_so_do_a_report_a_figure_a_curve_and_a_bare_number(command, flagged_only, tmp_path):
    for name, output in (("report", "a.html"), ("plot", "a.svg")):
        command(name, *flagged_only, "-o", tmp_path / output)
        assert UNLIKE in (tmp_path / output).read_text()
    assert UNLIKE in command("curve", *flagged_only).err
    with pytest.warns(rocpr.DataWarning) as caught:
        rocpr.roc_auc(labelled(SCORES > 1.5), SCORES, missing="drop")
    assert any(UNLIKE in str(each.message) for each in caught)


@pytest.mark.parametrize("more", ["", "--memory 1kB", "--by g", "--fold g"])
def test_a_gate_fails(command, monkeypatch, flagged_only, more):
    monkeypatch.setattr(budget, "FEWEST_ROWS", 1_000)
    done = command("check", *flagged_only, "--require", "recall.low>=0.9", "--threshold", 1.5, *more.split())
    assert (done.status, done.out.startswith("FAIL: the dropped rows are unlike")) == (1, True)


@pytest.mark.parametrize("weights", [None, 1 + CHANCE])
@pytest.mark.parametrize("kept", [12, 30])
def test_a_few_kept_rows_are_no_excuse(kept, weights):
    top = SCORES.argsort()[-kept:]
    labels = np.full(6_000, np.nan)
    labels[top] = np.arange(kept) % 2
    assert UNLIKE in said(labels, SCORES, weights=weights)


def test_a_small_slice_is_not_lost_among_all_rows(command, tmp_path):
    is_small = np.arange(6_000) < 100
    columns = {"y": labelled(~is_small | (SCORES > 0.5)), "p": SCORES, "g": np.where(is_small, "x", "z")}
    columns["y"][~is_small & (CHANCE < 0.3)] = np.nan
    pl.DataFrame(columns).write_csv(tmp_path / "a.csv")
    line = "check", tmp_path / "a.csv", "--label", "y", "--score", "p", "--missing", "drop", "--require", "roc_auc>=0.1"
    done = command(*line, "--by", "g")
    assert (command(*line).status, done.status) == (0, 1)
    assert "unlike the kept ones in slice 'x': 100% of rows with 'p' below" in done.out


def test_slices_share_the_risk_of_a_false_alarm():
    """Each has twelve rows of one score dropped and six of another kept: unlikely, but not in one of 300 slices."""
    odd = np.array([[np.nan] * 12 + [0, 1] * 3, [0.1] * 12 + [0.9] * 6])
    even = np.array([[np.nan, np.nan, 0, 0, 1, 1] * 3, [0.1, 0.9] * 9])
    assert UNLIKE in said(*odd)
    found = rocpr.evaluate_groups(*np.hstack([odd, *[even] * 299]), by=np.arange(300).repeat(18), missing="drop")
    assert not cautions(found.overall.notes)


def test_clusters_that_are_dropped_whole_count_once():
    generator, cluster, alarms = np.random.default_rng(0), np.arange(200).repeat(30), 0
    for _ in range(30):
        scores = generator.normal(size=200)[cluster] + SCORES / 10
        labels = labelled(generator.random(200)[cluster] > 0.2)
        assert not said(labels, scores, cluster=cluster)
        alarms += bool(said(labels, scores))
    assert alarms > 15
    assert UNLIKE in said(labelled(scores > 0), scores, cluster=cluster)
