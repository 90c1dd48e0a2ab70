"""A chosen threshold's figures side by side: in its own rows, on new data, and at the customary 0.5."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocpr import measures
from rocpr._base.display import Block, Shown, TextTable, count, number, percent, span
from rocpr._metrics import distribution
from rocpr._table import points
from rocpr._table.counts import Table
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.choice import Cheapest, Choice, amount
from rocpr._thresholds.costs import Costs
from rocpr._thresholds.goals import Goal
from rocpr.measures import MEASURES, Confusion

if TYPE_CHECKING:
    from rocpr._thresholds.outlook import Outlook

_ALWAYS_SHOWN = ("precision", "recall", "specificity", "npv", "share_flagged")
_COUNTS = ("flagged", *Confusion._fields)


def titles(goal: Goal) -> dict[str, str]:
    """The measures to report, and what to call them. Recall is sensitivity where the goal speaks that language."""
    found = [measures.lookup(name) for name in (*goal.names, *_ALWAYS_SHOWN)]
    is_clinical = not {"sensitivity", "specificity", "youden"}.isdisjoint(name.lower() for name in goal.names)
    return {each.name: each.display for each in found} | ({"recall": "Sensitivity"} if is_clinical else {})


@dataclass(frozen=True, eq=False)
class Advice(Shown):
    choice: Choice
    outlook: "Outlook | None" = None
    at_half: OperatingPoint | None = None
    cost_at_half: float | None = None

    @classmethod
    def of(cls, table: Table, choice: Choice, outlook: "Outlook | None") -> "Advice":
        """With what 0.5 does, if the scores are probabilities."""
        if not distribution.holds_probabilities(table):
            return cls(choice, outlook)
        costs = choice.goal and choice.goal.objective
        return cls(choice, outlook, points.at(table, 0.5), costs.at(table, 0.5) if isinstance(costs, Costs) else None)

    def to_dict(self) -> dict[str, Any]:
        cost = {} if self.cost_at_half is None else {"cost": self.cost_at_half}
        half = self.at_half and self.at_half.to_dict() | cost
        return {"threshold": self.choice.threshold, "chosen": self.choice, "new_data": self.outlook, "at_half": half}

    def blocks(self) -> list[Block]:
        choice, outlook = self.choice, self.outlook
        assert choice.goal is not None
        names = titles(choice.goal) | {name: MEASURES[name].display for name in _COUNTS}

        def column(point: OperatingPoint, cost: float | None) -> list[str]:
            return [*(point.describe(name).partition(" (")[0] for name in names), "" if cost is None else amount(cost)]

        columns = {"": [*names.values(), "Cost"], "These rows": column(choice, choice.value)}
        if outlook is not None:
            columns["New data"] = column(outlook.expected, outlook.cost)
            columns[f"{percent(outlook.level)} interval"] = [_span(outlook, name) for name in (*names, "cost")]
        if self.at_half is not None:
            columns["At 0.5"] = column(self.at_half, self.cost_at_half)
        lines = list(zip(*columns.values(), strict=True))
        return [
            TextTable(list(columns), lines if isinstance(choice, Cheapest) else lines[:-1]),
            " ".join([*(outlook.remarks() if outlook else ()), *choice.remarks()]),
        ]


def _span(outlook: "Outlook", name: str) -> str:
    estimate, form = outlook.estimates.get(name), count if name in _COUNTS else number
    return "" if estimate is None else span(estimate.low, estimate.high, form, "")
