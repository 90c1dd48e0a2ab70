from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import rocpr
from rocpr._metrics.registry import METRICS
from rocpr.measures import MEASURES
from tests.support import binormal

ANALYTIC = {
    "roc": ("roc_auc", {}),
    "ap": ("average_precision", {}),
    "fpr-range": ("roc_auc", {"fpr": (0.05, 0.33), "standardize": True}),
    "tpr-range": ("roc_auc", {"tpr": (0.71, 1)}),
    "f1": ("f1", {"threshold": 0.5}),
}
every_analytic = pytest.mark.parametrize(("figure", "where"), ANALYTIC.values(), ids=ANALYTIC)


@pytest.fixture
def sample():
    labels, scores = binormal(90)
    return labels, scores.round(1)


@every_analytic
@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_the_variance_is_that_of_numerical_derivatives(sample, chunks, figure, where, prevalence):
    labels, scores = sample
    weights = np.random.default_rng(0).uniform(0.5, 2, len(labels))
    ev = rocpr.evaluate(labels, scores, weights=weights, prevalence=prevalence)

    def value(nudge):
        return rocpr.evaluate(labels, scores, weights=weights * (1 + nudge), prevalence=ev.prevalence).value(
            figure, **where
        )

    slopes = np.array([(value(nudge) - value(-nudge)) / 2e-5 for nudge in np.eye(len(labels)) * 1e-5])
    expected = sum((slopes[rows] ** 2).sum() * rows.sum() / (rows.sum() - 1) for rows in (labels, ~labels))
    assert ev.interval(figure, method="wald", **where).se ** 2 == pytest.approx(expected, rel=1e-5)


@every_analytic
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_equal_repeated_rows(sample, figure, where, weighted):
    counts, weights = np.arange(90) % 4, np.arange(90) % 3 + 1.5
    rows = [each.repeat(counts) for each in (*sample, weights)]
    counted = rocpr.evaluate(*sample, counts=counts, weights=weights if weighted else None).interval(figure, **where)
    repeated = rocpr.evaluate(*rows[:2], weights=rows[2] if weighted else None).interval(figure, **where)
    assert (counted.low, counted.high, counted.se) == pytest.approx((repeated.low, repeated.high, repeated.se))


@every_analytic
def test_equal_weights_and_single_row_clusters_change_nothing(sample, figure, where):
    expected = rocpr.evaluate(*sample).interval(figure, **where)
    for options in ({"weights": np.full(90, 20.0)}, {"cluster": np.arange(90)}):
        found = rocpr.evaluate(*sample, **options).interval(figure, **where)
        assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize(("figure", "where"), [*ANALYTIC.values(), ("recall", {"threshold": 0.5}), ("ks", {})])
def test_copies_of_a_row_in_one_cluster_add_no_certainty(sample, figure, where):
    copies = [each.repeat(6) for each in (*sample, np.arange(90))]
    once = rocpr.evaluate(*sample).interval(figure, **where)
    clustered = rocpr.evaluate(*copies[:2], cluster=copies[2]).interval(figure, **where)
    assert clustered.high - clustered.low == pytest.approx(once.high - once.low, rel=0.1)


def test_the_logit_interval_is_the_textbook_one(sample):
    found = rocpr.evaluate(*sample).interval(method="logit", level=0.9)
    area, reach = found.value, stats.norm.ppf(0.95) * found.se / (found.value * (1 - found.value))
    assert [found.low, found.high] == pytest.approx(
        stats.logistic.cdf(stats.logistic.ppf(area) + np.array([-reach, reach]))
    )


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize("threshold", [-9, 0.5, 2.2])
@pytest.mark.parametrize(("measure", "rest"), [("recall", "fn"), ("precision", "fp")])
def test_proportions_match_scipy(sample, method, threshold, measure, rest):
    ev = rocpr.evaluate(*sample)
    point, found = ev.at(threshold), ev.interval(measure, threshold=threshold, method=method)
    expected = stats.binomtest(point.tp, point.tp + point[rest]).proportion_ci(method=method)
    assert (found.low, found.high) == pytest.approx(expected)


