"""Folders and patterns give every live row once, and a file gives the rows that it had when it was opened."""

import gzip
from pathlib import Path

import polars as pl
import pytest

import rocpr
from rocpr._base.errors import InputError
from rocpr._io.source import open_source


@pytest.fixture
def part(save):
    def part(name, score=0.5):
        pl.DataFrame({"p": [score]}).write_parquet(save("", name))
        return name

    return part


def scores(paths):
    return sorted(open_source(paths).read({"p": "number"})["p"])


def test_a_folders_parts_are_known_by_their_bytes_and_through_links(part, save):
    for score, name in enumerate(["t/000001_0", "t/a.parquet.gzip", "t/_day=1/b.parquet", "elsewhere/c.parquet", "d"]):
        part(name, score)
    save(gzip.compress(Path("d").read_bytes()), "t/d.parquet.gz")
    Path("t/_day=2").symlink_to("../elsewhere")
    for name, content in {"t/000002_0": "", "t/README.md": "Scores", "t/.a.crc": "x", "t/_SUCCESS": ""}.items():
        save(content, name)
    assert scores("t") == [0, 1, 2, 3, 4]
    assert open_source("t").notes({}) == ["Passed over README.md: in a folder, only Parquet files are read."]


def test_a_part_that_is_not_parquet_and_a_loop_of_links_are_refused(part, save):
    part("t/part-0.parquet")
    Path("t/again").symlink_to(".")
    with pytest.raises(InputError, match="count twice"):
        open_source("t")
    Path("t/again").unlink()
    save("p\n0.5\n", "t/part-1.csv")
    with pytest.raises(InputError, match=r"part-1\.csv .* its rows would be lost"):
        open_source("t")


@pytest.mark.parametrize(
    ("kind", "marker"),
    [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/hoodie.properties"), ("Iceberg", "metadata/v1.metadata.json")],
)
@pytest.mark.parametrize("named", ["lake/t", "lake", "lake/t/data", "lake/**/*.parquet", "link", "each"])
def test_a_table_with_stale_parts_is_refused_however_it_is_named(part, save, kind, marker, named):
    parts = [part("lake/t/data/old.parquet"), part("lake/t/data/new.parquet")]
    save("{}", f"lake/t/{marker}")
    Path("link").symlink_to("lake/t/data")
    with pytest.raises(InputError, match=f"the {kind} table"):
        open_source(parts if named == "each" else named)
    assert scores(parts[0]) == [0.5]


@pytest.mark.parametrize("named", ["out", "out/*", "out/**/*.parquet", "each"])
def test_what_spark_never_committed_is_passed_over(part, save, named):
    parts = [part("out/part-0.parquet", 1), part("out/_temporary/0/task_1/part-0.parquet", 9)]
    save("", "out/_SUCCESS")
    assert scores(named := parts if named == "each" else named) == [1]
    assert "1 file that a Spark job wrote and never committed" in open_source(named).notes({})[0]


def test_a_streaming_jobs_log_says_which_parts_count(part, save):
    part("out/day=1/part-a.parquet", 1), part("out/day=1/part-b.parquet", 9)
    save('v1\n{"path":"file:///out/day=1/part-a.parquet","action":"add"}', "out/_spark_metadata/0")
    assert scores("out") == [1]


def test_only_unfinished_output_is_refused_unless_it_is_named(part):
    part("out/_temporary/0/part-0.parquet")
    with pytest.raises(InputError, match="never committed"):
        open_source("out")
    assert scores("out/_temporary") == [0.5]


@pytest.mark.parametrize("form", ["csv", "parquet", "ndjson"])
@pytest.mark.parametrize("how", ["replaced", "rewritten"])
def test_a_file_that_changes_between_batches_is_refused(save, form, how):
    for name, first in (("a", 0), ("b", 10**6)):
        getattr(pl.select(p=pl.int_range(first, first + 600_000)), f"write_{form}")(save("", name))
    batches = open_source("a").batches({"p": "number"}, 100_000)
    next(batches)
    Path("b").replace("a") if how == "replaced" else Path("a").write_bytes(Path("b").read_bytes())
    with pytest.raises(InputError, match="a changed while it was being read"):
        list(batches)


def test_notes_name_no_folder(save, tmp_path):
    save("1,0.25\n0,0.5\n1,0.75\n")
    assert not any(tmp_path.name in note for note in rocpr.evaluate_file(tmp_path / "scores.csv").notes)


def test_hidden_folders_and_parts_are_named_and_can_be_asked_for(part):
    for score, name in enumerate(["t/a.parquet", "t/_2024/b.parquet", "t/_c.parquet"]):
        part(name, score)
    (note,) = open_source("t").notes({})
    assert note.startswith("Passed over _2024 and _c.parquet: ")
    assert (scores("t"), scores(["t", "t/_2024"])) == ([0], [0, 1])
