"""One point on a curve: a threshold, its four counts, and every measure of them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rocpr import measures
from rocpr._base import display
from rocpr._base.display import Block, Shown, TextTable
from rocpr._base.errors import InputError
from rocpr._base.types import Array, BoolArray, FloatArray, Threshold, whole_if_exact
from rocpr._table.counts import Chunk, Table, in_type_of
from rocpr.measures import MEASURES, Confusion

USUAL_MEASURES = ("share_flagged", "precision", "recall", "specificity", "npv", "f1", "mcc")
_Share = float | FloatArray
"""One number, or one for each table of a batch."""


@dataclass(frozen=True)
class OperatingPoint(Shown):
    """What a threshold does. Every measure is an attribute, under its name or any alias.

    >>> point = confusion(tp=70, fp=60, fn=10, tn=20)
    >>> point.sensitivity, round(point.precision, 3), round(point["f2"], 3)
    (0.875, 0.538, 0.778)
    """

    threshold: Threshold
    """NaN where the counts do not come from one threshold."""
    tp: float
    fp: float
    fn: float
    tn: float

    @classmethod
    def of(cls, threshold: Threshold, counts: Confusion) -> "OperatingPoint":
        return cls(threshold, *map(whole_if_exact, counts))

    @property
    def counts(self) -> Confusion:
        return Confusion(self.tp, self.fp, self.fn, self.tn)

    def __getitem__(self, name: str) -> float:
        found = measures.lookup(name)
        value = found(self.counts)
        return whole_if_exact(value) if found.name in measures.COUNTS else float(value)

    def __getattr__(self, name: str) -> float:
        if name in Confusion._fields or measures.find(name) is None:
            raise AttributeError(f"{type(self).__name__} has no attribute or measure {name!r}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *MEASURES]

    def f_beta(self, beta: float) -> float:
        """F-beta, for which recall matters `beta` times as much as precision."""
        if not 0 <= beta < 1e150:
            raise InputError(f"beta must be a finite number, zero or more, but is {beta!r}.")
        return float(measures.f_beta(beta)(self.counts))

    def text(self, name: str) -> str:
        return (display.count if name in measures.COUNTS else display.number)(self[name])

    def describe(self, name: str) -> str:
        """A measure as text, with the reason if it is undefined."""
        if not math.isnan(self[name]):
            return self.text(name)
        reasons = {
            "no positives": self.tp + self.fn,
            "no negatives": self.fp + self.tn,
            "nothing flagged": self.tp + self.fp,
            "everything flagged": self.fn + self.tn,
        }
        return f"undefined ({next((why for why, size in reasons.items() if size == 0), '0/0')})"

    def to_dict(self) -> dict[str, Any]:
        return {"threshold": self.threshold} | {name: self[name] for name in MEASURES}

    def blocks(self) -> list[Block]:
        names = (*Confusion._fields, *USUAL_MEASURES)
        header = ["", ""] if self.threshold != self.threshold else ["Threshold", str(self.threshold)]
        return [TextTable(header, [[MEASURES[name].display, self.describe(name)] for name in names])]


def confusion(*, tp: float, fp: float, fn: float, tn: float) -> OperatingPoint:
    """Every measure of four given counts.

    >>> confusion(tp=4, fp=4, fn=0, tn=357).precision
    0.5
    """
    counts = Confusion(tp, fp, fn, tn)
    for name, count in counts._asdict().items():
        if not isinstance(count, Real) or not 0 <= float(count) < math.inf:
            raise InputError(f"{name} must be a finite count, zero or more, but is {count!r}.")
    return OperatingPoint.of(math.nan, counts)


def check_threshold(threshold: object) -> Threshold:
    """A threshold as a Python number, which compares exactly with a score of any type."""
    value = threshold.item() if isinstance(threshold, np.generic) else threshold
    if not isinstance(value, Real) or value != value:
        raise InputError(f"a threshold must be one number, but is {threshold!r}.")
    return value  # type: ignore[return-value]


def at(table: Table, threshold: Threshold, inclusive: bool = True) -> OperatingPoint:
    if isinstance(threshold, float) and math.isnan(threshold):
        top_score = table.map(lambda chunk: chunk.scores[0].item())[0]
        if math.isnan(beyond_every_score(top_score, table.weighting.lower_is_positive)):
            return OperatingPoint.of(threshold, table.flagging(0.0, 0.0))
    threshold = check_threshold(threshold)
    return OperatingPoint.of(threshold, table.masses_at(threshold, inclusive).scaled(*table.factors))


def flags(scores: Array, threshold: Threshold, lower_is_positive: bool) -> BoolArray:
    """Which scores a threshold flags, as their table would say. Whole numbers never pass through floats.

    NaN, which `beyond_every_score` can give, flags none.
    """
    threshold = threshold if threshold != threshold else in_type_of(scores, check_threshold(threshold))
    if scores.dtype.kind in "iu" and math.isfinite(threshold):
        exact: int | np.floating = math.floor(threshold) if lower_is_positive else math.ceil(threshold)
    else:
        exact = np.float64(threshold) if float(threshold) == threshold else np.longdouble(threshold)
    return scores <= exact if lower_is_positive else scores >= exact


def beyond_every_score(top_score: Threshold, lower_is_positive: bool) -> float:
    """The threshold that flags nothing: infinity, or NaN if that is itself a score, which leaves none."""
    beyond = -math.inf if lower_is_positive else math.inf
    return math.nan if top_score == beyond else beyond


ROC_RATES = ("fpr", "specificity", "recall", "fnr")


def on_roc_curve(table: Table, rate: str, level: float) -> Confusion:
    """The counts where one of `ROC_RATES` has this level: the better end of an upright or level part of the curve."""
    by_fpr = rate in ("fpr", "specificity")
    target = level if rate in ("fpr", "recall") else 1 - level
    return interpolate(table, float(not by_fpr), float(by_fpr), target, furthest=by_fpr)


def interpolate(table: Table, per_tp: _Share, per_fp: _Share, target: _Share, *, furthest: bool = True) -> Confusion:
    """The counts where `per_tp * tp + per_fp * fp` reaches `target`, with tp and fp as shares of their class.

    A tie that straddles the target is flagged in part, as breaking it at random would on average. Where the
    sum stays at the target for a while, take the `furthest` such point, or else the first.
    """

    def flagged(chunk: Chunk) -> object:
        weights = per_tp / chunk.totals.positive, per_fp / chunk.totals.negative
        slack = 1e-13 * target  # so that rounding does not decide whether the target is hit exactly
        start = weights[0] * chunk.above.positive + weights[1] * chunk.above.negative
        if np.all(start > target + slack):
            return np.zeros_like(chunk.sums[:2, 0])
        end = per_tp + per_fp - weights[0] * chunk.below.positive - weights[1] * chunk.below.negative
        if np.all(end < target - 1e-9):
            return chunk.sums[:2].sum(axis=1)
        size = weights[0] * chunk.positive + weights[1] * chunk.negative
        over = weights[0] * chunk.tp + weights[1] * chunk.fp - target
        in_part = np.where(over <= slack, 1, np.where(size - over <= slack, 0, 1 - over / size))
        share = np.where(size > 0, in_part, over <= slack if furthest else over < -slack)
        return (chunk.sums[:2] * share).sum(axis=1)

    with np.errstate(divide="ignore", invalid="ignore"):
        tp, fp = table.sum(flagged)
    return table.flagging(np.minimum(tp, table.totals.positive), np.minimum(fp, table.totals.negative))
