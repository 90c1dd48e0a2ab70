"""A threshold means against narrow floats what it means in NumPy and Polars."""

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr.plot._scores import score_axis
from rocpr.report._stops import stops

GENERATOR = np.random.default_rng(0)
GRADES = GENERATOR.integers(1, 100, 3_000)
LABELS = GENERATOR.random(3_000) < GRADES / 100
THRESHOLDS = (np.arange(1, 100) / 100).tolist()


@pytest.fixture(params=[np.float16, np.float32, np.float64])
def scores(request):
    return (GRADES / 100).astype(request.param)


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
@pytest.mark.parametrize("lower", [False, True])
def test_a_threshold_flags_what_numpy_flags(scores, lower):
    groups = rocpr.evaluate_groups(LABELS, scores, by=GRADES % 2, lower_is_positive=lower)
    for threshold in (*THRESHOLDS, 1e40, -(10**400), 1e-60):
        with np.errstate(over="ignore"):
            near = -np.inf if threshold == -(10**400) else threshold
            flagged, strictly = (scores <= near, scores < near) if lower else (scores >= near, scores > near)
        assert groups.overall.at(threshold).flagged == flagged.sum()
        assert groups.overall.at(threshold, inclusive=False).flagged == strictly.sum()
        assert groups.table(near)["flagged"].sum() == flagged.sum()


def test_so_do_intervals_net_benefit_and_bins(scores):
    ev, exact = rocpr.evaluate(LABELS, scores), rocpr.evaluate(LABELS, GRADES / 100)
    assert ev.at(0.7).flagged == (pl.Series(scores) >= 0.7).sum()
    assert ev.interval("recall", threshold=0.7) == exact.interval("recall", threshold=0.7)
    assert ev.net_benefit().model.tolist() == exact.net_benefit().model.tolist()
    assert ev.histogram([0, 0.7, 1]).positives.tolist() == exact.histogram([0, 0.7, 1]).positives.tolist()
    assert ev.reliability(strategy="uniform").rows.tolist() == exact.reliability(strategy="uniform").rows.tolist()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_reported_threshold_selects_the_same_rows_in_either_type(scores, sign):
    ev = rocpr.evaluate(LABELS, sign * scores, lower_is_positive=sign < 0)
    for point in (ev.best("f1"), ev.top(500), *stops(ev, score_axis(ev), 200)):
        found = [(each >= sign * point.threshold).sum() for each in (scores, scores.astype(float))]
        assert found == [point.flagged] * 2
