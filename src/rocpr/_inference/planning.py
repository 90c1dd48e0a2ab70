"""Planning a study: the binormal model, power and sample size."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from rocpr._base.errors import InputError, option, unknown
from rocpr._inference.variance import critical_value, upper_tail
from rocpr._inputs.masses import check_share
from rocpr._table import curves
from rocpr._table.counts import Table
from rocpr._table.curves import Curve


@dataclass(frozen=True)
class Binormal:
    """A smooth ROC curve: probit(specificity) = intercept + slope * probit(sensitivity)."""

    intercept: float
    slope: float

    @property
    def roc_auc(self) -> float:
        return NormalDist().cdf(self.intercept / math.hypot(1, self.slope))

    def curve(self, points: int = 201) -> Curve:
        """The smooth curve. Its points are no real thresholds, so `thresholds` are NaN."""
        from scipy.special import ndtr, ndtri

        recall = np.sin(np.linspace(0, np.pi / 2, points)) ** 2
        fpr = ndtr(-self.intercept - self.slope * ndtri(recall))
        return Curve(fpr, recall, np.full(points, np.nan), "fpr", "recall")


def binormal(table: Table) -> Binormal:
    """Least squares through every point of the ROC curve that is off its edges."""
    from scipy.special import ndtri

    roc = curves.curve(table, "recall", "specificity")
    x, y = ndtri(roc.x), ndtri(roc.y)
    inside = np.isfinite(x) & np.isfinite(y)
    if np.count_nonzero(inside) < 2 or np.ptp(x[inside]) == 0 or np.ptp(y[inside]) == 0:
        raise InputError("the ROC curve has too few points off its edges to be smoothed. Use the curve as it is.")
    slope, intercept = np.polyfit(x[inside], y[inside], 1)
    return Binormal(float(intercept), float(slope))


class SampleSize(NamedTuple):
    """How many of each class a study needs. Round them up."""

    positives: float
    negatives: float


class Study(NamedTuple):
    """An effect to be found, and the variance of its estimate from one positive with its share of negatives."""

    effect: float
    null_variance: float
    variance: float
    negatives_per_positive: float

    @classmethod
    def of_one_curve(cls, roc_auc: float, negatives_per_positive: float) -> "Study":
        """Obuchowski's (1994) variance for a binormal curve, with her constants as published."""
        if not 0.5 < roc_auc < 1:
            raise InputError(f"the expected ROC AUC must lie between 0.5 and 1, but is {roc_auc!r}.")
        ratio = _above_zero(negatives_per_positive, "negatives_per_positive")

        def variance(area: float) -> float:
            square = (1.414 * NormalDist().inv_cdf(area)) ** 2
            return 0.0099 * math.exp(-square / 2) * (5 * square + 8 + (square + 8) / ratio)

        return cls(roc_auc - 0.5, variance(0.5), variance(roc_auc), ratio)

    def power(self, positives: float, alpha: float, alternative: str) -> float:
        signal = math.sqrt(_above_zero(positives, "positives")) * abs(self.effect)
        return upper_tail(
            (_critical(alpha, alternative) * math.sqrt(self.null_variance) - signal) / math.sqrt(self.variance)
        )

    def sample_size(self, power: float, alpha: float, alternative: str) -> SampleSize:
        if check_share(power, "power", 0.9) <= alpha:
            raise InputError(f"power must be above alpha, as in {option('power', 0.9)}, but is {power}.")
        reach = _critical(alpha, alternative) * math.sqrt(self.null_variance)
        positives = ((reach + NormalDist().inv_cdf(power) * math.sqrt(self.variance)) / self.effect) ** 2
        return SampleSize(positives, positives * self.negatives_per_positive)


def power(
    roc_auc: float, *, positives: float, negatives: float, alpha: float = 0.05, alternative: str = "two-sided"
) -> float:
    """The chance that a study of this size shows a model with this ROC AUC to have skill (Obuchowski 1994).

    >>> round(power(0.73, positives=30, negatives=51), 3)
    0.952
    """
    ratio = _above_zero(negatives, "negatives") / _above_zero(positives, "positives")
    return Study.of_one_curve(roc_auc, ratio).power(positives, alpha, alternative)


def sample_size(
    roc_auc: float,
    *,
    power: float = 0.8,
    negatives_per_positive: float = 1.0,
    alpha: float = 0.05,
    alternative: str = "two-sided",
) -> SampleSize:
    """How many rows show, with this `power`, that a model with this ROC AUC has skill (Obuchowski 1994).

    >>> [math.ceil(size) for size in sample_size(0.73, power=0.95, negatives_per_positive=1.7)]
    [30, 51]
    """
    return Study.of_one_curve(roc_auc, negatives_per_positive).sample_size(power, alpha, alternative)


def _critical(alpha: float, alternative: str) -> float:
    if alternative not in ("two-sided", "one-sided"):
        raise unknown("alternative", alternative, ["two-sided", "one-sided"])
    return critical_value(1 - check_share(alpha, "alpha", 0.05) * (1 if alternative == "two-sided" else 2))


def _above_zero(value: Any, name: str) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be above zero, but is {value!r}.")
    return float(value)
