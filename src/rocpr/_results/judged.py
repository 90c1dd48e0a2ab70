"""What all results have in common, and what one model's result has: any metric, with its interval."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Unpack

from rocpr._base.display import Shown
from rocpr._base.errors import InputError, listing, option, warn
from rocpr._base.types import Estimate
from rocpr._inference import engine
from rocpr._inference.estimand import Estimand
from rocpr._inference.options import RESAMPLES, EstimateKeywords, IntervalOptions, Method, split
from rocpr._inputs.rows import Rows
from rocpr._metrics import registry
from rocpr._metrics.registry import HEADLINES, Metric, MetricParams
from rocpr._render.estimates import AXES, Axis, Cell, Estimates, long_frame

if TYPE_CHECKING:
    import polars as pl

Keys = dict[str, Hashable]
"""What sets a curve apart from the others in a result: its "model", "group", "fold" and "class", as far as needed."""
Names = str | Sequence[str]
AREAS = tuple(each.name for each in HEADLINES)
_RANGES = {"fpr", "tpr", "recall"}


class Asked(NamedTuple):
    """A metric's name, and what narrows it down."""

    name: str
    params: MetricParams


def named(metrics: Names, params: MetricParams, default: Sequence[str] = AREAS) -> Sequence[str]:
    """The metrics that are named, or else those that a range implies, or else the default."""
    if metrics:
        return [metrics] if isinstance(metrics, str) else metrics
    names = [each.name for each in HEADLINES if each.params & _RANGES & registry.given(params)] or default
    return names[:1] if params.get("average") == "hand-till" else names


class Result(Shown, ABC):
    """A view of the grid of models, slices or folds, and classes."""

    @abstractmethod
    def ask(self, names: Sequence[str], params: MetricParams, also_used: Sequence[str] = ()) -> list[Asked]:
        """Each metric with the parameters that apply to it. One that applies to none is refused."""

    @abstractmethod
    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        """The estimates for everything that it holds."""

    def with_slices(self) -> "Result":
        # With any slices that were named when it was made, but that it is not itself a mapping of.
        return self

    def estimates(self, metrics: Names = (), **options: Unpack[EstimateKeywords]) -> "pl.DataFrame":
        """A Polars frame with a row for each model, slice or fold, class and metric, by default both areas.

        The columns are `model`, `group`, `class`, `metric`, `value`, `low`, `high`, `se`, `method`, `no_skill` and
        `reason`. A null group stands for all rows, or with folds for their mean; a null class for the average. The
        reason is null, or "no_positives", "no_negatives", "undefined", "too_few" or "no_variation". Takes the
        options of `Evaluation.interval`, each for the metrics that it applies to.

        >>> import rocpr
        >>> ev = rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        >>> ev.estimates(["roc_auc", "recall"], threshold=0.5).select("metric", "value", "method").rows()
        [('roc_auc', 0.75, 'adjusted-logit'), ('recall', 0.5, 'wilson')]
        """
        how, params = split(options)
        return long_frame(self.with_slices().tables(self.ask(named(metrics, params), params), how))

    def metrics(self, metrics: Names = (), **options: Unpack[EstimateKeywords]) -> dict[str, float]:
        """`estimates` as a flat mapping for an experiment tracker, with names such as "new/group/DE/roc_auc_low".

        A name starts with its model only if there are several.
        """
        frame, flat = self.estimates(metrics, **options), dict[str, float]()
        has_several = frame["model"].n_unique() > 1
        for row in frame.iter_rows(named=True):
            within = [part for axis in AXES[1:] if row[axis] is not None for part in (axis, row[axis])]
            name = "/".join([*[row["model"]] * has_several, *within, row["metric"]])
            flat |= {name: row["value"], f"{name}_low": row["low"], f"{name}_high": row["high"]}
        return flat


