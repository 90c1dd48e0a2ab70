"""Weighted sums of figures of models that share their rows: averages over classes or folds, and paired differences."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocpr import areas
from rocpr.counts import CountTable, Pair, Stretch, Table
from rocpr.errors import warn
from rocpr.inference import bounds, intervals, sampling, variance
from rocpr.inference.bootstrap import Resampler, Shared, check_draws
from rocpr.inference.figures import AVERAGE_PRECISION, Figure, no_skill_value
from rocpr.inference.intervals import RESAMPLES
from rocpr.inference.variance import Model, critical_value
from rocpr.inputs.masses import check_share
from rocpr.inputs.rows import Rows
from rocpr.kernels import threads
from rocpr.results import Estimate, FloatArray, IntArray

METHODS = ("logit", "delong", "wald", "bootstrap", "bca")
_TERMS_AT_ONCE = 8


class Term(NamedTuple):
    model: Model
    figure: Figure
    share: float = 1.0
    members: IntArray | None = None
    """Which of the blend's rows each of the model's is, unless they are the same."""
    offsets: Pair = (0.0, 0.0)
    """What to add to the influence of each positive, and of each negative, once they are centred."""


class Blend(NamedTuple):
    terms: Sequence[Term]
    rows: Rows
    """What the terms share."""
    strata: IntArray | None = None
    """Each row's class, if the classes are not the two of `rows.is_positive`; with folds, its class in its fold."""
    folds: int = 1

    @classmethod
    def of(cls, model: Model, figure: Figure) -> "Blend":
        return cls([Term(model, figure)], model.require_rows("a paired comparison")[1])

    @property
    def figure(self) -> Figure:
        return self.terms[0].figure

    @property
    def is_analytic(self) -> bool:
        return self.figure.influence is not None

    def value(self) -> float:
        return self.of_tables([term.model.table for term in self.terms]).item()  # type: ignore[no-any-return]

    def of_tables(self, tables: Sequence[Any]) -> Any:
        values = [term.figure.value(table) for term, table in zip(self.terms, tables, strict=True)]
        return np.average(values, axis=0, weights=[term.share for term in self.terms])

    def no_skill(self) -> float:
        values = [no_skill_value(term.figure, term.model.table) for term in self.terms]
        return float(np.average(values, weights=[term.share for term in self.terms]))

    def influence(self) -> FloatArray:
        def of_term(term: Term) -> Any:
            assert term.figure.influence is not None
            assert term.model.rows is not None
            by_row = term.model.by_row(term.figure.influence(term.model.table))
            # `covariance` centres by stratum, which need not be this term's classes.
            if self.strata is not None and not term.figure.is_row_mean:
                masses = term.model.rows.masses()
                sides = (~term.model.rows.is_positive).view(np.uint8)
                sums = np.bincount(sides, by_row if masses is None else by_row * masses, 2)
                by_row += (term.offsets - sums / term.model.table.totals).take(sides)
            by_row *= term.share
            return by_row

        total = np.zeros(len(self.rows.is_positive))
        for part in threads.slices(len(self.terms), _TERMS_AT_ONCE):
            for term, by_row in zip(self.terms[part], threads.run(of_term, self.terms[part]), strict=True):
                if term.members is None:
                    total += by_row
                else:
                    np.add.at(total, term.members, by_row)
        return total / sum(term.share for term in self.terms)

    def shortfall(self, fraction: float = sampling.IN_DIFFERENCES) -> float:
        falls = [sampling.shortfall(term.model.table, term.figure, fraction) for term in self.terms]
        return float(np.average(falls, weights=[term.share for term in self.terms]))

    def upward_bias(self) -> float:
        biases = [
            _self_credit(term.model.table) if term.figure.value is AVERAGE_PRECISION.value else 0 for term in self.terms
        ]
        return float(np.average(biases, weights=[term.share for term in self.terms]))

    def too_few(self) -> str | None:
        units = self.units()
        for name, own in units.items():
            if why := variance.too_few(own, self.rows.cluster is not None):
                return why if len(units) == 1 else f"{why} for {name!r}"
        return None

    def units(self) -> dict[str, Any]:
        """Each curve's independent units of either class, in all its folds."""
        units: dict[str, Any] = {}
        for term in self.terms:
            units[term.model.name] = np.add(units.get(term.model.name, 0), term.model.units)
        return units

    def caution(self) -> str:
        """A sentence for summaries, where a test rests on too few rows to keep its level."""
        few = "" if self.degrees_of_freedom < np.inf else intervals.few_rows(self.terms[0].model)
        return (
            f"With {few}, this test finds differences by chance more often than it says."
            if few and len(self.terms) == 1 and not self.figure.is_row_mean
            else ""
        )

    def require_enough(self) -> None:
        variance.refuse_if(self.too_few(), ", or merge or leave out rare classes" * (len(self.units()) > 1))

    def fewest_rows(self) -> float:
        return float(min(bounds.rows_behind(term.figure, term.model.effective_sizes) for term in self.terms))

    def effective_rows(self) -> float:
        """How many rows of its rarer class one curve would need to be as precise as this mean."""
        shares = np.array([term.share for term in self.terms])
        sizes = [bounds.rows_behind(term.figure, term.model.effective_sizes) for term in self.terms]
        return float(shares.sum() ** 2 / (shares**2 / sizes).sum())

    @property
    def degrees_of_freedom(self) -> float:
        return max(variance.degrees_of_freedom(self.rows) - (self.folds - 1), 1)


