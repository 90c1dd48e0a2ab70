"""One or more files, read as one table of clean columns."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from rocpr._base.errors import InputError, listing, unknown
from rocpr._io.clean import Cleaner, is_text, widened
from rocpr._io.disk import reading
from rocpr._io.formats.detect import open_reader
from rocpr._io.paths import find
from rocpr._io.reader import Dialect, Kind, Reader, loosely

__all__ = ["Kind", "Source", "open_source"]

_SURVEY_ROWS = 1 << 18


def open_source(
    paths: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> "Source":
    """Open local files, patterns, folders of Parquet parts, or ``-`` for standard input."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not names:
        raise InputError("no file was given. Name one, or give - for standard input.")
    found, notes = find(names)
    return Source(
        listing(["standard input" if name == "-" else name for name in names], most=3),
        tuple(Path(each.name).absolute() for each in found if each.name != "-" and Path(each.name).is_file()),
        [open_reader(each, Dialect(sheet, encoding, header)) for each in found],
        notes,
    )


class Source:
    """The rows of some files, one file after another, with columns matched by name."""

    def __init__(self, name: str, paths: tuple[Path, ...], readers: Sequence[Reader], notes: Sequence[str]) -> None:
        self.name = name
        self.paths = paths
        self.readers = readers
        self.has_rows = readers[0].has_rows
        if odd := [reader for reader in readers if reader.has_rows != self.has_rows]:
            counted, plain = (odd[0], readers[0]) if self.has_rows else (readers[0], odd[0])
            raise InputError(
                f"{counted.name} holds saved counts and {plain.name} holds rows. "
                "Save the counts of the rows with `rocpr count`, and then give saved files only."
            )
        self._heights: dict[Reader, int] = {}
        self._surveyed: dict[tuple[str, Kind], Cleaner] = {}
        self._notes = notes
        columns = dict.fromkeys(readers[0].columns)
        for reader in readers[1:]:
            if new := [name for name in reader.columns if name not in columns]:
                known = set(map(loosely, columns))
                columns |= dict.fromkeys(name for name in new if loosely(name) not in known)
        self.columns = tuple(columns)
        self._names = columns

    def notes(self, wanted: Mapping[str, Kind]) -> list[str]:
        """How the files, and these of the columns read so far, were taken. Notes go into reports, so name no folder."""
        files: dict[str, list[str]] = {}
        for reader in self.readers:
            for note in reader.notes:
                files.setdefault(note, []).append(Path(reader.file.name).name)
        spellings = (note for each in wanted.items() if each in self._surveyed for note in self._surveyed[each].notes())
        return [*self._notes, *(f"In {listing(names, most=3)}, {note}." for note, names in files.items()), *spellings]

    def label_named(self, column: str, typed: object) -> object:
        """The value that a user means in a column of labels that has been read, whatever its spelling or code."""
        if typed is None:
            return None
        coded = {
            reader.value_for(match_name(column, reader.columns, reader.name) or "", str(typed))
            for reader in self.readers
        }
        if len(coded := coded - {None}) > 1:
            raise InputError(f"{self.name}: the code {typed} has other labels in other files. Name the label itself.")
        return self._surveyed[column, "label"].named(next(iter(coded), typed))

    def require_rows(self) -> None:
        """Refuse saved counts."""
        if not self.has_rows:
            raise self.readers[0].lacks_rows()

    def resolve(self, name: str) -> str:
        """The column of this name: exactly, or else ignoring letter case and spaces."""
        self.require_rows()
        if match := match_name(name, self._names, self.name):
            return match
        raise InputError(f"{self.name}: {unknown('column', name, self.columns)}")

    def read(self, wanted: Mapping[str, Kind], *, at_once: bool = True) -> pl.DataFrame:
        """The wanted columns, cleaned. Missing cells are null or NaN. `at_once` may map a whole file into memory."""
        columns = [Cleaner(name, kind) for name, kind in wanted.items()]
        studied = [
            [(cells, column.study(cells, reader, start), reader) for column, cells in zip(columns, piece, strict=True)]
            for reader in self.readers
            for start, piece in self._pieces(
                reader, wanted, None if at_once or not reader.mapped_bytes else _SURVEY_ROWS
            )
        ]
        self._surveyed |= {(column.name, column.kind): column for column in columns}
        if not studied:
            return pl.DataFrame(schema={column.name: column.dtype() for column in columns})
        return pl.DataFrame(
            [
                pl.concat([column.finish(*piece[place]) for piece in studied]).alias(column.name)
                for place, column in enumerate(columns)
            ]
        )

    def batches(self, wanted: Mapping[str, Kind], rows: int) -> Iterator[pl.DataFrame]:
        """What `read` gives, in the same types, in frames of at most `rows` rows.

        The first call takes one more pass over columns of text, to learn their types and spellings.
        """
        columns = self._survey(wanted, min(rows, _SURVEY_ROWS))
        frames = (
            pl.DataFrame(
                [
                    column.finish(cells, column.narrow(cells, reader, start), reader).alias(column.name)
                    for column, cells in zip(columns, piece, strict=True)
                ]
            )
            for reader in self.readers
            for start, piece in self._pieces(reader, wanted, rows)
        )
        return _regrouped(frames, rows)

    def stored(self, rows: int, *, flat: bool = False) -> Iterator[pl.DataFrame]:
        """Every column, row for row with `batches`. The cells of text files stay the text that they were."""
        schema = self.stored_schema(flat=flat)

        def conformed(piece: pl.DataFrame, reader: Reader) -> pl.DataFrame:
            own = {match_name(cells.name, schema, reader.name): cells for cells in piece}
            nothing = pl.Series().extend_constant(None, piece.height)
            return pl.DataFrame([widened(own.get(name, nothing), to).alias(name) for name, to in schema.items()])

        pieces = (
            piece if len(self.readers) == 1 else conformed(piece, reader)
            for reader in self.readers
            for piece in _watched(reader, reader.stored(rows, flat=flat))
        )
        return _regrouped(pieces, rows)

    def stored_schema(self, *, flat: bool = False) -> dict[str, pl.DataType]:
        """The names and types of `stored`."""
        self.require_rows()
        schema: dict[str, pl.DataType] = {}
        for reader in self.readers:
            own = reader.stored_schema(flat=flat)
            absent = [name for name in schema if name not in own]
            for name, dtype in own.items():
                name = name if name in schema else match_name(name, absent, reader.name) or name
                schema[name] = _common_type(schema.get(name, dtype), dtype, f"{reader.name}, column {name!r}")
        return schema

    def records(self, rows: int) -> Iterator[pl.Series]:
        """The rows of `stored` as JSON objects. Those of a JSON file stay as they were written."""
        pieces = (piece for reader in self.readers for piece in _watched(reader, reader.records(rows)))
        return (frame.to_series() for frame in _regrouped(pieces, rows))

    def sample(self, names: Collection[str] | None = None) -> pl.DataFrame:
        """The first rows of the first file that has any, not cleaned: of all its columns, or those with these names."""
        reader = next((reader for reader in self.readers if reader.estimated_rows()), self.readers[0])
        own = {self.resolve(name): name for name in reader.columns}
        own = {name: spelled for name, spelled in own.items() if names is None or name in names}
        with reading(reader.name):
            sample = reader.sample(list(own.values()))
        sample.columns = list(own)
        return sample

    def estimated_rows(self) -> int:
        """The number of rows: exact where the format records it, otherwise a guess from the size."""
        return sum(reader.estimated_rows() for reader in self.readers)

    def locate(self, row: int) -> str:
        """Where a 0-based row of `read` is, such as ``scores.csv, row 14``."""
        for reader in self.readers[:-1]:
            if reader not in self._heights:
                pieces = reader.pieces({reader.columns[0]: "key"}, _SURVEY_ROWS)
                self._heights[reader] = sum(piece.height for piece in pieces)
            if row < self._heights[reader]:
                break
            row -= self._heights[reader]
        else:
            reader = self.readers[-1]
        return f"{reader.name}, row {reader.row_number(row)}"

    def _pieces(
        self, reader: Reader, wanted: Mapping[str, Kind], rows: int | None
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """A file's pieces under its own column names, each with the row at which it starts."""
        names = dict.fromkeys(reader.columns)
        own: dict[str, Kind] = {}
        for name, kind in wanted.items():
            match = match_name(name, names, reader.name)
            if match is None or match in own:
                raise InputError(f"{reader.name}: {unknown('column', name, reader.columns)}")
            own[match] = kind
        start = 0
        for piece in _watched(reader, reader.pieces(own, rows)):
            yield start, piece
            start += piece.height
        self._heights[reader] = start

    def _survey(self, wanted: Mapping[str, Kind], rows: int) -> list[Cleaner]:
        if new := {name: kind for name, kind in wanted.items() if (name, kind) not in self._surveyed}:
            columns = [Cleaner(name, kind) for name, kind in new.items()]
            for reader in self.readers:
                for start, piece in self._pieces(reader, new, rows):
                    done = True
                    for column, cells in zip(columns, piece, strict=True):
                        if not column.settled():
                            column.study(cells, reader, start)
                        fixed = reader.typed and not is_text(cells) and not cells.dtype.is_decimal()
                        done &= column.settled() or (fixed and cells.null_count() < len(cells))
                    if done:
                        break
            self._surveyed |= {(column.name, column.kind): column for column in columns}
        return [self._surveyed[each] for each in wanted.items()]


def match_name(name: str, columns: Collection[str], where: str) -> str | None:
    """The one of `columns` that `name` means: exactly, or else ignoring letter case and spaces."""
    if name in columns:
        return name
    loose = loosely(name)
    matches = [column for column in columns if loosely(column) == loose]
    if len(matches) > 1:
        either = listing([repr(match) for match in matches], last="or")
        raise InputError(f"{where}: column {name!r} could be {either}. Spell it exactly.")
    return matches[0] if matches else None


def _watched(reader: Reader, pieces: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The pieces, as long as they come from the file that was opened."""
    while True:
        try:
            with reading(reader.name):
                piece = next(pieces, None)
        finally:  # a change is the true cause of whatever else went wrong
            reader.file.check_unchanged()
        if piece is None:
            return
        yield piece


def _common_type(one: pl.DataType, other: pl.DataType, where: str) -> pl.DataType:
    if one == other:
        return one
    try:
        return pl.concat([pl.DataFrame(schema={"": each}) for each in (one, other)], how="vertical_relaxed").dtypes[0]
    except pl.exceptions.PolarsError:
        raise InputError(f"{where} has type {other}, and {one} in another file. Give one file at a time.") from None


def _regrouped(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held: pl.DataFrame | None = None
    for frame in frames:
        held = frame if held is None else held.vstack(frame)
        while held is not None and held.height >= rows:
            yield held.head(rows)
            held = held.slice(rows) if held.height > rows else None
    if held is not None and held.height:
        yield held
