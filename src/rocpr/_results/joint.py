"""Figures of all classes at once, such as accuracy and log loss. They are no means of each class against the rest.

A row is predicted to be of the class with its highest score, the first of any that tie. Each figure is written as
the mean of one number for each row: its loss, or else the figure plus the row's influence on it. Intervals, paired
tests, weights, clusters and folds then take it as they take any other figure.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocpr._base.errors import InputError, option
from rocpr._base.types import BoolArray, FloatArray, IntArray, Masses, Numbers, PerClass, Threshold, cached
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.matrices import ClassRows
from rocpr._metrics import registry
from rocpr._metrics.influence import Influence
from rocpr._metrics.registry import Metric
from rocpr._results.averages import class_masses, is_defined
from rocpr._table import points
from rocpr._table.counts import Chunk, CountTable, Table
from rocpr.measures import COUNTS, MEASURES

_ROUNDING = 0.005
"""How far off a probability may be for having been saved with two decimals."""


class Predictions:
    """The true and the predicted class of each row, and the margins of their confusion matrix as shares."""

    def __init__(self, data: ClassRows) -> None:
        assert not isinstance(data.truth, list)
        self.data, self.truth = data, data.truth
        masses = data.rows.masses()
        self.masses = np.ones(len(self.truth)) if masses is None else masses
        self.actual = self.shares(self.truth)

    def shares(self, classes: IntArray, among: Numbers = 1.0) -> FloatArray:
        return np.bincount(classes, self.masses * among, len(self.data.scores)) / self.masses.sum()  # type: ignore[no-any-return]

    @cached
    def predicted(self) -> IntArray:
        first, *others = self.data.scores.values()
        best, places = first, np.zeros(len(first), np.intp)
        for place, scores in enumerate(others, 1):
            wins = scores < best if self.data.rows.lower_is_positive else scores > best
            best, places[wins] = np.where(wins, scores, best), place
        return places

    @cached
    def is_right(self) -> FloatArray:
        return (self.predicted == self.truth).astype(float)  # type: ignore[no-any-return]

    @cached
    def called(self) -> FloatArray:
        return self.shares(self.predicted)

    @cached
    def recalls(self) -> FloatArray:
        """NaN for a class that has no rows."""
        return self.shares(self.truth, self.is_right) / self.actual

    @property
    def by_chance(self) -> float:
        """The accuracy of these predictions if they were unrelated to the truth."""
        return float(self.actual @ self.called)

    def probabilities(self) -> tuple[FloatArray, FloatArray]:
        """Each row's probability of its true class, and the sum of its squared probabilities."""
        own, total, squares = np.zeros((3, len(self.truth)))
        for place, (label, scores) in enumerate(self.data.scores.items()):
            if self.data.rows.lower_is_positive or scores.min() < 0 or scores.max() > 1:
                raise InputError(f"this figure needs probabilities, but the scores for {label!r} are not.")
            np.copyto(own, scores, where=self.truth == place)
            total += scores
            squares += np.square(scores, dtype=float)
        if abs((worst := total[np.abs(total - 1).argmax()]) - 1) > min(_ROUNDING * len(self.data.scores), 0.1) + 1e-6:
            raise InputError(
                f"this figure needs each row's probabilities to add up to 1, but one row's add up to {worst:.3g}. "
                "Give every class's column, or divide each row by its sum."
            )
        return own, squares


def _log_loss(p: Predictions) -> FloatArray:
    dtype = np.result_type(*p.data.scores.values())
    least = float(np.finfo(dtype if dtype.kind == "f" else float).eps)  # scikit-learn clips there too
    return -np.log(p.probabilities()[0].clip(least, 1 - least))  # type: ignore[no-any-return]


def _brier(p: Predictions) -> FloatArray:
    own, squares = p.probabilities()
    return np.maximum(squares - 2 * own + 1, 0) * _brier_scale(p)


def _brier_scale(p: Predictions) -> float:
    return 0.5 if len(p.actual) == 2 else 1.0  # so that two classes have the usual Brier score


def _mean_recall(p: Predictions, *, is_geometric: bool) -> FloatArray:
    recalls = p.recalls[p.actual > 0]
    moves = (p.is_right - p.recalls[p.truth]) / p.actual[p.truth] / len(recalls)
    if not is_geometric:
        return np.asarray(recalls.mean() + moves)
    return np.exp(np.log(recalls).mean()) * (1 + moves / p.recalls[p.truth]) if recalls.all() else 0 * moves


def _agreement(p: Predictions, *, is_correlation: bool) -> FloatArray:
    """Cohen's kappa, or Matthews' correlation as Gorodkin (2004) extends it: accuracy beyond chance, rescaled."""
    accuracy = np.average(p.is_right, weights=p.masses)
    chance_moves = p.called[p.truth] + p.actual[p.predicted] - 2 * p.by_chance
    if is_correlation:
        spreads = 1 - p.actual @ p.actual, 1 - p.called @ p.called
        scale = np.sqrt(spreads[0] * spreads[1])
        shrinks = (p.actual[p.truth] + spreads[0] - 1) / spreads[0] + (
            p.called[p.predicted] + spreads[1] - 1
        ) / spreads[1]
    else:
        scale = np.array(1 - p.by_chance)
        shrinks = chance_moves / scale
    value = (accuracy - p.by_chance) / scale if scale > 1e-12 else np.nan
    return value * (1 + shrinks) + (p.is_right - accuracy - chance_moves) / scale


