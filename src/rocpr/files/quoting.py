"""Quotes in delimited text: Spark's way of escaping them, and stray ones that swallow rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rocpr.files.numbers import MISSING, looks_numeric

_DOUBLED = r'"[^"]*+(?:""[^"]*+)*+"'
_ESCAPED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_LINES_JUDGED = 200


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


def are_rows(lines: Iterable[str], separator: str, widths: range, numeric: Sequence[int]) -> bool:
    """Whether two or more of the lines that quotes make into one row would each be a row without those quotes."""
    between = re.escape(separator)

    def is_row(line: str) -> bool:
        closed = re.sub(rf"(?<![^{between}]){_DOUBLED}(?={between}|$)", "0", line.rstrip("\r\n"))
        cells = [cell.strip(' "') for cell in closed.split(None if separator == " " else separator)]
        return len(cells) in widths and all(cells[place] in MISSING or looks_numeric(cells[place]) for place in numeric)

    return len(list(islice(filter(is_row, lines), 2))) == 2
