"""`rocpr curve`."""

from typing import TYPE_CHECKING, Literal

from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Json, Output
from rocpr.cli.output import printer
from rocpr.display import Grid, count, number
from rocpr.errors import InputError, plural

if TYPE_CHECKING:
    import polars as pl

    from rocpr.evaluation.evaluate import Evaluation

Kind = Literal["roc", "pr", "det", "gain", "lift", "prg", "hull", "all", "outroc"]
_READABLE_ROWS = 40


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

    from rocpr.files.write import check_output, write_frames

    if (x is None) != (y is None) or (kind and x):
        raise InputError("give either --kind, or both --x and --y.")
    if json and output:
        raise InputError("give either --json, which prints, or -o with a .json file.")
    with printer() as out:
        request = data.request(files)
        if output:
            check_output(output, inputs=request.source.paths)
        models = request.evaluations()
        out.note(models[0].notes)
        frames = []
        for ev in models:
            frame, error = _table(ev, kind, x, y, points)
            if error:
                out.note(
                    [f"Thinned {ev.name!r} to {frame.height:,} points, off by at most {number(error)} of an axis."]
                )
            name = pl.lit(ev.name, pl.String).alias("_SOURCE_" if kind == "outroc" else "model")
            frames.append(frame.select(name, pl.all()) if len(models) > 1 else frame)
        table = pl.concat(frames, how="vertical_relaxed")
        if json:
            out.json({"points": table.to_dicts()})
        elif output is None and sys.stdout.isatty():
            out.text([_readable(table)])
            if table.height > _READABLE_ROWS or table.width > 10:
                out.note(
                    [f"This is part of {plural(table.height, 'row')} by {table.width} columns. -o writes them all."]
                )
        else:
            write_frames([table], output, inputs=request.source.paths)


def _table(
    ev: "Evaluation", kind: Kind | None, x: str | None, y: str | None, points: int | None
) -> "tuple[pl.DataFrame, float]":
    from rocpr.files import outroc

    if kind == "outroc":
        if points is not None:
            raise InputError("a thinned OUTROC table would read back as other scores. Leave out --points.")
        return outroc.table(ev), 0.0
    if kind == "all" or (kind is None and x is None):
        return ev.table(points=points), ev.thinning_error(points)
    traced = ev.curve(kind, x=x, y=y, points=points)
    return traced.table(), traced.error


def _readable(table: "pl.DataFrame") -> Grid:
    counts = ("tp", "fp", "fn", "tn", "flagged", "_POS_", "_NEG_", "_FALPOS_", "_FALNEG_")
    exact = ("model", "threshold", "_SOURCE_", "_PROB_")
    names = table.columns[:10]
    forms = [str if name in exact else count if name in counts else number for name in names]
    last = table.height - 1
    rows = sorted({round(last * k / (_READABLE_ROWS - 1)) for k in range(_READABLE_ROWS)})
    return Grid(names, [[form(cell) for form, cell in zip(forms, table.row(row), strict=False)] for row in rows])
