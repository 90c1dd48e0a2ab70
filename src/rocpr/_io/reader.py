"""What every file format provides: its column names, and its rows in pieces, not yet cleaned."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import polars as pl

from rocpr._base.errors import InputError
from rocpr._io.disk import File
from rocpr._io.write import json_lines

Kind = Literal["number", "label", "key"]
"""What a column is wanted as: a score or weight, a class, or the name of a slice or cluster."""

SAMPLE_ROWS = 1_000
MOST_COLUMNS = 20_000


class Dialect(NamedTuple):
    """What the user has said of how the files are written."""

    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None


class Reader(ABC):
    """The rows of one file."""

    file: File
    name: str
    columns: tuple[str, ...]

    notes: Sequence[str] = ()
    """How the file was read, where that is not plain: clauses to follow its name."""
    typed = False
    """Whether columns have types of their own, so that text is text and every piece has the same type."""
    has_slips = False
    """Whether people may have typed the cells, and so have spelled one value in several ways."""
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
    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        """The first rows of these columns."""

    @abstractmethod
    def estimated_rows(self) -> int:
        """The number of rows, or a guess at it where counting would mean reading them."""

    def stored(self, rows: int, *, flat: bool) -> Iterator[pl.DataFrame]:
        """Every column as it is stored, to be written out again. `flat` asks for nested values as text."""
        return self.pieces(dict.fromkeys(self.columns, "key"), rows)

    def stored_schema(self, *, flat: bool) -> Mapping[str, pl.DataType]:
        """The names and types of `stored`."""
        return dict.fromkeys(self.columns, pl.String())

    def records(self, rows: int) -> Iterator[pl.DataFrame]:
        """The rows of `stored`, in one column, each as a JSON object."""
        return (json_lines(frame, infinity="1e999").to_frame() for frame in self.stored(rows, flat=False))

    def value_for(self, column: str, typed: str) -> object:
        """The label that a user means by a code or by the code's name, in a format that has both; or None."""
        return None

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

    return "".join(unicodedata.normalize("NFC", name).casefold().split()).removeprefix("#")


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
