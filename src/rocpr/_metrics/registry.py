"""Everything that can be given an interval or a test, described in one way."""

import math
from collections.abc import Callable, Container, Mapping
from functools import partial
from numbers import Real
from typing import Literal, NamedTuple, TypedDict, cast

import numpy as np

from rocpr import measures
from rocpr._base.errors import InputError, listing, option, refuse_unexpected, unknown
from rocpr._base.types import BoolArray, FloatArray, Numbers, Threshold
from rocpr._kernels.plain import Cells
from rocpr._metrics import areas, distribution, influence
from rocpr._metrics.areas import PrMethod, Range
from rocpr._metrics.influence import Influence
from rocpr._table import points
from rocpr._table.counts import CountTable, Table, ends_of_negative_runs
from rocpr.measures import MEASURES, Better, Measure

Average = Literal["macro", "weighted", "micro", "hand-till"]
Formula = Callable[[Table], Numbers]


class MetricParams(TypedDict, total=False):
    """What narrows a metric down."""

    threshold: Threshold | Mapping[str, Threshold] | None
    """For a measure: the threshold at which to take it, or each model's own."""
    at: Mapping[str, float] | None
    """For a measure, instead of a threshold: a point on the ROC curve, such as `{"specificity": 0.9}`."""
    fpr: Range | None
    tpr: Range | None
    recall: Range | None
    standardize: bool
    average: Average
    """With several classes: how to average over them."""


class Metric(NamedTuple):
    """A statistic of a count table. The first three fields are enough for `rocpr.register_metric`."""

    name: str
    display: str
    value: Formula
    bounds: tuple[float, float] = (0.0, 1.0)
    better: Better = "higher"
    no_skill: Formula | None = None
    """Its value for scores that are unrelated to the labels. The default is that for one constant score."""
    aliases: tuple[str, ...] = ()
    in_summary: bool = False
    needs_probabilities: bool = False
    influence: Callable[[Table], Influence] | None = None
    """How a row of either class at each score moves it. Without this, its variance comes from the bootstrap."""
    method: Literal["bootstrap", "adjusted-logit"] = "bootstrap"
    """Its default interval."""
    runs: Callable[[FloatArray, FloatArray], BoolArray] | None = None
    """From both classes' masses, the last cell of each run that it cannot tell from one tie. Resamples merge those."""
    params: frozenset[str] = frozenset()
    narrowed: Callable[["Metric", MetricParams], "Metric"] | None = None
    """What it becomes when some of its `params` are given."""
    kind: Literal["concordance", "precision", "row mean"] | None = None
    """A concordance has DeLong's variance, and an area of precision a bias when negatives are down-sampled.
    A row mean is the mean score of all rows, whichever side of the table they are on.
    """
    credits_itself: bool = False
    """Whether each positive counts towards its own precision, which biases a mean of small curves."""
    reach: tuple[float, float] = (1.0, 1.0)
    """The share of the positives, and of the negatives, that it rests on."""
    measure: Measure | None = None
    threshold: Threshold | None = None
    over: tuple[str, ...] = ()
    """What it is an average over, such as "macro" or "mean of 5 folds"."""

    @property
    def title(self) -> str:
        return f"{self.display} ({', '.join(self.over)})" if self.over else self.display

    def no_skill_value(self, table: Table) -> float:
        """What flagging as many rows at random would give; or without a threshold, one constant score."""
        if self.no_skill is not None:
            return float(self.no_skill(table))
        if self.measure is not None and self.threshold is not None:
            share = MEASURES["share_flagged"](table.masses_at(self.threshold).scaled(*table.factors))
            return float(self.measure(table.flagging(share * table.totals.positive, share * table.totals.negative)))
        sums = np.array(table.totals * (1 + table.weighting.weighted))[:, None]
        return float(self.value(CountTable(Cells(np.array([table.prevalence], float), sums), table.weighting)))


METRICS: dict[str, Metric] = {}
"""The metrics of a whole curve, by name."""
_COLUMNS = {"model", "name", "group", "class", "rows", "positives", "negatives", "prevalence", "note", "metrics", "by"}


