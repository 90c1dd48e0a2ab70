"""`rocpr area`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from rocpr._base.errors import InputError, plural
from rocpr.cli.options import Header, Json
from rocpr.cli.output import printer


def area(
    points: Annotated[str, Parameter(name="POINTS", help="A file with a row for each point; - reads standard input.")],
    /,
    *,
    x: str,
    y: str,
    method: Literal["trapezoid", "simpson"] = "trapezoid",
    sheet: str | None = None,
    encoding: str | None = None,
    header: Header = None,
    json: Json = False,
) -> None:
    """The area under points that you already have.

    Args:
        x: The column across.
        y: The column up.
        method: Straight lines between points, or parabolas.
        sheet: The sheet of a workbook.
        encoding: The encoding of a text file, if not UTF-8.
    """
    from rocpr._io.source import open_source
    from rocpr._metrics import areas

    with printer() as out:
        source = open_source(points, sheet=sheet, encoding=encoding, header=header)
        x, y = source.resolve(x), source.resolve(y)
        frame = source.read({x: "number", y: "number"})
        out.note(source.notes({}))
        if frame.height < 2:
            raise InputError(f"{source.name} has {plural(frame.height, 'point')}, and an area needs two or more.")
        value = areas.area(frame.get_column(x), frame.get_column(y), method, locate=source.locate)
        if json:
            out.json({"area": value, "method": method, "points": frame.height})
        else:
            out.text([f"Area under {y} against {x}: {value:.6g} ({method}, {plural(frame.height, 'point')})"])
