"""The exception and the warning that rocpr raises, and the wording that their messages share."""

import sys
import warnings
from collections.abc import Collection, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import FrameType

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
"""Whether a message should spell an option as ``--positive Poor`` rather than ``positive='Poor'``."""

_FLAGS = {"weights": "weight", "counts": "count", "metrics": "metric"}
_PACKAGE = str(Path(__file__).parents[1])


class InputError(ValueError):
    """Input that cannot give a right answer. The message says what was found, where, and what to do."""


class CountsError(InputError):
    """An `InputError` whose message counts rows or values, which mislead if they are of just one batch."""


class DataWarning(UserWarning):
    """Input that gives an answer, but perhaps not to the question that was meant."""


class Caution(str):
    """A note without which the figures would mislead. It is shown beside them, and no gate passes with one."""

    __slots__ = ()


def cautions(notes: Iterable[str]) -> list[str]:
    """Those of the notes that are cautions."""
    return [note for note in notes if isinstance(note, Caution)]


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Issue a warning that points at the caller's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def option(name: str, value: object = ...) -> str:
    """Spell an option the way that the user would type it.

    >>> option("missing", "drop"), option("weights")
    ("missing='drop'", 'weights=')
    """
    if not on_command_line.get():
        return f"{name}=" if value is ... else f"{name}={value!r}"
    import shlex

    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is False and name != "positive":
        return f"--no-{flag[2:]}"
    if value is ... or (value is True and name != "positive"):
        return flag
    return f"{flag} {shlex.quote(str(value))}"


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    """
    >>> plural(1, "row"), plural(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,.0f} {noun if count == 1 else nouns or noun + 's'}"


def listing(items: Sequence[str], *, most: int = 8, last: str = "and") -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c"], most=2)
    ('a, b and c', 'a, b and 1 more')
    """
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, offering the nearest ones.

    >>> print(unknown("measure", "recal", ["precision", "recall"]))
    there is no measure 'recal'. Did you mean 'recall'?
    """
    import difflib

    names = {str(each).casefold(): repr(each) for each in known}
    nearest = [names[each] for each in difflib.get_close_matches(str(name).casefold(), names)]
    cure = (
        f"Did you mean {listing(nearest, last='or')}?"
        if nearest
        else f"Choose from {listing(list(names.values()), most=40, last='or')}."
    )
    return InputError(f"there is no {kind} {name!r}. {cure}")


def refuse_unexpected(keywords: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword that a function with `**options` does not take."""
    for keyword in keywords:
        if keyword not in known:
            options = listing(list(known), most=20)
            raise TypeError(f"unexpected keyword argument {keyword!r}. The options here are {options}.")
