"""A threshold that was chosen, with the reason."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocpr._base.display import Block, count, number
from rocpr._base.errors import option
from rocpr._base.types import Threshold
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.promise import can_promise

if TYPE_CHECKING:
    from rocpr._thresholds.goals import Goal

_TIES_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class Choice(OperatingPoint):
    """The best threshold for a goal, and what it does on the rows that it was chosen on."""

    rule: str
    """What was asked for, in words."""
    value: float
    """The measure that was optimised, the total cost, or the rows flagged under a budget."""
    tied: int = 1
    """How many thresholds are exactly as good, counting this one, which is the strictest."""
    ties: Sequence[Threshold] = field(default=(), repr=False, compare=False)
    """Those thresholds, strictest first. A table that is not in memory gives at most the first 1,000."""
    interpolated: bool = False
    """Whether the counts lie between two thresholds' own, so that there is no threshold to give."""
    goal: "Goal | None" = field(default=None, repr=False, compare=False)

    def remarks(self) -> list[str]:
        """What a reader should know beside the figures."""
        said = [self.goal.promise.caution] if self.goal and self.goal.promise and self.goal.promise.caution else []
        if self.goal and self.goal.limits and not self.goal.promise and all(map(can_promise, self.goal.limits)):
            said.append(
                "A limit that is just met in these rows is missed on new data about half the time. "
                f"To promise it, add {option('confidence', 0.95)}."
            )
        if self.tied > 1:
            said.append(f"{self.tied:,} thresholds are equally good, and this is the strictest.")
        if self.flagged == 0 or self.fn + self.tn == 0:
            said.append(f"This flags {'everything' if self.flagged else 'nothing'}.")
        return said

    def to_dict(self) -> dict[str, Any]:
        reason = {"rule": self.rule, "value": self.value, "tied": self.tied, "ties": self.ties[:_TIES_SHOWN]}
        return super().to_dict() | reason

    def blocks(self) -> list[Block]:
        return [f"Chosen for {self.rule}.", *super().blocks(), " ".join(self.remarks())]


@dataclass(frozen=True, kw_only=True)
class Cheapest(Choice):
    """The threshold with the lowest total cost. A negative cost is a net benefit."""

    cost_of_flagging_nothing: float
    cost_of_flagging_everything: float

    @property
    def cost(self) -> float:
        return self.value

    def remarks(self) -> list[str]:
        costs = map(amount, (self.cost, self.cost_of_flagging_nothing, self.cost_of_flagging_everything))
        return [
            *super().remarks(),
            "It costs {}, against {} for flagging nothing and {} for everything.".format(*costs),
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("cost", "cost_of_flagging_nothing", "cost_of_flagging_everything")
        return super().to_dict() | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class Top(Choice):
    """The loosest threshold that keeps within a budget."""

    at_k: OperatingPoint
    """The average result of spending the whole budget, by breaking the last tie at random."""
    per: float | None = None
    """The number of rows that the budget is for, if it is a rate."""

    def remarks(self) -> list[str]:
        said = super().remarks()
        if self.per is not None:
            alerts = self.share_flagged * self.per
            caught = alerts * self.precision if alerts else 0
            said.append(f"In {count(self.per)} rows it flags {count(alerts)}, of which {count(caught)} are positive.")
        if self.at_k.flagged > self.flagged * (1 + 1e-9):
            said.append(
                "The next score would go over the budget. Sharing its rows fairly, the whole budget gives "
                f"precision {number(self.at_k.precision)} and recall {number(self.at_k.recall)}."
            )
        return said

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"at_k": {name: self.at_k[name] for name in ("flagged", "precision", "recall")}}


def amount(cost: float) -> str:
    """
    >>> amount(-1200.4), amount(12)
    ('-1,200', '12')
    """
    return "-" * (cost < 0) + count(abs(cost))
