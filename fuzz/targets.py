"""What is fuzzed. Any bytes must give rows or an `InputError`, and the same rows however they are read."""

import io
import warnings
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl
import xlsxwriter

import rocpr
from rocpr._io import request as evaluate  # noqa: F401 (loaded now, so as to be instrumented
from rocpr._io import saved  # noqa: F401 (loaded now, so as to be instrumented
from rocpr._io.formats import (
    records,  # noqa: F401 (loaded now, so as to be instrumented
    workbook,  # noqa: F401 (loaded now, so as to be instrumented
)
from rocpr._io.source import open_source
from rocpr._io.write import write_frames

PART = b"\n--part "
"""A zip file is fuzzed as its parts end to end, since a changed byte in the archive would only fail its checksum."""


class Target(NamedTuple):
    check: Callable
    seeds: Callable
    words: Sequence[str]


def read_rows(path):
    with suppress(rocpr.InputError):
        source = open_source(path)
        for kinds in (("label", "number"), ("key", "key")):
            with suppress(rocpr.InputError):
                wanted = dict(zip(source.columns[-2:], kinds, strict=False))
                whole, batches = source.read(wanted), list(source.batches(wanted, 2))
                assert repr(whole.rows()) == repr([row for batch in batches for row in batch.rows()])
                assert sum(map(len, source.stored(3))) == sum(map(len, source.records(3))) == whole.height
                if whole.height:
                    source.locate(whole.height - 1)
                write_frames(source.stored(3, flat=True), path.with_name("out.csv"))
    read_figures(path)


def read_figures(path):
    with suppress(rocpr.InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", RuntimeWarning)
        assert 0 <= rocpr.evaluate_file(path).roc_auc() <= 1


def as_file(name, read, pack=bytes):
    def check(content, folder):
        (path := folder / name).write_bytes(pack(content))
        read(path)

    return check


def zipped(content):
    parts = dict(part.partition(b"\n")[::2] for part in content.split(PART)[1:])
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, body in parts.items():
            if name.isascii() and name.decode().isprintable() and name:
                archive.writestr(name.decode(), body)
    return packed.getvalue()


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if "theme" not in name and "docProps" not in name]
        return b"".join(PART + name.encode() + b"\n" + archive.read(name) for name in names)


def texts(folder):
    yield b"id,y,p\na,1,0.9\nb,0,0.25\nc,1,0.125\n"
    yield b'Title\n\nsep=;\n"note";"y";"p"\r\n"a\nb";Yes;0,5\r\n"c ""d""";no;12%\r\nTotal;1;1.234,5\r\n'
    yield b"# y p\n1 0.5\n-1 1e-3\n1 inf\n"
    yield b'"say \\"hi\\"",2024-01-05,1,0.5\nlig2,2024-01-05T10:30Z,0,NA\nA Total,,1,0.7\n'
    yield b"actual\tpredicted\tp\n1\t1\t0.9\n0\t1\t0.6\n1\t0\t0.7\n0\t0\t0.8\n"


def json_texts(folder):
    yield b'{"t": [1, 2.5], "y": 1, "p": 0.5}\n\n{"o": {"a": null}, "y": 0, "p": NaN}\n{"y": "1", "p": -Infinity}\n'
    yield b'[{"y": true, "p": 9007199254740993},\n {"y": false, "p": 1e-3, "s": "\\u00e9}"}]'


def workbooks(folder):
    with xlsxwriter.Workbook(folder / "seed.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("a", 1, 0.75), ("b", 0, "0,25"), ("c", 1, 0.125)], 1):
            sheet.write_row(number, 0, row)
        sheet.write_formula("C4", "=1/8", None, 0.125)
        columns = [{"header": "id"}, {"header": "y"}, {"header": "p", "total_function": "sum"}]
        sheet.add_table("A1:C5", {"columns": columns, "total_row": True})
    yield unzipped(folder / "seed.xlsx")
    pl.DataFrame({"y": [True, False], "p": [0.5, 0.75]}).write_excel(folder / "seed.xlsx")
    yield unzipped(folder / "seed.xlsx")


def counts(folder):
    for options, weights in (({}, None), ({"missing": "drop"}, [1, 2.5, 3, 1]), ({"approximate": "1kB"}, None)):
        counted = rocpr.Accumulator(**options)
        counted.update([0, 1, 0, None if "missing" in options else 1], [0.1, 0.4, 0.5, 0.9], weights=weights)
        counted.save(folder / "seed.rocpr")
        yield unzipped(folder / "seed.rocpr")


NUMBERS = ["0", "1", "-1", "0.5", "1e999", "NaN", "Infinity", "null", "true", "9" * 20, "1,234"]
TARGETS = {
    "text": Target(
        as_file("a.csv", read_rows),
        texts,
        [*NUMBERS, '"', '""', '\\"', "\r\n", "\ufeff", "# ", "sep=", "Total", "NA", "%", "2024-01-05", "#DIV/0!"],
    ),
    "json": Target(as_file("a.json", read_rows), json_texts, [*NUMBERS, "{}", "[]", '"y":', "\\ud800", "\n"]),
    "workbook": Target(
        as_file("a.xlsx", read_rows, zipped),
        workbooks,
        [*NUMBERS, "<c>", "</c>", "<f>", "</f>", "<v>", "</v>", "<row>", ' t="e"', ' r="XFD9"', "SUM(C2:C3)"],
    ),
    "counts": Target(as_file("a.rocpr", read_figures, zipped), counts, [*NUMBERS, "[]", "{}", "'<f2'", "'|O'"]),
}
