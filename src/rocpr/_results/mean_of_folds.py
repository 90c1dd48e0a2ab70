"""A figure's mean over the folds of a cross-validation, with an interval (LeDell et al. 2015)."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocpr._base.display import Block, TextTable, number, percent
from rocpr._base.errors import InputError, listing, plural, warn
from rocpr._base.types import IntArray, PerClass, cached
from rocpr._inference.estimand import Estimand, Term
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.rows import Key, Rows
from rocpr._metrics.registry import HEADLINES, Metric, MetricParams
from rocpr._render.estimates import Estimates, header
from rocpr._results.judged import Asked, Judged, Keys, areas, tabulate
from rocpr._results.sliced import Member, Sliced


class Folded(Sliced[Member]):
    """Slices that are the folds of a cross-validation."""

    @cached
    def mean(self) -> "MeanOfFolds":
        """The mean of the folds' own figures, which has `value` and `interval`."""
        return MeanOfFolds(self)

    @property
    def pooled(self) -> Member:
        """All rows together, as one curve."""
        return self.overall

    @property
    def whole(self) -> Judged:
        return self.mean if len(self.defined) > 1 else self.overall


class MeanOfFolds(Judged):
    """One model, judged by the mean of each fold's own figure, so that the folds' scores need not share a scale.

    Intervals and tests are for the models that scored these folds, and leave out how much refitting would vary.
    In a macro or Hand-Till average every class counts alike, however few of the folds hold it.
    """

    folds: Mapping[Hashable, Judged]
    """The result of each fold that has more than one class."""

    def __init__(self, folded: Folded[Judged]) -> None:
        if (size := len(folded.defined)) < 2:
            raise InputError(
                f"a mean needs two or more folds that have both classes, not {size}. Check the column of folds."
            )
        self.folded, pooled = folded, folded.overall
        self.folds = folded if len(folded) == size else {key: folded[key] for key in folded.defined}
        self.name, self.rows, self.dropped, self.notes = pooled.name, pooled.rows, pooled.dropped, pooled.notes
        self.has_classes, self.class_count, self.undefined = pooled.has_classes, pooled.class_count, pooled.undefined
        self.unscored = pooled.unscored
        absent = Counter(label for fold in self.folds.values() for label in fold.undefined)
        if rare := [f"{label!r} from {count}" for label, count in absent.items() if count < size]:
            said = f"Some classes are absent from some of the {size} folds ({listing(rare)})"
            self.notes += (f"{said}. Each is judged in the folds that hold it.",)

    @property
    def pooled(self) -> Any:
        """The `Evaluation` or `Multiclass` of all rows together."""
        return self.folded.overall

    def __repr__(self) -> str:
        return f"<MeanOfFolds {self.name!r}: {len(self.folds)} folds>"

    def roc_auc(self, **where: Unpack[MetricParams]) -> float:
        """The mean ROC AUC."""
        return self.value("roc_auc", **where)

    def average_precision(self, **where: Unpack[MetricParams]) -> float:
        """The mean average precision."""
        return self.value("average_precision", **where)

    def curves(self) -> Iterator[tuple[Keys, Judged]]:
        return self.folded.curves()

    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        return self.folded.tables(asked, options)

    def folds_left_out(self) -> list[str]:
        return self.folded.undefined()

    def checked_rows(self) -> Rows | None:
        return self.folded.overall.checked_rows()

    def options_of(self, name: str) -> frozenset[str]:
        return self.folded.overall.options_of(name)

    def describe(self) -> str:
        return self.folded.overall.describe()

    def reading(self) -> str:
        return (
            f"Averaged over {len(self.folds):,} folds, a positive outranks a negative {percent(self.roc_auc())} of the "
            f"time, and average precision is {number(self.average_precision())}."
        )

    def metric(self, name: str, params: MetricParams) -> Metric:
        found = self.folded.overall.metric(name, params)
        return found._replace(over=(*found.over, f"mean of {len(self.folds)} folds"))

    def estimand(self, name: str, params: MetricParams) -> Estimand:
        found, whole = self.metric(name, params), self.folded.overall.estimand(name, params)
        weights = None if whole.rows.weights is None else whole.rows.weights.copy()
        classes = (whole.rows.is_positive if whole.strata is None else whole.strata).astype(np.intp)
        strata, per_fold = classes.copy(), int(classes.max()) + 1
        curves: dict[str, list[Term]] = {}
        for place, fold in enumerate(self.folds.values(), 1):
            own = fold.estimand(name, params)
            assert own.rows.source.part_of is not None
            members, total = own.rows.source.part_of[1], sum(term.share for term in own.terms)
            strata[members] += place * per_fold
            if weights is not None:  # the Hand-Till average weighs each fold's classes afresh
                weights[members] = own.rows.weights
            metric = found._replace(value=own.metric.value)
            for sample, _, share, some, _ in own.terms:
                term = Term(sample, metric, share / total, members if some is None else members[some])
                curves.setdefault(sample.name, []).append(term)
        if params.get("average") != "weighted":
            curves = {key: [term._replace(share=1 / len(own)) for term in own] for key, own in curves.items()}
        terms = [term for own in curves.values() for term in _joined_where_lone(own, strata, classes)]
        return Estimand(terms, replace(whole.rows, weights=weights), strata, len(self.folds))

    def blocks(self) -> list[Block]:
        line = [self.name, *tabulate("model", {self.name: self}, areas(), IntervalOptions()).texts(0)]
        return [TextTable([f"Mean of {len(self.folds)} folds", *header(HEADLINES, 0.95)], [line]), *self.notes]


def _joined_where_lone(terms: list[Term], strata: IntArray, classes: IntArray) -> list[Term]:
    """One curve's terms, a fold each.

    A class with just one row, or cluster, in some fold shows no variance there. Its rows in all folds then make one
    stratum, and each fold's departure from the mean is put down to them.
    """
    lone = [min(term.sample.independent_counts[side] for term in terms) < 2 for side in (0, 1)]
    if not any(lone):
        return terms
    values = np.array([term.metric.value(term.sample.table) for term in terms])
    gaps = values - np.average(values, weights=[term.share for term in terms])
    for term in terms:
        assert term.sample.rows is not None
        assert term.members is not None
        joined = term.members[np.where(term.sample.rows.is_positive, *lone)]
        strata[joined] = classes[joined]
    return [
        term._replace(offsets=PerClass(*gap * np.divide(lone, term.sample.table.totals)))
        for term, gap in zip(terms, gaps, strict=True)
    ]


def warn_of_leaks(rows: Rows, folds: Key) -> None:
    """Warn if a cluster has rows in several folds."""
    if rows.cluster is None:
        return
    a_fold = np.empty(rows.cluster.max() + 1, np.intp)
    a_fold[rows.cluster] = folds.codes
    if split := len(np.unique(rows.cluster[a_fold[rows.cluster] != folds.codes])):
        warn(
            f"{plural(split, 'cluster has', 'clusters have')} rows in more than one fold, so every figure may flatter "
            "the model, which was fitted to rows like those that it scored. Make folds that keep each cluster whole."
        )
