"""Folds of a cross-validation: each one's curve, their average, and all rows pooled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rocpr import measures
from rocpr._base.display import Block, TextTable, number, percent, span
from rocpr._base.errors import InputError, plural, unknown
from rocpr._base.types import Array, FloatArray
from rocpr._inference.bands import rate_at
from rocpr._metrics.registry import HEADLINES
from rocpr._render.estimates import Estimates
from rocpr._render.printout import Record
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import Groups, Thresholds
from rocpr._results.judged import AREAS
from rocpr._results.mean_of_folds import Folded
from rocpr._table import curves
from rocpr.measures import Confusion


@dataclass(frozen=True, eq=False)
class MeanCurve:
    """The mean of the folds' curves, and its standard deviation between folds."""

    x: FloatArray
    y: FloatArray
    x_sd: FloatArray
    y_sd: FloatArray
    thresholds: Array
    """NaN in a vertical average, whose points each come from a different threshold in every fold."""
    x_name: str
    y_name: str
    method: str


class Folds(Groups, Folded[Evaluation]):
    """Each fold's evaluation, by fold. `rocpr.evaluate_folds` makes it; print it for a summary.

    `pooled` ranks all rows together, and so also counts it against the model if its folds' scores are on different
    scales. `mean`, `spread` and `mean_curve` judge each fold alone.
    """

    def mean_curve(
        self,
        kind: Literal["roc", "pr"] = "roc",
        method: Literal["vertical", "threshold"] = "vertical",
        points: int = 101,
    ) -> MeanCurve:
        """Average the curves at fixed x ("vertical") or at fixed thresholds (Fawcett 2006).

        By threshold, a point is left out if it is undefined in any fold.
        """
        for value, what, known in (
            (kind, "kind of curve", ("roc", "pr")),
            (method, "method", ("vertical", "threshold")),
        ):
            if value not in known:
                raise unknown(what, value, known)
        if len(self) < 2:
            raise InputError("an average needs two or more folds that have both classes.")
        axes = curves.axes_of(kind)
        thresholds = curves.thin(self.pooled.count_table, axes, points).thresholds
        if method == "vertical":
            x = np.linspace(0, 1, points)[kind == "pr" :]
            ys = np.array([_height(ev, kind, x) for ev in self.values()])
            xs, thresholds = np.broadcast_to(x, ys.shape), np.full(len(x), np.nan)
        else:
            thresholds = thresholds[thresholds == thresholds]
            counts = np.array([[ev.at(each).counts for each in thresholds] for ev in self.values()], float)
            xs, ys = (measures.lookup(axis)(Confusion(*counts.transpose(2, 0, 1))) for axis in axes)
        kept = ~np.isnan(xs + ys).any(axis=0)
        xs, ys = xs[:, kept], ys[:, kept]
        return MeanCurve(xs.mean(0), ys.mean(0), xs.std(0, ddof=1), ys.std(0, ddof=1), thresholds[kept], *axes, method)

    def table_blocks(self, table: Estimates, at_threshold: Mapping[str, FloatArray]) -> list[Block]:
        level = table.level

        def cells(figure: str) -> list[str]:
            mean, *others = map(number, self.spread(figure)[:4])
            return [number(self.pooled.value(figure)), mean, span(*self._ends(figure, level)), *others]

        means = f"Mean of {plural(len(self), 'fold')}", f"{percent(level)} interval"
        header = [self.name, "Rows pooled", *means, "SD", "Least", "Greatest"]
        grid, reasons, _, *more = super().table_blocks(table, at_threshold)
        return [grid, reasons, *more, TextTable(header, [[each.display, *cells(each.name)] for each in HEADLINES])]

    def _record(self, threshold: Thresholds | None, level: float) -> Record:
        ends = {name: dict(zip(("low", "high"), self._ends(name, level), strict=True)) for name in AREAS}
        between = {name: self.spread(name).to_dict() | ends[name] for name in AREAS}
        return super()._record(threshold, level) | {"between_folds": between}

    def _ends(self, figure: str, level: float) -> tuple[float, float]:
        if len(self) < 2:
            return np.nan, np.nan
        found = self.mean.estimate(figure, level=level)
        return found.low, found.high


def _height(ev: Evaluation, kind: str, x: FloatArray) -> FloatArray:
    if kind == "roc":
        return rate_at(ev.count_table.in_memory("an average curve"), x, True)[:, 0]
    steps = ev.pr()
    return steps.y[steps.x.searchsorted(x - 1e-13)]
