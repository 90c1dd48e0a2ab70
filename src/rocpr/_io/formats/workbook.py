"""A sheet of an xlsx workbook.

fastexcel reads the values. It gives a failed or uncomputed formula as an empty cell, and holds a sheet's
whole rectangle in memory, so `sheet_xml` first looks for such cells and for the sheet's extent.
"""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl

from rocpr._base.errors import InputError, listing, option, unknown
from rocpr._io import totals
from rocpr._io.disk import File
from rocpr._io.formats.sheet_xml import Cells, SheetXml, position
from rocpr._io.layout import Layout, Row, find_layout
from rocpr._io.numbers import looks_numeric, mark_shown_by
from rocpr._io.reader import SAMPLE_ROWS, Dialect, Kind, Reader, column_names, loosely, shown

LARGEST_UNPACKED = 1 << 30

_LARGEST_INDEX = 1 << 24
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    ExpatError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
)


class _Grid(NamedTuple):
    """A sheet's cells as text, from row 1 and column A."""

    cells: pl.DataFrame
    with_commas: list[int]
    """The columns whose numbers have decimal commas."""
    totals: Cells
    """Formulas that sum up their own column."""
    table_totals: list[int]
    """The rows that an Excel Table declares to be its totals, and whose cells were emptied."""


class Sheet(Reader):
    """The table on one sheet, with every cell as text."""

    has_slips = True

    def __init__(self, file: File, dialect: Dialect) -> None:
        try:
            with zipfile.ZipFile(file.path) as archive:
                sheet, grid = _Workbook(file, archive).choose(dialect.sheet)
        except InputError:
            raise
        except _DAMAGE as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{file.name} is not a readable xlsx workbook ({reason}). Save it again as .xlsx or CSV."
            ) from error
        self.file, self.name = file, f"{file.name}, sheet {sheet!r}"
        header, first, notes = self._layout(_rows(grid.cells.head(SAMPLE_ROWS)), dialect.header)
        self.notes = [
            *notes,
            *(f"row {row + 1} is a Table's row of totals, and is left out" for row in grid.table_totals),
        ]
        names = column_names(header, f"{self.name}, row {first}")
        body = grid.cells.slice(first)
        filled = body.select(pl.all().str.strip_chars().ne("").fill_null(False))
        present = filled.select(pl.any_horizontal(pl.all())).to_series()
        self._numbers = present.arg_true() + (first + 1)
        self._cells = pl.DataFrame(
            [
                cells.filter(present).alias(name)
                for name, typed, cells, used in zip(names, header, body, filled, strict=True)
                if typed.strip() or used.any()
            ]
        )
        self.columns = tuple(self._cells.columns)
        self._with_commas = {names[place] for place in grid.with_commas}
        self._formula_totals = [
            (row + 1, names[place], formula)
            for place, own in grid.totals.items()
            for row, formula in own.items()
            # A column that is mostly such formulas is a running total, and a sum beside the table is no row of it.
            if row >= first and 2 * len(own) < filled[:, place].sum() and sum(filled.row(row - first)) > 1
        ]

    def _layout(self, top: list[Row], has_header: bool | None) -> Layout:
        """With a name, perhaps empty, for each of the sheet's columns."""
        used = [place for place, cells in enumerate(zip(*top, strict=True)) if any(cells)] or [0]
        # A title is one cell, as it is in a text file, and the table need not start in column A.
        rows = [row[used[0] : used[0] + 1] if _is_title(row[used[0] :]) else row[used[0] :] for row in top]
        layout = find_layout(rows, self.name, has_header)
        names = [*[""] * used[0], *layout.names, *[""] * len(top[0])]
        return layout._replace(names=names[: len(top[0])])

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        suspects = self._suspects()
        if found := totals.find_totals(_rows(self._cells[suspects]) if suspects else [], self.columns, wanted):
            raise InputError(f"{self.name}, row {self.row_number(suspects[found[0]])}, {found[1]}")
        for row, column, formula in self._formula_totals:
            raise InputError(
                f"{self.name}, row {row}, column {shown(column)}: {shown(formula)} makes this a row of totals, which "
                "would be counted as one more case. Delete every row of totals or subtotals."
            )
        yield pl.DataFrame([self._cells[name] for name in wanted])

    def _suspects(self) -> list[int]:
        """The rows at either end, and around the first few that have a word for totals."""
        every = range(self._cells.height)
        worded = {row for cells in self._cells for row in cells.alias("").str.contains(totals.WORDS).arg_true()[:8]}
        near = (every[max(row - SAMPLE_ROWS, 0) : row + SAMPLE_ROWS] for row in (0, *sorted(worded)[:8], len(every)))
        return sorted({row for rows in near for row in rows})

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self._cells[name].head(SAMPLE_ROWS) for name in names])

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
        book, links = self._index("xl/workbook.xml"), self._links("xl/workbook.xml")
        sheets = book.findall("{*}sheets/{*}sheet")
        self._parts = {
            sheet.attrib["name"]: links[link][1]
            for sheet in sheets
            for key, link in sheet.items()
            if key.endswith("}id") and links[link][0] == "worksheet"
        }
        self._hidden = {sheet.get("name") for sheet in sheets if sheet.get("state", "visible") != "visible"}
        self._to_recalculate = any(_is_on(each.get("fullCalcOnLoad")) for each in book.findall("{*}calcPr"))
        self._reader = fastexcel.read_excel(file.path.read_bytes())

    def choose(self, sheet: str | None) -> tuple[str, _Grid]:
        """The named sheet, or the only one that has a table."""
        if sheet is not None:
            for name in sorted(self._parts, key=lambda name: name != sheet):
                if loosely(name) == loosely(sheet):
                    return name, self._grid(name)
            raise InputError(f"{self._name}: {unknown('sheet', sheet, self._parts)}")
        grids = {name: self._grid(name) for name in self._parts if name not in self._hidden}
        used = [name for name, grid in grids.items() if not grid.cells.is_empty()]
        tables = [name for name in used if min(grids[name].cells.shape) > 1] or used
        if not tables:
            raise InputError(f"{self._name} is empty. It needs a row for each case.")
        if len(tables) > 1:
            raise InputError(
                f"{self._name} has tables on sheets {listing([repr(name) for name in tables], most=20)}. "
                f"Name one, for example {option('sheet', tables[0])}."
            )
        return tables[0], grids[tables[0]]

    def _index(self, part: str) -> ElementTree.Element:
        """One of the small parts that say what the others are."""
        if self._archive.getinfo(part).file_size > _LARGEST_INDEX:
            raise ValueError(f"{part} is too long")
        return ElementTree.fromstring(self._archive.read(part))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        if (index := f"{folder}/_rels/{name}.rels") not in self._archive.namelist():
            return {}
        return {
            link["Id"]: (posixpath.basename(link["Type"]), posixpath.normpath(posixpath.join("/", folder, target))[1:])
            for link in (each.attrib for each in self._index(index))
            for target in [link["Target"]]
        }

    def _grid(self, sheet: str) -> _Grid:
        with self._archive.open(self._parts[sheet]) as stream:
            xml = SheetXml(stream, f"{self._name}, sheet {sheet!r}", self._to_recalculate)
        loaded = self._load(sheet, "string")
        text = loaded.to_polars()
        left = min((column.absolute_index for column in loaded.selected_columns), default=0)
        columns = list(map(_in_full, text, self._load(sheet, "float").to_polars()))
        with_commas = [left + place for place in self._respell(sheet, columns)]
        columns = [pl.Series(dtype=pl.String)] * left + columns

        marked = [(place, row) for cells in (xml.failures, xml.totals) for place, own in cells.items() for row in own]
        height = max([text.height, *(row + 1 for _, row in marked)])
        columns += [pl.Series(dtype=pl.String)] * (max((place for place, _ in marked), default=0) + 1 - len(columns))
        columns = [cells.extend_constant(None, height - len(cells)) for cells in columns]
        for place, cells in xml.failures.items():
            columns[place].scatter(list(cells), list(cells.values()))
        declared = [(row, places) for row, places in self._table_totals(sheet) if 0 <= row < height]
        for row, places in declared:
            for place in range(len(columns))[places]:
                columns[place].scatter(row, None)
                xml.totals.get(place, {}).pop(row, None)
        frame = pl.DataFrame([cells.alias(str(place)) for place, cells in enumerate(columns)])
        return _Grid(frame, with_commas, xml.totals, [row for row, _ in declared])

    def _table_totals(self, sheet: str) -> Iterator[tuple[int, slice]]:
        """The row and the columns of the totals of each Excel Table that has them."""
        for kind, part in self._links(self._parts[sheet]).values():
            if kind == "table" and int((table := self._index(part)).get("totalsRowCount", 0)):
                (_, left), (row, right) = map(position, table.attrib["ref"].replace("$", "").split(":"))
                yield row, slice(left, right + 1)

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


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number that it gives as text. Text such as 007 is kept as it is."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    is_number = text.str.contains(r"^-?[0-9.]+$")
    days = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")
    return numbers.cast(pl.String).zip_with(rounded & is_number, days)


def _is_on(setting: str | None) -> bool:
    return (setting or "").strip() in ("1", "true")


def _is_title(row: Row) -> bool:
    return not any(row[1:]) and not looks_numeric(row[0].strip())


def _rows(frame: pl.DataFrame) -> list[list[str]]:
    return [list(row) for row in frame.fill_null("").iter_rows()]