def register_metric(metric: Metric) -> Metric:
    """Add a metric of the whole curve. Intervals, tests, slices, folds, classes, gates and pictures then take it."""
    for name in (metric.name, *metric.aliases):
        if name != _plain(name) or not name.isidentifier():
            raise InputError(f"a metric's name is lower-case words joined by underscores, unlike {name!r}.")
        if _find(name) or name in _COLUMNS:
            raise InputError(f"there is already a metric, measure or column called {name!r}. Choose another name.")
    if metric.better not in ("higher", "lower", None):
        raise InputError(f"a metric is better 'higher' or 'lower', or None for neither, not {metric.better!r}.")
    if not callable(metric.value) or not metric.bounds[0] < metric.bounds[1]:
        raise InputError("a metric's value is a function of a count table, and its bounds are its least and greatest.")
    METRICS[metric.name] = metric
    return metric


def _plain(name: str) -> str:
    return str(name).strip().lower().replace("-", "_")


def _find(name: str) -> Metric | Measure | None:
    key = _plain(name)
    return METRICS.get(key) or next((each for each in METRICS.values() if key in each.aliases), measures.find(name))


def canonical(name: str) -> str:
    """A metric's or measure's own name, given any of its spellings."""
    if (found := _find(name)) is None:
        raise unknown("area or measure", name, [*METRICS, *MEASURES])
    return found.name


def of_whole_curve(name: str) -> str:
    """A metric's own name, where there is no way to give a threshold."""
    if not isinstance(found := _find(name), Metric):
        raise unknown("area", name, METRICS)
    return found.name


def options_of(name: str) -> frozenset[str]:
    """Which of `MetricParams` apply to the metric or measure of this name."""
    return found.params if (found := METRICS.get(canonical(name))) else frozenset({"threshold", "at"})


def given(params: MetricParams) -> set[str]:
    """Which of these say anything."""
    if not params:
        return set()
    refuse_unexpected(params, sorted(MetricParams.__optional_keys__))
    return {key for key, value in params.items() if value is not None and value is not False}


def only(params: MetricParams, keys: Container[str]) -> MetricParams:
    return cast("MetricParams", {key: value for key, value in params.items() if key in keys})


def threshold_of(model: str, threshold: Threshold | Mapping[str, Threshold] | None) -> Threshold | None:
    """One model's threshold, where each may have its own."""
    if not isinstance(threshold, Mapping):
        return threshold
    if model not in threshold:
        raise InputError(f"there is no threshold for {model!r}. Give one for each model.")
    return threshold[model]


def metric(name: str, params: MetricParams, model: str = "") -> Metric:
    """The metric called `name`: of the whole curve, of a part of it, or a measure at a point of this `model`."""
    if not params and name in METRICS:
        return METRICS[name]
    used, own_name = given(params), canonical(name)
    if unused := [option(key) for key in sorted(used - options_of(own_name))]:
        raise InputError(f"{listing(unused)} does not apply to {own_name}. Leave it out.")
    if found := METRICS.get(own_name):
        return found.narrowed(found, params) if found.narrowed and used - {"standardize"} else found
    if len(used) != 1:
        raise InputError(f"{own_name} is a measure at one point. Give one threshold, as in {option('threshold', 0.5)}.")
    if (at := params.get("at")) is not None:
        return _on_the_curve(measures.lookup(name), at)
    return _at_threshold(measures.lookup(name), points.check_threshold(threshold_of(model, params.get("threshold"))))


def _at_threshold(measure: Measure, threshold: Threshold) -> Metric:
    return Metric(
        measure.name,
        f"{measure.display} at {threshold}",
        lambda table: measure(table.masses_at(threshold).scaled(*table.factors)),
        measure.bounds,
        measure.better,
        influence=partial(influence.of_measure, measure=measure, threshold=threshold),
        measure=measure,
        threshold=threshold,
    )


def _on_the_curve(measure: Measure, at: Mapping[str, float]) -> Metric:
    name, level = next(iter(at.items())) if isinstance(at, Mapping) and len(at) == 1 else ("", math.nan)
    rate = measures.find(name)
    if rate is None or rate.name not in points.ROC_RATES or not (isinstance(level, Real) and 0 <= float(level) <= 1):
        raise InputError(f"at= takes one of specificity, fpr, recall or fnr, as in {{'specificity': 0.9}}, not {at!r}.")
    return Metric(
        measure.name,
        f"{measure.display} at {name} {level}",
        lambda table: measure(points.on_roc_curve(table, rate.name, float(level))),
        measure.bounds,
        measure.better,
        runs=_negatives,
    )


def _negatives(positive: FloatArray, negative: FloatArray) -> BoolArray:
    return ends_of_negative_runs(positive)


