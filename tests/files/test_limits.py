"""Each limit that the manual states, at the limit and just past it."""

import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import rocpr
from rocpr._base.errors import InputError
from rocpr._io.formats import records, workbook
from rocpr._io.source import open_source

pytestmark = pytest.mark.usefixtures("save")

WANTED = {"y": "label", "p": "number"}
ROWS = [(1, 0.75), (0, 0.25), (1, 0.125)]


def wide(columns):
    names = ["y", *(f"x{k}" for k in range(columns - 2)), "p"]
    return names, [[y, *range(row, row + columns - 2), p] for row, (y, p) in enumerate(ROWS)]


def write(form, names, rows, save):
    if form == "csv":
        return save("".join(",".join(map(str, row)) + "\n" for row in (names, *rows)))
    if form == "jsonl":
        return save("".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows), "a.jsonl")
    if form == "parquet":
        pl.DataFrame(rows, schema=names, orient="row").write_parquet("a.parquet")
        return "a.parquet"
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate((names, *rows)):
            sheet.write_row(number, 0, row)
    return "a.xlsx"


@pytest.mark.parametrize(
    ("form", "columns"), [("csv", 20_000), ("parquet", 20_000), ("jsonl", 20_000), ("xlsx", 1_001)]
)
def test_the_widest_file_is_written_back_whole(command, save, form, columns):
    names, rows = wide(columns)
    options = ("--label", "y", "--score", "p", "--top", 1, "--resamples", 0)
    assert command("threshold", write(form, names, rows, save), *options, "-o", "out.csv").status == 0
    header, *lines = (line.split(",") for line in Path("out.csv").read_text().splitlines())
    assert header == [*names, "flagged"]
    assert lines == [[*map(str, row), str(int(row[-1] == 0.75))] for row in rows]


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_one_column_more_is_refused(save, form):
    with pytest.raises(InputError, match="more than 20,000 columns"):
        open_source(write(form, *wide(20_001), save))


def test_a_thousand_and_one_classes(command):
    generator = np.random.default_rng(0)
    truth, scores = np.arange(1_001), generator.random((1_001, 1_001)).round(3)
    pl.DataFrame({"y": truth, **{f"p_{k}": scores[:, k] for k in truth}}).write_csv("a.csv")
    done = command("check", "a.csv", "--label", "y", "--score-prefix", "p_", "--require", "roc_auc>0", "--json")
    own = scores.diagonal()
    areas = ((own > scores).sum(axis=0) + ((own == scores).sum(axis=0) - 1) / 2) / 1_000
    assert done.json()["checks"][0]["value"] == pytest.approx(areas.mean())


def test_199_rows_above_the_header(save):
    notes = "".join(f"setting {k}: on\n" for k in range(199))
    assert open_source(save(f"{notes}y,p\n1,0.75\n0,0.25\n1,0.125\n")).read(WANTED).rows() == ROWS


@pytest.mark.parametrize("row", [0, 2])
def test_a_line_of_16_megabytes(save, row):
    lines = [f"{y},{p},{'x' * ((16 << 20) - 9) if k == row else 'x'}\n" for k, (y, p) in enumerate(ROWS)]
    assert open_source(save("y,p,note\n" + "".join(lines))).read(WANTED).rows() == ROWS


def test_a_sheet_that_spans_twenty_million_cells():
    for name, last in (("at.xlsx", 19_999), ("past.xlsx", 20_000)):
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            for number, row in zip((0, 1, 2, last), (("y", "p"), *ROWS), strict=True):
                sheet.write_row(number, 0, row)
            sheet.write(0, 999, "note")
    assert open_source("at.xlsx").read(WANTED).rows() == ROWS
    with pytest.raises(InputError, match="spans more than 20,000,000 cells"):
        open_source("past.xlsx")


def test_the_limits_on_size_are_inclusive(save, monkeypatch):
    """Scaled down, as a gigabyte would take minutes."""
    array, sheet = json.dumps([{"y": y, "p": p} for y, p in ROWS]), write("xlsx", ["y", "p"], ROWS, save)
    with zipfile.ZipFile(sheet) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    cases = [
        (records, "LARGEST_ARRAY", save(array, "a.json"), len(array)),
        (workbook, "LARGEST_UNPACKED", sheet, unpacked),
    ]
    for module, limit, name, size in cases:
        monkeypatch.setattr(module, limit, size)
        assert open_source(name).read(WANTED).rows() == ROWS
        monkeypatch.setattr(module, limit, size - 1)
        with pytest.raises(InputError, match="limit"):
            open_source(name)


def test_the_limits_of_the_library():
    assert rocpr.evaluate([0, 1], [0.1, 0.2], counts=[2**53 - 2, 1]).observations == (1, 2**53 - 2)
    with pytest.raises(InputError, match=r"2\^53"):
        rocpr.evaluate([0, 1], [0.1, 0.2], counts=[2**53 - 1, 1])
    assert rocpr.roc_auc([0, 1, 0], [0.1, 0.2, 0.3], weights=[3e299, 1e-299, 1e299]) == 0.75
    ev = rocpr.evaluate(np.arange(40) % 2, np.arange(40) / 40)
    assert ev.interval(method="bootstrap", resamples=20).resamples == 20
    assert ev.histogram(1_000_000).positives.sum() == ev.reliability(1_000_000, strategy="uniform").rows.sum() / 2 == 20
    for past in (
        lambda: ev.interval(resamples=19),
        lambda: ev.interval(resamples=10**7 + 1),
        lambda: ev.histogram(10**6 + 1),
    ):
        with pytest.raises(InputError):
            past()
