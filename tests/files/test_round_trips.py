"""A known table, written in a random dialect, width and layout, is read as that table or refused: never as another."""

import csv
import gzip
import io
import json
import math
import random
from contextlib import suppress
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from rocpr._base.errors import InputError
from rocpr._io.formats import delimited
from rocpr._io.source import open_source

pytestmark = pytest.mark.usefixtures("save")

LABELS = [(1, 0), (1, -1), ("active", "decoy"), ("A", "a"), ("yes", "no")]
TEXTS = [
    "ok",
    "a, b",
    'say "hi"',
    '5" disk',
    "x;y",
    "two\nlines",
    "",
    "é日本",
    'a" ,b',
    "#3",
    "C:\\dir",
    "1,0.5",
    "a|b\tc",
]


def known_table(choose):
    """Names, and rows of text, labels and scores. `y` and `p` are the columns to be read."""
    height, labels = choose.choice([2, 5, 12, 40, 300]), choose.choice(LABELS)
    rate, digits = choose.choice([0.02, 0.5]), choose.choice([0, 1, 4, 15])
    columns = {
        "y": [labels[choose.random() > rate] for _ in range(height)],
        "p": [
            round(choose.random(), digits) if digits else choose.randrange(choose.choice([3, 900]))
            for _ in range(height)
        ],
    }
    others = {
        "id": lambda row: f"lig{row + 40}",
        "n": lambda row: row,
        "note": lambda row: choose.choice(TEXTS),
        "site": lambda row: choose.choice(["Oslo", "Lima"]),
    }
    columns |= {name: list(map(make, range(height))) for name, make in others.items() if choose.random() < 0.5}
    if height < 20 and choose.random() < 0.03:
        columns |= {f"x{k}": [k + row / 2 for row in range(height)] for k in range(choose.choice([999, 1_997]))}
    names = choose.sample(list(columns), len(columns))
    return names, [list(row) for row in zip(*map(columns.get, names), strict=True)]


def as_text(names, rows, choose):
    """The table as some program or person might write it, and whether it has its header."""
    separator, end = choose.choice(",,,;\t| "), choose.choice(["\n", "\r\n"])
    style, comma = (
        choose.choice(["minimal", "minimal", "text", "all", "spark"]),
        separator == ";" and choose.random() < 0.5,
    )
    pad = " " * (separator in ",;" and style != "spark" and choose.random() < 0.15)

    def cell(value):
        text = repr(value).replace(".", "," if comma else ".") if isinstance(value, float) else str(value)
        is_needed = any(char in text for char in f'{separator}"\n') or (separator == " " and not text)
        if is_needed or style == "all" or (style == "text" and isinstance(value, str)):
            return '"' + text.replace('"', '\\"' if style == "spark" else '""') + '"'
        return text

    lines = [(separator + pad).join(map(cell, row)) for row in (names, *rows)]
    header = choose.choice(["plain", "plain", "plain", "none", "numpy"])
    lines[:1] = {"plain": lines[:1], "none": [], "numpy": ["# " + separator.join(names)]}[header]
    if choose.random() < 0.2:
        lines.insert(choose.randrange(1, len(lines)), "")
    above = choose.choice([[], [], [], ["Scores", ""], ["# seed=3"], ["", ""]])
    text = "\ufeff" * (choose.random() < 0.2) + end.join(above + lines) + end * choose.randrange(3)
    return text, header != "none"


def as_sheet(names, rows, choose):
    has_header, left = choose.random() < 0.7, [None] * choose.randrange(3)
    book = openpyxl.Workbook()
    for row in [*choose.choice([[], [["Scores"], []]]), *[names] * has_header, *rows]:
        book.active.append(left + row)
    book.save("a.xlsx")
    return has_header, len(left)


def read(path, names, has_header, left=0, **options):
    """The labels and scores, checked to be the same whole and in batches."""
    source = open_source(path, **options)
    y, p = (name if has_header else f"column {left + names.index(name) + 1}" for name in "yp")
    wanted = {source.resolve(y): "label", source.resolve(p): "number"}
    rows = source.read(wanted).rows()
    assert pl.concat(source.batches(wanted, 7)).rows() == rows
    return rows


def expected(names, rows):
    return [(row[names.index("y")], row[names.index("p")]) for row in rows]


def tries(seed, count):
    for number in range(count):
        choose = random.Random(1000 * seed + number)
        yield choose, *known_table(choose)


@pytest.mark.parametrize("seed", range(8))
def test_text_is_read_as_its_table_or_refused(save, monkeypatch, seed):
    read_rightly = 0
    for choose, names, rows in tries(seed, 60):
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", choose.choice([200, 1 << 22]))
        text, has_header = as_text(names, rows, choose)
        path = save(gzip.compress(text.encode()) if choose.random() < 0.1 else text)
        with suppress(InputError):
            assert read(path, names, has_header) == expected(names, rows), text[:300]
            read_rightly += 1
        with suppress(InputError):
            assert read(path, names, has_header, header=has_header) == expected(names, rows), text[:300]
    assert read_rightly >= 50


