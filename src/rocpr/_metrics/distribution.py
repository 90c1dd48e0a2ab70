"""Metrics of how the two classes' scores are distributed: their separation, calibration and histograms."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocpr import measures
from rocpr._base.errors import InputError
from rocpr._base.types import FloatArray, Threshold
from rocpr._table import points
from rocpr._table.counts import Chunk, Table, in_type_of, remembered

MOST_BINS = 1_000_000
_Loss = Callable[[FloatArray], FloatArray]


def ks(table: Table) -> Any:
    """The greatest gap between the two classes' cumulative distributions."""
    return np.max(table.condensed().map(lambda chunk: np.abs(chunk.tpr - chunk.fpr).max(axis=0)), axis=0)


def equal_error_rate(table: Table) -> Any:
    """The false positive rate where the ROC curve makes it equal to the false negative rate."""
    return measures.lookup("fpr")(points.interpolate(table, 1.0, 1.0, 1.0))


def break_even(table: Table) -> Any:
    """Precision, which there equals recall, when as many rows are flagged as are positive."""
    prevalence = table.prevalence
    return measures.lookup("recall")(points.interpolate(table, prevalence, 1 - prevalence, prevalence))


@remembered
def score_range(table: Table) -> tuple[Threshold, Threshold]:
    """The least and the greatest score."""
    ends = table.map(lambda chunk: (chunk.scores[0].item(), chunk.scores[-1].item()))
    return min(ends[0][0], ends[-1][1]), max(ends[0][0], ends[-1][1])


def holds_probabilities(table: Table) -> bool:
    """Whether the scores can be read as the probability of being positive."""
    least, greatest = score_range(table)
    return least >= 0 and greatest <= 1 and not table.weighting.lower_is_positive


def require_probabilities(table: Table, purpose: str) -> None:
    if not holds_probabilities(table):
        least, greatest = score_range(table)
        is_reversed = table.weighting.lower_is_positive
        fault = "lower scores mean positive" if is_reversed else f"the scores run from {least} to {greatest}"
        raise InputError(f"{purpose} needs scores that are probabilities of being positive, but {fault}.")


def _mean_loss(table: Table, purpose: str, loss_if_positive: _Loss, loss_if_negative: _Loss) -> Any:
    require_probabilities(table, purpose)

    def added(chunk: Chunk) -> list[FloatArray]:
        scores = chunk.scores.astype(float, copy=False)
        scores = scores.reshape(scores.shape + (1,) * (chunk.positive.ndim - scores.ndim))
        sums = []
        for masses, loss in ((chunk.positive, loss_if_positive), (chunk.negative, loss_if_negative)):
            with np.errstate(divide="ignore", invalid="ignore"):
                total = (masses * loss(scores)).sum(axis=0)
                # An infinite loss where a class has no mass is no loss.
                sums.append(np.nansum(masses * loss(scores), axis=0) if np.isnan(total).any() else total)
        return sums

    positive, negative = table.sum(added)
    share, totals = table.prevalence, table.totals
    return share * positive / totals.positive + (1 - share) * negative / totals.negative


def brier(table: Table) -> Any:
    """The mean squared gap between the probability and the outcome."""
    return _mean_loss(table, "the Brier score", lambda p: (1 - p) ** 2, lambda p: p * p)


def log_loss(table: Table) -> Any:
    """The mean negative natural logarithm of the probability given to what happened. Nothing is clipped."""
    return _mean_loss(table, "log loss", lambda p: -np.log(p), lambda p: -np.log1p(-p))


def entropy(prevalence: float) -> float:
    """The log loss of always predicting the prevalence."""
    return -sum(share * math.log(share) for share in (prevalence, 1 - prevalence) if share > 0)


@dataclass(frozen=True, eq=False)
class Histogram:
    """Each class's count between neighbouring `edges`. The outer bins also hold whatever lies beyond them."""

    edges: FloatArray
    positives: FloatArray
    negatives: FloatArray


def histogram(table: Table, bins: int | ArrayLike = 30) -> Histogram:
    """`bins` is a number of equal bins over the finite scores, or the bins' edges."""
    edges = _even_edges(table, bins) if isinstance(bins, int | np.integer) else np.asarray(bins, float)
    if edges.ndim != 1 or len(edges) < 2 or not (edges[1:] >= edges[:-1]).all():
        raise InputError(f"bins must be a number from 1 to {MOST_BINS:,}, or two or more rising edges, not {bins!r}.")

    def binned(chunk: Chunk) -> FloatArray:
        rising = slice(None, None, 1 if chunk.weighting.lower_is_positive else -1)
        inner = chunk.scores[rising].astype(float).searchsorted(in_type_of(chunk.scores, edges[1:-1]))
        cuts = np.concatenate([[0], inner, [len(chunk.scores)]])
        used = cuts[1:] > cuts[:-1]
        sums = np.zeros((2, len(edges) - 1))
        sums[:, used] = np.add.reduceat(chunk.sums[:2, rising], cuts[:-1][used], axis=1)
        return sums

    positives, negatives = table.sum(binned)
    return Histogram(edges, positives * table.factors.positive, negatives * table.factors.negative)


def _even_edges(table: Table, bins: int | np.integer) -> FloatArray:
    def finite_ends(chunk: Chunk) -> list[float]:
        return [score for score in map(float, [*chunk.scores[:2], *chunk.scores[-2:]]) if math.isfinite(score)]

    ends = [score for part in table.map(finite_ends) for score in part] or [0.0]
    least, greatest = (min(ends), max(ends)) if min(ends) < max(ends) else (ends[0] - 0.5, ends[0] + 0.5)
    along = np.linspace(0, 1, bins + 1 if 0 < bins <= MOST_BINS else 0)
    return np.maximum.accumulate(least * (1 - along) + greatest * along)
