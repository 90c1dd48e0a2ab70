"""A goal for a threshold, and the threshold that was chosen for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rocpr._base.display import Block, count, number, percent
from rocpr._base.errors import InputError, listing, option
from rocpr._base.types import Threshold
from rocpr._table.counts import Table
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.promise import Promise, can_promise
from rocpr._thresholds.search import Constraint, Objective, Optimum, optimum
from rocpr.measures import Confusion

_TIES_SHOWN = 20
_MORE_DATA = (1.5, 2, 3, 5, 10, 20, 50, 100, 1000)


@dataclass(frozen=True, eq=False)
class Goal:
    """A rule for choosing a threshold, which can be applied to a table or to its resamples."""

    words: str
    objective: Objective
    names: Sequence[str]
    """The measures that it is about."""
    limits: Sequence[Constraint] = ()
    promise: Promise | None = None

    def find(self, table: Table) -> Optimum | None:
        gates = self.promise.gates(table) if self.promise else [limit.gate(table) for limit in self.limits]
        return optimum(table, self.objective, gates)

    def choose(self, table: Table) -> dict[str, Any]:
        """The fields of the `Choice`."""
        if (found := self.find(table)) is None:
            raise InputError(self._obstacle(table))
        ties = found.thresholds(table)
        point = OperatingPoint.of(ties[0], Confusion(*found.masses).scaled(*table.factors))
        return vars(point) | {"rule": self.words, "value": found.value, "tied": found.tied, "ties": ties, "goal": self}

    def _obstacle(self, table: Table) -> str:
        gates = [limit.gate(table) for limit in self.limits]
        for index, limit in enumerate(self.limits):
            measure = Objective.of(limit.name, limit.sign)
            if optimum(table, measure, gates[: index + 1]) is None:
                nearest = optimum(table, measure, gates[:index])
                others = f" together with {listed(self.limits[:index])}" if index else ""
                if nearest is None:
                    return f"no threshold has {limit}{others}, as it is undefined there. Loosen or leave out a limit."
                shown = number(nearest.value)
                return (
                    f"no threshold has {limit}{others}. The nearest is "
                    f"{nearest.value if shown == number(limit.bound) else shown}, "
                    f"at threshold {nearest.thresholds(table, 1)[0]}. Loosen the limit, or improve the model."
                )
        if self.promise is None or optimum(table, self.objective, gates) is None:
            return f"cannot find {self.words}: it is undefined at every such threshold. Choose another measure."
        enough = (times for times in _MORE_DATA if optimum(table, self.objective, self.promise.gates(table, times)))
        times, (positives, negatives) = next(enough, None), table.weighting.observations
        needed = (
            f"it would take about {times:,g} times as many ({times * positives:,.0f} positives and "
            f"{times * negatives:,.0f} negatives), even if they look as good as these"
            if times
            else f"even {_MORE_DATA[-1]:,} times as many like them would not do"
        )
        return (
            f"these rows are too few to promise {listed(self.limits)} with {percent(self.promise.confidence)} "
            f"confidence: {needed}. Collect more, loosen the limit, or lower {option('confidence')}. "
            + self.promise.caution
        ).strip()


def listed(limits: Sequence[Constraint]) -> str:
    return listing([str(limit) for limit in limits])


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
    goal: Goal | None = field(default=None, repr=False, compare=False)

    def remarks(self) -> list[str]:
        """What a reader should know beside the measures."""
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
        said = "It costs {}, against {} for flagging nothing and {} for everything.".format(*costs)
        return [*super().remarks(), said]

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
