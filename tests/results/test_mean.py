"""Means over folds, against scikit-learn, a jackknife and the textbook variance."""

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats
from scipy.special import logit
from sklearn import metrics

import rocpr
from tests.support import binormal

ROWS = 600
LABELS, SCORES = binormal(ROWS, 0.4)
FOLD, CUSTOMER = np.arange(ROWS) // 3 % 4, np.arange(ROWS) // 3
GENERATOR = np.random.default_rng(5)
OTHER = SCORES + GENERATOR.normal(size=ROWS) + GENERATOR.normal(size=ROWS)[CUSTOMER] * LABELS
WEIGHTS = GENERATOR.uniform(0.5, 2, ROWS)
TOPIC = GENERATOR.integers(3, size=ROWS)
MATRIX = GENERATOR.normal(size=(ROWS, 3)) + (TOPIC[:, None] == np.arange(3))
AREAS = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def by_scikit_learn(area, labels, scores, kept=True, **options):
    folds = [(k == FOLD) & kept for k in range(4)]
    return np.mean([AREAS[area](labels[rows], scores[rows], **options) for rows in folds])


def jackknife(statistic):
    values = np.array([statistic(each != CUSTOMER) for each in np.unique(CUSTOMER)])
    return np.sqrt((len(values) - 1) * values.var())


@pytest.mark.parametrize("area", AREAS)
def test_the_mean_ignores_each_folds_scale(area):
    mean = rocpr.evaluate_folds(LABELS, SCORES * 10.0**FOLD + FOLD, folds=FOLD).mean
    assert mean.value(area) == pytest.approx(by_scikit_learn(area, LABELS, SCORES))
    assert mean.interval(area).value == pytest.approx(mean.value(area))


@pytest.mark.parametrize("options", [{}, {"weights": WEIGHTS}, {"prevalence": 0.3}], ids=["plain", "weights", "stated"])
@pytest.mark.parametrize("area", AREAS)
def test_independent_folds_variances_add(area, options):
    folds = rocpr.evaluate_folds(LABELS, SCORES, folds=FOLD, **options)
    expected = np.sqrt(sum(fold.interval(area).se ** 2 for fold in folds.values())) / 4
    assert folds.mean.interval(area).se == pytest.approx(expected, rel=0.01)
    assert folds.mean.interval(area, method="bootstrap").se == pytest.approx(expected, rel=0.2)


def test_a_clustered_paired_difference_has_the_jackknifes_error():
    models = rocpr.compare(LABELS, {"a": SCORES, "b": OTHER}, folds=FOLD, cluster=CUSTOMER)

    def gap(kept):
        return by_scikit_learn("roc_auc", LABELS, SCORES, kept) - by_scikit_learn("roc_auc", LABELS, OTHER, kept)

    found = models.difference("a", "b")
    assert found.value == pytest.approx(gap(True))
    assert found.se == pytest.approx(jackknife(gap), rel=0.05)
    assert "ROC AUC (mean of 4 folds)" in str(models)


@pytest.mark.parametrize("average", ["macro", "micro", "hand-till"])
def test_classes_within_folds(average):
    result = rocpr.evaluate_classes(TOPIC, MATRIX, classes=[0, 1, 2], by=FOLD, cluster=CUSTOMER).mean_of_folds()
    marks = TOPIC[:, None] == np.arange(3)

    def area(rows):
        if average != "hand-till":
            return metrics.roc_auc_score(marks[rows], MATRIX[rows], average=average)
        pairs = [(k, rows & (marks[:, k] | marks[:, j])) for k in range(3) for j in range(3) if j != k]
        return np.mean([rocpr.roc_auc(marks[both, k], MATRIX[both, k]) for k, both in pairs])

    whole = [area(k == FOLD) for k in range(4)]

    def mean(kept):
        return np.mean([whole[k] if kept[k == FOLD].all() else area(kept & (k == FOLD)) for k in range(4)])

    found, spread = result.interval(average=average), jackknife(mean)
    assert found.value == pytest.approx(np.mean(whole))
    assert found.se == pytest.approx(spread, rel=0.05)
    assert result.interval(average=average, method="bootstrap", resamples=500).se == pytest.approx(spread, rel=0.12)


def test_a_cluster_in_two_folds_is_a_leak():
    folds = FOLD.copy()
    folds[[0, 3]] = 3
    with pytest.warns(rocpr.DataWarning, match="2 clusters have rows in more than one fold"):
        rocpr.evaluate_folds(LABELS, SCORES, folds=folds, cluster=CUSTOMER)


