"""The points of all the curves in a result, as one table that comes a piece at a time."""

from collections.abc import Callable, Iterator
from itertools import chain

import polars as pl

from rocpr._base.display import number
from rocpr._base.errors import InputError, option
from rocpr._inputs.slices import label_of
from rocpr._io import outroc
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import ResultGrid, Results
from rocpr._streaming import export
from rocpr._table import curves
from rocpr.measures import MEASURES

Frames = Iterator[pl.DataFrame]


def curve_frames(
    result: Results,
    kind: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    points: int | None = None,
    note: Callable[[str], None] | None = None,
) -> Frames:
    """What `rocpr curve` writes, as Polars frames to join or to write in turn: a row for each curve and threshold.

    The options are those of `Evaluation.curve`. `kind` may also be "all", the default, for every measure, or "outroc"
    for SAS's table. `note` is told how far thinning to `points` may put the curves off.
    """
    grid, tables, worst = ResultGrid.of(result), [], 0.0
    if (x is None) != (y is None) or (kind and x):
        raise InputError(f"give either {option('kind')}, or both {option('x')} and {option('y')}.")
    if kind == "outroc" and (grid.parts or grid.first.has_classes):
        raise InputError(
            f"an OUTROC table is of all rows and two classes. For slices or classes, use {option('kind', 'all')}."
        )
    for keys, ev in grid.curves():
        # The name is also what tells a reader of the file that the counts were approximate.
        names = {"model": ev.name} if ev.count_table.bounds else {name: label_of(each) for name, each in keys.items()}
        frames, error = _table(ev, kind, x, y, points)
        worst = max(worst, error)
        tables.append(({"_SOURCE_": ev.name} if names and kind == "outroc" else names, next(frames), frames))
    if worst and note is not None:
        size = max(first.height for _, first, _ in tables)
        note(f"Thinned to at most {size:,} points a curve, off by at most {number(min(worst, 1))} of an axis.")
    if len({first.dtypes[0] for _, first, _ in tables}) > 1:
        raise InputError(f"no one column holds these models' thresholds exactly. Give one {option('score')} at a time.")
    return (
        frame.select(*(pl.lit(name, pl.String).alias(column) for column, name in names.items()), pl.all())
        for names, first, others in tables
        for frame in chain([first], others)
    )


def _table(ev: Evaluation, kind: str | None, x: str | None, y: str | None, points: int | None) -> tuple[Frames, float]:
    """One curve's rows, a chunk at a time unless they are few, and how far thinning may put them off."""
    if kind == "outroc":
        if points is not None:
            raise InputError(f"a thinned OUTROC table would read back as other scores. Leave out {option('points')}.")
        return outroc.frames(ev), 0.0
    if kind == "all" or (kind is None and x is None):
        if points is None:
            return export.table_frames(ev.count_table, list(MEASURES)), 0.0
        thinned = curves.thin(ev.count_table, curves.ROC_AND_PR, points)
        return iter([curves.tabulated(ev.count_table, list(MEASURES), thinned)]), thinned.error
    if points is None and kind != "hull":
        return export.curve_frames(ev.count_table, *((x, y) if x and y else curves.axes_of(str(kind)))), 0.0
    traced = ev.curve(kind, x=x, y=y, points=points)
    return iter([traced.table()]), traced.error
