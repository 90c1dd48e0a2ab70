"""Rows on their way through the kernels: sampled, dealt into buckets, and sorted, on as many threads as there are."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rocpr._base.types import Array, BoolArray, FloatArray, IntArray
from rocpr._kernels import buckets, sweeps, threads
from rocpr._kernels.keys import TOP_BIT, ZERO, encoding, sample_keys
from rocpr._kernels.plain import Masses

FITS_IN_CACHE = 400_000
BUCKET_ROWS = 20_000
CHUNK_ROWS = 1 << 16
_MOST_BUCKETS, _MOST_CHUNKS, _MOST_TASKS = 4096, 512, 64
_LEAST_SAMPLE = 4096
_BY_TOP_BIT, _EVERY_KEY = np.array([ZERO, TOP_BIT, ZERO]), np.array([ZERO, ~ZERO])
Room = FloatArray | tuple[FloatArray, FloatArray]
"""Memory to deal into, as fresh memory is slow: two rows of floats, each one longer than the job."""


class Dealt(NamedTuple):
    keys: Array
    loads: FloatArray | None
    starts: IntArray
    """For each chunk, where each bucket's piece starts, and last where the chunk ends."""
    edges: Array
    """One more than there are buckets; the last has wrapped round to zero."""

    def tasks(self) -> list[slice]:
        """Runs of buckets."""
        count = len(self.edges) - 1
        return threads.slices(count, count // _MOST_TASKS + 4)


class Run(NamedTuple):
    """Neighbouring buckets of sorted keys, and the numbers of their distinct scores."""

    bounds: IntArray
    edges: Array
    cells: slice


class Sorted(NamedTuple):
    keys: Array
    loads: FloatArray | None
    runs: list[Run]
    distinct: int


def frozen(values: Array, dtype: np.dtype[np.generic] | type) -> Array:
    """A contiguous, read-only view, since Numba would compile each other kind of array separately."""
    view = np.ascontiguousarray(values).view(dtype)
    view.setflags(write=False)
    return view


class Job:
    """Rows to be ordered. `loads` are weights, or whatever else should move with them."""

    __slots__ = ("bits", "code", "dtype", "held", "is_positive", "is_small", "loads", "lower_is_positive")

    def __init__(
        self, scores: Array, is_positive: BoolArray, loads: FloatArray | None, lower_is_positive: bool
    ) -> None:
        self.dtype, self.lower_is_positive = scores.dtype, lower_is_positive
        self.is_small = len(scores) <= FITS_IN_CACHE
        self.held, unsigned, self.code = encoding(scores.dtype, lower_is_positive)
        self.bits = frozen(scores.astype(self.held, copy=False), unsigned)
        self.is_positive = frozen(is_positive, np.uint8)
        self.loads = None if loads is None else frozen(loads, np.float64)

    def scores_of(self, bits: Array) -> Array:
        return bits.astype(self.bits.dtype, copy=False).view(self.held).astype(self.dtype, copy=False)

    def sample(self, size: int | None = None) -> Array:
        """Sorted keys: by default, a whole number of times as many as planning the buckets takes."""
        if size is None:
            needed = self._keys_for_plan()
            size = needed * -(-min(_LEAST_SAMPLE, len(self.bits) // 16 + 1) // needed)
        sample = np.empty(size, np.uint64)
        sample_keys(self.bits, self.code, sample)
        sample.sort()
        return sample

    def deal_in_two(self, within: Array = _EVERY_KEY, room: Room | None = None) -> tuple[Dealt, Masses]:
        """For a small job: the keys `within` two limits, and their positive and negative mass."""
        (keys, loads), starts = self._empty(room), np.empty((1, 3), np.intp)
        masses = buckets.deal_in_two(self.bits, self.is_positive, self.loads, self.code, within, keys, loads, starts)
        return Dealt(keys, loads, starts, _BY_TOP_BIT), masses

    def deal(self, sample: Array, room: Room | None = None) -> tuple[Dealt, FloatArray]:
        """The dealt rows, and each bucket's positive and negative mass."""
        plan = buckets.plan_buckets(sample[:: len(sample) // self._keys_for_plan()])
        rows, (keys, loads) = len(self.bits), self._empty(room)
        size = max(CHUNK_ROWS, rows // _MOST_CHUNKS)
        starts = np.empty((-(-rows // size), len(plan.edges) + 1), np.intp)
        starts[:, 0] = np.arange(0, rows, size)
        starts[:, -1] = np.minimum(starts[:, 0] + size, rows)

        def deal(chunks: slice) -> FloatArray:
            masses = np.zeros(2 * len(plan.edges))
            buckets.deal(self.bits, self.is_positive, self.loads, self.code, *plan, keys, loads, starts[chunks], masses)
            return masses

        masses = np.sum(threads.run(deal, threads.slices(len(starts), len(starts) // _MOST_TASKS * 2 + 2)), axis=0)
        return Dealt(keys, loads, starts, np.append(plan.edges, ZERO)), masses.reshape(-1, 2)[:, ::-1]

    def sort(self, sample: Array | None, room: Room) -> Sorted:
        """The keys and loads in order, after which `room` is free again. A small job needs no sample."""
        dealt = (self.deal_in_two(room=room) if sample is None else self.deal(sample, room))[0]
        keys, loads = self._empty(None)
        if sample is None:
            size = sweeps.sort_buckets(*dealt, 0, 2, keys, loads, dealt.starts[0])
            return Sorted(keys, loads, [Run(dealt.starts[0], dealt.edges, slice(0, size))], size)
        bounds, tasks = (dealt.starts - dealt.starts[:, :1]).sum(axis=0), dealt.tasks()
        sizes = threads.run(lambda task: sweeps.sort_buckets(*dealt, task.start, task.stop, keys, loads, bounds), tasks)
        runs = [
            Run(bounds[task.start : task.stop + 1], dealt.edges[task], slice(end - size, end))
            for task, size, end in zip(tasks, sizes, accumulate(sizes), strict=True)
        ]
        return Sorted(keys, loads, runs, sum(sizes))

    def read(self, ordered: Sorted, work: Callable[[Run], None]) -> Array:
        """Do `work` on each run, and return the distinct scores, which use up the keys."""
        keys = ordered.keys

        def read(run: Run) -> Array:
            work(run)
            start, count = run.bounds.item(0), run.cells.stop - run.cells.start
            sweeps.list_scores(keys, run.bounds, run.edges, self.code, count)
            return keys[start : start + count]

        if self.is_small and 2 * ordered.distinct > len(self.bits):
            return self.scores_of(read(ordered.runs[0]))
        pieces = threads.run(read, ordered.runs)
        if ordered.distinct < len(self.bits) // 2:  # let go of the room that ties left unused
            return self.scores_of(np.concatenate(pieces))
        for run, piece in zip(ordered.runs, pieces, strict=True):
            if run.cells.start < run.bounds[0]:
                keys[run.cells] = piece
        return self.scores_of(keys[: ordered.distinct])

    def _keys_for_plan(self) -> int:
        return min(len(self.bits) // BUCKET_ROWS + 2, _MOST_BUCKETS) * buckets.SAMPLES_PER_BUCKET

    def _empty(self, room: Room | None) -> tuple[Array, FloatArray | None]:
        size = len(self.bits) + 1
        if room is None:
            return np.empty(size, np.uint64), None if self.loads is None else np.empty(size)
        return room[0].view(np.uint64), None if self.loads is None else room[1]
