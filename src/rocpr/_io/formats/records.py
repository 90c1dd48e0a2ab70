"""JSON Lines, and JSON arrays of records."""

import io
import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice

import polars as pl

from rocpr._base.errors import InputError
from rocpr._io.disk import File, not_text
from rocpr._io.formats.json_types import JsonType, as_column, joined, type_of
from rocpr._io.reader import SAMPLE_ROWS, Kind, Reader, check_width, column_names

LARGEST_ARRAY = 256 << 20
_BLOCK_BYTES = 1 << 22
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Numbers are kept as their text, to be cleaned by the same rules as a CSV file's.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_STRING_OR_CONSTANT = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|NaN|Infinity')
_OPENING = re.compile(r"\s*\[\s*(?P<end>\]\s*\Z)?")
_BETWEEN = re.compile(r"\s*(?:,\s*|(?P<end>\]\s*\Z))")

Record = dict[str, object]


class _Records(Reader):
    """A table whose columns are the keys of its first records."""

    def __init__(self, name: str, first: list[Record]) -> None:
        self.name = name
        self._first = first
        keys = list({key: None for record in first for key in record})
        if not keys:
            raise InputError(f"{name} is empty. It needs a record for each case.")
        _check_keys(keys, name)
        self.columns = column_names(keys, name)
        self._keys = dict(zip(self.columns, keys, strict=True))

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        return self._frame(self._first, names)

    def stored(self, rows: int, *, flat: bool) -> Iterator[pl.DataFrame]:
        for texts in self._in_lists(rows):
            records = list(map(json.loads, texts))
            try:
                columns = [as_column(key, records, kind, flat) for key, kind in self._types.items()]
            except UnicodeError:
                raise not_text(self.name) from None
            yield pl.DataFrame(columns)

    def stored_schema(self, *, flat: bool) -> Mapping[str, pl.DataType]:
        return {key: as_column(key, [], kind, flat).dtype for key, kind in self._types.items()}

    def records(self, rows: int) -> Iterator[pl.DataFrame]:
        return (pl.Series("", list(map(_strict, texts)), pl.String).to_frame() for texts in self._in_lists(rows))

    @abstractmethod
    def _texts(self) -> Iterator[str]:
        """Each record as it was written."""

    def _in_lists(self, rows: int) -> Iterator[list[str]]:
        texts = self._texts()
        return iter(lambda: list(islice(texts, rows)), [])

    @cached_property
    def _types(self) -> dict[str, JsonType]:
        """The type of every key, however late it first appears."""
        types: dict[str, JsonType] = {}
        for number, text in enumerate(self._texts()):
            try:
                for key, value in json.loads(text).items():
                    types[key] = joined(types.get(key), type_of(value))
            except (ValueError, RecursionError, AttributeError):
                raise InputError(
                    f"{self.name}, row {self.row_number(number)}: this record is not valid JSON, is nested too "
                    "deeply, or has a number of thousands of digits. Correct it."
                ) from None
            check_width(self.name, len(types))
        _check_keys(types, self.name)
        return types

    def _frame(self, records: Sequence[Record], names: Iterable[str]) -> pl.DataFrame:
        def text(value: object) -> str | None:
            return value if value is None or isinstance(value, str) else json.dumps(value)

        try:
            cells = {name: [text(record.get(self._keys[name])) for record in records] for name in names}
            return pl.DataFrame([pl.Series(name, own, pl.String) for name, own in cells.items()])
        except UnicodeError:
            raise not_text(self.name) from None


