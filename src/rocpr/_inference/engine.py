"""The one interval engine: from any `Estimand` to its standard error and its interval."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np

from rocpr._base.errors import InputError, option
from rocpr._base.types import Estimate, FloatArray, Masses, PerClass
from rocpr._inference import at_threshold, bounds, downsampling, variance
from rocpr._inference.estimand import Estimand, JointBootstrap
from rocpr._inference.options import IntervalOptions, Method
from rocpr._inference.variance import ScoredSample, critical_value
from rocpr._metrics.registry import Metric
from rocpr._table.counts import CountTable, Table

FOR_MEANS = ("logit", "delong", "wald", "bootstrap", "bca")
FROM_DRAWS = ("bootstrap", "bca")
NO_VARIATION = (
    "the estimated variance is zero, as when the classes are perfectly separated or all scores are tied. "
    "That is not certainty, so the interval allows for contrary rows that a sample of this size could have missed"
)


class Sampling(NamedTuple):
    """How an estimand varies from sample to sample."""

    estimate: Estimate
    """Its value and standard error, with no interval yet."""
    parts: Masses
    """For one curve: each class's part of the variance, were the rows independent."""
    design_effect: float = 1.0
    percentiles: Callable[[float], bounds.Ends] | None = None
    """For the methods that read it off the resamples: the interval at a given level."""


def sampling(estimand: Estimand, value: float, method: str, options: IntervalOptions) -> Sampling:
    """By the metric's influence function if it has one and the method allows, and otherwise by the bootstrap."""
    blank = Estimate(value, math.nan, math.nan, math.nan, options.level, method)
    metric, curve = estimand.metric, estimand.curve
    if method in FROM_DRAWS or metric.influence is None or not options.stratified:
        return _resampled(estimand, blank, options)
    if curve is None:
        whole = variance.covariance(estimand.rows, [estimand.influence()], estimand.strata)[0, 0]
        parts: Masses = PerClass(whole, 0.0)
    else:
        table = curve.table.condensed() if metric.runs and not curve.is_clustered else curve.table
        parts = variance.class_variances(table, influence := metric.influence(table))
        whole = variance.variance(curve, influence) if curve.is_clustered else sum(parts)
    return Sampling(replace(blank, se=math.sqrt(max(whole, 0))), parts, whole / sum(parts) if whole > 0 else 1.0)


def _resampled(estimand: Estimand, blank: Estimate, options: IntervalOptions) -> Sampling:
    bootstrap, resamples = JointBootstrap([estimand], options.stratified), options.resamples
    draws = bootstrap.resampler.run(bootstrap.values, resamples, options.seed)
    draws = draws[~np.isnan(draws)]
    if len(draws) < 10:
        raise InputError(f"only {len(draws)} of {resamples:,} resamples give a value. Collect more data.")
    notes = []
    if estimand.curve is not None and (few := estimand.few_rows()):
        notes.append(f"{few}: the bootstrap interval is unreliable")
    if skipped := resamples - len(draws):
        notes.append(f"{skipped:,} of {resamples:,} resamples lacked a class or left it undefined, and were set aside")

    def percentiles(level: float) -> bounds.Ends:
        shares = [(1 - level) / 2, (1 + level) / 2]
        if blank.method == "bca":
            skew = bootstrap.resampler.acceleration(bootstrap.values, options.seed)
            shares = list(map(bounds.bca_shares(draws, blank.value, skew), shares))
        return bounds.percentiles(draws, shares)

    se = float(draws.std(ddof=1)) if np.isfinite(draws).all() else math.inf
    found = replace(blank, se=se, resamples=resamples, skipped=skipped, note=". ".join(notes))
    return Sampling(found, PerClass(se**2, 0.0), 1.0, percentiles if blank.method in FROM_DRAWS else None)


def estimate(estimand: Estimand, options: IntervalOptions) -> Estimate:
    """The value and its interval. What a reader should know of it is in the note; nothing warns."""
    estimand.require_enough()
    metric, curve, level = estimand.metric, estimand.curve, options.level
    if curve is not None:
        method = options.method_among(get_args(Method), _default_method(curve.table, metric))
    elif options.stratified:
        method = options.method_among(FOR_MEANS, "logit")
    else:
        raise InputError(f"{option('stratified', False)} is for one curve, not a mean of several. Leave it out.")
    method = "wald" if method == "delong" and metric.kind != "concordance" else method
    if math.isnan(value := estimand.value()):
        raise InputError(f"{metric.title} is undefined here, so it has no interval. Choose another threshold.")
    if curve is not None and method in ("wilson", "exact", "jeffreys"):
        return _from_counts(curve, metric, Estimate(value, math.nan, math.nan, math.nan, level, method), options)

    blank, parts, effect, percentiles = sampling(estimand, value, method, options)
    if blank.se <= 1e-12 * abs(value) or (curve is not None and value in metric.bounds):
        return _without_variation(estimand, blank, options)
    if percentiles is not None:
        return with_ends(blank, percentiles(level))
    if method in ("delong", "wald"):
        return with_ends(blank, bounds.wald(value, blank.se, critical_value(level), metric.bounds))
    freedom, se = estimand.degrees_of_freedom, blank.se
    if len(counts := estimand.independent_counts()) > 1:  # the few rows of rare classes carry most of a mean's variance
        freedom = min(freedom, variance.satterthwaite([min(each) for each in counts.values()]))
    if curve is not None and method == "adjusted-logit" and math.isfinite(metric.bounds[1] - metric.bounds[0]):
        sizes = PerClass(*(size / effect for size in variance.kish_sizes(curve.table)))
        se = math.sqrt(bounds.shrunk_variance(metric, value, PerClass(*(effect * part for part in parts)), sizes))
    low, high = bounds.logit(value, se, critical_value(level, freedom), metric.bounds)
    if curve is None:
        bias = estimand.downsampling_bias(downsampling.IN_INTERVALS) + estimand.upward_bias()
        low = max(low - bias, metric.bounds[0])
    elif method == "adjusted-logit":
        low = downsampling.lowered(low, value, curve.table, metric)
    return with_ends(blank, (low, high))


