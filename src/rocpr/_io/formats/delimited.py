"""CSV and its relatives.

Polars reads the wanted columns straight into the types that the first rows suggest. If that fails, the file
is taken in blocks, and each block gets the first of these that works: the same typed read, Polars reading the
cells as text, or Python's slower `csv` module, which can skip blank rows, say which row is ragged, and see
whether a quoted cell of several lines has swallowed rows.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rocpr._base.errors import InputError, plural
from rocpr._io import totals
from rocpr._io.disk import LONGEST_LINE, File, not_text
from rocpr._io.formats import quoting
from rocpr._io.layout import SPACES, Layout, Row, find_layout, is_blank, numeric_places
from rocpr._io.numbers import MISSING, mark_shown_by
from rocpr._io.reader import MOST_COLUMNS, SAMPLE_ROWS, Kind, Reader, check_width, column_names, shown

if TYPE_CHECKING:
    import _csv

_SAMPLE_BYTES = 1 << 17
_BLOCK_BYTES = 1 << 22
_SCAN_BYTES = 1 << 18
_TOTALS_WITHIN = 1 << 23
"""How far from either end of a file totals are looked for. Subtotals between groups have one near an end."""
_SEPARATORS = "\t;|,"
_PLAIN = re.compile(r"[-+]?(?:[0-9]*[.,]?[0-9]*(?:e[-+]?[0-9]+)?|inf)", re.I)

Types = Mapping[str, type[pl.DataType]]


class Delimited(Reader):
    """A text file with a separator between cells."""

    has_slips = True

    def __init__(self, file: File, has_header: bool | None) -> None:
        self.name, self.file = file.name, file
        self.mapped_bytes = file.size()
        csv.field_size_limit(max(csv.field_size_limit(), 4 * LONGEST_LINE))

        head, lines = self._head()
        check_width(self.name, max((line.count(s) for line in lines[:3] for s in _SEPARATORS), default=0) // 2)
        self._separator = _separator(lines[:SAMPLE_ROWS])
        self._has_quotes = any(b'"' in block for block in file.blocks(0, _SCAN_BYTES))
        if self._has_quotes and quoting.escapes_with_backslashes(file.blocks(0, _SCAN_BYTES), self._separator):
            file.replace_with(quoting.with_doubled_quotes(file.blocks(0, _BLOCK_BYTES)))
            head, lines = self._head()
        # Polars takes a quote that follows a space for part of the cell.
        self._padded = self._separator == " " or any(self._separator + ' "' in line for line in lines)

        rows: list[Row] = []
        starts = [0]
        reader = self._lenient(lines)
        for row in islice(reader, SAMPLE_ROWS):
            check_width(self.name, len(row) - (row[-1:] == [""]))
            rows.append([] if not rows and re.match("sep=.$", lines[0][:5]) else row)
            starts.append(reader.line_num)
        layout = find_layout(rows, self.name, has_header)
        self.notes, self._header_lines, self._first_row = layout.notes, starts[layout.first], layout.first + 1
        self._start = len("".join(lines[: self._header_lines]).encode()) + 3 * head.startswith(b"\xef\xbb\xbf")
        self._line_bytes = max(1.0, (len(head) - self._start) / max(1, head.count(b"\n") - self._header_lines))
        self._sample = [row for row in rows[layout.first :] if not is_blank(row)]
        self._set_columns(layout, quoted_first=head[self._start :].startswith(b'"'))
        self._check_swallowed(lines, starts[: layout.first + 1], 1)

    def _head(self) -> tuple[bytes, list[str]]:
        """The first bytes, of twenty lines if they are not very long, and those lines."""
        size = _SAMPLE_BYTES
        while (head := next(self.file.blocks(0, size, quoted=True), b"")).count(b"\n") < 20:
            if size >= min(self.file.size(), LONGEST_LINE // 4):
                break
            size *= 4
        return head, list(io.StringIO(self._decode(head).removeprefix("\ufeff"), newline=""))

    def _lenient(self, lines: Iterable[str]) -> "_csv.Reader":
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=self._padded)

    def _set_columns(self, layout: Layout, *, quoted_first: bool) -> None:
        sample, header = self._sample, layout.names
        widths = Counter(map(len, sample))
        # R's write.table gives its quoted row names no cell in the header.
        named = quoted_first and len({row[0] for row in sample}) == len(sample)
        if named and list(widths) == [len(header) + 1] and any(row[-1].strip() for row in sample):
            header = ["", *header]
        width = len(header)
        while width > 1 and not header[width - 1].strip():
            # Under a header, a few cells in a column with no name are those of rows that are too long.
            if sum(not is_blank(row[width - 1 : width]) for row in sample) > len(sample) / 2 * any(header):
                break
            width -= 1
        self.columns = column_names(header[:width], f"{self.name}, row {layout.first}")
        self._places = {name: place for place, name in enumerate(self.columns)}
        # More than the columns, where rows end with a separator.
        self._fields = min(max(width, *(each for each, _ in widths.most_common(1)), 0), MOST_COLUMNS + 1)
        self._last_is_optional = any(is_blank(row[width - 1 : width]) for row in sample)

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        cells = {name: self._cells(name) for name in names}
        return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))

    def estimated_rows(self) -> int:
        return round((self.file.size() - self._start) / self._line_bytes)

    def decimal_mark(self, column: str) -> str | None:
        cells = self._cells(column)
        if mark := mark_shown_by(cells):
            return mark
        if self._separator == ",":
            return None if any("," in cell for cell in cells) else "."
        if self._separator == ";" or any("," in cell for cell in cells):
            return self._mark_of_file
        return self._mark_of_file or ("." if any("." in cell for cell in cells) else None)

    @cached_property
    def _mark_of_file(self) -> str | None:
        return mark_shown_by(chain.from_iterable(self._sample))

    def row_number(self, row: int) -> int:
        for _, numbers in self._blocks({self.columns[0]: pl.String}, _BLOCK_BYTES):
            if row < len(numbers):
                return numbers[row]
            row -= len(numbers)
        raise IndexError(row)

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        self._check_totals(wanted)
        types = {name: self._guess(name, kind) for name, kind in wanted.items()}
        if rows is None and (whole := self._read_regular(self.file.path, types)) is not None:
            yield whole
            return
        size = _BLOCK_BYTES if rows is None else min(max(int(rows * self._line_bytes), 1 << 12), _BLOCK_BYTES)
        for frame, _ in self._blocks(types, size):
            yield frame

    def _cells(self, column: str) -> list[str]:
        place = self._places[column]
        return [row[place].strip() if place < len(row) else "" for row in self._sample]

    def _guess(self, column: str, kind: Kind) -> type[pl.DataType]:
        if kind == "key":
            return pl.String
        cells = set(self._cells(column)) - MISSING
        if kind == "label":
            return pl.Int8 if all(re.fullmatch(r"-?[0-9]{1,2}", cell) for cell in cells) else pl.Categorical
        if all(re.fullmatch(r"[-+]?[0-9]+", cell) for cell in cells):
            return pl.Int64
        return pl.Float64 if all(map(_PLAIN.fullmatch, cells)) and self.decimal_mark(column) else pl.String

    def _check_totals(self, wanted: Mapping[str, Kind]) -> None:
        if found := totals.find_totals(self._suspects, self.columns, wanted):
            with self.file.path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
                rows = enumerate(self._lenient(text), 1)
                number = next((k for k, row in rows if row == self._suspects[found[0]] and k >= self._first_row), 0)
            if number:  # otherwise these were lines of a quoted cell, in a block that began within it
                raise InputError(f"{self.name}, row {number}, {found[1]}")

    @cached_property
    def _suspects(self) -> list[Row]:
        """The rows at either end, and those of the first few blocks that have a word for totals."""
        size, length = max(1 << 15, int(8 * self._line_bytes)), self.file.size()
        count = max(_TOTALS_WITHIN // size, 2)
        if length - self._start > 2 * count * size:
            last = islice(self.file.blocks(length - count * size, size, quoted=False), 1, None)
            blocks = chain(islice(self.file.blocks(self._start, size), count), last)
        else:
            blocks = chain(self.file.blocks(self._start, size))
        texts = pl.Series([block.decode(errors="replace") for block in blocks], dtype=pl.String)
        every = range(len(texts))
        chosen = sorted({*every[:1], *texts.str.contains(totals.WORDS).arg_true()[:8], *every[-2:]})
        rows = (row for k in chosen for row in self._lenient(io.StringIO(texts[k], newline="")))
        return [row for row in rows if not is_blank(row)]

    def _blocks(self, types: Types, size: int) -> Iterator[tuple[pl.DataFrame, Sequence[int]]]:
        """Pieces, each with the numbers of its rows."""
        first = self._first_row
        text = dict.fromkeys(types, pl.String)
        for block in self.file.blocks(self._start, size, quoted=True):
            frame = self._read_regular(block, types)
            if frame is None and types != text:
                frame = self._read_regular(block, text)
            if frame is not None:
                yield frame, range(first, first + frame.height)
                first += frame.height
                continue
            places = [self._places[name] for name in types]
            cells: list[list[str | None]] = [[] for _ in places]
            numbers = []
            for number, row in self._rows(block, first):
                first = number + 1
                if not is_blank(row):
                    if len(row) != len(self.columns):
                        self._check_fields(row, number)
                    numbers.append(number)
                    for column, place in zip(cells, places, strict=True):
                        column.append(row[place] or None)
            yield pl.DataFrame(dict(zip(types, cells, strict=True)), schema=text), numbers

    def _read_regular(self, source: Path | bytes, types: Types) -> pl.DataFrame | None:
        """Polars' reading of the file or a block; None unless every row is complete and every cell fits."""
        # Polars panics on a last cell that is one quote, as in a file cut short.
        end = source[-64:] if isinstance(source, bytes) else self.file.tail(64)
        if self._padded or re.search(rb'(?:^|[\n\t;|,]) *"\s*$', end):
            return None
        # Polars would drop the mark from a block's first cell alone, and so split one key into two.
        if (source if isinstance(source, bytes) else self.file.head(self._start + 3)[-3:]).startswith(b"\xef\xbb\xbf"):
            return None
        width = len(self.columns)
        fields = {str(self._places[name]): name for name in types}
        schema: dict[str, type[pl.DataType]] = {str(place): pl.String for place in range(self._fields)}
        schema |= {field: types[name] for field, name in fields.items()}
        cells = {field: pl.col(field) for field in fields}
        marks = {f: self.decimal_mark(name) for f, name in fields.items() if types[name] == pl.Float64}
        # Polars takes 1.234 for a fraction even when told that the decimal mark is a comma.
        only_commas = set(marks.values()) == {","} and not any(b"." in block for block in self._bytes(source))
        for field, mark in marks.items():
            if mark == "," and not only_commas:
                schema[field] = pl.String
                pointless = cells[field].str.replace(".", "?", literal=True)
                cells[field] = pointless.str.replace(",", ".", literal=True).cast(pl.Float64)
        missing = {
            field: marker
            for field, name in fields.items()
            if types[name].is_numeric()
            for marker in sorted(MISSING.intersection(self._cells(name)) - {""})
        }
        # Polars skips the rest of a line once it has the columns asked for, and so misses a long row,
        # unless it is asked for a field past the end. A boolean is the cheapest to ask for.
        if self._fields > len(types):
            schema[str(self._fields)] = pl.Boolean
        spare = list(schema)[width:]
        checks = {"short": pl.col(str(width - 1)).is_null()}
        if spare:
            checks["long"] = pl.any_horizontal(pl.col(spare).is_not_null())
        try:
            frame = (
                pl.scan_csv(
                    source,
                    has_header=False,
                    skip_lines=self._header_lines if isinstance(source, Path) else 0,
                    separator=self._separator,
                    decimal_comma=only_commas,
                    null_values=missing or None,
                    schema=schema,
                    missing_columns="insert",
                    glob=False,
                )
                .select(**cells, **checks)
                .collect()
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return None
        # No rows can also mean that Polars took the first bytes for the start of a compressed stream.
        if frame.is_empty() or (spare and frame["long"].any()):
            return None
        if self._has_quotes and frame.height not in self._heights(source):
            return None
        # A missing last cell and an empty one both come as null; only the separators tell them apart.
        if frame["short"].any() and self._separators(source) != frame.height * (self._fields - 1):
            return None
        columns = frame.get_columns()[: len(fields)]
        if _has_blank_row(columns):
            return None
        return pl.DataFrame([cells.alias(name) for cells, name in zip(columns, fields.values(), strict=True)])

    def _bytes(self, source: Path | bytes) -> Iterator[bytes]:
        return iter([source]) if isinstance(source, bytes) else self.file.blocks(self._start, _SCAN_BYTES)

    def _heights(self, source: Path | bytes) -> Iterator[int | None]:
        """The numbers of rows that show that no stray quote has joined any, the one that is quicker to find first."""
        yield sum(
            int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + (not block.endswith(b"\n"))
            for block in self._bytes(source)
        )
        blocks = [source] if isinstance(source, bytes) else self.file.blocks(self._start, _BLOCK_BYTES, quoted=True)
        counts = [quoting.count_records(block, self._row_pattern) for block in blocks]
        yield None if None in counts else sum(filter(None, counts))

    def _separators(self, source: Path | bytes) -> int:
        """How many separators stand outside quotes."""
        count, inside = 0, 0
        for block in self._bytes(source):
            stretches = block.split(b'"') if b'"' in block else [block]
            count += b"".join(stretches[inside::2]).count(self._separator.encode())
            inside = (inside + len(stretches) - 1) % 2
        return count

    def _rows(self, block: bytes, number: int) -> Iterator[tuple[int, Row]]:
        lines = list(io.StringIO(quoting.without_padding(self._decode(block), self._separator), newline=""))
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=self._separator == " ", strict=True)
        starts = [0]
        try:
            for row in reader:
                yield number + len(starts) - 1, row
                starts.append(reader.line_num)
            self._check_swallowed(lines, starts, number)
        except csv.Error:
            raise InputError(
                f"{self.name}, row {number + len(starts) - 1}: a quoted cell is not closed where the cell ends. "
                'Close it, and write a quote inside it as "".'
            ) from None

    def _check_swallowed(self, lines: Sequence[str], starts: Sequence[int], first: int) -> None:
        """`starts` has the line at which each row starts, and then the next one's. `first` numbers the first row."""
        if starts[-1] < len(starts):
            return
        sizes = np.diff(starts)
        records = pl.Series(np.arange(len(sizes)).repeat(sizes))
        if (row := quoting.first_swallowing(pl.Series(lines[: starts[-1]]), records, self._row_pattern)) is not None:
            raise InputError(
                f"{self.name}, row {first + row}: a quote opens here and closes {plural(sizes[row] - 1, 'line')} "
                "further down, so rows in between would be lost in one cell. Close it where the cell ends, and write "
                'a quote inside a cell as "".'
            )

    @cached_property
    def _row_pattern(self) -> str:
        numeric = {
            place: [cell for cell in self._cells(self.columns[place]) if cell not in MISSING]
            for place in numeric_places([row[: min(len(self.columns), quoting.CELLS_JUDGED)] for row in self._sample])
        }
        return quoting.row_pattern(self._separator, len(self.columns), numeric)

    def _check_fields(self, row: Row, number: int) -> None:
        width = len(self.columns)
        counts = f"{plural(len(row), 'cell')} where the {'table' if self.notes else 'header'} has {width:,}"
        if len(row) < width:
            raise InputError(
                f"{self.name}, row {number}, column {shown(self.columns[len(row)])}: the row ends before "
                f"this column, with {counts}. Complete the row, or delete it if it is a note."
            )
        # Where the last cell may be empty, a stray separator earlier in the row looks like a trailing one.
        if not is_blank(row[width:]) or (len(row) > self._fields and self._last_is_optional):
            raise InputError(
                f"{self.name}, row {number}, column {width + 1}: the row has {counts}. "
                f"Put quotes around any cell that contains {self._separator!r}, or delete the extra cell."
            )

    def _decode(self, block: bytes) -> str:
        try:
            text = block.decode()
        except UnicodeError:
            raise not_text(self.name) from None
        if "\0" in text[:8]:
            raise not_text(self.name)
        return text


