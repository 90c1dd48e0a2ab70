"""From markers to scores: a logistic regression, scored out of fold or in sample."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocpr._base.display import Block, Shown, TextTable, number, percent, pvalue, span
from rocpr._base.errors import InputError, listing, option, plural, warn
from rocpr._base.types import FloatArray, IntArray, jsonable
from rocpr._inputs.masses import check_share
from rocpr._inputs.options import IN_MEMORY, Missing, Origin, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows
from rocpr._logistic import coefficients, holdout, solver, terms
from rocpr._logistic.coefficients import Coefficient as Coefficient
from rocpr._logistic.solver import Separation
from rocpr._logistic.terms import Terms
from rocpr._results import summary
from rocpr._results.evaluation import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(Shown):
    """A regression on all rows, and a score for each. `fit_logistic` makes it; print it for a summary."""

    coefficients: dict[str, Coefficient]
    """By term: "intercept", a feature's name, or a level such as "rank=2"."""
    reference: dict[str, Hashable]
    separation: Separation
    standard_errors: str
    level: float
    evaluation: Evaluation
    """Of the scores."""
    scores: FloatArray
    """Probabilities of the positive class."""
    row_numbers: IntArray
    """The row that each score is for, from 0. A dropped row is absent; one with a count can be in several folds."""
    counts: IntArray
    """How many observations each score is for."""
    folds: IntArray | None
    """The fold, from 1, that each score was held out in; None in sample."""
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `rocpr fit --json` prints it."""
        ev = self.evaluation
        result = {
            "coefficients": [{"term": name} | each.to_dict() for name, each in self.coefficients.items()],
            "reference": self.reference,
            "separation": self.separation,
            "standard_errors": self.standard_errors,
            "level": self.level,
            "scoring": "in-sample" if self.folds is None else "out-of-fold",
            "folds": None if self.folds is None else self.folds.max(),
            "roc_auc": ev.roc_auc(),
            "average_precision": ev.average_precision(),
            "notes": self.notes,
        }
        return dict(jsonable(summary.facts(ev) | result))

    def tables(self) -> list[Block]:
        """The summary without its notes."""
        ev = self.evaluation
        header = ["", "Coefficient", "Standard error", "p", "Odds ratio", f"{percent(self.level)} interval"]
        said = [f"The reference level of {name!r} is {level!r}." for name, level in self.reference.items()]
        said.append(f"Standard errors are {self.standard_errors}.")
        scoring = "In-sample scores, which flatter the model"
        if self.folds is not None:
            scoring = f"Out-of-fold scores ({self.folds.max()} folds)"
        return [
            summary.describe(ev),
            TextTable(header, [[name, *_cells(each)] for name, each in self.coefficients.items()]),
            " ".join(said),
            f"{scoring}: ROC AUC {number(ev.roc_auc())}, average precision {number(ev.average_precision())} "
            f"(no skill: {number(ev.prevalence)}).",
        ]

    def blocks(self) -> list[Block]:
        return [*self.tables(), *self.notes]

    def __repr__(self) -> str:
        return f"<LogisticFit: {plural(len(self.coefficients), 'term')}, {plural(self.evaluation.rows, 'row')}>"


def _cells(each: Coefficient) -> list[str]:
    if each.undefined:
        return [f"undefined ({each.undefined})", "", "", "", ""]
    interval = span(each.odds_ratio_low, each.odds_ratio_high)
    return [number(each.value, 4), number(each.se, 4), pvalue(each.pvalue), number(each.odds_ratio), interval]


def fit_logistic(
    data: object,
    label: str,
    features: Sequence[str] = (),
    *,
    categorical: Sequence[str] = (),
    reference: Mapping[str, Hashable] | None = None,
    folds: int = 5,
    in_sample: bool = False,
    seed: int = 0,
    level: float = 0.95,
    positive: object = None,
    one_vs_rest: bool = False,
    weights: object = None,
    counts: object = None,
    cluster: object = None,
    missing: Missing = "error",
    origin: Origin = IN_MEMORY,
) -> LogisticFit:
    """Fit an unpenalised logistic regression to convergence, and score every row.

    The coefficients come from all rows. Each score comes from a model fitted without that row's fold, unless
    `in_sample`. Separation and collinear features give a `DataWarning`, and NaN for the coefficients concerned.
    `positive`, `one_vs_rest`, `weights`, `counts`, `cluster` and `missing` are as in `rocpr.evaluate`.

    Args:
        data: A data frame, or a mapping from names to columns.
        label: The column of true classes.
        features: The columns of numbers.
        categorical: The columns of categories.
        reference: For a category, the level that others are compared with. The default is the first in order.
        folds: How many folds. Each gets its share of both classes, and a cluster stays in one.
        in_sample: Score the rows with the model that was fitted to them.
        seed: Fixes the folds.
        level: How often the interval of an odds ratio holds the true value.

    >>> data = {"ill": [1, 0, 1, 0], "smokes": ["yes", "yes", "no", "no"], "n": [30, 10, 20, 40]}
    >>> fit = fit_logistic(data, "ill", categorical=["smokes"], counts="n")
    >>> round(fit.coefficients["smokes=yes"].odds_ratio, 6)
    6.0
    """
    level, reference = check_share(level, "level", 0.95), reference or {}
    categorical = distinct_names(categorical)
    features = [name for name in distinct_names(features) if name not in categorical]
    _check_roles(label, features, categorical, reference)
    options = RowOptions(positive, weights, counts, None, cluster, missing, False, one_vs_rest, data, origin)
    rows = prepare(label, {name: name for name in features}, options, keys=tuple(categorical))
    design = terms.build(rows, categorical, reference, origin)
    held = None if in_sample else holdout.deal(rows, folds, seed)

    sizes = np.ones(len(rows.is_positive)) if rows.counts is None else rows.counts
    weight = rows.weights
    if weight is not None:
        weight = weight * np.where(rows.is_positive, *rows.weight_scale) / max(rows.weight_scale)
    each = 1.0 if weight is None else weight
    solution = solver.solve(design.matrix, rows.is_positive, each * sizes)
    found = coefficients.estimate(design, rows, solution, weight, sizes, level)
    doubts = coefficients.doubts(design, solution, found)
    if held is None:
        scored_rows, fold, scores = np.arange(len(sizes)), None, solution.probabilities(design.matrix)
    else:
        by_fold, fold_doubts = _out_of_fold(design, rows, held, each * (sizes - held), solution)
        scored_rows, fold = held.T.nonzero()
        scores, doubts = by_fold[fold, scored_rows], doubts + fold_doubts
    shares = sizes.astype(np.intp) if held is None else held[fold, scored_rows]
    for doubt in doubts:
        warn(doubt)

    scored = rows.map(lambda column: column[scored_rows])
    scored = replace(scored, scores={"score": scores}, counts=None if rows.counts is None else shares.astype(float))
    robust = "robust, allowing for clusters" if cluster is not None else "robust, allowing for weights"
    return LogisticFit(
        found,
        {category.name: category.reference for category in design.categories},
        solution.separation(),
        "model-based" if weights is None and cluster is None else robust,
        level,
        Evaluation.of(scored, "score"),
        scores.copy(),
        rows.source.row_numbers()[scored_rows],
        shares,
        None if fold is None else fold + 1,
        (*rows.source.notes, *doubts),
    )


def distinct_names(names: Sequence[str]) -> list[str]:
    """One name or several, as a list without repeats."""
    return list(dict.fromkeys([names] if isinstance(names, str) else names))


def _check_roles(label: str, features: list[str], categorical: list[str], reference: Mapping[str, Hashable]) -> None:
    if not features and not categorical:
        raise InputError("there is nothing to fit. Name at least one feature or categorical column.")
    if label in (*features, *categorical):
        raise InputError(f"column {label!r} is both the label and a feature. Leave it out of the features.")
    if "intercept" in features:
        raise InputError("a feature is named 'intercept', and so is the term that is always added. Rename or omit it.")
    if strays := [name for name in reference if name not in categorical]:
        raise InputError(
            f"column {strays[0]!r} has a reference level but is not a category. Add it to {option('categorical')}."
        )


def _out_of_fold(
    design: Terms, rows: Rows, held: IntArray, trained: FloatArray, whole: solver.Solution
) -> tuple[FloatArray, list[str]]:
    """Each fold's scores for the rows that it holds, from the masses that it is `trained` on, and any doubts."""
    scores, separated, new = np.full(held.shape, np.nan), 0, set[str]()
    for fold, masses in enumerate(trained):
        seen, tested = masses > 0, held[fold] > 0
        solution = solver.solve(design.matrix.T.compress(seen, axis=1).T, rows.is_positive[seen], masses[seen], whole)
        matrix, categories = design.held_out(tested, masses)
        scores[fold, tested] = solution.probabilities(matrix)
        separated, new = separated + int(solution.separated.any()), new | categories
    doubts = []
    if separated and not whole.separated.any():
        doubts.append(
            f"Separation in {separated} of {len(held)} folds: without the held-out rows, the features give away some "
            "rows' class, so some scores are too near 0 or 1. Merge rare levels, or use fewer features."
        )
    if new:
        doubts.append(
            f"Some levels of {listing([repr(name) for name in sorted(new)])} are all in one fold, so the model that "
            "scored them had not seen them, and took them as the average level."
        )
    return scores, doubts
