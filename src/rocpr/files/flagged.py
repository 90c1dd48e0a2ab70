"""Writing a file's rows back out, with a column that says which a threshold flags."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from rocpr.errors import InputError, option
from rocpr.evaluation.core import Core
from rocpr.files.source import Source
from rocpr.files.write import write_frames
from rocpr.inputs.columns import read_numbers
from rocpr.points import flags
from rocpr.results import Threshold


def write_flagged(
    source: Source, models: Sequence[Core], thresholds: Sequence[Threshold], column: str, output: Path
) -> None:
    """Every row with a score is judged, whether or not it helped to choose the threshold."""
    models[0].model.require_rows("writing the rows back")
    scores, columns = source.read({source.resolve(ev.name): "number" for ev in models}), []
    for ev, threshold, values in zip(models, thresholds, scores, strict=True):
        if (name := column if len(models) == 1 else f"{column}_{ev.name}") in source.columns:
            raise InputError(f"{source.name} already has a column {name!r}. Name another with {option('flag_column')}.")
        read = read_numbers(values, ev.name)
        flag = pl.Series(name, flags(read.values, threshold, ev.count_table.basis.lower_is_positive), pl.UInt8)
        columns.append(flag if read.missing is None else flag.scatter(read.missing.nonzero()[0], None))
    write_frames([source.read_all().hstack(columns)], output, inputs=source.paths)