class JsonLines(_Records):
    """A text file with a JSON object on each line."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._start = 3 * (file.head(3) == _BYTE_ORDER_MARK)
        head = next(file.blocks(self._start, 1 << 20), b"")
        self._line_bytes = max(1.0, len(head) / max(1, head.count(b"\n")))
        super().__init__(file.name, list(islice(self._records(head, 1), SAMPLE_ROWS)))

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        schema = {self._keys[name]: pl.String for name in wanted}
        line = 1
        for block in self.file.blocks(self._start, _BLOCK_BYTES):
            frame = None
            lines = block.count(b"\n")
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_ndjson(block, schema=schema)
                frame.columns = list(wanted)
            # Python's parser also takes the NaN that Python writes, and can say which line is at fault.
            if frame is None or frame.height != lines + (not block.endswith(b"\n")):
                frame = self._frame(list(self._records(block, line)), wanted)
            yield frame
            line += lines

    def estimated_rows(self) -> int:
        return round(self.file.size() / self._line_bytes)

    def row_number(self, row: int) -> int:
        with self.file.path.open("rb") as stream:
            stream.seek(self._start)
            return next(islice((number for number, line in enumerate(stream, 1) if line.strip()), row, None))

    def _texts(self) -> Iterator[str]:
        lines = (line.strip() for block in self.file.blocks(self._start, _BLOCK_BYTES) for line in block.split(b"\n"))
        try:
            yield from (line.decode() for line in lines if line)
        except UnicodeError:
            raise not_text(self.name) from None

    def _records(self, block: bytes, first: int) -> Iterator[Record]:
        for number, line in enumerate(io.BytesIO(block), first):
            if line.strip():
                yield _record(_parse(line, self.file.name, number), f"{self.file.name}, row {number}")


class JsonArray(_Records):
    """A text file that is one JSON array of objects."""

    def __init__(self, file: File) -> None:
        if file.size() > LARGEST_ARRAY:
            raise InputError(
                f"{file.name} is a JSON array of more than {LARGEST_ARRAY >> 20} MB, which is the limit. "
                "Save it as JSON Lines or Parquet."
            )
        self.file = file
        first = list(islice(self._records(), SAMPLE_ROWS))
        self._record_bytes = sum(len(text) + 1 for _, text in first) / max(len(first), 1)
        super().__init__(file.name, [record for record, _ in first])

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        records, step = (record for record, _ in self._records()), max(int(_BLOCK_BYTES / self._record_bytes), 1)
        return (self._frame(some, wanted) for some in iter(lambda: list(islice(records, step)), []))

    def estimated_rows(self) -> int:
        is_whole = len(self._first) < SAMPLE_ROWS
        return len(self._first) if is_whole else round(self.file.size() / self._record_bytes)

    def _texts(self) -> Iterator[str]:
        return (re.sub(r"\n\s*", " ", text) for _, text in self._records())

    def _records(self) -> Iterator[tuple[Record, str]]:
        """Each record and its text, one at a time, since as objects they take many times the file's size."""
        with _as_json(self.file.name, 1):
            text, number = self.file.path.read_text("utf-8-sig"), 0
            mark = _OPENING.match(text)
            while mark and not mark["end"]:
                value, end = _DECODER.raw_decode(text, mark.end())
                yield _record(value, f"{self.file.name}, row {(number := number + 1)}"), text[mark.end() : end]
                if not (mark := _BETWEEN.match(text, end)):
                    raise json.JSONDecodeError("Expecting a comma, or the array's end and nothing more", text, end)


def _check_keys(keys: Iterable[str], name: str) -> None:
    with _as_json(name, 1):
        "".join(keys).encode()  # JSON can spell half of a character


def _strict(text: str) -> str:
    """A record without the NaN and Infinity that Python writes, and that JSON lacks."""
    if "NaN" not in text and "Infinity" not in text:
        return text
    return _STRING_OR_CONSTANT.sub(lambda found: {"NaN": "null", "Infinity": "1e999"}.get(found[0], found[0]), text)


def _parse(text: bytes, name: str, line: int) -> object:
    with _as_json(name, line):
        return _DECODER.decode(text.decode().rstrip())


@contextmanager
def _as_json(name: str, line: int) -> Iterator[None]:
    """Explain what is wrong with text that starts at this line."""
    try:
        yield
    except UnicodeError:
        raise not_text(name) from None
    except RecursionError:
        raise InputError(f"{name}, row {line}: the JSON is nested too deeply. Use flat records.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, row {line + error.lineno - 1}, character {error.colno}: this is not valid JSON "
            f"({error.msg}). Give one whole record on each line, or one array of records."
        ) from None


def _record(value: object, where: str) -> Record:
    if not isinstance(value, dict):
        raise InputError(f'{where}: this is not a record. Write each case like {{"y": 1, "p": 0.9}}.')
    return value
