"""All that `rocpr threshold` prints: a threshold for each curve of a result, and what it will deliver."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Unpack

from rocpr._base.display import Block
from rocpr._base.errors import InputError, on_command_line, option, plural, refuse_unexpected
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.options import IN_MEMORY
from rocpr._render.printout import Printout, Record
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import Curve, ResultGrid, Results
from rocpr._results.summary import facts
from rocpr._thresholds import costs
from rocpr._thresholds.advice import Advice
from rocpr._thresholds.choice import Choice
from rocpr._thresholds.goals import Constraints
from rocpr._thresholds.outlook import Outlook, affordable_resamples


class GoalOptions(Constraints, total=False):
    """A measure with its limits, costs, or a budget: the options of `Evaluation.best`, `cheapest` and `top`."""

    maximize: str | None
    minimize: str | None
    fp_cost: object
    fn_cost: object
    tp_cost: object
    tn_cost: object
    tp_benefit: object
    tn_benefit: object
    top: float | None
    per: float | None
    share: float | None


class Chooser:
    """Chooses a threshold on any curve. Without a goal, the first curve settles one for all, and `notes` say so."""

    def __init__(self, goal: GoalOptions, locate: Callable[[int], str] = IN_MEMORY.locate) -> None:
        refuse_unexpected(goal, sorted(GoalOptions.__optional_keys__))
        given = {name: value for name, value in goal.items() if value is not None}
        self.goal, self.locate, self.notes = goal.copy(), locate, list[str]()
        self.prices = {name: value for name, value in given.items() if name.endswith(("_cost", "_benefit"))}
        self.is_budget = not given.keys().isdisjoint(("top", "per", "share"))
        self.limits = Constraints(
            at_least=goal.get("at_least"), at_most=goal.get("at_most"), confidence=goal.get("confidence")
        )
        if sum(["maximize" in given, "minimize" in given, bool(self.prices), self.is_budget]) > 1:
            budget = f"{option('top')}, {option('per')} or {option('share')}"
            raise InputError(
                f"give one goal: {option('maximize')}, {option('minimize')}, costs, or a budget ({budget})."
            )
        if self.is_budget and (goal.get("at_least") or goal.get("at_most") or "confidence" in given):
            raise InputError(
                f"a budget takes no limits or {option('confidence')}. To combine a budget with limits, give it as one, "
                f"as in {option('maximize', 'recall')} {option('at_most')} share_flagged=0.01."
            )

    def __call__(self, ev: Evaluation) -> Choice:
        goal = self.goal
        if self.is_budget:
            return ev.top(goal.get("top"), share=goal.get("share"), per=goal.get("per"))
        if self.prices:
            is_by_row = not all(isinstance(price, Real) for price in self.prices.values())
            if is_by_row and ev.sample.require_rows("a cost for each row")[1].source.part_of is not None:
                raise InputError(
                    "costs from a column go with one threshold for all rows. "
                    f"Give a number, or leave out {option('by')}."
                )
            return costs.cheapest(ev.sample, self.prices, None, self.locate, **self.limits)
        if (lowest := goal.get("minimize")) is not None:
            return ev.best(lowest, better="lower", **self.limits)
        if not goal.get("maximize"):
            goal["maximize"] = ev.usual_goal(self.limits)
            more = " See --help for limits, costs and budgets." * on_command_line.get()
            self.notes.append(
                f"Choosing for the highest {goal['maximize']}, as {option('maximize')} was not given.{more}"
            )
        return ev.best(goal["maximize"], better="higher", **self.limits)


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds(Printout):
    """A threshold for each curve. `rocpr.advise` makes it; print it, or call `to_dict`."""

    choices: dict[Evaluation, Choice] = field(default_factory=dict)


def advise(
    result: Results,
    *,
    resamples: int | None = None,
    level: float = 0.95,
    seed: int = 0,
    locate: Callable[[int], str] = IN_MEMORY.locate,
    **goal: Unpack[GoalOptions],
) -> Thresholds:
    """What `rocpr threshold` prints: for each model, slice and class, a threshold and what it will do on new data.

    The goal is `maximize` or `minimize` with the limits of `Evaluation.best`, the prices of `Evaluation.cheapest`, or
    `top`, `per` and `share` as for `Evaluation.top`. Without one it is that of `Evaluation.best`. `resamples` is by
    default as many as are quick, up to 1,000; 0 leaves out the figures for new data. The result's `choices` map each
    evaluation to its `Choice`.
    """
    IntervalOptions(level, resamples=resamples or 1000, seed=seed)
    grid, choose = ResultGrid.of(result), Chooser(goal, locate)
    is_split = bool(grid.parts) or grid.first.has_classes
    group = "fold" if grid.has_folds and not grid.slices else "slice"
    parts = "fold of each slice" if grid.has_folds and grid.slices else group
    chosen, refusals = [], []
    for curve in grid.curves():
        try:
            chosen.append((curve, choose(curve.evaluation)))
        except InputError as error:
            refusals.append(f"for {curve.title(group)}, {error}" if curve.keys else str(error))
    if refusals and not (is_split and chosen):  # one weak slice or class does not hide the others
        raise InputError(refusals[0])
    notes = [*grid.notes, *grid.left_out(), *choose.notes, *(f"No threshold {each}" for each in refusals)]

    def outlook(curve: Curve, choice: Choice) -> Outlook | None:
        ev = curve.evaluation
        assert choice.goal is not None
        try:
            if math.isnan(choice.threshold) or resamples == 0:
                return None
            if draws := resamples or affordable_resamples(ev.sample, choice.goal):
                return ev.outlook(choice, resamples=draws, level=level, seed=seed)
            slow = f"Figures for new data would be slow on {plural(ev.rows, 'row')}."
            notes.append(f"{slow} For them, add {option('resamples', 200)}.")
        except InputError as reason:  # the threshold itself still stands
            if resamples and not is_split:
                raise
            notes.append(f"No figures for new data for {curve.title(group) or repr(ev.name)}: {reason}")
        return None

    advised = [(*curve, Advice.of(curve.evaluation.count_table, own, outlook(curve, own))) for curve, own in chosen]

    def record() -> Record:
        models = [
            {"name": ev.name, **({**keys, **facts(ev)} if is_split else {}), **own.to_dict()}
            for keys, ev, own in advised
        ]
        return {**(facts(grid.first) if isinstance(grid.first, Evaluation) else {}), "models": models}

    def text() -> list[Block]:
        blocks: list[Block] = [] if is_split else [grid.first.describe()]
        blocks.append(f"Goal: {chosen[0][1].rule}{f', in each {parts} or class by itself' * is_split}.")
        for keys, ev, advice in advised:
            sign, threshold = "<=" if ev.count_table.weighting.lower_is_positive else ">=", advice.choice.threshold
            score = "its score" if "class" in keys else "the positive class's " * grid.from_confidence + ev.name
            blocks += [f"For {Curve(keys, ev).title(group)}. {ev.describe()}"] * is_split
            nothing = "Flag nothing: no threshold is beyond the infinite scores"
            blocks += [nothing if math.isnan(threshold) else f"Flag when {score} {sign} {threshold}", *advice.blocks()]
        return blocks

    return Thresholds(text, record, notes, {ev: advice.choice for _, ev, advice in advised})
