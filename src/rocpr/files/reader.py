"""What every file format provides: its column names, and its rows in pieces, not yet cleaned."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Literal

import polars as pl

from rocpr.errors import InputError

Kind = Literal["number", "label", "key"]
"""What a column is wanted as: a score or weight, a class, or the name of a slice or cluster."""

SAMPLE_ROWS = 1_000
MOST_COLUMNS = 20_000


class Reader(ABC):
    """The rows of one file."""

    name: str
    columns: tuple[str, ...]

    typed = False
    """Whether a column that comes as numbers in one piece has the same type in all of them."""
    has_rows = True
    """False for saved counts."""
    mapped_bytes = 0
    """How much of the file is in memory at once when it is read in the quickest way."""

    @abstractmethod
    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        """The wanted columns, about `rows` rows at a time, or in the quickest way if that is None.

        A key from a text file comes as the text that it was.
        """

    @abstractmethod
    def sample(self) -> pl.DataFrame:
        """The first rows of every column."""

    @abstractmethod
    def estimated_rows(self) -> int:
        """The number of rows, or a guess at it where counting would mean reading them."""

    def row_number(self, row: int) -> int:
        """The number that the user's own program shows beside a 0-based row of data."""
        return row + 1

    def decimal_mark(self, column: str) -> str | None:
        """The decimal mark of numbers that come as text, or None if the file has not shown it."""
        return "."

    def lacks_rows(self, purpose: str = "this") -> InputError:
        """The error for asking saved counts for what only rows can give."""
        return InputError(
            f"{self.name} holds saved counts, and {purpose} needs the rows themselves, as do paired comparisons, "
            "slices and clusters. Give the files that were counted instead."
        )


def loosely(name: str) -> str:
    """A name without the differences that a reader would not notice.

    >>> loosely(" Risk  Score") == loosely("riskscore")
    True
    """
    import unicodedata

    return "".join(unicodedata.normalize("NFC", name).casefold().split())


def shown(cell: object) -> str:
    """A cell as a message quotes it."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")


def check_width(name: str, columns: int) -> None:
    """Refuse a file that is too wide to read in reasonable time and memory."""
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has more than {MOST_COLUMNS:,} columns, which is the limit. "
            "Save only the columns that you need, with one row for each case."
        )


def column_names(header: list[str], where: str) -> tuple[str, ...]:
    """Trimmed names, with 'column 3' for a third column that has none. Duplicates are refused."""
    check_width(where, len(header))
    places: dict[str, int] = {}
    for place, cell in enumerate(header, 1):
        name = cell.strip() or f"column {place}"
        if name in places:
            raise InputError(
                f"{where}: columns {places[name]} and {place} are both named {shown(name)}. "
                "Rename or delete one of them."
            )
        places[name] = place
    return tuple(places)
