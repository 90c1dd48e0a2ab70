"""`Multiclass`, the object that holds one model's results for every class."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rocpr._base.display import Block, Shown
from rocpr._base.errors import InputError, listing, option, unknown, warn
from rocpr._base.types import Threshold, jsonable
from rocpr._inference.estimand import Blended, Estimand, Term
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.matrices import ClassRows, prepare_classes
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import one_class
from rocpr._inputs.slices import Period, Slices, as_keys
from rocpr._metrics import areas, registry
from rocpr._metrics.registry import Metric
from rocpr._results import averages, joint
from rocpr._results.averages import AVERAGES, Average
from rocpr._results.evaluation import Evaluation
from rocpr._results.mean_of_folds import MeanOfFolds, warn_of_leaks
from rocpr._table.counts import CountTable
from rocpr._table.points import OperatingPoint

if TYPE_CHECKING:
    import polars as pl


class Multiclass(Mapping[Any, Evaluation], Blended, Shown):
    """Each class against the rest, by class, and averages over them. `rocpr.evaluate_classes` makes it.

    A class with no rows, or with all of them, is `undefined`: it is not in this mapping, nor in the macro,
    weighted and Hand-Till averages.
    """

    def __init__(self, name: str, data: ClassRows) -> None:
        self.name, self.data = name, data
        self.classes = list(data.scores)
        self.rows, self.dropped = data.rows.source.used, data.rows.source.dropped
        self.is_multilabel = isinstance(data.truth, list)
        defined = averages.is_defined(data)
        self._places = {label: place for place, label in enumerate(self.classes) if defined[place]}
        self.undefined = [label for label in self.classes if label not in self._places]
        self.notes = data.rows.source.notes + ((self._undefined_note(),) if self.undefined else ())
        self._evaluations: dict[Any, Evaluation] = {}
        self._models: dict[str, list[tuple[ScoredSample, float]]] = {}
        self._headlines: dict[str, areas.Headline] = {}

    def __getitem__(self, label: Any) -> Evaluation:
        if label not in self._evaluations:
            self._evaluations[label] = Evaluation.of(self.data.one_vs_rest(self._places[label]), str(label))
        return self._evaluations[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<Multiclass {self.name!r}: {self.rows:,} rows, {len(self.classes)} classes>"

    def checked(self) -> "Multiclass":
        """Refuse if no class can be judged, and warn if some cannot."""
        if not self._places:
            raise one_class(*self.data.one_vs_rest(0).observations())
        if self.undefined:
            warn(self._undefined_note())
        return self

    def roc_auc(self, average: Average = "macro") -> float:
        """The mean over classes ("macro"), the mean by class size ("weighted"), the area of all decisions pooled
        ("micro"), or the mean over ordered pairs of classes ("hand-till"; Hand and Till 2001).
        """
        return self.value("roc_auc", average=average)

    def average_precision(self, average: Average = "macro") -> float:
        """The "macro", "weighted" or "micro" average, as for `roc_auc`."""
        return self.value("average_precision", average=average)

    def no_skill(self, figure: str = "average_precision", average: Average = "macro") -> float:
        """What scores unrelated to the labels give for either headline area."""
        if self.figure(figure, average=average).name == "roc_auc":
            return 0.5
        if not self._places:
            return math.nan
        masses = self.data.rows.masses()
        rates = averages.class_masses(self.data) / (len(self.data.rows.is_positive) if masses is None else masses.sum())
        rates = rates if average == "micro" else rates[list(self._places.values())]
        return float(np.average(rates, weights=rates if average == "weighted" else None))

    def options_of(self, figure: str) -> set[str]:
        """Which options narrow this figure down."""
        if joint.is_joint(self.data, name := registry.canonical(figure)):
            return {"threshold"} if self.is_multilabel else set()
        return registry.options_of(name)

    def figure(self, figure: str, *, average: Average = "macro", **where: Any) -> Metric:
        """What a figure's name, average and options stand for."""
        if average not in AVERAGES:
            raise unknown("average", average, AVERAGES)
        if joint.is_joint(self.data, name := registry.canonical(figure)):
            return joint.figure(self.data, name, self._threshold_for(name, where))
        found = registry.metric(figure, **where)
        joint.refuse_means(name, average)
        if average == "hand-till" and found is not registry.ROC_AUC:
            raise InputError(
                f"the Hand-Till average is of ROC AUC, not of {found.display}. Use macro, weighted or micro."
            )
        return found._replace(display=f"{found.display} ({'Hand-Till' if average == 'hand-till' else average})")

    def value(self, figure: str, *, average: Average = "macro", **where: Any) -> float:
        """Any area or measure, named as for `Evaluation.interval`: its `average` over each class against the rest.

        Accuracy, error, balanced_accuracy, g_mean, kappa, mcc, mutual_information, log_loss and brier are instead of
        all classes at once, as in scikit-learn, and take no threshold: a row is of the class with its highest score.

        >>> scores = {"cat": [0.7, 0.2, 0.1, 0.5], "dog": [0.2, 0.6, 0.3, 0.1], "eel": [0.1, 0.2, 0.6, 0.4]}
        >>> evaluate_classes(["cat", "dog", "eel", "dog"], scores).value("accuracy")
        0.75
        """
        name = self.figure(figure, average=average, **where).name
        if joint.is_joint(self.data, name):
            values = joint.by_row(self.data, name, self._threshold_for(name, where))
            return float(np.average(values, weights=self.data.rows.masses()))
        if not self._places:
            return math.nan
        if name not in areas.Headline._fields or any(where.values()) or average in self._models:
            return self.estimand(figure, average=average, **where).value()
        if average not in self._headlines:
            self._headlines[average] = averages.headline(self.data, average)
        return float(getattr(self._headlines[average], name))

    def estimand(self, figure: str, *, average: Average = "macro", **where: Any) -> Estimand:
        """An average, as inference takes it."""
        found = self.figure(figure, average=average, **where)
        if not self._places:
            return Estimand([], self.data.rows)
        if found.is_row_mean:
            values = joint.by_row(self.data, found.name, self._threshold_for(found.name, where))
            if np.isnan(values).any():
                found, values = (
                    found._replace(value=lambda table: np.nan * table.totals.positive),
                    np.zeros(len(values)),
                )
            terms = [Term(joint.model(self.data, found.name, values), found)]
            return Estimand(terms, self.data.rows, np.zeros(len(values), np.intp))
        if average not in self._models:
            self._models[average] = [
                (
                    ScoredSample(CountTable.of(rows, name := next(iter(rows.scores))), rows, name)
                    if place is None or average == "hand-till"
                    else self[self.classes[place]].sample,
                    share,
                )
                for place, rows, share in averages.problems(self.data, average)
            ]
        data = averages.balanced(self.data) if average == "hand-till" else self.data
        strata = np.zeros(len(data.rows.is_positive), np.intp) if isinstance(data.truth, list) else data.truth
        members = np.tile(np.arange(len(strata)), len(self.classes)) if average == "micro" else None
        return Estimand(
            [Term(model, found, share, members) for model, share in self._models[average]], data.rows, strata
        )

    def best(self, *goal: Any, **constraints: Any) -> dict[Any, OperatingPoint]:
        """Each class's own threshold, chosen as by `Evaluation.best`."""
        return {label: ev.best(*goal, **constraints) for label, ev in self.items()}

    def slices(self, period: Period | None = None) -> dict[Any, "Multiclass"]:
        """The results within each value of `by=`, such as each fold."""
        if not self.data.rows.keys:
            raise InputError("there is nothing to slice by. Pass by= to rocpr.evaluate_classes.")
        slices = Slices.of(self.data.rows, period)
        return {key: Multiclass(self.name, self.data.take(slices.rows_of(k))) for k, key in enumerate(slices.names)}

    def mean_of_folds(self) -> MeanOfFolds:
        """The mean over the values of `by=`, taken as the folds of a cross-validation."""
        parts = self.slices()
        warn_of_leaks(self.data.rows)
        return MeanOfFolds(self, {key: part for key, part in parts.items() if part})

    def table(self, level: float = 0.95) -> "pl.DataFrame":
        """A Polars frame with a row for each class, in the columns of `Groups.table`."""
        from rocpr._results.class_summary import by_class

        return by_class(self, level).frame("class")

    def blocks(self) -> list[Block]:
        from rocpr._results.class_summary import Averages

        return [*Averages([self]).blocks(), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        """The summary as `rocpr evaluate --score-prefix ... --json` prints it."""
        from rocpr._results.class_summary import Averages

        return dict(jsonable(Averages([self])))

    def _threshold_for(self, name: str, where: Mapping[str, Any]) -> Threshold | None:
        """For a figure of all classes at once: the threshold, which only several labels a row have."""
        given = {key for key, value in where.items() if value is not None and value is not False}
        if unused := sorted(given - self.options_of(name)):
            raise InputError(
                f"with classes, {name} is of all of them at once, and {listing(list(map(option, unused)))} does not "
                "apply. Leave that out; or take one class, to judge it against the rest."
            )
        return registry.metric(name, **where).threshold if self.is_multilabel else None

    def _undefined_note(self) -> str:
        if self.data.rows.source.part_of is not None:  # notes are gathered from all slices, so this must hold for each
            return "A mean within a slice or fold leaves out any class that is absent there, or is the only one."
        names = listing([repr(label) for label in self.undefined])
        return f"For {names}, the areas are undefined without rows both in and out of the class, and enter no mean."


def several_models(
    labels: Any,
    models: Mapping[str, Any],
    classes: Sequence[Any] | None,
    options: RowOptions,
    keys: tuple[Any, ...] = (),
) -> list[Multiclass]:
    checked = prepare_classes(labels, models, classes, options, keys)
    return [Multiclass(name, data).checked() for name, data in checked.items()]


def evaluate_classes(
    labels: Any,
    scores: Any,
    *,
    classes: Sequence[Any] | None = None,
    by: Any = None,
    name: str = "scores",
    **options: Unpack[RowKeywords],
) -> Multiclass:
    """Evaluate a model that gives a score for each class.

    Args:
        labels: Each row's class; or, where a row can have several, a 0/1 column for each class.
        scores: A frame or mapping whose columns are named for the classes, or a matrix.
        classes: The class of each column of a matrix, such as `model.classes_`. The order is never guessed.
        by: Columns that name slices or folds, for `Multiclass.slices`.
        name: What to call the model.
        options: `weights`, `counts`, `cluster`, `missing`, `lower_is_positive` and `data`, as for `rocpr.evaluate`.

    >>> scores = {"cat": [0.7, 0.2, 0.1, 0.5], "dog": [0.2, 0.6, 0.3, 0.1], "eel": [0.1, 0.2, 0.6, 0.4]}
    >>> result = evaluate_classes(["cat", "dog", "eel", "dog"], scores)
    >>> result["dog"].roc_auc(), round(result.roc_auc("macro"), 3)
    (0.5, 0.833)
    """
    keys = () if by is None else tuple(as_keys(by).values())
    return several_models(labels, {name: scores}, classes, RowOptions.of(options), keys)[0]
