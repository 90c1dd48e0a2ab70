"""Tests of whether models differ: paired, unpaired and joint."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.types import Difference, Estimate, FloatArray, JointTest, Numbers
from rocpr._inference import bounds, engine, variance
from rocpr._inference.estimand import Estimand, JointBootstrap
from rocpr._inference.options import IntervalOptions
from rocpr._inference.variance import critical_value, upper_tail
from rocpr._metrics.registry import Metric

SAME_RANKING = "the two models rank the rows identically, so there is no difference to test"


def paired(first: Estimand, second: Estimand, options: IntervalOptions) -> Difference:
    """First minus second, on the same rows."""
    metric, gap = first.metric, first.minus(second)
    alternative, null = options.hypothesis(metric)
    method = options.method_among(("wald", "delong", *engine.FROM_DRAWS), "wald")
    own, other = _comparable([first, second])
    blank, *_, percentiles = engine.sampling(gap, own - other, method, options)
    if blank.se <= 1e-13 * abs(own):
        if own == other and _rank_alike(first, second):
            pvalue = 1.0 if null == 0 else float((alternative == "greater") != (null < 0))
            same = replace(blank, low=0.0, high=0.0, se=0.0, note=SAME_RANKING)
            return Difference(**vars(same), statistic=0.0, pvalue=pvalue, alternative=alternative, null=null)
        return _without_variation(blank, metric, first.fewest_rows(), alternative, null)
    if percentiles is None:
        blank = replace(blank, se=math.hypot(blank.se, first.downsampling_bias(), second.downsampling_bias()))
    result = _tested(blank, metric, alternative, null, np.inf if method == "delong" else gap.degrees_of_freedom)
    return _with_ends(result, metric, *percentiles(_both_sides(blank.level, alternative))) if percentiles else result


def unpaired(first: Estimand, second: Estimand, options: IntervalOptions) -> Difference:
    """First minus second, on separate samples: Welch's t, or the normal distribution with method "wald"."""
    metric, both = first.metric, (first, second)
    alternative, null = options.hypothesis(metric)
    method = options.method_among(("delong", "wald", "bootstrap"), "delong")
    how = replace(options, method="bootstrap" if method == "bootstrap" else "wald")
    one, other = (engine.estimate(each, replace(how, seed=2 * how.seed + k)) for k, each in enumerate(both))
    if one.se or other.se:  # one sample that shows no variation is not certain: its own interval says how unsure
        critical = critical_value(options.level)
        one, other = (replace(x, se=x.se or max(x.value - x.low, x.high - x.value) / critical) for x in (one, other))
    se = math.hypot(one.se, other.se)
    named = "welch" if method == "delong" else method
    blank = Estimate(one.value - other.value, math.nan, math.nan, se, options.level, named)
    if se == 0:
        return _without_variation(blank, metric, min(each.fewest_rows() for each in both), alternative, null)
    blank = replace(blank, se=math.hypot(se, first.downsampling_bias(), second.downsampling_bias()))
    uncertainty = sum(
        (found.se / se) ** 4 / min(each.terms[0].sample.independent_units - 1, each.degrees_of_freedom)
        for found, each in ((one, first), (other, second))
    )
    return _tested(blank, metric, alternative, null, np.inf if method == "wald" else 1 / uncertainty)


def joint(estimands: Sequence[Estimand], options: IntervalOptions) -> JointTest:
    """Wald's test that all are equal (DeLong et al. 1988). With few clusters, Hotelling's."""
    from scipy.special import chdtrc, fdtrc

    first, *others = estimands
    own, *values = _comparable(estimands)
    gaps = np.subtract(values, own)
    if first.metric.influence is not None:
        base = first.influence()
        spread = variance.covariance(first.rows, [estimand.influence() - base for estimand in others], first.strata)
    else:
        together = JointBootstrap(estimands)
        draws = together.resampler.run(together.values, options.resamples, options.seed)
        draws = draws[:, np.isfinite(draws).all(axis=0)]
        spread = np.atleast_2d(np.cov(draws[1:] - draws[0]))
    variances, directions = np.linalg.eigh(spread)
    varies = variances > max(1e-10 * variances.max(), (1e-13 * own) ** 2)
    along = gaps @ directions
    base_fall, *falls = (estimand.downsampling_bias() ** 2 for estimand in estimands)
    if (np.abs(along[~varies]) > 1e-6 * np.abs(gaps).max()).any():
        raise InputError(
            "these models differ in a way that does not vary between the rows, so there are too few for a joint test."
        )
    along, directions, rank = along[varies], directions[:, varies], int(varies.sum())
    statistic = float(along @ np.linalg.solve(directions.T @ (spread + np.diag(falls) + base_fall) @ directions, along))
    freedom = first.degrees_of_freedom
    if rank == 0:
        return JointTest(0.0, 1.0, 0)
    if freedom == np.inf:
        return JointTest(statistic, float(chdtrc(rank, statistic)), rank)
    left = max(freedom - rank + 1, 1)
    return JointTest(statistic, float(fdtrc(rank, left, statistic * left / (freedom * rank))), rank)


