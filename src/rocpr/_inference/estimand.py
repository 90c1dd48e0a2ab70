"""What an interval or a test is of: one curve's metric, a mean over classes or folds, or a paired difference."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rocpr._base.errors import plural
from rocpr._base.types import FloatArray, IntArray, Masses, PerClass
from rocpr._inference import bounds, downsampling, variance
from rocpr._inference.bootstrap import Resampler, Shared
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._metrics.registry import Metric
from rocpr._table.counts import Chunk, Table

FEW_ROWS = 10
_TERMS_AT_ONCE = 8


class Term(NamedTuple):
    sample: ScoredSample
    metric: Metric
    share: float = 1.0
    members: IntArray | None = None
    """Which of the estimand's rows each of the sample's is, unless they are the same."""
    offsets: Masses = PerClass(0.0, 0.0)
    """What to add to the influence of each positive, and of each negative, once they are centred."""


class Estimand(NamedTuple):
    """The weighted mean of some terms, less that of another estimand on the same rows if one is `subtracted`."""

    terms: Sequence[Term]
    shared: Rows | None = None
    """The rows that the terms of a mean share. One curve needs none."""
    strata: IntArray | None = None
    """Each row's class, if the classes are not the two of `rows.is_positive`; with folds, its class in its fold."""
    folds: int = 1
    subtracted: "Estimand | None" = None

    @property
    def metric(self) -> Metric:
        return self.terms[0].metric

    @property
    def curve(self) -> ScoredSample | None:
        """Its sample, if it is one curve's metric, which the count table alone can give an interval."""
        return self.terms[0].sample if self.shared is None else None

    @property
    def rows(self) -> Rows:
        return self.shared or self.terms[0].sample.require_rows("a paired comparison")[1]

    def minus(self, other: "Estimand") -> "Estimand":
        return self._replace(shared=self.rows, subtracted=other)

    def mean(self, of_term: Callable[[Term], float | FloatArray]) -> FloatArray:
        values = [of_term(term) for term in self.terms]
        if len(values) == 1:
            return np.asarray(values[0], float)
        return np.asarray(np.average(np.array(values), axis=0, weights=[term.share for term in self.terms]))

    def all_terms(self) -> list[Term]:
        return [*self.terms, *(self.subtracted.terms if self.subtracted else ())]

    def value(self) -> float:
        if self.curve is not None:
            return float(self.metric.value(self.curve.table))
        return float(self.of_tables(term.sample.table for term in self.all_terms())) if self.terms else np.nan

    def of_tables(self, tables: Iterator[Table]) -> FloatArray:
        """Its value, taking the next table, or batch of tables, for each term."""
        own = self.mean(lambda term: term.metric.value(next(tables)))
        return own - self.subtracted.of_tables(tables) if self.subtracted else own

    def no_skill(self) -> float:
        return float(self.mean(lambda term: term.metric.no_skill_value(term.sample.table))) if self.terms else np.nan

    def influence(self) -> FloatArray:
        def of_term(term: Term) -> FloatArray:
            assert term.metric.influence is not None
            assert term.sample.rows is not None
            by_row = term.sample.by_row(term.metric.influence(term.sample.table))
            # `covariance` centres by stratum, which need not be this term's classes.
            if self.strata is not None and term.metric.kind != "row mean":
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
        total /= sum(term.share for term in self.terms)
        return total - self.subtracted.influence() if self.subtracted else total

    def downsampling_bias(self, fraction: float = downsampling.IN_DIFFERENCES) -> float:
        return float(self.mean(lambda term: downsampling.downsampling_bias(term.sample.table, term.metric, fraction)))

    def upward_bias(self) -> float:
        return float(self.mean(_self_credit)) if self.metric.credits_itself else 0.0

    def too_few(self) -> str | None:
        """Why there can be no interval, if so."""
        if not (counts := self.independent_counts()):
            return "only one class"
        for name, own in counts.items():
            if why := variance.too_few(own, self.terms[0].sample.is_clustered):
                return why if len(counts) == 1 else f"{why} for {name!r}"
        return None

    def independent_counts(self) -> dict[str, Masses]:
        """Each curve's clusters, or rows if there are none, of either class and in all its folds."""
        counts: dict[str, Masses] = {}
        for sample, *_ in self.terms:
            own, before = sample.independent_counts, counts.get(sample.name)
            counts[sample.name] = PerClass(*map(operator.add, before, own)) if before else own
        return counts

    def few_rows(self) -> str:
        """Such as "only 4 positives", if the first term has too few of a class for the usual approximations."""
        sample = self.terms[0].sample
        count, name = min(zip(sample.independent_counts, ("positive", "negative"), strict=True), key=lambda x: x[0])
        few = f"{count} clusters with {name}s" if sample.is_clustered else plural(count, name)
        return f"only {few}" if count < FEW_ROWS else ""

    def caution(self) -> str:
        """A sentence for summaries, where a test rests on too few rows to keep its level."""
        is_normal = self.degrees_of_freedom == np.inf and len(self.terms) == 1 and self.metric.kind != "row mean"
        few = self.few_rows() if is_normal else ""
        return few and f"With {few}, this test finds differences by chance more often than it says."

    def require_enough(self) -> None:
        variance.refuse_if(
            self.too_few(), ", or merge or leave out rare classes" * (len(self.independent_counts()) > 1)
        )

    def fewest_rows(self) -> float:
        return float(min(bounds.rows_behind(term.metric, term.sample.effective_sizes) for term in self.terms))

    def effective_rows(self) -> float:
        """How many rows of its rarer class one curve would need to be as precise as this mean."""
        shares = np.array([term.share for term in self.terms])
        sizes = [bounds.rows_behind(term.metric, term.sample.effective_sizes) for term in self.terms]
        return float(shares.sum() ** 2 / (shares**2 / sizes).sum())

    @property
    def degrees_of_freedom(self) -> float:
        if self.curve is not None:
            return self.curve.degrees_of_freedom
        return max(variance.degrees_of_freedom(self.rows) - (self.folds - 1), 1)


def _self_credit(term: Term) -> float:
    """How much average precision gains from each positive counting towards its own precision.

    For one curve this is small beside the standard error. In a mean over classes the errors cancel and it does not.
    """
    table = term.sample.table
    weight, usual = table.totals.positive / variance.kish_sizes(table).positive, term.metric.value(table)

    def credit(chunk: Chunk) -> float:
        flagged = chunk.tp + chunk.fp * chunk.negative_factor
        alone = np.full_like(flagged, usual)  # for a first row, which has no others to go by
        without = np.divide(np.maximum(chunk.tp - weight, 0), flagged - weight, out=alone, where=flagged > weight)
        return float((chunk.positive * (chunk.tp / flagged - without)).sum())

    return float(table.condensed().sum(credit) / table.totals.positive)


class JointBootstrap:
    """Estimands on the same rows, resampled together."""

    def __init__(self, estimands: Sequence[Estimand], stratified: bool = True) -> None:
        self.estimands, first = estimands, estimands[0]
        terms = [term for estimand in estimands for term in estimand.all_terms()]
        is_one_curve = len(terms) == 1 and first.curve is not None
        shared = None if is_one_curve else Shared(first.rows, [term.members for term in terms], first.strata)
        self.resampler = Resampler([term.sample for term in terms], [term.metric for term in terms], stratified, shared)

    def values(self, tables: Sequence[Table]) -> FloatArray:
        """A row for each estimand, or just the row if there is one."""
        remaining = iter(tables)
        first, *others = (estimand.of_tables(remaining) for estimand in self.estimands)
        return np.array([first, *others]) if others else first
