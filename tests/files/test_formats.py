import gzip
import json
import re
import sys
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow.feather
import pyarrow.parquet
import pytest
import xlsxwriter

import rocpr
from rocpr._base.errors import InputError
from rocpr._io.source import open_source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

pytestmark = pytest.mark.usefixtures("save")

WANTED = {"y": "label", "p": "number"}
FRAME = pl.DataFrame({"id": ["a", "b", "c"], "y": [1, 0, 1], "p": [0.1234567890123456, 1e-20, None]})


def statistical(writer, frame, name, **options):
    getattr(pytest.importorskip("pyreadstat"), writer)(frame.to_pandas(), name, **options)
    return name


WRITERS = {
    "a.parquet": FRAME.write_parquet,
    "a.arrow": FRAME.write_ipc,
    "a.arrows": FRAME.write_ipc_stream,
    "a.jsonl": FRAME.write_ndjson,
    "a.json": FRAME.write_json,
    "a.xlsx": FRAME.write_excel,
    "a.csv.gz": lambda name: Path(name).write_bytes(gzip.compress(FRAME.write_csv().encode())),
    "a.csv.zst": lambda name: Path(name).write_bytes(zstd.compress(FRAME.write_csv().encode())),
    "a.jsonl.gz": lambda name: Path(name).write_bytes(gzip.compress(FRAME.write_ndjson().encode())),
    "a.sav": lambda name: statistical("write_sav", FRAME, name),
    "a.zsav": lambda name: statistical("write_sav", FRAME, name, compress=True),
    "a.dta": lambda name: statistical("write_dta", FRAME, name),
    "a.xpt": lambda name: statistical("write_xport", FRAME, name),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_rows_whatever_its_name(name):
    WRITERS[name](name)
    source = open_source(Path(name).rename("nameless"))
    expected = FRAME.select("y", "p").rows()
    assert source.columns == ("id", "y", "p")
    assert source.read(WANTED).rows() == pl.concat(source.batches(WANTED, 2)).rows() == expected
    assert pl.concat(source.stored(2))["id"].to_list() == source.sample()["id"].to_list() == ["a", "b", "c"]
    assert source.locate(2).endswith("row 4" if "csv" in name or "xlsx" in name else "row 3")


def test_an_spss_portable_file_is_known_by_its_name():
    source = open_source(statistical("write_por", pl.DataFrame({"Y": [1, 0, 1], "P": [0.5, 0.25, None]}), "a.por"))
    assert source.read({source.resolve("y"): "label", "P": "number"}).rows() == [(1, 0.5), (0, 0.25), (1, None)]


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_short_is_refused(name):
    WRITERS[name](name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 3 // 5])
    with pytest.raises(InputError, match=re.escape(name)):
        open_source(name).read(WANTED)


def test_typed_columns_keep_their_types():
    frame = pl.DataFrame({"y": [True], "p": pl.Series([0.1], dtype=pl.Float32), "day": [date(2024, 1, 5)]})
    frame.write_parquet("a.parquet")
    assert open_source("a.parquet").read({**WANTED, "day": "key"}).schema == frame.schema


def test_decimals_become_the_nearest_doubles():
    pl.DataFrame({"p": [Decimal("0.123"), Decimal("1.100")]}).write_parquet("a.parquet")
    assert open_source("a.parquet").read({"p": "number"})["p"].to_list() == [0.123, 1.1]


def test_a_column_of_lists_is_refused():
    pl.DataFrame({"p": [[0.1, 0.9]]}).write_parquet("a.parquet")
    with pytest.raises(InputError, match="column 'p' holds values of type List"):
        open_source("a.parquet").read({"p": "number"})


def test_a_long_parquet_file_comes_in_full_batches():
    pl.DataFrame({"p": range(150_000)}).write_parquet("a.parquet", row_group_size=40_000)
    source = open_source("a.parquet")
    batches = list(source.batches({"p": "number"}, 60_000))
    assert [batch.height for batch in batches] == [60_000, 60_000, 30_000]
    assert pl.concat(batches)["p"].to_list() == list(range(source.estimated_rows()))


def test_json_lines_as_python_writes_them(save):
    records = [{"y": "a", "p": float("inf")}, {"p": float("nan"), "y": "b"}, {"y": "a"}]
    source = open_source(save("\n\n".join(map(json.dumps, records)), "a.jsonl"))
    assert source.read(WANTED).rows() == [("a", float("inf")), ("b", None), ("a", None)]
    assert source.locate(2) == "a.jsonl, row 5"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"y": 1, "p": }', "row 1201, character 15: this is not valid JSON"),
        ("[1, 0.5]", "row 1201: this is not a record"),
        ('{"y": 1, "p": "high"}', "row 1201, column 'p': 'high' is not a number"),
        ('{"y": 1, "p": [0.5]}', "row 1201, column 'p': '[0.5]' is not a number"),
    ],
)
def test_a_bad_json_line_is_refused_with_its_place(save, line, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_source(save('{"y": 1, "p": 0.5}\n' * 1_200 + line, "a.jsonl")).read(WANTED)


@pytest.mark.parametrize(
    ("codes", "names", "labels"),
    [
        ([0, 1], {0: "Case", 1: "Control"}, ["Case", "Control"]),
        ([1, 2], {1: "Yes", 2: "No"}, ["Yes", "No"]),
        ([0, 1], {0: "Yes", 1: "No"}, ["Yes", "No"]),
    ],
)
@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_replace_codes(form, codes, names, labels):
    name = statistical(f"write_{form}", pl.DataFrame({"y": codes}), "a", variable_value_labels={"y": names})
    source = open_source(name)
    assert source.read({"y": "label"})["y"].to_list() == labels
    assert source.read({"y": "key"})["y"].to_list() == list(names.values())
    assert source.read({"y": "number"})["y"].to_list() == codes


def test_spss_user_missing_values_are_missing():
    statistical("write_sav", pl.DataFrame({"p": [0.5, 99]}), "a.sav", missing_ranges={"p": [99]})
    assert open_source("a.sav").read({"p": "number"})["p"].to_list() == [0.5, None]


def test_a_missing_extra_is_named(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"SAS file.*\.\[stats-files\]"):
        open_source(save("", "a.sas7bdat"))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def test_a_sheet_as_people_lay_it_out():
    rows = [
        [],
        [None, "Scores"],
        [],
        [None, " y", "p", "id", "day"],
        [None, True, 0.5, "007", date(2024, 1, 5)],
    ]
    source = open_source(workbook(Notes=[["Read me"]], Data=[*rows, [], [None, False, "25%", 7]]))
    frame = source.read({**WANTED, "id": "key", "day": "key"})
    assert source.columns == ("y", "p", "id", "day")
    assert frame.rows() == [(True, 0.5, "007", date(2024, 1, 5)), (False, 0.25, "7", None)]
    assert source.locate(1) == "a.xlsx, sheet 'Data', row 7"


def test_text_with_decimal_commas_can_stand_among_true_numbers():
    name = workbook(Data=[["p", "n", "q"], ["0,5", "1.200", 1.234], [1.234, 7, 2.345]])
    assert open_source(name).read(dict.fromkeys("pnq", "number")).rows() == [
        (0.5, 1200, 1.234),
        (1.234, 7, 2.345),
    ]


def test_one_of_several_sheets_must_be_named():
    name = workbook(Train=[["y", "p"], [1, 0.9]], Test=[["y", "p"], [0, 0.1]])
    assert open_source(name, sheet="test").read(WANTED).rows() == [(0, 0.1)]
    with pytest.raises(InputError, match="tables on sheets 'Train' and 'Test'"):
        open_source(name)
    with pytest.raises(InputError, match=r"no sheet 'Tset'\. Did you mean 'Test'"):
        open_source(name, sheet="Tset")


def test_only_a_workbook_has_sheets(save):
    with pytest.raises(InputError, match="not a workbook"):
        open_source(save("y,p\n"), sheet="Test")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["b", 0, "#DIV/0!"], "column 'p': '#DIV/0!' is a spreadsheet error"),
        (["b", 0, "=C2/2"], "column 'p': the formula '=(C2/2)' has no stored value"),
        (["b", "=C2>0", 0.5], "column 'y': the formula '=(C2>0)' has no stored value"),
        (["Total", 1, 0.9], "column 'id': 'Total' marks a row of totals"),
    ],
)
def test_a_bad_cell_of_a_sheet_is_refused_with_its_place(row, message):
    name = workbook(Data=[["id", "y", "p"], ["a", 1, 0.9], [], row])
    with pytest.raises(InputError, match=re.escape(f"a.xlsx, sheet 'Data', row 4, {message}")):
        open_source(name).read(WANTED)


