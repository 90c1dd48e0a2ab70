"""Folds of a cross-validation: each one's curve, their average, and all rows pooled."""

from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np

from rocpr import measures
from rocpr._base.display import Block, TextTable, number, percent, span
from rocpr._base.errors import InputError, plural, unknown
from rocpr._base.types import Array, FloatArray, cached, jsonable
from rocpr._inference.bands import rate_at
from rocpr._inputs.options import RowKeywords
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Period
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import Groups, Thresholds, sliced_rows
from rocpr._results.ledger import Ledger
from rocpr._results.mean_of_folds import MeanOfFolds, warn_of_leaks
from rocpr._results.summary import HEADLINES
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


class Folds(Groups):
    """Each fold's evaluation, by fold. `rocpr.evaluate_folds` makes it; print it for a summary.

    `pooled` ranks all rows together, and so also counts it against the model if its folds' scores are on different
    scales. `mean`, `spread` and `mean_curve` judge each fold alone.
    """

    def __init__(self, rows: Rows, model: str, by: tuple[str, ...], period: Period | None = None) -> None:
        super().__init__(rows, model, by, period)
        warn_of_leaks(rows)

    @cached
    def mean(self) -> MeanOfFolds:
        """The mean of the folds' own figures, which has `value` and `interval`."""
        return MeanOfFolds(self.pooled, self)

    @property
    def pooled(self) -> Evaluation:
        """All rows together, as one curve."""
        return self.overall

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

    def ledger_blocks(self, ledger: Ledger) -> list[Block]:
        level = ledger.level

        def cells(figure: str) -> list[str]:
            mean, *others = map(number, self.spread(figure)[:4])
            return [number(self.pooled.value(figure)), mean, span(*self._ends(figure, level)), *others]

        means = f"Mean of {plural(len(self), 'fold')}", f"{percent(level)} interval"
        header = [self.name, "Rows pooled", *means, "SD", "Least", "Greatest"]
        grid, reasons, _, *at_threshold = super().ledger_blocks(ledger)
        return [
            grid,
            reasons,
            *at_threshold,
            TextTable(header, [[each.display, *cells(each.name)] for each in HEADLINES]),
        ]

    def to_dict(self, threshold: Thresholds | None = None, level: float = 0.95) -> dict[str, Any]:
        between = {
            name: self.spread(name).to_dict() | dict(zip(("low", "high"), self._ends(name, level), strict=True))
            for name in (each.name for each in HEADLINES)
        }
        return super().to_dict(threshold, level) | {"between_folds": jsonable(between)}

    def _ends(self, figure: str, level: float) -> tuple[float, float]:
        if len(self) < 2:
            return np.nan, np.nan
        found = self.mean.estimate(figure, level=level)
        return found.low, found.high


def _height(ev: Evaluation, kind: str, x: FloatArray) -> Any:
    if kind == "roc":
        return rate_at(ev.count_table.in_memory("an average curve"), x, True)[:, 0]
    steps = ev.pr()
    return steps.y[steps.x.searchsorted(x - 1e-13)]


def evaluate_folds(labels: Any, scores: Any, *, folds: Any, **options: Unpack[RowKeywords]) -> Folds:
    """Evaluate out-of-fold scores, given each row's fold. Takes the options of `rocpr.evaluate`.

    >>> folds = evaluate_folds([0, 1, 0, 1], [0.1, 0.2, 0.8, 0.9], folds=[1, 1, 2, 2])
    >>> folds.spread("roc_auc").mean, folds.pooled.roc_auc()
    (1.0, 0.75)
    """
    return Folds(*sliced_rows(labels, scores, folds, options))
