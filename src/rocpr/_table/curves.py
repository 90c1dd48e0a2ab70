"""Curves: any measure against any other, over every threshold or over few enough to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from rocpr import measures
from rocpr._base.errors import InputError, option, unknown
from rocpr._base.types import Array, BoolArray, FloatArray, IntArray
from rocpr._inputs.columns import EXACT_IN_FLOAT
from rocpr._table.counts import Chunk, Table
from rocpr._table.points import beyond_every_score
from rocpr.measures import Confusion, Measure

if TYPE_CHECKING:
    import polars as pl

Scale = Literal["linear", "log", "probit"]
KINDS = {
    "roc": ("fpr", "recall"),
    "pr": ("recall", "precision"),
    "det": ("fpr", "fnr"),
    "gain": ("share_flagged", "recall"),
    "lift": ("share_flagged", "lift"),
    "prg": ("recall_gain", "precision_gain"),
    "hull": ("fpr", "recall"),
}
"""The curves that have a name, and their x and y."""
ROC_AND_PR = ("fpr", "recall", "precision")


@dataclass(frozen=True, eq=False)
class Curve:
    """Points from the strictest threshold to the loosest. Each threshold is an observed score, except that
    a curve starts with infinity, which flags nothing, if both its measures are defined there.
    """

    x: FloatArray
    y: FloatArray
    thresholds: Array
    x_name: str
    y_name: str
    error: float = 0.0
    """If thinned: no point left out is further than this share of either axis's range from one that is kept."""

    def __len__(self) -> int:
        return len(self.x)

    def table(self) -> "pl.DataFrame":
        """The points as a Polars frame."""
        return frame(self.thresholds, {self.x_name: self.x, self.y_name: self.y})


class Points(NamedTuple):
    """Some of a table's thresholds, with the exact counts at each. The first flags nothing."""

    thresholds: Array
    counts: Confusion
    error: float = 0.0


def axes_of(kind: str) -> tuple[str, str]:
    if kind not in KINDS:
        raise unknown("kind of curve", kind, KINDS)
    return KINDS[kind]


def thresholds_of(scores: Array, lower_is_positive: bool) -> Array:
    """The threshold that flags nothing, then the scores, in a type that holds each exactly."""
    ends = scores[0].item(), scores[-1].item()
    is_huge = scores.dtype.kind in "iu" and max(map(abs, ends)) > EXACT_IN_FLOAT
    thresholds = np.empty(len(scores) + 1, object if is_huge else np.promote_types(scores.dtype, float))
    thresholds[0], thresholds[1:] = beyond_every_score(ends[0], lower_is_positive), scores
    return thresholds


def frame(thresholds: Array, columns: dict[str, Array]) -> "pl.DataFrame":
    """Thresholds beside their measures. Where thresholds are huge integers, that for flagging nothing is null."""
    import polars as pl

    if thresholds.dtype == object:
        first = pl.Series([each if isinstance(each, int) else None for each in thresholds], dtype=pl.Int128)
    else:
        first = pl.Series(thresholds.astype(float, copy=False))
    return pl.DataFrame({"threshold": first, **columns})


def evaluate_at(
    table: Table, chosen: Sequence[Measure], points: Points | None = None
) -> tuple[Array, Sequence[FloatArray]]:
    """Thresholds, and each measure at them: at `points`, or else at every threshold."""
    if points is not None:
        return points.thresholds, [each(points.counts) for each in chosen]
    whole = table.in_memory(f"a curve with every threshold (ask for fewer with {option('points')})")

    def values(chunk: Chunk) -> list[FloatArray]:
        counts = chunk.confusion()
        return [each(counts) for each in chosen]

    columns = whole.columns(values, len(chosen), lead=1)
    columns[:, 0] = [each(table.flagging(0.0, 0.0)) for each in chosen]
    return thresholds_of(whole.cells.scores, table.weighting.lower_is_positive), list(columns)


def tabulated(table: Table, names: Sequence[str], points: Points | None = None) -> "pl.DataFrame":
    """The named measures beside their thresholds: at `points`, or else at every threshold."""
    chosen = [measures.lookup(name) for name in names]
    thresholds, columns = evaluate_at(table, chosen, points)
    return frame(thresholds, {each.name: column for each, column in zip(chosen, columns, strict=True)})


def curve(table: Table, x: str, y: str, points: Points | None = None) -> Curve:
    across, up = measures.lookup(x), measures.lookup(y)
    thresholds, (xs, ys) = evaluate_at(table, [across, up], points)
    first = int(np.isnan(xs[0]) or np.isnan(ys[0]))
    if (across.name, up.name) == KINDS["prg"]:  # by definition this curve starts where recall gain reaches zero
        first = int((xs >= 0).argmax())
    return Curve(xs[first:], ys[first:], thresholds[first:], across.name, up.name, points.error if points else 0.0)


def _gather(table: Table, picked: list[tuple[Array, Confusion]], error: float = 0.0) -> Points:
    scores = np.concatenate([scores for scores, _ in picked])
    counts = zip(table.flagging(np.zeros(1), np.zeros(1)), *(counts for _, counts in picked), strict=True)
    thresholds = thresholds_of(scores, table.weighting.lower_is_positive)
    return Points(thresholds, Confusion(*map(np.concatenate, counts)), error)


