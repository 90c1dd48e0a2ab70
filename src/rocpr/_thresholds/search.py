"""The best threshold among those that are allowed, exactly and in one pass.

Floats rule out nearly every threshold. Those too close to call, against each other or against a limit, are
worked out again to sixty digits. Fractional weights are the exception: their sums were rounded when the table
was made, so values within that rounding count as equal.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rocpr import measures
from rocpr._base.types import Array, BoolArray, FloatArray, IntArray, PerClass, Threshold
from rocpr._kernels.plain import Cells
from rocpr._metrics import distribution
from rocpr._table.counts import Chunk, ChunkOffsets, CountTable, Table, remembered
from rocpr._table.points import beyond_every_score
from rocpr._thresholds import precise
from rocpr.measures import Counts, Formula

Gate = Callable[[Chunk], BoolArray]
"""Which of a chunk's thresholds are allowed."""

NOTHING_FLAGGED = -1
"""The number of the chunk of one empty cell that stands for flagging nothing."""
MOST_TIES_FETCHED = 1000
_TOO_CLOSE = 1e-10


def rounding_of_sums(terms: int) -> float:
    """The relative error to allow for in a running sum of fractions."""
    return math.ulp(1.0) * min(terms + 8, 1 << 15)


@remembered
def rounding_in(table: Table) -> float:
    """The relative error in a table's masses, which is none if they are whole numbers."""
    if not table.weighting.weighted:
        return 0.0
    wholes = table.map(lambda chunk: bool((chunk.sums[:2] == np.rint(chunk.sums[:2])).all()))
    return 0.0 if all(wholes) and max(table.totals) < 2**53 else rounding_of_sums(sum(table.weighting.observations))


def _measured(name: str, counts: Counts) -> FloatArray:
    """By name, so that an objective can be pickled."""
    values: FloatArray = measures.lookup(name)(counts)
    return values


@dataclass(frozen=True, eq=False)
class Objective:
    """A formula to make as high as possible, or with a `sign` of -1 as low."""

    formula: Formula
    sign: int
    scale: float
    """The size of the terms that the formula subtracts, below which its rounding error does not shrink."""

    @staticmethod
    def of(name: str, sign: int) -> "Objective":
        measure = measures.lookup(name)
        only_divides = measure.split is not None or measure.bounds == (0, math.inf)
        return Objective(partial(_measured, name), sign, 0.0 if only_divides else 1.0)

    def values(self, chunk: Chunk) -> FloatArray:
        return self.formula(chunk.confusion())

    def rounding(self, table: Table) -> float:
        return rounding_in(table)


@dataclass(frozen=True)
class Constraint:
    """A measure must be at least `bound`, or with a `sign` of -1 at most."""

    name: str
    sign: int
    bound: float

    def __str__(self) -> str:
        return f"{self.name} at {'least' if self.sign > 0 else 'most'} {self.bound:,.15g}"

    @property
    def is_favourable(self) -> bool:
        """Whether it asks that the measure be good enough, and not that it be bad enough."""
        return measures.lookup(self.name).better == ("higher" if self.sign > 0 else "lower")

    def gate(self, table: Table) -> Gate:
        return partial(self._holds, rounding_in(table))

    def _holds(self, rounding: float, chunk: Chunk) -> BoolArray:
        measure = Objective.of(self.name, self.sign)
        values, size = measure.values(chunk), max(abs(self.bound), measure.scale)
        room = self.sign * (values - self.bound)
        if rounding:
            return room >= -rounding * size
        holds = room >= 0
        if len(close := (~holds & (room >= -_TOO_CLOSE * size)).nonzero()[0]):
            masses = np.array(chunk.masses(close))
            for cells, value in precise.values(measure.formula, masses, values[close], chunk.weighting, chunk.totals):
                # Rounded once, 4/5 is the very float that 0.8 is.
                holds[close[cells]] = self.sign * (float(value) - self.bound) >= -1e-45 * size
        return holds


class Optimum(NamedTuple):
    """The strictest of the best thresholds."""

    value: float
    masses: FloatArray
    ties: Array
    """The scores that do as well, from this one on."""
    tied: int
    flags_nothing: bool = False
    """Whether the first of the `tied` thresholds is the one beyond every score."""

    def thresholds(self, table: Table, most: int | None = None) -> list[Threshold]:
        scores: list[Threshold] = self.ties[:most].tolist()
        if not self.flags_nothing:
            return scores
        lower = table.weighting.lower_is_positive
        return [beyond_every_score(distribution.score_range(table)[not lower], lower), *scores][:most]


def optimum(table: Table, objective: Objective, gates: Sequence[Gate] = ()) -> Optimum | None:
    """The best of the thresholds that pass every gate, or None if the objective is defined at none of them."""
    weighting, totals, rounding = table.weighting, table.totals, objective.rounding(table)
    most = None if isinstance(table, CountTable) else MOST_TIES_FETCHED

    def winners(values: FloatArray, masses_at: Callable[[IntArray], FloatArray]) -> IntArray:
        signed = values if objective.sign > 0 else -values
        top = np.fmax.reduce(signed)
        if not math.isfinite(top):
            return np.flatnonzero(signed == top)
        close = np.flatnonzero(signed >= top - (rounding or _TOO_CLOSE) * max(abs(top), objective.scale))
        if rounding or len(close) == 1:
            return close
        groups = list(precise.values(objective.formula, masses_at(close), values[close], weighting, totals))
        best = (max if objective.sign > 0 else min)(value for _, value in groups)
        equal = [cells for cells, value in groups if precise.are_equal(best, value, objective.scale)]
        return close.take(equal[0] if len(equal) == 1 else np.sort(np.concatenate(equal)))

    def best_of(chunk: Chunk) -> Optimum | None:
        values = objective.values(chunk)
        for gate in gates:
            values = np.where(gate(chunk), values, np.nan)
        if not len(cells := winners(values, lambda cells: np.array(chunk.masses(cells)))):
            return None
        is_empty = chunk.number == NOTHING_FLAGGED
        ties = chunk.scores[cells[: 0 if is_empty else most]]
        return Optimum(float(values[cells[0]]), np.array(chunk.masses(cells[0])), ties, len(cells), is_empty)

    offsets = ChunkOffsets(NOTHING_FLAGGED, PerClass(0.0, 0.0), totals, totals, totals)
    nothing = Chunk(Cells(np.zeros(1), np.zeros((2, 1))), offsets, weighting)
    if not (found := [each for each in (best_of(nothing), *table.map(best_of)) if each is not None]):
        return None
    masses = np.transpose([each.masses for each in found])
    indices = winners(np.array([each.value for each in found]), lambda cells: masses[:, cells])
    best: list[Optimum] = [found[index] for index in indices]
    ties = np.concatenate([each.ties for each in best if len(each.ties)] or [best[0].ties])
    return best[0]._replace(ties=ties[:most], tied=sum(each.tied for each in best))
