"""The count table: each distinct score, with the positive and the negative mass at it.

A formula sees the table one `Stretch` at a time: a run of neighbouring scores that knows the mass above and
below it. In memory a stretch is what fits in the cache, on disk what fits in memory, and on Spark a
partition, so a formula written once runs on all three.

Cells lie along axis 0. An axis after that makes a batch of tables, such as resamples or groups, and every
formula then gives one value a table. A cell may be empty.
"""

import functools
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocpr.errors import InputError
from rocpr.inputs.rows import Rows
from rocpr.kernels import ordering, threads
from rocpr.kernels.plain import Cells
from rocpr.measures import Confusion
from rocpr.results import Array, BoolArray, FloatArray, Threshold, cached

Result = TypeVar("Result")
Pair = tuple[Any, ...]
"""One value for the positives and one for the negatives."""

STRETCH_CELLS = 1 << 15


@dataclass(frozen=True)
class Basis:
    """What a table's masses stand for."""

    observations: Pair
    """How many independent rows each class has. A weight does not change this; a count does."""
    weighted: bool = False
    units: Pair = (1.0, 1.0)
    """What a mass of one is in the user's own weights."""
    prevalence: float | None = None
    lower_is_positive: bool = False
    restated: bool = False
    """For a slice: whether `units` rescale its negatives to the prevalence stated for all rows."""

    @property
    def is_restated(self) -> bool:
        return self.restated or self.prevalence is not None

    @classmethod
    def of(cls, rows: Rows) -> "Basis":
        weighted = rows.weights is not None
        return cls(rows.observations(), weighted, rows.units, rows.prevalence, rows.lower_is_positive, rows.restated)

    def factors(self, totals: Pair) -> Pair:
        """What turns each class's masses into reported counts.

        A stated prevalence leaves the positives as they are and rescales the negatives.
        """
        if self.prevalence is None:
            return self.units
        odds = (1 - self.prevalence) / self.prevalence
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.units[0], self.units[0] * odds * np.divide(*totals)

    def negative_factor(self, totals: Pair) -> Any:
        """How much one unit of negative mass counts beside one of positive mass."""
        if self.prevalence is not None:
            return replace(self, units=(1.0, 1.0)).factors(totals)[1]
        return min(max(self.units[1] / self.units[0], 2.0**-600), 2.0**600)


class Place(NamedTuple):
    """Where a stretch lies in its table."""

    number: int
    above: Pair
    from_here: Pair
    """The mass in this stretch and all below it."""
    below: Pair
    totals: Pair


def class_sums(cells: Cells, weighted: bool) -> tuple[Pair, Pair]:
    """A stretch's mass in each class, added from the top and from the bottom.

    With weights these are running sums, so that one stretch ends on the very digits that the next starts on.
    """
    positive, negative = cells.sums[0], cells.sums[1]
    if not weighted or not len(positive):
        sums = positive.sum(axis=0), negative.sum(axis=0)
        return sums, sums
    down = positive.cumsum(axis=0)[-1], negative.cumsum(axis=0)[-1]
    return down, (positive[::-1].cumsum(axis=0)[-1], negative[::-1].cumsum(axis=0)[-1])


def lay_out(sums: Sequence[tuple[Pair, Pair]]) -> list[Place]:
    """The places of consecutive stretches, from each one's `class_sums`."""
    above, below = [(0.0, 0.0)], [(0.0, 0.0)]
    for (down, _), (_, up) in zip(sums, reversed(sums), strict=True):
        above.append((above[-1][0] + down[0], above[-1][1] + down[1]))
        below.append((below[-1][0] + up[0], below[-1][1] + up[1]))
    below.reverse()
    return [Place(k, above[k], below[k], below[k + 1], above[-1]) for k in range(len(sums))]


def in_type_of(scores: Array, threshold: Any) -> Any:
    """A threshold, or an array of them, as NumPy, Polars and torch take it: the nearest in the scores' own floats.

    The result is exact in any wider type. Whole-number scores never pass through floats, so there it stays as it is.

    >>> in_type_of(np.zeros(1, np.float32), 0.7), in_type_of(np.zeros(1), 0.7), in_type_of(np.zeros(1, int), 0.7)
    (0.699999988079071, 0.7, 0.7)
    """
    if scores.dtype.kind != "f" or scores.itemsize >= 8:
        return threshold
    if isinstance(threshold, int):  # one too large for any float
        threshold = min(max(threshold, -(10**300)), 10**300)
    with np.errstate(over="ignore", under="ignore"):
        nearest = np.asarray(threshold, float).astype(scores.dtype).astype(float)
    return nearest if nearest.ndim else nearest.item()


