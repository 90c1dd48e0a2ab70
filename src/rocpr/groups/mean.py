"""A figure's mean over the folds of a cross-validation, with an interval (LeDell et al. 2015)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rocpr.errors import InputError, plural, warn
from rocpr.groups.ledger import label_of
from rocpr.inference.blends import Blend, Blended, Term
from rocpr.inference.figures import Figure
from rocpr.inputs.rows import Rows


class MeanOfFolds(Blended):
    """One model, judged by the mean of each fold's own figure, so that the folds' scores need not share a scale.

    Intervals and tests are for the models that scored these folds, and leave out how much refitting would vary.
    """

    pooled: Any
    """The `Evaluation` or `Multiclass` of all rows together."""

    def __init__(self, pooled: Any, folds: Mapping[Any, Any]) -> None:
        self.pooled, self._folds = pooled, folds
        self.name, self.rows, self.dropped, self.notes = pooled.name, pooled.rows, pooled.dropped, pooled.notes
        if len(folds) < 2:
            raise InputError(
                f"a mean needs two or more folds that have both classes, not {len(folds)}. Check the column of folds."
            )

    def __repr__(self) -> str:
        return f"<MeanOfFolds {self.name!r}: {len(self._folds)} folds>"

    def figure(self, figure: str, **where: Any) -> Figure:
        """What a figure's name and options stand for."""
        found: Figure = self.pooled.figure(figure, **where)
        title = found.display.removesuffix(")") + (", " if found.display.endswith(")") else " (")
        return found._replace(display=f"{title}mean of {len(self._folds)} folds)")

    def value(self, figure: str = "roc_auc", **where: Any) -> float:
        """The mean of any area or measure, named as for `Evaluation.interval`."""
        return float(np.mean([fold.value(figure, **where) for fold in self._folds.values()]))

    def blend(self, figure: str, **where: Any) -> Blend:
        """The mean, as inference takes it."""
        found, whole = self.figure(figure, **where), self.pooled.blend(figure, **where)
        weights = None if whole.rows.weights is None else whole.rows.weights.copy()
        classes = whole.rows.is_positive if whole.strata is None else whole.strata
        strata, terms, per_fold = classes.astype(np.intp), [], int(classes.max()) + 1
        for number, (name, fold) in enumerate(self._folds.items(), 1):
            own: Blend = fold.blend(figure, **where)
            assert own.rows.part_of is not None
            members, total = own.rows.part_of[1], sum(term.share for term in own.terms)
            strata[members] += number * per_fold
            if weights is not None:  # the Hand-Till average weighs each fold's classes afresh
                weights[members] = own.rows.weights
            terms += [
                Term(
                    model,
                    found,
                    share / total,
                    members if some is None else members[some],
                    f" in fold {label_of(name)}",
                )
                for model, _, share, some, _ in own.terms
            ]
        return Blend(terms, replace(whole.rows, weights=weights), strata, len(self._folds))


def warn_of_leaks(rows: Rows) -> None:
    """Warn if a cluster has rows in several folds, which are the first key's values."""
    if rows.cluster is None:
        return
    folds = rows.keys[0]
    a_fold = np.empty(rows.cluster.max() + 1, np.intp)
    a_fold[rows.cluster] = folds.places
    if split := len(np.unique(rows.cluster[a_fold[rows.cluster] != folds.places])):
        warn(
            f"{plural(split, 'cluster has', 'clusters have')} rows in more than one fold, so every figure may flatter "
            "the model, which was fitted to rows like those that it scored. Make folds that keep each cluster whole."
        )
