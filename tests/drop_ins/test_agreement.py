"""Whole results, warnings and errors, against scikit-learn's."""

import inspect
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import softmax

import rocpr
import rocpr.sklearn as ours
from tests.support import binormal

theirs = pytest.importorskip("sklearn.metrics")

CURVES = ("roc_curve", "precision_recall_curve", "det_curve")
AREAS = ("roc_auc_score", "average_precision_score")
AVERAGES = ("micro", "macro", "weighted", "samples", None)
Y, S = [0, 1, 1, 0, 1], [0.1, 0.4, 0.35, 0.8, 0.4]


def outcome(function, arguments, options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return function(*arguments, **options), {each.category for each in caught}
        except Exception as error:
            return error, None


def assert_agree(name, *arguments, **options):
    assert getattr(theirs, name).__module__.startswith("sklearn.")
    (found, warned), (expected, should_warn) = (outcome(getattr(m, name), arguments, options) for m in (ours, theirs))
    if isinstance(expected, Exception):
        is_accident = isinstance(expected, AttributeError | IndexError)
        assert isinstance(found, rocpr.InputError if is_accident else type(expected)), (found, expected)
        return
    assert warned == should_warn, found
    if name not in CURVES:
        assert isinstance(found, np.ndarray) == isinstance(expected, np.ndarray)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
        return
    for mine, other in zip(found[:2], expected[:2], strict=True):
        np.testing.assert_allclose(mine, other, rtol=0, atol=1e-12, strict=True)
    np.testing.assert_array_equal(found[2], expected[2], strict=True)
    assert all(array.flags.writeable for array in found)


def weights_of(kind, rows, generator):
    return {"none": None, "whole": generator.integers(0, 3, rows), "real": generator.exponential(size=rows)}[kind]


def assert_binary_forms_agree(labels, scores, weights):
    for name in CURVES:
        for drop in (True, False):
            assert_agree(name, labels, scores, sample_weight=weights, drop_intermediate=drop)
    for name in AREAS:
        assert_agree(name, labels, scores, sample_weight=weights)


@pytest.mark.parametrize("name", [*CURVES, *AREAS, "auc"])
def test_signatures_are_the_same(name):
    def shape(module):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()]

    assert shape(ours) == shape(theirs)


@pytest.mark.parametrize("weighting", ["none", "whole", "real"])
@pytest.mark.parametrize("form", ["float64", "float32", "tied", "whole", "boolean", "constant"])
def test_binary_forms_agree_on_whole_arrays(form, weighting):
    labels, scores = binormal(300)
    scores = {
        "float32": scores.astype(np.float32),
        "tied": scores.round(1),
        "whole": (scores * 3).astype(np.int32),
        "boolean": scores > 0,
        "constant": np.zeros(300),
    }.get(form, scores)
    weights = weights_of(weighting, 300, np.random.default_rng(1))
    assert_binary_forms_agree(labels, scores, weights)
    for limit in (0.01, 0.3, 1):
        assert_agree("roc_auc_score", labels, scores, sample_weight=weights, max_fpr=limit)


@pytest.mark.parametrize("weighting", ["none", "whole"])
def test_tiny_inputs_agree_even_when_a_class_is_absent(weighting):
    generator = np.random.default_rng(2)
    for rows in np.arange(100) % 7 + 1:
        labels, scores = generator.integers(0, 2, rows), generator.integers(0, 5, rows) / 4
        weights = weights_of(weighting, rows, generator)
        if weights is None or weights.any():
            assert_binary_forms_agree(labels, scores, weights)


def test_inputs_large_enough_for_threads_agree():
    labels, scores = binormal(70_000)
    assert_binary_forms_agree(labels, scores.round(5), None)


def test_weights_of_very_different_sizes_agree():
    labels, scores = binormal(40)
    assert_binary_forms_agree(labels, scores, np.where(labels, 2.0**120, 2.0**122))
    assert_agree("average_precision_score", np.c_[labels, ~labels], np.c_[scores, scores], sample_weight=[1e40] * 40)


@pytest.mark.parametrize("name", [*CURVES, *AREAS])
@pytest.mark.parametrize(
    "classes", [(0, 1), (-1, 1), (1, 2), (2, 5), (0.0, 1.0), (False, True), ("no", "yes"), ("0", "1"), (1, 1), (3, 3)]
)
def test_the_positive_class_follows_each_functions_rule(name, classes):
    labels = [classes[each] for each in Y]
    assert_agree(name, labels, S)
    for label in () if name == "roc_auc_score" else (*classes, 7, None):
        assert_agree(name, labels, S, pos_label=label)