def _only(points: Points, kept: IntArray | BoolArray) -> Points:
    return Points(points.thresholds[kept], Confusion(*(count[kept] for count in points.counts)), points.error)


def hull(table: Table) -> Points:
    """The corners of the ROC curve's upper convex hull."""

    def corners(chunk: Chunk) -> tuple[Array, Confusion]:
        kept = _upper_hull(chunk.fp, chunk.tp)
        return chunk.scores[kept], chunk.masses(kept)

    # Masses are compared before any factor, which would round three points off their straight line.
    picked = table.condensed().map(corners)
    tp, fp = (np.concatenate([[0.0], *(counts[k] for _, counts in picked)]) for k in (0, 1))
    scaled = [(scores, counts.scaled(*table.factors)) for scores, counts in picked]
    return _only(_gather(table, scaled), _upper_hull(fp, tp))


def _upper_hull(x: FloatArray, y: FloatArray) -> IntArray:
    def bends(before: IntArray | int, at: IntArray | int, after: IntArray | int) -> Any:
        return (y[at] - y[before]) * (x[after] - x[at]) > (y[after] - y[at]) * (x[at] - x[before])

    kept = np.arange(len(x))
    while len(kept) > 2:  # whole rounds in NumPy while they remove many points, then one by one
        is_corner = np.concatenate([[True], bends(kept[:-2], kept[1:-1], kept[2:]), [True]])
        if is_corner.all():
            return kept
        kept = kept.compress(is_corner)
        if len(kept) > 0.9 * len(is_corner):
            break
    chain: list[int] = []
    for point in kept.tolist():
        while len(chain) > 1 and not bends(chain[-2], chain[-1], point):
            chain.pop()
        chain.append(point)
    return np.array(chain, np.intp)


def thin(table: Table, axes: Sequence[str | tuple[str, Scale]], points: int) -> Points:
    """At most `points` thresholds that trace the measures in `axes`, each on a linear scale unless one is named.

    The path through the points is measured, each axis in units of its own range, and cut into equal lengths.
    The first and last point of each length are kept, so nothing left out is further than a length from both.
    """
    if not isinstance(points, int | np.integer) or points < 3:
        raise InputError(f"points must be a whole number from 3 up, not {points!r}.")
    named = [(axis, "linear") if isinstance(axis, str) else axis for axis in axes]
    scaled = [(measures.lookup(name), scale) for name, scale in named]

    def trace(chunk: Chunk) -> FloatArray:
        counts = chunk.confusion()
        return np.array([_on_scale(each(counts), scale) for each, scale in scaled])

    def survey(chunk: Chunk) -> tuple[FloatArray, int]:
        path = trace(chunk)
        extremes = np.fmin.reduce(path, axis=1), np.fmax.reduce(path, axis=1)
        return np.array([path[:, 0], path[:, -1], *extremes, _steps(path).sum(axis=1)]), path.shape[1]

    surveys, sizes = zip(*table.map(survey), strict=True)
    if sum(sizes) < points:
        return _gather(table, table.map(lambda chunk: (chunk.scores, chunk.confusion())))
    firsts, lasts, lows, highs, lengths = np.stack(surveys, axis=1)
    ranges = np.fmax.reduce(highs) - np.fmin.reduce(lows)
    per_unit = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)
    joins = np.append(0, (_steps(np.stack([lasts[:-1], firsts[1:]], axis=-1))[..., 0] * per_unit).sum(axis=1))
    lengths = (lengths * per_unit).sum(axis=1)
    starts = (joins + lengths).cumsum() - lengths
    pieces = (points - 1) // 2
    length = max(starts[-1] + lengths[-1], 1e-300) / pieces

    def candidates(chunk: Chunk) -> tuple[Array, Confusion, IntArray]:
        path = trace(chunk)
        travelled = np.append(0, (_steps(path) * per_unit[:, None]).sum(axis=0).cumsum()) + starts[chunk.number]
        piece = np.minimum(travelled / length, pieces - 1).astype(np.intp)
        kept = _ends_of_runs(piece)
        return chunk.scores[kept], chunk.confusion(kept), piece[kept]

    picked = table.map(candidates)
    kept = np.append(True, _ends_of_runs(np.concatenate([piece for _, _, piece in picked])))
    return _only(_gather(table, [part[:2] for part in picked], float(length)), kept)


def _on_scale(values: FloatArray, scale: str) -> FloatArray:
    """Where values lie on an axis: NaN for those that lie nowhere on it."""
    if scale == "probit":
        from scipy.special import ndtri

        values = ndtri(values)
    elif scale == "log":
        with np.errstate(divide="ignore"):
            values = np.log(values)
    return values if np.isfinite(values).all() else np.where(np.isfinite(values), values, np.nan)


def _steps(path: FloatArray) -> FloatArray:
    steps = np.abs(np.diff(path))
    return np.fmax(steps, 0, out=steps)


def _ends_of_runs(values: IntArray) -> BoolArray:
    changes = values[1:] != values[:-1]
    return np.asarray(np.append(True, changes) | np.append(changes, True))
