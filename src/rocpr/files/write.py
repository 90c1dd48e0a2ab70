"""Writing results: whole or not at all, with every digit, and never over an input."""

import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import polars as pl

from rocpr.errors import InputError
from rocpr.outputs import atomic, check_output, writing

_ROWS_AT_ONCE = 1 << 17
_FORMULA = r"^(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])"
_NUMBER = r"(?i)^ *[-+](?:[.,]?[0-9][0-9.,]*(?:e[-+]?[0-9]+)? ?%?|inf|infinity) *$"


def write_frames(
    frames: Iterable[pl.DataFrame], path: str | PathLike[str] | None, *, inputs: Collection[Path] = ()
) -> None:
    """Write frames with the same columns as one table: by `path`'s extension, or CSV on standard output.

    A reader that closes standard output early raises `BrokenPipeError`, which is not the user's mistake.
    """
    if path is None:
        with writing("standard output"):
            sys.stdout.writelines(_delimited(frames, ","))
            sys.stdout.flush()
        return
    check_output(path, inputs=inputs)
    suffix = Path(path).suffix.lower()
    with atomic(path, inputs=inputs) as temporary:
        if suffix == ".parquet":
            _write_parquet(iter(frames), temporary)
            return
        if suffix in (".csv", ".tsv"):
            text = _delimited(frames, "," if suffix == ".csv" else "\t")
        else:
            lines = (frame.write_ndjson() for frame in _slices(frames) if frame.height)
            text = lines if suffix == ".jsonl" else _array(lines)
        with temporary.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(text)


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parts small enough to hold as text, with every float as the double that equals it."""
    for frame in frames:
        for start in range(0, max(frame.height, 1), _ROWS_AT_ONCE):
            yield frame.slice(start, _ROWS_AT_ONCE).cast({pl.Float32: pl.Float64, pl.Float16: pl.Float64})


def _delimited(frames: Iterable[pl.DataFrame], separator: str) -> Iterator[str]:
    for index, frame in enumerate(_slices(frames)):
        if not index:
            names = _inert(pl.Series(frame.columns, dtype=pl.String))
            yield names.to_frame().transpose().write_csv(separator=separator, include_header=False)
        yield pl.DataFrame(map(_inert, frame)).write_csv(separator=separator, include_header=False)


def _inert(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        raise InputError(
            f"column {cells.name!r} holds values of type {cells.dtype}, which CSV cannot. "
            "Write a .parquet file instead."
        )
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    text = cells.alias("").cast(pl.String)
    live = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(live, text).alias(cells.name) if live.any() else cells


def _array(blocks: Iterable[str]) -> Iterator[str]:
    yield "["
    for index, lines in enumerate(blocks):
        yield (",\n" if index else "\n") + lines.rstrip("\n").replace("\n", ",\n")
    yield "\n]\n"


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first, second = next(frames, pl.DataFrame()), next(frames, None)
    try:
        if second is None:
            first.write_parquet(path)
            return
        # Polars cannot append to a Parquet file, and pulling frames from its own threads would lose Ctrl-C.
        with tempfile.TemporaryDirectory(prefix=".rocpr-", dir=path.parent) as folder:
            parts = []
            for index, frame in enumerate(chain([first, second], frames)):
                parts.append(Path(folder, str(index)))
                frame.write_parquet(parts[-1], compression="lz4", statistics=False)
            pl.scan_parquet(parts, glob=False).sink_parquet(path)
    except pl.exceptions.ComputeError as error:
        if "os error" not in str(error):
            raise
        raise OSError(str(error)) from error
