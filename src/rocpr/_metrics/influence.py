"""How much a metric moves when one more unit of mass is put at a score.

The variance of a metric is the sum of its rows' squared influences, which takes linear time. For ROC AUC the
influences are DeLong's placements. They are given here up to a constant for each class; `variance` centres them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocpr import measures
from rocpr._base.types import FloatArray, Masses, PerClass, Threshold
from rocpr._kernels import ordering
from rocpr._metrics import areas
from rocpr._metrics.areas import Range
from rocpr._table import points
from rocpr._table.counts import Chunk, Table
from rocpr.measures import Confusion, Measure

Influence = Callable[[Chunk], Masses]
"""For each cell of a chunk, the influence of a positive and of a negative there."""


def of_roc_auc(table: Table, factor: float = 1.0) -> Influence:
    per_pair = factor / table.totals.positive / table.totals.negative

    def influence(chunk: Chunk) -> Masses:
        # The pairs that a row loses, since these stay small, and so exact, when the area is near 1.
        return PerClass((0.5 * chunk.negative - chunk.fp) * per_pair, (chunk.fn + 0.5 * chunk.positive) * -per_pair)

    return influence


def of_gini(table: Table) -> Influence:
    return of_roc_auc(table, 2.0)


def of_partial_roc_auc(table: Table, axis: str, limits: Range, factor: float) -> Influence:
    """Placements, held within the part of the curve that the area covers."""
    by_fpr = axis == "fpr"
    other = measures.lookup("recall" if by_fpr else "fpr")
    low, high = (other(points.on_roc_curve(table, "fpr" if by_fpr else "recall", limit)) for limit in limits)
    fpr_limits, tpr_limits = (limits, (low, high)) if by_fpr else ((low, high), limits)

    def influence(chunk: Chunk) -> Masses:
        positives, negatives = chunk.totals
        fpr = _mean_within(chunk.fpr, chunk.negative / negatives, fpr_limits)
        tpr = _mean_within(chunk.tpr, chunk.positive / positives, tpr_limits)
        return PerClass(fpr * (-factor / positives), tpr * (factor / negatives))

    return influence


def _mean_within(end: FloatArray, width: FloatArray, limits: Range) -> FloatArray:
    """The mean of a rate over each cell's step, once it is clipped to `limits`."""
    inside, along = areas.overlap(end, width, limits)
    start = end - width
    before, after = (limits[0] - start).clip(0, width), (end - limits[1]).clip(0, width)
    spread = before + inside + after
    added = before * limits[0] + inside * (start + along * width) + after * limits[1]
    means: FloatArray = np.divide(added, spread, out=end.clip(*limits), where=spread > 0)
    return means


def of_average_precision(table: Table) -> Influence:
    """A positive adds its own precision, and any row changes the precision of every positive at or below it."""

    def changes(chunk: Chunk) -> tuple[FloatArray, FloatArray, FloatArray]:
        per_flagged = 1 / (chunk.tp + chunk.fp * chunk.negative_factor + 1e-305)
        precision = chunk.tp * per_flagged
        per_flagged *= chunk.positive
        fall = per_flagged * precision
        return precision, per_flagged - fall, fall

    def totals(chunk: Chunk) -> list[FloatArray]:
        return [change.sum(axis=0) for change in changes(chunk)[1:]]

    own = table.map(totals)
    below = np.cumsum([np.zeros_like(own[0]), *own[:0:-1]], axis=0)[::-1]
    per_positive = 1 / table.totals.positive

    def influence(chunk: Chunk) -> Masses:
        precision, *both = changes(chunk)
        rise, fall = (ordering.running_sums(both[k], below[chunk.number][k], backwards=True) for k in (0, 1))
        rise += precision
        rise *= per_positive
        fall *= -per_positive * chunk.negative_factor
        return PerClass(rise, fall)

    return influence


def gradient(table: Table, measure: Measure, masses: Confusion) -> Confusion:
    """How the measure moves with each of the four masses, by central differences where a mass has room."""

    def at(cell: int, change: FloatArray) -> Any:
        moved = Confusion(*(mass + change * (k == cell) for k, mass in enumerate(masses)))
        return measure(moved.scaled(*table.weighting.factors(PerClass(moved.tp + moved.fn, moved.fp + moved.tn))))

    def slope(cell: int) -> Any:
        step = 1e-5 * masses[cell]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(step > 0, (at(cell, step) - at(cell, -step)) / (2 * step), 0.0)

    return Confusion(*map(slope, range(4)))


def of_measure(table: Table, measure: Measure, threshold: Threshold) -> Influence:
    slopes = gradient(table, measure, table.masses_at(threshold))

    def influence(chunk: Chunk) -> Masses:
        flagged = np.arange(len(chunk.scores)) < chunk.flagged_cells(threshold)
        return PerClass(np.where(flagged, slopes.tp, slopes.fn), np.where(flagged, slopes.fp, slopes.tn))

    return influence
