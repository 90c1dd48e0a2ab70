"""Rows of totals and subtotals, which would be counted as cases, since their other cells may well be numbers.

A word such as "Total" only raises the question: it is also a kind of surgery, and starts a film's title. It marks
totals where the rows around it bear that out.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from rocpr._io.layout import Row
from rocpr._io.reader import shown

WORDS = r"(?i)total|totaal|gesamt|summe|ergebnis|[合小総总集][計计]"
"""Text without a match for this holds no totals, except perhaps in its first row or its last few."""
_CLOSING_ROWS, _SUMMARY_ROWS = 3, 8

_WORD = (
    r"(?:(?:grand|sub|sous)[ -]?)?totals?|totaa?le?|subtotaal|gesamt|(?:gesamt|zwischen|teil)?(?:summe|ergebnis)"
    r"|[合小総总集][計计]"
)
_BARE = re.compile(rf"(?:{_WORD})(?: \(.*\))?:?", re.I)
_OF_GROUP = re.compile(rf"(?:{_WORD})[ :-]+(?:for |of )?(.{{1,80}}?):?|(.{{1,80}}?)[ :-]{{1,3}}(?:{_WORD}):?", re.I)
_AVERAGE = re.compile(r"(?i:sum|mean|average|avg|median):?|All")
_STATISTIC = re.compile(
    rf"{_AVERAGE.pattern}|(?i:(?:min|max)(?:imum)?|q[13]|iqr|overall|count|variance|s[de]|std|std?\.? ?dev)[.:]?"
)
"""Those that are no `_AVERAGE` may well be names or codes."""


def find_totals(rows: Sequence[Row], columns: Sequence[str], wanted: Collection[str]) -> tuple[int, str] | None:
    """The index of the first row of totals, and the problem. `rows` hold a table's first and last, in order."""
    width = len(columns)
    ends = {0, *range(len(rows))[-_CLOSING_ROWS:]}
    marks: dict[tuple[int, str], list[int]] = {}
    for index, row in enumerate(rows):
        if index == 0 or index >= len(rows) - _SUMMARY_ROWS or re.search(WORDS, " ".join(row)):
            for place, cell in enumerate(map(str.strip, row[:width])):
                is_statistic = columns[place] not in wanted and _STATISTIC.fullmatch(cell)
                if is_statistic or _BARE.fullmatch(cell) or _OF_GROUP.fullmatch(cell):
                    marks.setdefault((place, cell), []).append(index)
    if not marks and (len(rows) < 3 or all(map(str.strip, rows[-1][:width]))):
        return None
    table = _Table(rows, width, {index for own in marks.values() for index in own})
    for (place, cell), indexes in marks.items():
        if table.are_totals(place, cell, indexes, ends):
            return indexes[0], (
                f"column {shown(columns[place])}: {shown(cell)} marks a row of totals, which would be counted as "
                "one more case. Delete every row of totals or subtotals, or reword the cell if it is a case."
            )
    if table.has_gap(len(rows) - 1) and table.adds_up(len(rows) - 1):
        return len(rows) - 1, "the last row, holds the totals of those above, and would count as a case. Delete it."
    return None


class _Table:
    """Some rows, of which those `marked` have a word for totals."""

    def __init__(self, rows: Sequence[Row], width: int, marked: Collection[int]) -> None:
        self.rows = [[cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in rows]
        self.marked = marked
        self.cases = [row for index, row in enumerate(self.rows[:-1]) if index not in marked]
        self.always_filled = [place for place, cells in enumerate(zip(*self.cases, strict=True)) if all(cells)]

    def are_totals(self, place: int, cell: str, indexes: Sequence[int], ends: Collection[int]) -> bool:
        """Whether the rows that have this cell are totals, rather than cases with such a value."""
        if any(later == earlier + 1 for earlier, later in pairwise(indexes)):
            return False
        is_at_end = len(indexes) == 1 and indexes[0] in ends
        if _STATISTIC.fullmatch(cell):
            column = Counter(row[place] for row in self.rows)
            is_numbered = any(each in column for each in ("Q2", "q2", "Q4", "q4"))  # questions, or quarters of a year
            words = [row[place] for row in self.rows[-_SUMMARY_ROWS:] if _STATISTIC.fullmatch(row[place])]
            words = [each for each in words if column[each] == 1 and not (is_numbered and each[0] in "Qq")]
            if is_at_end and column[cell] == 1 and _AVERAGE.fullmatch(cell):
                return True
            return cell in words and (len(words) > 1 or self.adds_up(indexes[0]) or self._is_among_ids(place, cell))
        if all(map(self.adds_up, indexes)):
            return True
        has_gaps = all(map(self.has_gap, indexes))
        if _BARE.fullmatch(cell):
            is_a_word = cell == "total" and len(indexes) == 1
            return has_gaps or is_at_end or (not is_a_word and self._lie_between_groups(place, indexes))
        if indexes == [len(self.rows) - 1] and (has_gaps or self._is_among_ids(place, cell)):
            return True
        group = "".join(filter(None, next(_OF_GROUP.finditer(cell)).groups()))
        return all(any(group in row for step in (-1, 1) for row in self._run(index, step)) for index in indexes)

    def has_gap(self, index: int) -> bool:
        """Whether the row lacks a cell that every case has."""
        return len(self.cases) > 1 and not all(self.rows[index][place] for place in self.always_filled)

    def adds_up(self, index: int) -> bool:
        """Whether the row holds the sum or the mean of a column of fractions, over the cases above or below it."""
        for place, cell in enumerate(self.rows[index]):
            if typed := re.fullmatch(r"-?[0-9]+[.,]([0-9]+)", cell):
                value, slack = _number(cell), max(0.51 * 10.0 ** -len(typed[1]), 1e-9)
                for run in (self._run(index, -1), self._run(index, 1)):
                    numbers = [_number(row[place]) for row in run]
                    exact = [sum(numbers), *([sum(numbers) / len(run)] if run and slack < 1e-4 else [])]
                    if len(set(numbers)) > 1 and any(abs(value - each) <= slack for each in exact):
                        return True
        return False

    def _run(self, index: int, step: int) -> list[Row]:
        """The cases on one side of a row, as far as the next marked row."""
        run = []
        while 0 <= (index := index + step) < len(self.rows) and index not in self.marked:
            run.append(self.rows[index])
        return run

    def _is_among_ids(self, place: int, cell: str) -> bool:
        """Whether the cell is a mere word, in a column where each case has a number or a numbered code of its own."""
        ids = {row[place] for row in self.cases if re.search(r"\d", row[place])}
        return len(ids) == len(self.cases) > 1 and not re.search(r"\d", cell)

    def _lie_between_groups(self, place: int, indexes: Sequence[int]) -> bool:
        """Whether the column holds ids, or groups that keep together, and these rows split none of them."""
        cells = [row[place] for index, row in enumerate(self.rows) if row[place] and index not in self.marked]
        runs = [cell for cell, _ in groupby(cells)]
        inner = (self.rows[index - 1 : index + 2] for index in indexes if 0 < index < len(self.rows) - 1)
        return len(set(runs)) == len(runs) > 1 and not any(a[place] == b[place] != "" for a, _, b in inner)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return float("nan")