def test_one_fold_has_no_mean():
    with pytest.raises(rocpr.InputError, match="two or more folds"):
        rocpr.evaluate_folds(LABELS, SCORES, folds=FOLD * 0).mean.interval()


def test_a_class_counts_alike_however_few_folds_hold_it():
    topic = np.where((TOPIC == 2) & (FOLD != 1), 0, TOPIC)
    mean = rocpr.evaluate_classes(topic, MATRIX, classes=[0, 1, 2], by=FOLD).mean_of_folds()
    rare = metrics.average_precision_score(topic[FOLD == 1] == 2, MATRIX[FOLD == 1, 2])
    common = [by_scikit_learn("average_precision", topic == k, MATRIX[:, k]) for k in (0, 1)]
    assert mean.average_precision() == pytest.approx(np.mean([rare, *common]))
    assert "absent from some of the 4 folds (2 from 3)" in str(mean)


def test_folds_with_one_positive_each_still_show_their_variance():
    labels, fold = np.arange(2000) < 20, np.arange(2000) % 20
    draws = np.random.default_rng(0).normal(size=(150, 2000)) + labels
    found = [rocpr.evaluate_folds(labels, scores, folds=fold).mean.interval() for scores in draws]
    typical = np.sqrt(np.mean([each.se**2 for each in found]))
    assert typical == pytest.approx(np.std([each.value for each in found]), rel=0.15)


def test_pictures_take_means_of_folds(tmp_path):
    # Pooled, the better model loses: its folds' scores are far apart.
    models = rocpr.compare(LABELS, {"worse": OTHER, "better": SCORES + 9 * FOLD}, folds=FOLD)
    assert models["better"].pooled.roc_auc() < models["worse"].pooled.roc_auc()
    page = rocpr.report.write(models, tmp_path / "page.html").read_text().replace("&#39;", "'")
    assert "'better' has the highest average precision" in page
    assert "'better' is higher than 'worse'" in page
    assert "'better' is lower" not in page
    ax = rocpr.plot.roc(models)
    assert "mean ± SD of folds" in ax.get_legend().get_title().get_text()
    pyplot.close(ax.figure)


def test_small_folds_each_lose_a_degree_of_freedom():
    folds = rocpr.evaluate_folds(LABELS[:60], SCORES[:60], folds=np.arange(60) % 4)
    variances = [fold.estimate(method="delong").se ** 2 for fold in folds.values()]
    assert folds.mean.interval().se == pytest.approx(np.sqrt(sum(variances)) / 4)
    both, cluster = {"a": SCORES, "b": OTHER}, np.arange(ROWS) % 20
    models = rocpr.compare(LABELS, both, folds=cluster % 4, cluster=cluster)
    assert models.difference("a", "b").degrees_of_freedom == 20 - 4


def test_hand_till_balances_each_fold_by_its_own_classes():
    fold = np.where(np.arange(ROWS) % 4 == 0, FOLD % 2, TOPIC % 2)
    mean = rocpr.evaluate_classes(TOPIC, MATRIX, classes=[0, 1, 2], by=fold).mean_of_folds()
    variances = [each.interval(average="hand-till").se ** 2 for each in mean.folds.values()]
    assert mean.interval(average="hand-till").se == pytest.approx(np.sqrt(sum(variances)) / 2)


def test_the_bootstrap_keeps_copies_of_a_row_together():
    copies = np.random.default_rng(1).permutation(np.arange(200).repeat(4))
    options = {"classes": [0, 1, 2], "by": FOLD[copies], "cluster": copies}
    result = rocpr.evaluate_classes(TOPIC[copies], MATRIX[copies], **options)
    alone = rocpr.evaluate_classes(TOPIC[:200], MATRIX[:200], classes=[0, 1, 2]).interval(average="micro")
    for each in (result, result.mean_of_folds()):
        assert each.interval(average="micro", method="bootstrap").se == pytest.approx(alone.se, rel=0.15)


def test_a_mean_that_rests_on_a_rare_class_reaches_further():
    topic = np.where(np.arange(ROWS) < 4, 2, TOPIC % 2)
    found = rocpr.evaluate_classes(topic, MATRIX, classes=[0, 1, 2]).interval()
    reach = (logit(found.high) - logit(found.value)) * found.value * (1 - found.value) / found.se
    assert reach == pytest.approx(stats.t.isf(0.025, 3), rel=0.05)
