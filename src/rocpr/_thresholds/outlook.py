"""What a chosen threshold will do on new data.

A threshold is picked where the sample happens to look best, so the sample flatters it. Each resample makes the
same choice afresh, and its threshold does worse on the rows that it did not draw than on the whole sample. That
gap is the flattery, and is taken off the chosen point. The out-of-bag values alone would describe the
resamples' thresholds, not the one that will be used. Gaps are averaged as counts before any measure is taken,
since a ratio of a few out-of-bag rows would be biased.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocpr import measures
from rocpr._base.display import Block, Shown, TextTable, count, number, percent, span
from rocpr._base.errors import InputError
from rocpr._base.types import Estimate, FloatArray, Threshold
from rocpr._inference import engine
from rocpr._inference.bootstrap import Resampler, ends_for
from rocpr._inference.estimand import Estimand, Term
from rocpr._inference.options import IntervalOptions
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.masses import check_share
from rocpr._kernels.plain import Cells
from rocpr._metrics import registry
from rocpr._metrics.registry import Metric
from rocpr._table import points
from rocpr._table.counts import CountTable
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.choice import Cheapest, Choice, Goal, amount
from rocpr._thresholds.costs import Costs, RowCosts
from rocpr.measures import MEASURES

RESAMPLES = 1000
_QUICK_DRAWS = 60_000_000
_ALWAYS_SHOWN = ("precision", "recall", "specificity", "npv", "share_flagged")


@dataclass(frozen=True, eq=False)
class Outlook(Shown):
    """What to expect of a `choice` on new data."""

    choice: Choice
    expected: OperatingPoint
    """The counts to expect in as many new rows, and so every measure of them."""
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
        return [f"Threshold {self.choice.threshold}, for {self.choice.rule}.", *side_by_side(self.choice, self, {})]


def _titles(goal: Goal) -> dict[str, str]:
    """The measures to report, and what to call them. Recall is sensitivity where the goal speaks that language."""
    found = [measures.lookup(name) for name in (*goal.names, *_ALWAYS_SHOWN)]
    is_clinical = not {"sensitivity", "specificity", "youden"}.isdisjoint(name.lower() for name in goal.names)
    return {each.name: each.display for each in found} | ({"recall": "Sensitivity"} if is_clinical else {})


def side_by_side(
    choice: Choice, outlook: Outlook | None, others: Mapping[str, tuple[OperatingPoint, float | None]]
) -> list[Block]:
    """A choice's measures in its own rows, on new data, and at `others`, each a point and its cost."""
    assert choice.goal is not None
    names = _titles(choice.goal) | {name: MEASURES[name].display for name in measures.COUNTS}

    def column(point: OperatingPoint, cost: float | None) -> list[str]:
        return [*(point.text(name) for name in names), "" if cost is None else amount(cost)]

    columns = {"": [*names.values(), "Cost"], "These rows": column(choice, choice.value)}
    if outlook is not None:
        columns["New data"] = column(outlook.expected, outlook.cost)
        columns[f"{percent(outlook.level)} interval"] = [_span(outlook, name) for name in (*names, "cost")]
    columns |= {title: column(*each) for title, each in others.items()}
    lines = list(zip(*columns.values(), strict=True))
    return [
        TextTable(list(columns), lines if isinstance(choice, Cheapest) else lines[:-1]),
        " ".join([*(outlook.remarks() if outlook else ()), *choice.remarks()]),
    ]


def _span(outlook: Outlook, name: str) -> str:
    estimate, form = outlook.estimates.get(name), count if name in measures.COUNTS else number
    return "" if estimate is None else span(estimate.low, estimate.high, form, "")


def _merging(goal: Goal) -> Metric | None:
    """Unless something rewards false positives, no choice falls inside a run of negatives, so each can be one cell."""
    is_ordinary = not isinstance(goal.objective, Costs) and all(measures.lookup(name).better for name in goal.names)
    can_merge = is_ordinary and all(limit.is_favourable for limit in goal.limits)
    return registry.METRICS["pr_auc"] if can_merge else None  # a metric that keeps every positive's score apart


