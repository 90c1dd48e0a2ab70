"""Intervals for a measure at one threshold, which rest on just four counts."""

import numpy as np

from rocpr.counts import Pair, Stretch, Table
from rocpr.inference import variance
from rocpr.inference.figures import Figure
from rocpr.inference.variance import Model
from rocpr.measures import Confusion, Measure
from rocpr.results import FloatArray, Threshold

_DRAWS = 40_000


def is_plain_proportion(table: Table, measure: Measure) -> bool:
    """Whether the measure is a share of rows that all count alike."""
    if measure.split is None:
        return False
    return _keeps_to_one_class(measure) or (not table.basis.weighted and table.factors[0] == table.factors[1])


def _keeps_to_one_class(measure: Measure) -> bool:
    assert measure.split is not None
    return any(sum(measure.split(Confusion(*only))) == 0 for only in ((1, 0, 1, 0), (0, 1, 0, 1)))


def design_effect(model: Model, figure: Figure, level: float) -> float:
    """How many times clusters widen the figure's variance: never less than once.

    This includes the wider reach of Student's t where clusters are few.
    """
    students = variance.critical_value(level, model.degrees_of_freedom) / variance.critical_value(level)
    return _widening(model, figure) * students**2


def _widening(model: Model, figure: Figure) -> float:
    if not model.is_clustered or figure.influence is None:
        return 1.0
    influence = figure.influence(model.table)
    if (independent := sum(variance.class_variances(model.table, influence))) > 0:
        return max(float(variance.variance(model, influence) / independent), 1.0)
    # No variation to learn from, so take each cluster's rows to be wholly alike.
    return float(max(*np.divide(variance.kish_sizes(model.table), model.effective_sizes), 1.0))


def posterior(
    table: Table, measure: Measure, threshold: Threshold, effect: float, stratified: bool, seed: int
) -> FloatArray:
    """Draws of the measure under Jeffreys' prior, which adds half a row to each count (Brown et al. 2001).

    Each count is taken as its effective number of rows, so unequal weights and clusters widen the draws.
    """
    masses = np.array(table.masses_at(threshold))
    squares = _squares_at(table, threshold) if table.basis.weighted else masses
    usual_weight = np.tile((squares[:2] + squares[2:]) / (masses[:2] + masses[2:]), 2)
    weight = effect * (squares + usual_weight**2 / 2) / (masses + usual_weight / 2)
    drawn = Confusion(*(np.random.default_rng(seed).gamma(masses / weight + 0.5, weight, (_DRAWS, 4)).T))
    totals: Pair = (drawn.tp + drawn.fn, drawn.fp + drawn.tn)
    if stratified:
        drawn, totals = drawn.scaled(table.totals[0] / totals[0], table.totals[1] / totals[1]), table.totals
    return measure(drawn.scaled(*table.basis.factors(totals)))  # type: ignore[no-any-return]


def _squares_at(table: Table, threshold: Threshold) -> FloatArray:
    def split(stretch: Stretch) -> FloatArray:
        flagged = stretch.flagged_cells(threshold)
        return np.append(stretch.squares[:, :flagged].sum(axis=1), stretch.squares[:, flagged:].sum(axis=1))

    return table.sum(split)  # type: ignore[no-any-return]


def effective_trials(table: Table, measure: Measure, threshold: Threshold, seed: int) -> float:
    """The number of independent rows whose plain proportion would be as precise as this one."""
    assert measure.split is not None
    if not table.basis.weighted and is_plain_proportion(table, measure):
        return float(sum(measure.split(table.masses_at(threshold))))
    draws = posterior(table, measure, threshold, 1.0, True, seed)
    return max(float(draws.mean() * (1 - draws.mean()) / draws.var()) - 2, 1.0)
