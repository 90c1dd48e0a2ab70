"""A chosen threshold's measures side by side: in its own rows, on new data, and at the customary 0.5."""

from dataclasses import dataclass

from rocpr._base.display import Block, Shown
from rocpr._metrics import distribution
from rocpr._table import points
from rocpr._table.counts import Table
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.choice import Choice
from rocpr._thresholds.costs import Costs
from rocpr._thresholds.outlook import Outlook, side_by_side


@dataclass(frozen=True, eq=False)
class Advice(Shown):
    choice: Choice
    outlook: Outlook | None = None
    at_half: OperatingPoint | None = None
    cost_at_half: float | None = None

    @classmethod
    def of(cls, table: Table, choice: Choice, outlook: Outlook | None) -> "Advice":
        """With what 0.5 does, if the scores are probabilities."""
        if not distribution.holds_probabilities(table):
            return cls(choice, outlook)
        costs = choice.goal and choice.goal.objective
        return cls(choice, outlook, points.at(table, 0.5), costs.at(table, 0.5) if isinstance(costs, Costs) else None)

    def to_dict(self) -> dict[str, object]:
        cost = {} if self.cost_at_half is None else {"cost": self.cost_at_half}
        half = self.at_half and self.at_half.to_dict() | cost
        return {"threshold": self.choice.threshold, "chosen": self.choice, "new_data": self.outlook, "at_half": half}

    def blocks(self) -> list[Block]:
        half = {} if self.at_half is None else {"At 0.5": (self.at_half, self.cost_at_half)}
        return side_by_side(self.choice, self.outlook, half)
