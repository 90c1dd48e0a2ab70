"""A sheet of an xlsx workbook.

fastexcel reads the values. It gives a failed or uncomputed formula as an empty cell, and holds a sheet's
whole rectangle in memory, so the sheet's XML is first searched for such cells and for its extent.
"""

import html
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

import fastexcel
import polars as pl

from rocpr.errors import InputError, listing, option, unknown
from rocpr.files.disk import File
from rocpr.files.layout import find_header, find_totals
from rocpr.files.numbers import mark_shown_by
from rocpr.files.reader import SAMPLE_ROWS, Kind, Reader, column_names, loosely

LARGEST_UNPACKED = 1 << 30
MOST_CELLS = 20_000_000

_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_COMPUTED = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?P<attributes>[^>]*)>\s*(?=<f|<v>#)'
    rb"(?:<f[^>]*?(?:/>|>(?P<formula>[^<]*)</f>))?\s*(?:<v>(?P<value>[^<]*)</v>)?"
)
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    KeyError,
    NotImplementedError,
)


class Sheet(Reader):
    """The table on one sheet, with every cell as text."""

    def __init__(self, file: File, sheet: str | None) -> None:
        try:
            with zipfile.ZipFile(file.path) as archive:
                book = _Workbook(file, archive)
                sheet, grid = book.choose(sheet)
        except _DAMAGE as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{file.name} is not a readable xlsx workbook ({reason}). Save it again as .xlsx or CSV."
            ) from error
        self.name = f"{file.name}, sheet {sheet!r}"
        top = _rows(grid.head(SAMPLE_ROWS))
        header = find_header(top, self.name)
        names = column_names(top[header], f"{self.name}, row {header + 1}")
        body = grid.slice(header + 1)
        filled = body.select(pl.all().str.strip_chars().ne("").fill_null(False))
        present = filled.select(pl.any_horizontal(pl.all())).to_series()
        self._numbers = present.arg_true() + (header + 2)
        self._cells = pl.DataFrame(
            cells.filter(present).alias(name)
            for name, typed, cells, used in zip(names, top[header], body, filled, strict=True)
            if typed.strip() or used.any()
        )
        self.columns = tuple(self._cells.columns)
        self._with_commas = {names[place] for place in book.with_commas[sheet]}

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        height = self._cells.height
        ends = sorted({*range(height)[:SAMPLE_ROWS], *range(height)[-SAMPLE_ROWS:]})
        if ends and (found := find_totals(_rows(self._cells[ends]), self.columns, wanted)):
            raise InputError(f"{self.name}, row {self.row_number(ends[found[0]])}, {found[1]}")
        yield pl.DataFrame(self._cells[name] for name in wanted)

    def sample(self) -> pl.DataFrame:
        return self._cells.head(SAMPLE_ROWS)

    def estimated_rows(self) -> int:
        return self._cells.height

    def row_number(self, row: int) -> int:
        return int(self._numbers[row])

    def decimal_mark(self, column: str) -> str | None:
        if column in self._with_commas:
            return ","
        cells = self._cells[column].head(SAMPLE_ROWS).drop_nulls().to_list()
        return mark_shown_by(cells) or (None if any("," in cell for cell in cells) else ".")


