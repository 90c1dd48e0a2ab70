"""Where the table is among the rows that a person typed: its header, and rows that are not data."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from rocpr.errors import InputError
from rocpr.files.numbers import MISSING, looks_numeric
from rocpr.files.reader import shown

Row = list[str]

_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?totals?(?: \(.*\))?:?|gesamt|summe|totaal|totale|合計|合计", re.I)
_STATISTIC = re.compile(r"(?:sum|mean|average|avg|median):?", re.I)
_ROWS_SEARCHED = 200
CLOSING_ROWS = 3
SPACES = " \t\r\n\u00a0\u3000"


def is_blank(row: Row) -> bool:
    """Whether a row has nothing but separators and spaces."""
    return not "".join(row).strip(SPACES)


def find_header(rows: Sequence[Row], name: str) -> int:
    """The index of the header: the fullest row above the first row of data."""
    trimmed = {
        index: [cell.strip() for cell in row] for index, row in enumerate(rows[:_ROWS_SEARCHED]) if not is_blank(row)
    }
    if not trimmed:
        raise InputError(f"{name} is empty. It needs a header row, and a row for each case.")
    filled = {index: _filled(row) for index, row in trimmed.items()}
    usual = sorted(filled.values())[len(filled) // 2]
    wide = [index for index in trimmed if 2 * filled[index] > usual] or list(trimmed)
    data = _first_data_row({index: trimmed[index] for index in wide})
    above = [index for index in wide if index < data] or wide[:1]
    most = max(filled[index] for index in above)
    fullest = [index for index in above if filled[index] == most]
    # Notes end at a blank row or are marked with #, while a units row follows its header directly.
    plain = {index for index, row in trimmed.items() if not row[0].startswith("#")}
    starts = [index for index in fullest if index in plain and index - 1 not in plain]
    header = max((each for each in starts if not any(map(looks_numeric, trimmed[each]))), default=fullest[0])
    names = [cell for cell in trimmed[header] if cell]
    if all(map(looks_numeric, names)) and names != [str(place) for place in range(len(names))]:
        raise InputError(
            f"{name}, row {header + 1}: this row holds numbers where the column names should be. "
            "Add a header row above it."
        )
    return header


def _filled(row: Row) -> int:
    count = sum(cell not in MISSING for cell in row)
    # R and pandas leave the first cell of a header empty, above the row names.
    return count + (not row[0] and len(row) > 1 and bool(row[1]))


def _first_data_row(rows: dict[int, Row]) -> int:
    """The first row with no words in the columns that mostly hold numbers."""
    numeric = [
        place
        for place, cells in enumerate(zip_longest(*list(rows.values())[-20:], fillvalue=""))
        if 2 * sum(map(looks_numeric, cells)) >= max(1, sum(cell not in MISSING for cell in cells))
    ]
    for index, row in rows.items():
        cells = [row[place] for place in numeric if place < len(row) and row[place] not in MISSING]
        if cells and all(map(looks_numeric, cells)):
            return index
    return 0


def find_totals(rows: Sequence[Row], columns: Sequence[str], wanted: Collection[str]) -> tuple[int, str] | None:
    """A totals row at either end of `rows`, which are a table's first and last: its index and the problem.

    Its other cells may well be numbers, so nothing else would notice it.
    """
    ends = sorted({0, *range(len(rows))[-CLOSING_ROWS:]}) if rows else []
    for index in ends:
        for place, (column, cell) in enumerate(zip(columns, map(str.strip, rows[index]), strict=False)):
            if _TOTAL.fullmatch(cell) or (column not in wanted and _STATISTIC.fullmatch(cell)):
                alike = sum(len(row) > place and row[place].strip() == cell for row in rows)
                if alike == 1:
                    return index, (
                        f"column {shown(column)}: {shown(cell)} marks a row of totals, which would be "
                        "counted as one more case. Delete the row, or reword the cell if it is a case."
                    )
    return None
