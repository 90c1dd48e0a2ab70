"""Tests of whether models differ: paired, unpaired and joint."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from numbers import Real
from typing import Literal, TypedDict, get_args

import numpy as np

from rocpr._base.errors import InputError, option, unknown
from rocpr._base.types import Difference, Estimate, FloatArray, JointTest
from rocpr._inference import bounds, downsampling, engine, variance
from rocpr._inference.bootstrap import check_draws
from rocpr._inference.engine import RESAMPLES
from rocpr._inference.estimand import Estimand, JointBootstrap
from rocpr._inference.variance import ScoredSample, critical_value, upper_tail
from rocpr._inputs.masses import check_share
from rocpr._metrics.registry import Metric
from rocpr._table.counts import CountTable

Alternative = Literal["two-sided", "greater", "less"]
Method = Literal["wald", "delong", "bootstrap", "bca"]

SAME_RANKING = "the two models rank the rows identically, so there is no difference to test"


class HowToTest(TypedDict, total=False):
    """How to test a difference; see `Comparison.difference`."""

    alternative: Alternative | None
    margin: float | None
    level: float
    method: Method | None
    resamples: int
    seed: int


def hypothesis(metric: Metric, alternative: Alternative | None, margin: float | None) -> tuple[Alternative, float]:
    """The alternative, and the difference under the null. A margin asks whether the first is not worse by it."""
    if alternative is not None and alternative not in get_args(Alternative):
        raise unknown("alternative", alternative, get_args(Alternative))
    if margin is None:
        return alternative or "two-sided", 0.0
    if not isinstance(margin, Real) or not 0 <= margin < math.inf:
        raise InputError(f"a margin must be zero or more, as in {option('margin', 0.01)}, but is {margin!r}.")
    if alternative == "two-sided":
        raise InputError(f"a test against a margin is one-sided. Leave out {option('alternative')}.")
    if metric.better is None:
        raise InputError(f"{metric.display} is neither better high nor better low, so a margin has no direction.")
    if metric.better == "higher":
        return alternative or "greater", -float(margin) + 0.0
    return alternative or "less", float(margin)


def paired(
    first: Estimand,
    second: Estimand,
    *,
    alternative: Alternative | None = None,
    margin: float | None = None,
    level: float = 0.95,
    method: Method | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Difference:
    """First minus second, on the same rows."""
    alternative, null = hypothesis(first.metric, alternative, margin)
    level = check_share(level, "level", 0.95)
    check_draws(resamples, seed)
    method = engine.check_method(method or "wald", get_args(Method))
    own, other = _comparable([first, second])
    value = own - other
    blank = Estimate(value, math.nan, math.nan, math.nan, level, method)
    if method in ("bootstrap", "bca") or not first.is_analytic:
        together = JointBootstrap([first, second])

        def gap(tables: list[CountTable]) -> FloatArray:
            return np.subtract(*together.values(tables))  # type: ignore[no-any-return]

        blank, draws = engine.resampled(blank, together.resampler, gap, resamples, seed)
    else:
        spread = variance.covariance(first.rows, [first.influence() - second.influence()], first.strata)[0, 0]
        blank = replace(blank, se=math.sqrt(max(spread, 0)))

    if blank.se <= 1e-13 * abs(own):
        if value == 0 and _rank_alike(first, second):
            pvalue = 1.0 if null == 0 else float((alternative == "greater") != (null < 0))
            same = replace(blank, low=0.0, high=0.0, se=0.0, note=SAME_RANKING)
            return Difference(**asdict(same), statistic=0.0, pvalue=pvalue, alternative=alternative, null=null)
        return _without_variation(blank, first.metric, first.fewest_rows(), alternative, null)
    if method in ("wald", "delong"):
        blank = replace(blank, se=math.hypot(blank.se, first.downsampling_bias(), second.downsampling_bias()))
    result = _tested(blank, first.metric, alternative, null, np.inf if method == "delong" else first.degrees_of_freedom)
    if method in ("bootstrap", "bca"):
        two_sided = replace(blank, level=_both_sides(level, alternative))
        ends = engine.from_draws(two_sided, draws, together.resampler, gap, seed)
        return _with_ends(result, first.metric, ends.low, ends.high)
    return result


def unpaired(
    first: ScoredSample,
    second: ScoredSample,
    metric: Metric,
    *,
    alternative: Alternative | None = None,
    margin: float | None = None,
    level: float = 0.95,
    method: Method | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Difference:
    """First minus second, on separate samples: Welch's t, or the normal distribution with method "wald"."""
    alternative, null = hypothesis(metric, alternative, margin)
    chosen = engine.check_method(method or "delong", ("delong", "wald", "bootstrap"))
    how: engine.Method = "bootstrap" if chosen == "bootstrap" else "wald"
    one, other = (
        engine.estimate(sample, metric, method=how, level=level, resamples=resamples, seed=2 * seed + k)
        for k, sample in enumerate((first, second))
    )
    se = math.hypot(one.se, other.se)
    blank = Estimate(one.value - other.value, math.nan, math.nan, se, level, "welch" if chosen == "delong" else chosen)
    if se == 0:
        rows = min(bounds.rows_behind(metric, sample.effective_sizes) for sample in (first, second))
        return _without_variation(blank, metric, rows, alternative, null)
    falls = (
        downsampling.downsampling_bias(sample.table, metric, downsampling.IN_DIFFERENCES) for sample in (first, second)
    )
    blank = replace(blank, se=math.hypot(se, *falls))
    uncertainty = sum(
        (each.se / se) ** 4 / min(sample.independent_units - 1, sample.degrees_of_freedom)
        for each, sample in ((one, first), (other, second))
    )
    return _tested(blank, metric, alternative, null, np.inf if chosen == "wald" else 1 / uncertainty)


