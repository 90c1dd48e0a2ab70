"""Parquet and Arrow IPC files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import polars as pl

from rocpr._base.errors import InputError
from rocpr._io.disk import File
from rocpr._io.reader import SAMPLE_ROWS, Kind, Reader, column_names

# Each slice opens the file afresh, so small ones would spend their time on its metadata.
_FEWEST_CELLS = 1 << 18
_END_OF_STREAM = b"\xff\xff\xff\xff" + bytes(4)


class Columnar(Reader):
    """A file whose columns have types of their own."""

    typed = True

    def __init__(
        self, file: File, form: Literal["Parquet", "Arrow", "Arrow stream"], folder: Path | None = None
    ) -> None:
        self.name = file.name
        self.file, self._form = file, form
        # Without this, a column in a zone such as +05:30 makes Polars panic, whether or not the column is wanted.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
        if form == "Arrow stream" and file.tail(8) != _END_OF_STREAM:
            raise InputError(f"{self.name} is an Arrow stream that is cut short, or was never closed. Write it again.")
        with self._readable():
            if form == "Parquet":
                scan = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
            elif form == "Arrow":
                scan = pl.scan_ipc(file.path, glob=False, hive_partitioning=False)
            else:
                with file.path.open("rb") as stream:
                    scan = pl.read_ipc_stream(stream).lazy()
            stored = scan.collect_schema().names()
            self._rows: int = scan.select(pl.len()).collect().item()
        self._scan = scan
        self._cells = {
            name: pl.nth(place).alias(str(place)) for place, name in enumerate(column_names(stored, self.name))
        }
        self._partition = {
            name: None if value == "__HIVE_DEFAULT_PARTITION__" else value
            for step in (Path(file.name).relative_to(folder).parts[:-1] if folder else ())
            for name, equals, value in [map(unquote, step.partition("="))]
            if equals and name not in self._cells
        }
        self.columns = (*self._cells, *self._partition)

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        return self._slices(list(wanted), rows, local=True)

    def stored(self, rows: int, *, flat: bool) -> Iterator[pl.DataFrame]:
        return self._slices(list(self.columns), rows, local=False)

    def stored_schema(self, *, flat: bool) -> Mapping[str, pl.DataType]:
        return self._slice(list(self.columns), 0, 0, local=False).schema

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        return self._slice(list(names), 0, min(SAMPLE_ROWS, self._rows), local=True)

    def estimated_rows(self) -> int:
        return self._rows

    def _slices(self, names: list[str], rows: int | None, *, local: bool) -> Iterator[pl.DataFrame]:
        # One query for each slice, because a streaming query reads ahead and keeps the file mapped.
        step = max(self._rows if rows is None else rows, _FEWEST_CELLS // max(len(names), 1), 1)
        for start in range(0, max(self._rows, 1), step):
            yield self._slice(names, start, min(step, self._rows - start), local=local)

    def _slice(self, names: list[str], start: int, rows: int, *, local: bool) -> pl.DataFrame:
        stored = [name for name in names if name in self._cells]
        with self._readable():
            frame = self._scan.select(self._cells[name] for name in stored).slice(start, rows).collect()
        cells = {name: _in_known_zone(column, local) for name, column in zip(stored, frame, strict=True)}
        for name in self._partition.keys() & names:
            cells[name] = pl.repeat(self._partition[name], rows, dtype=pl.String, eager=True)
        return pl.DataFrame([cells[name].alias(name) for name in names])

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{self.name} is not a readable {self._form} file ({reason}). "
                "If it is damaged or cut short, make a new copy."
            ) from error


def _in_known_zone(cells: pl.Series, local: bool) -> pl.Series:
    """Times at a fixed offset, which Polars cannot work with: as their `local` clock showed them, or else in UTC."""
    dtype = cells.dtype
    if not isinstance(dtype, pl.Datetime) or not (zone := re.fullmatch(r"([-+])(\d\d):?(\d\d)", dtype.time_zone or "")):
        return cells
    minutes = int(zone[1] + "1") * (60 * int(zone[2]) + int(zone[3]))
    ticks = cells.to_physical() + local * minutes * 60 * {"ms": 10**3, "us": 10**6, "ns": 10**9}[dtype.time_unit]
    return ticks.cast(pl.Datetime(dtype.time_unit, None if local else "UTC"))
