"""`rocpr count`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rocpr._base.errors import InputError, listing, plural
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
    from rocpr._base.outputs import check_output
    from rocpr._streaming import saved
    from rocpr._streaming.binned_store import BinnedStore
    from rocpr._streaming.sizes import parse_size

    if data.prevalence is not None:
        raise InputError("counts are saved as they were observed. Give --prevalence to the command that reads them.")
    if data.cluster is not None:
        raise InputError("counts cannot tell which rows belong together. Use --cluster on the rows themselves.")
    size = None if approximate is None else parse_size(approximate, "approximate")
    with printer(data.memory) as out:
        request = data.request(files)
        check_output(output, inputs=request.source.paths, suffixes=[saved.SUFFIX])
        counted, notes = request.counted(size)
        metadata = counted.metadata
        out.note([*notes, *metadata.notes()])
        if not all(metadata.observations):
            out.note(["These counts lack a class, so they can be evaluated only together with others."])
        saved.write(counted, output, inputs=request.source.paths)
        binned = {name: isinstance(store, BinnedStore) for name, store in counted.stores.items()}
        positives, negatives = metadata.observations
        if json:
            facts = {"rows": metadata.rows, "dropped": metadata.dropped, "positive_label": metadata.labels[0]}
            observations = {"positive": positives, "negative": negatives}
            models = [{"name": name, "approximate": is_binned} for name, is_binned in binned.items()]
            out.json({"output": str(output), **facts, "observations": observations, "models": models})
        else:
            names = listing([repr(name) + " (approximate)" * is_binned for name, is_binned in binned.items()])
            rows = f"{plural(metadata.rows, 'row')}, {positives:,} positive and {negatives:,} negative"
            out.text([f"Saved the counts of {names} to {output}: {rows}."])
