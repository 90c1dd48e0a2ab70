from datetime import UTC, date, datetime
from math import inf

import polars as pl
import pytest

import rocpr
from rocpr._io import budget
from rocpr._io.source import open_source


@pytest.fixture
def read(save):
    """One column, checked to be the same whole and in batches."""

    def read(cells, kind, separator=","):
        lines = [f"id{separator}x", *(f"r{row}{separator}{cell}" for row, cell in enumerate(cells))]
        source = open_source(save("\n".join(lines)))
        whole = source.read({"x": kind})["x"]
        batches = [batch["x"] for batch in source.batches({"x": kind}, 400)]
        assert {batch.dtype for batch in batches} == {whole.dtype}
        assert pl.concat(batches).to_list() == whole.to_list()
        return whole

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.5", "", "NA", ".", "NaN", "#N/A", "None"], [0.5, *[None] * 6]),
        (["inf", "-Inf", "1e-3", "+.5"], [inf, -inf, 0.001, 0.5]),
        (["12.3%", "7 %", "\u22120.1%"], [0.123, 0.07, -0.001]),
        (['"1,234.5"', '"2,000"', "1 000"], [1234.5, 2000, 1000]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["TRUE", "false"], [True, False]),
        ([2**53 + 1, -(2**63)], [2**53 + 1, -(2**63)]),
        ([2**53 + 1, "NaN", "NA"], [2**53 + 1, None, None]),
        ([1] * 2_000 + [2**64 - 1], [1] * 2_000 + [2**64 - 1]),
        ([3] * 2_000 + [0.5], [3] * 2_000 + [0.5]),
    ],
)
def test_numbers_are_read_exactly(read, cells, values):
    assert read(cells, "number").to_list() == values


def test_a_point_sets_off_thousands_among_decimal_commas(read):
    assert read(["0,5"] * 2_000 + ["1.234", "1.234,5"], "number", ";").tail(3).to_list() == [
        0.5,
        1234,
        1234.5,
    ]


def test_another_column_can_show_the_decimal_mark(save):
    assert open_source(save("p;n\n0,5;1.200\n0,1;3.400\n")).read({"n": "number"})["n"].to_list() == [
        1200,
        3400,
    ]


@pytest.mark.parametrize(
    ("cells", "values", "dtype"),
    [
        (["1", "0", "NA", "."], [1, 0, None, None], pl.Int8),
        (["1.0", "-1.0"], [1, -1], pl.Int8),
        (["TRUE", "False", ""], [True, False, None], pl.Boolean),
        (["Poor", " poor ", "GOOD", "Good.", "NA"], ["Poor", "Poor", "GOOD", "GOOD", None], pl.Categorical),
        (["None", "Mild"], ["None", "Mild"], pl.Categorical),
        (["None", "1"], ["None", "1"], pl.Categorical),
        (["0"] * 2_000 + ["fraud"], ["0"] * 2_000 + ["fraud"], pl.Categorical),
        (["Yes"] + ["yes"] * 2_000, ["Yes"] * 2_001, pl.Categorical),
        (["0"] * 2_000 + ["300"], [0] * 2_000 + [300], pl.Int64),
    ],
)
def test_labels_get_one_type_and_spelling(read, cells, values, dtype):
    labels = read(cells, "label")
    assert (labels.to_list(), labels.dtype) == (values, dtype)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["10", "2", "NA", "2.0"], [10, 2, None, 2]),
        (["7"] * 2_000 + ["007"], ["7"] * 2_000 + ["007"]),
        (["NA"] * 2_000 + ["FR", ""], ["NA"] * 2_000 + ["FR", None]),
        (["NA", "NA"], ["NA", "NA"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["France", " france"], ["France", "France"]),
        (["a1B", "A1b"], ["a1B", "A1b"]),
        (["2024-01-05", "NA"], [date(2024, 1, 5), None]),
        (["2024-02-30"], ["2024-02-30"]),
        (["2024-01-05", "2024-01-05 10:30"], [datetime(2024, 1, 5), datetime(2024, 1, 5, 10, 30)]),
        (["2024-01-05T10:30:00Z", "2024-01-05T16:00+05:30"], [datetime(2024, 1, 5, 10, 30, tzinfo=UTC)] * 2),
    ],
)
def test_keys_are_typed_only_where_none_are_merged_or_lost(read, cells, values):
    assert read(cells, "key").to_list() == values