class _Workbook:
    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        self._name, self._archive = file.name, archive
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{file.name} is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")
        if sum(part.file_size for part in archive.infolist()) > LARGEST_UNPACKED:
            raise InputError(
                f"{file.name} unpacks to more than the limit of {LARGEST_UNPACKED >> 30} GB. Save it as CSV."
            )
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.attrib["Id"]: posixpath.join("/xl", link.attrib["Target"])[1:] for link in links}
        sheets = book.findall("{*}sheets/{*}sheet")
        self._parts = {
            sheet.attrib["name"]: targets[link]
            for sheet in sheets
            for key, link in sheet.items()
            if key.endswith("}id") and "chartsheets/" not in targets[link]
        }
        self._hidden = {sheet.get("name") for sheet in sheets if sheet.get("state", "visible") != "visible"}
        self._never_computed = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        self._reader = fastexcel.read_excel(file.path.read_bytes())
        self.with_commas: dict[str, list[int]] = {}

    def choose(self, sheet: str | None) -> tuple[str, pl.DataFrame]:
        """The named sheet, or the only one that has a table."""
        if sheet is not None:
            for name in sorted(self._parts, key=lambda name: name != sheet):
                if loosely(name) == loosely(sheet):
                    return name, self._grid(name)
            raise InputError(f"{self._name}: {unknown('sheet', sheet, self._parts)}")
        grids = {name: self._grid(name) for name in self._parts if name not in self._hidden}
        used = [name for name, grid in grids.items() if not grid.is_empty()]
        tables = [name for name in used if min(grids[name].shape) > 1] or used
        if not tables:
            raise InputError(f"{self._name} is empty. It needs a header row, and a row for each case.")
        if len(tables) > 1:
            raise InputError(
                f"{self._name} has tables on sheets {listing([repr(name) for name in tables], most=20)}. "
                f"Name one, for example {option('sheet', tables[0])}."
            )
        return tables[0], grids[tables[0]]

    def _grid(self, sheet: str) -> pl.DataFrame:
        """Every cell as text, from row 1 and column A."""
        failures = self._failures(sheet)
        loaded = self._load(sheet, "string")
        text = loaded.to_polars()
        left = min((column.absolute_index for column in loaded.selected_columns), default=0)
        columns = list(map(_in_full, text, self._load(sheet, "float").to_polars()))
        self.with_commas[sheet] = [left + place for place in self._respell(sheet, columns)]
        columns = [pl.Series(dtype=pl.String)] * left + columns
        height = max([text.height, *(max(cells) + 1 for cells in failures.values())])
        columns += [pl.Series(dtype=pl.String)] * (max(failures, default=0) + 1 - len(columns))
        columns = [cells.extend_constant(None, height - len(cells)) for cells in columns]
        for place, cells in failures.items():
            columns[place].scatter(list(cells), list(cells.values()))
        return pl.DataFrame(cells.alias(str(place)) for place, cells in enumerate(columns))

    def _load(self, sheet: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return self._reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)

    def _respell(self, sheet: str, columns: list[pl.Series]) -> list[int]:
        """The columns with numbers typed as text with a decimal comma. Their true numbers get one too."""
        marked = r"^\s*[-+\u2212]?[0-9]*[.,][0-9.,]+\s*%?\s*$"
        commas = (cells.filter(cells.str.contains(",") & cells.str.contains(marked)) for cells in columns)
        if "," not in map(mark_shown_by, commas):
            return []
        places = []
        # Only a true number can be read as a boolean.
        for place, truth in enumerate(self._load(sheet, "boolean").to_polars()):
            cells = columns[place]
            typed = cells.filter(truth.is_null() & cells.str.contains(marked))
            if len(typed) and mark_shown_by(typed) != ".":
                columns[place] = cells.zip_with(truth.is_null(), cells.str.replace(".", ",", literal=True))
                places.append(place)
        return places

    def _failures(self, sheet: str) -> dict[int, dict[int, str]]:
        """The text of each failed cell, by column and row."""
        failures: dict[int, dict[int, str]] = {}
        zeros: dict[int, dict[int, str]] = {}
        computed = not self._never_computed
        letters: set[bytes] = set()
        for xml in self._xml(sheet):
            if addresses := _ADDRESS.findall(xml):
                letters.update(column for column, _ in addresses)
                if int(addresses[-1][1]) * (max(map(_place, letters)) + 1) > MOST_CELLS:
                    raise InputError(
                        f"{self._name}, sheet {sheet!r} spans more than {MOST_CELLS:,} cells, which is the "
                        "limit. Delete any cells far outside the table, or save it as CSV."
                    )
            for cell in _COMPUTED.finditer(xml) if b"<f" in xml or b"<v>#" in xml else ():
                place, row = _place(cell["column"]), int(cell["row"]) - 1
                formula = "=(" + html.unescape((cell["formula"] or b"...").decode(errors="replace")) + ")"
                value = cell["value"] or b""
                if value.startswith(b"#") and b't="e"' in cell["attributes"]:
                    failures.setdefault(place, {})[row] = value.decode(errors="replace")
                elif not value and b't="str"' not in cell["attributes"]:
                    failures.setdefault(place, {})[row] = formula
                elif value == b"0" and not computed:
                    zeros.setdefault(place, {})[row] = formula
                else:
                    computed = True
        # Programs that cannot compute their formulas store 0, and ask for a recalculation on opening.
        for place, cells in {} if computed else zeros.items():
            failures.setdefault(place, {}).update(cells)
        return failures

    def _xml(self, sheet: str) -> Iterator[bytes]:
        """The sheet's XML in stretches of whole cells."""
        with self._archive.open(self._parts[sheet]) as stream:
            rest = b""
            while chunk := stream.read(1 << 22):
                cells, end, rest = (rest + chunk).rpartition(b"</c>")
                rest = rest[-(1 << 20) :]
                yield cells + end


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number that it gives as text. Text such as 007 is kept as it is."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    is_number = text.str.contains(r"^-?[0-9.]+$")
    days = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")
    return numbers.cast(pl.String).zip_with(rounded & is_number, days)


def _place(letters: bytes) -> int:
    """A column's 0-based place, from its letters."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _rows(frame: pl.DataFrame) -> list[list[str]]:
    return [list(row) for row in frame.fill_null("").iter_rows()]
