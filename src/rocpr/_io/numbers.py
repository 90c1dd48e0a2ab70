"""Numbers as people and programs spell them."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from rocpr._base.errors import InputError
from rocpr._io.reader import shown

MISSING = frozenset(("", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "\\N"))

Refuse = Callable[[int, str], InputError]
"""Makes the error for a problem at a 0-based row of the cells in hand."""

_GAP = "[ \u00a0\u202f\u2009'\u2019]"
_LOOKS_NUMERIC = re.compile(rf"[-+\u2212]?(?:[.,]?\d(?:[\d.,]|{_GAP})*(?:e[-+]?\d+)?\s*%?|inf(?:inity)?)", re.I)
_EITHER_MARK = r"^[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*%?$"


def _pattern(mark: str) -> str:
    """Numbers with this decimal mark, whose thousands may be set off with the other one."""
    group = "," if mark == "." else r"\."
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}|{_GAP})[0-9]{{3}})+)"
    return rf"^[-+\u2212]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+|\s*%)?$"


def looks_numeric(cell: str) -> bool:
    """Whether a trimmed cell is a number under some convention."""
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def mark_shown_by(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that can be read in only one way.

    >>> mark_shown_by(["12", "1,234", "0,5"]), mark_shown_by(["1,234,567"]), mark_shown_by(["1.234"])
    (',', '.', None)
    """
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if re.match(_pattern(mark), cell.strip())]
            if len(marks) == 1:
                return marks[0]
    return None


def is_missing(cells: pl.Series) -> pl.Series:
    """Which trimmed cells say that there is no value."""
    return cells.is_in(list(MISSING)).fill_null(True)


def as_booleans(cells: pl.Series) -> pl.Series | None:
    """Trimmed cells as booleans, if all that are not null spell true or false."""
    for part in (cells.drop_nulls().head(1), cells):
        lower = part.str.to_lowercase()
        if not lower.is_in(["true", "false"]).all():
            return None
    return lower == "true"


class Numbers:
    """Reads the numbers of one column of one file, keeping to one decimal mark throughout."""

    def __init__(self, mark: str | None) -> None:
        self.mark = mark
        self.percentages = False

    def read(self, cells: pl.Series, refuse: Refuse) -> pl.Series:
        """Whole numbers as 64-bit integers, others as Float64, true and false as booleans."""
        plain = _cast(cells) if self.mark == "." and not self.percentages else None
        # A NaN must not turn whole numbers into floats.
        if plain is not None and not (plain.dtype.is_float() and plain.is_nan().any()):
            return plain
        cells = cells.str.strip_chars()
        cells = cells.set(is_missing(cells) | (cells == "None"), None)
        if (booleans := as_booleans(cells)) is not None:
            return booleans
        self._learn_mark(cells, refuse)
        if not self.percentages and (plain := self._plain(cells)) is not None:
            return plain
        return self._formatted(cells, refuse)

    def _learn_mark(self, cells: pl.Series, refuse: Refuse) -> None:
        if self.mark is not None:
            return
        doubtful = cells.str.contains(_EITHER_MARK)
        self.mark = mark_shown_by(cells.filter(~doubtful & cells.str.contains("[.,]")))
        if self.mark is None and doubtful.any():
            row = doubtful.arg_true()[0]
            raise refuse(
                row,
                f"{shown(cells[row])} could have a decimal mark or a thousands separator, and nothing in "
                "the file says which. Save it with commas between cells, decimal points and no "
                "thousands separators.",
            )

    def _plain(self, cells: pl.Series) -> pl.Series | None:
        if self.mark != ",":
            return _cast(cells)
        if cells.str.contains(".", literal=True).any():
            return None
        return _cast(cells.str.replace(",", ".", literal=True))

    def _formatted(self, cells: pl.Series, refuse: Refuse) -> pl.Series:
        mark = self.mark or "."
        bad = ~(cells.str.contains(_pattern(mark)) | cells.str.contains(r"(?i)^[-+]?(inf|infinity|nan)$"))
        if bad.any():
            row = bad.arg_true()[0]
            raise refuse(row, self._problem(cells[row]))
        percent = cells.str.ends_with("%")
        # Moving the point in the text makes 12.3% the very same double as 0.123, which division does not.
        spellings = {"," if mark == "." else ".": "", mark: ".", "\u2212": "-", "%": "e-2"}
        values = _cast(cells.str.replace_all(rf"\s|{_GAP}", "").str.replace_many(spellings))
        assert values is not None
        self.percentages |= bool(percent.any())
        if self.percentages and (bare := ~percent & (values.abs() > 1) & values.is_finite()).any():
            row = bare.arg_true()[0]
            raise refuse(
                row,
                f"{shown(cells[row])} has no % sign, though other cells of the column do. "
                "Write them all in the same way.",
            )
        return values

    def _problem(self, cell: str) -> str:
        if self.mark and mark_shown_by([cell]):
            usual = "point" if self.mark == "." else "comma"
            return f"{shown(cell)} is among numbers with a decimal {usual}. Write them all in the same way."
        return spreadsheet_error(cell) or (
            f"{shown(cell)} is not a number. Correct it, leave the cell empty if the value is missing, "
            "or delete the row if it holds units, totals or a note."
        )


SPREADSHEET_ERROR = (
    r"^(?:#(?:(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|UNKNOWN|BUSY|PYTHON|ERROR)!|NAME\?"
    r"|GETTING_DATA|#{2,})|Err:\d+|=[A-Za-z(].*)$"
)


def spreadsheet_error(cell: str) -> str | None:
    """What is wrong with a cell that a spreadsheet failed to compute, or None for any other."""
    if not re.match(SPREADSHEET_ERROR, cell):
        return None
    if cell.startswith("="):
        return (
            f"the formula {shown(cell)} has no stored value. "
            "Open the file in a spreadsheet program, recalculate it and save it."
        )
    return f"{shown(cell)} is a spreadsheet error. Correct the formula, or empty the cell."


def _cast(cells: pl.Series) -> pl.Series | None:
    """The first type that holds every cell, or None."""
    first = cells.drop_nulls().head(100)
    for dtype in (pl.Int64, pl.UInt64, pl.Float64):
        if not first.cast(dtype, strict=False).has_nulls():
            values = cells.cast(dtype, strict=False)
            if values.null_count() == cells.null_count():
                return values
    return None