def _separator(lines: list[str]) -> str:
    """The separator that divides the most rows. A comma loses ties, as it may be a decimal mark."""
    if lines and (declared := re.fullmatch(rf"sep=([{_SEPARATORS}])\s*", lines[0])):
        return declared[1]
    unquoted = re.sub(rf'(?<![^{_SEPARATORS} \n])"[^"]*+(?:""[^"]*+)*+"', "x", "".join(lines))
    rows = [line.strip(" ") for line in unquoted.split("\n") if line.strip()]
    rows = [row for row in rows if not row.startswith("# ")] or rows
    divided = {separator: sum(separator in row for row in rows) for separator in _SEPARATORS + " "}
    best = max(_SEPARATORS, key=divided.__getitem__)
    last = rows[-5:]  # titles above need not be divided
    is_spaced = 2 * sum(best in row for row in last) < len(last) == sum(" " in row for row in last)
    return " " if is_spaced else best


def _has_blank_row(columns: Iterable[pl.Series]) -> bool:
    rows = None  # those that are blank so far
    for cells in sorted(columns, key=lambda cells: not cells.dtype.is_numeric()):
        cells = cells if rows is None else cells.gather(rows)
        if cells.dtype.is_numeric():
            is_blank = cells.is_null()
        else:
            is_blank = (cells.cast(pl.String).str.strip_chars(SPACES) == "").fill_null(True)
        if not is_blank.any():
            return False
        rows = is_blank.arg_true() if rows is None else rows.filter(is_blank)
    return True
