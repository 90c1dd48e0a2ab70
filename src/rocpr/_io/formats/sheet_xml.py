"""What a sheet's XML says that its values do not: its extent, failed and uncomputed formulas, and totals."""

import re
from collections.abc import Mapping
from typing import IO
from xml.parsers import expat

from rocpr._base.errors import InputError

MOST_CELLS = 20_000_000

_LONGEST_TEXT = 10_000
_OVER_ONE_COLUMN = re.compile(
    r"(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|COUNTA?|MIN|MAX)\((?:\d+, ?)*\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)", re.I
)

Cells = dict[int, dict[int, str]]
"""Text by 0-based column, and then by 0-based row."""


def position(address: str) -> tuple[int, int]:
    """The 0-based row and column of a cell.

    >>> position("AB7")
    (6, 27)
    """
    letters = address.rstrip("0123456789")
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise ValueError(f"{address[:20]!r} is no cell's address")
    place = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))
    return int(address[len(letters) :]) - 1, place - 1


class SheetXml:
    """One pass over a sheet. `where` is what a message calls it.

    Programs that cannot compute their formulas store 0 for each, and mark the workbook `to_recalculate`.
    """

    def __init__(self, stream: IO[bytes], where: str, to_recalculate: bool) -> None:
        self.failures: Cells = {}
        """A cell's error, or its formula if that has no stored value."""
        self.totals: Cells = {}
        """Formulas that sum up their own column."""
        self._zeros: Cells = {}
        self._where, self._is_computed = where, not to_recalculate
        self._row = self._place = -1
        self._height = self._width = 0
        self._places: dict[str, int] = {}
        self._type: str | None = None
        self._texts: dict[str, str] = {}
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._parser.ParseFile(stream)
        for place, cells in {} if self._is_computed else self._zeros.items():
            self.failures.setdefault(place, {}).update(cells)

    def _refuse_doctype(self, *declaration: object) -> None:
        raise ValueError("a sheet declares a document type")

    def _start(self, name: str, attributes: Mapping[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self._move_to(attributes.get("r"))
            self._type = attributes.get("t")
        elif name in ("v", "f", "is"):
            if self._row >= self._height or self._place >= self._width:
                self._grow()
            if name == "f" or (name == "v" and (self._texts or self._type == "e")):
                self._listen(name)
        elif name == "row":
            self._row, self._place = int(attributes.get("r", self._row + 2)) - 1, -1

    def _move_to(self, address: str | None) -> None:
        if address is None:  # a cell need not say where it is
            self._place += 1
            return
        if (letters := address.rstrip("0123456789")) not in self._places:
            self._places[letters] = position(address)[1]
        self._row, self._place = int(address[len(letters) :]) - 1, self._places[letters]

    def _grow(self) -> None:
        self._height, self._width = max(self._height, self._row + 1), max(self._width, self._place + 1)
        if self._height * self._width > MOST_CELLS:
            raise InputError(
                f"{self._where} spans more than {MOST_CELLS:,} cells, which is the limit. "
                "Delete any cells far outside the table, or save it as CSV."
            )

    def _listen(self, name: str) -> None:
        """Text and closing tags matter only within a formula's or an error's cell, and would slow all others."""

        def hear(text: str) -> None:
            self._texts[name] = (self._texts[name] + text)[:_LONGEST_TEXT]

        self._texts[name] = ""
        self._parser.CharacterDataHandler, self._parser.EndElementHandler = hear, self._end

    def _end(self, name: str) -> None:
        self._parser.CharacterDataHandler = None
        if name.rpartition(":")[2] != "c":
            return
        formula, value = (self._texts.get(each, "").strip() for each in "fv")
        self._texts, self._parser.EndElementHandler = {}, None
        if min(self._row, self._place) < 0:
            raise ValueError("a cell lies outside the sheet")
        spelled = f"=({formula or '...'})"
        if self._type == "e" and value:
            self._note(self.failures, value)
        elif not value and self._type not in ("str", "inlineStr"):
            self._note(self.failures, spelled)
        elif re.fullmatch(r"0(?:\.0*)?", value) and not self._is_computed:
            self._note(self._zeros, spelled)
        elif value:
            self._is_computed = True
        if (over := _OVER_ONE_COLUMN.fullmatch(formula)) and position(over[1] + "1")[1] == self._place:
            self._note(self.totals, f"={formula}")

    def _note(self, cells: Cells, text: str) -> None:
        cells.setdefault(self._place, {})[self._row] = text
