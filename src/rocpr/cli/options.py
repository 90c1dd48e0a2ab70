"""The options that commands share, each defined once."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from rocpr._base.errors import InputError

if TYPE_CHECKING:
    from rocpr._io.request import Request

Files = Annotated[
    list[str],
    Parameter(name="FILE", help="Files, patterns or a folder of Parquet parts; - reads standard input."),
]
Json = Annotated[bool, Parameter(name="--json", help="Print strict JSON.", show_default=False)]
Seed = Annotated[int, Parameter(help="Fixes the random draws.")]
Level = Annotated[float, Parameter(help="How often an interval holds the true value.")]
Output = Annotated[
    Path | None, Parameter(name=["--output", "-o"], help="Write to this .csv, .tsv, .parquet or .json file.")
]
Flag = Annotated[bool, Parameter(show_default=False)]

Header = Annotated[
    bool | None,
    Parameter(negative="--no-header", help="Whether text files and sheets have a header, where that is in doubt."),
]

DATA = Group("Data", sort_key=9)


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read rows, whether or not they have scores yet."""

    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The label of the event, unless labels are 0/1, -1/1, true/false or yes/no."""
    one_vs_rest: Flag = False
    """Count every label but --positive as negative."""
    weight: str | None = None
    """A column of sampling weights."""
    count: str | None = None
    """A column that says how many observations each row stands for."""
    cluster: str | None = None
    """A column that says which rows belong together, such as a customer."""
    missing: Literal["error", "drop"] = "error"
    """What to do with rows that have a missing value."""
    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """The encoding of text files, if not UTF-8."""
    header: Header = None

    def keywords(self, breakdown: "Breakdown | None" = None) -> dict[str, Any]:
        """As the library's file functions take them."""
        in_python = {"weight": "weights", "count": "counts", "score": "scores", "fold": "folds"}
        typed = vars(self) | vars(breakdown or NO_BREAKDOWN)
        given = {in_python.get(name, name): value for name, value in typed.items() if value is not None}
        if given.pop("no_predicted", False) and given.setdefault("predicted", False):
            raise InputError("give either --predicted or --no-predicted.")
        return given

    def request(self, files: list[str], breakdown: "Breakdown") -> "Request":
        from rocpr._io.request import Request

        return Request(files, **self.keywords(breakdown))


@dataclass(frozen=True, kw_only=True)
class _Columns:
    label: str | None = None
    """The column of true classes."""
    score: list[str] | None = None
    """A column of scores. Repeat it for several models."""


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class Data(Reading, _Columns):
    prevalence: float | None = None
    """The share of positives expected in use, such as 0.002."""
    lower_is_positive: Flag = False
    """Lower scores mean positive."""
    lower_is_positive_for: list[str] | None = None
    """Among several scores, one for which lower means positive. Repeat it for several."""
    predicted: list[str] | None = None
    """The column of predicted classes, if the score is the confidence in that class. Repeat it for several scores."""
    no_predicted: Flag = False
    """The score is the positive class's, although it looks like confidence in a predicted class."""
    memory: str | None = None
    """The most memory to use, such as 2GB. Larger files are counted in batches, as exactly."""


@Parameter(name="*", group=Group("Slices, folds and classes", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class Breakdown:
    by: list[str] | None = None
    """A column to slice the rows by. Repeat it for several."""
    period: Literal["day", "week", "month"] | None = None
    """How to group a --by column of dates. The default is by day."""
    fold: str | None = None
    """A column that says which fold of a cross-validation each row was scored in."""
    score_prefix: list[str] | None = None
    """Instead of --score: the start of the columns that hold a score for each class, such as p_ for p_cat."""
    label_prefix: str | None = None
    """Instead of --label, where a row can have several classes: the start of their 0/1 columns."""


NO_READING_OPTIONS, NO_DATA_OPTIONS, NO_BREAKDOWN = Reading(), Data(), Breakdown()


def exact_number(text: str, flag: str) -> float:
    """A number as typed. A whole one stays an int, so that a 64-bit threshold keeps every digit."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise InputError(f"{flag} needs a number such as 0.5, not {text!r}.") from None
