"""A figure's mean over the folds of a cross-validation, with an interval (LeDell et al. 2015)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rocpr._base.display import Block, Shown, TextTable, number
from rocpr._base.errors import InputError, listing, plural, warn
from rocpr._base.types import IntArray, PerClass
from rocpr._inference.estimand import Blended, Estimand, Term
from rocpr._inputs.rows import Rows
from rocpr._metrics.registry import Metric
from rocpr._results.summary import HEADLINES, headline_header


class MeanOfFolds(Blended, Shown):
    """One model, judged by the mean of each fold's own figure, so that the folds' scores need not share a scale.

    Intervals and tests are for the models that scored these folds, and leave out how much refitting would vary.
    In a macro or Hand-Till average every class counts alike, however few of the folds hold it.
    """

    pooled: Any
    """The `Evaluation` or `Multiclass` of all rows together."""
    folds: Mapping[Any, Any]
    """Those of each fold that has more than one class."""

    def __init__(self, pooled: Any, folds: Mapping[Any, Any]) -> None:
        if len(folds) < 2:
            raise InputError(
                f"a mean needs two or more folds that have both classes, not {len(folds)}. Check the column of folds."
            )
        self.pooled, self.folds = pooled, folds
        self.name, self.rows, self.dropped, self.notes = pooled.name, pooled.rows, pooled.dropped, pooled.notes
        absent = Counter(label for fold in folds.values() for label in getattr(fold, "undefined", ()))
        if rare := [f"{label!r} from {count}" for label, count in absent.items() if count < len(folds)]:
            said = f"Some classes are absent from some of the {len(folds)} folds ({listing(rare)})"
            self.notes += (f"{said}. Each is judged in the folds that hold it.",)

    def __repr__(self) -> str:
        return f"<MeanOfFolds {self.name!r}: {len(self.folds)} folds>"

    def roc_auc(self, **where: Any) -> float:
        """The mean ROC AUC."""
        return self.value("roc_auc", **where)

    def average_precision(self, **where: Any) -> float:
        """The mean average precision."""
        return self.value("average_precision", **where)

    def value(self, figure: str, **where: Any) -> float:
        """The mean of any area or measure, named as for `Evaluation.interval`."""
        return self.estimand(figure, **where).value()

    def figure(self, figure: str, **where: Any) -> Metric:
        """What a figure's name and options stand for."""
        found: Metric = self.pooled.figure(figure, **where)
        title = found.display.removesuffix(")") + (", " if found.display.endswith(")") else " (")
        return found._replace(display=f"{title}mean of {len(self.folds)} folds)")

    def estimand(self, figure: str, **where: Any) -> Estimand:
        """The mean, as inference takes it."""
        found, whole = self.figure(figure, **where), self.pooled.estimand(figure, **where)
        weights = None if whole.rows.weights is None else whole.rows.weights.copy()
        classes = (whole.rows.is_positive if whole.strata is None else whole.strata).astype(np.intp)
        strata, per_fold = classes.copy(), int(classes.max()) + 1
        curves: dict[str, list[Term]] = {}
        for place, fold in enumerate(self.folds.values(), 1):
            own: Estimand = fold.estimand(figure, **where)
            assert own.rows.source.part_of is not None
            members, total = own.rows.source.part_of[1], sum(term.share for term in own.terms)
            strata[members] += place * per_fold
            if weights is not None:  # the Hand-Till average weighs each fold's classes afresh
                weights[members] = own.rows.weights
            for model, _, share, some, _ in own.terms:
                term = Term(
                    model,
                    found._replace(value=own.metric.value),
                    share / total,
                    members if some is None else members[some],
                )
                curves.setdefault(model.name, []).append(term)
        if where.get("average") != "weighted":
            curves = {name: [term._replace(share=1 / len(own)) for term in own] for name, own in curves.items()}
        terms = [term for own in curves.values() for term in _joined_where_lone(own, strata, classes)]
        return Estimand(terms, replace(whole.rows, weights=weights), strata, len(self.folds))

    def blocks(self) -> list[Block]:
        found = [self.estimate(each.name) for each in HEADLINES]
        cells = [self.name, *(cell for each in found for cell in (number(each.value), each.span()))]
        return [TextTable([f"Mean of {len(self.folds)} folds", *headline_header(0.95)], [cells]), *self.notes]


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


def warn_of_leaks(rows: Rows) -> None:
    """Warn if a cluster has rows in several folds, which are the first key's values."""
    if rows.cluster is None:
        return
    folds = rows.keys[0]
    a_fold = np.empty(rows.cluster.max() + 1, np.intp)
    a_fold[rows.cluster] = folds.codes
    if split := len(np.unique(rows.cluster[a_fold[rows.cluster] != folds.codes])):
        warn(
            f"{plural(split, 'cluster has', 'clusters have')} rows in more than one fold, so every figure may flatter "
            "the model, which was fitted to rows like those that it scored. Make folds that keep each cluster whole."
        )
