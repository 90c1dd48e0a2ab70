"""What the page's script draws from: for each curve its points, its histogram, its stops and its buttons."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rocpr._base.display import printable
from rocpr._base.errors import InputError
from rocpr._base.types import Array, FloatArray
from rocpr._results.evaluation import Evaluation
from rocpr._table import curves
from rocpr._table.points import OperatingPoint
from rocpr.plot._results import COLOURS, Mark, Marked, marked, marks, sign_of
from rocpr.plot._scores import ScoreAxis, score_axis
from rocpr.plot._traces import coordinates
from rocpr.report._stops import stops

# What all the curves share, so that the page stays small however many there are.
_CURVE_POINTS, _STOPS = 32_000, 4_000
_USUAL = {"Best F1": "f1", "Best balance of both error rates": "youden"}


def explorer(named: Mapping[str, Evaluation], asked: Sequence[Mark], notes: list[str]) -> list[dict[str, Any]]:
    """A record for each curve. `notes` is told of each threshold that a curve cannot give."""
    chosen = [marks(named, mark, notes) for mark in asked]
    return [
        {"name": printable(name), "colour": COLOURS[place % len(COLOURS)]}
        | _curve(ev, max(min(_CURVE_POINTS // len(named), 12_000), 60))
        | _slider(ev, [each[name] for each in chosen if name in each], max(min(_STOPS // len(named), 200), 22))
        for place, (name, ev) in enumerate(named.items())
    ]


def _curve(ev: Evaluation, points: int) -> dict[str, Any]:
    """Only rates: the script needs no more to draw both curves at any prevalence, and they hold no score."""
    fpr, recall = coordinates("roc", curves.thin(ev.count_table, curves.ROC_AND_PR, points).counts)
    return {"fpr": _short(fpr), "recall": _short(recall), "prevalence": ev.prevalence}


def _slider(ev: Evaluation, asked: Sequence[Marked], most: int) -> dict[str, Any]:
    axis, is_lower = score_axis(ev), ev.count_table.weighting.lower_is_positive
    buttons = {_capital(each.rule) or f"Threshold {each.point.threshold}": each.point for each in asked}
    for label, measure in _USUAL.items():
        with suppress(InputError):  # a table too large for a search still has its slider
            buttons[label] = marked(ev, measure).point
    if ev.has_probabilities:
        buttons["Threshold 0.5"] = ev.at(0.5)
    if any(math.isnan(point.threshold) and point.flagged for point in buttons.values()):
        raise InputError("an interpolated point has no threshold for the slider. Leave out interpolate=.")

    def strictness(point: OperatingPoint) -> Any:
        return (0, 0) if math.isnan(point.threshold) else (1, point.threshold if is_lower else -point.threshold)

    every = {strictness(point): point for point in [*stops(ev, axis, most), *buttons.values()]}
    order = sorted(every, reverse=not is_lower)  # the slider runs the way that the scores do
    ordered = [every[key] for key in order]
    nowhere = -math.inf if is_lower else math.inf
    cuts = np.array([axis.cut(nowhere if math.isnan(p.threshold) else p.threshold, is_lower) for p in ordered])
    return {
        "sign": sign_of(ev),
        "caption": _caption(ev),
        "stops": [[_spelled(point.threshold), *point.counts] for point in ordered],
        "cuts": _short(_along(axis, cuts), 6),
        "buttons": [[printable(label), order.index(strictness(point))] for label, point in buttons.items()],
        "histogram": _histogram(axis, min(axis.left[0], cuts.min()), max(axis.right[-1], cuts.max())),
    }


def _caption(ev: Evaluation) -> str:
    weighting = ev.count_table.weighting
    if weighting.prevalence is not None:
        return "Reweighted to the stated prevalence"
    return "In this data, by weight" if weighting.weighted else "In this data"


def _histogram(axis: ScoreAxis, low: float, high: float) -> dict[str, Any]:
    ticks = axis.ticks(low, high)
    places = {"left": axis.left, "right": axis.right, "range": np.array([low, high]), "ticks": np.array(list(ticks))}
    return {name: _short(_along(axis, each), 6) for name, each in places.items()} | {
        "positives": _short(axis.positives),
        "negatives": _short(axis.negatives),
        "tickLabels": list(ticks.values()),
        "title": axis.title,
        "hasLevels": bool(axis.levels),
    }


def _along(axis: ScoreAxis, places: FloatArray) -> FloatArray:
    """Places on a straight axis, as Plotly has no logit one."""
    return np.log(places / (1 - places)) if axis.scale == "logit" else places


def _short(values: Array, digits: int = 4) -> list[float]:
    """With no more digits than a screen can show, where the values lie far enough apart for that."""
    size, spread = (np.abs(values).max(), np.ptp(values)) if len(values) else (0, 0)
    digits += math.ceil(math.log10(size / spread)) if size > spread > 0 else 0
    return [float(f"{value:.{digits}g}") for value in values.tolist()]


def _spelled(threshold: float) -> str:
    """As text, since a script's numbers would round a 64-bit integer."""
    return str(threshold).removesuffix(".0")


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