def ends_of_negative_runs(positive: FloatArray) -> BoolArray:
    """Each cell that holds positives, and the last of each run of cells that hold none."""
    ends = positive > 0
    ends[:-1] |= ends[1:].copy()
    ends[-1] = True
    return ends


def merged(cells: Cells, ends: BoolArray) -> Cells:
    """With each run of cells, up to one of `ends`, taken as tied."""
    last = ends.nonzero()[0]
    return Cells(cells.scores[last], np.add.reduceat(cells.sums, np.append(0, last[:-1] + 1), axis=1))


class Stretch:
    """Neighbouring cells of a table. `tp`, `fp`, `fn` and `tn` are masses when a cell's score is the threshold."""

    def __init__(self, cells: Cells, place: Place, basis: Basis) -> None:
        self.scores, self.sums = cells
        self.positive, self.negative = cells.sums[0], cells.sums[1]
        self.number, self.above, self.from_here, self.below, self.totals = place
        self.basis = basis

    @cached
    def tp(self) -> FloatArray:
        return ordering.running_sums(self.positive, self.above[0])

    @cached
    def fp(self) -> FloatArray:
        return ordering.running_sums(self.negative, self.above[1])

    @cached
    def fn(self) -> FloatArray:
        return self._beyond(self.positive, 0) if self.basis.weighted else self.totals[0] - self.tp

    @cached
    def tn(self) -> FloatArray:
        return self._beyond(self.negative, 1) if self.basis.weighted else self.totals[1] - self.fp

    @property
    def squares(self) -> FloatArray:
        """Each class's sum of squared weights at each cell. An unweighted observation adds one."""
        return self.sums[-2:]

    @property
    def negative_factor(self) -> Any:
        return self.basis.negative_factor(self.totals)

    def confusion(self, cells: Any = slice(None)) -> Confusion:
        """The reported counts at these cells."""
        masses = Confusion(self.tp[cells], self.fp[cells], self.fn[cells], self.tn[cells])
        return masses.scaled(*self.basis.factors(self.totals))

    def flagged_cells(self, threshold: Threshold, inclusive: bool = True) -> int:
        """How many cells a threshold flags. Python compares its own numbers exactly, whatever their types."""
        lower, threshold = self.basis.lower_is_positive, in_type_of(self.scores, threshold)

        def is_spared(cell: int) -> bool:
            score = self.scores[cell].item()
            return bool(not inclusive if score == threshold else (score > threshold) == lower)

        return bisect_left(range(len(self.scores)), True, key=is_spared)

    def _beyond(self, masses: FloatArray, side: int) -> FloatArray:
        # Added from the bottom: taking one sum from another would lose small weights beside large ones.
        running = np.empty_like(masses)
        running[:-1], running[-1] = ordering.running_sums(masses[1:], self.below[side], True), self.below[side]
        return running


class Table(ABC):
    """A count table, wherever its cells are kept."""

    basis: Basis
    totals: Pair
    """Each class's whole mass."""

    @abstractmethod
    def map(self, work: Callable[[Stretch], Result]) -> list[Result]:
        """Apply `work` to each stretch, from the most suspect scores down. No stretch is empty."""

    def in_memory(self, purpose: str) -> "CountTable":
        """The whole table at once, for a `purpose` that cannot go stretch by stretch."""
        raise InputError(f"{purpose} needs the whole table in memory, and this one is too large for that.")

    def sum(self, work: Callable[[Stretch], Any]) -> Any:
        """Add up what `work` gives for each stretch."""
        first, *rest = self.map(work)
        return np.sum([first, *rest], axis=0) if rest else first

    @cached
    def memo(self) -> dict[str, Any]:
        """The results of `remembered` functions."""
        return {}

    def condensed(self) -> "Table":
        """A table with the same corners, and so the same areas, that may have far fewer cells."""
        return self

    @property
    def bounds(self) -> dict[str, Any]:
        """If a cell may hold several scores: by area, the two numbers that are certain to hold its exact value."""
        return {}

    @property
    def factors(self) -> Pair:
        return self.basis.factors(self.totals)

    @property
    def prevalence(self) -> Any:
        if self.basis.prevalence is not None:
            return self.basis.prevalence + 0 * self.totals[0]
        return self.totals[0] / (self.totals[0] + self.totals[1] * self.basis.negative_factor(self.totals))

    def flagging(self, tp: Any, fp: Any) -> Confusion:
        """The reported counts when these masses are flagged."""
        return Confusion(tp, fp, self.totals[0] - tp, self.totals[1] - fp).scaled(*self.factors)

    def masses_at(self, threshold: Threshold, inclusive: bool = True) -> Confusion:
        """Masses, before any factor, with `score >= threshold` flagged."""

        def at_cut(stretch: Stretch) -> Confusion | None:
            flagged = stretch.flagged_cells(threshold, inclusive)
            if flagged == len(stretch.scores):
                return None
            if flagged == 0:
                return Confusion(*stretch.above, *stretch.from_here)
            return Confusion(*(mass[flagged - 1] for mass in (stretch.tp, stretch.fp, stretch.fn, stretch.tn)))

        found = (counts for counts in self.map(at_cut) if counts is not None)
        return next(found, Confusion(self.totals[0], self.totals[1], 0.0, 0.0))


