"""Writing a file's rows back out, with a column that says which a threshold flags."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from rocpr._base.errors import InputError, option
from rocpr._base.types import Threshold
from rocpr._inputs.columns import read_numbers
from rocpr._io.request import Request
from rocpr._io.write import JSON_SUFFIXES, write_frames, write_records
from rocpr._results.evaluation import Evaluation
from rocpr._table.points import flags

_CELLS_AT_ONCE = 1 << 18
_FEWEST_ROWS = 1 << 6


def write_flagged(request: Request, thresholds: Mapping[Evaluation, Threshold], column: str, output: Path) -> None:
    """Every row with a score is judged, whether or not it helped to choose the threshold."""
    source, suffix = request.source, output.suffix.lower()
    is_flat = suffix in (".csv", ".tsv")
    known = source.stored_schema(flat=is_flat)
    names = {ev: column if len(thresholds) == 1 else f"{column}_{ev.name}" for ev in thresholds}
    if taken := [name for name in names.values() if name in known]:
        raise InputError(f"{source.name} already has a column {taken[0]!r}. Name another with {option('flag_column')}.")
    rows = max(_CELLS_AT_ONCE // len(known), _FEWEST_ROWS)

    def flag(ev: Evaluation, scores: pl.Series) -> pl.Series:
        read = read_numbers(scores, ev.name)
        found = pl.Series(
            names[ev], flags(read.values, thresholds[ev], ev.count_table.weighting.lower_is_positive), pl.UInt8
        )
        return found if read.missing is None else found.scatter(read.missing.nonzero()[0], None)

    added = ([flag(ev, scores[ev.name]) for ev in thresholds] for scores in request.score_batches(rows))
    if suffix in JSON_SUFFIXES:
        write_records(_extended(source.records(rows), added), output, inputs=source.paths)
    else:
        stored = zip(source.stored(rows, flat=is_flat), added, strict=True)
        write_frames((frame.hstack(more) for frame, more in stored), output, inputs=source.paths)


def _extended(records: Iterator[pl.Series], added: Iterator[list[pl.Series]]) -> Iterator[pl.Series]:
    """JSON objects as they were written, with more members at the end."""
    for texts, columns in zip(records, added, strict=True):
        texts = texts.str.strip_suffix("}").str.strip_chars_end()
        for cells in columns:
            texts = texts.zip_with(texts == "{", texts + ",") + f"{json.dumps(cells.name)}:"
            texts += cells.cast(pl.String).fill_null("null")
        yield texts + "}"
