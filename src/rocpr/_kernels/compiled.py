"""What `ordering` offers, by the compiled kernels, and which of them to run.

A sample decides the route. Scores with few distinct values are counted in a hash table (`hashing`). Others
are dealt into buckets (`buckets`), which are sorted and read one at a time (`sweeps`). For the areas alone, rare
positives are sorted and the negatives only counted against them (`rare`).
"""

import numpy as np

from rocpr._base.types import Array, BoolArray, FloatArray, IntArray
from rocpr._kernels import hashing, plain, rare, sweeps, threads
from rocpr._kernels.jit import part
from rocpr._kernels.job import Job, Run, frozen
from rocpr._kernels.plain import Cells, Folded, Masses, Sums

WORTH_TWO_THREADS = 50_000
TASK_ROWS = 1 << 18
MOST_SEEN_ONCE = 0.6
"""If more of the sample than this has no twin, there are too many values to hash."""
RARE, FEWEST_FOR_RARE = 20, 20_000
"""Positives are rare at one row in RARE, given enough rows to repay a grid over them."""
_MOST_RARE = 150_000
"""With more positives, their grid no longer stays in the cache."""
_SAMPLE_FOR_HALVES, _FIRST_HALF = 300, 165
"""The calling thread takes a little more than half, since the other has to wake first."""
_LAST_KEY = 2**64 - 1
_NOTHING = (0.0, 0.0)


