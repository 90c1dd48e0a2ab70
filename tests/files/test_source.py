import gzip
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest

from rocpr._base.errors import InputError
from rocpr._io.source import open_source

WANTED = {"y": "label", "p": "number"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's pipes or memory limits")


def test_several_files_are_matched_by_column_name(save):
    save("y,p\nPoor,1\n", "a.csv")
    save("Title\n\nP;extra;Y\n0,5;x;good\n0,25;x;POOR\n", "b.csv")
    source = open_source("*.csv")
    rows = [("Poor", 1), ("good", 0.5), ("Poor", 0.25)]
    assert source.locate(2) == "b.csv, row 5"
    assert source.read(WANTED).rows() == pl.concat(source.batches(WANTED, 2)).rows() == rows
    assert source.locate(0) == "a.csv, row 2"
    assert pl.concat(source.stored(2))["extra"].to_list() == [None, "x", "x"]
    assert (source.name, [path.name for path in source.paths]) == ("*.csv", ["a.csv", "b.csv"])


def test_a_file_without_a_wanted_column_is_named(save):
    with pytest.raises(InputError, match=r"b\.csv: there is no column 'p'"):
        open_source([save("y,p\n1,0.5\n", "a.csv"), save("y,q\n1,0.5\n", "b.csv")]).read(WANTED)


def test_a_folder_gives_its_parts_and_their_partition_columns(save):
    for place, score in (("site=New%20York", 0.5), ("site=Oslo", 0.25), ("_temporary", 9.0)):
        pl.DataFrame({"p": [score]}).write_parquet(save("", f"parts/{place}/part-0.parquet"))
    save("", "parts/_SUCCESS")
    source = open_source("parts")
    assert source.read({"site": "key", "p": "number"}).rows() == [("New York", 0.5), ("Oslo", 0.25)]
    assert source.read({"site": "key"}).height == source.estimated_rows() == 2


def test_a_name_that_looks_like_a_pattern_is_taken_as_it_is(save):
    assert open_source(save("y,p\n1,0.5\n", "run [1].csv")).read(WANTED).rows() == [(1, 0.5)]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["scores.csv", "./scores.csv"], "given twice"),
        (["scores.csv", "*.csv"], "given twice"),
        (["-", "-"], "given twice"),
        (["absent.csv"], "there is no file absent.csv"),
        (["*.tsv"], "no file matches *.tsv"),
        (["."], "a folder with no Parquet parts"),
        (["s3://bucket/scores.csv"], "only local files are read"),
        ([], "no file was given"),
    ],
)
def test_bad_paths_are_refused(save, paths, message):
    save("y,p\n1,0.5\n")
    with pytest.raises(InputError, match=re.escape(message)):
        open_source(paths)


def test_names_resolve_loosely_and_mistakes_get_the_nearest(save):
    source = open_source(save("Risk Score,ab,AB\n1,2,3\n"))
    assert (source.resolve("riskscore"), source.resolve("AB")) == ("Risk Score", "AB")
    with pytest.raises(InputError, match="could be 'ab' or 'AB'"):
        source.resolve("Ab")
    with pytest.raises(InputError, match="Did you mean 'Risk Score'"):
        source.resolve("risk_scor")


def test_standard_input_can_be_read_again_and_leaves_no_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"y,p\n1,0.5\n"))))
    source = open_source("-")
    assert source.read(WANTED).rows() == next(source.batches(WANTED, 5)).rows() == [(1, 0.5)]
    assert (source.locate(0), source.paths) == ("standard input, row 2", ())
    del source
    assert list(tmp_path.iterdir()) == []


@linux_only
def test_a_pipe_is_read():
    outlet, inlet = os.pipe()
    os.write(inlet, b"y,p\n1,0.5\n")
    os.close(inlet)
    source = open_source(f"/dev/fd/{outlet}")
    os.close(outlet)
    assert source.read(WANTED).rows() == [(1, 0.5)]


def test_a_csv_file_loads_no_other_reader(save):
    script = f"""
import sys
from rocpr._io.source import open_source
open_source({save("y,p" + chr(10) + "Good,0.5")!r}).read({WANTED})
print(*{{"pandas", "pyarrow", "fastexcel", "pyreadstat"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@linux_only
def test_input_past_a_limit_is_refused_under_a_memory_cap(save):
    with Path(save("y,p\n" + "1,0.5\n" * 100_000, "line.csv")).open("ab") as stream:
        stream.truncate(1 << 30)
    save(gzip.compress(b"7" * (1 << 20)) * 1024, "line.csv.gz")
    save(",".join(f"c{place}" for place in range(1_000_000)) + "\n", "wide.csv")
    script = """
import resource
from rocpr._base.errors import InputError
from rocpr._io.source import open_source
resource.setrlimit(resource.RLIMIT_DATA, (800 << 20, 800 << 20))
for name in ("line.csv", "line.csv.gz", "wide.csv"):
    try:
        open_source(name)
    except InputError as error:
        print(str(error).partition(", which")[0])"""
    threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ | threads) == (
        "line.csv has a line longer than 16 MB\n"
        "line.csv.gz has a line longer than 16 MB\n"
        "wide.csv has more than 20,000 columns\n"
    )


def test_equal_decimals_tie_across_files_of_single_and_double_precision(save):
    for name, dtype in {"a.parquet": pl.Float32, "b.parquet": pl.Float64}.items():
        pl.DataFrame({"p": [0.1, 0.7, None, float("inf")]}, {"p": dtype}).write_parquet(save("", name))
    source, wanted = open_source("*.parquet"), {"p": "number"}
    for frame in (source.read(wanted), pl.concat(source.batches(wanted, 3)), pl.concat(source.stored(3))):
        assert frame["p"].to_list() == [0.1, 0.7, None, float("inf")] * 2
