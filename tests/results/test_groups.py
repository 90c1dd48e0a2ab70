import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import rocpr
from tests.support import binormal

pytestmark = pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
ROWS = 900
OPTIONS = {
    "plain": {},
    "weights": {"weights": np.arange(ROWS) % 4 + 0.5},
    "counts": {"counts": np.arange(ROWS) % 3 + 1},
    "both": {"weights": np.arange(ROWS) % 4 + 0.5, "counts": np.arange(ROWS) % 3 + 1},
    "cluster": {"cluster": np.arange(ROWS) // 2},
    "lower": {"lower_is_positive": True},
}


@pytest.fixture
def sample():
    labels, scores = binormal(ROWS)
    return labels, scores.round(1), np.random.default_rng(0).geometric(0.12, ROWS)


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
@pytest.mark.parametrize("batch_cells", [400, 1 << 17])
def test_each_slice_is_what_its_rows_give_alone(sample, options, batch_cells, monkeypatch):
    monkeypatch.setattr("rocpr._results.batches.BATCH_CELLS", batch_cells)
    labels, scores, by = sample
    table = rocpr.evaluate_groups(labels, scores, by=by, **options).table(0.5)
    assert table["group"].to_list() == sorted(set(by))
    assert table["note"].n_unique() >= 3
    for row in table.iter_rows(named=True):
        rows = by == row["group"]
        assert row["rows"] == rows.sum()
        if len(set(labels[rows])) == 1:
            assert np.isnan([row["roc_auc"], row["average_precision"]]).all()
            assert row["note"] == f"undefined: no {'negatives' if labels[rows][0] else 'positives'}"
            continue
        own = {name: value if value is True else value[rows] for name, value in options.items()}
        ev = rocpr.evaluate(labels[rows], scores[rows], **own)
        assert [row[name] for name in ("positives", "prevalence", "tp", "tn")] == pytest.approx(
            [ev.positives, ev.prevalence, ev.at(0.5).tp, ev.at(0.5).tn]
        )
        for area in ("roc_auc", "average_precision"):
            alone = ev.estimate(area)
            found = [row[area + end] for end in ("", "_low", "_high")]
            assert found == pytest.approx([alone.value, alone.low, alone.high], nan_ok=True)


def test_an_undefined_slice_never_enters_a_mean(sample):
    labels, scores, by = sample
    groups = rocpr.evaluate_groups(labels, scores, by=by)
    areas = [metrics.roc_auc_score(labels[by == k], scores[by == k]) for k in set(by) if len(set(labels[by == k])) == 2]
    assert groups.spread() == pytest.approx((np.mean(areas), np.std(areas, ddof=1), min(areas), max(areas), len(areas)))
    assert len(groups) == len(areas) < len(set(by))
    with pytest.raises(KeyError, match="there are no"):
        groups[min(set(by) - set(groups))]


def test_a_stated_prevalence_is_that_of_all_rows(sample):
    labels, scores, by = sample
    stated = rocpr.evaluate_groups(labels, scores, by=by % 3, prevalence=0.03)
    weighted = rocpr.evaluate_groups(labels, scores, by=by % 3, weights=np.where(labels, 1, 0.3 * 0.97 / 0.7 / 0.03))
    np.testing.assert_allclose(stated.table(0.5)[:, :-1].to_numpy(), weighted.table(0.5)[:, :-1].to_numpy())
    ours, theirs = (each[1].interval("precision", threshold=1) for each in (stated, weighted))
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high))
    assert stated.overall.prevalence == 0.03


def test_the_weakest_slice_is_a_large_poor_one_and_not_a_small_unlucky_one():
    parts = {
        "good": binormal(500, shift=2),
        "poor": binormal(500, shift=0.5),
        "tiny": ([0, 1, 1, 0, 0], [4, 3, 1, 2, 0.5]),
    }
    labels, scores = (np.concatenate(column) for column in zip(*parts.values(), strict=True))
    groups = rocpr.evaluate_groups(labels, scores, by=np.repeat(list(parts), [500, 500, 5]))
    assert groups["tiny"].roc_auc() < groups["poor"].roc_auc()
    assert groups.weakest(1)["group"].to_list() == ["poor"]
    assert "Weakest, allowing for size: 'poor'," in str(groups)


