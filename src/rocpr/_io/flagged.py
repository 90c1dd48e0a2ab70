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
from rocpr._table.points import flags

_CELLS_AT_ONCE = 1 << 18
_FEWEST_ROWS = 1 << 6


def write_flagged(request: Request, thresholds: Mapping[str, Threshold], column: str, output: Path) -> None:
    """See `rocpr.flag_file`. `thresholds` go by the score columns' own names."""
    source, suffix = request.source, output.suffix.lower()
    is_flat = suffix in (".csv", ".tsv")
    known = source.stored_schema(flat=is_flat)
    names = {score: column if len(thresholds) == 1 else f"{column}_{score}" for score in thresholds}
    if taken := [name for name in names.values() if name in known]:
        raise InputError(f"{source.name} already has a column {taken[0]!r}. Name another with {option('flag_column')}.")
    rows = max(_CELLS_AT_ONCE // len(known), _FEWEST_ROWS)

    def flag(score: str, scores: pl.Series) -> pl.Series:
        read, is_lower = read_numbers(scores, score), request.lower_is_positive or score in request.turned
        found = pl.Series(names[score], flags(read.values, thresholds[score], is_lower), pl.UInt8)
        return found if read.missing is None else found.scatter(read.missing.nonzero()[0], None)

    added = ([flag(score, scores[score]) for score in thresholds] for scores in request.score_batches(rows))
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
