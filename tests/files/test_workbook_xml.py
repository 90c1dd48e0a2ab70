"""A workbook's guards hold however its XML is spelled, and its totals are no cases."""

import re
import zipfile

import pytest
import xlsxwriter

from rocpr._base.errors import InputError
from rocpr._io.source import open_source

pytestmark = pytest.mark.usefixtures("save")

WANTED = {"y": "label", "p": "number"}
ROWS = [["a", 1, 0.75], ["b", 0, 0.25], ["c", 0, 0.5]]
SPELLINGS = {
    "as written": lambda xml: xml,
    "true for 1": lambda xml: xml.replace('fullCalcOnLoad="1"', 'fullCalcOnLoad="true"'),
    "a prefix": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "the address last": lambda xml: re.sub(r'<c( r="\w+")([^>/]*)', r"<c\2\1", xml),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "indented": lambda xml: re.sub(r"(?<=>)(?=<[cfv][ >])", "\n  ", xml),
    "no addresses": lambda xml: re.sub(r'<c r="[A-C]\d"', "<c", xml),
}


def workbook(more, spelling="as written"):
    with xlsxwriter.Workbook("plain.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["id", "y", "p"], *ROWS]):
            sheet.write_row(number, 0, row)
        more(sheet)
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w") as respelled:
        for name in plain.namelist():
            xml = plain.read(name).decode()
            respelled.writestr(name, SPELLINGS[spelling](xml) if re.search(r"(workbook|sheet1)\.xml$", name) else xml)
    return "a.xlsx"


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("C3", 0, "row 3, column 'p': the formula '=(B3/4)' has no stored value"),
        ("C3", "#DIV/0!", "row 3, column 'p': '#DIV/0!' is a spreadsheet error"),
        ("XFD1048576", 1, "spans more than 20,000,000 cells"),
    ],
)
def test_a_guard_holds_in_any_spelling(spelling, cell, value, message):
    name = workbook(lambda sheet: sheet.write_formula(cell, "=B3/4", None, value), spelling)
    with pytest.raises(InputError, match=re.escape(message)):
        open_source(name).read(WANTED)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_sound_workbook_is_read_in_any_spelling(spelling):
    name = workbook(lambda sheet: sheet.write_formula("C3", "=1/4", None, 0.25), spelling)
    assert open_source(name).read(WANTED).rows() == [(y, p) for _, y, p in ROWS]


@pytest.mark.parametrize("word", ["", "Total", "Alle"])
def test_a_tables_declared_totals_are_left_out(word):
    columns = [{"header": "id", "total_string": word}]
    columns += [
        {"header": name, "total_function": "sum", "total_value": total} for name, total in (("y", 1), ("p", 1.5))
    ]
    source = open_source(workbook(lambda sheet: sheet.add_table("A1:C5", {"columns": columns, "total_row": True})))
    assert source.read(WANTED).rows() == [(y, p) for _, y, p in ROWS]
    assert source.notes({}) == ["In a.xlsx, row 5 is a Table's row of totals, and is left out."]


def test_a_formula_over_its_own_column_marks_totals():
    def more(sheet):
        sheet.write_row(4, 0, ["x", 1])
        sheet.write_formula("C5", "=AVERAGE(C2:C4)", None, 0.5)

    with pytest.raises(InputError, match=r"row 5, column 'p': '=AVERAGE\(C2:C4\)' makes this a row of totals"):
        open_source(workbook(more)).read(WANTED)