def fold(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Folded | Cells:
    job, rows = Job(scores, is_positive, weights, lower_is_positive), len(scores)
    if job.is_small and rows < FEWEST_FOR_RARE:
        return _fold_whole(job)
    positives = np.count_nonzero(is_positive)
    is_rare = rows >= FEWEST_FOR_RARE and positives <= min(rows / RARE, _MOST_RARE)
    if not job.is_small:
        sample = job.sample()
        return _count_few_values(job, sample) or (_fold_rare(job) if is_rare else _fold_buckets(job, sample))
    if is_rare:
        return _fold_rare(job)
    if rows >= WORTH_TWO_THREADS and weights is None and threads.available() > 1:
        return _fold_halves(job, (float(positives), float(rows - positives)))
    return _fold_whole(job)


def fold_cells(positive: FloatArray, negative: FloatArray, above: Masses, totals: Masses) -> Sums:
    return sweeps.fold_cells(frozen(positive, float), frozen(negative, float), above, totals)


def tabulate(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Cells:
    job = Job(scores, is_positive, weights, lower_is_positive)
    sample = None if job.is_small else job.sample()
    if sample is not None and (cells := _count_few_values(job, sample)):
        return cells
    sums = np.empty((2 if weights is None else 4, len(scores) + 1))
    ordered = job.sort(sample, room=sums)
    if ordered.distinct < len(scores) // 2:
        sums = np.empty((len(sums), ordered.distinct))

    def add_up(run: Run) -> None:
        if ordered.loads is None:
            sweeps.count_rows(ordered.keys, run.bounds, sums[0, run.cells], sums[1, run.cells])
        else:
            sweeps.sum_weights(ordered.keys, ordered.loads, run.bounds, sums, run.cells.start)

    return Cells(job.read(ordered, add_up), sums[:, : ordered.distinct])


def rank(scores: Array, lower_is_positive: bool) -> tuple[Array, IntArray]:
    rows = len(scores)
    job = Job(scores, np.zeros(rows, bool), np.arange(rows, dtype=float), lower_is_positive)
    room = np.empty(rows + 1), np.empty(rows + 1)
    ordered, ranks = job.sort(None if job.is_small else job.sample(), room), room[0][:rows].view(np.intp)

    def note_ranks(run: Run) -> None:
        assert ordered.loads is not None
        sweeps.rank_rows(ordered.keys, ordered.loads, run.bounds, ranks, run.cells.start)

    return job.read(ordered, note_ranks), ranks


def running_sums(values: FloatArray, start: float, backwards: bool) -> FloatArray:
    running = np.empty(len(values))
    sweeps.add_along(frozen(values, float), float(start), backwards, running)
    return running


def _added(parts: list[Sums], totals: Masses) -> Folded:
    lost, found, positives = map(sum, zip(*parts, strict=True))
    return lost, found, positives, *totals


def _fold_whole(job: Job) -> Folded:
    dealt, totals = job.deal_in_two()
    return sweeps.fold_buckets(*dealt, 0, 2, _NOTHING, totals) + totals


def _fold_buckets(job: Job, sample: Array) -> Folded:
    dealt, masses = job.deal(sample)
    above = np.concatenate([[_NOTHING], masses.cumsum(axis=0)])
    totals = tuple(above[-1].tolist())

    def sweep(task: slice) -> Sums:
        return sweeps.fold_buckets(*dealt, task.start, task.stop, tuple(above[task.start].tolist()), totals)

    return _added(threads.run(sweep, dealt.tasks()), totals)


def _fold_halves(job: Job, totals: Masses) -> Folded:
    """Too few rows to repay planning buckets, so two threads each pick out the keys of about half of the rows."""
    middle = min(job.sample(_SAMPLE_FOR_HALVES).item(_FIRST_HALF), _LAST_KEY - 1)
    limits = np.array([[0, middle], [middle + 1, _LAST_KEY]], np.uint64)

    def sweep(half: int) -> Sums:
        dealt, own = job.deal_in_two(limits[half])
        above = (totals[0] - own[0], totals[1] - own[1]) if half else _NOTHING
        return sweeps.fold_buckets(*dealt, 0, 2, above, totals)

    return _added(threads.run(sweep, range(2)), totals)


def _fold_rare(job: Job) -> Folded:
    chosen = job.is_positive.view(bool).nonzero()[0]
    weights = None if job.loads is None else job.loads.take(chosen)
    positives = job.bits.take(chosen).view(job.held)
    scores, sums = tabulate(positives, np.ones(len(chosen), bool), weights, job.lower_is_positive)
    edges = np.empty(len(scores) + 3, np.uint64)
    rare.list_edges(frozen(scores, job.bits.dtype), job.code, edges)
    grid = rare.grid_over(edges[1:-2])
    earlier = np.zeros(int(grid.extent[3]) + 1, np.uint32)
    rare.count_earlier(edges[1:-2], *grid, earlier)

    def count(rows: slice) -> Array:
        weights = part(job.loads, rows)
        masses = np.zeros(2 * len(edges), np.uint32 if weights is None else float)
        rare.count_negatives(job.bits[rows], job.is_positive[rows], weights, job.code, edges, *grid, earlier, masses)
        return masses

    # Each task has its own masses, so with many positives there are few tasks.
    size = min(max(TASK_ROWS, len(job.bits) // 64, 8 * len(edges)), 1 << 31)
    positive, negative = np.zeros((2, 2 * len(edges) - 1))
    positive[2:-3:2] = sums[0]
    for masses in threads.run(count, threads.slices(len(job.bits), size)):
        negative += masses[:-1]
    totals = float(sums[0].sum()), float(negative.sum())
    return *fold_cells(positive, negative, _NOTHING, totals), *totals


def _count_few_values(job: Job, sample: Array) -> Cells | None:
    repeats = sample[1:] == sample[:-1]
    if np.count_nonzero(~repeats[1:] & ~repeats[:-1]) > MOST_SEEN_ONCE * len(sample):
        return None
    too_many = False

    def count(rows: slice) -> tuple[Array, FloatArray]:
        nonlocal too_many
        values = np.empty(0 if too_many else hashing.MOST_VALUES, job.bits.dtype)
        masses, squares = np.zeros((2, 2 * len(values)))
        weights = part(job.loads, rows)
        found = hashing.count_values(job.bits[rows], job.is_positive[rows], weights, values, masses, squares)
        too_many |= found < 0
        kept = [masses] if weights is None else [masses, squares]
        return values[:found], np.array([sums[start::2][:found] for sums in kept for start in (1, 0)])

    values, sums = zip(*threads.run(count, threads.slices(len(job.bits), 4 * TASK_ROWS)), strict=True)
    if too_many:
        return None
    return plain.add_up(job.scores_of(np.concatenate(values)), np.hstack(sums), job.lower_is_positive)
