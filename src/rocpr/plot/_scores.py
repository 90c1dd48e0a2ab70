"""An axis for one model's scores, and each class's share of the bins along it."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from rocpr._base.errors import InputError, option, unknown
from rocpr._base.types import FloatArray, Threshold
from rocpr._results.evaluation import Evaluation
from rocpr._table import curves

ScoreScale = Literal["linear", "log", "logit"]

MOST_LEVELS = 20
_PILED_UP = 0.6
_SHOWN = {"linear": (-math.inf, math.inf), "log": (0, math.inf), "logit": (1e-12, 1 - 1e-12)}


@dataclass(frozen=True, eq=False)
class ScoreAxis:
    """Bins from `left` to `right`. The outer ones also hold whatever lies beyond them."""

    left: FloatArray
    right: FloatArray
    positives: FloatArray
    """Each bin's share of the positives, so that a rare class shows as well as a common one."""
    negatives: FloatArray
    scale: ScoreScale = "linear"
    origin: int = 0
    """What is taken off integers too large for a float, which would otherwise fall on one spot."""
    levels: tuple[Threshold, ...] = ()
    """The scores, in rising order, if they are few and repeated, as ratings are. Each then has its own bin."""

    @property
    def title(self) -> str:
        shifted = f"Score - {self.origin}" if self.origin else "Score"
        return shifted if self.scale == "linear" else f"{shifted} ({self.scale} scale)"

    def place(self, thresholds: Any) -> FloatArray:
        """Where thresholds lie. One that the scale cannot show, such as infinity, lies at the nearest end."""
        places = (np.asarray(thresholds, object) - self.origin if self.origin else np.asarray(thresholds)).astype(float)
        low, high = _SHOWN[self.scale]
        return np.where(places <= low, self.left[0], np.where(places >= high, self.right[-1], places))

    def cut(self, threshold: Threshold, lower_is_positive: bool) -> float:
        """Where to draw a threshold: at its place, or beside a level's bar, so that it never splits one."""
        if threshold not in self.levels:
            return float(self.place([threshold])[0])
        level = self.levels.index(threshold)
        left, right = self.left[level], self.right[level]
        return float(right + (right - left) / 8 if lower_is_positive else left - (right - left) / 8)

    def ticks(self, low: float, high: float) -> dict[float, str]:
        """Places from `low` to `high` and their labels, or none where a chart's own will do."""
        if self.scale != "logit":
            is_few = len(self.levels) <= 10 and all(len(str(level - self.origin)) < 5 for level in self.levels)
            return {float(level - self.origin): str(level - self.origin) for level in self.levels if is_few}
        decades = math.log10(high / (1 - high)) - math.log10(low / (1 - low))
        step = math.ceil(decades / 6)
        found = {0.5: "0.5"}
        for power in range(step, 13, step):
            found[10.0**-power] = f"{10.0**-power:g}".replace("e-0", "e-")
            found[1 - 10.0**-power] = f"0.{'9' * power}" if power < 5 else f"1 - 1e-{power}"
        within = {place: found[place] for place in sorted(found) if low <= place <= high}
        return within if len(within) > 1 else {}


def score_axis(ev: Evaluation, bins: int = 40, scale: ScoreScale | None = None) -> ScoreAxis:
    """Without a `scale`, probabilities that pile up at 0 or 1 get a logit axis, and other scores a linear one."""
    if scale not in (None, *get_args(ScoreScale)):
        raise unknown("scale", scale, get_args(ScoreScale))
    if not isinstance(bins, int | np.integer) or not 1 <= bins <= 1000:
        raise InputError(f"bins must be a whole number from 1 to 1,000, not {bins!r}.")
    sizes, rims = zip(
        *ev.count_table.map(lambda part: (len(part.scores), [*part.scores[:2].tolist(), *part.scores[-2:].tolist()])),
        strict=True,
    )
    ends = sorted(score for rim in rims for score in rim)
    finite = [score for score in ends if math.isfinite(score)] or [0.0]
    if max(-finite[0], finite[-1]) > 1e300:
        raise InputError(f"scores from {finite[0]} to {finite[-1]} do not fit on an axis. Give their logarithms.")
    if scale in ("log", "logit"):
        return _stretched(ev, bins, scale, ends)
    origin = finite[0] if isinstance(finite[0], int) and max(-finite[0], finite[-1]) > 2**40 else 0
    if sum(sizes) <= min(MOST_LEVELS, bins, sum(ev.observations) / 2) and finite == ends:
        return _by_level(ev, origin)
    if origin:
        return _by_whole_numbers(ev, bins, origin, int(finite[-1]))
    even = _binned(ev, np.linspace(0, 1, bins + 1) if ev.has_probabilities else bins, "linear")
    is_piled = max(*even.positives[[0, -1]], *even.negatives[[0, -1]]) > _PILED_UP
    is_near_an_end = any(0 < min(score, 1 - score) < 1 / 40 for score in ends)  # a pile on 0 or 1 cannot be spread
    if scale is None and ev.has_probabilities and is_piled and is_near_an_end:
        return _stretched(ev, bins, "logit", ends)
    return even


def _binned(ev: Evaluation, bins: Any, scale: ScoreScale) -> ScoreAxis:
    found = ev.histogram(bins)
    shares = found.positives / ev.positives, found.negatives / ev.negatives
    return ScoreAxis(found.edges[:-1], found.edges[1:], *shares, scale)


def _stretched(ev: Evaluation, bins: int, scale: ScoreScale, ends: list[Any]) -> ScoreAxis:
    top = 1 if scale == "logit" else math.inf
    inside = [score for score in ends if 0 < score < top]
    if ends[0] < 0 or ends[-1] > top or not inside:
        raise InputError(
            f"scores from {ends[0]} to {ends[-1]} do not fit on a {scale} scale. Use {option('scale', 'linear')}."
        )
    if scale == "log":
        return _binned(ev, np.geomspace(inside[0] / 1.1, inside[-1] * 1.1, bins + 1), scale)
    least, greatest = np.clip([inside[0], inside[-1]], *_SHOWN[scale])
    odds = np.geomspace(least / (1 - least) / 1.1, greatest / (1 - greatest) * 1.1, bins + 1)
    return _binned(ev, odds / (1 + odds), scale)


def _by_level(ev: Evaluation, origin: int) -> ScoreAxis:
    points = curves.thin(ev.count_table, ["recall"], MOST_LEVELS + 2)
    rising = slice(None, None, 1 if ev.count_table.weighting.lower_is_positive else -1)
    levels = [int(each) if each % 1 == 0 else each for each in points.thresholds[1:][rising].tolist()]
    middles = np.array([level - origin for level in levels], float)
    reach = 0.4 * (max(np.diff(middles).min(), np.ptp(middles) / 50) if len(levels) > 1 else 1)
    positives, negatives = (np.diff(flagged)[rising] / flagged[-1] for flagged in points.counts[:2])
    return ScoreAxis(middles - reach, middles + reach, positives, negatives, "linear", origin, tuple(levels))


def _by_whole_numbers(ev: Evaluation, bins: int, least: int, greatest: int) -> ScoreAxis:
    edges = range(least, greatest + 1 + (width := (greatest - least) // bins + 1), width)
    is_upwards = not ev.count_table.weighting.lower_is_positive
    flagged = np.array([ev.at(edge, inclusive=is_upwards).counts[:2] for edge in edges], float)
    shares = np.abs(np.diff(flagged, axis=0)) / (ev.positives, ev.negatives)
    places = np.array([edge - least for edge in edges], float)
    return ScoreAxis(places[:-1], places[1:], shares[:, 0], shares[:, 1], "linear", least)