def remembered(compute: Callable[[Table], Result]) -> Callable[[Table], Result]:
    """For what takes a pass over a table, and several figures need: it is worked out once for each table."""

    @functools.wraps(compute)
    def recall(table: Table) -> Any:
        if compute.__name__ not in table.memo:
            table.memo[compute.__name__] = compute(table)
        return table.memo[compute.__name__]

    return recall


class CountTable(Table):
    """A count table held in memory."""

    def __init__(self, cells: Cells, basis: Basis) -> None:
        self.cells, self.basis = cells, basis
        for column in cells:
            column.setflags(write=False)
        size = STRETCH_CELLS if cells.sums.ndim == 2 else len(cells.scores)
        self._parts = [Cells(cells.scores[cut], cells.sums[:, cut]) for cut in threads.slices(len(cells.scores), size)]
        self._places = lay_out(threads.run(lambda part: class_sums(part, basis.weighted), self._parts))
        self.totals = self._places[0].totals

    @classmethod
    def of(cls, rows: Rows, model: str) -> "CountTable":
        return cls(count_cells(rows, model), Basis.of(rows))

    def __len__(self) -> int:
        return len(self.cells.scores)

    def __add__(self, other: "CountTable") -> "CountTable":
        """The table of both tables' rows together."""
        mine, theirs = self.basis, other.basis
        if (
            replace(theirs, observations=mine.observations) != mine
            or self.cells.scores.dtype != other.cells.scores.dtype
        ):
            raise InputError("these tables differ in their weights, prevalence, direction or type of score.")
        observations = tuple(a + b for a, b in zip(mine.observations, theirs.observations, strict=True))
        cells = ordering.merge([self.cells, other.cells], mine.lower_is_positive)
        return CountTable(cells, replace(mine, observations=observations))

    def map(self, work: Callable[[Stretch], Result]) -> list[Result]:
        parts, places, basis = self._parts, self._places, self.basis
        return threads.run(lambda k: work(Stretch(parts[k], places[k], basis)), range(len(parts)))

    def in_memory(self, purpose: str) -> "CountTable":
        return self

    def condensed(self) -> "CountTable":
        """Where positives are rare, neighbouring negatives are taken as tied."""
        if len(self._parts) == 1 or 8 * self.basis.observations[0] > len(self):
            return self
        if "condensed" not in self.memo:
            parts = threads.run(lambda part: merged(part, ends_of_negative_runs(part.sums[0])), self._parts)
            fewer = CountTable(Cells(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))), self.basis)
            fewer.memo["condensed"] = None
            self.memo["condensed"] = fewer
        return self.memo["condensed"] or self

    def columns(self, work: Callable[[Stretch], Sequence[Array]], count: int, lead: int = 0) -> FloatArray:
        """`count` values for every cell, from `work`, as rows that start with `lead` unfilled places."""
        filled = np.empty((count, lead + len(self), *self.cells.sums.shape[2:]))

        def fill(stretch: Stretch) -> None:
            start = lead + stretch.number * STRETCH_CELLS
            for row, values in zip(filled, work(stretch), strict=True):
                row[start : start + len(stretch.scores)] = values

        self.map(fill)
        return filled


def count_cells(rows: Rows, model: str) -> Cells:
    """Order one model's scores. The cells have sums of squares only if the rows have weights."""
    scores, lower = rows.scores[model], rows.lower_is_positive
    cells = ordering.tabulate(scores, rows.is_positive, rows.masses(), lower)
    if rows.weights is None:
        return Cells(cells.scores, cells.sums[:2])
    if rows.counts is not None:  # a row that stands for several adds its squared weight that many times
        squares = ordering.tabulate(scores, rows.is_positive, rows.weights * np.sqrt(rows.counts), lower)
        cells.sums[2:] = squares.sums[2:]
    return cells
