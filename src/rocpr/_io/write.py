"""Writing results: whole or not at all, with every digit, and never over an input."""

import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import polars as pl

from rocpr._base.errors import InputError
from rocpr._base.outputs import atomic, check_output, writing

JSON_SUFFIXES = (".json", ".jsonl")
_CELLS_AT_ONCE = 1 << 20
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
            sys.stdout.flush()
            sys.stdout.buffer.writelines(text.encode() for text in _delimited(frames, ","))  # UTF-8 in any locale
            sys.stdout.buffer.flush()
        return
    check_output(path, inputs=inputs)
    suffix = Path(path).suffix.lower()
    if suffix in JSON_SUFFIXES:
        write_records(map(json_lines, _slices(frames)), path, inputs=inputs)
        return
    with atomic(path, inputs=inputs) as temporary:
        if suffix == ".parquet":
            _write_parquet(iter(frames), temporary)
        else:
            _write_text(_delimited(frames, "," if suffix == ".csv" else "\t"), temporary)


def write_records(records: Iterable[pl.Series], path: str | PathLike[str], *, inputs: Collection[Path] = ()) -> None:
    """Write JSON objects that are already text: a line each, or as an array if `path` ends in .json."""
    lines = (some.str.join("\n").item() + "\n" for some in records if len(some))
    with atomic(path, inputs=inputs) as temporary:
        _write_text(lines if Path(path).suffix.lower() == ".jsonl" else _array(lines), temporary)


def json_lines(frame: pl.DataFrame, infinity: str = "null") -> pl.Series:
    """Each row as a JSON object. 1e999 is strict JSON that reads back as `infinity`."""

    def encoded(part: pl.DataFrame) -> pl.Series:
        return pl.Series("", _widened(part).write_ndjson().split("\n")[:-1], pl.String)

    def member(cells: pl.Series) -> pl.Series:
        text = encoded(cells.to_frame()).str.slice(1).str.strip_suffix("}")
        if not cells.dtype.is_float():
            return text
        cells, key = cells.alias(""), text.str.strip_suffix("null")
        number = (key + "-" + infinity).zip_with((cells < 0).fill_null(False), key + infinity)
        return number.zip_with(cells.is_infinite().fill_null(False), text)

    if odd := [cells.name for cells in frame if cells.dtype == pl.Binary]:
        raise InputError(f"column {odd[0]!r} holds bytes, which JSON cannot. Write a .parquet file instead.")
    if infinity == "null" or not any(cells.dtype.is_float() and cells.alias("").is_infinite().any() for cells in frame):
        return encoded(frame)
    return "{" + pl.select(pl.concat_str([pl.lit(member(cells)) for cells in frame], separator=",")).to_series() + "}"


def _write_text(text: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(text)


def _widened(frame: pl.DataFrame) -> pl.DataFrame:
    """With every float as the double that equals it."""
    return pl.DataFrame([cells.cast(pl.Float64) if cells.dtype.is_float() else cells for cells in frame])


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parts small enough to hold as text."""
    for frame in frames:
        step = max(_CELLS_AT_ONCE // max(frame.width, 1), 1)
        yield from (frame.slice(start, step) for start in range(0, max(frame.height, 1), step))


def _delimited(frames: Iterable[pl.DataFrame], separator: str) -> Iterator[str]:
    for index, frame in enumerate(_slices(frames)):
        if not index:
            names = _inert(pl.Series(frame.columns, dtype=pl.String))
            yield names.to_frame().transpose().write_csv(separator=separator, include_header=False)
        columns = _widened(frame).get_columns()
        for cells in columns:
            if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
                raise InputError(
                    f"column {cells.name!r} holds values of type {cells.dtype}, which CSV cannot. "
                    "Write a .parquet file instead."
                )
        # All text is searched at once, as a wide frame would otherwise spend its time starting queries.
        if places := [k for k, cells in enumerate(columns) if cells.dtype in (pl.String, pl.Categorical, pl.Enum)]:
            text = _inert(pl.concat([columns[k].cast(pl.String) for k in places], rechunk=True).alias(""))
            for number, k in enumerate(places):
                columns[k] = text.slice(number * frame.height, frame.height).alias(columns[k].name)
        yield pl.DataFrame(columns).write_csv(separator=separator, include_header=False)


def _inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    live = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(live, text) if live.any() else text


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
