"""The approximate form: a count table of fixed size, whose cells may each hold several neighbouring scores.

Each score has an integer key that rises with it: the bits of the float, mirrored between 0.5 and 1 so that
keys are as fine near 1 as near 0. A bin is the scores whose keys agree but for the last few bits, and the
table drops as few bits as let it fit. That number depends on the set of scores alone, so the bins are the same
in whatever order the rows came. A bin goes by its least suspect score, which makes its point on a curve exact.
Only the order within a bin is lost, and the best and the worst such order bound each area.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from rocpr._base.errors import unknown
from rocpr._base.types import BoolArray, FloatArray, cached
from rocpr._inputs.dropped import keys_of
from rocpr._kernels import terms
from rocpr._kernels.plain import Cells
from rocpr._metrics import areas, registry
from rocpr._results.evaluation import Evaluation
from rocpr._streaming.memory_store import MemoryStore, Part, merge
from rocpr._streaming.metadata import BatchMetadata
from rocpr._table.counts import Chunk, CountTable, Weighting

USUAL_SIZE = 16_000_000
COARSEST = 64
_ROUNDING = 1e-12


def _binned(part: Part, coarseness: int, most: int) -> Part:
    """The part in at most `most` bins, of at least this coarseness. Coarseness c drops c - 1 bits."""
    (scores, sums), mixed = part.cells, np.zeros(part.size, bool) if part.mixed is None else part.mixed
    if coarseness == 0 and part.size <= most:
        return part._replace(mixed=mixed)
    keys = keys_of(scores).view(np.uint64)
    changed_bits = keys[1:] ^ keys[:-1]

    def ends_bin(coarseness: int) -> BoolArray:
        return changed_bits >= np.uint64(1 << (coarseness - 1))

    def fits(coarseness: int) -> bool:
        return bool(np.count_nonzero(ends_bin(coarseness)) < most)

    if not fits(coarseness := max(coarseness, 1)):
        coarseness = bisect_left(range(COARSEST), True, lo=coarseness, key=fits)
    ends = np.append(ends_bin(coarseness).nonzero()[0], part.size - 1)
    starts = np.append(0, ends[:-1] + 1)
    cells = Cells(scores[ends], np.add.reduceat(sums, starts, axis=1, dtype=float))
    return Part(cells, part.weight_scale, coarseness, mixed[ends] | (ends > starts))


class BinnedStore(MemoryStore):
    """Holds at most `size` bytes: three quarters for the table, and the rest for parts that wait to join it."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.coarseness, self._room = size, 0, 0

    def table(self, metadata: BatchMetadata, weighting: Weighting) -> "BinnedTable":
        whole = self.whole(metadata)
        assert whole is not None
        assert whole.mixed is not None
        return BinnedTable(whole.cells, weighting, whole.mixed)

    def _keep(self, part: Part, metadata: BatchMetadata) -> None:
        self._room = self.size // (9 + 8 * len(part.cells.sums))
        super()._keep(self._fitted(part), metadata)

    def _is_due(self) -> bool:
        return self.held > 0.98 * self._room or super()._is_due()

    def _fitted(self, part: Part) -> Part:
        part = _binned(part, max(self.coarseness, part.coarseness), self._room * 3 // 4)
        self.coarseness = part.coarseness
        return part

    def _merged(self, parts: list[Part], metadata: BatchMetadata) -> Part:
        tables = []
        for part in parts:
            assert part.mixed is not None
            scores, sums = self._conformed(part, metadata)
            tables.append(Cells(scores, np.vstack([sums, part.mixed])))
        scores, sums = merge(tables, metadata.lower_is_positive)
        return self._fitted(Part(Cells(scores, sums[:-1].copy()), metadata.weight_scale, mixed=sums[-1] > 0))


class Bounds(NamedTuple):
    """The exact value is certain to lie from `low` to `high`. This is no confidence interval."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{math.floor(self.low * 1e7) / 1e7:.7f} to {math.ceil(self.high * 1e7) / 1e7:.7f}"


class BinnedTable(CountTable):
    """A count table in which the `mixed` cells hold several scores."""

    def __init__(self, cells: Cells, weighting: Weighting, mixed: BoolArray) -> None:
        super().__init__(cells, weighting)
        self.mixed = mixed

    @cached
    def bounds(self) -> dict[str, Bounds]:
        positives, negatives = self.totals

        def slack(chunk: Chunk) -> list[FloatArray]:
            positive, negative, tp = chunk.positive, chunk.negative, chunk.tp
            tp_before = np.append(chunk.above.positive, tp[:-1])
            fp = chunk.fp * chunk.negative_factor
            fp_before = np.append(chunk.above.negative * chunk.negative_factor, fp[:-1])
            as_tied = terms.found_precision(positive, tp, fp)
            # At best a bin's positives tie above its negatives. At worst they follow them, a little at a time.
            best = terms.found_precision(positive, tp, fp_before)
            worst = positive - fp * np.log1p(np.divide(positive, tp_before + fp, out=np.zeros_like(fp), where=fp > 0))
            return [positive * negative / negatives / 2, as_tied - worst, best - as_tied]

        pairs, less, more = self.columns(slack, 3).sum(axis=1, where=self.mixed) / positives
        area, precision = areas.headline(self)
        ends = {"roc_auc": (area - pairs, area + pairs), "average_precision": (precision - less, precision + more)}
        return {
            name: Bounds(max(float(low) - _ROUNDING, 0.0), min(float(high) + _ROUNDING, 1.0))
            for name, (low, high) in ends.items()
        }


class ApproximateEvaluation(Evaluation):
    """The results of `Accumulator(approximate=True)`. Its name and its notes say that it is approximate."""

    def bounds(self, area: str = "roc_auc") -> Bounds:
        """Two numbers that are certain to hold the exact "roc_auc" or "average_precision" of these rows."""
        known: dict[str, Bounds] = self.count_table.bounds
        if (name := registry.canonical(area)) not in known:
            raise unknown("bounded area", area, known)
        return known[name]


def approximation_note(name: str, table: BinnedTable) -> str:
    return (
        f"The figures for {name!r} are approximate, from scores kept in {len(table):,} bins. "
        f"On these rows the exact ROC AUC is certain to lie within {table.bounds['roc_auc']}, "
        f"and the exact average precision within {table.bounds['average_precision']}."
    )
