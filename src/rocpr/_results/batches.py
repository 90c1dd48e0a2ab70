"""The areas of thousands of small slices at once.

Slices of about the same size are padded with empty cells into one batch of tables, which goes through the same
formulas as a single table does.
"""

import numpy as np

from rocpr._base.types import Array, BoolArray, FloatArray, IntArray, PerClass
from rocpr._inference import engine
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Slices
from rocpr._kernels.plain import Cells
from rocpr._render.estimates import Estimates
from rocpr._table.counts import CountTable, Weighting

BATCH_CELLS = 1 << 17


def plan(sizes: IntArray, chosen: IntArray) -> list[IntArray]:
    """The chosen slices in batches, each starting with its largest."""
    waiting = chosen[np.argsort(-sizes[chosen], kind="stable")]
    batches = []
    while len(waiting):
        count = max(BATCH_CELLS // sizes[waiting[0]], 1)
        batches.append(waiting[:count])
        waiting = waiting[count:]
    return batches


def _cells(scores: Array, is_positive: BoolArray) -> IntArray:
    """Number the cells of sorted rows, a slice to a line. Runs of negatives share a cell, as the areas allow."""
    starts = np.ones(scores.shape, bool)
    np.not_equal(scores[:, 1:], scores[:, :-1], out=starts[:, 1:])
    tie = starts.reshape(-1).astype(np.intp).cumsum()
    holds_positives = np.zeros(tie[-1] + 1, bool)
    holds_positives[tie[is_positive.reshape(-1).nonzero()[0]]] = True
    marked = holds_positives.take(tie).reshape(scores.shape)
    cells = np.zeros(scores.shape, np.intp)
    cells[:, 1:] = starts[:, 1:] & (marked[:, 1:] | marked[:, :-1])
    return cells.cumsum(axis=1, out=cells)


def _tables(rows: Rows, model: str, slices: Slices, batch: IntArray) -> CountTable:
    sizes = slices.sizes[batch, None]
    width = int(sizes[0, 0])
    offsets = np.arange(len(batch))[:, None] * width
    # A short slice repeats its last row, with no mass.
    members = slices.order.take(slices.starts[batch, None] + np.minimum(np.arange(width), sizes - 1))
    scores = rows.scores[model].take(members)
    order = scores.argsort(axis=1)[:, :: 1 if rows.lower_is_positive else -1]
    is_real = order < sizes
    order = order + offsets
    scores, members = scores.take(order), members.take(order)

    is_positive = rows.is_positive.take(members)
    cells = _cells(scores, is_positive)
    width = int(cells[:, -1].max()) + 1
    cells += np.arange(len(batch))[:, None] * width + ~is_positive * (len(batch) * width)

    def added(values: FloatArray) -> Array:
        return np.bincount(cells.reshape(-1), values.reshape(-1), 2 * len(batch) * width).reshape(2, -1, width)

    counts = is_real * (1.0 if rows.counts is None else rows.counts.take(members))
    sums = observed = added(counts)
    if rows.weights is not None:
        weights = rows.weights.take(members)
        sums = np.concatenate([added(counts * weights), added(counts * weights * weights)])
    weighting = Weighting(
        PerClass(*observed.sum(axis=2)), rows.weights is not None, rows.weight_scale, None, rows.lower_is_positive
    )
    return CountTable(Cells(np.arange(width), sums.transpose(0, 2, 1)), weighting)


def enter(table: Estimates, rows: Rows, model: str, slices: Slices, batch: IntArray) -> None:
    """Fill in both areas for a batch of slices, whose rows must be independent."""
    tables = _tables(rows, model, slices, batch)
    table.sizes[:, batch] = [slices.sizes[batch], *np.array(tables.totals) * np.array(rows.weight_scale)[:, None]]
    for numbers, words, metric in zip(table.numbers, table.words, table.metrics, strict=True):
        found = engine.for_each(tables, metric, table.level)
        found[:4, np.minimum(*tables.totals) == 0] = np.nan
        numbers[: len(found), batch], words[0, batch[~np.isnan(found[1])]] = found, metric.method
