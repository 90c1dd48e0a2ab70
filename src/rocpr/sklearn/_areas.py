"""`roc_auc_score`, `average_precision_score` and `auc`, with scikit-learn's signatures."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rocpr._base.errors import InputError
from rocpr._base.types import UNSCALED, Array, FloatArray
from rocpr._inputs.matrices import ClassRows, by_class
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._metrics import areas
from rocpr._results import averages
from rocpr._table.counts import CHUNK_CELLS, CountTable
from rocpr.sklearn import _arguments as arguments
from rocpr.sklearn import _extra as extra
from rocpr.sklearn._arguments import MODEL, Target
from rocpr.sklearn._curves import NO_POSITIVES

Average = Literal["micro", "macro", "weighted", "samples"] | None
_Area = Callable[[Rows], float]
_AVERAGES = ("micro", "macro", "weighted", "samples", None)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: ArrayLike | None = None,
) -> Any:
    """The chance that a positive outscores a negative, a tie counting a half. The greater label is positive.

    `max_fpr` gives the partial area, standardised (McClish 1989). With more than two classes, `y_score` has
    a column of probabilities for each in ascending order, and `multi_class` sets each against the rest
    ("ovr") or against each other one ("ovo"; Hand and Till 2001). `average=None` gives an area a class.

    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    arguments.check_choice(average, "average", _AVERAGES)
    arguments.check_choice(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (isinstance(max_fpr, Real) and 0 < max_fpr <= 1):
        raise extra.bad_parameter("max_fpr", "above 0 and at most 1", max_fpr)
    limit = None if max_fpr is None or max_fpr == 1 else float(max_fpr)
    target, scores = arguments.read_target(y_true), arguments.read_finite(y_score, MODEL)
    if target.kind == "multiclass" or (target.kind == "binary" and scores.ndim == 2 and scores.shape[1] > 2):
        classes = _classes_of_columns(target, scores, labels)
        _check_multiclass_options(average, sample_weight, limit, multi_class)
        if multi_class == "ovo":
            present = scores[:, [classes.index(label) for label in target.classes]]
            return _over_pairs(_by_class(target, target.classes, present, None), average)
        return _over_classes(_roc_auc, _by_class(target, classes, scores, sample_weight), average)
    area = partial(_roc_auc, max_fpr=limit)
    if target.kind == "binary":
        return area(arguments.binary_rows(target.marks(target.classes[-1]), scores, sample_weight))
    target.default_positive()
    return _over_labels(area, target, scores, sample_weight, average)


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    pos_label: Hashable = 1,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """The mean, over positives, of the precision at each one's score. Tied rows are flagged together.

    With more than two classes, `y_score` has a column for each in ascending order, and each is set against
    the rest. `average=None` gives an area a class.

    >>> round(average_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.833
    """
    arguments.check_choice(average, "average", _AVERAGES)
    arguments.check_label(pos_label)
    target, scores = arguments.read_target(y_true), arguments.read_finite(y_score, MODEL)
    if target.kind == "binary":
        if len(target.classes) == 2 and pos_label not in target.classes:
            raise InputError(
                f"pos_label={pos_label} is not a valid label. It should be one of {np.array(target.classes)}"
            )
        return _average_precision(arguments.binary_rows(target.marks(pos_label), scores, sample_weight))
    if pos_label != 1:
        raise InputError(
            f"Parameter pos_label is fixed to 1 for {target.kind} y_true. Do not set pos_label or set pos_label to 1."
        )
    return _over_labels(_average_precision, target, scores, sample_weight, average)


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under straight lines through points whose `x` only rises or only falls.

    >>> auc([0, 0.5, 1], [0, 0.75, 1])
    0.625
    """
    given, heights = arguments.as_array(x, "x"), arguments.as_array(y, "y")
    arguments.check_lengths(given, heights)
    if given.ndim != 1 or heights.ndim != 1 or len(given) < 2:
        raise InputError(
            f"At least 2 points are needed, as two columns, but x and y have shapes {given.shape} and {heights.shape}."
        )

    def piece(steps: slice) -> tuple[float, bool, bool]:
        points = slice(steps.start, steps.stop + 1)
        across, up = given[points].astype(float, copy=False), heights[points].astype(float, copy=False)
        widths = across[1:] - across[:-1]
        return np.einsum("i,i", widths, up[1:] + up[:-1]) / 2, (widths < 0).any(), (widths > 0).any()

    pieces, falls, rises = zip(*threads.run(piece, threads.slices(len(given) - 1, CHUNK_CELLS)), strict=True)
    if any(falls) and any(rises):
        raise InputError(f"x is neither increasing nor decreasing : {given}. Sort the points, or use rocpr.area.")
    return float(-sum(pieces) if any(falls) else sum(pieces))


def _roc_auc(rows: Rows, max_fpr: float | None = None) -> float:
    if 0 in rows.observations():
        extra.warn("Only one class is present in y_true. ROC AUC score is not defined in that case.", undefined=True)
        return math.nan
    (model,) = rows.scores
    if max_fpr is None:
        return float(areas.headline_of_rows(rows, model).roc_auc)
    return float(areas.partial_roc_auc(CountTable.of(rows, model), "fpr", (0, max_fpr), standardize=True))


def _average_precision(rows: Rows) -> float:
    positives, negatives = rows.observations()
    if not positives:
        extra.warn(NO_POSITIVES)
    (model,) = rows.scores
    return float(areas.headline_of_rows(rows, model).average_precision if positives and negatives else positives > 0)


def _by_class(target: Target, classes: Sequence[Hashable], scores: Array, sample_weight: ArrayLike | None) -> ClassRows:
    """Checked rows, with a column of scores for each of `classes`."""
    count = len(target.codes)
    _check_shape(scores, (count, len(classes)))
    shared = arguments.binary_rows(np.zeros(count, bool), scores[:, 0], sample_weight)
    kept = slice(None) if shared.source.kept is None else shared.source.kept
    if target.codes.ndim == 2:
        truth: Array | list[Array] = list(np.ascontiguousarray(target.marks(1)[kept].T))
    else:
        truth = np.array([classes.index(label) for label in target.classes]).take(target.codes[kept])
    columns = by_class(scores[kept].astype(shared.scores[MODEL].dtype, copy=False), classes, MODEL)
    return ClassRows(replace(shared, scores={}, weight_scale=UNSCALED), columns, truth)


def _over_labels(
    area: _Area, target: Target, scores: Array, sample_weight: ArrayLike | None, average: Average
) -> float | FloatArray:
    classes = target.classes if target.codes.ndim == 1 else list(range(target.codes.shape[1]))
    data = _by_class(target, classes, scores, sample_weight)
    if average != "samples":
        return _over_classes(area, data, average)
    marks = np.column_stack([data.one_vs_rest(code).is_positive for code in range(len(classes))])
    samples = zip(marks, np.column_stack(list(data.scores.values())), strict=True)
    return float(np.average([area(arguments.binary_rows(*each, None)) for each in samples], weights=data.rows.weights))


def _over_classes(area: _Area, data: ClassRows, average: Average) -> float | FloatArray:
    """Unlike in `rocpr.evaluate_classes`, a class whose area is undefined stays in the mean."""
    if average == "micro":
        return area(averages.pooled(data))
    shares = averages.class_masses(data) if average == "weighted" else np.ones(len(data.scores))
    if not shares.any():
        return 0.0
    values = np.array([area(data.one_vs_rest(code)) for code in range(len(shares))])
    return values if average is None else float(np.average(values[shares > 0], weights=shares[shares > 0]))


def _over_pairs(data: ClassRows, average: Average) -> float:
    """Each class against the others, weighted so that each pair counts alike, or as much as it has rows."""
    sizes, data = averages.class_masses(data), averages.balanced(data)
    if average == "macro":
        return float(_over_classes(_roc_auc, data, average))
    values = []
    for code, size in enumerate(sizes):
        rows = data.one_vs_rest(code)
        values.append(_roc_auc(replace(rows, weights=rows.weights * (size + sizes[data.truth]))))
    return float(np.average(values, weights=(len(sizes) - 2) * sizes + sizes.sum())) if len(sizes) > 1 else math.nan


def _check_shape(scores: Array, shape: tuple[int, ...]) -> None:
    if scores.shape != shape:
        raise InputError(
            f"`y_score` needs to be of shape `(n_samples, n_classes)`, but is {scores.shape} where y_true calls for "
            f"{shape}. Pass a column for each class."
        )


def _check_multiclass_options(
    average: Average, sample_weight: ArrayLike | None, max_fpr: float | None, multi_class: str
) -> None:
    if max_fpr is not None:
        raise InputError(
            "Partial AUC computation not available in multiclass setting, 'max_fpr' must be set to `None`, "
            f"received `max_fpr={max_fpr}` instead."
        )
    if multi_class == "raise":
        raise InputError("multi_class must be in ('ovo', 'ovr'), as there are more than two classes.")
    allowed = ("micro", "macro", "weighted", None)[multi_class == "ovo" :]
    if average not in allowed:
        raise InputError(f"average must be one of {allowed} for multiclass problems, not {average!r}.")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'. Use 'ovr'.")
    if multi_class == "ovo" and sample_weight is not None:
        raise InputError(
            "sample_weight is not supported for multiclass one-vs-one ROC AUC, 'sample_weight' must be None in this "
            "case. rocpr.evaluate_classes takes weights."
        )


def _classes_of_columns(target: Target, scores: Array, labels: ArrayLike | None) -> list[Hashable]:
    """The class that each column of probabilities stands for."""
    if scores.ndim != 2 or len(scores) != len(target.codes):
        _check_shape(scores, (len(target.codes), len(target.classes)))
    if not np.allclose(1, scores.sum(axis=1)):
        raise InputError(
            "Target scores need to be probabilities: each row of y_score must add up to 1. "
            "rocpr.evaluate_classes takes any scores."
        )
    width = scores.shape[1]
    if labels is None:
        if len(target.classes) != width:
            raise InputError(
                "Number of classes in y_true not equal to the number of columns in 'y_score' "
                f"({len(target.classes)} and {width}). Name every column's class with labels=."
            )
        return target.classes
    classes: list[Any] = arguments.as_array(labels, "labels").tolist()
    if len(set(classes)) != len(classes):
        raise InputError("Parameter 'labels' must be unique. Name each class once.")
    if classes != sorted(classes):
        raise InputError("Parameter 'labels' must be ordered. Sort it, and the columns of y_score with it.")
    if len(classes) != width:
        raise InputError(
            f"Number of given labels, {len(classes)}, not equal to the number of columns in 'y_score', {width}."
        )
    if strays := [label for label in target.classes if label not in classes]:
        raise InputError(f"'y_true' contains labels not in parameter 'labels', such as {strays[0]!r}.")
    return classes
