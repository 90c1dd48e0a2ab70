"""Quotes in delimited text: Spark's way of escaping them, and stray ones that swallow rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice

import numpy as np
import polars as pl

_DOUBLED = r'"[^"]*+(?:""[^"]*+)*+"'
_ESCAPED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_LINES_JUDGED = 200
CELLS_JUDGED = 40


def escapes_with_backslashes(blocks: Iterable[bytes], separator: str) -> bool:
    r"""Whether a quote within a quoted cell is written \" and not "": some line reads only so, and none only not."""
    between = re.escape(separator)
    doubled, escaped = (
        re.compile(rf"{cell}(?:{between}{cell})*+\r?".encode())
        for quoted in (_DOUBLED, _ESCAPED)
        for cell in [rf'(?:{quoted}|[^"{between}]*+)']
    )
    lines = (line for block in blocks if b"\\" in block for line in block.split(b"\n") if b'\\"' in line)
    readings = {(bool(doubled.fullmatch(line)), bool(escaped.fullmatch(line))) for line in islice(lines, _LINES_JUDGED)}
    return (False, True) in readings and (True, False) not in readings


def with_doubled_quotes(blocks: Iterable[bytes]) -> Iterator[bytes]:
    r"""Whole lines, with \" respelled as "". Before a quote, two backslashes stand for one."""

    def respelled(match: re.Match[bytes]) -> bytes:
        pairs, odd = divmod(len(match[1]), 2)
        return b"\\" * pairs + b'"' * (1 + odd)

    return (re.sub(rb'(?<!\\)(\\++)"', respelled, block) if b"\\" in block else block for block in blocks)


def without_padding(text: str, separator: str) -> str:
    """Text without the spaces that stand between its quoted cells and their separators."""
    if separator == " " or not (' "' in text or '" ' in text):
        return text
    return re.sub(rf"(?<![^{re.escape(separator)}\r\n]) *+({_DOUBLED}) *", r"\1", text)


def row_pattern(separator: str, width: int, numeric: Mapping[int, Sequence[str]]) -> str:
    """What a line starts with if, stray quotes aside, it is a row, given the first values in each `numeric` place."""
    between = f"\\x{ord(separator):02x}"
    word = rf"[^{between}a-zA-Z]*(?i:e|inf|infinity|nan?|n/a|null|none|n)[^{between}a-zA-Z]*"

    def cell(values: Sequence[str] | None) -> str:
        if values is None:
            return rf'(?:"[^"]*(?:""[^"]*)*"|[^{between}]*)'
        quoted, plain, seen = '[^"a-zA-Z]*', f"[^{between}a-zA-Z]*", set(values)
        # Single digits, such as labels, stay those that they are, unless their column is in order.
        if seen <= set("0123456789") and len(list(groupby(values))) > len(seen):
            quoted = plain = rf'[ "\r]*[01{"".join(sorted(seen))}.]?[ "\r]*'
        return rf'(?:"{quoted}"|{plain}|{word})'

    cells = (cell(numeric.get(place)) for place in range(min(width, CELLS_JUDGED)))
    return (
        "^"
        + (between + "+" * (separator == " ")).join(cells)
        + (rf"[{between}\s]*$" if width <= CELLS_JUDGED else between)
    )


def first_swallowing(lines: pl.Series, records: pl.Series, pattern: str) -> int | None:
    """The first record in which two or more lines would each be a row, given each line's record."""
    rows = records.filter(lines.str.contains(pattern))
    return next(iter(rows.filter(rows.diff() == 0)), None)


def count_records(block: bytes, pattern: str) -> int | None:
    """How many rows some lines hold if every quote opens or closes a cell; None if one may have swallowed others."""
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes[:-1] == ord("\n"))
    records = np.append(0, np.cumsum(np.flatnonzero(codes == ord('"')).searchsorted(ends) % 2 == 0))
    if records[-1] < len(ends):
        lines = pl.Series([block.decode(errors="replace").removesuffix("\n")]).str.split("\n")[0]
        if first_swallowing(lines, pl.Series(records), pattern) is not None:
            return None
    return int(records[-1]) + 1