@pytest.mark.parametrize("name", [*CURVES, *AREAS])
@pytest.mark.parametrize(
    ("labels", "scores", "weights"),
    [
        (pd.Series(Y, index=[4, 3, 2, 1, 0]), pd.Series(S), pd.Series([1, 2, 3, 4, 5])),
        (pd.Series(Y, dtype="category"), pd.Series(S, dtype="Float64"), None),
        (pd.Series(Y, dtype="boolean"), pd.DataFrame({"s": S}), None),
        (pd.Series(list("baaba")), S, None),
        (pl.Series(Y), pl.Series(S), pl.Series(S)),
        (np.c_[Y], np.c_[S], np.c_[S]),
        (tuple(Y), np.array(S, ">f8"), None),
        ([0, 1, 2, 0, 1], S, None),
        (S, Y, None),
        ([], [], None),
        (Y, S[:4], None),
        (Y, S, [1, 2]),
        (Y, S, [0] * 5),
        (Y, S, [1, 1, 1, 1, np.nan]),
        (Y, S, np.ones((5, 2))),
        (Y, S, 2.0),
        (Y, [*S[:4], np.nan], None),
        (Y, [*S[:4], -np.inf], [1, 1, 1, 1, 0]),
        ([*Y[:4], np.nan], S, None),
        (np.array(Y, object), S, None),
        (np.array(["a", "b", None, "a", "b"], object), S, None),
        (np.array([b"a", b"b"]), [0, 1], None),
        (Y, np.c_[S, S], None),
        (np.c_[Y, Y], S, None),
        (np.c_[Y, [0, 1, 2, 3, 4]], np.c_[S, S], None),
        (sparse.csr_array(np.c_[Y, Y]), np.c_[S, S], None),
        (None, S, None),
        (Y, "scores", None),
    ],
)
def test_odd_and_bad_inputs_fare_alike(name, labels, scores, weights):
    assert_agree(name, labels, scores, sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("roc_auc_score", {"average": "mean"}),
        ("roc_auc_score", {"multi_class": None}),
        ("roc_auc_score", {"max_fpr": 0}),
        ("roc_auc_score", {"max_fpr": "0.1"}),
        ("average_precision_score", {"average": ["macro"]}),
        ("roc_curve", {"drop_intermediate": "yes"}),
        ("det_curve", {"pos_label": [1]}),
    ],
)
def test_bad_options_raise_scikit_learns_class(name, options):
    with pytest.raises(TypeError, match=f"{next(iter(options))} must be"):
        getattr(ours, name)(Y, S, **options)
    assert_agree(name, Y, S, **options)


@pytest.mark.parametrize("name", [*CURVES, *AREAS])
def test_negative_weights_are_refused(name):
    with pytest.raises(rocpr.InputError, match=r"negative weight, -1, first at row 2"):
        getattr(ours, name)(Y, S, sample_weight=[1, 1, -1, 1, 1])


def test_negative_weights_are_refused_when_they_weigh_an_average():
    with pytest.raises(rocpr.InputError, match="negative weight"):
        ours.roc_auc_score(np.eye(3), np.eye(3), average="samples", sample_weight=[1, -1, 1])


@pytest.mark.parametrize("weighting", ["none", "whole", "real"])
@pytest.mark.parametrize("average", AVERAGES)
def test_multiclass_forms_agree(average, weighting):
    generator = np.random.default_rng(3)
    places, names = generator.choice(4, 60, p=[0.4, 0.3, 0.2, 0.1]), np.array(["a", "b", "c", "d"])
    scores = softmax(generator.integers(0, 3, (60, 4)) + np.eye(4)[places], axis=1)
    options = {"average": average, "sample_weight": weights_of(weighting, 60, generator)}
    for labels in (places * 2 - 1, names[places], names[places].astype(object)):
        assert_agree("average_precision_score", labels, scores, **options)
        for scheme in ("ovr", "ovo", "raise"):
            assert_agree("roc_auc_score", labels, scores, multi_class=scheme, **options)
    for scheme in ("ovr", "ovo"):
        for absent in (places + (places == 1), places // 3):
            assert_agree("roc_auc_score", absent, scores, multi_class=scheme, labels=range(4), **options)
        assert_agree("roc_auc_score", places, scores * 2, multi_class=scheme, **options)
    for name in CURVES:
        assert_agree(name, places, scores[:, 2], pos_label=2, sample_weight=options["sample_weight"])


@pytest.mark.parametrize("weighting", ["none", "whole", "real"])
@pytest.mark.parametrize("average", AVERAGES)
def test_multilabel_forms_agree(average, weighting):
    generator = np.random.default_rng(4)
    labels = generator.random((30, 5)) < 0.4
    labels[:, 0] = ~labels[:, 1]
    scores = (generator.normal(size=labels.shape) + labels).round(1)
    options = {"average": average, "sample_weight": weights_of(weighting, 30, generator)}
    for truth in (labels, labels * [0, 1, 1, 1, 1], np.zeros(labels.shape)):
        assert_agree("average_precision_score", truth, scores, **options)
        assert_agree("roc_auc_score", truth, scores, **options)
        assert_agree("roc_auc_score", truth, scores, max_fpr=0.4, **options)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 0.5, 0.5, 1], [0, 0.2, 0.7, 1]),
        ([3, 2, 0], [1, -4, 2]),
        ([1, 1], [0, 1]),
        ([0, np.nan, 1], [0, 1, 1]),
        ([0, 2, 1], [0, 1, 1]),
        ([0, 2, np.nan, 3, 1], [0, 1, 1, 1, 1]),
        (np.linspace(1, 0, 100_000), np.linspace(0, 1, 100_000) ** 2),
        (np.minimum(np.arange(65_537), np.arange(65_537)[::-1]), np.ones(65_537)),
        (np.c_[S].cumsum(axis=0), pd.Series(S)),
        (np.c_[S, S], S),
        ([0], [1]),
        ([0, 1], [1]),
        (1, 1),
    ],
)
def test_auc_agrees(x, y):
    assert_agree("auc", x, y)


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", *AREAS])
def test_a_warning_points_at_the_callers_line(name):
    with pytest.warns(UserWarning, match="in y_true") as caught:
        getattr(ours, name)([0, 0], [0.1, 0.2])
    assert [each.filename for each in caught] == [__file__]


def test_inputs_are_left_as_they_were():
    labels, scores = binormal(50)
    weights = np.arange(50.0)
    for array in (labels, scores, weights):
        array.setflags(write=False)
    for name in CURVES:
        assert not any(np.shares_memory(each, scores) for each in getattr(ours, name)(labels, scores))
        assert_agree(name, labels, scores, sample_weight=weights)
