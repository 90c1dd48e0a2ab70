import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, spatial, stats
from sklearn import metrics

import rocpr
from rocpr._table import curves, points
from tests.support import binormal, slow_counts


@pytest.fixture
def tied():
    labels, scores = binormal(120)
    return labels, scores.round(1), np.random.default_rng(1).uniform(0.2, 3, 120)


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
@given(st.lists(st.tuples(st.booleans(), st.integers(-4, 4), st.integers(1, 3)), max_size=25), st.integers(-10, 10))
def test_counts_at_any_threshold_are_those_of_brute_force(chunks, rows, doubled):
    labels, scores, weights = map(np.array, zip((True, 0, 1), (False, 1, 1), *rows, strict=True))
    threshold = doubled / 2
    ev, flipped = (rocpr.evaluate(labels, s * scores, weights=weights, lower_is_positive=s < 0) for s in (1, -1))
    expected = slow_counts(labels, scores, threshold, weights)
    assert ev.at(threshold).counts == flipped.at(-threshold).counts == expected
    assert weights[points.flags(scores, threshold, False)].sum() == expected[0] + expected[1]
    strictly = slow_counts(labels, scores, threshold + 0.25, weights)
    assert ev.at(threshold, inclusive=False).counts == flipped.at(-threshold, inclusive=False).counts == strictly


def test_curves_match_scikit_learn(tied, chunks):
    labels, scores, weights = tied
    ev = rocpr.evaluate(labels, scores, weights=weights)
    roc, pr, det = ev.roc(), ev.pr(), ev.curve("det")
    theirs = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([roc.x, roc.y, roc.thresholds], theirs, atol=1e-14)
    np.testing.assert_allclose([det.x, 1 - det.y], theirs[:2], atol=1e-14)
    precision, recall, thresholds = metrics.precision_recall_curve(labels, scores, sample_weight=weights)
    np.testing.assert_allclose([pr.x, pr.y, pr.thresholds], [recall[-2::-1], precision[-2::-1], thresholds[::-1]])


@pytest.mark.parametrize("kind", curves.KINDS)
@pytest.mark.parametrize("thinned", [None, 9])
def test_every_point_is_what_its_threshold_does(tied, chunks, kind, thinned):
    ev = rocpr.evaluate(tied[0], tied[1], weights=tied[2], prevalence=0.2)
    curve = ev.curve(kind, points=None if kind == "hull" else thinned)
    at = [ev.at(threshold) for threshold in curve.thresholds]
    np.testing.assert_allclose([curve.x, curve.y], [[p[name] for p in at] for name in curves.KINDS[kind]], atol=1e-12)
    assert len(curve) > 2


def test_an_infinite_top_score_leaves_no_threshold_for_flagging_nothing():
    np.testing.assert_array_equal(rocpr.evaluate([0, 1], [0, np.inf]).roc().thresholds, [np.nan, np.inf, 0])


@pytest.mark.parametrize("kind", ["roc", "pr", "lift"])
@pytest.mark.parametrize("most", [3, 20, 500])
def test_thinning_keeps_within_its_stated_error(kind, most, monkeypatch):
    monkeypatch.setattr("rocpr._table.counts.CHUNK_CELLS", 700)
    ev = rocpr.evaluate(*binormal(5000, 0.02))
    whole, thin = ev.curve(kind), ev.curve(kind, points=most)
    ranges = np.ptp([whole.x, whole.y], axis=1)
    kept = spatial.KDTree(np.column_stack([thin.x, thin.y]) / ranges)
    assert kept.query(np.column_stack([whole.x, whole.y]) / ranges, p=np.inf)[0].max() <= thin.error < 30 / most
    assert len(thin) <= most
    assert (thin.x[-1], thin.y[-1]) == (whole.x[-1], whole.y[-1])


@pytest.mark.parametrize("seed", range(4))
def test_the_hull_is_scipys(seed, chunks):
    ev = rocpr.evaluate(*binormal(400, seed=seed), prevalence=0.123)
    corners = np.column_stack([[*ev.roc().x, 1], [*ev.roc().y, 0]])
    expected = sorted(map(tuple, corners[spatial.ConvexHull(corners).vertices]))
    hull = ev.curve("hull")
    assert sorted([*zip(hull.x, hull.y, strict=True), (1, 0)]) == expected


def test_other_figures_match_other_libraries(tied, chunks):
    labels, scores, weights = tied
    ev, plain = rocpr.evaluate(labels, stats.norm.cdf(scores), weights=weights), rocpr.evaluate(labels, scores)
    roc = ev.roc()
    assert ev.brier() == pytest.approx(metrics.brier_score_loss(labels, stats.norm.cdf(scores), sample_weight=weights))
    assert ev.log_loss() == pytest.approx(metrics.log_loss(labels, stats.norm.cdf(scores), sample_weight=weights))
    assert ev.roc_auc(fpr=(0, 0.3), standardize=True) == pytest.approx(
        metrics.roc_auc_score(labels, scores, sample_weight=weights, max_fpr=0.3)
    )
    assert ev.equal_error_rate() == pytest.approx(optimize.brentq(lambda x: 1 - x - np.interp(x, roc.x, roc.y), 0, 1))
    assert plain.ks() == pytest.approx(stats.ks_2samp(scores[labels], scores[~labels]).statistic)
    assert plain.gini() == pytest.approx(stats.somersd(labels, scores).statistic)