def test_a_formula_is_read_only_if_it_was_computed():
    for name, value in (("computed.xlsx", 0.25), ("placeholder.xlsx", 0)):
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["y", "p"])
            sheet.write(1, 0, 1)
            sheet.write_formula(1, 1, "=A2/4", None, value)
    assert open_source("computed.xlsx").read(WANTED).rows() == [(1, 0.25)]
    with pytest.raises(InputError, match="no stored value"):
        open_source("placeholder.xlsx").read(WANTED)


def test_a_sheet_past_the_limit_is_refused():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="spans more than 20,000,000 cells"):
        open_source("a.xlsx")


@pytest.mark.parametrize("name", ["a.xpt", "a.dta", "a.sav", "a.por", "a.arrows"])
def test_no_cut_of_a_file_is_read_as_fewer_rows(name):
    frame = pl.DataFrame({"Y": [1.0, 0.0] * 50, "P": [k / 128 for k in range(100)]})
    if name == "a.arrows":
        with pyarrow.ipc.new_stream(name, frame.to_arrow().schema) as stream:
            stream.write_table(frame.to_arrow(), max_chunksize=10)
    else:
        statistical({"a.xpt": "write_xport"}.get(name, f"write_{name[2:]}"), frame, name)
    whole = Path(name).read_bytes()
    for size in range(len(whole) // 2 // 8 * 8, len(whole) + 1, 8):
        Path(name).write_bytes(whole[:size])
        with nullcontext() if size == len(whole) else suppress(InputError):
            assert open_source(name).read({"Y": "number", "P": "number"}).equals(frame)


def test_an_old_transport_file_must_end_on_a_whole_row():
    frame = pl.DataFrame({"y": [1.0, 0.0] * 50, "p": [0.5] * 100, "q": [0.25] * 100})
    whole = Path(statistical("write_xport", frame, "a.xpt", file_format_version=5)).read_bytes()
    assert open_source("a.xpt").read(WANTED).height == 100
    for lost in (1_203, 800):
        Path("a.xpt").write_bytes(whole[:-lost])
        with pytest.raises(InputError, match="cut short"):
            open_source("a.xpt")


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_the_positive_class_is_named_by_its_label_or_its_code(command, form):
    frame = pl.DataFrame({"y": [0, 0, 1, 1], "p": [0.9, 0.4, 0.5, 0.1]})
    name = statistical(f"write_{form}", frame, "a", variable_value_labels={"y": {0: "Case", 1: "Control"}})
    assert "either could be the event" in command("evaluate", name).err
    for positive in ("Case", "case", "0", "0.0"):
        found = command("evaluate", name, "--positive", positive, "--json").json()
        assert (found["positive_label"], found["models"][0]["roc_auc"]["value"]) == ("Case", 0.75)
    assert rocpr.evaluate_file(name, positive=0).positive_label == "Case"


def test_statas_floats_meet_a_threshold_as_they_were_typed():
    frame = pl.DataFrame({"y": [1, 1, 0, 0], "p": pl.Series([0.7, 0.2, 0.3, 0.1], dtype=pl.Float32)})
    frame.to_pandas().to_stata("a.dta", write_index=False)
    assert rocpr.evaluate_file("a.dta").at(0.7).recall == 0.5


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_times_at_a_fixed_offset_are_read_on_their_own_clock(command, form):
    evening = datetime(2024, 1, 5, 20, tzinfo=UTC)
    times = pyarrow.array([evening] * 4, pyarrow.timestamp("us", "+05:30"))
    table = pyarrow.table({"y": [1, 1, 0, 0], "p": [0.9, 0.4, 0.5, 0.1], "t": times})
    (pyarrow.parquet.write_table if form == "parquet" else pyarrow.feather.write_feather)(table, "a")
    assert command("evaluate", "a", "--by", "t", "--json").json()["models"][0]["groups"][0]["group"] == "2024-01-06"
    assert (
        command("threshold", "a", "-o", "out.parquet").status == command("threshold", "a", "-o", "out.csv").status == 0
    )
    assert pl.read_parquet("out.parquet")["t"][0] == evening


def test_zstd_with_a_long_window(save):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    name = save(packer.compress(b"y,p\n1,0.5\n") + packer.flush(), "a.csv.zst")
    assert open_source(name).read(WANTED).rows() == [(1, 0.5)]
