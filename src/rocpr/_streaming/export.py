"""Whole curves as a run of small frames, so that one larger than memory can be written out."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rocpr._base.progress import progress
from rocpr._metrics import distribution
from rocpr._streaming.disk_store import chunks
from rocpr._table import curves
from rocpr._table.counts import Table
from rocpr._table.curves import Points
from rocpr.measures import Confusion


def table_frames(table: Table, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """The rows of `Evaluation.table`, with these measures."""
    for number, points in enumerate(_points(table)):
        yield curves.tabulated(table, names, points).slice(number > 0)


def curve_frames(table: Table, x: str, y: str) -> Iterator[pl.DataFrame]:
    """The rows of `Curve.table`."""
    for number, points in enumerate(_points(table)):
        curve = curves.curve(table, x, y, points)
        frame = curve.table().tail(len(points.thresholds) - (number > 0))
        is_before_start = (curve.x_name, curve.y_name) == curves.KINDS["prg"] and not curve.x[-1] >= 0
        yield frame.clear() if is_before_start else frame


def _points(table: Table) -> Iterator[Points]:
    """Each chunk's points, after the one that flags nothing."""
    lower = table.weighting.lower_is_positive
    ends = distribution.score_range(table)[:: 1 if lower else -1]
    nothing = table.flagging(np.zeros(1), np.zeros(1))
    with progress("Writing the curve", sum(table.totals)) as advance:
        for chunk in chunks(table):
            # The ends of the whole table decide the type of the thresholds, which every frame must share.
            first, last = np.array(ends, chunk.scores.dtype)[:, None]
            thresholds = curves.thresholds_of(np.concatenate([first, chunk.scores, last]), lower)
            counts = Confusion(*map(np.concatenate, zip(nothing, chunk.confusion(), strict=True)))
            yield Points(np.delete(thresholds, [1, -1]), counts)
            advance(chunk.sums[:2].sum())