def or_reason(estimand: Estimand, options: IntervalOptions) -> Estimate:
    """For summaries: where there can be no interval, the value alone, with the reason as its note."""
    value = estimand.value()
    if reason := estimand.too_few() or ("it is undefined" if math.isnan(value) else None):
        return Estimate.without_interval(value, options.level, reason)
    if math.isinf(value) and estimand.metric.measure is None:  # a ratio of counts still has a lower bound
        return replace(Estimate.without_interval(value, options.level, "it is infinite"), se=0.0)
    return estimate(estimand, options)


def for_each(batch: CountTable, metric: Metric, level: float) -> FloatArray:
    """The default interval of an area for every table of a batch: values, lows, highs, errors and no-skill values."""
    assert metric.influence is not None
    assert metric.no_skill is not None
    with np.errstate(all="ignore"):
        value, sizes = metric.value(batch), variance.kish_sizes(batch)
        parts = variance.class_variances(batch, metric.influence(batch))
        se = np.sqrt(parts.positive + parts.negative)
        adjusted = np.sqrt(bounds.shrunk_variance(metric, value, parts, sizes))
        varies = (se > 1e-12 * value) & (value > metric.bounds[0]) & (value < metric.bounds[1])
        low, high = np.where(
            varies,
            np.array(bounds.logit(value, adjusted, critical_value(level), metric.bounds)),
            np.array(bounds.zero_variance_interval(value, bounds.rows_behind(metric, sizes), level, metric.bounds)),
        )
        found = np.array([downsampling.lowered(low, value, batch, metric), high, se * varies])
        is_enough = np.minimum(*batch.weighting.observations) >= 2
        return np.array(np.broadcast_arrays(value, *np.where(is_enough, found, np.nan), metric.no_skill(batch)))


def with_ends(blank: Estimate, ends: bounds.Ends) -> Estimate:
    return replace(blank, low=float(ends[0]), high=float(ends[1]))


def _default_method(table: Table, metric: Metric) -> str:
    if metric.measure is None:
        return metric.method
    return "wilson" if at_threshold.is_plain_proportion(table, metric.measure) else "jeffreys"


def _without_variation(estimand: Estimand, blank: Estimate, options: IntervalOptions) -> Estimate:
    metric, curve, value = estimand.metric, estimand.curve, blank.value
    if curve is not None and metric.measure is not None:
        counted = _from_counts(curve, metric, replace(blank, method=_default_method(curve.table, metric)), options)
        return replace(counted, note=NO_VARIATION)
    if curve is not None and math.isinf(metric.bounds[1] - metric.bounds[0]):
        raise InputError(f"{metric.title} is {value} and does not vary in these rows, so it has no interval.")
    low, high = bounds.zero_variance_interval(value, estimand.fewest_rows(), options.level, metric.bounds)
    low = low if curve is None else downsampling.lowered(low, value, curve.table, metric)
    return with_ends(replace(blank, se=0.0, note=NO_VARIATION), (low, high))


def _from_counts(sample: ScoredSample, metric: Metric, blank: Estimate, options: IntervalOptions) -> Estimate:
    measure, threshold, value = metric.measure, metric.threshold, blank.value
    if measure is None or threshold is None or (blank.method != "jeffreys" and measure.split is None):
        needs = (
            "a measure at a threshold" if blank.method == "jeffreys" else "a proportion at a threshold, such as recall"
        )
        raise InputError(f"{option('method', blank.method)} is for {needs}. Leave it out for {metric.title}.")
    effect = at_threshold.design_effect(sample, metric, blank.level)
    if blank.method == "jeffreys":
        draws = at_threshold.posterior(sample.table, measure, threshold, effect, options.stratified, options.seed)
        draws = draws[~np.isnan(draws)]
        low, high = bounds.percentiles(draws, [(1 - blank.level) / 2, (1 + blank.level) / 2])
        with np.errstate(all="ignore"):
            return with_ends(replace(blank, se=float(draws.std())), (min(low, value), max(high, value)))
    size = at_threshold.effective_trials(sample.table, measure, threshold, options.seed) / effect
    blank = replace(blank, se=math.sqrt(value * (1 - value) / size))
    if blank.method == "wilson":
        return with_ends(blank, bounds.wilson(value, size, critical_value(blank.level)))
    return with_ends(blank, bounds.clopper_pearson(value, size, blank.level))
