"""What must hold of every registered measure, and each against scikit-learn or SciPy."""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import rocpr
from rocpr.measures import MEASURES, Confusion
from tests.support import binormal

every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
GRID = Confusion(*np.array(list(itertools.product([0.0, 1, 3, 20], repeat=4))).T)
SCALE_WITH_ROWS = {"tp", "fp", "fn", "tn", "flagged", "chi_square"}


@every_measure
def test_values_lie_within_the_declared_bounds_or_are_undefined(measure):
    values = measure(GRID)
    assert not np.isnan(values[np.min(GRID, axis=0) > 0]).any()
    assert np.nanmin(values) >= measure.bounds[0] - 1e-12
    assert np.nanmax(values) <= measure.bounds[1] + 1e-12


@every_measure
@pytest.mark.parametrize("factor", [1e-250, 1e250])
def test_the_size_of_the_weights_does_not_matter(measure, factor):
    scaled = measure(GRID.scaled(factor, factor)) / (factor if measure.name in SCALE_WITH_ROWS else 1)
    np.testing.assert_allclose(scaled, measure(GRID), atol=1e-12)


@every_measure
def test_a_better_model_is_better_in_the_declared_direction(measure):
    gain = measure(Confusion(8, 10, 2, 80)) - measure(Confusion(6, 30, 4, 60))
    assert measure.better is None or (gain > 0) == (measure.better == "higher")


@every_measure
def test_every_name_gives_the_same_value_everywhere(measure):
    ev = rocpr.evaluate(*binormal(50))
    row = ev.table().row(20, named=True)
    for name in (measure.name, *measure.aliases):
        assert ev.at(row["threshold"])[name] == row[measure.name] == ev.value(name, threshold=row["threshold"])
    assert measure.definition


def test_measures_match_other_libraries():
    labels, scores = binormal(200)
    flagged, point = scores >= 0.4, rocpr.evaluate(labels, scores).at(0.4)
    expected = {
        "precision": metrics.precision_score(labels, flagged),
        "recall": metrics.recall_score(labels, flagged),
        "accuracy": metrics.accuracy_score(labels, flagged),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, flagged),
        "youden": metrics.balanced_accuracy_score(labels, flagged, adjusted=True),
        "f1": metrics.f1_score(labels, flagged),
        "f0.5": metrics.fbeta_score(labels, flagged, beta=0.5),
        "mcc": metrics.matthews_corrcoef(labels, flagged),
        "kappa": metrics.cohen_kappa_score(labels, flagged),
        "g_mean": stats.gmean(metrics.recall_score(labels, flagged, average=None)),
        "distance": np.linalg.norm(1 - metrics.recall_score(labels, flagged, average=None)),
        "lr+": metrics.class_likelihood_ratios(labels, flagged)[0],
        "lr-": metrics.class_likelihood_ratios(labels, flagged)[1],
        "mutual_information": metrics.mutual_info_score(labels, flagged) / np.log(2),
        "chi_square": stats.chi2_contingency(metrics.confusion_matrix(labels, flagged), correction=False).statistic,
    }
    for gain in ("precision", "recall"):
        expected[f"{gain}_gain"] = (expected[gain] - 0.3) / (0.7 * expected[gain])
    assert {name: point[name] for name in expected} == pytest.approx(expected)
    assert point.f_beta(3) == pytest.approx(metrics.fbeta_score(labels, flagged, beta=3))


def test_what_is_undefined_is_nan_with_its_reason():
    point = rocpr.confusion(tp=0, fp=0, fn=7, tn=493)
    assert np.isnan(point.precision)
    assert point.f1 == 0
    assert "undefined (nothing flagged)" in str(point)


def test_mistakes_are_named():
    with pytest.raises(rocpr.InputError, match="fp must be a finite count"):
        rocpr.confusion(tp=1, fp=-1, fn=1, tn=1)
    with pytest.raises(rocpr.InputError, match="Did you mean 'recall'"):
        rocpr.confusion(tp=1, fp=1, fn=1, tn=1)["recal"]
    with pytest.raises(AttributeError, match="recal"):
        _ = rocpr.confusion(tp=1, fp=1, fn=1, tn=1).recal
