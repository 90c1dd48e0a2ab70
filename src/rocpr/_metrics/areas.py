"""Areas under the ROC and precision-recall curves, and under given points."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rocpr._base.errors import InputError, plural, unknown
from rocpr._base.types import FloatArray
from rocpr._inputs.columns import read_numbers, title
from rocpr._inputs.options import IN_MEMORY
from rocpr._inputs.rows import Rows
from rocpr._kernels import ordering, terms
from rocpr._kernels.plain import Cells, FixedPoint
from rocpr._table.counts import Chunk, CountTable, Table, Weighting, remembered

Range = tuple[float, float]
PrMethod = Literal["integral", "davis-goadrich", "trapezoid"]

_NOT_WHOLE = (
    "the Davis-Goadrich area steps through whole true positives, which these weights do not give. "
    "Use method='integral', which is its limit."
)


class Headline(NamedTuple):
    roc_auc: Any
    average_precision: Any


def _from_sums(lost: Any, found: FixedPoint, positives: FixedPoint, *totals: float | FloatArray) -> Headline:
    pairs = totals[0] * totals[1]
    pairs = pairs * terms.fixed_point_unit(pairs)
    return Headline(abs(pairs - lost) / pairs, found * 1.0 / (positives * 1.0))


def _headline_sums(chunk: Chunk) -> object:
    # Whole masses give the same digits by either route.
    is_plain = chunk.sums.ndim == 2 and not chunk.weighting.weighted and chunk.negative_factor == 1
    if is_plain and (sums := ordering.fold_cells(chunk.sums, (*chunk.above,), (*chunk.totals,))):
        return np.array(sums)
    positive, negative, tp, fp = chunk.positive, chunk.negative, chunk.tp, chunk.fp
    pair_unit = terms.fixed_point_unit(chunk.totals.positive * chunk.totals.negative)
    positive_unit = terms.fixed_point_unit(chunk.totals.positive)

    def added(values: FloatArray, unit: float | FloatArray) -> object:
        values *= unit
        return np.rint(values, out=values).astype(np.int64).sum(axis=0)

    # With weights, the positives are rounded just as their terms are, so that a perfect model scores exactly 1.
    positives = positive.copy(order="K") if chunk.weighting.weighted else positive.sum(axis=0, keepdims=True)
    return (
        added(terms.lost_pairs(positive, negative, fp), pair_unit),
        added(terms.found_precision(positive, tp, fp * chunk.negative_factor), positive_unit),
        added(positives, positive_unit),
    )


@remembered
def headline(table: Table) -> Headline:
    """ROC AUC and average precision, from one pass. Both classes must have mass."""
    table = table.condensed()
    lost, found, positives = table.sum(_headline_sums)
    return _from_sums(lost, found, positives, *table.totals)


def headline_of_rows(rows: Rows, model: str) -> Headline:
    """`headline`, without keeping the table where that is quicker."""
    if rows.prevalence is not None or rows.weight_scale != (1.0, 1.0):
        return headline(CountTable.of(rows, model))
    folded = ordering.fold(rows.scores[model], rows.is_positive, rows.masses(), rows.lower_is_positive)
    if isinstance(folded, Cells):
        return headline(CountTable(folded, Weighting.of(rows)))
    return _from_sums(*folded)


def check_range(limits: Any, name: str) -> Range:
    if np.ndim(limits) == 1 and len(limits) == 2 and all(isinstance(limit, Real) for limit in limits):
        low, high = map(float, limits)
        if 0 <= low < high <= 1:
            return low, high
    raise InputError(f"{name} must be a range (low, high) within 0 to 1, such as (0, 0.1), but is {limits!r}.")


def roc_strip(fpr: object, tpr: object) -> tuple[Literal["fpr", "tpr"], Range] | None:
    """The axis and the range of a partial ROC area, or None for the whole."""
    if fpr is not None and tpr is not None:
        raise InputError("a partial area takes a range of fpr or of tpr, not both.")
    if tpr is not None:
        return "tpr", check_range(tpr, "tpr")
    return None if fpr is None else ("fpr", check_range(fpr, "fpr"))


def _area(table: Table, pieces: Callable[[Chunk], FloatArray]) -> Any:
    """The sum of each cell's piece of an area: a number, or one for each table of a batch."""
    return table.condensed().sum(lambda chunk: pieces(chunk).sum(axis=0))


