"""The way in to ordering scores, and the choice between NumPy and the kernels.

Loading the kernels takes about half a second, so a process uses NumPy until it has ordered enough rows, in
one call or in many, for that to pay. Both routes give the same cells.
"""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import numpy as np

from rocpr._base.types import Array, BoolArray, FloatArray, IntArray
from rocpr._kernels import plain, threads
from rocpr._kernels.plain import Cells, Folded, Masses, Sums

WORTH_LOADING = 2_000_000
_ROWS_A_CALL_COSTS = 3_000

_kernels: ModuleType | None = None
"""The module `compiled`, once it is loaded."""
_is_unavailable = False
_rows_ordered = 0


def _load() -> ModuleType:
    """`compiled`; or `plain`, where Numba is switched off or cannot be imported."""
    global _kernels, _is_unavailable
    try:
        import numba

        _is_unavailable = bool(numba.config.DISABLE_JIT)
    except ImportError:
        _is_unavailable = True
    if _is_unavailable:
        return plain
    from rocpr._kernels import compiled

    _kernels = compiled
    return compiled


def _route(scores: Array) -> ModuleType:
    """`plain` or `compiled`, which have the same functions."""
    global _rows_ordered
    if len(scores) == 0 or scores.itemsize > 8 or _is_unavailable:
        return plain
    if _kernels is None:
        _rows_ordered += len(scores) + _ROWS_A_CALL_COSTS
        return _load() if _rows_ordered > WORTH_LOADING else plain
    return _kernels


@contextlib.contextmanager
def loading_meanwhile(rows: int) -> Iterator[None]:
    """If ordering this many rows will need the kernels, load them while the block, such as reading a file, runs."""
    if _kernels is not None or rows <= WORTH_LOADING:
        yield
        return
    with ThreadPoolExecutor(1) as loader:
        loader.submit(lambda: _load().running_sums(np.zeros(1), 0.0, False))
        yield


def warm_up() -> None:
    """Load the compiled kernels for float64 scores now, compiling them if this is the first time ever.

    Without this, a process loads them once it has ordered about two million rows. Call it when a server
    starts, before a benchmark, or while building a container image.
    """
    _load().running_sums(np.zeros(1), 0.0, False)
    for rows in (2, 500_000):
        scores = np.arange(rows, dtype=float)
        for one_in in (2, 100):
            fold(scores, scores % one_in == 0, None, False)
        tabulate(scores, scores % 2 == 0, None, False)


def tabulate(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Cells:
    """Each distinct score with the mass of each class at it. Weights must be above zero."""
    cells: Cells = _route(scores).tabulate(scores, is_positive, weights, lower_is_positive)
    return cells


def fold(scores: Array, is_positive: BoolArray, weights: FloatArray | None, lower_is_positive: bool) -> Folded | Cells:
    """The sums behind both areas, without keeping the cells; or the cells, where quicker."""
    work = plain.tabulate if (route := _route(scores)) is plain else route.fold
    folded: Folded | Cells = work(scores, is_positive, weights, lower_is_positive)
    return folded


def fold_cells(sums: FloatArray, above: Masses, totals: Masses) -> Sums | None:
    """What cells after the masses `above` add to those sums. None if the kernels are not loaded: it would not pay."""
    return None if _kernels is None else _kernels.fold_cells(sums[0], sums[1], above, totals)


def running_sums(values: FloatArray, start: float | FloatArray, backwards: bool = False) -> FloatArray:
    """`start`, plus each value and all before it along axis 0; or, `backwards`, all after it."""
    running: FloatArray = (_kernels if _kernels and values.ndim == 1 else plain).running_sums(values, start, backwards)
    return running


def rank(scores: Array, lower_is_positive: bool) -> tuple[Array, IntArray]:
    """The distinct scores, the most suspect first, and each row's rank among them."""
    distinct, ranks = _route(scores).rank(scores, lower_is_positive)
    return distinct, ranks


def merge(parts: list[Cells], lower_is_positive: bool) -> Cells:
    """Add tables of cells together."""
    scores, ranks = rank(np.concatenate([part.scores for part in parts]), lower_is_positive)

    def add(row: int) -> Array:
        return np.bincount(ranks, np.concatenate([part.sums[row] for part in parts]), len(scores))

    return Cells(scores, np.array(threads.run(add, range(len(parts[0].sums))), float))
