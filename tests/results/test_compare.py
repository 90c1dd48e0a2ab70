import numpy as np
import polars as pl
import pytest
from scipy import stats

import rocpr
from tests.support import binormal


@pytest.fixture
def models():
    labels, common = binormal(600, shift=0)
    noise = np.random.default_rng(1).normal(size=(3, 600))
    return labels, {
        name: common + 0.7 * noise[k] + shift * labels
        for k, (name, shift) in enumerate(zip("abc", (1.2, 1.3, 1.7), strict=True))
    }


FIGURES = [("roc_auc", {}), ("average_precision", {}), ("roc_auc", {"fpr": (0, 0.2)}), ("f1", {"threshold": 1})]


@pytest.mark.parametrize(("figure", "where"), FIGURES)
@pytest.mark.parametrize(
    "options", [{}, {"weights": np.arange(600) % 5 + 1, "prevalence": 0.1}, {"cluster": np.arange(600) // 4}]
)
def test_the_formula_and_the_paired_bootstrap_agree(models, figure, where, options):
    three = rocpr.compare(*models, **options)
    formula, resampled = (three.difference("c", "a", figure, method=m, **where) for m in (None, "bca"))
    assert formula.value == resampled.value == three["c"].value(figure, **where) - three["a"].value(figure, **where)
    assert formula.se == pytest.approx(resampled.se, rel=0.1)
    assert (formula.low, formula.high) == pytest.approx((resampled.low, resampled.high), abs=0.6 * formula.se)


def test_a_difference_in_recall_is_a_paired_mean(models):
    labels, scores = models
    gaps = (scores["c"][labels] >= 1) * 1.0 - (scores["a"][labels] >= 0.5)
    found = rocpr.compare(*models).difference("c", "a", "recall", threshold={"c": 1, "a": 0.5})
    assert (found.value, found.se) == pytest.approx((gaps.mean(), stats.sem(gaps)))


def test_counts_equal_repeated_rows(models):
    labels, scores = models
    counts, weights = np.arange(600) % 3, np.arange(600) % 4 + 1
    counted = rocpr.compare(labels, scores, counts=counts, weights=weights)
    rows = {name: values.repeat(counts) for name, values in scores.items()}
    repeated = rocpr.compare(labels.repeat(counts), rows, weights=weights.repeat(counts))
    assert counted.joint_test("average_precision").statistic == pytest.approx(
        repeated.joint_test("average_precision").statistic
    )


def test_one_sided_and_non_inferiority_forms(models):
    three = rocpr.compare(*models)
    both, above = three.difference("b", "a", level=0.9), three.difference("b", "a", alternative="greater")
    assert above.pvalue == pytest.approx(stats.norm.sf(both.statistic))
    assert above.pvalue + three.difference("b", "a", alternative="less").pvalue == pytest.approx(1)
    assert (above.low, above.high) == pytest.approx((both.low, 1))
    within = three.difference("a", "b", margin=0.05)
    assert within.pvalue == pytest.approx(stats.norm.sf((0.05 - both.value) / both.se))
    lower_is_better = three.difference("a", "b", "fpr", threshold=1, margin=0.05)
    assert (lower_is_better.alternative, lower_is_better.null) == ("less", 0.05)


def test_few_clusters_use_students_t(models):
    found = rocpr.compare(*models, cluster=np.arange(600) % 6).difference("c", "a")
    assert found.pvalue == pytest.approx(2 * stats.t.sf(abs(found.statistic), 5))


def test_all_pairs_are_corrected_by_holm(models):
    pairs = sorted(rocpr.compare(*models).pairs(), key=lambda pair: pair.difference.pvalue)
    plain = [pair.difference.pvalue for pair in pairs]
    assert {(pair.first, pair.second) for pair in pairs} == {("b", "a"), ("c", "a"), ("c", "b")}
    assert [pair.adjusted_pvalue for pair in pairs] == list(np.maximum.accumulate(np.multiply(plain, [3, 2, 1])))


@pytest.mark.parametrize("figure", ["roc_auc", "ks"])
def test_a_joint_test_of_two_is_their_difference_and_ignores_a_twin(models, figure):
    labels, scores = models
    twins = rocpr.compare(labels, {"a": scores["a"], "twin": scores["a"] * 2, "c": scores["c"]})
    found = twins.joint_test(figure)
    assert (found.degrees_of_freedom, found.pvalue) == (1, pytest.approx(twins.difference("c", "a", figure).pvalue))


def test_two_perfect_models_on_a_few_rows_are_not_shown_to_be_alike():
    both = rocpr.compare([0, 0, 0, 1, 1, 1], {"a": [1, 2, 3, 4, 5, 6], "b": [3, 2, 1, 6, 5, 4]})
    with pytest.warns(rocpr.DataWarning, match="variance is zero"):
        found, within = both.difference("a", "b"), both.difference("a", "b", margin=0.05)
    assert (found.pvalue, found.low, found.high) == pytest.approx((1, -0.7076, 0.7076), abs=1e-4)
    assert within.pvalue == pytest.approx(0.95**3)


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
@pytest.mark.parametrize("seed", range(60))
def test_dominance_matches_a_fine_grid(seed):
    generator = np.random.default_rng(seed)
    labels = np.arange(10) < 4
    both = rocpr.compare(labels, {name: generator.integers(5, size=10) + labels for name in "ab"})
    grid = (np.arange(6000) + 0.5) / 6000
    lead = np.subtract(*(np.interp(grid, ev.roc().x, ev.roc().y) for ev in both.values())).round(12)
    signs = np.sign(lead[lead != 0])
    found = both.dominance("a", "b")
    assert found.winner == {(1,): "a", (-1,): "b"}.get(tuple(set(signs)))
    assert len(found.crossings) == np.count_nonzero(np.diff(signs))


def test_power_and_sample_size_undo_each_other(models):
    three = rocpr.compare(*models)
    assert three.power("c", "a", positives=three.sample_size("c", "a", power=0.9).positives) == pytest.approx(0.9)


def test_models_come_as_a_frame_or_by_name(models):
    labels, scores = models
    frame, expected = pl.DataFrame(scores), rocpr.compare(*models).table()
    assert rocpr.compare(labels, frame).table().equals(expected)
    assert rocpr.compare("y", list("abc"), data=frame.with_columns(y=labels)).table().equals(expected)
    assert expected["roc_auc"].to_list() == [rocpr.roc_auc(labels, each) for each in scores.values()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda three: three.difference("a", "z"), "no model 'z'"),
        (lambda three: three.difference("a", "b", margin=-0.1), "zero or more"),
        (lambda three: three.difference("a", "b", alternative="bigger"), "no alternative"),
        (lambda three: three.difference("a", "b", "recall", threshold={"a": 1}), "no threshold for 'b'"),
        (lambda three: three["a"].unpaired_difference(three["b"]), "not separate"),
        (lambda three: rocpr.compare([0, 1], {"a": [1, 2]}), "two or more"),
        (lambda three: rocpr.compare([0, 1], [[1, 2], [2, 3]]), "name the models"),
    ],
)
def test_bad_requests_are_refused(models, call, message):
    with pytest.raises(rocpr.InputError, match=message):
        call(rocpr.compare(*models))


def test_slices_that_share_rows_or_clusters_are_not_separate_samples(models):
    labels, scores = models
    row = np.arange(600)
    nested, crossed = (
        rocpr.evaluate_groups(labels, scores["a"], by=row % 2, cluster=each) for each in (row % 100, row // 2)
    )
    assert nested[0].unpaired_difference(nested[1]).value == nested[0].roc_auc() - nested[1].roc_auc()
    for one, other in ((crossed[0], crossed[1]), (nested[0], nested.overall), (nested[0], nested[0])):
        with pytest.raises(rocpr.InputError, match="not separate"):
            one.unpaired_difference(other)


def test_a_summary_says_when_a_test_rests_on_too_few_rows():
    labels, scores = binormal(100, 0.04)
    both = rocpr.compare(labels, {"a": scores, "b": scores.round()})
    assert "With only 4 positives, this test" in " ".join(str(both).split())
