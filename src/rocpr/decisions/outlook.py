"""What a chosen threshold will do on new data.

A threshold is picked where the sample happens to look best, so the sample flatters it. Each resample makes the
same choice afresh, and is judged on the rows that it did not draw. Their counts are averaged before any measure
is taken, since a ratio of a few out-of-bag rows would be biased.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocpr import measures, points
from rocpr.counts import CountTable
from rocpr.decisions.choice import Choice, amount
from rocpr.decisions.costs import Costs, RowCosts
from rocpr.decisions.goals import Goal
from rocpr.display import Block, Grid, Shown, count, number, percent
from rocpr.errors import InputError
from rocpr.inference import figures, intervals
from rocpr.inference.bootstrap import Resampler
from rocpr.inference.variance import Model
from rocpr.inputs.masses import check_share
from rocpr.kernels.plain import Cells
from rocpr.points import OperatingPoint
from rocpr.results import Estimate, FloatArray, Threshold

RESAMPLES = 1000
_ALWAYS_SHOWN = ("precision", "recall", "specificity", "npv", "share_flagged")


@dataclass(frozen=True, eq=False)
class Outlook(Shown):
    """What to expect of a `choice` on new data."""

    choice: Choice
    expected: OperatingPoint
    """The out-of-bag counts, scaled to the size of the data, and so every measure of them."""
    estimates: Mapping[str, Estimate]
    """The goal's measures and the usual ones: each out-of-bag value, and an interval for this threshold's own."""
    threshold_low: Threshold
    threshold_high: Threshold
    """The resamples chose thresholds from `threshold_low` to this, but for a share of 1 - `level`."""
    cost: float | None
    """The out-of-bag total cost, if the goal has costs."""
    level: float
    resamples: int
    skipped: int
    """How many resamples had no threshold that met the goal, or lacked a class in or out of the bag."""

    def remarks(self) -> list[str]:
        said = [
            f"The threshold's {percent(self.level)} interval is {self.threshold_low} to {self.threshold_high}.",
            f"New-data figures are out-of-bag estimates from {self.resamples:,} resamples.",
        ]
        if self.skipped:
            said.append(f"{self.skipped:,} could not meet the goal or lacked a class, and were set aside.")
        return said

    def to_dict(self) -> dict[str, Any]:
        return {
            "threshold": {"low": self.threshold_low, "high": self.threshold_high},
            **{
                name: {"value": each.value, "low": each.low, "high": each.high} for name, each in self.estimates.items()
            },
            **({} if self.cost is None else {"cost": {"value": self.cost}}),
            **{name: getattr(self, name) for name in ("level", "resamples", "skipped")},
        }

    def blocks(self) -> list[Block]:
        return side_by_side(self.choice, self)


def shown(goal: Goal) -> dict[str, str]:
    """The measures to report, with their titles. Recall is called sensitivity wherever the goal suggests that."""
    found = [measures.lookup(name) for name in (*goal.names, *_ALWAYS_SHOWN)]
    is_clinical = not {"sensitivity", "specificity", "youden"}.isdisjoint(name.lower() for name in goal.names)
    return {each.name: each.display for each in found} | ({"recall": "Sensitivity"} if is_clinical else {})


def side_by_side(
    choice: Choice, ahead: Outlook | None, beside: OperatingPoint | None = None, cost_beside: float = math.nan
) -> list[Block]:
    """A choice's figures in its own rows, on new data, and at another threshold."""
    assert choice.goal is not None
    titles = shown(choice.goal) | {name: measures.MEASURES[name].display for name in ("flagged", "tp", "fp", "fn")}

    def column(point: OperatingPoint, cost: float | None) -> list[str]:
        return [*(point.describe(name).partition(" (")[0] for name in titles), "" if cost is None else amount(cost)]

    columns = {f"Threshold {choice.threshold}": [*titles.values(), "Cost"], "These rows": column(choice, choice.value)}
    if ahead is not None:
        spans = [_span(ahead.estimates[name], name) if name in ahead.estimates else "" for name in titles]
        columns |= {"New data": column(ahead.expected, ahead.cost), f"{percent(ahead.level)} interval": [*spans, ""]}
    if beside is not None:
        columns[f"At {beside.threshold}"] = column(beside, cost_beside)
    lines = list(zip(*columns.values(), strict=True))
    grid = Grid(list(columns), lines if isinstance(choice.goal.objective, Costs) else lines[:-1])
    return [grid, " ".join([*choice.remarks(), *(ahead.remarks() if ahead else ())])]


def _span(estimate: Estimate, name: str) -> str:
    form = count if name in ("flagged", *measures.Confusion._fields) else number
    return "" if math.isnan(estimate.low) else f"{form(estimate.low)} to {form(estimate.high)}"