def overlap(end: FloatArray, width: FloatArray, limits: Range) -> tuple[FloatArray, FloatArray]:
    """How much of each cell's step lies within `limits`, and how far along the step that part's middle is."""
    start = end - width
    low, high = start.clip(*limits), end.clip(*limits)
    along = np.divide((low + high) / 2 - start, width, out=np.zeros_like(width), where=width > 0)
    return high - low, along.clip(0, 1)


def chance_area(axis: str, limits: Range) -> float:
    """The raw partial area of the diagonal."""
    middle = (limits[0] + limits[1]) / 2
    return (limits[1] - limits[0]) * (middle if axis == "fpr" else 1 - middle)


def partial_roc_auc(table: Table, axis: Literal["fpr", "tpr"], limits: Range, standardize: bool = False) -> Any:
    """The area of recall over a range of FPR, or of specificity over a range of TPR.

    McClish's standardisation maps the diagonal's area to 0.5 and the whole strip to 1.
    """

    def pieces(chunk: Chunk) -> FloatArray:
        rise, run = chunk.positive / chunk.totals.positive, chunk.negative / chunk.totals.negative
        if axis == "fpr":
            width, along = overlap(chunk.fpr, run, limits)
            return np.asarray(width * (chunk.tpr - rise * (1 - along)))
        width, along = overlap(chunk.tpr, rise, limits)
        return np.asarray(width * (1 - chunk.fpr + run * (1 - along)))

    strip, chance = limits[1] - limits[0], chance_area(axis, limits)
    raw = np.clip(_area(table, pieces), 0, strip)
    return (1 + (raw - chance) / (strip - chance)) / 2 if standardize else raw


def partial_average_precision(table: Table, limits: Range, standardize: bool = False) -> Any:
    """The area under the precision-recall steps over a range of recall; standardised, their mean height."""

    def pieces(chunk: Chunk) -> FloatArray:
        width, _ = overlap(chunk.tpr, chunk.positive / chunk.totals.positive, limits)
        return terms.found_precision(width, chunk.tp, chunk.fp * chunk.negative_factor)

    strip = limits[1] - limits[0]
    return np.clip(_area(table, pieces), 0, strip) / (strip if standardize else 1)


class _Step(NamedTuple):
    """The cells that hold positives, as seen from the point before each."""

    positive: FloatArray
    purity: FloatArray
    """The share of the cell that is positive."""
    tp_before: FloatArray
    flagged_before: FloatArray
    precision_after: FloatArray

    def precision_before(self, at_start: float | FloatArray) -> FloatArray:
        first = np.broadcast_to(at_start, self.positive.shape).astype(float)
        np.divide(self.tp_before, self.flagged_before, out=first, where=self.flagged_before > 0)
        return first

    def curved(self, growth: FloatArray) -> FloatArray:
        """Precision summed through the cell, given the sum of 1 / (purity * flagged) through it."""
        return self.purity * (self.positive + (self.tp_before - self.purity * self.flagged_before) * growth)


def _integral(step: _Step) -> FloatArray:
    held = step.purity * step.flagged_before
    return step.curved(np.log1p(np.divide(step.positive, held, out=np.zeros_like(held), where=held > 0)))


def _davis_goadrich(step: _Step) -> FloatArray:
    from scipy.special import digamma

    if (step.positive != np.rint(step.positive)).any():
        raise InputError(_NOT_WHOLE)
    first = step.purity * step.flagged_before + 1
    harmonic = 1 / first + (digamma(first + step.positive) - digamma(first + 1))
    return step.curved(harmonic) + (step.precision_before(step.purity) - step.precision_after) / 2


def _trapezoid(step: _Step) -> FloatArray:
    return step.positive * (step.precision_before(1.0) + step.precision_after) / 2


_PR_METHODS = {"integral": _integral, "davis-goadrich": _davis_goadrich, "trapezoid": _trapezoid}


