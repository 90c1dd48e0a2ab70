"""Everything that can be given an interval or a test, described in one way."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from rocpr import measures
from rocpr._base.errors import InputError, listing, option, unexpected, unknown
from rocpr._base.types import Threshold
from rocpr._kernels.plain import Cells
from rocpr._metrics import areas, distribution, influence
from rocpr._metrics.areas import PrMethod, Range
from rocpr._metrics.influence import Influence
from rocpr._table import points
from rocpr._table.counts import CountTable, Table
from rocpr.measures import MEASURES, Better, Measure


class MetricParams(TypedDict, total=False):
    """What narrows a figure down."""

    threshold: Threshold | None
    """For a measure: the threshold at which to take it."""
    at: Mapping[str, float] | None
    """For a measure, instead of a threshold: a point on the ROC curve, such as `{"specificity": 0.9}`."""
    fpr: Range | None
    tpr: Range | None
    recall: Range | None
    standardize: bool


class Metric(NamedTuple):
    name: str
    display: str
    value: Callable[[Table], Any]
    """Its value on a table, or on each of a batch."""
    influence: Callable[[Table], Influence] | None = None
    bounds: tuple[float, float] = (0.0, 1.0)
    better: Better = "higher"
    ranks_only: bool = True
    """Whether it stays the same when neighbouring negatives are taken as tied."""
    measure: Measure | None = None
    threshold: Threshold | None = None
    reach: tuple[float, float] = (1.0, 1.0)
    """The share of the positives, and of the negatives, that it rests on."""
    no_skill: Callable[[Table], float] | None = None
    """Its value for scores that are unrelated to the labels, where `no_skill_value` could not work that out."""
    is_row_mean: bool = False
    """Whether it is the mean score of all rows, whichever side of the table they are on."""


ROC_AUC = Metric("roc_auc", "ROC AUC", lambda table: areas.headline(table).roc_auc, influence.of_roc_auc)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    lambda table: areas.headline(table).average_precision,
    influence.of_average_precision,
)


def _pr_auc(name: str, method: PrMethod) -> Metric:
    return Metric(
        name, f"PR area ({method})", partial(areas.pr_auc, method=method), no_skill=lambda table: table.prevalence
    )


METRICS = {
    metric.name: metric
    for metric in (
        ROC_AUC,
        AVERAGE_PRECISION,
        _pr_auc("pr_auc", "integral"),
        _pr_auc("pr_auc_davis_goadrich", "davis-goadrich"),
        _pr_auc("pr_auc_trapezoid", "trapezoid"),
        Metric("gini", "Gini", lambda table: 2 * ROC_AUC.value(table) - 1, influence.of_gini, (-1.0, 1.0)),
        Metric("ks", "KS", distribution.ks),
        Metric("equal_error_rate", "Equal error rate", distribution.equal_error_rate, better="lower"),
        Metric("break_even", "Break-even", distribution.break_even),
        Metric("brier", "Brier score", distribution.brier, better="lower", ranks_only=False),
        Metric("log_loss", "Log loss", distribution.log_loss, None, (0.0, math.inf), "lower", False),
    )
}
_ALIASES = {"auc": "roc_auc", "auroc": "roc_auc", "ap": "average_precision"}
_TAKES = {"roc_auc": {"fpr", "tpr", "standardize"}, "average_precision": {"recall", "standardize"}}


def canonical(name: str) -> str:
    """A figure's own name, given any of its spellings."""
    key = str(name).strip().lower().replace("-", "_")
    if (key := _ALIASES.get(key, key)) in METRICS:
        return key
    if (measure := measures.find(name)) is None:
        raise unknown("area or measure", name, [*METRICS, *MEASURES])
    return measure.name


def options_of(name: str) -> set[str]:
    """Which of `MetricParams` apply to the figure with this canonical name."""
    return _TAKES.get(name, set()) if name in METRICS else {"threshold", "at"}


