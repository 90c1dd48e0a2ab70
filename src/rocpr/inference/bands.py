"""Confidence bands for ROC and precision-recall curves.

Both come from bootstrapping one rate at fixed values of the other: recall for ROC, and for precision-recall the
false positive rate, which fixes precision. Bands are symmetric on the arcsine scale, where a proportion's spread
is the same everywhere, so that the binomial spread can serve as a floor where resamples do not vary.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rocpr import measures
from rocpr.counts import CountTable, Stretch
from rocpr.errors import InputError, unknown
from rocpr.inference import at_threshold, variance
from rocpr.inference.bootstrap import Resampler
from rocpr.inference.figures import ROC_AUC
from rocpr.inference.variance import Model, critical_value
from rocpr.inputs.masses import check_share
from rocpr.results import FloatArray


@dataclass(frozen=True, eq=False)
class Band:
    """A curve at fixed `x`, and the bounds that hold the population's curve: at each `x` alone, or at all at once."""

    x: FloatArray
    y: FloatArray
    low: FloatArray
    high: FloatArray
    x_name: str
    y_name: str
    level: float
    simultaneous: bool


def rate_at(table: CountTable, x: FloatArray, by_fpr: bool) -> FloatArray:
    """Recall at each false positive rate, or the reverse, interpolated: the better value where there are several."""

    def rates(stretch: Stretch) -> tuple[Any, Any]:
        return stretch.fp / stretch.totals[1], stretch.tp / stretch.totals[0]

    fpr, tpr = table.columns(rates, 2, lead=1).reshape(2, len(table) + 1, -1)
    fpr[0] = tpr[0] = 0
    if by_fpr:
        return np.array([np.interp(x + 1e-13, *curve) for curve in zip(fpr.T, tpr.T, strict=True)]).T
    return np.array([np.interp(x - 1e-13, *curve) for curve in zip(tpr.T, fpr.T, strict=True)]).T


def band(
    model: Model, kind: Literal["roc", "pr"], x: Any, simultaneous: bool, level: float, resamples: int, seed: int
) -> Band:
    if kind not in ("roc", "pr"):
        raise unknown("kind of band", kind, ["roc", "pr"])
    level = check_share(level, "level", 0.95)
    x = np.linspace(0.01, 0.99, 99) if x is None else np.asarray(x, float)
    if x.ndim != 1 or not len(x) or not ((x > 0) & (x < 1)).all():
        raise InputError("a band's x must be one or more rates strictly between 0 and 1.")
    model.require_enough()
    table, by_fpr = model.table.in_memory("a band"), kind == "roc"
    rate = rate_at(table, x, by_fpr)[:, 0]
    draws = Resampler([model], [ROC_AUC]).run(lambda tables: rate_at(tables[0], x, by_fpr), resamples, seed)
    angle, angles = _angle(rate), _angle(draws[:, ~np.isnan(draws).any(axis=0)])

    size = variance.kish_sizes(table)[0 if by_fpr else 1] / at_threshold.design_effect(model, ROC_AUC)
    spread = np.maximum(angles.std(axis=1), 0.5 / np.sqrt(size))
    critical = critical_value(level)
    if simultaneous:
        critical = max(critical, float(np.quantile((np.abs(angles.T - angle) / spread).max(axis=1), level)))
    reach = spread * critical * critical_value(level, model.degrees_of_freedom) / critical_value(level)
    low, high = (np.sin(np.clip(angle + sign * reach, 0, np.pi / 2)) ** 2 for sign in (-1, 1))
    if by_fpr:
        return Band(x, rate, low, high, "fpr", "recall", level, simultaneous)
    precision = measures.lookup("precision")
    y, low, high = (precision(table.flagging(x * table.totals[0], fpr * table.totals[1])) for fpr in (rate, high, low))
    return Band(x, y, low, high, "recall", "precision", level, simultaneous)


def _angle(rate: FloatArray) -> Any:
    return np.arcsin(np.sqrt(rate.clip(0, 1)))
