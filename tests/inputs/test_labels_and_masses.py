import numpy as np
import pytest

import rocpr
from tests.support import binormal, slow_average_precision, slow_roc_auc

LABELS, SCORES = np.array([0, 1, 0, 0, 1, 1, 0, 1]), np.array([12, 34, 46, 21, 58, 93, 71, 82])


@pytest.mark.parametrize(
    "pair", [(0, 1), (-1, 1), (0.0, 1.0), (False, True), ("0", "1"), ("no", "yes"), ("No", "YES"), ("FALSE", "TRUE")]
)
def test_the_positive_class_is_inferred_for_the_usual_pairs(pair):
    ev = rocpr.evaluate([pair[label] for label in LABELS], SCORES)
    assert (ev.roc_auc(), ev.positive_label) == (13 / 16, pair[1])


@pytest.mark.parametrize(
    "pair", [(1, 2), (0, 2), (-1, 0), ("Healthy", "Disease"), ("n", "y"), ("no", "true"), ("1", 1)]
)
def test_any_other_pair_must_be_named(pair):
    labels = [pair[label] for label in LABELS]
    with pytest.raises(rocpr.InputError, match="Name the positive class"):
        rocpr.roc_auc(labels, SCORES)
    assert rocpr.roc_auc(labels, SCORES, positive=pair[1]) == 13 / 16


@pytest.mark.parametrize("labels", [LABELS, LABELS.astype(bool)])
def test_naming_zero_as_positive_is_obeyed(labels):
    assert rocpr.roc_auc(labels, -SCORES, positive=0) == 13 / 16


@pytest.mark.parametrize("stray", [9, -1, 0.5])
@pytest.mark.parametrize("rows", [10, 600_000])
def test_a_third_label_is_never_folded_into_a_class(stray, rows):
    labels = np.append(np.arange(rows) % 2, stray)
    with pytest.raises(rocpr.InputError, match=r"more than two|look like scores"):
        rocpr.roc_auc(labels, np.arange(rows + 1), positive=1)


def test_one_class_can_be_set_against_the_rest_on_request():
    assert rocpr.roc_auc(["a", "b", "c", "b"], [1, 4, 3, 2], positive="b", one_vs_rest=True) == 0.75


@pytest.mark.parametrize("positive", [1e-290, 1e-200, 1e-20, 1, 1e20, 1e200, 1e307])
@pytest.mark.parametrize("negative", [1e-290, 1e-200, 1, 1e200, 1e307])
def test_weights_of_any_size_give_the_exact_areas(positive, negative):
    weights = np.where(LABELS, positive, negative) * np.arange(1, 9)
    ev = rocpr.evaluate(LABELS, SCORES, weights=weights)
    for name, slow in (("roc_auc", slow_roc_auc), ("average_precision", slow_average_precision)):
        expected = pytest.approx(float(slow(LABELS, SCORES, weights)), abs=1e-14)
        assert (getattr(rocpr, name)(LABELS, SCORES, weights=weights), ev.value(name)) == (expected, expected)
    assert ev.at(50).recall == pytest.approx(19 / 21)
    assert ev.interval().se == pytest.approx(rocpr.evaluate(LABELS, SCORES, weights=np.arange(1, 9)).interval().se)
    assert "nan" not in str(ev)


def test_the_smallest_weights_work_but_not_beside_the_largest():
    assert rocpr.evaluate(LABELS, SCORES, weights=[5e-324] * 8).at(50).precision == 0.75
    with pytest.raises(rocpr.InputError, match="600 orders of magnitude"):
        rocpr.evaluate(LABELS, SCORES, weights=np.where(LABELS, 1e308, 5e-324))


def test_a_small_weight_is_not_lost_beside_a_large_one(chunks):
    ev = rocpr.evaluate([1, 0, 0, 1, 0], [5, 4, 3, 2, 1], weights=[1e20, 1e20, 1, 1, 3])
    assert ev.at(3).npv == 0.75


def test_counts_past_32_bits_are_exact():
    ev = rocpr.evaluate([1, 0, 1, 0], [4, 3, 2, 1], counts=np.array([2**31 - 1] * 4, np.int32))
    assert (ev.roc_auc(), ev.positives, ev.at(2).flagged) == (0.75, 2**32 - 2, 3 * (2**31 - 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": LABELS}, "no negative rows.*4 rows with a weight or count of zero"),
        ({"counts": 0 * LABELS}, "no rows"),
        ({"weights": [1] * 7 + [np.inf]}, "non-finite weight.*row 7"),
        ({"weights": [2]}, "lengths must be equal"),
        ({"counts": [1.5] * 8}, "not whole.*weights="),
        ({"counts": [2**52] * 8}, "2\\^53"),
        ({"prevalence": 2}, "between 0 and 1"),
        ({"prevalence": "1%"}, "between 0 and 1"),
        ({"lower_is_positive": "no"}, "True or False"),
        ({"missing": "ignore"}, "'error' or 'drop'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.evaluate(LABELS, SCORES, **options)


def test_a_stated_prevalence_equals_reweighting_the_negatives(chunks):
    labels, scores = binormal(60, 0.5)
    stated = rocpr.evaluate(labels, scores, prevalence=0.1)
    weighted = rocpr.evaluate(labels, scores, weights=np.where(labels, 1, 9))
    assert (stated.prevalence, stated.positives, stated.negatives) == pytest.approx((0.1, 30, 270))
    np.testing.assert_allclose(stated.table().to_numpy(), weighted.table().to_numpy(), atol=1e-12)
    for figure in ("average_precision", "pr_auc", "break_even"):
        assert stated.value(figure) == pytest.approx(weighted.value(figure))
    assert rocpr.average_precision(labels, scores, prevalence=0.1) == stated.average_precision()


def test_a_bare_number_reports_dropped_rows_as_a_warning():
    with pytest.warns(rocpr.DataWarning, match="Dropped 1 of 3 rows") as caught:
        assert rocpr.roc_auc([0, 1, 1], [0.1, 0.2, None], missing="drop") == 1
    assert caught[0].filename == __file__


def test_several_models_are_judged_on_the_rows_that_all_have():
    both = rocpr.compare(LABELS, {"a": [None, *SCORES[1:]], "b": [*SCORES[:-1], None]}, missing="drop")
    assert both["a"].roc_auc() == both["b"].roc_auc() == rocpr.roc_auc(LABELS[1:-1], SCORES[1:-1])
    assert both.notes == (
        "Dropped 2 of 8 rows for missing values: 1 in `a` and 1 in `b`. "
        "The same 6 complete rows serve for every column.",
    )
