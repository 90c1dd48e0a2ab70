"""Confidence bands for ROC and precision-recall curves.

Whatever the scores' distribution, the population shares that lie between a class's sorted scores are
Dirichlet-distributed. Drawing those shares gives curves that the population might have. Resampling would miss what
may lie beyond the sample's first and last rows, so each draw also gets half a row of each class at the two ends:
placed well for the upper bound, and badly for the lower.

Bands are found for one rate at fixed values of the other: recall for ROC, and for precision-recall the false
positive rate, which fixes precision.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rocpr import measures
from rocpr._base.errors import InputError, unknown
from rocpr._base.types import FloatArray
from rocpr._inference import at_threshold
from rocpr._inference.bootstrap import in_batches
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.masses import check_share
from rocpr._kernels.plain import Cells
from rocpr._metrics.registry import ROC_AUC
from rocpr._table.counts import Chunk, CountTable, ends_of_negative_runs, merged

_STEPS = 1000
"""Cells that move neither rate past a multiple of 1 / _STEPS are drawn as one."""


@dataclass(frozen=True, eq=False)
class Band:
    """A curve at fixed `x`, and the bounds that hold the population's curve: at each `x` alone, or at all at once."""

    x: FloatArray
    y: FloatArray
    low: FloatArray
    high: FloatArray
    x_name: str
    y_name: str
    level: float
    simultaneous: bool


def _rates(table: CountTable) -> FloatArray:
    """The false and true positive rates, from zero, as (2, points, tables)."""

    def rates(chunk: Chunk) -> tuple[Any, Any]:
        return chunk.fp / chunk.totals.negative, chunk.tp / chunk.totals.positive

    both = table.columns(rates, 2, lead=1).reshape(2, len(table) + 1, -1)
    both[:, 0] = 0
    return both


def rate_at(table: CountTable, x: FloatArray, by_fpr: bool) -> FloatArray:
    """Recall at each false positive rate, or the reverse, interpolated: the better value where there are several."""
    fpr, tpr = _rates(table)
    if by_fpr:
        return np.array([np.interp(x + 1e-13, *curve) for curve in zip(fpr.T, tpr.T, strict=True)]).T
    return np.array([np.interp(x - 1e-13, *curve) for curve in zip(tpr.T, fpr.T, strict=True)]).T


def band(
    sample: ScoredSample,
    kind: Literal["roc", "pr"],
    x: Any,
    simultaneous: bool,
    level: float,
    resamples: int,
    seed: int,
) -> Band:
    if kind not in ("roc", "pr"):
        raise unknown("kind of band", kind, ["roc", "pr"])
    level = check_share(level, "level", 0.95)
    x = np.linspace(0.01, 0.99, 99) if x is None else np.asarray(x, float)
    if x.ndim != 1 or not len(x) or not ((x > 0) & (x < 1)).all():
        raise InputError("a band's x must be one or more rates strictly between 0 and 1.")
    sample.require_enough()
    table, by_fpr = sample.table.in_memory("a band").condensed(), kind == "roc"
    effect = at_threshold.design_effect(sample, ROC_AUC, level)
    good, bad = _plausible_rates(table, x, by_fpr, effect, resamples, seed)
    rate, tail, sign = rate_at(table, x, by_fpr)[:, 0], (1 - level) / 2, 1 if by_fpr else -1
    best = sign * np.maximum(_upper_bound(sign * good, tail, simultaneous), sign * rate)
    worst = -sign * np.maximum(_upper_bound(-sign * bad, tail, simultaneous), -sign * rate)
    if by_fpr:
        return Band(x, rate, worst, best, "fpr", "recall", level, simultaneous)
    precision = measures.lookup("precision")
    y, low, high = (
        precision(table.flagging(x * table.totals.positive, fpr * table.totals.negative)) for fpr in (rate, worst, best)
    )
    return Band(x, y, low, high, "recall", "precision", level, simultaneous)


def _plausible_rates(
    table: CountTable, x: FloatArray, by_fpr: bool, effect: float, draws: int, seed: int
) -> FloatArray:
    """The rate at each `x` in each draw: with the added half rows placed well, and placed badly."""
    step = np.floor(_rates(table)[..., 0] * _STEPS).sum(axis=0)
    crosses = step[1:] != step[:-1]
    ends = ends_of_negative_runs(table.cells.sums[0]) & (crosses | np.append(crosses[1:], True))
    sums = merged(table.cells, ends).sums
    masses, squares = sums[:2], sums[-2:]
    usual_weight = effect * squares.sum(axis=1) / masses.sum(axis=1)
    weights = np.divide(effect * squares, masses, out=np.ones_like(masses), where=squares > 0)
    weighting = replace(table.weighting, weighted=False)

    def draw(generator: np.random.Generator, size: int) -> FloatArray:
        drawn = np.zeros((2, size, masses.shape[1] + 2))
        drawn[..., 1:-1] = generator.gamma((masses / weights)[:, None], weights[:, None], drawn[..., 1:-1].shape)
        halves = generator.gamma(0.5, usual_weight[:, None], (2, size))
        rates = []
        for places in ([0, -1], [-1, 0]):
            placed = drawn.copy()
            placed[[0, 1], :, places] = halves
            batch = CountTable(Cells(np.arange(placed.shape[2]), placed.transpose(0, 2, 1)), weighting)
            rates.append(rate_at(batch, x, by_fpr))
        return np.array(rates)

    return in_batches(draw, draws, seed, masses.shape[1])


def _upper_bound(draws: FloatArray, tail: float, simultaneous: bool) -> Any:
    """What all but `tail` of the draws stay under: at each x, or at every x at once (Besag et al. 1995)."""
    ordered, count = np.sort(draws, axis=1), draws.shape[1]
    above = int(tail * count)
    if simultaneous:
        as_high = [count - 1 - row.searchsorted(own) for row, own in zip(ordered, draws, strict=True)]
        above = min(above, int(np.quantile(np.min(as_high, axis=0), tail)))
    return ordered[:, count - 1 - above]
