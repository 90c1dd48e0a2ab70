"""The way in to ordering scores, and the choice between NumPy and the kernels.

Loading the kernels takes about half a second, so a process uses NumPy until it has ordered enough rows, in
one call or in many, for that to pay. Both routes give the same cells.
"""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from rocpr.kernels import plain, threads
from rocpr.kernels.plain import Cells
from rocpr.results import Array, BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from rocpr.kernels.compiled import Job

WORTH_LOADING = 2_000_000
_ROWS_A_CALL_COSTS = 3_000

_job: "type[Job] | None" = None
_rows_ordered = 0


def _load() -> "type[Job]":
    global _job
    from rocpr.kernels.compiled import Job

    _job = Job
    return Job


def _kernels_for(scores: Array) -> "type[Job] | None":
    global _rows_ordered
    rows = len(scores)
    if rows == 0 or scores.itemsize > 8:
        return None
    if _job is None:
        _rows_ordered += rows + _ROWS_A_CALL_COSTS
        return _load() if _rows_ordered > WORTH_LOADING else None
    return _job


@contextlib.contextmanager
def loading_meanwhile(rows: int) -> Iterator[None]:
    """If ordering this many rows will need the kernels, load them while the block, such as reading a file, runs."""
    if _job is not None or rows <= WORTH_LOADING:
        yield
        return
    with ThreadPoolExecutor(1) as loader:
        loader.submit(lambda: _load()(np.zeros(1), np.zeros(1, bool), None, False).sample())
        yield


def warm_up() -> None:
    """Load the compiled kernels for float64 scores now, compiling them if this is the first time ever.

    Without this, a process loads them once it has ordered about two million rows. Call it when a server
    starts, before a benchmark, or while building a container image.
    """
    job = _load()
    for rows in (2, 200_000):
        scores = np.arange(rows, dtype=float)
        for one_in in (2, 100):
            job(scores, scores % one_in == 0, None, False).fold()
        job(scores, scores % 2 == 0, None, False).tabulate()


def tabulate(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Cells:
    """Each distinct score with the mass of each class at it. Weights must be above zero."""
    if job := _kernels_for(scores):
        return job(scores, is_positive, weights, lower_is_positive).tabulate()
    return plain.tabulate(scores, is_positive, weights, lower_is_positive)


def fold(
    scores: Array,
    is_positive: BoolArray,
    weights: FloatArray | None,
    lower_is_positive: bool,
) -> tuple[int, int, int, float, float] | Cells:
    """The fixed-point sums behind both areas, without keeping the cells; or the cells, where quicker."""
    if job := _kernels_for(scores):
        return job(scores, is_positive, weights, lower_is_positive).fold()
    return plain.tabulate(scores, is_positive, weights, lower_is_positive)


def rank(scores: Array, lower_is_positive: bool) -> tuple[Array, IntArray]:
    """The distinct scores, the most suspect first, and each row's place among them."""
    if job := _kernels_for(scores):
        row_numbers = np.arange(len(scores), dtype=float)
        return job(scores, np.zeros(len(scores), bool), row_numbers, lower_is_positive).rank()
    return plain.rank(scores, lower_is_positive)


def merge(parts: list[Cells], lower_is_positive: bool) -> Cells:
    """Add tables of cells together."""
    scores, places = rank(np.concatenate([part.scores for part in parts]), lower_is_positive)

    def add(row: int) -> Array:
        return np.bincount(places, np.concatenate([part.sums[row] for part in parts]), len(scores))

    return Cells(scores, np.array(threads.run(add, range(len(parts[0].sums))), float))
