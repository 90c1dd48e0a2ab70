"""What an evaluation knows of its data, and its curves, areas and points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocpr._base.errors import InputError
from rocpr._base.types import Threshold, whole_if_exact
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.labels import Classes
from rocpr._metrics import areas, distribution
from rocpr._metrics.areas import PrMethod, Range
from rocpr._metrics.distribution import Histogram
from rocpr._table import curves, points
from rocpr._table.counts import Table
from rocpr._table.curves import Curve
from rocpr._table.points import OperatingPoint
from rocpr.measures import MEASURES

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Core:
    """One model's count table, and where it came from."""

    name: str
    sample: ScoredSample
    """The count table and, where they are known, the rows behind it."""
    classes: Classes
    rows: int
    """How many rows were used, not counting those `dropped`."""
    dropped: int = 0
    """How many rows were left out for a missing value."""
    notes: tuple[str, ...] = ()
    unscored: float = 0.0
    """For a slice, or where only counts were kept: the share of the labelled rows that had no score."""

    @property
    def count_table(self) -> Table:
        return self.sample.table

    @property
    def positive_label(self) -> Any:
        return self.classes.positive

    @property
    def positives(self) -> float:
        """The positives, by weight or count if given."""
        return whole_if_exact(self.count_table.totals.positive * self.count_table.factors.positive)

    @property
    def negatives(self) -> float:
        """The negatives, by weight or count if given. A stated prevalence rescales them to match it."""
        return whole_if_exact(self.count_table.totals.negative * self.count_table.factors.negative)

    @property
    def observations(self) -> tuple[int, int]:
        """How many positives and negatives were observed, before weights or a stated prevalence."""
        return tuple(self.count_table.weighting.observations)

    @property
    def prevalence(self) -> float:
        """The share of positives, which is also the average precision of a model with no skill."""
        return float(self.count_table.prevalence)

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores lie from 0 to 1, with higher meaning positive."""
        return distribution.holds_probabilities(self.count_table)

    def roc_auc(self, *, fpr: Range | None = None, tpr: Range | None = None, standardize: bool = False) -> float:
        """The chance that a positive outscores a negative, a tie counting a half (Hanley and McNeil 1982).

        With a range of `fpr` or of `tpr`, the partial area, which is raw unless `standardize` maps no skill to
        0.5 and perfection to 1 (McClish 1989).

        >>> import rocpr
        >>> ev = rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        >>> ev.roc_auc(), ev.roc_auc(fpr=(0, 0.5))
        (0.75, 0.25)
        """
        if (strip := areas.roc_strip(fpr, tpr)) is None:
            return float(areas.headline(self.count_table).roc_auc)
        return float(areas.partial_roc_auc(self.count_table, *strip, standardize))

    def average_precision(self, *, recall: Range | None = None, standardize: bool = False) -> float:
        """The mean, over positives, of the precision at each one's score. Tied rows are flagged together.

        With a range of `recall`, the area under that part of the steps, which `standardize` turns into their
        mean height.
        """
        if recall is None:
            return float(areas.headline(self.count_table).average_precision)
        limits = areas.check_range(recall, "recall")
        return float(areas.partial_average_precision(self.count_table, limits, standardize))

    def pr_auc(self, method: PrMethod = "integral") -> float:
        """The area under an interpolated precision-recall curve.

        "integral" follows the precision that breaking each tie at random would give (Keilwagen et al. 2014).
        "davis-goadrich" samples that at whole true positives (Davis and Goadrich 2006). "trapezoid" draws
        straight lines from recall 0, precision 1, which flatters: a constant score gets about 0.5.
        """
        return float(areas.pr_auc(self.count_table, method))

    def gini(self) -> float:
        """Twice ROC AUC, less one."""
        return 2 * self.roc_auc() - 1

    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance: the greatest gap between recall and the false positive rate."""
        return float(distribution.ks(self.count_table))

    def equal_error_rate(self) -> float:
        """The false positive rate where it equals the false negative rate, interpolated on the ROC curve."""
        return float(distribution.equal_error_rate(self.count_table))

    def break_even(self) -> float:
        """Precision where it equals recall: when as many rows are flagged as are positive, sharing a tie."""
        return float(distribution.break_even(self.count_table))

    def brier(self) -> float:
        """The mean squared error of scores that are probabilities (Brier 1950)."""
        return float(distribution.brier(self.count_table))

    def log_loss(self) -> float:
        """The mean negative log-probability of the outcome. One certain and wrong score makes it infinite."""
        return float(distribution.log_loss(self.count_table))

    def histogram(self, bins: int | Sequence[float] = 30) -> Histogram:
        """Each class's scores, in a number of equal bins or between given edges."""
        return distribution.histogram(self.count_table, bins)

    def at(self, threshold: Threshold, *, inclusive: bool = True) -> OperatingPoint:
        """What flagging `score >= threshold` does, or `score > threshold` if not `inclusive`.

        With `lower_is_positive`, the comparisons are `<=` and `<`.

        >>> import rocpr
        >>> point = rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).at(0.35)
        >>> point.flagged, point.tp, point.recall
        (3, 2, 1.0)
        """
        return points.at(self.count_table, threshold, inclusive)

    def curve(
        self,
        kind: str | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        points: int | None = None,
    ) -> Curve:
        """A named `kind` of curve ("roc", "pr", "det", "gain", "lift", "prg", "hull"), or `y` against `x`.

        `points` thins the curve for display or export; `Curve.error` then says by how much it may be off.
        """
        if kind is not None and x is None and y is None:
            x, y = curves.axes_of(kind)
        elif kind is not None or x is None or y is None:
            raise InputError("name either a kind of curve, such as 'roc', or two measures as x and y.")
        if kind == "hull" and points is not None:
            raise InputError("the hull cannot be thinned: it has only its corners. Ask for it without points.")
        return curves.curve(
            self.count_table,
            x,
            y,
            curves.hull(self.count_table) if kind == "hull" else self._thinned([x, y], points),
        )

    def roc(self, *, points: int | None = None) -> Curve:
        """Recall against the false positive rate, from (0, 0) to (1, 1)."""
        return self.curve("roc", points=points)

    def pr(self, *, points: int | None = None) -> Curve:
        """Precision against recall, from the first real precision. Draw it as steps: each precision holds back
        to the recall before it.
        """
        return self.curve("pr", points=points)

    def table(self, measures: Sequence[str] | None = None, *, points: int | None = None) -> "pl.DataFrame":
        """A Polars frame with a row a threshold, and a column for each of `measures`, by default all.

        The first row flags nothing. `points` keeps that many rows, chosen to trace the ROC and PR curves.
        """
        names = [measures] if isinstance(measures, str) else measures or list(MEASURES)
        return curves.tabulated(self.count_table, names, self._thinned(curves.ROC_AND_PR, points))

    def _thinned(self, axes: Sequence[str], points: int | None) -> curves.Points | None:
        return None if points is None else curves.thin(self.count_table, axes, points)
