"""Columns mean what they do in memory, whatever their names, their types and the session's settings."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr import InputError
from tests.spark.support import COLUMNS, MARKS, assert_same_slices, both, numbered, setting
from tests.streaming.same import assert_same

MASTER = "local[2]"
LABEL, SCORE = "int(id % 3 = 0) AS y", "sin(id) + int(id % 3 = 0) AS p"
pytestmark = MARKS


def test_arrow_s_large_types_change_nothing_even_when_set_midway(spark):
    frame = numbered(spark, "if(id % 3 = 0, 'yes', 'no') AS y", SCORE, "if(id < 2, 'z', string(id % 2)) AS site")
    with setting(spark, "spark.sql.execution.arrow.useLargeVarTypes", "true"):
        found, expected = both(frame, by="site")
        assert_same_slices(found, expected, {"0": 0.1, "1": -0.2, "z": 0})
        assert_same(found["1"], expected["1"], intervals=False)
    np.testing.assert_array_equal(found.overall.roc(points=9).thresholds, expected.overall.roc(points=9).thresholds)


@pytest.mark.parametrize(("collation", "other"), [("UTF8_LCASE", "A"), ("UNICODE_CI_AI", "á")])
def test_text_that_a_collation_would_merge_stays_apart(spark, collation, other):
    texts = {"y": f"if(id % 3 = 0, 'a', '{other}')", "site": f"if(id % 2 = 0, 'a', '{other}')"}
    frame = numbered(spark, SCORE, *(f"collate({text}, '{collation}') AS {name}" for name, text in texts.items()))
    found, expected = both(frame, by="site", positive="a")
    assert set(found) == {"a", other}
    assert_same_slices(found, expected, 0.1)


@pytest.mark.parametrize("keeps_types", ["false", "true"])
def test_char_and_varchar_are_text(spark, keeps_types):
    rows = numbered(spark, "if(id % 3 = 0, 'x', 'zz') AS y", SCORE, "if(id % 2 = 0, 'a', 'a ') AS site")
    with setting(spark, "spark.sql.preserveCharVarcharTypeInfo", keeps_types):
        spark.sql(f"CREATE TABLE texts_{keeps_types} (y char(3), p double, site varchar(3)) USING parquet")
        rows.write.insertInto(f"texts_{keeps_types}")
        padded = pl.DataFrame(rows.toArrow()).with_columns(pl.col("y").str.pad_end(3))
        found, expected = both(spark.table(f"texts_{keeps_types}"), padded, by="site", positive="x  ")
        assert list(found) == ["a", "a "]
        assert_same_slices(found, expected)


def test_names_that_differ_only_in_case_are_different_columns(spark):
    lower = [LABEL, SCORE, "id % 5 + 1 AS w", "id % 2 AS site"]
    upper = ["int(sin(id) + cos(id) > 0) AS Y", "cos(id) AS P", "id % 4 + 1 AS W", "id DIV 30 AS SITE"]
    frame = numbered(spark, *lower, *upper)
    assert_same_slices(*both(frame, label="Y", score="p", weights="W", counts="w", by=["site", "SITE"]))


@pytest.mark.parametrize(("kind", "key"), [("decimal(38,18)", "1.00000000000000000"), ("decimal(38,0)", "9" * 30)])
def test_wide_decimals_are_held_exactly(spark, kind, key):
    """The two keys are one and the same as doubles."""
    values = {"y": "id % 3 = 0", "p": "id % 7 / 4 + int(id % 3 = 0)", "n": "id % 4", "site": f"concat('{key}', id % 2)"}
    frame = numbered(spark, *(f"CAST({value} AS {kind}) AS {name}" for name, value in values.items()))
    found, expected = both(frame, counts="n", by="site")
    assert list(found) == [Decimal(f"{key}0"), Decimal(f"{key}1")]
    assert_same(found.overall, expected.overall, intervals=False)
    assert found.table(1).drop("group").equals(expected.table(1).drop("group"))


def test_whole_decimals_never_pass_through_floats(spark):
    frame = numbered(spark, "id >= 30 AS y", f"CAST({2**62} + id AS decimal(38,0)) AS p")
    assert rocpr.spark.evaluate(frame, **COLUMNS).roc_auc() == 1


@pytest.mark.parametrize(
    ("name", "kind", "value"), [("y", "decimal(38,18)", "1.000000000000000001"), ("p", "decimal(38,0)", "9" * 20)]
)
def test_a_decimal_that_would_be_rounded_is_refused(spark, name, kind, value):
    from pyspark.sql import functions as F

    # Alone in its partition, where no neighbour shows that rounding merges it.
    frame = numbered(spark, LABEL, "id AS p").withColumn(name, F.expr(f"CAST({name} AS {kind})"))
    frame = frame.union(frame.limit(1).withColumn(name, F.expr(f"CAST('{value}' AS {kind})")))
    with pytest.raises(InputError, match=f"column '{name}' holds {value}, .* Cast it to double"):
        rocpr.spark.evaluate(frame, **COLUMNS)


def test_a_threshold_flags_the_nearest_float32(spark):
    frame = numbered(spark, LABEL, "float(nullif(id % 10, 0) / 10) AS p", "id DIV 30 AS site")
    found, expected = both(frame, by="site", missing="drop")
    assert float(np.float32(0.7)) < 0.7
    for ev, flagged in ((found.overall, 18), (found[0], 9)):
        assert ev.count_table.in_memory("a test").cells.scores.dtype == np.float32
        assert ev.at(0.7).counts.tp + ev.at(0.7).counts.fp == flagged
    for threshold in (0.7, {0: 0.7, 1: 0.7}):
        assert found.table(threshold)["flagged"].to_list() == [9, 9]
    assert_same_slices(found, expected, 0.7)
