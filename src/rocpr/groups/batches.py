"""The areas of thousands of small slices at once.

Slices of about the same size are padded with empty cells into one batch of tables, which goes through the same
formulas as a single table does.
"""

from dataclasses import replace

import numpy as np

from rocpr.counts import Basis, CountTable
from rocpr.evaluation.summary import HEADLINES
from rocpr.inference import intervals
from rocpr.inputs.rows import Rows
from rocpr.inputs.slices import Slices
from rocpr.kernels.plain import Cells
from rocpr.results import FloatArray, IntArray

BATCH_CELLS = 1 << 15


def plan(sizes: IntArray, chosen: IntArray) -> list[IntArray]:
    """The chosen slices in batches, each starting with its largest."""
    waiting = chosen[np.argsort(-sizes[chosen], kind="stable")]
    batches = []
    while len(waiting):
        count = max(BATCH_CELLS // sizes[waiting[0]], 1)
        batches.append(waiting[:count])
        waiting = waiting[count:]
    return batches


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

    cells = np.zeros(scores.shape, np.intp)
    np.not_equal(scores[:, 1:], scores[:, :-1], out=cells[:, 1:])
    cells[:, 0] = offsets[:, 0]
    cells.cumsum(axis=1, out=cells)
    cells += ~rows.is_positive.take(members) * scores.size

    def added(values: FloatArray) -> FloatArray:
        return np.bincount(cells.reshape(-1), values.reshape(-1), 2 * scores.size).reshape(2, *scores.shape)  # type: ignore[return-value]

    counts = is_real * (1.0 if rows.counts is None else rows.counts.take(members))
    sums = observed = added(counts)
    if rows.weights is not None:
        weights = rows.weights.take(members)
        sums = np.concatenate([added(counts * weights), added(counts * weights * weights)])
    basis = replace(Basis.of(rows.take(batch[:0])), observations=tuple(observed.sum(axis=2)))
    return CountTable(Cells(np.arange(width), sums.transpose(0, 2, 1)), basis)


def entries(rows: Rows, model: str, slices: Slices, batch: IntArray, level: float) -> FloatArray:
    """The ledger's columns for a batch of slices, whose rows must be independent."""
    tables = _tables(rows, model, slices, batch)
    areas = np.array([each for figure in HEADLINES for each in intervals.for_each(tables, figure, level)])
    areas[:, np.minimum(*tables.totals) == 0] = np.nan
    return np.array(
        [slices.sizes[batch], *(total * unit for total, unit in zip(tables.totals, rows.units, strict=True)), *areas]
    )
