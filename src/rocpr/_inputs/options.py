"""How rows are to be taken, and which of those options each back end has."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from rocpr._base.errors import InputError, listing, option, refuse_unexpected

Missing = Literal["error", "drop"]


class Origin(NamedTuple):
    """Where rows came from."""

    locate: Callable[[int], str] = lambda row: f"row {row} (counting from 0)"
    as_typed: bool = False
    """Whether `positive` was typed, so that its case and number format do not matter."""
    notes: Sequence[str] = ()
    """How the rows were read."""


IN_MEMORY = Origin()


class RowKeywords(TypedDict, total=False):
    """`RowOptions`, as the keywords of a public function; see `rocpr.evaluate`."""

    positive: object
    weights: object
    counts: object
    prevalence: float | None
    cluster: object
    missing: Missing
    lower_is_positive: bool
    one_vs_rest: bool
    data: object


class RowOptions(NamedTuple):
    """What goes with labels and scores. A column is its values, or its name in `data`."""

    positive: object = None
    weights: object = None
    counts: object = None
    prevalence: float | None = None
    cluster: object = None
    missing: Missing = "error"
    lower_is_positive: bool = False
    one_vs_rest: bool = False
    data: object = None
    origin: Origin = IN_MEMORY

    @staticmethod
    def of(keywords: RowKeywords) -> "RowOptions":
        if not keywords:
            return NO_OPTIONS
        refuse_unexpected(keywords.keys() - {"origin"}, RowOptions._fields[:-1])  # only the readers give an origin
        return RowOptions(**keywords)


NO_OPTIONS = RowOptions()
BackEnd = Literal["classes", "OUTROC", "saved counts"]

_LACKS: dict[BackEnd, tuple[tuple[str, ...], str]] = {
    "classes": (
        ("positive", "prevalence", "one_vs_rest", "predicted"),
        "{options} is for two classes, and here every class is judged. Leave it out.",
    ),
    "OUTROC": (
        ("positive", "weights", "counts", "cluster", "one_vs_rest", "lower_is_positive_for", "predicted", "by"),
        "{name} is a finished SAS OUTROC table, so {options} cannot apply to it.",
    ),
    "saved counts": (
        (
            "label",
            "weights",
            "counts",
            "encoding",
            "header",
            "predicted",
            "missing",
            "positive",
            "lower_is_positive",
            "one_vs_rest",
        ),
        "{name}: saved counts are finished, so {options} can no longer apply. "
        "Leave that out, or count the rows again with it.",
    ),
}
"""The options that each back end lacks, and how it says so. Rows in memory have them all; an accumulator and Spark
have those in their signatures.
"""


def refuse_unsupported(back_end: BackEnd, given: Mapping[str, object], name: str = "") -> None:
    """Refuse the options that are `given`, other than as None or False, and that this back end lacks."""
    lacks, message = _LACKS[back_end]
    if unusable := [option(each) for each in lacks if given.get(each) is not None and given[each] is not False]:
        raise InputError(message.format(name=name, options=listing(unusable)))