def _self_credit(table: Table) -> float:
    """How much average precision gains from each positive counting towards its own precision.

    For one curve this is small beside the standard error. In a mean over classes the errors cancel and it does not.
    """
    weight, usual = table.totals[0] / variance.kish_sizes(table)[0], areas.headline(table).average_precision

    def credit(stretch: Stretch) -> Any:
        flagged = stretch.tp + stretch.fp * stretch.negative_factor
        alone = np.full_like(flagged, usual)  # for a first row, which has no others to go by
        without = np.divide(np.maximum(stretch.tp - weight, 0), flagged - weight, out=alone, where=flagged > weight)
        return (stretch.positive * (stretch.tp / flagged - without)).sum()

    return float(table.condensed().sum(credit) / table.totals[0])


class Together:
    """Blends on the same rows, to be resampled together."""

    def __init__(self, blends: Sequence[Blend]) -> None:
        terms = [term for blend in blends for term in blend.terms]
        self.blends = blends
        models, figures = [term.model for term in terms], [term.figure for term in terms]
        shared = Shared(blends[0].rows, [term.members for term in terms], blends[0].strata)
        self.resampler = Resampler(models, figures, shared=shared)

    def values(self, tables: list[CountTable]) -> FloatArray:
        remaining = iter(tables)
        return np.array([blend.of_tables([next(remaining) for _ in blend.terms]) for blend in self.blends])


class Blended(ABC):
    """A result whose figures are means over classes or folds."""

    @abstractmethod
    def blend(self, figure: str, **where: Any) -> Blend:
        """A figure, as inference takes it."""

    def interval(
        self,
        figure: str = "roc_auc",
        *,
        method: str | None = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
        **where: Any,
    ) -> Estimate:
        """An interval for a mean, which allows for its parts sharing their rows, and for clusters.

        `method` is "logit" by default; also "delong", "bootstrap" and "bca". With classes, `average=` names the mean.
        """
        blend = self.blend(figure, **where)
        result = estimate(blend, method=method, level=level, resamples=resamples, seed=seed)
        if result.note:
            warn(f"{blend.figure.display}: {result.note}.")
        return result

    def estimate(self, figure: str = "roc_auc", *, level: float = 0.95, **where: Any) -> Estimate:
        """As `interval`, but it never warns, and where there can be no interval gives the value and the reason."""
        how = {key: where.pop(key) for key in ("method", "resamples", "seed") if key in where}
        blend = self.blend(figure, **where)
        if not blend.terms:
            return Estimate.without_interval(math.nan, level, "only one class")
        value = blend.value()
        if reason := blend.too_few() or ("it is undefined" if math.isnan(value) else None):
            return Estimate.without_interval(value, level, reason)
        return estimate(blend, level=level, **how)


def estimate(
    blend: Blend, *, method: str | None = None, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Estimate:
    """An interval for an average of areas."""
    level = check_share(level, "level", 0.95)
    check_draws(resamples, seed)
    method = intervals.check_method(method or "logit", METHODS)
    blend.require_enough()
    method = intervals.named_for(blend.figure, method)
    blank = Estimate(blend.value(), math.nan, math.nan, math.nan, level, method)
    if method in ("bootstrap", "bca") or not blend.is_analytic:
        together = Together([blend])
        blank, draws = intervals.resampled(blank, together.resampler, blend.of_tables, resamples, seed)
    else:
        spread = variance.covariance(blend.rows, [blend.influence()], blend.strata)[0, 0]
        blank = replace(blank, se=math.sqrt(max(spread, 0)))

    limits = blend.figure.bounds
    if blank.se <= 1e-12 * abs(blank.value):
        ends = bounds.unseen(blank.value, blend.fewest_rows(), level, limits)
        return intervals.with_ends(replace(blank, se=0.0, note=intervals.NO_VARIATION), ends)
    if method in ("bootstrap", "bca"):
        return intervals.from_draws(blank, draws, together.resampler, blend.of_tables, seed)
    if method == "logit":
        # Where some classes are rare, their few rows carry most of a plain mean's variance.
        sizes, freedom = [float(min(each)) for each in blend.units().values()], blend.degrees_of_freedom
        critical = critical_value(level, min(freedom, variance.satterthwaite(sizes)) if len(sizes) > 1 else freedom)
        low, high = bounds.logit(blank.value, blank.se, critical, limits)
        return intervals.with_ends(
            blank, (max(low - blend.shortfall(sampling.IN_INTERVALS) - blend.upward_bias(), limits[0]), high)
        )
    return intervals.with_ends(blank, bounds.wald(blank.value, blank.se, critical_value(level), limits))