def test_no_false_alarm_among_sampled_negatives_is_not_certainty():
    labels, scores = [1] * 30 + [0] * 100, [2] * 30 + [1] * 100
    assert rocpr.evaluate(labels, scores).interval("precision", threshold=2).low > 0.88
    for options in ({"weights": [1] * 30 + [20] * 100}, {"prevalence": 30 / 2030}):
        assert rocpr.evaluate(labels, scores, **options).interval("precision", threshold=2).low < 0.45


@pytest.mark.parametrize("method", [None, "delong", "logit", "bootstrap", "bca"])
@pytest.mark.parametrize("figure", ["roc_auc", "average_precision"])
def test_perfect_separation_gets_an_honest_lower_bound(method, figure):
    with pytest.warns(rocpr.DataWarning, match="variance is zero"):
        found = rocpr.evaluate([0] * 40 + [1] * 12, range(52)).interval(figure, method=method)
    assert (found.value, found.low, found.high) == pytest.approx((1, 0.025 ** (1 / 12), 1))


def test_too_few_rows_are_refused_but_summarised():
    ev = rocpr.evaluate([0, 0, 1, 0], [1, 2, 4, 3])
    with pytest.raises(rocpr.InputError, match="at least two rows of each class"):
        ev.interval("average_precision")
    reported = ev.to_dict()["models"][0]["roc_auc"]
    assert (reported["value"], reported["low"]) == (1, None)
    assert "at least two rows" in reported["note"]
    assert "at least two rows" in str(ev)


@pytest.mark.parametrize("name", [*METRICS, *MEASURES])
@pytest.mark.parametrize("method", [None, "bootstrap", "bca"])
def test_every_area_and_measure_has_an_interval(sample, name, method):
    ev = rocpr.evaluate(sample[0], stats.norm.cdf(sample[1]))
    where = {} if name in METRICS else {"threshold": 0.7}
    found = ev.estimate(name, method=method, resamples=200, **where)
    assert found.low < found.value == ev.value(name, **where) < found.high


@pytest.mark.parametrize("method", ["bootstrap", "bca"])
def test_the_bootstrap_matches_scipys(sample, method):
    labels, scores = sample

    def average_precision(positives, negatives, axis):
        at_least = [(side[..., None, :] >= positives[..., None]).sum(axis=-1) for side in (positives, negatives)]
        return (at_least[0] / sum(at_least)).mean(axis=-1)

    theirs = stats.bootstrap(
        (scores[labels], scores[~labels]), average_precision, method=method.replace("bootstrap", "percentile"), rng=0
    )
    ours = rocpr.evaluate(labels, scores).interval("average_precision", method=method, resamples=10_000)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.012)
    assert ours.se == pytest.approx(theirs.standard_error, rel=0.04)


def test_bca_corrects_for_skew_as_scipy_does():
    losses = np.random.default_rng(3).lognormal(-2, 1.3, (2, 25))
    ev = rocpr.evaluate([1] * 25 + [0] * 25, np.append(np.exp(-losses[0]), 1 - np.exp(-losses[1])))
    theirs = stats.bootstrap(losses, lambda a, b, axis: (a.mean(axis) + b.mean(axis)) / 2, n_resamples=50_000, rng=0)
    ours, plain = (ev.interval("log_loss", method=method, resamples=50_000) for method in ("bca", "bootstrap"))
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, rel=0.03)
    assert ours.high > 1.08 * plain.high


def test_the_cluster_bootstrap_matches_resampling_rows_by_hand(sample):
    labels, scores = sample
    generator, cluster, weights = np.random.default_rng(0), scores.argsort().argsort() // 5, np.arange(90) % 3 + 1.0
    draws = [
        metrics.average_precision_score(
            labels, scores, sample_weight=weights * generator.multinomial(18, [1 / 18] * 18)[cluster]
        )
        for _ in range(1000)
    ]
    ev = rocpr.evaluate(labels, scores, weights=weights, cluster=cluster)
    assert ev.interval("average_precision", method="bootstrap", stratified=False).se == pytest.approx(
        np.std(draws), rel=0.1
    )


@every_analytic
def test_the_bootstrap_and_the_formula_agree_on_a_large_sample(figure, where):
    labels, scores = binormal(4000, 0.1)
    ev = rocpr.evaluate(labels, scores, counts=np.arange(4000) % 2 + 1, prevalence=0.03)
    formula, resampled = (ev.interval(figure, method=method, **where) for method in ("wald", "bca"))
    assert resampled.se == pytest.approx(formula.se, rel=0.07)
    assert (resampled.low, resampled.high) == pytest.approx((formula.low, formula.high), abs=0.5 * formula.se)


