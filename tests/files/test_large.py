"""Files that need more than the memory allowed."""

import errno
import io
import signal
import subprocess
import sys
import tempfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocpr
from rocpr._io import budget
from rocpr._io.request import Request
from rocpr._streaming import disk_store
from rocpr._table import counts
from tests.streaming.same import assert_same, datasets, ignores_doubts
from tests.support import binormal

COLUMNS = ("--label", "y", "--score", "p")
TINY = ("--memory", "1kB")


@pytest.fixture
def large(tmp_path, monkeypatch):
    """A file that, under the least memory, takes several batches, rounds of merging and chunks."""
    monkeypatch.setattr(budget, "FEWEST_ROWS", 100)
    monkeypatch.setattr(disk_store, "RUNS_AT_ONCE", 3)
    monkeypatch.setattr(counts, "CHUNK_CELLS", 64)
    labels, scores = binormal(700)
    columns = {"y": labels * 1, "p": scores.round(3), "q": scores.round(), "w": 1 + np.arange(700) % 4 / 4}
    pl.DataFrame(columns | {"id": np.arange(700) // 9}).write_csv(tmp_path / "large.csv")
    return tmp_path / "large.csv"


@ignores_doubts
@given(datasets(), st.booleans(), st.integers(1, 20), st.integers(2, 5), st.sampled_from(["csv", "parquet"]), st.data())
def test_any_split_into_files_and_batches_gives_the_in_memory_answer(
    tmp_path, monkeypatch, rows, lower, batch, runs, form, data
):
    monkeypatch.setattr(budget, "FEWEST_ROWS", batch)
    monkeypatch.setattr(disk_store, "RUNS_AT_ONCE", runs)
    monkeypatch.setattr(counts, "CHUNK_CELLS", 3)
    labels, scores, masses = rows
    frame, middle = pl.DataFrame({"y": labels, "p": scores, **masses}), data.draw(st.integers(1, len(labels) - 1))
    paths = [tmp_path / f"{part}.{form}" for part in "ab"]
    for path, part in zip(paths, (frame[:middle], frame[middle:]), strict=True):
        getattr(part, f"write_{form}")(path)
    options = {"lower_is_positive": lower} | {name: name for name in masses}
    found = rocpr.evaluate_file(paths, label="y", score="p", memory=1000, **options)
    found.count_table._fits = len(labels)
    assert_same(found, rocpr.evaluate_file(paths, label="y", score="p", memory="1GB", **options))


@pytest.mark.parametrize(("cell", "is_counted"), [("1,", True), ("7,0.5", True), ("1,high", False)])
def test_an_error_says_if_its_numbers_are_of_one_batch(tmp_path, monkeypatch, cell, is_counted):
    monkeypatch.setattr(budget, "FEWEST_ROWS", 50)
    (tmp_path / "rows.csv").write_text("y,p\n" + "0,0.1\n1,0.9\n" * 100 + f"0,0.1\n1,0.9\n{cell}\n")
    with pytest.raises(rocpr.InputError) as refusal:
        rocpr.evaluate_file(tmp_path / "rows.csv", label="y", score="p", memory=1000)
    assert ("from one batch" in str(refusal.value)) == is_counted


@ignores_doubts
@pytest.mark.parametrize("shape", ["shuffled", "rising", "falling", "half tied"])
def test_no_step_works_on_much_more_than_its_room(tmp_path, monkeypatch, shape):
    sizes, merge = [], disk_store.merge
    monkeypatch.setattr(budget, "FEWEST_ROWS", 600)
    monkeypatch.setattr(disk_store, "RUNS_AT_ONCE", 8)
    monkeypatch.setattr(disk_store, "merge", lambda *a: sizes.append(sum(len(t.scores) for t in a[0])) or merge(*a))
    labels, scores = binormal(20_000)
    shapes = {"rising": np.sort(scores), "falling": -np.sort(scores), "half tied": np.maximum(scores, 0.3)}
    pl.DataFrame({"y": labels, "p": (scores := shapes.get(shape, scores))}).write_parquet(tmp_path / "a.parquet")
    ev = rocpr.evaluate_file(tmp_path / "a.parquet", memory=1000)
    assert isinstance(ev.count_table, disk_store.DiskTable)
    assert ev.average_precision() == rocpr.average_precision(labels, scores)
    assert max(sizes) <= 600


def test_a_file_that_fits_keeps_its_rows(large):
    assert rocpr.evaluate_file(large, label="y", score="p").sample is not None


@pytest.mark.parametrize(
    "arguments",
    [
        ("evaluate", "--score", "q", "--threshold", "1", "--histogram"),
        ("evaluate", "--weight", "w", "--prevalence", "0.01"),
        ("curve",),
        ("curve", "--score", "q", "--kind", "pr"),
        ("curve", "--kind", "hull"),
        ("curve", "--kind", "roc", "--points", "20"),
        ("threshold", "--maximize", "recall", "--at-least", "precision=0.6", "--resamples", "0"),
    ],
)
def test_commands_print_the_same_under_little_memory(command, large, arguments):
    whole, batched = (command(arguments[0], large, *COLUMNS, *arguments[1:], *memory) for memory in ((), TINY))
    assert (whole.status, batched.status) == (0, 0)
    assert batched.out == whole.out
    assert "need more than the 1kB allowed" in batched.err


@pytest.mark.parametrize("kind", ["all", "roc", "pr", "prg", "lift"])
@pytest.mark.parametrize("lower", [False, True])
@ignores_doubts
def test_a_streamed_curve_is_the_whole_curve(command, large, tmp_path, kind, lower):
    flags = ("--kind", kind, *["--lower-is-positive"] * lower)
    assert command("curve", large, *COLUMNS, *TINY, *flags, "-o", tmp_path / "curve.parquet").status == 0
    ev = rocpr.evaluate_file(large, label="y", score="p", lower_is_positive=lower)
    assert pl.read_parquet(tmp_path / "curve.parquet").equals(ev.table() if kind == "all" else ev.curve(kind).table())


def test_streamed_thresholds_keep_every_digit_when_only_some_are_huge(command, save, chunks):
    scores = [2**62 + 1, 2**62, 5, 4, 3, 2, 1]
    name = save("y,p\n" + "".join(f"{int(score > 3)},{score}\n" for score in scores))
    printed = pl.read_csv(io.StringIO(command("curve", name, *COLUMNS, "--kind", "roc").out))
    assert printed["threshold"].to_list() == [None, *scores]


def test_a_terminal_shows_a_spread_of_a_streamed_curve(command, large, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("rocpr.cli.curve._MOST_KEPT", 100)
    shown = command("curve", large, *COLUMNS, *TINY, "--kind", "roc")
    assert shown.out.splitlines()[-1].split()[1:] == ["1.000", "1.000"]
    assert f"part of {len(rocpr.evaluate_file(large, label='y', score='p').roc())} rows" in shown.err


def test_what_needs_more_memory_says_so(command, large):
    assert "Allow more with --memory" in command("evaluate", large, *COLUMNS, *TINY, "--cluster", "id").err
    assert "-o curve.json" in command("curve", large, *COLUMNS, *TINY, "--json").err
    assert "--memory 500MB" in command("evaluate", large, *COLUMNS, "--memory", "2").err
    with pytest.raises(rocpr.InputError, match="need them all in memory"):
        Request(large, "y", ["p"], memory=1000).rows(["id"])
    with pytest.raises(rocpr.InputError, match="points="):
        rocpr.evaluate_file(large, label="y", score="p", memory=1000).roc()


@pytest.mark.parametrize(
    ("line", "message"),
    [("1,,0,1,1", "large.csv, row 702"), ("-1,0.5,0,1,1", "more than two label values"), ("1,x,0,1,1", "row 702")],
)
def test_a_fault_in_the_last_batch_is_found(command, large, line, message):
    large.write_text(f"{large.read_text()}{line}\n")
    refused = command("evaluate", large, *COLUMNS, *TINY)
    assert (refused.status, refused.out) == (2, "")
    assert message in refused.err


def test_dropped_rows_are_counted_over_all_batches(command, large):
    header, *lines = large.read_text().splitlines()
    large.write_text("\n".join([header, "1,,0,1,1", *lines, ",0.5,0,1,1"]))
    assert command("evaluate", large, *COLUMNS, *TINY, "--missing", "drop", "--json").json()["dropped"] == 2


def test_a_full_disk_is_reported(command, large, monkeypatch):
    def fail(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", fail)
    assert "Set TMPDIR" in command("evaluate", large, *COLUMNS, *TINY).err


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_after_an_interruption(tmp_path, monkeypatch, how):
    labels, scores = binormal(3 * budget.FEWEST_ROWS)
    pl.DataFrame({"y": labels, "p": scores}).write_parquet(tmp_path / "a.parquet")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    arguments = [sys.executable, "-m", "rocpr", "curve", tmp_path / "a.parquet", *TINY]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline().startswith(b"threshold")  # by now the counts are on disk
        process.send_signal(how)
        process.stdout.read()
    assert process.returncode != 0
    assert [path.name for path in tmp_path.iterdir()] == ["a.parquet"]


def test_rows_beyond_memory_are_written_back_in_batches(command, large, tmp_path):
    for name, memory in (("whole.csv", ()), ("batched.csv", TINY)):
        assert command("threshold", large, *COLUMNS, "--resamples", 0, "-o", tmp_path / name, *memory).status == 0
    assert (tmp_path / "whole.csv").read_text() == (tmp_path / "batched.csv").read_text()


def test_few_rows_of_many_classes_are_held_to_the_memory_allowed(command, tmp_path):
    pl.select(y=pl.int_range(9_000) % 200, **{f"p_{k}": 0.5 for k in range(200)}).write_parquet(tmp_path / "a.parquet")
    done = command("evaluate", tmp_path / "a.parquet", "--label", "y", "--score-prefix", "p_", "--memory", "400MB")
    assert (done.status, "400MB is allowed" in done.err) == (2, True)
