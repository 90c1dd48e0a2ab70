"""`roc_curve`, `precision_recall_curve` and `det_curve`, as scikit-learn shapes them, from the count table."""

from bisect import bisect_right
from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rocpr._base.errors import InputError
from rocpr._base.types import Array, BoolArray, FloatArray, PerClass
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._kernels.plain import Cells
from rocpr._table.counts import CHUNK_CELLS, Weighting, count_cells, ends_of_negative_runs
from rocpr.sklearn import _arguments as arguments
from rocpr.sklearn import _extra as extra
from rocpr.sklearn._arguments import MODEL, Target

NO_POSITIVES = "No positive class found in y_true, so recall is taken as 1 and precision as 0."


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """False positive rates, true positive rates and falling thresholds, from (0, 0) at infinity.

    A row is flagged when `score >= threshold`. `drop_intermediate` leaves out a point when the steps to it
    and from it are the same.

    >>> roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]), array([ inf, 0.8 , 0.4 , 0.35, 0.1 ]))
    """
    _, rows = _read(y_true, y_score, pos_label, sample_weight, drop_intermediate)
    cells = count_cells(rows, MODEL)
    tp, fp, thresholds = _points(cells, _turns(cells) if drop_intermediate else None, float)
    for flagged, side, rate in ((fp, "negative", "false"), (tp, "positive", "true")):
        if total := flagged[-1]:
            flagged /= total
        else:
            extra.warn(f"No {side} samples in y_true, {rate} positive value should be meaningless.", undefined=True)
            flagged.fill(np.nan)
    thresholds[0] = np.inf
    return fp, tp, thresholds


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[FloatArray, FloatArray, Array]:
    """Precisions, recalls and rising thresholds. A last point, precision 1 at recall 0, has no threshold.

    A row is flagged when `score >= threshold`. `drop_intermediate` leaves out a point when recall is the same
    on both sides of it.

    >>> precision_recall_curve([0, 1, 1], [0.4, 0.35, 0.8])
    (array([0.66666667, 0.5 , 1. , 1. ]), array([1. , 0.5, 0.5, 0. ]), array([0.35, 0.4 , 0.8 ]))
    """
    scores = arguments.as_array(y_score, MODEL)
    _, rows = _read(y_true, scores, pos_label, sample_weight, drop_intermediate)
    cells = count_cells(rows, MODEL)
    kept = np.append(True, ends_of_negative_runs(cells.sums[0])[1:]) if drop_intermediate else None
    tp, fp, thresholds = _points(cells, kept, scores.dtype)
    if rows.weight_scale != (1.0, 1.0):
        fp *= Weighting.of(rows).negative_factor(PerClass(tp[-1], fp[-1]))
    positives, recall, precision = tp[-1], tp[1:], fp[1:]
    if not positives:
        extra.warn(NO_POSITIVES)

    def to_rates(part: slice) -> None:
        found, flagged = recall[part], precision[part]
        flagged += found
        np.divide(found, flagged, out=flagged)
        if positives:
            found /= positives
        else:
            found.fill(1)

    threads.run(to_rates, threads.slices(len(recall), CHUNK_CELLS))
    fp[0] = 1
    return fp[::-1], tp[::-1], thresholds[:0:-1]


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """False positive rates, false negative rates and rising thresholds, from no miss to no false alarm.

    A row is flagged when `score >= threshold`. `drop_intermediate` leaves out a point when the false negative
    rate is the same on both sides of it.

    >>> det_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    (array([0.5, 0.5, 0. ]), array([0. , 0.5, 0.5]), array([0.35, 0.4 , 0.8 ]))
    """
    target, rows = _read(y_true, y_score, pos_label, sample_weight, drop_intermediate)
    if len(target.classes) != 2:
        found = "Only one class is" if len(target.classes) == 1 else "More than two classes are"
        raise InputError(f"{found} present in y_true, and a DET curve needs exactly two. Check the labels.")
    cells = count_cells(rows, MODEL)
    kept = ends_of_negative_runs(cells.sums[0]) if drop_intermediate else None
    tp, fp, thresholds = _points(cells, kept, float)
    thresholds[0] = np.inf
    positives, negatives = tp[-1], fp[-1]
    span = slice(bisect_right(fp, 0) - 1, tp.searchsorted(positives) + 1)
    fpr, fnr = fp[span], np.subtract(positives, tp[span], out=tp[span])
    fpr /= negatives
    fnr /= positives
    return fpr[::-1], fnr[::-1], thresholds[span][::-1]


def _read(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Hashable, sample_weight: ArrayLike | None, drop_intermediate: bool
) -> tuple[Target, Rows]:
    if not isinstance(drop_intermediate, (bool, np.bool_)):
        raise extra.bad_parameter("drop_intermediate", "True or False", drop_intermediate)
    if pos_label is not None:
        arguments.check_label(pos_label)
    target = arguments.read_target(y_true)
    if target.kind != "binary" and (pos_label is None or target.kind != "multiclass"):
        cure = "Name one class with pos_label" if target.kind == "multiclass" else "Pass one column at a time"
        raise InputError(f"{target.kind} format is not supported. {cure}, or use rocpr.evaluate_classes.")
    is_positive = target.marks(target.default_positive() if pos_label is None else pos_label)
    return target, arguments.binary_rows(is_positive, arguments.read_finite(y_score, MODEL), sample_weight)


def _turns(cells: Cells) -> BoolArray:
    """The cells that differ from the next, and the first and last."""
    positive, negative = cells.sums[0], cells.sums[1]
    kept = np.empty(len(positive), bool)
    np.logical_or(positive[1:] != positive[:-1], negative[1:] != negative[:-1], out=kept[:-1])
    kept[0] = kept[-1] = True
    return kept


def _points(cells: Cells, kept: BoolArray | None, dtype: DTypeLike) -> list[Array]:
    """True positives, false positives and thresholds at the `kept` cells, after a zero for flagging nothing.

    The cells' masses are used up, as a fresh array for each would cost more than the sums do.
    """
    indices = None if kept is None else kept.nonzero()[0]
    size = len(cells.scores if indices is None else indices) + 1

    def column(which: int) -> Array:
        filled = np.empty(size, dtype if which == 2 else float)
        filled[0] = 0
        if which == 2:
            filled[1:] = cells.scores if indices is None else cells.scores[indices]
        elif indices is None:
            np.add.accumulate(cells.sums[which], out=filled[1:])
        else:
            masses = cells.sums[which]
            filled[1:] = np.add.accumulate(masses, out=masses)[indices]
        return filled

    if len(cells.scores) <= CHUNK_CELLS:
        return [column(0), column(1), column(2)]
    return threads.run(column, range(3))