class Judged(Result):
    """One model, judged by one curve, by an average over classes, or by a mean over folds."""

    name: str
    rows: int
    dropped: int
    notes: tuple[str, ...]
    unscored = 0.0
    has_classes = False
    class_count = 0
    """With classes: how many are not `undefined`."""
    undefined: Sequence[Hashable] = ()

    @abstractmethod
    def metric(self, name: str, params: MetricParams) -> Metric: ...

    @abstractmethod
    def estimand(self, name: str, params: MetricParams) -> Estimand: ...

    @abstractmethod
    def curves(self) -> "Iterator[tuple[Keys, Judged]]": ...

    @abstractmethod
    def checked_rows(self) -> Rows | None: ...

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def reading(self) -> str: ...

    @property
    def pooled(self) -> "Judged":
        return self

    def folds_left_out(self) -> list[str]:
        return []

    def sizes(self) -> tuple[float, float, float]:
        return self.rows, math.nan, math.nan

    def options_of(self, name: str) -> frozenset[str]:
        return registry.options_of(name)

    def value(self, figure: str, **where: Unpack[MetricParams]) -> float:
        """Any area or measure by name, as `interval` takes it."""
        return self.estimand(figure, where).value()

    def interval(
        self,
        figure: str = "roc_auc",
        *,
        method: Method | None = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        stratified: bool = True,
        seed: int = 0,
        **where: Unpack[MetricParams],
    ) -> Estimate:
        """A confidence interval that allows for weights, counts, a stated prevalence and clusters.

        Args:
            figure: An area, such as "roc_auc" or "average_precision", or any measure with `threshold=`.
            method: By default "adjusted-logit" for areas, "wilson" for proportions and "jeffreys" for other
                measures. Also "logit", "delong" (the plain interval), "exact", "bootstrap" and "bca". A mean over
                classes or folds has "logit" by default, and also "delong", "bootstrap" and "bca".
            level: How often such an interval holds the population's value.
            resamples: How many resamples the bootstrap draws.
            stratified: Keep the balance of the classes as observed. If False, one curve's bootstrap varies it too.
            seed: Fixes the random draws.
            where: `threshold=`, `at={"specificity": 0.9}`, for partial areas `fpr=`, `tpr=`, `recall=` and
                `standardize=`, and with classes `average=`.

        >>> import rocpr
        >>> ev = rocpr.evaluate([0, 1, 0, 0, 1, 1, 0, 1], [12, 34, 46, 21, 58, 93, 71, 82])
        >>> print(ev.interval("recall", threshold=50))
        0.750 (95% interval 0.301 to 0.954, wilson)
        """
        estimand = self.estimand(figure, where)
        result = engine.estimate(estimand, IntervalOptions(level, method, resamples, seed, stratified))
        if result.note:
            warn(f"{estimand.metric.title}: {result.note}.")
        return result

    def estimate(self, figure: str = "roc_auc", **options: Unpack[EstimateKeywords]) -> Estimate:
        """As `interval`, but it never warns, and where there can be no interval gives the value and the reason."""
        how, params = split(options)
        return engine.or_reason(self.estimand(figure, params), how)

    def cell(self, asked: Asked, options: IntervalOptions) -> Cell:
        estimand = self.estimand(*asked)
        reference = estimand if self.pooled is self else self.pooled.estimand(*asked)
        return Cell(**vars(engine.or_reason(estimand, options)), no_skill=reference.no_skill())

    def ask(self, names: Sequence[str], params: MetricParams, also_used: Sequence[str] = ()) -> list[Asked]:
        given = registry.given(params)
        if "average" in given and not self.has_classes:
            raise InputError(
                f"{option('average')} is for several classes. Add {option('score_prefix')}, or leave it out."
            )
        taken = [given & (self.options_of(name) | {"average"}) for name in names]
        taken = [keys if keys & _RANGES else keys - {"standardize"} for keys in taken]
        if unused := [option(key) for key in params if key in given.difference(*taken, also_used, ["average"])]:
            why = " With classes, accuracy and its like go by each row's highest score." * self.has_classes
            raise InputError(
                f"{listing(unused)} applies to none of these figures. "
                f"Drop it, or add a {option('metrics')} that takes it.{why}"
            )
        return [Asked(name, registry.only(params, keys)) for name, keys in zip(names, taken, strict=True)]

    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        yield tabulate("model", {self.name: self}, asked, options)


def areas(params: MetricParams | None = None) -> list[Asked]:
    """Both areas, as far as this `average` has them."""
    average = registry.only(params or {}, {"average"})
    return [Asked(name, average) for name in named((), average)]


def tabulate(
    axis: Axis,
    entries: Mapping[Hashable, Judged | Rows] | Mapping[str, Judged],
    asked: Sequence[Asked],
    options: IntervalOptions,
    like: Judged | None = None,
) -> Estimates:
    """An entry for each result, or for just its rows where they have one class. `like` gives the metrics' titles."""
    if like is None:
        like = next(each for each in entries.values() if isinstance(each, Judged))
    table = Estimates.blank(axis, list(entries), [like.metric(*each) for each in asked], options.level)
    for place, entry in enumerate(entries.values()):
        enter(table, place, entry, asked, options)
    return table if axis == "model" else replace(table, within={"model": like.name})


def enter(table: Estimates, place: int, entry: Judged | Rows, asked: Sequence[Asked], options: IntervalOptions) -> None:
    if isinstance(entry, Judged):
        return table.put(place, entry.sizes(), [entry.cell(each, options) for each in asked])
    masses, is_positive = entry.masses(), bool(entry.is_positive[0])
    mass = float(len(entry.is_positive) if masses is None else masses.sum()) * entry.weight_scale[not is_positive]
    table.put(place, (entry.source.used, mass * is_positive, mass * (not is_positive)))
    for own, metric in zip(table.numbers, table.metrics, strict=True):
        if metric in HEADLINES:
            own[4, place] = 0.5 if metric.kind == "concordance" else is_positive
    return None