@pytest.mark.parametrize("seed", range(2))
def test_a_sheet_is_read_as_its_table_or_refused(seed):
    read_rightly = 0
    for choose, names, rows in tries(seed, 30):
        with suppress(InputError):
            assert read("a.xlsx", names, *as_sheet(names, rows, choose)) == expected(names, rows)
            read_rightly += 1
    assert read_rightly >= 25


@pytest.mark.parametrize("seed", range(4))
def test_stray_quotes_never_cost_a_row(save, seed):
    for choose, names, rows in tries(seed, 60):
        cells = [
            [str(each) if str(each).isalnum() or not isinstance(each, str) else "x" for each in row] for row in rows
        ]
        names = [*names[: (place := choose.randrange(len(names) + 1))], "size", *names[place:]]
        strays = {choose.randrange(len(rows)): choose.choice(['"big', 'big"', '"', '5" x']) for _ in range(3)}
        lines = [",".join([*row[:place], strays.get(k, "big"), *row[place:]]) for k, row in enumerate(cells)]
        with suppress(InputError):
            found = read(save("\n".join([",".join(names), *lines])), names, True)
            assert found == expected([name for name in names if name != "size"], rows), lines[:20]


def rows_in(path):
    """Another reader's view of a file, as records."""
    if path.endswith("parquet"):
        return pl.read_parquet(path).to_dicts()
    text = Path(path).read_bytes().decode()
    if path.endswith("sv"):
        return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="," if path.endswith("csv") else "\t"))
    return json.loads(text) if path.endswith("json") else [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl", "json"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl", "json"])
def test_rows_are_written_back_as_they_came(command, save, monkeypatch, form, suffix):
    monkeypatch.setattr("rocpr._io.flagged._CELLS_AT_ONCE", 1)
    for choose, names, rows in tries(len(form) + 10 * len(suffix), 5):
        y = names.index("y")
        rows[0][y], rows[1][y] = labels = next(pair for pair in LABELS if {row[y] for row in rows} <= set(pair))
        records = [dict(zip(names, row, strict=True)) for row in rows]
        getattr(pl.DataFrame(records), {"jsonl": "write_ndjson"}.get(form, f"write_{form}"))(f"in.{form}")
        options = ("--label", "y", "--score", "p", "--positive", labels[0], "--resamples", 0, "--json")
        done = command("threshold", f"in.{form}", *options, "--share", choose.random(), "-o", f"out.{suffix}")
        threshold = float(done.json()["models"][0]["threshold"])
        is_text = form == "csv" or suffix in ("csv", "tsv")
        for record, found in zip(records, rows_in(f"out.{suffix}"), strict=True):
            record |= {"flagged": int(record["p"] >= threshold)}
            assert list(found) == list(record)
            for name, value in record.items():
                assert (type(value)("" if found[name] is None else found[name]) if is_text else found[name]) == value


RECORDS = [
    {"y": k % 2, "p": k / 2000, "ok": k % 3 == 0, "tags": [k, 2], "who": {"id": 2**60 + k}} for k in range(1_200)
]
RECORDS[1_100] |= {"late": "x", "p": math.inf}
RECORDS[1_101] |= {"odd": 1, "ok": None}
RECORDS[1_102] |= {"odd": "one"}


@pytest.mark.parametrize("form", ["json", "jsonl"])
@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet", "csv"])
def test_json_keeps_its_types_and_its_late_keys(command, save, form, suffix):
    save(json.dumps(RECORDS, indent=1) if form == "json" else "\n".join(map(json.dumps, RECORDS)), f"in.{form}")
    options = ("--label", "y", "--score", "p", "--top", 1, "--resamples", 0)
    assert command("threshold", f"in.{form}", *options, "-o", f"out.{suffix}").status == 0
    found, flagged = rows_in(f"out.{suffix}"), [record | {"flagged": int("late" in record)} for record in RECORDS]
    if suffix == "csv":
        assert [found[1_100][name] for name in ("late", "p", "tags", "flagged")] == ["x", "inf", "[1100, 2]", "1"]
    elif suffix == "parquet":
        flagged[1_101]["odd"] = "1"  # no one type holds a number and a word
        assert found == [{"late": None, "odd": None} | record for record in flagged]
    else:
        assert found == flagged
        assert "Infinity" not in Path(f"out.{suffix}").read_text()


def test_an_infinite_score_survives_in_json(command):
    pl.DataFrame({"y": [1, 0, 0], "p": [math.inf, 0.5, -math.inf], "q": [None, 1.5, 2]}).write_parquet("in.parquet")
    command("threshold", "in.parquet", "--label", "y", "--score", "p", "-o", "out.jsonl")
    assert [(row["p"], row["q"]) for row in rows_in("out.jsonl")] == [(math.inf, None), (0.5, 1.5), (-math.inf, 2)]
