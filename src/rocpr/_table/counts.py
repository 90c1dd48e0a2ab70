"""The count table: each distinct score, with the positive and the negative mass at it.

A formula sees the table one `Chunk` at a time: a run of neighbouring scores that knows the mass above and
below it. In memory a chunk is what fits in the cache, on disk what fits in memory, and on Spark a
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

from rocpr._base.errors import InputError
from rocpr._base.types import UNSCALED, Array, BoolArray, FloatArray, IntArray, Masses, PerClass, Threshold, cached
from rocpr._inputs.rows import Rows
from rocpr._kernels import ordering, threads
from rocpr._kernels.plain import Cells
from rocpr.measures import Confusion

Result = TypeVar("Result")

CHUNK_CELLS = 1 << 15


@dataclass(frozen=True)
class Weighting:
    """What a table's masses stand for."""

    observations: Masses
    """How many independent rows each class has. A weight does not change this; a count does."""
    weighted: bool = False
    weight_scale: Masses = UNSCALED
    """What a mass of one is in the user's own weights."""
    prevalence: float | None = None
    lower_is_positive: bool = False
    restated: bool = False
    """For a slice: whether `weight_scale` rescales its negatives to the prevalence stated for all rows."""

    @property
    def is_restated(self) -> bool:
        return self.restated or self.prevalence is not None

    @classmethod
    def of(cls, rows: Rows) -> "Weighting":
        weighted = rows.weights is not None
        return cls(
            rows.observations(), weighted, rows.weight_scale, rows.prevalence, rows.lower_is_positive, rows.restated
        )

    def factors(self, totals: Masses) -> Masses:
        """What turns each class's masses into reported counts.

        A stated prevalence leaves the positives as they are and rescales the negatives.
        """
        if self.prevalence is None:
            return self.weight_scale
        odds = (1 - self.prevalence) / self.prevalence
        with np.errstate(divide="ignore", invalid="ignore"):
            return PerClass(self.weight_scale.positive, self.weight_scale.positive * odds * np.divide(*totals))

    def negative_factor(self, totals: Masses) -> Any:
        """How much one unit of negative mass counts beside one of positive mass."""
        if self.prevalence is not None:
            return replace(self, weight_scale=UNSCALED).factors(totals).negative
        return min(max(self.weight_scale.negative / self.weight_scale.positive, 2.0**-600), 2.0**600)


class ChunkOffsets(NamedTuple):
    """Where a chunk lies in its table."""

    number: int
    above: Masses
    from_here: Masses
    """The mass in this chunk and all below it."""
    below: Masses
    totals: Masses


def added(one: Masses, other: Masses) -> Masses:
    return PerClass(one.positive + other.positive, one.negative + other.negative)


def class_sums(cells: Cells, weighted: bool) -> tuple[Masses, Masses]:
    """A chunk's mass in each class, added from the top and from the bottom.

    With weights these are running sums, so that one chunk ends on the very digits that the next starts on.
    """
    both = cells.sums[:2]
    if not weighted or not both.shape[1]:
        sums = PerClass(*(each.sum(axis=0) for each in both))
        return sums, sums
    down, up = (PerClass(*(each[::step].cumsum(axis=0)[-1] for each in both)) for step in (1, -1))
    return down, up


def lay_out(sums: Sequence[tuple[Masses, Masses]]) -> list[ChunkOffsets]:
    """The offsets of consecutive chunks, from each one's `class_sums`."""
    above, below = [PerClass(0.0, 0.0)], [PerClass(0.0, 0.0)]
    for (down, _), (_, up) in zip(sums, reversed(sums), strict=True):
        above.append(added(above[-1], down))
        below.append(added(below[-1], up))
    below.reverse()
    return [ChunkOffsets(k, above[k], below[k], below[k + 1], above[-1]) for k in range(len(sums))]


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


