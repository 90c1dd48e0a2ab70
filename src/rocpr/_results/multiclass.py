"""`Multiclass`, the object that holds one model's results for every class."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

import numpy as np

from rocpr._base.display import Block, TextTable, number, percent
from rocpr._base.errors import InputError, listing, option, plural, unknown, warn
from rocpr._base.types import Threshold, cached, jsonable
from rocpr._inference.estimand import Estimand, Term
from rocpr._inference.options import IntervalOptions
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.matrices import ClassRows, prepare_classes
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import one_class
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Period, Slices, as_keys
from rocpr._metrics import areas, registry
from rocpr._metrics.registry import HEADLINES, Average, Metric, MetricParams
from rocpr._render.estimates import Estimates, header
from rocpr._render.printout import Record
from rocpr._results import averages, joint, judged
from rocpr._results.averages import AVERAGES
from rocpr._results.evaluation import Evaluation
from rocpr._results.judged import Asked, Judged, Keys, Result, tabulate
from rocpr._results.mean_of_folds import Folded, MeanOfFolds, warn_of_leaks
from rocpr._results.sliced import Sliced
from rocpr._table.counts import CountTable
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.goals import Constraints
from rocpr.measures import Better

if TYPE_CHECKING:
    import polars as pl

Parts = TypeVar("Parts", bound=Sliced[Judged])


class Multiclass(Mapping[Any, Evaluation], Judged):
    """Each class against the rest, by class, and averages over them. `rocpr.evaluate_classes` makes it.

    A class with no rows, or with all of them, is `undefined`: it is not in this mapping, nor in the macro,
    weighted and Hand-Till averages.
    """

    has_classes = True
    _by: tuple[str, ...] = ()

    def __init__(self, name: str, data: ClassRows) -> None:
        self.name, self.data = name, data
        self.classes = list(data.scores)
        self.rows, self.dropped = data.rows.source.used, data.rows.source.dropped
        self.is_multilabel = isinstance(data.truth, list)
        defined = averages.is_defined(data)
        self._places = {label: place for place, label in enumerate(self.classes) if defined[place]}
        self.undefined = [label for label in self.classes if label not in self._places]
        self.unscored = (data.rows.source.unscored or {}).get(name, 0.0)
        self.class_count = len(self._places)
        self.notes = data.rows.source.notes + ((self._undefined_note(),) if self.undefined else ())
        self._evaluations: dict[Hashable, Evaluation] = {}
        self._samples: dict[str, list[tuple[ScoredSample, float]]] = {}
        self._headlines: dict[str, areas.Headline] = {}

    def __getitem__(self, label: Hashable) -> Evaluation:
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
        """What scores unrelated to the labels give for any metric of the whole curve."""
        if self.metric(figure, {"average": average}).kind != "precision" or not self._places:
            return self.estimand(figure, {"average": average}).no_skill()
        masses = self.data.rows.masses()  # the mean prevalence, which needs no ordering
        rates = averages.class_masses(self.data) / (len(self.data.rows.is_positive) if masses is None else masses.sum())
        rates = rates if average == "micro" else rates[list(self._places.values())]
        return float(np.average(rates, weights=rates if average == "weighted" else None))

    def options_of(self, name: str) -> frozenset[str]:
        if joint.is_joint(self.data, registry.canonical(name)):
            return frozenset(["threshold"] * self.is_multilabel)
        return registry.options_of(name)

    def metric(self, name: str, params: MetricParams) -> Metric:
        if (average := params.get("average", "macro")) not in AVERAGES:
            raise unknown("average", average, AVERAGES)
        if joint.is_joint(self.data, own_name := registry.canonical(name)):
            return joint.metric(self.data, own_name, self._threshold_for(own_name, params))
        found = registry.metric(name, _of_one_class(params), self.name)
        joint.refuse_means(own_name, average)
        if average == "hand-till" and found is not registry.ROC_AUC:
            raise InputError(
                f"the Hand-Till average is of ROC AUC, not of {found.display}. Use macro, weighted or micro."
            )
        return found._replace(over=("Hand-Till" if average == "hand-till" else average,))

    def value(self, figure: str, **where: Unpack[MetricParams]) -> float:
        """Any area or measure, named as for `Evaluation.interval`: its `average` over each class against the rest.

        Accuracy, error, balanced_accuracy, g_mean, kappa, mcc, mutual_information, log_loss and brier are instead of
        all classes at once, as in scikit-learn, and take no threshold: a row is of the class with its highest score.

        >>> scores = {"cat": [0.7, 0.2, 0.1, 0.5], "dog": [0.2, 0.6, 0.3, 0.1], "eel": [0.1, 0.2, 0.6, 0.4]}
        >>> evaluate_classes(["cat", "dog", "eel", "dog"], scores).value("accuracy")
        0.75
        """
        name, average = self.metric(figure, where).name, where.get("average", "macro")
        if joint.is_joint(self.data, name):
            values = joint.by_row(self.data, name, self._threshold_for(name, where))
            return float(np.average(values, weights=self.data.rows.masses()))
        if not self._places:
            return math.nan
        if name not in areas.Headline._fields or any(_of_one_class(where).values()) or average in self._samples:
            return self.estimand(figure, where).value()
        if average not in self._headlines:
            self._headlines[average] = averages.headline(self.data, average)
        return float(getattr(self._headlines[average], name))

    def estimand(self, name: str, params: MetricParams) -> Estimand:
        found, average = self.metric(name, params), params.get("average", "macro")
        if not self._places:
            return Estimand([], self.data.rows)
        if found.kind == "row mean":
            values = joint.by_row(self.data, found.name, self._threshold_for(found.name, params))
            if np.isnan(values).any():
                found, values = (
                    found._replace(value=lambda table: np.nan * table.totals.positive),
                    np.zeros(len(values)),
                )
            terms = [Term(joint.sample(self.data, found.name, values), found)]
            return Estimand(terms, self.data.rows, np.zeros(len(values), np.intp))
        if average not in self._samples:
            self._samples[average] = [
                (
                    ScoredSample(CountTable.of(rows, own := next(iter(rows.scores))), rows, own)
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
            [Term(sample, found, share, members) for sample, share in self._samples[average]], data.rows, strata
        )

    def best(
        self, measure: str | None = None, *, better: Better = None, **limits: Unpack[Constraints]
    ) -> dict[Any, OperatingPoint]:
        """Each class's own threshold, chosen as by `Evaluation.best`."""
        measure = measure or next(iter(self.values())).usual_goal(limits)
        return {label: ev.best(measure, better=better, **limits) for label, ev in self.items()}

    def slices(self, period: Period | None = None) -> Sliced["Multiclass"]:
        """The results within each value of `by=`, such as each fold."""
        return self.split(Sliced, self._by, period)

    def with_slices(self) -> Result:
        return self.slices() if self._by else self

    def split(self, kind: type[Parts], by: tuple[str, ...], period: Period | None = None) -> Parts:
        if not self.data.rows.keys:
            raise InputError("there is nothing to slice by. Pass by= to rocpr.evaluate_classes.")
        slices = Slices.of(self.data.rows, period)
        parts = {}
        for place, key in enumerate(slices.names):
            own = self.data.take(slices.rows_of(place))
            own.rows.source.unscored = slices.unscored(self.data.rows, place)
            parts[key] = Multiclass(self.name, own)
        return kind(self.name, parts, by, self, slices)

    def mean_of_folds(self) -> MeanOfFolds:
        """The mean over the values of `by=`, taken as the folds of a cross-validation."""
        folds = self.split(Folded, ("fold",))
        warn_of_leaks(self.data.rows, self.data.rows.keys[0])
        return MeanOfFolds(folds)

    def table(self, level: float = 0.95) -> "pl.DataFrame":
        """A Polars frame with a row for each class, in the columns of `Groups.table`."""
        return self.by_class(judged.areas(), IntervalOptions(level)).wide_frame({})

    def by_class(self, asked: Sequence[Asked], options: IntervalOptions) -> Estimates:
        entries: dict[Hashable, Judged | Rows] = {
            label: self[label] if label in self._places else self.data.one_vs_rest(place)
            for place, label in enumerate(self.classes)
        }
        own = [Asked(name, _of_one_class(params, self.name)) for name, params in asked]
        return replace(tabulate("class", entries, own, options), within={"model": self.name})

    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        yield from super().tables(asked, options)
        if of_each := [each for each in asked if self.metric(*each).kind != "row mean"]:
            yield self.by_class(of_each, options)

    def curves(self) -> Iterator[tuple[Keys, Judged]]:
        return (({"class": label}, ev) for label, ev in self.items())

    def checked_rows(self) -> Rows:
        return self.data.rows

    def describe(self) -> str:
        kind = "labels, of which a row can have several" if self.is_multilabel else "classes, each against the rest"
        clusters = " Intervals allow for clusters." if self.data.rows.cluster is not None else ""
        return f"{plural(self.rows, 'row')} and {len(self.classes):,} {kind}.{clusters}"

    def reading(self) -> str:
        weakest = min(self, key=lambda label: self[label].roc_auc())
        return (
            f"Averaged over {len(self):,} classes, a row of a class outranks any other row {percent(self.roc_auc())} "
            f"of the time, and average precision is {number(self.average_precision())}, where no skill gives "
            f"{number(self.no_skill())}. The lowest ROC AUC is that of {str(weakest)!r}, at "
            f"{number(self[weakest].roc_auc())}."
        )

    def blocks(self) -> list[Block]:
        return [*Averages([self], {}).blocks(), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        """The summary as `rocpr evaluate --score-prefix ... --json` prints it."""
        return dict(jsonable(Averages([self], {}).record()))

    def _threshold_for(self, name: str, params: MetricParams) -> Threshold | None:
        """For a metric of all classes at once: the threshold, which only several labels a row have."""
        if unused := sorted(registry.given(params) - self.options_of(name) - {"average"}):
            raise InputError(
                f"with classes, {name} is of all of them at once, and {listing(list(map(option, unused)))} does not "
                "apply. Leave that out; or take one class, to judge it against the rest."
            )
        return registry.metric(name, _of_one_class(params), self.name).threshold if self.is_multilabel else None

    def _undefined_note(self) -> str:
        if self.data.rows.source.part_of is not None:  # notes are gathered from all slices, so this must hold for each
            return "A mean within a slice or fold leaves out any class that is absent there, or is the only one."
        names = listing([repr(label) for label in self.undefined])
        return f"For {names}, the areas are undefined without rows both in and out of the class, and enter no mean."


def _of_one_class(params: MetricParams, model: str | None = None) -> MetricParams:
    """Without the average; and given the `model`, with just its own threshold."""
    own = registry.only(params, params.keys() - {"average"})
    if model is not None and "threshold" in own:
        own["threshold"] = registry.threshold_of(model, own["threshold"])
    return own


@dataclass(frozen=True, eq=False)
class Averages:
    """The summary of models with classes. Without an average in `params`, all that apply are shown."""

    models: Sequence[Multiclass]
    params: MetricParams
    level: float = 0.95

    @cached
    def areas(self) -> dict[Average, Estimates]:
        usual = [self.params["average"]] if "average" in self.params else AVERAGES[: 4 - self.models[0].is_multilabel]
        models, options = {each.name: each for each in self.models}, IntervalOptions(self.level)
        return {each: tabulate("model", models, judged.areas({"average": each}), options) for each in usual}

    def caveats(self) -> list[str]:
        notes = (note for table in self.areas.values() for note in table.words[:, 1].T.flat)
        return [f"For the averages, {note}." for note in dict.fromkeys(notes) if note]

    def _by_class(self, model: Multiclass) -> Estimates:
        return model.by_class(judged.areas(), IntervalOptions(self.level))

    def record(self, more: Sequence[Record] = ()) -> Record:
        models = [
            {"name": model.name, "averages": {average: table.by_metric(k) for average, table in self.areas.items()}}
            | {"classes": self._by_class(model).records(), **(more[k] if more else {})}
            for k, model in enumerate(self.models)
        ]
        first = self.models[0]
        facts: Record = {"rows": first.rows, "dropped": first.dropped, "classes": first.classes}
        return facts | {"models": models, "notes": [*first.notes, *self.caveats()]}

    def headline_blocks(self) -> list[Block]:
        lines = [
            [f"{model.name}, {average}", *table.texts(k), *table.no_skill_texts(k)]
            for k, model in enumerate(self.models)
            for average, table in self.areas.items()
        ]
        grid = TextTable(["", *header(HEADLINES, self.level), "No skill"], lines)
        return [self.models[0].describe(), grid, *self.caveats()]

    def blocks(self) -> list[Block]:
        by_class = (block for model in self.models for block in self._by_class(model).blocks(model.name))
        return [*self.headline_blocks(), *by_class]


def several_models(
    labels: object,
    models: Mapping[str, object],
    classes: Sequence[Hashable] | None,
    options: RowOptions,
    keys: tuple[object, ...] = (),
) -> list[Multiclass]:
    checked = prepare_classes(labels, models, classes, options, keys)
    return [Multiclass(name, data).checked() for name, data in checked.items()]


def evaluate_classes(
    labels: object,
    scores: object,
    *,
    classes: Sequence[Hashable] | None = None,
    by: object = None,
    name: str = "scores",
    **options: Unpack[RowKeywords],
) -> Multiclass:
    """Evaluate a model that gives a score for each class.

    Args:
        labels: Each row's class; or, where a row can have several, a 0/1 column for each class.
        scores: A frame or mapping whose columns are named for the classes, or a matrix.
        classes: The class of each column of a matrix, such as `model.classes_`. The order is never guessed.
        by: Columns that name slices or folds, for `Multiclass.slices`. `estimates` and a gate take them as slices.
        name: What to call the model.
        options: `weights`, `counts`, `cluster`, `missing`, `lower_is_positive` and `data`, as for `rocpr.evaluate`.

    >>> scores = {"cat": [0.7, 0.2, 0.1, 0.5], "dog": [0.2, 0.6, 0.3, 0.1], "eel": [0.1, 0.2, 0.6, 0.4]}
    >>> result = evaluate_classes(["cat", "dog", "eel", "dog"], scores)
    >>> result["dog"].roc_auc(), round(result.roc_auc("macro"), 3)
    (0.5, 0.833)
    """
    keys = {} if by is None else as_keys(by)
    result = several_models(labels, {name: scores}, classes, RowOptions.of(options), tuple(keys.values()))[0]
    result._by = tuple(keys)
    return result
