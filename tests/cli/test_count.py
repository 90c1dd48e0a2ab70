import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._io import budget
from tests.streaming.same import assert_same
from tests.support import binormal

COLUMNS = ("--label", "y", "--score", "old", "--score", "new", "--positive", "bad")
DAYS = ("monday", "tuesday")
SAVED = [f"{day}.rocpr" for day in DAYS]


@pytest.fixture(autouse=True)
def days(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    for seed, day in enumerate(DAYS):
        labels, scores = binormal(300, seed=seed)
        columns = {"y": np.where(labels, "bad", "good"), "old": scores.round(1), "new": scores + labels, "w": 2}
        pl.DataFrame(columns).write_csv(f"{day}.csv")
        assert command("count", f"{day}.csv", *COLUMNS, "-o", f"{day}.rocpr").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("evaluate",),
        ("evaluate", "--prevalence", "0.01", "--threshold", "1"),
        ("curve", "--kind", "pr"),
        ("threshold", "--maximize", "f1"),
    ],
)
def test_commands_give_from_saved_counts_what_they_give_from_the_rows(command, arguments):
    from_rows = command(arguments[0], "monday.csv", "tuesday.csv", *COLUMNS, *arguments[1:])
    from_counts = command(arguments[0], *SAVED, *arguments[1:])
    assert (from_counts.status, from_counts.out) == (0, from_rows.out)


def test_saved_counts_add_up_to_the_same_file_in_any_memory(command, monkeypatch):
    said = command("count", "monday.csv", "tuesday.csv", *COLUMNS, "-o", "rows.rocpr").out
    assert said == "Saved the counts of 'old' and 'new' to rows.rocpr: 600 rows, 180 positive and 420 negative.\n"
    monkeypatch.setattr(budget, "FEWEST_ROWS", 40)
    assert command("count", *SAVED, "--memory", "1kB", "-o", "week.rocpr", "--json").json()["rows"] == 600
    assert Path("week.rocpr").read_bytes() == Path("rows.rocpr").read_bytes()


def test_the_library_reads_one_model_of_several():
    expected = rocpr.evaluate_file("monday.csv", label="y", score="new", positive="bad")
    assert_same(rocpr.load("monday.rocpr", score="new").evaluate(), expected)
    assert_same(rocpr.evaluate_file("monday.rocpr", score="new"), expected)
    for read in (rocpr.load, rocpr.evaluate_file):
        with pytest.raises(rocpr.InputError, match=r"'old' and 'new'\. Name one"):
            read("monday.rocpr")


def test_a_day_with_one_class_and_other_spellings_still_adds(command):
    Path("quiet.csv").write_text("y,OLD,New\nGood,0.1,0.2\n")
    assert "lack a class" in command("count", "quiet.csv", *COLUMNS[:-1], "BAD", "-o", "quiet.rocpr").err
    assert "no positive rows" in command("evaluate", "quiet.rocpr").err
    result = command("evaluate", "quiet.rocpr", "monday.rocpr", "--json").json()
    assert (result["rows"], result["positive_label"]) == (301, "bad")


def test_saved_counts_are_known_by_their_content(command):
    Path("packed.gz").write_bytes(gzip.compress(Path("monday.rocpr").read_bytes()))
    assert command("evaluate", "packed.gz").out == command("evaluate", "monday.rocpr", "--positive", "bad").out != ""


def test_an_outroc_table_can_be_counted(command):
    command("curve", "monday.rocpr", "--score", "old", "--kind", "outroc", "-o", "outroc.csv")
    command("count", "outroc.csv", "-o", "sas.rocpr")
    assert rocpr.load("sas.rocpr").evaluate().roc_auc() == rocpr.load("monday.rocpr", score="old").evaluate().roc_auc()


def test_approximate_counts_say_so_in_every_command(command):
    assert "'new' (approximate)" in command("count", "monday.rocpr", "--approximate", "1kB", "-o", "bins.rocpr").out
    for arguments in (("evaluate",), ("evaluate", "--json"), ("curve",), ("threshold", "--maximize", "f1", "--json")):
        printed = command(arguments[0], "bins.rocpr", "tuesday.rocpr", "--score", "new", *arguments[1:])
        assert "new (approximate)" in printed.out
        assert "certain to lie within" in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "monday.rocpr"), "needs the rows themselves"),
        (("evaluate", "monday.rocpr", "--by", "y"), "needs the rows themselves"),
        (("evaluate", "monday.rocpr", "--cluster", "y"), "--cluster needs the rows"),
        (("evaluate", "monday.rocpr", "--weight", "w", "--lower-is-positive"), "--weight and --lower-is-positive can"),
        (("evaluate", "monday.rocpr", "--positive", "good"), "--positive can no longer apply"),
        (("evaluate", "monday.rocpr", "--sheet", "a"), "no sheets"),
        (("evaluate", "monday.rocpr", "--score", "nwe"), "Did you mean 'new'"),
        (("evaluate", "monday.rocpr", "monday.rocpr"), "given twice"),
        (("evaluate", "monday.rocpr", "tuesday.csv"), "tuesday.csv holds rows"),
        (("count", *SAVED, "-o", "monday.rocpr"), "is an input"),
        (("count", *SAVED, "-o", "week.csv"), "End its name with .rocpr"),
        (("count", *SAVED, "-o", "week.rocpr", "--prevalence", "0.1"), "as they were observed"),
        (("count", "monday.csv", *COLUMNS, "-o", "week.rocpr", "--cluster", "w"), "belong together"),
    ],
)
def test_refusals(command, arguments, message):
    refused = command(*arguments)
    assert (refused.status, refused.out) == (2, "")
    assert message in refused.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((*COLUMNS, "--weight", "w"), "cannot add other.rocpr to monday.rocpr: some of these rows have weights"),
        ((*COLUMNS[:-1], "good"), "the positive class is 'bad' in some"),
        (("--label", "y", "--score", "new", "--positive", "bad"), "other.rocpr has no counts of 'old'"),
    ],
)
def test_files_that_do_not_go_together_are_refused(command, options, message):
    command("count", "tuesday.csv", *options, "-o", "other.rocpr")
    assert message in command("evaluate", "monday.rocpr", "other.rocpr").err


@pytest.mark.parametrize("length", [0, 20, 1000])
def test_a_cut_off_file_is_refused(command, length):
    Path("cut.rocpr").write_bytes(Path("monday.rocpr").read_bytes()[:length])
    assert "cut.rocpr is cut short" in command("evaluate", "cut.rocpr").err
