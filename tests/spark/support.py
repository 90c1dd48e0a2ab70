import contextlib

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocpr

MARKS = [pytest.mark.xdist_group("spark"), pytest.mark.filterwarnings("ignore:PySpark does not yet fully support")]
COLUMNS = {"label": "y", "score": "p"}
REFUSAL = "[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute. SQLSTATE: 0A000"


def on_spark(spark, columns, partitions=2):
    return spark.createDataFrame(pl.DataFrame(columns).to_arrow()).repartition(partitions)


def numbered(spark, *columns):
    """Sixty rows from SQL expressions on `id`."""
    return spark.range(0, 60, 1, 2).selectExpr(*columns)


@contextlib.contextmanager
def setting(spark, name, value):
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.unset(name)


def refuse_persist(frame, monkeypatch):
    from pyspark.errors import AnalysisException

    def refuse(*_):
        raise AnalysisException(REFUSAL)

    for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(type(frame), name, refuse)


def both(frame, rows=None, *, label="y", score="p", **options):
    """The result from Spark, and that from the same rows in memory."""
    in_memory = rocpr.evaluate_groups if "by" in options else rocpr.evaluate
    expected = in_memory(label, score, data=pl.DataFrame(frame.toArrow() if rows is None else rows), **options)
    return rocpr.spark.evaluate(frame, label=label, score=score, **options), expected


def assert_same_slices(found, expected, threshold=None):
    assert_frame_equal(found.table(threshold), expected.table(threshold), rel_tol=1e-9, abs_tol=0)
