"""Intervals for a measure at one threshold, which rest on just four counts."""

import numpy as np

from rocpr._base.types import FloatArray, Masses, PerClass, Threshold
from rocpr._inference import variance
from rocpr._inference.variance import ScoredSample
from rocpr._metrics.registry import Metric
from rocpr._table.counts import Chunk, Table
from rocpr.measures import Confusion, Measure

_DRAWS = 40_000


def is_plain_proportion(table: Table, measure: Measure) -> bool:
    """Whether the measure is a share of rows that all count alike."""
    if measure.split is None:
        return False
    return _keeps_to_one_class(measure) or (
        not table.weighting.weighted and table.factors.positive == table.factors.negative
    )


def _keeps_to_one_class(measure: Measure) -> bool:
    assert measure.split is not None
    return any(sum(measure.split(Confusion(*only))) == 0 for only in ((1, 0, 1, 0), (0, 1, 0, 1)))


def design_effect(sample: ScoredSample, metric: Metric, level: float) -> float:
    """How many times clusters widen the figure's variance: never less than once.

    This includes the wider reach of Student's t where clusters are few.
    """
    students = variance.critical_value(level, sample.degrees_of_freedom) / variance.critical_value(level)
    return _widening(sample, metric) * students**2


def _widening(sample: ScoredSample, metric: Metric) -> float:
    if not sample.is_clustered or metric.influence is None:
        return 1.0
    influence = metric.influence(sample.table)
    if (independent := sum(variance.class_variances(sample.table, influence))) > 0:
        return max(float(variance.variance(sample, influence) / independent), 1.0)
    # No variation to learn from, so take each cluster's rows to be wholly alike.
    return float(max(*np.divide(variance.kish_sizes(sample.table), sample.effective_sizes), 1.0))


def posterior(
    table: Table, measure: Measure, threshold: Threshold, effect: float, stratified: bool, seed: int
) -> FloatArray:
    """Draws of the measure under Jeffreys' prior, which adds half a row to each count (Brown et al. 2001).

    Each count is taken as its effective number of rows, so unequal weights and clusters widen the draws.
    """
    masses = np.array(table.masses_at(threshold))
    squares = _squares_at(table, threshold) if table.weighting.weighted else masses
    usual_weight = np.tile((squares[:2] + squares[2:]) / (masses[:2] + masses[2:]), 2)
    weight = effect * (squares + usual_weight**2 / 2) / (masses + usual_weight / 2)
    drawn = Confusion(*(np.random.default_rng(seed).gamma(masses / weight + 0.5, weight, (_DRAWS, 4)).T))
    totals: Masses = PerClass(drawn.tp + drawn.fn, drawn.fp + drawn.tn)
    if stratified:
        drawn, totals = (
            drawn.scaled(table.totals.positive / totals.positive, table.totals.negative / totals.negative),
            table.totals,
        )
    return measure(drawn.scaled(*table.weighting.factors(totals)))  # type: ignore[no-any-return]


def _squares_at(table: Table, threshold: Threshold) -> FloatArray:
    def split(chunk: Chunk) -> FloatArray:
        flagged = chunk.flagged_cells(threshold)
        return np.append(chunk.squares[:, :flagged].sum(axis=1), chunk.squares[:, flagged:].sum(axis=1))

    return table.sum(split)  # type: ignore[no-any-return]


def effective_trials(table: Table, measure: Measure, threshold: Threshold, seed: int) -> float:
    """The number of independent rows whose plain proportion would be as precise as this one."""
    assert measure.split is not None
    if not table.weighting.weighted and is_plain_proportion(table, measure):
        return float(sum(measure.split(table.masses_at(threshold))))
    draws = posterior(table, measure, threshold, 1.0, True, seed)
    return max(float(draws.mean() * (1 - draws.mean()) / draws.var()) - 2, 1.0)
