"""What a model is worth over a whole range of costs: the cost curve and the decision curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.types import FloatArray
from rocpr._inputs.columns import read_numbers
from rocpr._metrics import distribution
from rocpr._table import curves
from rocpr._table.counts import Table
from rocpr._table.curves import Curve
from rocpr.measures import MEASURES

if TYPE_CHECKING:
    import polars as pl


def cost_curve(table: Table) -> Curve:
    """Each corner of the ROC hull is a straight line of cost, and the cheapest until it meets the next one's."""
    corners = curves.hull(table)
    fpr, fnr = (MEASURES[name](corners.counts) for name in ("fpr", "fnr"))
    starts = np.append(0.0, np.diff(fpr) / (np.diff(fpr) - np.diff(fnr)))
    cheapest = (np.diff(starts, append=1.0) > 0).nonzero()[0]
    x, corner = np.append(starts[cheapest], 1.0), np.append(cheapest, cheapest[-1])
    y = np.append((fnr * starts + fpr * (1 - starts))[cheapest], 0.0)
    return Curve(x, y, corners.thresholds[corner], "probability_cost", "expected_cost")


@dataclass(frozen=True, eq=False)
class NetBenefit:
    """Net true positives a row, at each threshold probability. Flagging nothing always gives 0."""

    thresholds: FloatArray
    model: FloatArray
    flag_all: FloatArray

    def table(self) -> "pl.DataFrame":
        """The curve as a Polars frame."""
        return curves.frame(self.thresholds, {"net_benefit": self.model, "flag_all": self.flag_all})


def net_benefit(table: Table, thresholds: Sequence[float] | None) -> NetBenefit:
    distribution.require_probabilities(table, "net benefit")
    risks = np.arange(1, 100) / 100 if thresholds is None else read_numbers(thresholds, "thresholds").values
    risks = np.unique(risks.astype(float))
    if not len(risks) or not ((risks >= 0) & (risks < 1)).all():
        raise InputError(f"thresholds must be probabilities from 0 to below 1, not {thresholds!r}.")
    bins = distribution.histogram(table, [0, *risks, 1])
    total = bins.positives.sum() + bins.negatives.sum()
    tp, fp = (side[::-1].cumsum()[::-1] / total for side in (bins.positives, bins.negatives))
    odds = risks / (1 - risks)
    return NetBenefit(risks, tp[1:] - fp[1:] * odds, tp[0] - fp[0] * odds)
