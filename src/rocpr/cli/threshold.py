"""`rocpr threshold`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from rocpr._base.display import Block
from rocpr._base.errors import InputError, plural
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Json, Level, Seed
from rocpr.cli.output import Printer, printer
from rocpr.cli.subjects import NO_BREAKDOWN, Breakdown, load, title_of

if TYPE_CHECKING:
    from rocpr._io.source import Source
    from rocpr._results.evaluation import Evaluation
    from rocpr._thresholds.choice import Choice
    from rocpr._thresholds.goals import Constraints
    from rocpr._thresholds.outlook import Outlook

Price = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
_RARE = 0.2


@Parameter(name="*", group=Group("Goal: a measure, costs or a budget", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    maximize: str | None = None
    """The measure to make highest, such as recall, f1 or youden."""
    minimize: str | None = None
    """The measure to make lowest, such as fpr or flagged."""
    at_least: list[str] | None = None
    """A limit to keep to, such as precision=0.8. Repeat it for several."""
    at_most: list[str] | None = None
    """A limit to keep to, such as fpr=0.01."""
    confidence: float | None = None
    """Promise that the limits hold on new data with this probability, such as 0.95."""
    fp_cost: Price = None
    """What a false alarm costs: a number, or a column."""
    fn_cost: Price = None
    """What a missed positive costs: a number, or a column such as the amount."""
    tp_cost: Price = None
    """What a flagged positive costs."""
    tn_cost: Price = None
    """What an unflagged negative costs."""
    tp_benefit: Price = None
    """What a flagged positive gains."""
    tn_benefit: Price = None
    """What an unflagged negative gains."""
    top: float | None = None
    """A budget: flag at most this many rows."""
    per: float | None = None
    """The number of rows that --top is for, as in --top 500 --per 2000000."""
    share: float | None = None
    """A budget: flag at most this share of rows."""

    def prices(self) -> dict[str, str]:
        return {name: text for name, text in vars(self).items() if name.endswith(("_cost", "_benefit")) and text}

    def price_columns(self) -> list[str]:
        return [text for text in self.prices().values() if _number(text) is None]

    def chooser(self, source: "Source", out: Printer) -> "Callable[[Evaluation], Choice]":
        from rocpr._thresholds import costs

        limits: Constraints = {"at_least": _bounds(self.at_least), "at_most": _bounds(self.at_most)}
        limits["confidence"] = self.confidence
        typed = self.prices()
        is_budget = (self.top, self.per, self.share) != (None, None, None)
        if sum([self.maximize is not None, self.minimize is not None, bool(typed), is_budget]) > 1:
            raise InputError("give one goal: --maximize, --minimize, costs, or a budget (--top, --per or --share).")
        if is_budget:
            if self.at_least or self.at_most or self.confidence is not None:
                raise InputError(
                    "a budget takes no limits or --confidence. To combine a budget with limits, give it as one, "
                    "as in --maximize recall --at-most share_flagged=0.01."
                )
            return lambda ev: ev.top(self.top, share=self.share, per=self.per)
        if typed:
            return lambda ev: costs.cheapest(
                ev.sample,
                {name: _price(text, source, ev) for name, text in typed.items()},
                None,
                source.locate,
                **limits,
            )
        if self.minimize is not None:
            return lambda ev: ev.best(str(self.minimize), better="lower", **limits)
        usual: list[str] = []  # settled by the first curve, so that all slices and classes share one goal

        def highest(ev: "Evaluation") -> "Choice":
            usual[:] = usual or [self.maximize or _usual_goal(ev, limits, out)]
            return ev.best(usual[0], better="higher", **limits)

        return highest


NO_GOAL = GoalOptions()


def threshold(
    files: Files,
    /,
    *,
    aim: GoalOptions = NO_GOAL,
    resamples: int | None = None,
    level: Level = 0.95,
    seed: Seed = 0,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    flag_column: str | None = None,
    json: Json = False,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """Which threshold to use for a goal, costs or a budget, and what it will deliver on new data.

    Args:
        resamples: How many resamples estimate the figures on new data; 0 for none. By default up to 1,000.
        output: Write the rows to this .csv, .tsv, .parquet or .json file, with a column that says which are flagged.
        flag_column: The name of that column, by default flagged. With several scores, each one's name is added to it.
    """
    from rocpr._base.outputs import check_output
    from rocpr._inference.bootstrap import check_draws
    from rocpr._inputs.masses import check_share
    from rocpr._io.flagged import write_flagged
    from rocpr._results.summary import describe, facts
    from rocpr._thresholds.advice import Advice

    if flag_column and not output:
        raise InputError("--flag-column names a column of the file that -o writes. Add -o, or leave it out.")
    if resamples == 0 and (level != 0.95 or seed):
        raise InputError(
            "--level and --seed are for the figures on new data, which --resamples 0 turns off. Drop them."
        )
    check_share(level, "level", 0.95)
    check_draws(resamples or 1000, seed)
    with printer(data.memory) as out:
        request = data.request(files)
        if output:
            check_output(output, inputs=request.source.paths)
        choose = aim.chooser(request.source, out)
        is_split, group = breakdown != NO_BREAKDOWN, "fold" if breakdown.fold else "slice"
        if is_split and (output or aim.price_columns()):
            raise InputError(
                "-o and costs from a column go with one threshold for all rows, not one for each slice or class."
            )
        subjects = load(request, breakdown)
        out.note([*subjects.notes, *subjects.undefined()])
        curves, choices, refusals = [], [], []
        for which, ev in subjects.curves():
            try:
                choices.append(choose(ev))
                curves.append((which, ev))
            except InputError as error:
                refusals.append(f"for {title_of(which, group)}, {error}" if which else str(error))
        if refusals and not (is_split and choices):  # one weak slice or class does not hide the others
            raise InputError(refusals[0])
        out.note(f"No threshold {refusal}" for refusal in refusals)
        if output:
            chosen = {ev: choice.threshold for (_, ev), choice in zip(curves, choices, strict=True)}
            write_flagged(request, chosen, flag_column or "flagged", output)
        advised = []
        for (which, ev), choice in zip(curves, choices, strict=True):
            try:
                outlook = _outlook(ev, choice, resamples, level, seed, out)
            except InputError as reason:
                if resamples and not is_split:
                    raise
                outlook = None  # the threshold itself still stands
                out.note([f"No figures for new data for {title_of(which, group) or repr(ev.name)}: {reason}"])
            advised.append((which, ev, Advice.of(ev.count_table, choice, outlook)))
        if json:
            models = [
                {"name": ev.name} | (which | facts(ev) if is_split else {}) | advice.to_dict()
                for which, ev, advice in advised
            ]
            out.json(({} if subjects.has_classes else facts(subjects.models[0])) | {"models": models})
            return
        blocks: list[Block] = [] if is_split else [describe(subjects.models[0])]
        blocks.append(f"Goal: {choices[0].rule}{f', in each {group} or class by itself' * is_split}.")
        for which, ev, advice in advised:
            sign = "<=" if ev.count_table.weighting.lower_is_positive else ">="
            score = (
                "its score"
                if subjects.has_classes
                else f"the positive class's {ev.name}"
                if data.predicted
                else ev.name
            )
            blocks += [f"For {title_of(which, group)}. {describe(ev)}"] if is_split else []
            rule = f"Flag when {score} {sign} {advice.choice.threshold}"
            blocks += [
                "Flag nothing: no threshold is beyond the infinite scores"
                if math.isnan(advice.choice.threshold)
                else rule,
                *advice.blocks(),
            ]
        out.text(blocks)


def _bounds(texts: list[str] | None) -> dict[str, float]:
    bounds: dict[str, float] = {}
    for text in texts or ():
        name, _, bound = (part.strip() for part in text.partition("="))
        if name in bounds:
            raise InputError(f"{name} has the same kind of limit twice. Give it once.")
        try:
            bounds[name] = float(bound[:-1] + "e-2" if bound.endswith("%") else bound)
        except ValueError:
            raise InputError(f"a limit is a measure and a number, as in precision=0.8, not {text!r}.") from None
    return bounds


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _price(text: str, source: "Source", ev: "Evaluation") -> Any:
    if (price := _number(text)) is not None:
        return price
    if ev.sample.require_rows("a cost for each row")[1].source.part_of is not None:
        raise InputError(
            "costs from a column go with one threshold for all rows. Give a number, or leave out --by and --fold."
        )
    name = source.resolve(text)
    return source.read({name: "number"}).get_column(name)


def _usual_goal(ev: "Evaluation", limits: "Constraints", out: Printer) -> str:
    """With limits, the other side of the trade-off. Without, a measure that suits how rare the positives are."""
    from rocpr.measures import lookup

    limited = [*(limits["at_least"] or ()), *(limits["at_most"] or ())]
    is_rare = ev.prevalence < _RARE
    if any(lookup(name).name in ("recall", "fnr", "tp", "fn", "npv", "false_omission_rate") for name in limited):
        name = "precision" if is_rare else "specificity"
    else:
        name = "recall" if limited else "f1" if is_rare else "youden"
    out.note(
        [f"Choosing for the highest {name}, as --maximize was not given. See --help for limits, costs and budgets."]
    )
    return name


def _outlook(
    ev: "Evaluation", choice: "Choice", resamples: int | None, level: float, seed: int, out: Printer
) -> "Outlook | None":
    from rocpr._thresholds.outlook import affordable_resamples

    if math.isnan(choice.threshold):
        return None
    if resamples is not None:
        return ev.outlook(choice, resamples=resamples, level=level, seed=seed) if resamples else None
    assert choice.goal is not None
    if quick := affordable_resamples(ev.sample, choice.goal):
        return ev.outlook(choice, resamples=quick, level=level, seed=seed)
    out.note([f"Figures for new data would be slow on {plural(ev.rows, 'row')}. For them, add --resamples 200."])
    return None
