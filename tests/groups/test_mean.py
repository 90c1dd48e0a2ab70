"""Means over folds, against scikit-learn, a jackknife and the textbook variance."""

import numpy as np
import pytest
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


def test_a_fold_with_too_few_rows_is_named():
    folds = FOLD.copy()
    folds[[LABELS.argmax(), *(~LABELS).nonzero()[0][:5]]] = 9
    with pytest.raises(rocpr.InputError, match=r"1 row with positives.*in fold 9.*fewer classes or folds"):
        rocpr.evaluate_folds(LABELS, SCORES, folds=folds).mean.interval()
    with pytest.raises(rocpr.InputError, match="two or more folds"):
        rocpr.evaluate_folds(LABELS, SCORES, folds=FOLD * 0).mean.interval()