def test_the_pr_integral_is_the_area_under_precision_along_the_roc_curve(tied, chunks):
    ev = rocpr.evaluate(tied[0], tied[1], weights=tied[2])
    roc, recall = ev.roc(), (np.arange(400_000) + 0.5) / 400_000
    found = recall * ev.positives
    assert ev.pr_auc() == pytest.approx(
        np.mean(found / (found + np.interp(recall, roc.y, roc.x) * ev.negatives)), abs=1e-5
    )
    with pytest.raises(rocpr.InputError, match="whole true positives"):
        ev.pr_auc("davis-goadrich")


def test_partial_average_precision_is_the_area_under_its_steps(tied, chunks):
    ev = rocpr.evaluate(tied[0], tied[1], weights=tied[2])
    pr, recall = ev.pr(), np.linspace(0.25, 0.6, 200_001)
    height = integrate.trapezoid(pr.y[pr.x.searchsorted(recall)], recall) / 0.35
    assert ev.average_precision(recall=(0.25, 0.6), standardize=True) == pytest.approx(height, abs=1e-5)
    parts = ev.average_precision(recall=(0, 0.4)) + ev.average_precision(recall=(0.4, 1))
    assert parts == pytest.approx(ev.average_precision())


def test_break_even_shares_a_tie():
    assert rocpr.evaluate([1, 1, 0, 0, 0], [3, 2, 2, 2, 1]).break_even() == pytest.approx((1 + 1 / 3) / 2)


def test_a_certain_and_wrong_probability_has_infinite_loss():
    assert rocpr.evaluate([0, 1, 1], [0, 0.5, 1]).log_loss() == pytest.approx(np.log(2) / 3)
    assert rocpr.evaluate([0, 1, 1], [0, 0, 0.5]).log_loss() == np.inf
    with pytest.raises(rocpr.InputError, match="run from -1 to 2"):
        rocpr.evaluate([0, 1], [-1, 2]).brier()


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
def test_histograms_match_numpy(tied, chunks, lower):
    labels, scores, weights = tied
    found = rocpr.evaluate(labels, scores, weights=weights, lower_is_positive=lower).histogram(7)
    np.testing.assert_allclose(found.edges, np.histogram_bin_edges(scores, 7), atol=1e-12)
    for counts, rows in ((found.positives, labels), (found.negatives, ~labels)):
        np.testing.assert_allclose(counts, np.histogram(scores[rows], found.edges, weights=weights[rows])[0])


def test_infinite_scores_fall_in_the_outer_bins():
    found = rocpr.evaluate([0, 0, 1, 1], [-np.inf, 0, 4, np.inf]).histogram(2)
    assert (found.edges.tolist(), found.negatives.tolist(), found.positives.tolist()) == ([0, 2, 4], [2, 0], [0, 2])


def test_shuffled_points_with_a_shared_x_are_ordered_only_if_that_is_unambiguous():
    assert rocpr.area([0.5, 0, 1, 0.5, 0], [1, 0.5, 1, 0.5, 0]) == 0.75
    with pytest.raises(rocpr.InputError, match="ambiguous"):
        rocpr.area([0.5, 0, 1, 0.5], [1, 0.6, 0.7, 0.5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ev: ev.roc_auc(fpr=(0.2, 0.1)), "must be a range"),
        (lambda ev: ev.roc_auc(fpr=0.1), "must be a range"),
        (lambda ev: ev.roc_auc(fpr=(0, 1), tpr=(0, 1)), "not both"),
        (lambda ev: ev.pr_auc("simpson"), "no method 'simpson'"),
        (lambda ev: ev.at(np.nan), "one number"),
        (lambda ev: ev.curve("rock"), "Did you mean 'roc'"),
        (lambda ev: ev.curve(x="fpr"), "two measures"),
        (lambda ev: ev.roc(points=1), "from 3 up"),
        (lambda ev: ev.histogram(0), "bins must be"),
        (lambda ev: rocpr.area([0, 1], [0, np.nan]), "missing or infinite"),
        (lambda ev: rocpr.area([0, 0, 1], [0, 1, 1], "simpson"), "distinct x"),
        (lambda ev: rocpr.area([0], [0]), "two or more points"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(rocpr.InputError, match=message):
        call(rocpr.evaluate(*binormal(20)))


@pytest.mark.parametrize("weighted", [False, True])
def test_merging_runs_of_negatives_changes_no_figure(monkeypatch, weighted):
    labels, scores = binormal(6000, 0.01)

    def figures():
        ev = rocpr.evaluate(labels, scores.round(3), weights=np.arange(6000) % 3 + 0.5 if weighted else None)
        ranges = [("roc_auc", {"fpr": (0.01, 0.2)}), ("roc_auc", {"tpr": (0.5, 0.9)})]
        found = [ev.interval(name, **where) for name, where in [("roc_auc", {}), ("average_precision", {}), *ranges]]
        values = [ev.ks(), ev.pr_auc(), ev.average_precision(recall=(0.1, 0.5)), *ev.curve("hull").thresholds]
        return len(ev.count_table.condensed()), [*values, *(end for each in found for end in (each.low, each.high))]

    cells, expected = figures()
    monkeypatch.setattr("rocpr._table.counts.CHUNK_CELLS", 500)
    fewer, found = figures()
    assert fewer < cells / 10
    assert found == pytest.approx(expected, rel=1e-10)
