"""The points of a line: few enough to draw, and close enough to the whole curve that no pixel shows it."""

import math
from collections.abc import Sequence

import numpy as np

from rocpr._base.types import FloatArray
from rocpr._results.evaluation import Evaluation
from rocpr._table import curves
from rocpr._table.curves import Points, Scale
from rocpr.measures import Confusion, lookup

TOLERANCE = 1 / 4000
"""As a share of an axis: half a pixel, for an axis of 3.3 inches at 600 dots to the inch."""

_USUALLY_ENOUGH = 120_000
_BENDS = 2000


def fine(ev: Evaluation, axes: Sequence[str | tuple[str, Scale]]) -> Points:
    """Thresholds that trace these measures to within `TOLERANCE`."""
    points = curves.thin(ev.count_table, axes, _USUALLY_ENOUGH)
    if points.error > TOLERANCE:
        return curves.thin(ev.count_table, axes, math.ceil(_USUALLY_ENOUGH * points.error / TOLERANCE) + 4)
    return points


def through_ties(counts: Confusion) -> Confusion:
    """With more points inside large ties. A tie is straight in the counts, which bends on other axes."""
    flagged, places = lookup("flagged")(counts), np.arange(len(counts.tp))
    more = np.union1d(places, np.interp(np.linspace(0, flagged[-1], _BENDS), flagged, places))
    return Confusion(*(np.interp(more, places, count) for count in counts))


def coordinates(kind: str, counts: Confusion) -> tuple[FloatArray, FloatArray]:
    """A named curve's x and y. Precision and lift, undefined at the start, begin at their first real value."""
    x, y = (lookup(name)(counts) for name in curves.axes_of(kind))
    return x, np.append(y[1], y[1:]) if np.isnan(y[0]) else y
