"""The thresholds at which the slider stops, with the exact counts at each.

A stop at every score would give back the rows: each one's score, and from the counts its class. So stops lie
several rows apart, and on round numbers between scores.
"""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise

import numpy as np

from rocpr._base.types import Array, Threshold
from rocpr._results.evaluation import Evaluation
from rocpr._table import curves
from rocpr._table.counts import in_type_of
from rocpr._table.points import OperatingPoint
from rocpr.measures import Confusion
from rocpr.plot._scores import ScoreAxis

_DOUBLES = np.zeros(1)
FEWEST_ROWS = 5
"""How many rows of average weight lie between two stops, unless the scores are a few repeated levels."""


def stops(ev: Evaluation, axis: ScoreAxis, most: int) -> list[OperatingPoint]:
    """Up to `most` stops, from flagging nothing to flagging everything."""
    # The logarithm keeps stops among the strictest thresholds, which are all that matter if positives are rare.
    thinned = curves.thin(ev.count_table, ["recall", "fpr", ("fpr", "log")], most * (1 if axis.levels else 2))
    found = _points(thinned.thresholds.tolist(), thinned.counts)
    if axis.levels:
        return found
    # Thinning keeps both ends of each length of curve, and neighbouring ends are all but the same.
    first, *inner, last = [found[0], *found[1:-1][:: 2 if thinned.error else 1], found[-1]]
    is_lower = ev.count_table.weighting.lower_is_positive
    if inner and not axis.origin:  # integers too large for a float cannot be rounded, or counted in bins
        like = ev.count_table.map(lambda chunk: chunk.scores[:1].copy())[0]
        cuts = [roundest(a.threshold, b.threshold, like) for a, b in pairwise([*inner, last])]
        inner = _at_each(ev, cuts, like)
    everything = OperatingPoint.of(math.inf if is_lower else -math.inf, last.counts)
    kept, room = [first], max(FEWEST_ROWS, 0 if thinned.error else sum(ev.observations) / most)
    for point in inner:
        if min(_rows_between(ev, kept[-1], point), _rows_between(ev, point, last)) > room - 1e-6:
            kept.append(point)
    return [*kept, everything]


def roundest(reached: Threshold, short_of: Threshold, like: Array = _DOUBLES) -> Threshold:
    """The number with the fewest digits from `reached` up to, but not including, `short_of`.

    It flags the same rows in float64 as in the type of the scores `like` these: none lies between it and its nearest.

    >>> roundest(0.35129, 0.3471), roundest(0.3471, 0.35129), roundest(0.02, -0.01)
    (0.35, 0.35, 0.02)
    """
    rounding = ROUND_FLOOR if short_of < reached else ROUND_CEILING
    tries = (float(Context(digits, rounding).create_decimal(str(reached))) for digits in range(1, 18))
    looser = 1 if short_of > reached else -1
    is_sound = (
        each for each in tries if (short_of - each) * looser > 0 and (in_type_of(like, each) - each) * looser <= 0
    )
    return next(is_sound, reached)


def _points(thresholds: Sequence[Threshold], counts: Confusion) -> list[OperatingPoint]:
    return [OperatingPoint.of(threshold, Confusion(*own)) for threshold, *own in zip(thresholds, *counts, strict=True)]


def _at_each(ev: Evaluation, thresholds: Sequence[Threshold], like: Array) -> list[OperatingPoint]:
    """`ev.at` for thresholds from strict to loose, in one pass over the table instead of one for each."""
    cuts, is_lower = np.array(thresholds, float), ev.count_table.weighting.lower_is_positive
    # A bin holds its lower edge, so flagging `score <= threshold` needs an edge just above.
    own = like.dtype if like.dtype.kind == "f" and like.itemsize < 8 else np.dtype(float)
    edges = np.nextafter(cuts.astype(own), own.type(math.inf)) if is_lower else cuts[::-1]
    bins = ev.histogram([-math.inf, *edges, math.inf])
    masses = np.array([bins.positives, bins.negatives])[:, :: 1 if is_lower else -1]
    flagged, spared = masses.cumsum(axis=1)[:, :-1], masses[:, ::-1].cumsum(axis=1)[:, -2::-1]
    return _points(thresholds, Confusion(*flagged, *spared))


def _rows_between(ev: Evaluation, strict: OperatingPoint, loose: OperatingPoint) -> float:
    positives, negatives = ev.observations
    return (loose.recall - strict.recall) * positives + (loose.fpr - strict.fpr) * negatives