def test_letter_case_tells_ids_apart_when_there_are_many(read):
    ids = [a + b + c for a in "abcdefABCDEF" for b in "ghijklGHIJKL" for c in "mnopqMNOPQ"]
    assert read(ids, "key").to_list() == ids


@pytest.mark.parametrize("kind", ["label", "key"])
@pytest.mark.parametrize(
    "cells", [["A", "a", "B"], ["AA", "Aa", "aa"], ["AAA", "Aaa"], ["AABB", "aabb"], ["xYz", "Xyz"]]
)
def test_letter_case_tells_codes_apart(read, cells, kind):
    assert read(cells, kind).to_list() == cells


def test_what_is_merged_or_kept_apart_is_said(save):
    source, wanted = open_source(save("y,p\nPoor,1\npoor.,2\nA,3\na,4\n")), {"y": "label"}
    source.read(wanted)
    assert source.notes(wanted) == [
        "In column 'y', read 'poor.' as 'Poor'.",
        "In column 'y', 'A' and 'a' are kept apart. If they are one, spell them alike.",
    ]


@pytest.mark.parametrize("kind", ["label", "key"])
@pytest.mark.parametrize(
    "cells", [["North", "north", "North "], ["1.1", "1.10"], ["7", "7.0", "07"], ["NA", "1"], ["True", "true"]]
)
def test_a_typed_format_keeps_its_values(save, cells, kind):
    pl.DataFrame({"x": cells}).write_parquet(name := save("", "a.parquet"))
    assert open_source(name).read({"x": kind})["x"].to_list() == cells


@pytest.mark.parametrize("form", ["csv", "parquet", "ndjson"])
@pytest.mark.parametrize("memory", ["1kB", "1GB"])
def test_the_positive_class_is_not_its_twin_in_another_case(save, monkeypatch, form, memory):
    monkeypatch.setattr(budget, "FEWEST_ROWS", 2)
    labels, scores = ["a", "a", "b", "a", "A", "b", "A", "A"], [0.1, 0.2, 0.3, 0.6, 0.5, 0.4, 0.8, 0.9]
    getattr(pl.DataFrame({"y": labels, "p": scores}), f"write_{form}")(name := save("", "a"))
    found = rocpr.evaluate_file(name, label="y", score="p", positive="A", one_vs_rest=True, memory=memory)
    assert (found.observations, found.roc_auc()) == ((3, 5), pytest.approx(14 / 15))


def test_a_name_that_fits_two_labels_and_two_labels_that_fit_one_column_are_refused(command, save):
    name = save("y,p_Aa,p_b\nAa,0.9,0.1\nAA,0.8,0.2\nb,0.3,0.7\n")
    assert (
        "Spell it exactly"
        in command("evaluate", name, "--label", "y", "--score", "p_b", "--positive", "aa", "--one-vs-rest").err
    )
    assert "both would take the scores" in command("evaluate", name, "--label", "y", "--score-prefix", "p_").err


def test_counts_of_twins_are_not_added(command, save):
    for label in "Aa":
        rows = save(f"y,p\n{label},0.9\nb,0.1\n")
        command("count", rows, "--label", "y", "--positive", "A", "--one-vs-rest", "-o", f"{ord(label)}.rocpr")
    assert "the positive class is 'A' in some of these rows and 'a'" in command("evaluate", "65.rocpr", "97.rocpr").err
