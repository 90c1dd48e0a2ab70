"""JSON Lines, and JSON arrays of records."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from rocpr.errors import InputError
from rocpr.files.disk import File, not_text
from rocpr.files.reader import SAMPLE_ROWS, Kind, Reader, column_names

LARGEST_ARRAY = 256 << 20
_BLOCK_BYTES = 1 << 22
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Numbers are kept as their text, to be cleaned by the same rules as a CSV file's.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode

Record = dict[str, Any]


class _Records(Reader):
    """A table whose columns are the keys of its first records."""

    def __init__(self, name: str, first: list[Record]) -> None:
        self.name = name
        self._first = first
        keys = list({key: None for record in first for key in record})
        if not keys:
            raise InputError(f"{name} is empty. It needs a record for each case.")
        self.columns = column_names(keys, name)
        self._keys = dict(zip(self.columns, keys, strict=True))

    def sample(self) -> pl.DataFrame:
        return self._frame(self._first, self.columns)

    def _frame(self, records: Sequence[Record], names: Iterable[str]) -> pl.DataFrame:
        def text(value: object) -> str | None:
            return value if value is None or isinstance(value, str) else json.dumps(value)

        try:
            return pl.DataFrame(
                pl.Series(name, [text(record.get(self._keys[name])) for record in records], pl.String) for name in names
            )
        except UnicodeError:
            raise not_text(self.name) from None


class JsonLines(_Records):
    """A text file with a JSON object on each line."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._start = 3 * (file.head(3) == _BYTE_ORDER_MARK)
        head = next(file.blocks(self._start, 1 << 20), b"")
        self._line_bytes = max(1.0, len(head) / max(1, head.count(b"\n")))
        super().__init__(file.name, list(islice(self._records(head, 1), SAMPLE_ROWS)))

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        schema = {self._keys[name]: pl.String for name in wanted}
        line = 1
        for block in self._file.blocks(self._start, _BLOCK_BYTES):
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
        return round(self._file.size() / self._line_bytes)

    def row_number(self, row: int) -> int:
        with self._file.path.open("rb") as stream:
            stream.seek(self._start)
            return next(islice((number for number, line in enumerate(stream, 1) if line.strip()), row, None))

    def _records(self, block: bytes, first: int) -> Iterator[Record]:
        for number, line in enumerate(io.BytesIO(block), first):
            if line.strip():
                yield _record(_parse(line, self._file.name, number), f"{self._file.name}, row {number}")


class JsonArray(_Records):
    """A text file that is one JSON array of objects."""

    def __init__(self, file: File) -> None:
        if file.size() > LARGEST_ARRAY:
            raise InputError(
                f"{file.name} is a JSON array of more than {LARGEST_ARRAY >> 20} MB, which is the limit. "
                "Save it as JSON Lines or Parquet."
            )
        values = _parse(file.path.read_bytes().removeprefix(_BYTE_ORDER_MARK), file.name, 1)
        self._all = [_record(value, f"{file.name}, row {number}") for number, value in enumerate(values, 1)]
        super().__init__(file.name, self._all[:SAMPLE_ROWS])

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        yield self._frame(self._all, wanted)

    def estimated_rows(self) -> int:
        return len(self._all)


def _parse(text: bytes, name: str, line: int) -> Any:
    try:
        return _decode(text.decode().rstrip())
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
