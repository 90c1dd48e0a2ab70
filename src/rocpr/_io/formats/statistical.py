"""SAS, Stata and SPSS data sets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from rocpr._base.errors import InputError, option
from rocpr._inputs.labels import spelling
from rocpr._io.disk import File
from rocpr._io.reader import SAMPLE_ROWS, Kind, Reader, column_names

_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}


class Dataset(Reader):
    """A file of a statistics program, whose codes may have value labels."""

    typed = True

    def __init__(self, file: File, form: str, encoding: str | None) -> None:
        self.name = file.name
        self.file, self._form, self._encoding = file, form, encoding
        _, about = self._read(metadataonly=True)
        self.columns = column_names(about.column_names, self.name)
        self._rows: int | None = about.number_rows
        self._value_labels: dict[str, dict[object, str]] = about.variable_value_labels
        self._singles = {name for name, kind in about.readstat_variable_types.items() if kind == "float"}
        self._label_names: dict[str, dict[object, object]] = {}
        if form == "xpt":
            self._rows = _rows_in_transport(file, sum(about.variable_storage_width.values()))
        if (form == "por" and b"Z" not in file.tail(4)) or (form == "dta" and not _has_stata_ending(file)):
            raise _cut_short(file)

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        values, _ = self._read(usecols=list(wanted))
        frame = pl.DataFrame([self._column(name, values[name], kind) for name, kind in wanted.items()])
        if frame.height < (self._rows or 0):
            raise _cut_short(self.file)
        yield frame

    def stored_schema(self, *, flat: bool) -> Mapping[str, pl.DataType]:
        return next(self.stored(0, flat=flat)).schema

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        values, _ = self._read(row_limit=SAMPLE_ROWS, usecols=list(names))
        return pl.DataFrame([self._column(name, values[name], "key") for name in names])

    def value_for(self, column: str, typed: str) -> object:
        read_as, names = self._label_names.get(column, {}), self._value_labels.get(column, {})
        named = [code for code in read_as if spelling(names.get(code, code)) == spelling(typed)]
        codes = named or [code for code in read_as if spelling(code) == spelling(typed)]
        return read_as[codes[0]] if len(codes) == 1 else None

    def estimated_rows(self) -> int:
        return self.file.size() // (8 * len(self.columns)) if self._rows is None else self._rows

    def _column(self, name: str, values: Sequence[object], kind: Kind) -> pl.Series:
        cells = pl.Series(name, values, strict=False)
        if cells.dtype.is_float():
            # pyreadstat widens Stata's floats, whose 0.7 would then lie below a threshold of 0.7.
            cells = cells.fill_nan(None).cast(pl.Float32 if name in self._singles else pl.Float64)
            # These programs store codes and ids as doubles.
            whole = cells.cast(pl.Int64, strict=False)
            if kind != "number" and whole.eq_missing(cells).all():
                cells = whole
        if kind == "number" or not (labels := self._value_labels.get(name)):
            return cells
        codes = cells.drop_nulls().unique()
        names = [labels.get(code, str(code)) for code in codes]
        are_distinct = len(set(names)) == len(names) > 0
        if kind == "label":
            self._label_names[name] = dict(zip(codes, names if are_distinct else codes, strict=True))
        return cells.replace_strict(codes, names, return_dtype=pl.String) if are_distinct else cells

    def _read(self, **options: object) -> tuple[Any, Any]:
        program = _PROGRAMS[self._form]
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f"{self.name} is a {program} file, which needs pyreadstat: pip install '.[stats-files]' in your clone."
            ) from None
        read = getattr(pyreadstat, "read_xport" if self._form == "xpt" else f"read_{self._form}")
        if self._encoding and self._form != "por":
            options["encoding"] = self._encoding
        try:
            values, about = read(str(self.file.path), output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            raise InputError(
                f"{self.name} is not a readable {program} file ({error}). "
                f"Save it again, or name the encoding of its text with {option('encoding')}."
            ) from error
        return values, about


def _cut_short(file: File) -> InputError:
    return InputError(f"{file.name} is cut short: it ends before its last row does. Make a new copy.")


def _has_stata_ending(file: File) -> bool:
    """Value labels come last, so a file that has all its rows may still have lost their meaning."""
    return not file.head(11).startswith(b"<stata_dta>") or b"</stata_dta>" in file.tail(16)


def _rows_in_transport(file: File, row_bytes: int) -> int | None:
    """The rows that a SAS transport file says it has, as version 8 may. It must end on a whole row and line."""
    found = re.search(rb"HEADER RECORD\*{7}OBS(?:V8|  ) {3}HEADER RECORD!{7}([ 0-9]{15})", file.head(1 << 23))
    if found is None or file.size() % 80:
        raise _cut_short(file)
    spare = (file.size() - found.start() - 80) % max(row_bytes, 1)
    if spare >= 80 or file.tail(spare).strip(b" "):
        raise _cut_short(file)
    return int(found[1].strip() or 0) or None
