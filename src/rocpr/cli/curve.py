"""`rocpr curve`."""

from itertools import chain
from typing import TYPE_CHECKING, Literal

from rocpr._base.display import TextTable, count, number
from rocpr._base.errors import InputError, plural
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Json, Output
from rocpr.cli.output import printer

if TYPE_CHECKING:
    from collections.abc import Iterator

    import polars as pl

    from rocpr._results.evaluation import Evaluation

    Frames = Iterator[pl.DataFrame]

Kind = Literal["roc", "pr", "det", "gain", "lift", "prg", "hull", "all", "outroc"]
_READABLE_ROWS = 40
_MOST_KEPT = 50_000
_BYTES_A_PRINTED_NUMBER = 400


def curve(
    files: Files,
    /,
    *,
    kind: Kind | None = None,
    x: str | None = None,
    y: str | None = None,
    points: int | None = None,
    output: Output = None,
    json: Json = False,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """The points of a curve, a row for each threshold: a table at a terminal, and CSV in a pipe.

    Args:
        kind: The curve. all, the default, gives every measure; outroc gives SAS's table.
        x: Instead of a kind: the measure across.
        y: Instead of a kind: the measure up.
        points: Keep at most this many points, chosen to trace the curve.
    """
    import sys

    import polars as pl

    from rocpr._base.outputs import check_output
    from rocpr._inputs.slices import label_of
    from rocpr._io.write import write_frames

    if (x is None) != (y is None) or (kind and x):
        raise InputError("give either --kind, or both --x and --y.")
    if data.cluster is not None:
        raise InputError("--cluster changes intervals and tests, and a curve's points have none. Leave it out.")
    if kind == "outroc" and breakdown != NO_BREAKDOWN:
        raise InputError("an OUTROC table is of all rows and two classes. For slices or classes, use --kind all.")
    if json and output:
        raise InputError("give either --json, which prints, or -o with a .json file.")
    with printer(data.memory) as out:
        request = data.request(files, breakdown)
        if output:
            check_output(output, inputs=request.source.paths)
        out.note((grid := out.read(request)).left_out())
        tables, worst = [], 0.0
        for which, ev in grid.curves():
            # The name is also what tells a reader of the file that the counts were approximate.
            names = (
                {"model": ev.name} if ev.count_table.bounds else {name: label_of(each) for name, each in which.items()}
            )
            frames, error = _table(ev, kind, x, y, points)
            worst = max(worst, error)
            tables.append(({"_SOURCE_": ev.name} if names and kind == "outroc" else names, next(frames), frames))
        if worst:
            size = max(first.height for _, first, _ in tables)
            out.note(
                [f"Thinned to at most {size:,} points a curve, off by at most {number(min(worst, 1))} of an axis."]
            )
        frames = _stacked(tables)
        if json:
            out.json({"points": pl.concat(_within(request.memory_bytes, frames)).to_dicts()})
        elif output is None and sys.stdout.isatty():
            table, height = _spread(frames)
            out.text([_readable(table)])
            if height > _READABLE_ROWS or table.width > 10:
                out.note([f"This is part of {plural(height, 'row')} by {table.width} columns. -o writes them all."])
        else:
            write_frames(frames, output, inputs=request.source.paths)


def _table(
    ev: "Evaluation", kind: Kind | None, x: str | None, y: str | None, points: int | None
) -> "tuple[Frames, float]":
    """One model's rows, a chunk at a time unless they are few, and how far thinning may put them off."""
    from rocpr._io import outroc
    from rocpr._streaming import export
    from rocpr._table import curves
    from rocpr.measures import MEASURES

    if kind == "outroc":
        if points is not None:
            raise InputError("a thinned OUTROC table would read back as other scores. Leave out --points.")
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


def _stacked(tables: "list[tuple[dict[str, str], pl.DataFrame, Frames]]") -> "Frames":
    """Curves' rows one after another, given each one's names, first frame and other frames."""
    import polars as pl

    if len({first.dtypes[0] for _, first, _ in tables}) > 1:
        raise InputError("no one column holds these models' thresholds exactly. Give one --score at a time.")
    for names, first, others in tables:
        for frame in chain([first], others):
            yield frame.select(*(pl.lit(name, pl.String).alias(column) for column, name in names.items()), pl.all())


def _within(memory: int, frames: "Frames") -> "Frames":
    for frame in frames:
        if (memory := memory - frame.height * frame.width * _BYTES_A_PRINTED_NUMBER) < 0:
            raise InputError("the curve is too long for --json in this memory. Use -o curve.json, or --points.")
        yield frame


def _spread(frames: "Frames") -> "tuple[pl.DataFrame, int]":
    """Evenly spaced rows, the first and the last among them, and how many rows there were."""
    kept, step = next(frames), 1
    last, height = kept, kept.height
    for frame in frames:
        kept = kept.vstack(frame.gather_every(step, -height % step))
        last, height = frame, height + frame.height
        while kept.height > _MOST_KEPT:
            kept, step = kept.gather_every(2), 2 * step
    return (kept.vstack(last.tail(1)) if (height - 1) % step else kept), height


def _readable(table: "pl.DataFrame") -> TextTable:
    counts = ("tp", "fp", "fn", "tn", "flagged", "_POS_", "_NEG_", "_FALPOS_", "_FALNEG_")
    exact = ("model", "group", "class", "threshold", "_SOURCE_", "_PROB_")
    names = table.columns[:10]
    forms = [str if name in exact else count if name in counts else number for name in names]
    last = table.height - 1
    rows = sorted({round(last * k / (_READABLE_ROWS - 1)) for k in range(_READABLE_ROWS)})
    return TextTable(names, [[form(cell) for form, cell in zip(forms, table.row(row), strict=False)] for row in rows])
