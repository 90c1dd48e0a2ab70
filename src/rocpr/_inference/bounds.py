"""From a value and its variance, or from resamples, to the two ends of an interval."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rocpr._base.types import FloatArray, Masses, Numbers
from rocpr._metrics.registry import Metric

Ends = tuple[Numbers, Numbers]
"""The low and the high end of an interval, or of each of many."""

PRIOR_ROWS = 5
"""How many rows' worth of trust a typical variance gets beside the observed one. Set by the coverage study."""


_MOST_PULL = 6


def wald(value: Numbers, se: Numbers, critical: Numbers, limits: tuple[float, float]) -> Ends:
    return np.clip(value - critical * se, *limits), np.clip(value + critical * se, *limits)


def logit(value: Numbers, se: Numbers, critical: Numbers, limits: tuple[float, float]) -> Ends:
    """Symmetric on the log odds of the value's place within `limits`, or on its logarithm if it has no top."""
    floor, top = limits
    with np.errstate(all="ignore"):
        if floor == -np.inf:
            return wald(value, se, critical, limits)
        rise = np.subtract(value, floor)
        if top == np.inf:
            return floor + rise * np.exp(-critical * se / rise), floor + rise * np.exp(critical * se / rise)
        odds_against = (top - value) / rise
        widening = np.exp(np.minimum(critical * se * (top - floor) / (rise * (top - value)), 700))
        return floor + (top - floor) / (1 + odds_against * widening), floor + (top - floor) / (
            1 + odds_against / widening
        )


def shrunk_variance(metric: Metric, value: Numbers, parts: Masses, sizes: Masses) -> Numbers:
    """A variance from few rows, drawn towards the one that is typical of this value.

    A small sample that happens to hold no badly ranked positive gives both too high a value and too low a
    variance. Typical variances are Newcombe's (2006) for ROC AUC, and binomial for the rest (Boyd et al. 2013).
    """
    floor, top = metric.bounds
    share = (value - floor) / (top - floor)
    binomial = share * (1 - share) * (top - floor) ** 2
    if metric.kind == "concordance" and metric.reach == (1, 1):
        per_row = binomial * ((1 - share) / (2 - share) + share / (1 + share)) / 2
        shrunk = [
            (size * part + PRIOR_ROWS * per_row / size) / (size + PRIOR_ROWS)
            for part, size in zip(parts, sizes, strict=True)
        ]
        return np.asarray(shrunk[0] + shrunk[1])
    size = sizes[0] if metric.reach == (1, 1) else rows_behind(metric, sizes)
    observed, trust = parts[0] + parts[1], PRIOR_ROWS / (size + PRIOR_ROWS)
    # Near no skill the binomial variance is far too large, so its pull is limited.
    return np.asarray((1 - trust) * observed + trust * np.minimum(binomial / size, _MOST_PULL * observed))


def rows_behind(metric: Metric, sizes: Masses) -> Numbers:
    rarer = np.minimum(sizes.positive * metric.reach[0], sizes.negative * metric.reach[1])
    return np.asarray(sum(sizes) if metric.kind == "row mean" else rarer)


def zero_variance_interval(value: Numbers, rows: Numbers, level: float, limits: tuple[float, float]) -> Ends:
    """For a sample that shows no variation: allow for the largest share of contrary rows that it could have missed.

    For a ROC AUC of 1 this is exact and assumes nothing: `rows` disjoint pairs are all in order with
    probability at most AUC ** rows.
    """
    missed = 1 - ((1 - level) / 2) ** (1 / rows)
    return value - missed * (value - limits[0]), value + missed * (limits[1] - value)


def wilson(share: Numbers, size: Numbers, critical: float) -> Ends:
    pull = critical**2 / size
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return np.where(share > 0, low, 0.0), np.where(share < 1, high, 1.0)


def clopper_pearson(share: float, size: float, level: float) -> Ends:
    from scipy.special import betaincinv

    part, rest, tail = share * size, (1 - share) * size, (1 - level) / 2
    low = float(betaincinv(part, rest + 1, tail)) if share > 0 else 0.0
    return low, float(betaincinv(part + 1, rest, 1 - tail)) if share < 1 else 1.0


def percentiles(draws: FloatArray, shares: list[float]) -> Ends:
    # Interpolating next to an infinite draw would give NaN.
    low, high = np.quantile(draws, shares, method="linear" if np.isfinite(draws).all() else "nearest")
    return low, high


def bca_shares(draws: FloatArray, value: float, acceleration: float) -> Callable[[float], float]:
    """Which percentile of the draws stands for each nominal one, given their bias and skew (Efron 1987)."""
    normal = NormalDist()
    is_tied = np.isclose(draws, value, rtol=1e-12, atol=0)
    below = (np.count_nonzero((draws < value) & ~is_tied) + np.count_nonzero(is_tied) / 2) / len(draws)
    bias = normal.inv_cdf(min(max(below, 0.5 / len(draws)), 1 - 0.5 / len(draws)))

    def share(nominal: float) -> float:
        shifted = bias + normal.inv_cdf(nominal)
        return normal.cdf(bias + shifted / max(1 - acceleration * shifted, 1e-9))

    return share
