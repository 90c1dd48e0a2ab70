"""Ordering with NumPy alone, for jobs too small to be worth loading the kernels."""

from typing import NamedTuple

import numpy as np

from rocpr._base.types import Array, BoolArray, FloatArray, IntArray

Masses = tuple[float, float]
"""The positives' and the negatives'."""
FixedPoint = int | np.int64
Sums = tuple[FixedPoint, FixedPoint, FixedPoint]
"""Behind both areas, in fixed point: the pairs lost, the precision found, and the positives."""
Folded = tuple[FixedPoint, FixedPoint, FixedPoint, float, float]
"""The `Sums` of all rows, and then their `Masses`."""


class Cells(NamedTuple):
    """The distinct scores, the most suspect first, and what lies at each."""

    scores: Array
    sums: FloatArray
    """Two rows, the positive and the negative mass; with weights two more, the sums of squared weights."""


def _distinct(ascending: Array) -> tuple[Array, IntArray]:
    """Each distinct value, and how often it occurs."""
    is_edge = np.ones(len(ascending) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    values = ascending if len(edges) > len(ascending) else ascending[edges[:-1]]
    if values.dtype.kind == "f":
        values += 0  # -0.0 becomes 0.0
    return values, edges[1:] - edges[:-1]


def rank(scores: Array, lower_is_positive: bool) -> tuple[Array, IntArray]:
    """The distinct scores, the most suspect first, and each row's rank among them."""
    order = scores.argsort()
    values, sizes = _distinct(scores[order])
    direction = slice(None, None, 1 if lower_is_positive else -1)
    ranks = np.empty(len(scores), np.intp)
    ranks[order] = np.arange(len(values))[direction].repeat(sizes)
    return values[direction], ranks


def add_up(scores: Array, sums: FloatArray, lower_is_positive: bool) -> Cells:
    """Put scores in order, adding up the columns of `sums` wherever they tie."""
    values, ranks = rank(scores, lower_is_positive)
    return Cells(values, np.array([np.bincount(ranks, row, len(values)) for row in sums], float))


def tabulate(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Cells:
    if weights is not None:
        masses = np.array([weights * is_positive, weights * ~is_positive])
        return add_up(scores, np.concatenate([masses, masses * weights]), lower_is_positive)

    # Sorting values is several times faster than sorting indices, so the rarer class is looked up instead.
    values, sizes = _distinct(np.sort(scores))
    rarer = int(2 * np.count_nonzero(is_positive) > len(scores))
    rare_scores = np.sort(scores.compress(~is_positive if rarer else is_positive))
    direction = slice(None, None, 1 if lower_is_positive else -1)
    sums = np.empty((2, len(values)))
    sums[rarer] = np.bincount(values.searchsorted(rare_scores), minlength=len(values))[direction]
    np.subtract(sizes[direction], sums[rarer], out=sums[1 - rarer])
    return Cells(values[direction], sums)


def running_sums(values: FloatArray, start: float | FloatArray, backwards: bool) -> FloatArray:
    """NumPy adds up integers ten times as fast as floats, so whole values go that way."""
    along = slice(None, None, -1 if backwards else 1)
    is_worth_trying = values.size > 2000 and values.max() * len(values) < 2**53
    if is_worth_trying and ((whole := values.astype(np.int64)) == values).all():
        running = whole[along].cumsum(axis=0, out=whole[along]).astype(float)[along]
    else:
        running = values[along].cumsum(axis=0)[along]
    if type(start) is not float or start:
        running += start
    return running
