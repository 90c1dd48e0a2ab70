"""CSV and its relatives.

Polars reads the wanted columns straight into the types that the first rows suggest. If that fails, the file
is taken in blocks, and each block gets the first of these that works: the same typed read, Polars reading the
cells as text, or Python's slower `csv` module, which can skip blank rows and say which row is ragged.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import polars as pl

from rocpr.errors import InputError, plural
from rocpr.files.disk import LONGEST_LINE, File, not_text
from rocpr.files.layout import CLOSING_ROWS, SPACES, Row, find_header, find_totals, is_blank
from rocpr.files.numbers import MISSING, mark_shown_by
from rocpr.files.reader import MOST_COLUMNS, SAMPLE_ROWS, Kind, Reader, check_width, column_names, shown

_SAMPLE_BYTES = 1 << 17
_BLOCK_BYTES = 1 << 22
_SEPARATORS = "\t;|,"
_PLAIN = re.compile(r"[-+]?(?:[0-9]*[.,]?[0-9]*(?:e[-+]?[0-9]+)?|inf)", re.I)

Types = Mapping[str, type[pl.DataType]]


class Delimited(Reader):
    """A text file with a header row and a separator between cells."""

    def __init__(self, file: File) -> None:
        self.name = file.name
        self._file = file
        self.mapped_bytes = file.size()
        csv.field_size_limit(max(csv.field_size_limit(), 4 * LONGEST_LINE))
        size = _SAMPLE_BYTES
        while (head := next(file.blocks(0, size, quoted=True), b"")).count(b"\n") < 20:
            if size >= min(file.size(), LONGEST_LINE // 4):
                break
            size *= 4
        text = self._decode(head).removeprefix("\ufeff")
        lines = list(islice(io.StringIO(text, newline=""), 200))
        check_width(self.name, 1 + max((line.count(s) for line in lines[:3] for s in _SEPARATORS), default=0))
        self._separator = _separator(lines)
        # Polars takes a quote that follows a space for part of the cell.
        self._padded = self._separator == " " or self._separator + ' "' in text
        rows: list[Row] = []
        ends = []
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=self._separator, skipinitialspace=self._padded)
        for row in islice(reader, SAMPLE_ROWS):
            check_width(self.name, len(row))
            rows.append([] if not rows and re.match("sep=.$", text[:5]) else row)
            ends.append(reader.line_num)
        header = find_header(rows, self.name)
        self._header_lines, self._first_row = ends[header], header + 2
        above = list(islice(io.StringIO(text, newline=""), self._header_lines))
        self._start = len("".join(above).encode()) + 3 * head.startswith(b"\xef\xbb\xbf")
        self._line_bytes = max(1.0, (len(head) - self._start) / max(1, head.count(b"\n") - len(above)))
        self._sample = [row for row in rows[header + 1 :] if not is_blank(row)]
        self._set_columns(rows[header], quoted_first=head[self._start :].startswith(b'"'))

    def _set_columns(self, header: Row, *, quoted_first: bool) -> None:
        sample = self._sample
        widths = Counter(map(len, sample))
        # R's write.table gives its quoted row names no cell in the header.
        named = quoted_first and len({row[0] for row in sample}) == len(sample)
        if named and list(widths) == [len(header) + 1] and any(row[-1].strip() for row in sample):
            header = ["", *header]
        width = len(header)
        while width > 1 and not header[width - 1].strip():
            if 2 * sum(not is_blank(row[width - 1 : width]) for row in sample) > len(sample):
                break
            width -= 1
        self.columns = column_names(header[:width], f"{self.name}, row {self._first_row - 1}")
        self._places = {name: place for place, name in enumerate(self.columns)}
        # More than the columns, where rows end with a separator.
        self._fields = min(max(width, *(each for each, _ in widths.most_common(1)), 0), MOST_COLUMNS)
        self._last_is_optional = any(is_blank(row[width - 1 : width]) for row in sample)

    def sample(self) -> pl.DataFrame:
        cells = {name: self._cells(name) for name in self.columns}
        return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))

    def estimated_rows(self) -> int:
        return round((self._file.size() - self._start) / self._line_bytes)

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
        if rows is None and (whole := self._read_regular(self._file.path, types)) is not None:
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
        start = max(self._start, self._file.size() - (1 << 13) - int(8 * self._line_bytes))
        lines = b"".join(self._file.blocks(start, _BLOCK_BYTES)).decode(errors="replace")
        reader = csv.reader(io.StringIO(lines, newline=""), delimiter=self._separator)
        rows = [row for row in islice(reader, start > self._start, None) if not is_blank(row)]
        if start > self._start:
            rows = self._sample[: max(1, self.estimated_rows() - 2 * len(rows))] + rows
        if found := find_totals(rows, self.columns, wanted):
            index, problem = found
            if index:
                blocks = self._blocks({self.columns[0]: pl.String}, _BLOCK_BYTES, strict=False)
                last = [number for _, numbers in blocks for number in numbers[-CLOSING_ROWS:]]
            number = last[max(index - len(rows), -len(last))] if index else self.row_number(0)
            raise InputError(f"{self.name}, row {number}, {problem}")

    def _blocks(self, types: Types, size: int, *, strict: bool = True) -> Iterator[tuple[pl.DataFrame, Sequence[int]]]:
        """Pieces, each with the numbers of its rows."""
        first = self._first_row
        text = dict.fromkeys(types, pl.String)
        for block in self._file.blocks(self._start, size, quoted=True):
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
                    if strict and (len(row) != len(self.columns)):
                        self._check_fields(row, number)
                    numbers.append(number)
                    for column, place in zip(cells, places, strict=True):
                        column.append(row[place] or None)
            yield pl.DataFrame(dict(zip(types, cells, strict=True)), schema=text), numbers

    def _read_regular(self, source: Path | bytes, types: Types) -> pl.DataFrame | None:
        """Polars' reading of the file or a block; None unless every row is complete and every cell fits."""
        # Polars panics on a last cell that is one quote, as in a file cut short.
        end = source[-64:] if isinstance(source, bytes) else self._file.tail(64)
        if self._padded or re.search(rb'(?:^|[\n\t;|,]) *"\s*$', end):
            return None
        # Polars would drop the mark from a block's first cell alone, and so split one key into two.
        if isinstance(source, bytes) and source.startswith(b"\xef\xbb\xbf"):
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
        # A missing last cell and an empty one both come as null; only the separators tell them apart.
        if frame["short"].any() and self._separators(source) != frame.height * (self._fields - 1):
            return None
        if _has_blank_row(frame.select(*fields)):
            return None
        return pl.DataFrame([frame[field].alias(name) for field, name in fields.items()])

    def _bytes(self, source: Path | bytes) -> Iterator[bytes]:
        return iter([source]) if isinstance(source, bytes) else self._file.blocks(self._start, 1 << 18)

    def _separators(self, source: Path | bytes) -> int:
        """How many separators stand outside quotes."""
        count, inside = 0, 0
        for block in self._bytes(source):
            stretches = block.split(b'"') if b'"' in block else [block]
            count += b"".join(stretches[inside::2]).count(self._separator.encode())
            inside = (inside + len(stretches) - 1) % 2
        return count

    def _rows(self, block: bytes, number: int) -> Iterator[tuple[int, Row]]:
        separator = self._separator
        text = self._decode(block)
        if separator != " ":
            text = re.sub(rf'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text)
        padded = self._padded or separator + ' "' in text
        try:
            for row in csv.reader(
                io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded, strict=True
            ):
                yield number, row
                number += 1
        except csv.Error:
            raise InputError(
                f"{self.name}, row {number}: a quoted cell is not closed where the cell ends. "
                'Close it, and write a quote inside it as "".'
            ) from None

    def _check_fields(self, row: Row, number: int) -> None:
        width = len(self.columns)
        counts = f"{plural(len(row), 'cell')} where the header has {width:,}"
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
    unquoted = re.sub(r'"[^"]*"', "x", "".join(lines))
    rows = [line.strip(" ") for line in unquoted.splitlines() if line.strip()]
    divided = {separator: sum(separator in row for row in rows) for separator in _SEPARATORS + " "}
    best = max(_SEPARATORS, key=divided.__getitem__)
    return " " if 2 * divided[best] < len(rows) == divided[" "] else best


def _has_blank_row(frame: pl.DataFrame) -> bool:
    for name in sorted(frame.columns, key=lambda name: not frame.schema[name].is_numeric()):
        cells = frame[name]
        if cells.dtype.is_numeric():
            if not cells.has_nulls():
                return False
            frame = frame.filter(cells.is_null())
        else:
            frame = frame.filter((cells.cast(pl.String).str.strip_chars(SPACES) == "").fill_null(True))
    return not frame.is_empty()
