from datetime import UTC, date, datetime
from math import inf

import polars as pl
import pytest

from rocpr.files.source import open_source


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
