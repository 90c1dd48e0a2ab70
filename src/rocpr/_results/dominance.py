"""Whether one curve lies wholly above another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocpr._base.display import number
from rocpr._base.errors import listing
from rocpr._inference.bands import rate_at
from rocpr._results.core import Core

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Dominance:
    """How two ROC curves lie in this sample. One that dominates does so in precision-recall space too
    (Davis and Goadrich 2006), and so is at least as good at any costs and any prevalence.
    """

    winner: str | None
    """The model whose curve is nowhere below the other's and somewhere above, if there is one."""
    crossings: tuple[float, ...] = ()
    """The false positive rates at which the lead changes."""

    def to_dict(self) -> dict[str, Any]:
        return {"winner": self.winner, "crossings": len(self.crossings)}

    def __str__(self) -> str:
        if self.winner is not None:
            return f"In this sample the curve of {self.winner!r} is nowhere below the other."
        if not self.crossings:
            return "The curves are the same."
        where = listing([number(rate) for rate in self.crossings], most=3)
        return f"The curves cross, so which is better depends on the threshold (at FPR {where})."


def dominance(first: Core, second: Core) -> Dominance:
    tables = [ev.count_table.in_memory("comparing whole curves").condensed() for ev in (first, second)]
    corners = []
    for table in tables:  # a curve bends only on either side of a score that holds positives
        positive, negative = table.cells.sums[:2]
        fp = negative.cumsum()
        corners += [edge[positive > 0] / table.totals.negative for edge in (fp - negative, fp)]
    corners_in_order = np.unique(np.concatenate(corners))
    fpr = np.column_stack([corners_in_order - 1e-12, corners_in_order]).reshape(-1).clip(-1e-13, 1)
    lead = (rate_at(tables[0], fpr, True) - rate_at(tables[1], fpr, True))[:, 0]
    lead[fpr < 0] = 0
    apart = (np.abs(lead) > _ROUNDING).nonzero()[0]
    before = apart[:-1][np.sign(lead[apart[1:]]) != np.sign(lead[apart[:-1]])]
    if len(before):
        share = lead[before] / (lead[before] - lead[before + 1])
        return Dominance(None, tuple((fpr[before] + share * (fpr[before + 1] - fpr[before])).round(10).tolist()))
    return Dominance(None if not len(apart) else first.name if lead[apart[0]] > 0 else second.name)
