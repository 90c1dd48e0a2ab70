"""Confidence intervals for any figure of one model."""

import math
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from rocpr._base.errors import InputError, option, plural, unknown, warn
from rocpr._base.types import Estimate, FloatArray, Masses, PerClass
from rocpr._inference import at_threshold, bounds, downsampling, variance
from rocpr._inference.bootstrap import Resampler, Statistic, check_draws
from rocpr._inference.variance import ScoredSample, critical_value
from rocpr._inputs.masses import check_share
from rocpr._metrics.registry import Metric
from rocpr._table.counts import CountTable, Table

Method = Literal["adjusted-logit", "logit", "delong", "wald", "wilson", "exact", "jeffreys", "bootstrap", "bca"]
RESAMPLES = 2000
FEW_ROWS = 10

NO_VARIATION = (
    "the estimated variance is zero, as when the classes are perfectly separated or all scores are tied. "
    "That is not certainty, so the interval allows for contrary rows that a sample of this size could have missed"
)


def default_method(table: Table, metric: Metric) -> Method:
    if metric.measure is not None:
        return "wilson" if at_threshold.is_plain_proportion(table, metric.measure) else "jeffreys"
    is_area = metric.name.startswith(("roc_auc", "gini", "average_precision", "pr_auc"))
    return "adjusted-logit" if is_area else "bootstrap"


def check_method(method: str, known: tuple[str, ...]) -> Any:
    method = {"percentile": "bootstrap", "clopper-pearson": "exact"}.get(method, method)
    if method not in known:
        raise unknown("method", method, known)
    return method


def named_for(metric: Metric, method: str) -> Any:
    """The plain interval is DeLong's only for ROC AUC."""
    return "wald" if method == "delong" and metric.name not in ("roc_auc", "gini") else method


def estimate(
    sample: ScoredSample,
    metric: Metric,
    *,
    method: Method | None = None,
    level: float = 0.95,
    resamples: int = RESAMPLES,
    stratified: bool = True,
    seed: int = 0,
) -> Estimate:
    """The figure and its interval. What a reader should know of it is in the note; nothing warns."""
    level = check_share(level, "level", 0.95)
    check_draws(resamples, seed)
    method = default_method(sample.table, metric) if method is None else check_method(method, get_args(Method))
    method = named_for(metric, method)
    sample.require_enough()
    value = float(metric.value(sample.table))
    if math.isnan(value):
        raise InputError(f"{metric.display} is undefined here, so it has no interval. Choose another threshold.")
    blank = Estimate(value, math.nan, math.nan, math.nan, level, method)
    if method in ("wilson", "exact", "jeffreys"):
        return _from_counts(sample, metric, blank, stratified, seed)

    if method in ("bootstrap", "bca") or metric.influence is None or not stratified:
        resampler = Resampler([sample], [metric], stratified)
        blank, draws = resampled(blank, resampler, lambda tables: metric.value(tables[0]), resamples, seed)
        parts: Masses = PerClass(blank.se**2, 0.0)
        effect = 1.0
        if few := few_rows(sample):
            blank = replace(blank, note=f"{few}: the bootstrap interval is unreliable. {blank.note}".strip(". "))
    else:
        table = sample.table.condensed() if metric.ranks_only and not sample.is_clustered else sample.table
        influence = metric.influence(table)
        parts = variance.class_variances(table, influence)
        whole = variance.variance(sample, influence) if sample.is_clustered else parts[0] + parts[1]
        effect = whole / (parts[0] + parts[1]) if whole > 0 else 1.0
        blank = replace(blank, se=math.sqrt(max(whole, 0)))

    floor, top = metric.bounds
    if blank.se <= 1e-12 * abs(value) or value in metric.bounds:
        if metric.measure is not None:
            counted = _from_counts(
                sample, metric, replace(blank, method=default_method(sample.table, metric)), stratified, seed
            )
            return replace(counted, note=NO_VARIATION)
        rows = bounds.rows_behind(metric, sample.effective_sizes)
        if math.isinf(top - floor):
            raise InputError(f"{metric.display} is {value} and does not vary in these rows, so it has no interval.")
        low, high = bounds.zero_variance_interval(value, rows, level, metric.bounds)
        low = downsampling.lowered(low, value, sample.table, metric)
        return with_ends(replace(blank, se=0.0, note=NO_VARIATION), (low, high))

    critical = critical_value(level, np.inf if method in ("delong", "wald") else sample.degrees_of_freedom)
    if method in ("delong", "wald"):
        return with_ends(blank, bounds.wald(value, blank.se, critical, metric.bounds))
    if method in ("bootstrap", "bca"):
        return from_draws(blank, draws, resampler, lambda tables: metric.value(tables[0]), seed)
    se = blank.se
    if method == "adjusted-logit" and math.isfinite(top - floor):
        sizes = PerClass(*(size / effect for size in variance.kish_sizes(sample.table)))
        se = math.sqrt(bounds.shrunk_variance(metric, value, PerClass(effect * parts[0], effect * parts[1]), sizes))
    low, high = bounds.logit(value, se, critical, metric.bounds)
    return with_ends(
        blank, (low if method == "logit" else downsampling.lowered(low, value, sample.table, metric), high)
    )


