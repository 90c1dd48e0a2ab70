"""What a picture is of: any result as named evaluations, with its notes and the points to mark."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from rocpr._base.errors import InputError, listing
from rocpr._base.types import Threshold
from rocpr._inputs.slices import label_of
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import Groups
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._table.points import OperatingPoint

Drawable = Evaluation | MeanOfFolds | Mapping[Any, Any] | Sequence[Any]
"""An evaluation; a comparison, slices, folds or classes; or a list or mapping of any of those."""
Mark = Threshold | str | OperatingPoint | Callable[[Evaluation], OperatingPoint]
"""A threshold, a measure to make best, a chosen point, or a function that chooses one for each evaluation."""
Found = TypeVar("Found")

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255")
"""Okabe and Ito's colours for colour-blind readers, with a wine red for their yellow, which fades on white."""


def parts(result: Drawable) -> dict[str, Any]:
    """The members of a list or mapping, by names that differ. An evaluation is its own only member."""
    if isinstance(result, Mapping):
        named = [(label_of(key), each) for key, each in result.items()]
    elif isinstance(result, Evaluation | MeanOfFolds | list | tuple):
        members = result if isinstance(result, list | tuple) else [result]
        named = [(str(getattr(each, "name", place)), each) for place, each in enumerate(members, 1)]
    else:
        named = [("", result)]
    found: dict[str, Any] = {}
    for name, each in named:
        each = each.folds if isinstance(each, MeanOfFolds) else each
        if not isinstance(each, Evaluation | Mapping):
            raise InputError(
                f"a picture needs a result, not a value of type {type(each).__name__}. "
                "Pass what rocpr.evaluate, compare, evaluate_groups, evaluate_folds or evaluate_classes returns."
            )
        found[f"{name} ({len(found) + 1})" if name in found else name] = each
    if not found:
        raise InputError("there is no curve to draw. Give a model, or slices of which one has both classes.")
    return found


def evaluations(result: Drawable) -> dict[str, Evaluation]:
    """Every single curve in a result, by a name that sets it apart from the others."""
    members, found = parts(result), {}
    for name, each in members.items():
        if isinstance(each, Evaluation):
            found[name] = each
        elif each or len(members) == 1:
            found |= {f"{name}, {own}" if len(members) > 1 else own: ev for own, ev in evaluations(each).items()}
    return found or evaluations([])


def notes_of(result: Drawable) -> list[str]:
    """The notes of a result and all that it holds, each once."""
    if isinstance(result, Groups):
        absent = [repr(label_of(name)) for name in result.slices.names if name not in result]
        return [*result.overall.notes, *([f"No curve for {listing(absent)}: only one class."] if absent else [])]
    if hasattr(result, "notes") and not isinstance(result, Mapping):
        return list(result.notes)
    within = (note for each in (parts(result).values() if result else ()) for note in notes_of(each))
    return list(dict.fromkeys([*getattr(result, "notes", ()), *within]))


def for_each(
    named: Mapping[str, Evaluation], work: Callable[[Evaluation], Found], notes: list[str]
) -> dict[str, Found]:
    """`work` on each evaluation. Where it is refused a note says why, unless it is refused for all."""
    found, refusals = {}, {}
    for name, ev in named.items():
        try:
            found[name] = work(ev)
        except InputError as reason:
            refusals[name] = reason
    if not found:
        raise next(iter(refusals.values()))
    notes += [f"For {name!r}, {reason}" for name, reason in refusals.items()]
    return found


class Marked(NamedTuple):
    point: OperatingPoint
    rule: str
    """Why this point, in words. Empty for a plain threshold."""
    sign: str

    def __str__(self) -> str:
        where = "No threshold" if math.isnan(self.point.threshold) else f"Score {self.sign} {self.point.threshold}"
        return f"{where} ({self.rule})" if self.rule else where


def sign_of(ev: Evaluation) -> str:
    return "≤" if ev.count_table.weighting.lower_is_positive else "≥"


def marked(ev: Evaluation, mark: Mark) -> Marked:
    """The point that a mark stands for. One chosen on other rows gives only its threshold."""
    chosen = ev.best(mark) if isinstance(mark, str) else mark(ev) if callable(mark) else mark
    if not isinstance(chosen, OperatingPoint):
        return Marked(ev.at(chosen), "", sign_of(ev))
    point = chosen if math.isnan(chosen.threshold) else ev.at(chosen.threshold)
    is_own = all(map(math.isclose, point.counts, chosen.counts))
    return Marked(point, getattr(chosen, "rule", "") if is_own else "", sign_of(ev))


def marks(named: Mapping[str, Evaluation], mark: Mark | None, notes: list[str]) -> dict[str, Marked]:
    return {} if mark is None else for_each(named, lambda ev: marked(ev, mark), notes)