def pr_auc(table: Table, method: PrMethod = "integral") -> Any:
    """The area under an interpolated precision-recall curve; see `Evaluation.pr_auc`."""
    if method not in _PR_METHODS:
        raise unknown("method", method, _PR_METHODS)
    if method == "davis-goadrich" and table.weighting.weight_scale.positive != 1:
        raise InputError(_NOT_WHOLE)

    def pieces(chunk: Chunk) -> FloatArray:
        factor, used = chunk.negative_factor, chunk.positive > 0
        tp, flagged = chunk.tp, chunk.tp + factor * chunk.fp
        tp_before, flagged_before = np.empty_like(tp), np.empty_like(tp)
        tp_before[0], flagged_before[0] = chunk.above.positive, chunk.above.positive + factor * chunk.above.negative
        tp_before[1:], flagged_before[1:] = tp[:-1], flagged[:-1]
        positive, size = chunk.positive[used], (chunk.positive + factor * chunk.negative)[used]
        step = _Step(positive, positive / size, tp_before[used], flagged_before[used], tp[used] / flagged[used])
        areas = np.zeros_like(tp)
        areas[used] = _PR_METHODS[method](step)
        return areas

    return np.clip(_area(table, pieces) / table.totals.positive, 0, 1)


def area(
    x: ArrayLike,
    y: ArrayLike,
    method: Literal["trapezoid", "simpson"] = "trapezoid",
    *,
    locate: Callable[[int], str] = IN_MEMORY.locate,
) -> float:
    """The area under given points, between the least and the greatest `x`.

    Points may come in any order. Where several share an `x`, their order along the curve matters, so they
    must come in that order unless `y` only rises or only falls. `locate` names a row for an error.

    >>> area([0, 0.5, 1], [0, 0.75, 1]), round(area([1, 0, 0.5], [1, 0, 0.75], "simpson"), 4)
    (0.625, 0.6667)
    """
    if method not in ("trapezoid", "simpson"):
        raise unknown("method", method, ["trapezoid", "simpson"])
    xs, ys = (_coordinates(values, name, locate) for values, name in ((x, "x"), (y, "y")))
    if len(xs) != len(ys) or len(xs) < 2:
        sizes = f"x has {plural(len(xs), 'value')} and y has {len(ys):,}"
        raise InputError(f"an area needs two or more points, but {sizes}.")
    xs, ys = _left_to_right(xs, ys)
    if method == "trapezoid":
        return float(np.trapezoid(ys, xs))
    if (repeated := xs[1:][xs[1:] == xs[:-1]]).size:
        raise InputError(f"Simpson's rule needs distinct x values, but {repeated[0]} repeats. Use trapezoids.")
    from scipy.integrate import simpson

    return float(simpson(ys, x=xs))


def _coordinates(values: ArrayLike, name: str, locate: Callable[[int], str]) -> FloatArray:
    column = read_numbers(values, name)
    unusable = np.isinf(column.values) | (False if column.missing is None else column.missing)
    if unusable.any():
        raise InputError(
            f"{title(values, name)} has {plural(unusable.sum(), 'missing or infinite value')}, the first at "
            f"{locate(int(unusable.argmax()))}. Leave such points out."
        )
    return column.values.astype(float, copy=False)


def _left_to_right(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    for direction in (1, -1):
        if (x[::direction][1:] >= x[::direction][:-1]).all():
            return x[::direction], y[::direction]
    distinct, ranks = ordering.rank(x, lower_is_positive=True)
    if len(distinct) == len(x):
        heights = np.empty_like(y)
        heights[ranks] = y
        return distinct, heights
    for sign in (1, -1):
        order = np.lexsort((sign * y, x))
        unsettled = (np.diff(x[order]) == 0) & (np.diff(y[order]) != 0)
        if not unsettled.any() or (sign * np.diff(y[order]) >= 0).all():
            return x[order], y[order]
    raise InputError(
        f"the points are not in order, and several share x = {x[order][unsettled.argmax()]}, so the path through "
        "them is ambiguous. Give them in their order along the curve."
    )
