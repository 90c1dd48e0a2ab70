"""One model's count tables from many batches, added up seldom enough that the total cost stays near linear."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.types import UNSCALED, Array, BoolArray, Masses
from rocpr._inputs.columns import EXACT_IN_FLOAT
from rocpr._inputs.masses import SMALLEST_WEIGHT
from rocpr._kernels import ordering
from rocpr._kernels.plain import Cells
from rocpr._streaming.metadata import BatchMetadata
from rocpr._table.counts import CountTable, Table, Weighting

FEWEST_CELLS = 1 << 16
MOST_LOOSE_PARTS = 256


class Part(NamedTuple):
    """The cells of some rows. Masses that are whole may be held as integers."""

    cells: Cells
    weight_scale: Masses = UNSCALED
    coarseness: int = 0
    """Above zero, the cells are bins of this width; see `binned_store`."""
    mixed: BoolArray | None = None
    """For bins: which of them hold more than one score."""

    @property
    def size(self) -> int:
        return len(self.cells.scores)


class ScoreType(NamedTuple):
    """A type that holds some scores exactly, and the range of those that came as integers."""

    dtype: np.dtype[np.generic]
    least: int = 0
    greatest: int = 0

    @classmethod
    def of(cls, ordered: Array) -> "ScoreType":
        ends = (ordered[0].item(), ordered[-1].item()) if ordered.dtype.kind in "iu" else ()
        return cls(ordered.dtype, *sorted(ends))

    def widened(self, other: "ScoreType | None") -> "ScoreType":
        """The type for both sets of scores."""
        if other is None:
            return self
        least, greatest = min(self.least, other.least), max(self.greatest, other.greatest)
        dtype = np.promote_types(self.dtype, other.dtype)
        if dtype.kind == "f" and "f" not in (self.dtype.kind, other.dtype.kind) and (least >= 0 or greatest < 2**63):
            dtype = np.dtype(np.uint64 if least >= 0 else np.int64)
        if dtype.kind == "f" and max(-least, greatest) > EXACT_IN_FLOAT:
            raise InputError(
                f"some scores are {other.dtype} and some {self.dtype}, and no one type holds them all exactly, "
                f"as they reach {max(least, greatest, key=abs)}. Convert them to one type first."
            )
        return ScoreType(dtype, least, greatest)


def cut(cells: Cells, where: slice) -> Cells:
    return Cells(cells.scores[where], cells.sums[:, where])


def conformed(part: Part, dtype: np.dtype[np.generic], weight_scale: Masses) -> Cells:
    """A part's cells in the type and the weight scale of the whole."""
    scores, sums = part.cells
    if part.weight_scale != weight_scale:
        powers = np.frexp(part.weight_scale)[1] - np.frexp(weight_scale)[1]
        floors = np.repeat([SMALLEST_WEIGHT, SMALLEST_WEIGHT**2], 2)[:, None]
        with np.errstate(under="ignore"):
            sums = np.maximum(np.ldexp(sums, np.append(powers, 2 * powers)[:, None]), floors * (sums > 0))
    return Cells(scores.astype(dtype, copy=False), sums)


def merge(tables: Sequence[Cells], lower_is_positive: bool) -> Cells:
    """Add up tables that have one type of score."""
    if len(tables) == 1:
        return Cells(tables[0].scores, tables[0].sums.astype(float, copy=False))
    cells = sum(len(table.scores) for table in tables)
    if len(tables[0].sums) > 2 or sum(int(table.sums.sum()) for table in tables) > 1.25 * cells:
        return ordering.merge(list(tables), lower_is_positive)
    # With few ties it is quicker to order the rows again, as a row needs no mass carried beside it.
    rows = [[_rows_of(table.scores, table.sums[side]) for table in tables] for side in (0, 1)]
    scores = np.concatenate(rows[0] + rows[1])
    is_positive = np.zeros(len(scores), bool)
    is_positive[: sum(map(len, rows[0]))] = True
    del rows
    return ordering.tabulate(scores, is_positive, None, lower_is_positive)


def _rows_of(scores: Array, counts: Array) -> Array:
    return scores.compress(counts > 0) if counts.max() <= 1 else scores.repeat(counts.astype(np.intp))


class MemoryStore:
    """Exact, and in memory. Parts are never changed, so stores may share them."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.score_type: ScoreType | None = None
        self.held = self._largest = self._loose = 0

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.parts = list(self.parts)
        return twin

    def add(self, part: Part, metadata: BatchMetadata) -> None:
        """Take a part that is not empty, and that `metadata` already includes. A refusal changes nothing."""
        self.score_type = ScoreType.of(part.cells.scores).widened(self.score_type)
        self._keep(part, metadata)

    def whole(self, metadata: BatchMetadata) -> Part | None:
        """All the parts as one, or None if there are none."""
        if self.parts:
            self._replace_last(len(self.parts), metadata)
        return next(iter(self.parts), None)

    def table(self, metadata: BatchMetadata, weighting: Weighting) -> Table:
        whole = self.whole(metadata)
        assert whole is not None
        return CountTable(whole.cells, weighting)

    def _keep(self, part: Part, metadata: BatchMetadata) -> None:
        self.parts.append(part)
        self.held += part.size
        self._largest = max(self._largest, part.size)
        self._loose += 1
        if self._is_due():
            self.whole(metadata)
        elif self._loose >= MOST_LOOSE_PARTS:
            self._replace_last(self._loose, metadata)

    def _is_due(self) -> bool:
        # Waiting until as much again has come pays for going over the largest part once more.
        return self.held >= max(2 * self._largest, FEWEST_CELLS)

    def _conformed(self, part: Part, metadata: BatchMetadata) -> Cells:
        assert self.score_type is not None
        return conformed(part, self.score_type.dtype, metadata.weight_scale)

    def _merged(self, parts: list[Part], metadata: BatchMetadata) -> Part:
        tables = [self._conformed(part, metadata) for part in parts]
        return Part(merge(tables, metadata.lower_is_positive), metadata.weight_scale)

    def _replace_last(self, count: int, metadata: BatchMetadata) -> None:
        self._hold([*self.parts[:-count], self._merged(self.parts[-count:], metadata)])

    def _hold(self, parts: list[Part]) -> None:
        sizes = [part.size for part in parts]
        self.parts, self.held, self._largest, self._loose = parts, sum(sizes), max(sizes, default=0), 0