def _mutual_information(p: Predictions) -> FloatArray:
    _, cells = np.unique(p.truth * len(p.actual) + p.predicted, return_inverse=True)
    together = (np.bincount(cells, p.masses) / p.masses.sum())[cells]
    return np.asarray(np.log2(together / (p.actual[p.truth] * p.called[p.predicted])))


def _entropy(p: Predictions) -> float:
    return -sum(share * math.log(share) for share in p.actual if share > 0)


class _Formula(NamedTuple):
    by_row: Callable[[Predictions], FloatArray]
    no_skill: Callable[[Predictions], float]
    bounds: tuple[float, float] = (0.0, 1.0)


_FORMULAS = {
    "accuracy": _Formula(lambda p: p.is_right, lambda p: p.by_chance),
    "error": _Formula(lambda p: 1 - p.is_right, lambda p: 1 - p.by_chance),
    "log_loss": _Formula(_log_loss, _entropy, (0.0, math.inf)),
    "brier": _Formula(_brier, lambda p: float(1 - p.actual @ p.actual) * _brier_scale(p), (0.0, 2.0)),
    "balanced_accuracy": _Formula(
        lambda p: _mean_recall(p, is_geometric=False), lambda p: 1 / np.count_nonzero(p.actual)
    ),
    "g_mean": _Formula(lambda p: _mean_recall(p, is_geometric=True), lambda p: 1 / np.count_nonzero(p.actual)),
    "kappa": _Formula(lambda p: _agreement(p, is_correlation=False), lambda p: 0.0, (-1.0, 1.0)),
    "mcc": _Formula(lambda p: _agreement(p, is_correlation=True), lambda p: 0.0, (-1.0, 1.0)),
    "mutual_information": _Formula(_mutual_information, lambda p: 0.0, (0.0, math.inf)),
}
_OF_ALL_LABELS = ("accuracy", "error")
"""With several labels a row, a row is right only if every label is."""


def is_joint(data: ClassRows, name: str) -> bool:
    """Whether the figure with this canonical name is one of all classes at once."""
    return name in (_OF_ALL_LABELS if isinstance(data.truth, list) else _FORMULAS)


def refuse_means(name: str, average: str) -> None:
    """Refuse a figure whose mean over the classes would be read as something else."""
    if name == "chi_square" or (name in COUNTS and average != "micro"):
        total = f"For the total, add {option('average', 'micro')}; or take" if name in COUNTS else "Take"
        raise InputError(
            f"a mean of {name} over classes is not the {name} of the classes. {total} one class at a time."
        )


def metric(data: ClassRows, name: str, threshold: Threshold | None) -> Metric:
    """The figure, as the mean of the scores in `sample`'s table."""
    like = registry.METRICS.get(name) or MEASURES[name]
    formula = _FORMULAS[name]

    def no_skill(table: Table) -> float:
        if not isinstance(data.truth, list):
            return float(formula.no_skill(Predictions(data)))
        masses, flagged = data.rows.masses(), _flagged(data, threshold)
        rates = ([np.average(each, weights=masses) for each in pair] for pair in zip(data.truth, flagged, strict=True))
        right = math.prod(one * other + (1 - one) * (1 - other) for one, other in rates)
        return float(right if name == "accuracy" else 1 - right)

    title = like.display if threshold is None else f"{like.display} of all labels at once at {threshold}"
    return Metric(name, title, _mean, formula.bounds, like.better, no_skill, influence=_of_mean, kind="row mean")


def by_row(data: ClassRows, name: str, threshold: Threshold | None) -> FloatArray:
    """Numbers whose mean is the figure. They are NaN where it is undefined."""
    if isinstance(data.truth, list):
        is_right = np.all([a == b for a, b in zip(data.truth, _flagged(data, threshold), strict=True)], axis=0)
        return (is_right if name == "accuracy" else ~is_right).astype(float)  # type: ignore[no-any-return]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.round(_FORMULAS[name].by_row(Predictions(data)), 14)


def sample(data: ClassRows, name: str, values: FloatArray) -> ScoredSample:
    """A table of these numbers. It needs two sides, which are the largest class and the rest."""
    largest = int((class_masses(data) * is_defined(data)).argmax())
    rows = replace(data.one_vs_rest(largest), scores={name: values}, lower_is_positive=False)
    return ScoredSample(CountTable.of(rows, name), rows, name)


def _flagged(data: ClassRows, threshold: Threshold | None) -> list[BoolArray]:
    assert threshold is not None
    return [points.flags(scores, threshold, data.rows.lower_is_positive) for scores in data.scores.values()]


def _mean(table: Table) -> Numbers:
    def added(chunk: Chunk) -> Numbers:
        return np.asarray(((chunk.positive + chunk.negative).T * chunk.scores).sum(axis=-1))

    return np.asarray(table.sum(added) / sum(table.totals))


def _of_mean(table: Table) -> Influence:
    def influence(chunk: Chunk) -> Masses:
        each = chunk.scores / (chunk.totals.positive + chunk.totals.negative)
        return PerClass(each, each)

    return influence