def affordable_resamples(sample: ScoredSample, goal: Goal) -> int:
    """As many resamples as take a second or two: none if that is too few to trust."""
    table = sample.table.in_memory("an out-of-bag estimate")
    by_row = table.weighting.weighted or sample.is_clustered or isinstance(goal.objective, RowCosts)
    if by_row and sample.rows is not None:
        kinds = len(sample.rows.is_positive)
    else:
        kinds = int(np.count_nonzero(ends_for(table, _merging(goal))))
    resamples = min(_QUICK_DRAWS // kinds // 100 * 100, RESAMPLES)
    return resamples if resamples >= 200 else 0


def outlook(
    sample: ScoredSample, choice: Choice, resamples: int = RESAMPLES, level: float = 0.95, seed: int = 0
) -> Outlook:
    level = check_share(level, "level", 0.95)
    table = sample.table.in_memory("an out-of-bag estimate")
    if not isinstance(choice, Choice) or choice.goal is None or math.isnan(choice.threshold):
        raise InputError("an outlook needs a threshold that best, cheapest or top has chosen.")
    if not np.allclose(points.at(table, choice.threshold).counts, choice.counts, rtol=1e-9, atol=0):
        raise InputError("this threshold was chosen on other rows. To see what it does on these, use .at().")
    sample.require_enough()
    goal, costs = choice.goal, choice.goal.objective
    resampler = Resampler([sample], [_merging(goal)], amounts=costs.extra if isinstance(costs, RowCosts) else None)
    trials = resampler.each(lambda draws: _trials(table, goal, resampler, draws), resamples, seed)
    trials = trials[:, ~np.isnan(trials).any(axis=0)]
    if trials.shape[1] < 10:
        raise InputError(f"only {trials.shape[1]} of {resamples:,} resamples can meet the goal. Collect more data.")

    gaps = trials[1:].mean(axis=1)
    flagged = np.clip(np.add(table.masses_at(choice.threshold)[:2], gaps[:2]), 0, table.totals)
    expected = OperatingPoint.of(choice.threshold, table.flagging(*flagged))
    cost = None
    if isinstance(costs, Costs):
        cost = float(choice.value + gaps[2] if isinstance(costs, RowCosts) else costs.formula(expected.counts))
    cells = np.quantile(trials[0], [(1 - level) / 2, (1 + level) / 2], method="nearest").astype(int)
    beyond = -math.inf if table.weighting.lower_is_positive else math.inf
    ends = [*(resampler.cells[0].scores[cell].item() if cell >= 0 else beyond for cell in cells), choice.threshold]
    estimates = {name: _estimate(sample, choice, expected, name, level, seed) for name in _titles(goal)}
    return Outlook(choice, expected, estimates, min(ends), max(ends), cost, level, resamples, resamples - len(trials.T))


def _trials(table: CountTable, goal: Goal, resampler: Resampler, draws: FloatArray) -> FloatArray:
    """For each resample: the cell that it chooses, and how much more tp, fp and cost that has out of the bag."""
    left_out = resampler.left_out(draws)
    inside, outside = (resampler.tables(each)[0].cells.sums for each in (draws, left_out))
    costs = goal.objective if isinstance(goal.objective, RowCosts) else None
    if costs:
        costs_inside, costs_outside = resampler.amounts(draws), resampler.amounts(left_out)
    trials = np.full((4, len(draws)), np.nan)
    for k in range(len(draws)):
        cells = (inside[0, :, k] + inside[1, :, k]).nonzero()[0]
        # Each cell's number stands in for its score, so that the choice is an index among all cells.
        drawn = CountTable(Cells(cells, inside[..., k].take(cells, axis=1)), table.weighting)
        if min(drawn.totals) == 0:
            continue
        own = replace(goal, objective=costs.on(drawn, costs_inside[:, cells, k])) if costs else goal
        if (found := own.find(drawn)) is not None:
            flagged = 0 if found.flags_nothing else found.ties[0] + 1
            growth = table.totals / outside[..., k].sum(axis=1)
            gaps = outside[:, :flagged, k].sum(axis=1) * growth - resampler.cells[0].sums[:2, :flagged].sum(axis=1)
            trials[:, k] = flagged - 1, *gaps, 0.0
            if costs:
                extra = costs_outside[:, :flagged, k].sum(axis=1) @ (growth * table.factors)
                trials[3, k] = costs.running[0] + extra - costs.running[flagged]
    return trials


def _estimate(
    sample: ScoredSample, choice: Choice, expected: OperatingPoint, name: str, level: float, seed: int
) -> Estimate:
    """The interval for a threshold fixed beforehand, widened by as much as the choosing flattered the measure."""
    metric = registry.metric(name, {"threshold": choice.threshold})
    fixed = engine.or_reason(Estimand([Term(sample, metric)]), IntervalOptions(level, seed=seed))
    shift = expected[name] - choice[name]
    shift = shift if math.isfinite(shift) else 0.0
    ends = np.clip([fixed.low + min(shift, 0), fixed.high + max(shift, 0)], *metric.bounds)
    return engine.with_ends(replace(fixed, value=expected[name], method="out-of-bag"), tuple(ends))