class Chunk:
    """Neighbouring cells of a table. `tp`, `fp`, `fn` and `tn` are masses when a cell's score is the threshold."""

    def __init__(self, cells: Cells, offsets: ChunkOffsets, weighting: Weighting) -> None:
        self.scores, self.sums = cells
        self.positive, self.negative = cells.sums[0], cells.sums[1]
        self.number, self.above, self.from_here, self.below, self.totals = offsets
        self.weighting = weighting

    @cached
    def tp(self) -> FloatArray:
        return ordering.running_sums(self.positive, self.above.positive)

    @cached
    def fp(self) -> FloatArray:
        return ordering.running_sums(self.negative, self.above.negative)

    @cached
    def fn(self) -> FloatArray:
        return self._beyond(self.positive, 0) if self.weighting.weighted else self.totals.positive - self.tp

    @cached
    def tn(self) -> FloatArray:
        return self._beyond(self.negative, 1) if self.weighting.weighted else self.totals.negative - self.fp

    @property
    def tpr(self) -> FloatArray:
        return np.asarray(self.tp / self.totals.positive)

    @property
    def fpr(self) -> FloatArray:
        return np.asarray(self.fp / self.totals.negative)

    @property
    def squares(self) -> FloatArray:
        """Each class's sum of squared weights at each cell. An unweighted observation adds one."""
        return self.sums[-2:]

    @property
    def negative_factor(self) -> Any:
        return self.weighting.negative_factor(self.totals)

    def masses(self, cells: IntArray | BoolArray | slice | int) -> Confusion:
        """The four masses at these cells, before any factor."""
        return Confusion(self.tp[cells], self.fp[cells], self.fn[cells], self.tn[cells])

    def confusion(self, cells: slice | BoolArray = slice(None)) -> Confusion:
        """The reported counts at these cells."""
        return self.masses(cells).scaled(*self.weighting.factors(self.totals))

    def flagged_cells(self, threshold: Threshold, inclusive: bool = True) -> int:
        """How many cells a threshold flags. Python compares its own numbers exactly, whatever their types."""
        lower, threshold = self.weighting.lower_is_positive, in_type_of(self.scores, threshold)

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

    weighting: Weighting
    totals: Masses
    """Each class's whole mass."""

    @abstractmethod
    def map(self, work: Callable[[Chunk], Result]) -> list[Result]:
        """Apply `work` to each chunk, from the most suspect scores down. No chunk is empty."""

    def in_memory(self, purpose: str) -> "CountTable":
        """The whole table at once, for a `purpose` that cannot go chunk by chunk."""
        raise InputError(f"{purpose} needs the whole table in memory, and this one is too large for that.")

    def sum(self, work: Callable[[Chunk], Any]) -> Any:
        """Add up what `work` gives for each chunk."""
        first, *rest = self.map(work)
        return np.sum([first, *rest], axis=0) if rest else first

    @cached
    def memo(self) -> dict[str, Any]:
        """The results of `remembered` functions."""
        return {}

    def condensed(self) -> "Table":
        """A table with the same corners, and so the same areas, that may have far fewer cells."""
        return self

    @cached
    def bounds(self) -> dict[str, Any]:
        """If a cell may hold several scores: by area, the two numbers that are certain to hold its exact value."""
        return {}

    @property
    def factors(self) -> Masses:
        return self.weighting.factors(self.totals)

    @property
    def prevalence(self) -> Any:
        if self.weighting.prevalence is not None:
            return self.weighting.prevalence + 0 * self.totals.positive
        positive, negative = self.totals
        return positive / (positive + negative * self.weighting.negative_factor(self.totals))

    def flagging(self, tp: float | FloatArray, fp: float | FloatArray) -> Confusion:
        """The reported counts when these masses are flagged."""
        return Confusion(tp, fp, self.totals.positive - tp, self.totals.negative - fp).scaled(*self.factors)

    def masses_at(self, threshold: Threshold, inclusive: bool = True) -> Confusion:
        """Masses, before any factor, with `score >= threshold` flagged."""

        def at_cut(chunk: Chunk) -> Confusion | None:
            flagged = chunk.flagged_cells(threshold, inclusive)
            if flagged == len(chunk.scores):
                return None
            if flagged == 0:
                return Confusion(*chunk.above, *chunk.from_here)
            return chunk.masses(flagged - 1)

        found = (counts for counts in self.map(at_cut) if counts is not None)
        return next(found, Confusion(self.totals.positive, self.totals.negative, 0.0, 0.0))


def remembered(compute: Callable[[Table], Result]) -> Callable[[Table], Result]:
    """For what takes a pass over a table, and several metrics need: it is worked out once for each table."""

    @functools.wraps(compute)
    def recall(table: Table) -> Any:
        if compute.__name__ not in table.memo:
            table.memo[compute.__name__] = compute(table)
        return table.memo[compute.__name__]

    return recall


class CountTable(Table):
    """A count table held in memory."""

    def __init__(self, cells: Cells, weighting: Weighting) -> None:
        self.cells, self.weighting = cells, weighting
        for column in cells:
            column.setflags(write=False)
        size = CHUNK_CELLS if cells.sums.ndim == 2 else len(cells.scores)
        self._parts = [Cells(cells.scores[cut], cells.sums[:, cut]) for cut in threads.slices(len(cells.scores), size)]
        self._offsets = lay_out(threads.run(lambda part: class_sums(part, weighting.weighted), self._parts))
        self.totals = self._offsets[0].totals

    @classmethod
    def of(cls, rows: Rows, model: str) -> "CountTable":
        return cls(count_cells(rows, model), Weighting.of(rows))

    def __len__(self) -> int:
        return len(self.cells.scores)

    def map(self, work: Callable[[Chunk], Result]) -> list[Result]:
        parts, offsets, weighting = self._parts, self._offsets, self.weighting
        return threads.run(lambda k: work(Chunk(parts[k], offsets[k], weighting)), range(len(parts)))

    def in_memory(self, purpose: str) -> "CountTable":
        return self

    def condensed(self) -> "CountTable":
        """Where positives are rare, neighbouring negatives are taken as tied."""
        if len(self._parts) == 1 or 8 * self.weighting.observations.positive > len(self):
            return self
        if "condensed" not in self.memo:
            parts = threads.run(lambda part: merged(part, ends_of_negative_runs(part.sums[0])), self._parts)
            cells = Cells(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))
            fewer = CountTable(cells, self.weighting)
            fewer.memo["condensed"] = None
            self.memo["condensed"] = fewer
        return self.memo["condensed"] or self

    def columns(self, work: Callable[[Chunk], Sequence[Array]], count: int, lead: int = 0) -> FloatArray:
        """`count` values for every cell, from `work`, as rows that start with `lead` unfilled elements."""
        filled = np.empty((count, lead + len(self), *self.cells.sums.shape[2:]))

        def fill(chunk: Chunk) -> None:
            start = lead + chunk.number * CHUNK_CELLS
            for row, values in zip(filled, work(chunk), strict=True):
                row[start : start + len(chunk.scores)] = values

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
