"""One wanted column, cleaned alike in every piece of every file.

What a column is (whole numbers, dates, text) and how its labels are spelled can depend on its last row.
So every piece is first shown to `Cleaner.study`, and only then finished by `Cleaner.finish`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import cast

import polars as pl

from rocpr._base.errors import InputError, listing
from rocpr._inputs.labels import find, without_slips
from rocpr._io.numbers import SPREADSHEET_ERROR, Numbers, Refuse, as_booleans, is_missing, spreadsheet_error
from rocpr._io.reader import Kind, Reader, shown

# Past this many distinct values a column holds ids, in which letter case can matter.
_MOST_SPELLINGS = {"number": 0, "label": 100_000, "key": 1_000}
_ISO_DATE = r"^\d{4}-\d\d-\d\d$"
_ISO_TIME = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?$"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(Z|UTC|[-+]\d\d(?::?\d\d)?)$"


class Cleaner:
    """What has been learnt so far about a wanted column."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.name = name
        self.kind = kind
        self._dtypes: set[pl.DataType] = set()
        self._negative = False
        self._spellings: dict[str, bool] | None = {}
        """Each text value, in order of appearance, and whether it comes from a file that has no slips."""
        self._respelled: dict[str, str] | None = None
        self._numbers: dict[Reader, Numbers] = {}

    def study(self, cells: pl.Series, reader: Reader, start: int) -> pl.Series:
        """A piece in its narrowest type. `start` is the row of `reader` at which the piece begins."""
        values = self.narrow(cells, reader, start)
        if values.null_count() < len(values):
            self._dtypes.add(values.dtype)
            if values.dtype.is_signed_integer() and not self._negative:
                self._negative = cast("int", values.min()) < 0
        if is_text(values) and self._spellings is not None:
            most = _MOST_SPELLINGS[self.kind]
            distinct = values.drop_nulls().unique(maintain_order=True).head(most + 1)
            for each in distinct.to_list():
                self._spellings[each] = self._spellings.get(each, False) or not reader.has_slips
            self._respelled = None
            if len(self._spellings) > most:
                self._spellings = None
        return values

    def settled(self) -> bool:
        """Whether further rows can no longer change the outcome."""
        return pl.Float64() in self._dtypes if self.kind == "number" else self._spellings is None

    def finish(self, cells: pl.Series, values: pl.Series, reader: Reader) -> pl.Series:
        """A piece in the type and spelling of the whole column, given `narrow`'s values for its cells."""
        dtype = self.dtype()
        if dtype not in (pl.String, pl.Categorical):
            return widened(values, dtype)
        if not is_text(values):
            values = self._text(cells.alias(""), reader)
        changes = self.changes()
        return (values.cast(pl.String).replace(changes) if changes else values).cast(dtype)

    def changes(self) -> dict[str, str]:
        """Each slip, and the spelling that it is read as: one from a file without slips, or else the first."""
        if self._respelled is None:
            spellings = self._spellings or {}
            is_yes_or_no = any({each.casefold() for each in spellings} <= pair for pair in ({"y", "n"}, {"t", "f"}))
            plain = str.casefold if is_yes_or_no else without_slips
            usual: dict[str, str] = {}
            self._respelled = {
                each: first
                for each in sorted(spellings, key=spellings.__getitem__, reverse=True)
                if (first := usual.setdefault(plain(each), each)) != each and not spellings[each]
            }
        return self._respelled

    def notes(self) -> list[str]:
        """Which spellings were merged, and which were kept apart although they look alike."""
        changes, alike = self.changes(), dict[str, list[str]]()
        for each in self._spellings or ():
            if each not in changes:
                alike.setdefault(without_slips(each).casefold(), []).append(each)
        merged = listing([f"{shown(slip)} as {shown(usual)}" for slip, usual in changes.items()], most=5)
        apart = listing([" and ".join(map(shown, own[:3])) for own in alike.values() if len(own) > 1], most=3)
        return [
            *([f"In column {shown(self.name)}, read {merged}."] if merged else []),
            *(
                [f"In column {shown(self.name)}, {apart} are kept apart. If they are one, spell them alike."]
                * bool(apart)
            ),
        ]

    def named(self, typed: object) -> object:
        """The value of a text column that a user means, so that every batch of rows takes it for the same one."""
        changes = self.changes()
        if typed in changes:
            return changes[str(typed)]
        found = find(typed, [each for each in self._spellings or () if each not in changes], as_typed=True)
        return typed if found is None else found

    def dtype(self) -> pl.DataType:
        """The type that holds every piece studied."""
        text = pl.Categorical() if self.kind == "label" else pl.String()
        dtypes = self._dtypes
        if not dtypes:
            return pl.Float64() if self.kind == "number" else text
        if len(dtypes) == 1 and not dtypes & {pl.String(), pl.Categorical()}:
            return next(iter(dtypes))
        numeric = all(each.is_numeric() or (each == pl.Boolean and self.kind != "key") for each in dtypes)
        if numeric or all(each in (pl.Date, pl.Datetime) for each in dtypes):
            with suppress(pl.exceptions.PolarsError):
                empty = [pl.DataFrame(schema={"": each}) for each in dtypes]
                common = pl.concat(empty, how="vertical_relaxed").dtypes[0]
                if common == pl.Int128:
                    return pl.Float64() if self._negative else pl.UInt64()
                return common
        return text

    def narrow(self, cells: pl.Series, reader: Reader, start: int) -> pl.Series:
        """A piece in its narrowest type, with nothing learnt from it."""

        def refuse(row: int, problem: str) -> InputError:
            where = f"{reader.name}, row {reader.row_number(start + row)}"
            return InputError(f"{where}, column {shown(self.name)}: {problem}")

        # Polars would take a name such as ^a$ for a pattern.
        name, dtype, cells = cells.name, cells.dtype, cells.alias("")
        if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128):
            cells = cells.cast(pl.String)
        if cells.null_count() == len(cells):
            return pl.Series().extend_constant(None, len(cells))
        if not is_text(cells):
            if dtype.is_numeric() or dtype == pl.Boolean or (dtype.is_temporal() and self.kind == "key"):
                return cells
            raise InputError(
                f"{reader.name}, column {shown(self.name)} holds values of type {dtype}, not "
                f"{'numbers' if self.kind == 'number' else 'numbers or text'}. "
                "Choose another column, or save the part that you need as a column of its own."
            )
        if self.kind != "number" and reader.typed and not dtype.is_numeric():
            return _by_distinct(cells, refuse, self._as_stored) if self.kind == "label" else self._as_stored(cells)
        if self.kind == "key":
            return _keys(self._text(cells, reader), refuse)
        if reader not in self._numbers:
            self._numbers[reader] = Numbers(reader.decimal_mark(name))
        if self.kind == "number":
            return self._numbers[reader].read(cells.cast(pl.String), refuse)
        return _by_distinct(cells, refuse, lambda text, blame: self._labels(reader, text, blame))

    def _as_stored(self, cells: pl.Series, refuse: Refuse | None = None) -> pl.Series:
        """Text from a typed format. It takes another type only if that would be written back as the same text."""
        cells = cells.cast(pl.String)
        cells = cells.set(cells == "", None)
        typed = None if _typed_keys(cells.head(100)) is None else _typed_keys(cells)
        if typed is None or typed.null_count() > cells.null_count():
            return cells
        if typed.dtype.is_temporal():
            return typed if self.kind == "key" else cells
        return typed if typed.cast(pl.String).equals(cells) else cells

    def _text(self, cells: pl.Series, reader: Reader) -> pl.Series:
        cells = (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
        cells = cells.str.strip_chars() if reader.has_slips else cells
        # NA is a country as well, so among keys that are text only an empty cell is missing.
        return cells.set(cells == "" if self.kind == "key" or reader.typed else is_missing(cells), None)

    def _labels(self, reader: Reader, cells: pl.Series, refuse: Refuse) -> pl.Series:
        cells = self._text(cells, reader)
        _check_computed(cells, refuse)
        if (cells == "None").any():
            return cells
        try:
            # The rows of a failure are not looked up, as it only means that the labels are text.
            values = self._numbers[reader].read(cells, lambda _, problem: InputError(problem))
        except InputError:
            return cells
        small = values.cast(pl.Int8, strict=False)
        return small if values.dtype != pl.Boolean and small.eq_missing(values).all() else values


def is_text(cells: pl.Series) -> bool:
    """Whether a column holds text, however it is stored."""
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def widened(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Values in a type that files share. A narrow float goes by its shortest decimal, so that 0.1 ties with 0.1."""
    return (values.cast(pl.String) if values.dtype.is_float() and values.dtype != dtype else values).cast(dtype)


def _by_distinct(cells: pl.Series, refuse: Refuse, clean: Callable[[pl.Series, Refuse], pl.Series]) -> pl.Series:
    """Clean each distinct value once, as a label column has few of them."""
    cells = cells.cast(pl.Categorical)
    distinct = cells.unique(maintain_order=True).drop_nulls()
    text = distinct.cast(pl.String)
    values = clean(text, lambda row, problem: refuse((cells == text[row]).arg_true()[0], problem))
    if values.dtype == pl.String:
        if values.equals(text):
            return cells
        values = values.cast(pl.Categorical)
    return cells.to_physical().replace_strict(distinct.to_physical(), values, return_dtype=values.dtype)


def _check_computed(cells: pl.Series, refuse: Refuse) -> None:
    if (failed := cells.str.contains(SPREADSHEET_ERROR)).any():
        row = failed.arg_true()[0]
        raise refuse(row, spreadsheet_error(cells[row]) or "")


def _keys(cells: pl.Series, refuse: Refuse) -> pl.Series:
    """Whole numbers, booleans or dates where no two keys become one by it; otherwise text."""
    if _typed_keys(cells.head(100)) is not None and (typed := _typed_keys(cells)) is not None:
        return typed
    _check_computed(cells, refuse)
    return cells


def _typed_keys(cells: pl.Series) -> pl.Series | None:
    cells = cells.set(is_missing(cells), None)
    # pandas writes 7 as 7.0 once its column has a missing value.
    digits = cells.str.strip_suffix(".0")
    whole = digits.cast(pl.Int64, strict=False)
    if whole.cast(pl.String).equals(digits):
        return whole
    if cells.str.contains(_ISO_DATE).all():
        dates = cells.str.to_date("%Y-%m-%d", strict=False)
    elif cells.str.contains(_ISO_TIME).all():
        dates = _times(cells)
    else:
        return as_booleans(cells)
    return dates if dates.null_count() == cells.null_count() else None


def _times(cells: pl.Series) -> pl.Series:
    """ISO times, in UTC if they have offsets. Those with none are null if others have one."""
    full = (
        cells.str.replace(r"^(.{10})$", "${1}T00:00")
        .str.replace(r"^(.{10}) ", "${1}T")
        .str.replace(r"(T\d\d:\d\d)($|[^:])", "${1}:00${2}")
    )
    if not full.str.contains(_ZONE).any():
        return full.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    full = full.str.replace(_ZONE, "${1}${2}").str.replace("(Z|UTC)$", "+00")
    return full.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)