def test_each_slice_can_have_its_own_threshold(sample):
    labels, scores, by = sample
    groups = rocpr.evaluate_groups(labels, scores, by=by % 3)
    best = groups.best("f1")
    assert groups.table(best)["f1"].to_list() == [groups[k].table()["f1"].max() for k in range(3)]


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_several_columns_make_one_slice(sample, frame):
    labels, scores, by = sample
    data = frame({"y": labels, "s": scores, "site": np.where(by % 2, "b", "a"), "arm": by % 3})
    groups = rocpr.evaluate_groups("y", "s", by=["site", "arm"], data=data)
    assert groups.table().select("group", "site", "arm").row(4) == ("b, 1", "b", 1)
    assert groups["b", 1].roc_auc() == rocpr.roc_auc(labels[by % 6 == 1], scores[by % 6 == 1])


def test_more_slices_than_fit_in_16_bits():
    slices = 70_000
    by = np.random.default_rng(0).permutation(np.arange(2 * slices))
    table = rocpr.evaluate_groups(by % 2, (by % 2) * (by // 2 % 3 - 1), by=by // 2).table()
    assert (table["roc_auc"].to_numpy() == np.arange(slices) % 3 / 2).all()


@pytest.mark.parametrize("hold", [list, pl.Series, pd.Series, lambda days: np.array(days, "datetime64[ns]")])
@pytest.mark.parametrize(
    ("period", "starts"),
    [(None, [(1, 30), (1, 31), (2, 1), (2, 2)]), ("week", [(1, 26), (2, 2)]), ("month", [(1, 1), (2, 1)])],
)
def test_dates_group_by_day_week_or_month(hold, period, starts):
    moments = [datetime.datetime(2026, 1, 30) + datetime.timedelta(hours=6 * k) for k in range(16)]
    groups = rocpr.evaluate_groups([0, 1] * 8, range(16), by=hold(moments), period=period)
    assert list(groups) == [datetime.date(2026, *start) for start in starts]


def test_a_missing_slice_and_a_period_without_dates_are_refused():
    with pytest.raises(rocpr.InputError, match="`by` has 1 missing value"):
        rocpr.evaluate_groups([0, 1, 1], [1, 2, 3], by=["a", "a", None])
    with pytest.raises(rocpr.InputError, match=r"needs a column of dates.*such as 'a'"):
        rocpr.evaluate_groups([0, 1], [1, 2], by=["a", "a"], period="week")


def test_folds_are_averaged_vertically_and_by_threshold():
    labels, scores = binormal(300)
    fold = np.arange(300) % 3
    folds = rocpr.evaluate_folds(labels, scores, folds=fold)
    vertical, by_threshold = folds.mean_curve(points=7), folds.mean_curve(method="threshold")
    heights = [
        np.interp(vertical.x + 1e-9, *metrics.roc_curve(labels[fold == k], scores[fold == k])[:2]) for k in range(3)
    ]
    np.testing.assert_allclose(
        [vertical.y, vertical.y_sd], [np.mean(heights, 0), np.std(heights, 0, ddof=1)], atol=1e-6
    )
    for rate, rows in ((by_threshold.x, ~labels), (by_threshold.y, labels)):
        shares = [(scores[rows & (fold == k), None] >= by_threshold.thresholds).mean(0) for k in range(3)]
        np.testing.assert_allclose(rate, np.mean(shares, 0))
    assert folds.mean_curve("pr", points=20_001).y.mean() == pytest.approx(
        folds.spread("average_precision").mean, abs=1e-4
    )
    assert folds.pooled.roc_auc() == rocpr.roc_auc(labels, scores)
    assert "Rows pooled   Mean of 3 folds" in str(folds)


def test_a_slice_that_loses_every_row_is_named():
    days = [datetime.date(2026, month, day) for month, day in [(1, 1), (1, 1), (1, 2), (2, 1), (1, 1), (3, 1)]]
    by = {"site": ["a", "a", "a", "a", "b", None], "day": days}
    with pytest.warns(rocpr.DataWarning, match="No rows are left of 'a, 2026-02-01' and 'b, 2026-01-01':"):
        rocpr.evaluate_groups([0, 1, 0, 1, 0, 1], [1, 2, None, None, None, 3], by=by, period="month", missing="drop")


def test_a_category_that_no_row_has_is_not_reported_as_lost():
    by = pl.Series(["a", "a", "a"], dtype=pl.Enum(["a", "b"]))
    assert not rocpr.evaluate_groups([0, 1, 0], [1, 2, None], by=by, missing="drop").slices.emptied
