"""SAS, Stata and SPSS data sets."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from rocpr.errors import InputError, option
from rocpr.files.disk import File
from rocpr.files.reader import SAMPLE_ROWS, Kind, Reader, column_names

_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}


class Dataset(Reader):
    """A file of a statistics program, whose codes may have value labels."""

    typed = True

    def __init__(self, file: File, form: str, encoding: str | None) -> None:
        self.name = file.name
        self._file, self._form, self._encoding = file, form, encoding
        _, about = self._read(metadataonly=True)
        self.columns = column_names(about.column_names, self.name)
        self._rows: int | None = about.number_rows
        self._value_labels: dict[str, dict[Any, str]] = about.variable_value_labels

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        values, _ = self._read(usecols=list(wanted))
        yield pl.DataFrame(self._column(name, values[name], kind) for name, kind in wanted.items())

    def sample(self) -> pl.DataFrame:
        values, _ = self._read(row_limit=SAMPLE_ROWS)
        return pl.DataFrame(self._column(name, values[name], "key") for name in self.columns)

    def estimated_rows(self) -> int:
        return self._file.size() // (8 * len(self.columns)) if self._rows is None else self._rows

    def _column(self, name: str, values: Any, kind: Kind) -> pl.Series:
        cells = pl.Series(name, values, strict=False)
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            # These programs store codes and ids as doubles.
            whole = cells.cast(pl.Int64, strict=False)
            if kind != "number" and whole.eq_missing(cells).all():
                cells = whole
        labels = self._value_labels.get(name, {})
        if kind == "number" or not labels or (kind == "label" and _is_indicator(cells, labels)):
            return cells
        codes = cells.drop_nulls().unique()
        names = [labels.get(code, str(code)) for code in codes]
        if not names or len(set(names)) < len(names):
            return cells
        return cells.replace_strict(codes, names, return_dtype=pl.String)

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
            values, about = read(str(self._file.path), output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            raise InputError(
                f"{self.name} is not a readable {program} file ({error}). "
                f"Save it again, or name the encoding of its text with {option('encoding')}."
            ) from error
        return values, about


def _is_indicator(codes: pl.Series, labels: dict[Any, str]) -> bool:
    """Whether the codes say which class is positive, as 0 and 1 do, and their labels do not deny it."""
    present = set(codes.drop_nulls().unique())
    return (present <= {0, 1} or present <= {-1, 1}) and labels.get(1, "").casefold() not in ("no", "false")
