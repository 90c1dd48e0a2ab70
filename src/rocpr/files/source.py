"""One or more files, read as one table of clean columns."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from rocpr.errors import InputError, listing, unknown
from rocpr.files.clean import Column, is_text
from rocpr.files.disk import find, reading
from rocpr.files.formats import open_table
from rocpr.files.table import Kind, Table, loosely

__all__ = ["Kind", "Source", "open_source"]

_SURVEY_ROWS = 1 << 18


def open_source(
    paths: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Source":
    """Open local files, patterns, folders of Parquet parts, or ``-`` for standard input."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not names:
        raise InputError("no file was given. Name one, or give - for standard input.")
    found = find(names)
    return Source(
        listing(["standard input" if name == "-" else name for name in names], most=3),
        tuple(Path(each.name).absolute() for each in found if each.name != "-" and Path(each.name).is_file()),
        [open_table(each, sheet=sheet, encoding=encoding) for each in found],
    )


class Source:
    """The rows of some files, one file after another, with columns matched by name."""

    def __init__(self, name: str, paths: tuple[Path, ...], tables: Sequence[Table]) -> None:
        self.name = name
        self.paths = paths
        self.tables = tables
        self.has_rows = tables[0].has_rows
        if odd := [table for table in tables if table.has_rows != self.has_rows]:
            counted, plain = (odd[0], tables[0]) if self.has_rows else (tables[0], odd[0])
            raise InputError(
                f"{counted.name} holds saved counts and {plain.name} holds rows. "
                "Save the counts of the rows with `rocpr count`, and then give saved files only."
            )
        self._heights: dict[Table, int] = {}
        self._surveyed: dict[tuple[str, Kind], Column] = {}
        columns = dict.fromkeys(tables[0].columns)
        for table in tables[1:]:
            if new := [name for name in table.columns if name not in columns]:
                known = set(map(loosely, columns))
                columns |= dict.fromkeys(name for name in new if loosely(name) not in known)
        self.columns = tuple(columns)
        self._names = columns

    def require_rows(self) -> None:
        """Refuse saved counts."""
        if not self.has_rows:
            raise self.tables[0].lacks_rows()

    def resolve(self, name: str) -> str:
        """The column of this name: exactly, or else ignoring letter case and spaces."""
        self.require_rows()
        if match := match_name(name, self._names, self.name):
            return match
        raise InputError(f"{self.name}: {unknown('column', name, self.columns)}")

    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        """The wanted columns, cleaned. Missing cells are null or NaN."""
        columns = [Column(name, kind) for name, kind in wanted.items()]
        studied = [
            [(cells, column.study(cells, table, start)) for column, cells in zip(columns, piece, strict=True)]
            for table in self.tables
            for start, piece in self._pieces(table, wanted, None)
        ]
        if not studied:
            return pl.DataFrame(schema={column.name: column.dtype() for column in columns})
        return pl.DataFrame(
            pl.concat([column.finish(*piece[place]) for piece in studied]).alias(column.name)
            for place, column in enumerate(columns)
        )

    def batches(self, wanted: Mapping[str, Kind], rows: int) -> Iterator[pl.DataFrame]:
        """What `read` gives, in the same types, in frames of at most `rows` rows.

        The first call takes one more pass over columns of text, to learn their types and spellings.
        """
        columns = self._survey(wanted, min(rows, _SURVEY_ROWS))
        frames = (
            pl.DataFrame(
                column.finish(cells, column.narrow(cells, table, start)).alias(column.name)
                for column, cells in zip(columns, piece, strict=True)
            )
            for table in self.tables
            for start, piece in self._pieces(table, wanted, rows)
        )
        return _regrouped(frames, rows)

    def read_all(self) -> pl.DataFrame:
        """Every column, row for row with `read`. The cells of text files stay the text that they were."""
        self.require_rows()
        # Numbered for the while, as Polars would take a name such as ^a$ for a pattern.
        places = {name: str(place) for place, name in enumerate(self.columns)}
        frames = [pl.DataFrame(schema=dict.fromkeys(places.values(), pl.Null))]
        for table in self.tables:
            own = dict.fromkeys(table.columns)
            wanted: dict[str, Kind] = {name: "key" for name in self.columns if match_name(name, own, table.name)}
            for _, piece in self._pieces(table, wanted, None):
                piece.columns = [places[name] for name in wanted]
                frames.append(piece)
        try:
            whole = pl.concat(frames, how="diagonal_relaxed")
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.name}: a column has types that do not go together ({error}). Give one file at a time."
            ) from error
        whole.columns = list(self.columns)
        return whole

    def sample(self) -> pl.DataFrame:
        """The first rows of the first file that has any, not cleaned."""
        table = next((table for table in self.tables if table.estimated_rows()), self.tables[0])
        sample = table.sample()
        sample.columns = [self.resolve(name) for name in sample.columns]
        return sample

    def estimated_rows(self) -> int:
        """The number of rows: exact where the format records it, otherwise a guess from the size."""
        return sum(table.estimated_rows() for table in self.tables)

    def locate(self, row: int) -> str:
        """Where a 0-based row of `read` is, such as ``scores.csv, row 14``."""
        for table in self.tables[:-1]:
            if table not in self._heights:
                pieces = table.pieces({table.columns[0]: "key"}, _SURVEY_ROWS)
                self._heights[table] = sum(piece.height for piece in pieces)
            if row < self._heights[table]:
                break
            row -= self._heights[table]
        else:
            table = self.tables[-1]
        return f"{table.name}, row {table.row_number(row)}"

    def _pieces(self, table: Table, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[tuple[int, pl.DataFrame]]:
        """A file's pieces under its own column names, each with the row at which it starts."""
        names = dict.fromkeys(table.columns)
        own: dict[str, Kind] = {}
        for name, kind in wanted.items():
            match = match_name(name, names, table.name)
            if match is None or match in own:
                raise InputError(f"{table.name}: {unknown('column', name, table.columns)}")
            own[match] = kind
        start = 0
        with reading(table.name):
            for piece in table.pieces(own, rows):
                yield start, piece
                start += piece.height
        self._heights[table] = start

    def _survey(self, wanted: Mapping[str, Kind], rows: int) -> list[Column]:
        if new := {name: kind for name, kind in wanted.items() if (name, kind) not in self._surveyed}:
            columns = [Column(name, kind) for name, kind in new.items()]
            for table in self.tables:
                for start, piece in self._pieces(table, new, rows):
                    done = True
                    for column, cells in zip(columns, piece, strict=True):
                        if not column.settled():
                            column.study(cells, table, start)
                        fixed = table.typed and not is_text(cells) and not cells.dtype.is_decimal()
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


def _regrouped(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held: pl.DataFrame | None = None
    for frame in frames:
        held = frame if held is None else held.vstack(frame)
        while held is not None and held.height >= rows:
            yield held.head(rows)
            held = held.slice(rows) if held.height > rows else None
    if held is not None and held.height:
        yield held