def interval(sample: ScoredSample, metric: Metric, **options: Any) -> Estimate:
    """`estimate`, with its note also given as a warning."""
    result = estimate(sample, metric, **options)
    if result.note:
        warn(f"{metric.display}: {result.note}.")
    return result


def or_reason(sample: ScoredSample, metric: Metric, **options: Any) -> Estimate:
    """For summaries: where there can be no interval, the value alone, with the reason as its note."""
    value = float(metric.value(sample.table))
    if reason := sample.too_few() or ("it is undefined" if math.isnan(value) else None):
        return Estimate.without_interval(value, check_share(options.get("level", 0.95), "level", 0.95), reason)
    return estimate(sample, metric, **options)


def for_each(batch: CountTable, metric: Metric, level: float) -> tuple[FloatArray, ...]:
    """The default interval of an area for every table of a batch: values, lows and highs."""
    assert metric.influence is not None
    with np.errstate(all="ignore"):
        value, sizes = metric.value(batch), variance.kish_sizes(batch)
        parts = variance.class_variances(batch, metric.influence(batch))
        se = np.sqrt(parts[0] + parts[1])
        adjusted = np.sqrt(bounds.shrunk_variance(metric, value, parts, sizes))
        ends = np.where(
            (se > 1e-12 * value) & (value > metric.bounds[0]) & (value < metric.bounds[1]),
            bounds.logit(value, adjusted, critical_value(level), metric.bounds),
            bounds.zero_variance_interval(value, bounds.rows_behind(metric, sizes), level, metric.bounds),
        )
        ends[0] = downsampling.lowered(ends[0], value, batch, metric)
    return value, *np.where(np.minimum(*batch.weighting.observations) >= 2, ends, np.nan)


def few_rows(sample: ScoredSample) -> str:
    side = int(sample.independent_counts.negative < sample.independent_counts.positive)
    if sample.independent_counts[side] >= FEW_ROWS:
        return ""
    name = ("positive", "negative")[side]
    return (
        f"only {sample.independent_counts[side]} clusters with {name}s"
        if sample.is_clustered
        else f"only {plural(sample.independent_counts[side], name)}"
    )


def with_ends(blank: Estimate, ends: bounds.Ends) -> Estimate:
    return replace(blank, low=float(ends[0]), high=float(ends[1]))


def resampled(
    blank: Estimate, resampler: Resampler, statistic: Statistic, resamples: int, seed: int
) -> tuple[Estimate, FloatArray]:
    """The usable draws, and `blank` with their standard deviation and how many were not usable."""
    draws = resampler.run(statistic, resamples, seed)
    draws = draws[~np.isnan(draws)]
    skipped = resamples - len(draws)
    if len(draws) < 10:
        raise InputError(f"only {len(draws)} of {resamples:,} resamples give a value. Collect more data.")
    note = (
        f"{skipped:,} of {resamples:,} resamples lacked a class or left it undefined, and were set aside"
        if skipped
        else ""
    )
    se = float(draws.std(ddof=1)) if np.isfinite(draws).all() else math.inf
    return replace(blank, se=se, resamples=resamples, skipped=skipped, note=note), draws


def from_draws(blank: Estimate, draws: FloatArray, resampler: Resampler, statistic: Statistic, seed: int) -> Estimate:
    shares = [(1 - blank.level) / 2, (1 + blank.level) / 2]
    if blank.method == "bca":
        shares = list(map(bounds.bca_shares(draws, blank.value, resampler.acceleration(statistic, seed)), shares))
    return with_ends(blank, bounds.percentiles(draws, shares))


def _from_counts(sample: ScoredSample, metric: Metric, blank: Estimate, stratified: bool, seed: int) -> Estimate:
    measure, threshold, value = metric.measure, metric.threshold, blank.value
    if measure is None or threshold is None or (blank.method != "jeffreys" and measure.split is None):
        needs = (
            "a measure at a threshold" if blank.method == "jeffreys" else "a proportion at a threshold, such as recall"
        )
        raise InputError(f"{option('method', blank.method)} is for {needs}. Leave it out for {metric.display}.")
    effect = at_threshold.design_effect(sample, metric, blank.level)
    if blank.method == "jeffreys":
        draws = at_threshold.posterior(sample.table, measure, threshold, effect, stratified, seed)
        draws = draws[~np.isnan(draws)]
        low, high = bounds.percentiles(draws, [(1 - blank.level) / 2, (1 + blank.level) / 2])
        with np.errstate(all="ignore"):
            return with_ends(replace(blank, se=float(draws.std())), (min(low, value), max(high, value)))
    size = at_threshold.effective_trials(sample.table, measure, threshold, seed) / effect
    blank = replace(blank, se=math.sqrt(value * (1 - value) / size))
    if blank.method == "wilson":
        return with_ends(blank, bounds.wilson(value, size, critical_value(blank.level)))
    return with_ends(blank, bounds.clopper_pearson(value, size, blank.level))
