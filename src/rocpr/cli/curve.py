"""`rocpr curve`."""

from typing import TYPE_CHECKING, Literal

from rocpr._base.display import TextTable, count, number
from rocpr._base.errors import InputError, plural
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Json, Output
from rocpr.cli.output import printer

if TYPE_CHECKING:
    from collections.abc import Iterator

    import polars as pl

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
    from rocpr._io.curves import curve_frames
    from rocpr._io.write import write_frames

    if data.cluster is not None:
        raise InputError("--cluster changes intervals and tests, and a curve's points have none. Leave it out.")
    if json and output:
        raise InputError("give either --json, which prints, or -o with a .json file.")
    with printer(data.memory) as out:
        request = data.request(files, breakdown)
        if output:
            check_output(output, inputs=request.source.paths)
        out.note((grid := out.read(request)).left_out())
        frames = curve_frames(grid, kind, x=x, y=y, points=points, note=lambda said: out.note([said]))
        if json:
            out.json({"points": pl.concat(_within(request.memory_bytes, frames)).to_dicts()})
        elif output is None and sys.stdout.isatty():
            table, height = _spread(frames)
            out.text([_readable(table)])
            if height > _READABLE_ROWS or table.width > 10:
                out.note([f"This is part of {plural(height, 'row')} by {table.width} columns. -o writes them all."])
        else:
            write_frames(frames, output, inputs=request.source.paths)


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
    from rocpr.measures import COUNTS

    counts = (*COUNTS, "_POS_", "_NEG_", "_FALPOS_", "_FALNEG_")
    exact = ("model", "group", "class", "threshold", "_SOURCE_", "_PROB_")
    names = table.columns[:10]
    forms = [str if name in exact else count if name in counts else number for name in names]
    last = table.height - 1
    rows = sorted({round(last * k / (_READABLE_ROWS - 1)) for k in range(_READABLE_ROWS)})
    return TextTable(names, [[form(cell) for form, cell in zip(forms, table.row(row), strict=False)] for row in rows])