def test_seeds_repeat_and_give_independent_streams(sample):
    from rocpr._inference.bootstrap import in_batches

    first, again, second = (in_batches(lambda g, n: g.random(n), 2000, seed, 1000) for seed in (0, 0, 1))
    assert (first == again).all()
    assert len({*first, *second}) == 4000
    ev = rocpr.evaluate(*sample)
    assert ev.interval(method="bootstrap") == ev.interval(method="bootstrap") != ev.interval(method="bootstrap", seed=1)


def test_the_skill_test_of_roc_auc_is_mann_whitneys(sample, chunks):
    labels, scores = sample
    expected = stats.mannwhitneyu(scores[labels], scores[~labels], use_continuity=False, alternative="greater")
    assert rocpr.evaluate(labels, scores).skill_test().pvalue == pytest.approx(expected.pvalue)


def test_the_skill_test_of_average_precision_matches_shuffling_by_hand():
    labels, scores = binormal(150, 0.1, shift=0.5)
    scores, generator = scores.round(0), np.random.default_rng(0)
    draws = np.array([metrics.average_precision_score(generator.permutation(labels), scores) for _ in range(1500)])
    found = rocpr.evaluate(labels, scores).skill_test("average_precision", resamples=10_000)
    assert (found.low, found.high) == pytest.approx(np.quantile(draws, [0.025, 0.975]), rel=0.08)
    assert found.pvalue == pytest.approx(np.mean(draws >= found.value), abs=0.03)


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
def test_with_many_positives_the_skill_range_is_close_to_the_shuffled_one(monkeypatch):
    ev = rocpr.evaluate(*binormal(20_000, 0.2, shift=0))
    shuffled = ev.skill_test("average_precision")
    monkeypatch.setattr("rocpr._inference.skill.MOST_SHUFFLED", 10)
    normal = ev.skill_test("average_precision")
    assert (normal.low, normal.high) == pytest.approx((shuffled.low, shuffled.high), abs=0.001)


@pytest.mark.parametrize("kind", ["roc", "pr"])
def test_a_simultaneous_band_holds_the_pointwise_one_which_holds_the_curve(sample, kind):
    ev = rocpr.evaluate(*sample, prevalence=0.1)
    each, every = ev.band(kind), ev.band(kind, simultaneous=True)
    assert (np.diff([every.low, each.low, each.y, each.high, every.high], axis=0) >= -1e-12).all()
    assert (each.low < each.high).all()
    assert each.y[29] == pytest.approx(ev.value(each.y_name, at={each.x_name: 0.3}))


def test_a_smoothed_curve_recovers_the_binormal_truth():
    smooth = rocpr.evaluate(*binormal(20_000)).binormal()
    assert (smooth.intercept, smooth.slope) == pytest.approx((1.2, -1), abs=0.04)
    assert rocpr.area(smooth.curve().x, smooth.curve().y) == pytest.approx(smooth.roc_auc, abs=1e-4)


def test_what_needs_rows_says_so(sample):
    ev = rocpr.evaluate(*sample, weights=np.arange(90) + 1)
    ev = replace(ev, sample=replace(ev.sample, rows=None))
    assert ev.interval().se > 0
    with pytest.raises(rocpr.InputError, match="needs the rows"):
        ev.interval(method="bootstrap")


@pytest.mark.parametrize(
    ("figure", "options", "message"),
    [
        ("roc_aux", {}, "Did you mean 'roc_auc'"),
        ("recall", {}, "threshold=0.5"),
        ("roc_auc", {"threshold": 0.5}, "does not apply"),
        ("roc_auc", {"method": "wilson"}, "proportion"),
        ("roc_auc", {"method": "dlong"}, "Did you mean 'delong'"),
        ("roc_auc", {"level": 95}, "between 0 and 1"),
        ("roc_auc", {"resamples": 10**9}, "resamples must be"),
        ("roc_auc", {"seed": -1}, "seed must be"),
        ("precision", {"threshold": 99}, "undefined"),
        ("recall", {"at": {"f1": 0.5}}, "at= takes one of"),
    ],
)
def test_bad_requests_are_refused(sample, figure, options, message):
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.evaluate(*sample).interval(figure, **options)
