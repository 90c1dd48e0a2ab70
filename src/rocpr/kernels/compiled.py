"""Ordering with the compiled kernels: which to run, on which rows, on which thread.

A sample decides the route. Scores with few distinct values are counted in a hash table (`hashing`). Others
are dealt into buckets (`buckets`), which are sorted and read one at a time (`sweeps`). For the areas alone, rare
positives are sorted and the negatives only counted against them (`rare`).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocpr.kernels import buckets, hashing, plain, rare, sweeps, threads
from rocpr.kernels.jit import part
from rocpr.kernels.keys import TOP_BIT, ZERO, Code, encoding, sample_keys
from rocpr.kernels.plain import Cells
from rocpr.results import Array, BoolArray, FloatArray, IntArray

FITS_IN_CACHE = 150_000
BUCKET_ROWS = 20_000
CHUNK_ROWS = 1 << 18
MOST_SEEN_ONCE = 0.6
"""If more of the sample than this has no twin, there are too many values to hash."""
RARE, FEWEST_FOR_RARE = 20, 20_000
"""Positives are rare at one row in RARE, given enough rows to repay a grid over them."""
_MOST_RARE = 150_000
"""With more positives, their grid no longer stays in the cache."""
_MOST_BUCKETS = 4096
_MOST_TASKS = 64
_LEAST_SAMPLE = 4096
_HALVES = np.array([ZERO, TOP_BIT, ZERO])


class _Dealt(NamedTuple):
    keys: Array
    loads: FloatArray | None
    starts: IntArray
    edges: Array
    """One more than there are buckets; the last has wrapped round to zero."""
    above: FloatArray
    """The positive and the negative mass before each bucket, and last of all their totals."""

    def tasks(self) -> list[slice]:
        """Runs of buckets, as slices of `starts` and `edges`."""
        count = len(self.starts) - 1
        if len(self.keys) <= FITS_IN_CACHE:
            return [slice(0, count + 1)]
        return [slice(run.start, run.stop + 1) for run in threads.slices(count, -(-count // _MOST_TASKS) + 3)]


def _frozen(values: Array, dtype: np.dtype[np.generic] | type) -> Array:
    """A read-only view, since Numba would compile writable and read-only arrays separately."""
    view = values.view(dtype)
    view.setflags(write=False)
    return view


class Job:
    """Rows to be ordered. `loads` are weights, or whatever else should move with them."""

    __slots__ = ("bits", "code", "dtype", "held", "is_positive", "loads", "lower_is_positive")
    code: Code

    def __init__(
        self, scores: Array, is_positive: BoolArray, loads: FloatArray | None, lower_is_positive: bool
    ) -> None:
        self.dtype, self.lower_is_positive = scores.dtype, lower_is_positive
        self.held, unsigned, self.code = encoding(scores.dtype, lower_is_positive)
        self.bits = _frozen(np.ascontiguousarray(scores, self.held), unsigned)
        self.is_positive = _frozen(np.ascontiguousarray(is_positive), np.uint8)
        self.loads = None if loads is None else _frozen(np.ascontiguousarray(loads), np.float64)

    def fold(self) -> tuple[int, int, int, float, float] | Cells:
        """The sums of `sweeps.fold_buckets` and both classes' masses, or the cells if that is quicker."""
        rows = len(self.bits)
        is_rare = rows >= FEWEST_FOR_RARE and np.count_nonzero(self.is_positive) <= min(rows / RARE, _MOST_RARE)
        if self._is_small():
            if is_rare:
                return self._fold_rare()
            keys, loads, starts, totals = self._deal_in_two()
            return *sweeps.fold_buckets(keys, loads, starts, _HALVES, (0.0, 0.0), totals), *totals
        sample = self.sample()
        if (cells := self._count_few_values(sample)) is not None:
            return cells
        if is_rare:
            return self._fold_rare()
        dealt = self._deal(sample)
        totals = tuple(dealt.above[-1].tolist())

        def sweep(task: slice) -> tuple[int, int, int]:
            starts, edges, above = dealt.starts[task], dealt.edges[task], tuple(dealt.above[task.start])
            return sweeps.fold_buckets(dealt.keys, dealt.loads, starts, edges, above, totals)

        lost, found, positives = map(sum, zip(*threads.run(sweep, dealt.tasks()), strict=True))
        return lost, found, positives, *totals

    def tabulate(self) -> Cells:
        columns = 2 if self.loads is None else 4
        if self._is_small():
            return self._sweep(self._dealt(), columns)
        sample = self.sample()
        return self._count_few_values(sample) or self._sweep(self._deal(sample), columns)

    def rank(self) -> tuple[Array, IntArray]:
        """As `plain.rank`. The loads must be the rows' numbers."""
        dealt = self._dealt()
        scores, sums = self._sweep(dealt, 2)
        assert dealt.loads is not None
        order, places = dealt.loads, np.empty(len(self.bits), np.intp)
        in_order = np.arange(len(scores))
        if len(scores) < len(places):
            in_order = in_order.repeat((sums[0] + sums[1]).astype(np.intp))

        def place(rows: slice) -> None:
            places[order[rows].astype(np.intp)] = in_order[rows]

        threads.run(place, self._chunks())
        return scores, places

    def _fold_rare(self) -> tuple[int, int, int, float, float]:
        chosen = self.is_positive.view(bool).nonzero()[0]
        weights = None if self.loads is None else self.loads.take(chosen)
        positives = self.bits.take(chosen).view(self.held), np.ones(len(chosen), bool), weights, self.lower_is_positive
        scores, sums = Job(*positives).tabulate()
        edges = np.empty(len(scores) + 3, np.uint64)
        rare.list_edges(_frozen(np.ascontiguousarray(scores), self.bits.dtype), self.code, edges)
        grid = rare.grid_over(edges[1:-2])
        earlier = np.zeros(int(grid.extent[3]) + 1, np.uint32)
        rare.count_earlier(edges[1:-2], *grid, earlier)

        def count(rows: slice) -> Array:
            weights = part(self.loads, rows)
            masses = np.zeros(2 * len(edges), np.uint32 if weights is None else float)
            rare.count_negatives(
                self.bits[rows], self.is_positive[rows], weights, self.code, edges, *grid, earlier, masses
            )
            return masses

        # Each chunk has its own masses, so with many positives there are few chunks.
        size = min(max(CHUNK_ROWS, len(self.bits) // 64, 8 * len(edges)), 1 << 31)
        positive, negative = np.zeros((2, 2 * len(edges) - 1))
        positive[2:-3:2] = sums[0]
        for masses in threads.run(count, threads.slices(len(self.bits), size)):
            negative += masses[:-1]
        return sweeps.fold_cells(positive, negative)

    def _is_small(self) -> bool:
        return len(self.bits) <= FITS_IN_CACHE

    def _chunks(self) -> list[slice]:
        return threads.slices(len(self.bits), max(CHUNK_ROWS, len(self.bits) // 256))

    def _dealt(self) -> _Dealt:
        if not self._is_small():
            return self._deal(self.sample())
        keys, loads, starts, _ = self._deal_in_two()
        return _Dealt(keys, loads, starts, _HALVES, np.empty(0))

    def _deal_in_two(self) -> tuple[Array, FloatArray | None, IntArray, tuple[float, float]]:
        keys, starts = np.empty(len(self.bits), np.uint64), np.empty(3, np.intp)
        loads = None if self.loads is None else np.empty(len(keys))
        return (
            keys,
            loads,
            starts,
            buckets.deal_in_two(self.bits, self.is_positive, self.loads, self.code, keys, loads, starts),
        )

    def _bucket_count(self) -> int:
        return min(len(self.bits) // BUCKET_ROWS + 2, _MOST_BUCKETS)

    def sample(self) -> Array:
        """Sorted keys, a whole number of times as many as planning the buckets takes."""
        needed = self._bucket_count() * buckets.SAMPLES_PER_BUCKET
        sample = np.empty(needed * -(-min(_LEAST_SAMPLE, len(self.bits) // 16 + 1) // needed), np.uint64)
        sample_keys(self.bits, self.code, sample)
        sample.sort()
        return sample

    def _count_few_values(self, sample: Array) -> Cells | None:
        repeats = sample[1:] == sample[:-1]
        if np.count_nonzero(~repeats[1:] & ~repeats[:-1]) > MOST_SEEN_ONCE * len(sample):
            return None
        too_many = False

        def count(rows: slice) -> tuple[Array, FloatArray]:
            nonlocal too_many
            values = np.empty(0 if too_many else hashing.MOST_VALUES, self.bits.dtype)
            masses, squares = np.zeros((2, 2 * len(values)))
            weights = part(self.loads, rows)
            found = hashing.count_values(self.bits[rows], self.is_positive[rows], weights, values, masses, squares)
            too_many |= found < 0
            kept = [masses] if weights is None else [masses, squares]
            return values[:found], np.array([sums[start::2][:found] for sums in kept for start in (1, 0)])

        values, sums = zip(*threads.run(count, threads.slices(len(self.bits), 4 * CHUNK_ROWS)), strict=True)
        if too_many:
            return None
        return plain.add_up(self._scores(np.concatenate(values)), np.hstack(sums), self.lower_is_positive)

    def _deal(self, sample: Array) -> _Dealt:
        plan = buckets.plan_buckets(sample[:: len(sample) // self._bucket_count() // buckets.SAMPLES_PER_BUCKET])
        chunks, rows = self._chunks(), len(self.bits)
        assigned = np.empty(rows, np.uint16)
        sizes = np.zeros((len(chunks), len(plan.edges), 2), np.intp)

        def assign(chunk: int) -> None:
            span = chunks[chunk]
            counts = np.zeros(sizes[chunk].size, np.intp)  # its own memory, which no other thread touches
            buckets.assign(self.bits[span], self.is_positive[span], self.code, *plan, assigned[span], counts)
            sizes[chunk].flat = counts

        threads.run(assign, range(len(chunks)))
        shares = sizes[..., 0] + sizes[..., 1]
        starts = np.concatenate([[0], shares.sum(axis=0).cumsum()])
        cursors = (starts[:-1] + shares.cumsum(axis=0) - shares).astype(np.uint64)
        keys = np.empty(rows, np.uint64)
        loads = None if self.loads is None else np.empty(rows)

        def deal(chunk: int) -> Array:
            span = chunks[chunk]
            is_positive, targets = self.is_positive[span], assigned[span]
            buckets.deal(self.bits[span], is_positive, self.code, targets, cursors[chunk].copy(), keys)
            if self.loads is None or loads is None:
                return sizes[chunk]  # type: ignore[no-any-return]
            masses = np.zeros(sizes[chunk].size)
            buckets.deal_loads(self.loads[span], is_positive, targets, cursors[chunk].copy(), loads, masses)
            return masses.reshape(-1, 2)

        masses = np.sum(threads.run(deal, range(len(chunks))), axis=0, dtype=float)[:, ::-1]
        above = np.concatenate([np.zeros((1, 2)), masses.cumsum(axis=0)])
        return _Dealt(keys, loads, starts, np.append(plan.edges, ZERO), above)

    def _sweep(self, dealt: _Dealt, columns: int) -> Cells:
        sums = np.empty((columns, len(dealt.keys)))

        def sweep(task: slice) -> slice:
            starts, edges = dealt.starts[task], dealt.edges[task]
            return slice(starts[0], sweeps.tabulate_buckets(dealt.keys, dealt.loads, starts, edges, self.code, sums))

        written = threads.run(sweep, dealt.tasks())
        count = sum(cells.stop - cells.start for cells in written)
        if count < len(dealt.keys) // 2:  # let go of the room that ties left unused
            bits = np.concatenate([dealt.keys[cells] for cells in written])
            return Cells(self._scores(bits), np.hstack([sums[:, cells] for cells in written]))
        if any(first.stop < second.start for first, second in pairwise(written)):
            threads.run(lambda column: _close_gaps(column, written), [dealt.keys, *sums])
        return Cells(self._scores(dealt.keys[:count]), sums[:, :count])

    def _scores(self, bits: Array) -> Array:
        return bits.astype(self.bits.dtype, copy=False).view(self.held).astype(self.dtype, copy=False)


def _close_gaps(column: Array, pieces: list[slice]) -> None:
    end = 0
    for piece in pieces:
        start, end = end, end + piece.stop - piece.start
        if start < piece.start:
            column[start:end] = column[piece]
