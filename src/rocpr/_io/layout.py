"""Where the table is among the rows of a text file or a sheet, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import Literal, NamedTuple

from rocpr._base.errors import InputError, option
from rocpr._io.numbers import MISSING, looks_numeric

Row = list[str]
_Vote = Literal["name", "odd", "number", "text", None]
"""What a cell of the first row suggests: a name, an unlikely value, a likely number or text, or nothing."""

SPACES = " \t\r\n\u00a0\u3000"
NO_HEADER = "there is no header, so every row is a case, and the columns are called 'column 1' and so on"
_TYPICAL_ROWS = 20


class Layout(NamedTuple):
    """A table's header, and the index of the first row after it."""

    names: Row
    """Empty cells where the table has no header."""
    first: int
    notes: tuple[str, ...] = ()


def is_blank(row: Row) -> bool:
    """Whether a row has nothing but separators and spaces."""
    return not "".join(row).strip(SPACES)


def numeric_places(rows: Sequence[Row]) -> list[int]:
    """The columns that mostly hold numbers, going by the last of these rows."""
    columns = zip_longest(*([cell.strip() for cell in row] for row in rows[-_TYPICAL_ROWS:]), fillvalue="")
    return [
        place
        for place, cells in enumerate(columns)
        if 2 * sum(map(looks_numeric, cells)) >= max(1, sum(cell not in MISSING for cell in cells))
    ]


def find_layout(rows: Sequence[Row], name: str, has_header: bool | None) -> Layout:
    """The layout of a table that begins with these rows. `has_header` is the user's word, if any."""
    trimmed = {index: [cell.strip() for cell in row] for index, row in enumerate(rows) if not is_blank(row)}
    if not trimmed:
        raise InputError(f"{name} is empty. It needs a row for each case.")
    numeric = numeric_places([row for row in trimmed.values() if not row[0].startswith("# ")])
    comments = {index for index, row in trimmed.items() if row[0].startswith("#") and not _has_numbers(row, numeric)}
    plain = {index: row for index, row in trimmed.items() if index not in comments} or trimmed
    last = list(plain.values())[::-1][:_TYPICAL_ROWS]
    typical = [row for row in last if _has_numbers(row, numeric)] or last
    width = Counter(map(len, typical)).most_common(1)[0][0]
    top = _top_row(plain, numeric, width, median_high(map(_filled, typical)))
    # Without a header, any row of several cells may be a case that lacks values, so none is taken for a title.
    first = min(index for index, row in plain.items() if len(row) > 1 or index == top)
    above = max((index for index in comments if index < first), default=None)
    remarked = None if above is None else _names_in_comment(trimmed[above], width)

    if has_header is None or (has_header and remarked):
        is_case = _is_case(plain[top], [row for index, row in plain.items() if index > top], numeric)
        if is_case is None and not has_header:
            raise InputError(
                f"{name}, row {top + 1}: this row could hold the columns' names, or be the first case. "
                f"Say which with {option('header', True)} or {option('header', False)}."
            )
        if is_case and remarked:
            return Layout(remarked, first)
        has_header = not is_case
    if has_header:  # numbers that repeat tell no columns apart, so those go by their places
        return Layout([""] * len(rows[top]) if _numberings(plain[top]) > 1 else rows[top], top + 1)
    return Layout([""] * width, first, (NO_HEADER,))


def _top_row(rows: dict[int, Row], numeric: Sequence[int], width: int, usual: int) -> int:
    """The fullest row above the first that has its numbers, or else that first one. `usual` cells are filled."""
    filled = {index: min(_filled(row), width) for index, row in rows.items()}
    wide = [index for index in rows if 2 * filled[index] > usual] or list(rows)
    data = next((index for index in wide if _has_numbers(rows[index], numeric)), 0)
    above = [index for index in wide if index < data] or wide[:1]
    most = max(filled[index] for index in above)
    fullest = [index for index in above if filled[index] == most]
    # Notes end at a blank row, while a units row follows its header directly.
    starts = [index for index in fullest if index - 1 not in rows and all(map(_is_name, _at(rows[index], numeric)))]
    return max((index for index in starts if not any(map(looks_numeric, rows[index]))), default=fullest[0])


def _filled(row: Row) -> int:
    count = sum(cell not in MISSING for cell in row)
    # R and pandas leave the first cell of a header empty, above the row names.
    return count + (not row[0] and len(row) > 1 and bool(row[1]))


def _at(row: Row, places: Sequence[int]) -> Row:
    return [row[place] for place in places if place < len(row) and row[place]]


def _has_numbers(row: Row, numeric: Sequence[int]) -> bool:
    cells = [cell for cell in _at(row, numeric) if cell not in MISSING]
    return bool(cells) and all(map(looks_numeric, cells))


def _is_name(cell: str) -> bool:
    return cell not in MISSING and cell not in ("None", "?", "-") and not looks_numeric(cell)


def _names_in_comment(comment: Row, width: int) -> Row | None:
    """The names in a header that starts with #, as NumPy writes it, if there is one for each column."""
    words = re.split(r"[\s,;]+", " ".join(comment).lstrip("# ").rstrip())
    if len(words) == width and (len(comment) != width or comment[0] == "#"):
        return words
    return [re.sub(r"^# (?=\S+$)", "", comment[0]), *comment[1:]] if len(comment) == width else None


def _is_case(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> bool | None:
    """Whether a table's top row is like those below it, or None if it is in some cells and not in others."""
    if not below:
        return any(map(looks_numeric, row))
    places = set(numeric)
    columns = zip_longest(*below, fillvalue="")
    votes = Counter(
        (_among_numbers if place in places else _among_text)(cell, cells)
        for place, (cell, cells) in enumerate(zip(row, columns, strict=False))
        if cell
    )
    if votes["name"]:
        return None if votes["number"] or votes["text"] > 1 else False
    alike, names = votes["number"] + votes["text"], [cell for cell in row if cell]
    if _numberings(row) > 1:
        return None if row[0] else False
    if len(set(names)) < len(names) and alike:
        return True
    if _numberings(row):
        return False if not alike or not row[0] or (votes["odd"] and len(names) > 2) else None
    if alike:
        return True if alike >= 2 * votes["odd"] else None
    return None if len(_at(row, numeric)) == 1 else False


def _numberings(row: Row) -> int:
    """How often a row counts up from 0, if it does nothing else. So pandas names the columns of each unnamed frame."""
    names = [cell for cell in row if cell]
    counts_up = all(cell in ("0", str(int(last) + 1)) for last, cell in pairwise(["-1", *names]))
    return names.count("0") * counts_up


def _among_numbers(cell: str, below: Sequence[str]) -> _Vote:
    if _is_name(cell):
        return "name"
    if not _is_whole(cell):
        return "number" if looks_numeric(cell) else "text"
    numbers = list(filter(looks_numeric, below))
    if all(map(_is_whole, numbers)):
        return "number" if len(cell.lstrip("-")) in {len(each.lstrip("-")) for each in numbers} else "odd"
    return None if cell in numbers else "odd"


def _is_whole(cell: str) -> bool:
    return cell.lstrip("+-").isdecimal()


def _among_text(cell: str, below: Sequence[str]) -> _Vote:
    def shape(text: str) -> str:
        return re.sub(r"\d+", "0", text)

    distinct = set(below) - {""}
    if cell in distinct or (re.search(r"\d", cell) and shape(cell) in map(shape, distinct)):
        return "text"
    return "odd" if 0 < 2 * len(distinct) <= len(below) else None