def joint(estimands: Sequence[Estimand], *, resamples: int = RESAMPLES, seed: int = 0) -> JointTest:
    """Wald's test that all are equal (DeLong et al. 1988). With few clusters, Hotelling's."""
    from scipy.special import chdtrc, fdtrc

    first, *others = estimands
    own, *values = _comparable(estimands)
    gaps = np.subtract(values, own)
    if first.is_analytic:
        base = first.influence()
        spread = variance.covariance(first.rows, [estimand.influence() - base for estimand in others], first.strata)
    else:
        together = JointBootstrap(estimands)
        draws = together.resampler.run(together.values, resamples, seed)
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
    """Each blend's value, provided that the rows are enough for a test and every value is finite."""
    first = estimands[0]
    first.require_enough()
    values = [estimand.value() for estimand in estimands]
    if not all(map(math.isfinite, values)):
        raise InputError(
            f"{first.metric.display} is undefined or infinite for one of the models, so they cannot be compared."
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


def _with_ends(result: Difference, metric: Metric, low: float, high: float) -> Difference:
    widest = metric.bounds[1] - metric.bounds[0]
    low = -widest if result.alternative == "less" else max(float(low), -widest)
    return replace(result, low=low, high=widest if result.alternative == "greater" else min(float(high), widest))


def _tested(blank: Estimate, metric: Metric, alternative: str, null: float, freedom: float) -> Difference:
    statistic = (blank.value - null) / blank.se
    tail = upper_tail({"greater": statistic, "less": -statistic}.get(alternative, abs(statistic)), freedom)
    result = Difference(
        **asdict(blank),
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
        raise InputError(f"the difference in {metric.display} does not vary in these rows, so it has no interval.")
    towards = {"greater": -widest, "less": widest}.get(alternative, math.copysign(widest, null - value))
    contrary = min(max((value - null) / (value - towards), 0), 1) if value != towards else 0
    pvalue = min((1 - contrary) ** rows * (2 if alternative == "two-sided" else 1), 1.0)
    blank = replace(blank, se=0.0, note=engine.NO_VARIATION)
    statistic = 0.0 if value == null else math.nan
    result = Difference(**asdict(blank), statistic=statistic, pvalue=pvalue, alternative=alternative, null=null)
    return _with_ends(
        result,
        metric,
        *bounds.zero_variance_interval(value, rows, _both_sides(blank.level, alternative), (-widest, widest)),
    )
