"""What a picture is of: any result as named evaluations, with its notes and the points to mark."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from rocpr._base.errors import InputError
from rocpr._base.types import Threshold
from rocpr._inputs.slices import label_of
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import ResultGrid, Results
from rocpr._table.points import OperatingPoint

Mark = Threshold | str | OperatingPoint | Callable[[Evaluation], OperatingPoint]
"""A threshold, a measure to make best, a chosen point, or a function that chooses one for each evaluation."""
Found = TypeVar("Found")

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255")
"""Okabe and Ito's colours for colour-blind readers, with a wine red for their yellow, which fades on white."""


def evaluations(result: Results) -> dict[str, Evaluation]:
    """Every single curve in a result, by a name that sets it apart from the others."""
    grid = ResultGrid.of(result)
    return {", ".join(map(label_of, keys.values())) or next(iter(grid)): ev for keys, ev in grid.curves()}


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
