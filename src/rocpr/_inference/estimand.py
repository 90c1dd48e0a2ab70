"""Weighted sums of figures of models that share their rows: averages over classes or folds, and paired differences."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocpr._base.errors import warn
from rocpr._base.types import Estimate, FloatArray, IntArray, Masses, PerClass
from rocpr._inference import bounds, downsampling, engine, variance
from rocpr._inference.bootstrap import Resampler, Shared, check_draws
from rocpr._inference.engine import RESAMPLES
from rocpr._inference.variance import ScoredSample, critical_value
from rocpr._inputs.masses import check_share
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._metrics import areas
from rocpr._metrics.registry import AVERAGE_PRECISION, Metric, no_skill_value
from rocpr._table.counts import Chunk, CountTable, Table

METHODS = ("logit", "delong", "wald", "bootstrap", "bca")
_TERMS_AT_ONCE = 8


class Term(NamedTuple):
    sample: ScoredSample
    metric: Metric
    share: float = 1.0
    members: IntArray | None = None
    """Which of the blend's rows each of the model's is, unless they are the same."""
    offsets: Masses = PerClass(0.0, 0.0)
    """What to add to the influence of each positive, and of each negative, once they are centred."""


class Estimand(NamedTuple):
    terms: Sequence[Term]
    rows: Rows
    """What the terms share."""
    strata: IntArray | None = None
    """Each row's class, if the classes are not the two of `rows.is_positive`; with folds, its class in its fold."""
    folds: int = 1

    @classmethod
    def of(cls, sample: ScoredSample, metric: Metric) -> "Estimand":
        return cls([Term(sample, metric)], sample.require_rows("a paired comparison")[1])

    @property
    def metric(self) -> Metric:
        return self.terms[0].metric

    @property
    def is_analytic(self) -> bool:
        return self.metric.influence is not None

    def value(self) -> float:
        return self.of_tables([term.sample.table for term in self.terms]).item()  # type: ignore[no-any-return]

    def of_tables(self, tables: Sequence[Any]) -> Any:
        values = [term.metric.value(table) for term, table in zip(self.terms, tables, strict=True)]
        return np.average(values, axis=0, weights=[term.share for term in self.terms])

    def no_skill(self) -> float:
        values = [no_skill_value(term.metric, term.sample.table) for term in self.terms]
        return float(np.average(values, weights=[term.share for term in self.terms]))

    def influence(self) -> FloatArray:
        def of_term(term: Term) -> Any:
            assert term.metric.influence is not None
            assert term.sample.rows is not None
            by_row = term.sample.by_row(term.metric.influence(term.sample.table))
            # `covariance` centres by stratum, which need not be this term's classes.
            if self.strata is not None and not term.metric.is_row_mean:
                masses = term.sample.rows.masses()
                sides = (~term.sample.rows.is_positive).view(np.uint8)
                sums = np.bincount(sides, by_row if masses is None else by_row * masses, 2)
                by_row += (term.offsets - sums / term.sample.table.totals).take(sides)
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

    def downsampling_bias(self, fraction: float = downsampling.IN_DIFFERENCES) -> float:
        falls = [downsampling.downsampling_bias(term.sample.table, term.metric, fraction) for term in self.terms]
        return float(np.average(falls, weights=[term.share for term in self.terms]))

    def upward_bias(self) -> float:
        biases = [
            _self_credit(term.sample.table) if term.metric.value is AVERAGE_PRECISION.value else 0
            for term in self.terms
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
            units[term.sample.name] = np.add(units.get(term.sample.name, 0), term.sample.independent_counts)
        return units

    def caution(self) -> str:
        """A sentence for summaries, where a test rests on too few rows to keep its level."""
        few = "" if self.degrees_of_freedom < np.inf else engine.few_rows(self.terms[0].sample)
        return (
            f"With {few}, this test finds differences by chance more often than it says."
            if few and len(self.terms) == 1 and not self.metric.is_row_mean
            else ""
        )

    def require_enough(self) -> None:
        variance.refuse_if(self.too_few(), ", or merge or leave out rare classes" * (len(self.units()) > 1))

    def fewest_rows(self) -> float:
        return float(min(bounds.rows_behind(term.metric, term.sample.effective_sizes) for term in self.terms))

    def effective_rows(self) -> float:
        """How many rows of its rarer class one curve would need to be as precise as this mean."""
        shares = np.array([term.share for term in self.terms])
        sizes = [bounds.rows_behind(term.metric, term.sample.effective_sizes) for term in self.terms]
        return float(shares.sum() ** 2 / (shares**2 / sizes).sum())

    @property
    def degrees_of_freedom(self) -> float:
        return max(variance.degrees_of_freedom(self.rows) - (self.folds - 1), 1)


def _self_credit(table: Table) -> float:
    """How much average precision gains from each positive counting towards its own precision.

    For one curve this is small beside the standard error. In a mean over classes the errors cancel and it does not.
    """
    weight, usual = table.totals.positive / variance.kish_sizes(table)[0], areas.headline(table).average_precision

    def credit(chunk: Chunk) -> Any:
        flagged = chunk.tp + chunk.fp * chunk.negative_factor
        alone = np.full_like(flagged, usual)  # for a first row, which has no others to go by
        without = np.divide(np.maximum(chunk.tp - weight, 0), flagged - weight, out=alone, where=flagged > weight)
        return (chunk.positive * (chunk.tp / flagged - without)).sum()

    return float(table.condensed().sum(credit) / table.totals.positive)


class JointBootstrap:
    """Blends on the same rows, to be resampled together."""

    def __init__(self, estimands: Sequence[Estimand]) -> None:
        terms = [term for estimand in estimands for term in estimand.terms]
        self.estimands = estimands
        samples, metrics = [term.sample for term in terms], [term.metric for term in terms]
        shared = Shared(estimands[0].rows, [term.members for term in terms], estimands[0].strata)
        self.resampler = Resampler(samples, metrics, shared=shared)

    def values(self, tables: list[CountTable]) -> FloatArray:
        remaining = iter(tables)
        return np.array([estimand.of_tables([next(remaining) for _ in estimand.terms]) for estimand in self.estimands])


class Blended(ABC):
    """A result whose figures are means over classes or folds."""

    @abstractmethod
    def estimand(self, figure: str, **where: Any) -> Estimand:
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
        estimand = self.estimand(figure, **where)
        result = estimate(estimand, method=method, level=level, resamples=resamples, seed=seed)
        if result.note:
            warn(f"{estimand.metric.display}: {result.note}.")
        return result

    def estimate(self, figure: str = "roc_auc", *, level: float = 0.95, **where: Any) -> Estimate:
        """As `interval`, but it never warns, and where there can be no interval gives the value and the reason."""
        how = {key: where.pop(key) for key in ("method", "resamples", "seed") if key in where}
        estimand = self.estimand(figure, **where)
        if not estimand.terms:
            return Estimate.without_interval(math.nan, level, "only one class")
        value = estimand.value()
        if reason := estimand.too_few() or ("it is undefined" if math.isnan(value) else None):
            return Estimate.without_interval(value, level, reason)
        return estimate(estimand, level=level, **how)


def estimate(
    estimand: Estimand, *, method: str | None = None, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Estimate:
    """An interval for an average of areas."""
    level = check_share(level, "level", 0.95)
    check_draws(resamples, seed)
    method = engine.check_method(method or "logit", METHODS)
    estimand.require_enough()
    method = engine.named_for(estimand.metric, method)
    blank = Estimate(estimand.value(), math.nan, math.nan, math.nan, level, method)
    if method in ("bootstrap", "bca") or not estimand.is_analytic:
        together = JointBootstrap([estimand])
        blank, draws = engine.resampled(blank, together.resampler, estimand.of_tables, resamples, seed)
    else:
        spread = variance.covariance(estimand.rows, [estimand.influence()], estimand.strata)[0, 0]
        blank = replace(blank, se=math.sqrt(max(spread, 0)))

    limits = estimand.metric.bounds
    if blank.se <= 1e-12 * abs(blank.value):
        ends = bounds.zero_variance_interval(blank.value, estimand.fewest_rows(), level, limits)
        return engine.with_ends(replace(blank, se=0.0, note=engine.NO_VARIATION), ends)
    if method in ("bootstrap", "bca"):
        return engine.from_draws(blank, draws, together.resampler, estimand.of_tables, seed)
    if method == "logit":
        # Where some classes are rare, their few rows carry most of a plain mean's variance.
        sizes, freedom = [float(min(each)) for each in estimand.units().values()], estimand.degrees_of_freedom
        critical = critical_value(level, min(freedom, variance.satterthwaite(sizes)) if len(sizes) > 1 else freedom)
        low, high = bounds.logit(blank.value, blank.se, critical, limits)
        return engine.with_ends(
            blank,
            (
                max(low - estimand.downsampling_bias(downsampling.IN_INTERVALS) - estimand.upward_bias(), limits[0]),
                high,
            ),
        )
    return engine.with_ends(blank, bounds.wald(blank.value, blank.se, critical_value(level), limits))
