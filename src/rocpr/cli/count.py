"""`rocpr count`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Json
from rocpr.cli.output import printer


def count(
    files: Files,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], help="Write to this .rocpr file.")],
    approximate: str | None = None,
    json: Json = False,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """Save the counts at each score, or add up saved counts. Other commands read them in place of the rows.

    Args:
        approximate: Keep each model within this size, such as 16MB, by putting neighbouring scores in one bin.
            Results then come with bounds that are certain to hold the exact areas.
    """
    from rocpr._io.results import count_file

    with printer(data.memory) as out:
        out.show(count_file(files, output, approximate=approximate, **data.keywords()), json)