def resampler_for(model: Model, goal: Goal) -> Resampler:
    if isinstance(goal.objective, RowCosts):
        return Resampler([model], [None], amounts=goal.objective.extra)
    # Unless something rewards false positives, no choice falls inside a run of negatives, so each can be one cell.
    wanted = [(measures.lookup(limit.name).better, limit.sign) for limit in goal.limits]
    is_ordinary = not isinstance(goal.objective, Costs) and all(measures.lookup(name).better for name in goal.names)
    can_merge = is_ordinary and all(each in (("higher", 1), ("lower", -1)) for each in wanted)
    return Resampler([model], [figures.ROC_AUC if can_merge else None])


def outlook(model: Model, choice: Choice, resamples: int = RESAMPLES, level: float = 0.95, seed: int = 0) -> Outlook:
    level = check_share(level, "level", 0.95)
    table = model.table.in_memory("an out-of-bag estimate")
    if not isinstance(choice, Choice) or choice.goal is None or math.isnan(choice.threshold):
        raise InputError("an outlook needs a threshold that best, cheapest or top has chosen.")
    if not np.allclose(points.at(table, choice.threshold).counts, choice.counts, rtol=1e-9, atol=0):
        raise InputError("this threshold was chosen on other rows. To see what it does on these, use .at().")
    model.require_enough()
    goal, resampler = choice.goal, resampler_for(model, choice.goal)
    trials = resampler.each(lambda draws: _trials(table, goal, resampler, draws), resamples, seed)
    trials = trials[:, ~np.isnan(trials).any(axis=0)]
    if trials.shape[1] < 10:
        raise InputError(f"only {trials.shape[1]} of {resamples:,} resamples can meet the goal. Collect more data.")

    recall, fpr, extra_cost = trials[1:].mean(axis=1)
    expected = OperatingPoint.of(choice.threshold, table.flagging(recall * table.totals[0], fpr * table.totals[1]))
    cost = None
    if isinstance(costs := goal.objective, Costs):
        cost = float(costs.running[0] + extra_cost if isinstance(costs, RowCosts) else costs.formula(expected.counts))
    places = np.quantile(trials[0], [(1 - level) / 2, (1 + level) / 2], method="nearest").astype(int)
    beyond = -math.inf if table.basis.lower_is_positive else math.inf
    ends = [*(resampler.cells[0].scores[place].item() if place >= 0 else beyond for place in places), choice.threshold]
    estimates = {name: _estimate(model, choice, expected, name, level, seed) for name in shown(goal)}
    return Outlook(choice, expected, estimates, min(ends), max(ends), cost, level, resamples, resamples - len(trials.T))


def _trials(table: CountTable, goal: Goal, resampler: Resampler, draws: FloatArray) -> FloatArray:
    """For each resample: the cell that it chooses, and out of the bag its recall, fpr and cost over flagging none."""
    left_out = resampler.left_out(draws)
    inside, outside = (resampler.tables(each)[0].cells.sums for each in (draws, left_out))
    costs = goal.objective if isinstance(goal.objective, RowCosts) else None
    if costs:
        costs_inside, costs_outside = resampler.amounts(draws), resampler.amounts(left_out)
    trials = np.full((4, len(draws)), np.nan)
    for k in range(len(draws)):
        cells = (inside[0, :, k] + inside[1, :, k]).nonzero()[0]
        # Each cell's number stands in for its score, so that the choice is a place among all cells.
        drawn = CountTable(Cells(cells, inside[..., k].take(cells, axis=1)), table.basis)
        if min(drawn.totals) == 0:
            continue
        own = replace(goal, objective=costs.on(drawn, costs_inside[:, cells, k])) if costs else goal
        if (found := own.find(drawn)) is not None:
            flagged = 0 if found.flags_nothing else found.ties[0] + 1
            totals = outside[..., k].sum(axis=1)
            growth = np.multiply(table.totals, table.factors) / totals
            extra_cost = costs_outside[:, :flagged, k].sum(axis=1) @ growth if costs else 0.0
            trials[:, k] = flagged - 1, *outside[:, :flagged, k].sum(axis=1) / totals, extra_cost
    return trials


def _estimate(model: Model, choice: Choice, expected: OperatingPoint, name: str, level: float, seed: int) -> Estimate:
    """The interval for a threshold fixed beforehand, stretched by as much as the choosing flattered the measure."""
    figure = figures.figure(name, threshold=choice.threshold)
    fixed = intervals.or_reason(model, figure, level=level, seed=seed)
    shift = expected[name] - choice[name]
    shift = shift if math.isfinite(shift) else 0.0
    ends = np.clip([fixed.low + min(shift, 0), fixed.high + max(shift, 0)], *figure.bounds)
    return intervals.with_ends(replace(fixed, value=expected[name], method="out-of-bag"), tuple(ends))