def _partial_roc_auc(whole: Metric, params: MetricParams) -> Metric:
    strip, standardize = areas.roc_strip(params.get("fpr"), params.get("tpr")), params.get("standardize", False)
    assert strip is not None
    axis, limits = strip
    chance, width = areas.chance_area(axis, limits), limits[1] - limits[0]
    per_area = 1 / (2 * (width - chance)) if standardize else 1.0
    return _part_of(whole, axis.upper(), limits, standardize)._replace(
        value=partial(areas.partial_roc_auc, axis=axis, limits=limits, standardize=standardize),
        influence=partial(influence.of_partial_roc_auc, axis=axis, limits=limits, factor=per_area),
        bounds=(1 - width * per_area, 1.0) if standardize else (0.0, width),
        reach=(1.0, limits[1]) if axis == "fpr" else (1 - limits[0], 1.0),
    )


def _partial_average_precision(whole: Metric, params: MetricParams) -> Metric:
    limits, standardize = areas.check_range(params.get("recall"), "recall"), params.get("standardize", False)
    return _part_of(whole, "recall", limits, standardize)._replace(
        value=partial(areas.partial_average_precision, limits=limits, standardize=standardize),
        bounds=(0.0, 1.0 if standardize else limits[1] - limits[0]),
        reach=(limits[1], 1.0),
    )


def _part_of(whole: Metric, axis: str, limits: Range, standardize: bool) -> Metric:
    title = f"{whole.display} for {axis} {limits[0]:g} to {limits[1]:g}" + ", standardised" * standardize
    return whole._replace(display=title, no_skill=None, influence=None, credits_itself=False)


def _row(name: str, display: str, value: Formula, no_skill: Callable[[float], float]) -> Metric:
    """`no_skill` takes the prevalence."""
    return Metric(name, display, value, no_skill=lambda table: no_skill(table.prevalence), runs=_negatives)


def _pr_auc(name: str, method: PrMethod) -> Metric:
    row = _row(name, f"PR area ({method})", partial(areas.pr_auc, method=method), lambda p: p)
    return row._replace(method="adjusted-logit", kind="precision")


ROC_AUC = _row("roc_auc", "ROC AUC", lambda table: areas.headline(table).roc_auc, lambda p: 0.5)._replace(
    aliases=("auc", "auroc"),
    influence=influence.of_roc_auc,
    method="adjusted-logit",
    runs=lambda positive, negative: ends_of_negative_runs(positive) & ends_of_negative_runs(negative),
    params=frozenset({"fpr", "tpr", "standardize"}),
    narrowed=_partial_roc_auc,
    kind="concordance",
)
AVERAGE_PRECISION = _pr_auc("average_precision", "integral")._replace(
    display="Average precision",
    value=lambda table: areas.headline(table).average_precision,
    aliases=("ap",),
    influence=influence.of_average_precision,
    runs=lambda positive, negative: np.append(positive[:-1] > 0, True),  # negatives tie with the next positive
    params=frozenset({"recall", "standardize"}),
    narrowed=_partial_average_precision,
    credits_itself=True,
)
HEADLINES = (ROC_AUC, AVERAGE_PRECISION)
"""What every result shows unless other metrics are asked for."""

for _metric in (
    *HEADLINES,
    _pr_auc("pr_auc", "integral"),
    _pr_auc("pr_auc_davis_goadrich", "davis-goadrich"),
    _pr_auc("pr_auc_trapezoid", "trapezoid"),
    _row("gini", "Gini", lambda table: 2 * ROC_AUC.value(table) - 1, lambda p: 0.0)._replace(
        bounds=(-1.0, 1.0), in_summary=True, influence=influence.of_gini, method="adjusted-logit", kind="concordance"
    ),
    _row("ks", "KS", distribution.ks, lambda p: 0.0)._replace(in_summary=True),
    _row("equal_error_rate", "Equal error rate", distribution.equal_error_rate, lambda p: 0.5)._replace(
        better="lower", in_summary=True
    ),
    _row("break_even", "Break-even", distribution.break_even, lambda p: p)._replace(in_summary=True),
    _row("brier", "Brier score", distribution.brier, lambda p: p * (1 - p))._replace(
        better="lower", in_summary=True, needs_probabilities=True, runs=None
    ),
    _row("log_loss", "Log loss", distribution.log_loss, distribution.entropy)._replace(
        bounds=(0.0, math.inf), better="lower", in_summary=True, needs_probabilities=True, runs=None
    ),
):
    register_metric(_metric)
