"""`rocpr threshold`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from cyclopts import Group, Parameter

from rocpr._base.errors import InputError
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Json, Level, Seed
from rocpr.cli.output import printer

if TYPE_CHECKING:
    from rocpr._io.request import Request
    from rocpr._results.advise import Chooser, GoalOptions

Price = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=Group("Goal: a measure, costs or a budget", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class GoalFlags:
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

    def goal(self, request: "Request") -> "GoalOptions":
        goal: Any = vars(self) | {"at_least": _bounds(self.at_least), "at_most": _bounds(self.at_most)}
        return cast("GoalOptions", goal | {name: _price(text, request) for name, text in self.prices().items()})

    def chooser(self, request: "Request") -> "Chooser":
        from rocpr._results.advise import Chooser

        return Chooser(self.goal(request), request.source.locate)


NO_GOAL = GoalFlags()


def threshold(
    files: Files,
    /,
    *,
    aim: GoalFlags = NO_GOAL,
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
    from rocpr._io.flagged import write_flagged
    from rocpr._results.advise import advise

    if flag_column and not output:
        raise InputError("--flag-column names a column of the file that -o writes. Add -o, or leave it out.")
    if resamples == 0 and (level != 0.95 or seed):
        raise InputError(
            "--level and --seed are for the figures on new data, which --resamples 0 turns off. Drop them."
        )
    with printer(data.memory) as out:
        request = data.request(files, breakdown)
        if output:
            check_output(output, inputs=request.source.paths)
        if breakdown != NO_BREAKDOWN and (output or aim.price_columns()):
            raise InputError(
                "-o and costs from a column go with one threshold for all rows, not one for each slice or class."
            )
        goal, locate = aim.chooser(request).goal, request.source.locate
        result = advise(out.read(request), resamples=resamples, level=level, seed=seed, locate=locate, **goal)
        if output:
            chosen = {ev.name: choice.threshold for ev, choice in result.choices.items()}
            write_flagged(request, chosen, flag_column or "flagged", output)
        out.show(result, json)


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


def _price(text: str, request: "Request") -> object:
    """A number or a column. Where the rows will not be kept, the library refuses the column by its name alone."""
    if (price := _number(text)) is not None:
        return price
    if not request.source.has_rows or not (request.by or request.folds or request.gives_rows):
        return text
    name = request.source.resolve(text)
    return request.source.read({name: "number"}).get_column(name)