def holm(pvalues: Sequence[float]) -> FloatArray:
    """P-values adjusted so that the chance of any false finding among them stays within the level (Holm 1979).

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(pvalues)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(pvalues, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _comparable(estimands: Sequence[Estimand]) -> list[float]:
    """Each estimand's value, provided that the rows are enough for a test and every value is finite."""
    first = estimands[0]
    first.require_enough()
    values = [estimand.value() for estimand in estimands]
    if not all(map(math.isfinite, values)):
        raise InputError(
            f"{first.metric.title} is undefined or infinite for one of the models, so they cannot be compared."
        )
    return values


def _rank_alike(first: Estimand, second: Estimand) -> bool:
    pairs = zip(first.terms, second.terms, strict=True)
    return first.metric.threshold is None and all(np.array_equal(a.sample.ranks, b.sample.ranks) for a, b in pairs)


def _both_sides(level: float, alternative: str) -> float:
    """The level of the two-sided interval whose one end is the bound that is wanted."""
    if alternative != "two-sided" and level <= 0.5:
        raise InputError(f"a one-sided test needs a level above 0.5, not {level}.")
    return level if alternative == "two-sided" else 2 * level - 1


def _with_ends(result: Difference, metric: Metric, low: Numbers, high: Numbers) -> Difference:
    widest = metric.bounds[1] - metric.bounds[0]
    low = -widest if result.alternative == "less" else max(float(low), -widest)
    return replace(result, low=low, high=widest if result.alternative == "greater" else min(float(high), widest))


def _tested(blank: Estimate, metric: Metric, alternative: str, null: float, freedom: float) -> Difference:
    statistic = (blank.value - null) / blank.se
    tail = upper_tail({"greater": statistic, "less": -statistic}.get(alternative, abs(statistic)), freedom)
    result = Difference(
        **vars(blank),
        statistic=statistic,
        pvalue=2 * tail if alternative == "two-sided" else tail,
        alternative=alternative,
        null=null,
        degrees_of_freedom=freedom,
    )
    reach = critical_value(_both_sides(blank.level, alternative), freedom) * blank.se
    return _with_ends(result, metric, blank.value - reach, blank.value + reach)


def _without_variation(blank: Estimate, metric: Metric, rows: float, alternative: str, null: float) -> Difference:
    """The interval of `bounds.zero_variance_interval`, and the p-value at which it just reaches the null."""
    widest, value = metric.bounds[1] - metric.bounds[0], blank.value
    if math.isinf(widest):
        raise InputError(f"the difference in {metric.title} does not vary in these rows, so it has no interval.")
    towards = {"greater": -widest, "less": widest}.get(alternative, math.copysign(widest, null - value))
    contrary = min(max((value - null) / (value - towards), 0), 1) if value != towards else 0
    pvalue = min((1 - contrary) ** rows * (2 if alternative == "two-sided" else 1), 1.0)
    blank = replace(blank, se=0.0, note=engine.NO_VARIATION)
    statistic = 0.0 if value == null else math.nan
    result = Difference(**vars(blank), statistic=statistic, pvalue=pvalue, alternative=alternative, null=null)
    return _with_ends(
        result,
        metric,
        *bounds.zero_variance_interval(value, rows, _both_sides(blank.level, alternative), (-widest, widest)),
    )