def no_skill_value(metric: Metric, table: Table) -> float:
    """What flagging as many rows at random would give; or without a threshold, one constant score."""
    if metric.no_skill is not None:
        return float(metric.no_skill(table))
    if metric.measure is not None and metric.threshold is not None:
        share = MEASURES["share_flagged"](table.masses_at(metric.threshold).scaled(*table.factors))
        return float(metric.measure(table.flagging(share * table.totals.positive, share * table.totals.negative)))
    one_score = Cells(
        np.array([table.prevalence], float), np.array(table.totals * (1 + table.weighting.weighted))[:, None]
    )
    return float(metric.value(CountTable(one_score, table.weighting)))


def for_model(name: str, where: Mapping[str, Any]) -> dict[str, Any]:
    """`where` for one model, if its threshold maps each model's name to its own."""
    if not isinstance(thresholds := where.get("threshold"), Mapping):
        return dict(where)
    if name not in thresholds:
        raise InputError(f"there is no threshold for {name!r}. Give one for each model.")
    return {**where, "threshold": thresholds[name]}


def metric(name: str, **where: Unpack[MetricParams]) -> Metric:
    """The figure called `name`: an area, a part of one, or a measure at a point."""
    if strange := where.keys() - MetricParams.__annotations__.keys():
        raise unexpected(strange.pop(), MetricParams.__annotations__)
    spelled, name = name, canonical(name)
    given = {key for key, value in where.items() if value is not None and value is not False}
    if unused := given - options_of(name):
        raise InputError(f"{listing([option(key) for key in sorted(unused)])} does not apply to {name}. Leave it out.")
    standardize = where.get("standardize", False)
    if strip := areas.roc_strip(where.get("fpr"), where.get("tpr")):
        axis, limits = strip
        chance, width = areas.chance_area(axis, limits), limits[1] - limits[0]
        per_area = 1 / (2 * (width - chance)) if standardize else 1.0
        return Metric(
            name,
            _partial_title("ROC AUC", axis.upper(), limits, standardize),
            partial(areas.partial_roc_auc, axis=axis, limits=limits, standardize=standardize),
            partial(influence.of_partial_roc_auc, axis=axis, limits=limits, factor=per_area),
            (1 - width * per_area, 1.0) if standardize else (0.0, width),
            reach=(1.0, limits[1]) if axis == "fpr" else (1 - limits[0], 1.0),
        )
    if "recall" in given:
        limits = areas.check_range(where.get("recall"), "recall")
        value = partial(areas.partial_average_precision, limits=limits, standardize=standardize)
        top = 1.0 if standardize else limits[1] - limits[0]
        return Metric(
            name,
            _partial_title("Average precision", "recall", limits, standardize),
            value,
            bounds=(0.0, top),
            reach=(limits[1], 1.0),
        )
    if name in METRICS:
        return METRICS[name]
    if len(given) != 1:
        raise InputError(f"{name} is a measure at one point. Give one threshold, as in {option('threshold', 0.5)}.")
    measure = measures.lookup(spelled)
    if (at := where.get("at")) is not None:
        return _on_the_curve(measure, at)
    return _at_threshold(measure, points.check_threshold(where.get("threshold")))


def _partial_title(area: str, axis: str, limits: Range, standardize: bool) -> str:
    return f"{area} for {axis} {limits[0]:g} to {limits[1]:g}" + (", standardised" if standardize else "")


def _at_threshold(measure: Measure, threshold: Threshold) -> Metric:
    return Metric(
        measure.name,
        f"{measure.display} at {threshold}",
        lambda table: measure(table.masses_at(threshold).scaled(*table.factors)),
        partial(influence.of_measure, measure=measure, threshold=threshold),
        measure.bounds,
        measure.better,
        False,
        measure,
        threshold,
    )


def _on_the_curve(measure: Measure, at: Mapping[str, float]) -> Metric:
    name, level = next(iter(at.items())) if isinstance(at, Mapping) and len(at) == 1 else ("", None)
    rate = measures.find(name)
    if rate is None or rate.name not in points.ROC_RATES or not (isinstance(level, Real) and 0 <= float(level) <= 1):
        raise InputError(f"at= takes one of specificity, fpr, recall or fnr, as in {{'specificity': 0.9}}, not {at!r}.")
    fixed = rate.name, float(level)

    def value(table: Table) -> Any:
        return measure(points.on_roc_curve(table, *fixed))

    return Metric(measure.name, f"{measure.display} at {name} {level}", value, None, measure.bounds, measure.better)
