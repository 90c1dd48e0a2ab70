"""Without a cache, and with slices, the rows are read more than once."""

import pytest

import rocpr
from rocpr import InputError
from tests.spark.support import COLUMNS, MARKS, REFUSAL, assert_same_slices, both, numbered, refuse_persist
from tests.streaming.same import assert_same

MASTER = "local[2]"
pytestmark = MARKS


@pytest.fixture
def frame(spark):
    return numbered(
        spark, "id % 3 = 0 AS y", "round(sin(id), 1) + int(id % 3 = 0) AS p", "sqrt(id + 2) AS w", "id % 2 AS site"
    )


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("rocpr.spark._table.FITS_ON_THE_DRIVER", 0)


def changing(frame, switch):
    """Once `switch` exists, two rows of one class and slice trade their weights: no size, total or score changes."""

    def read(batches):
        import polars as pl

        for batch in batches:
            rows = pl.from_arrow(batch)
            if switch.exists():
                rows = rows.with_columns(pl.col("w").gather([6, *range(1, 6), 0, *range(7, len(rows))]))
            yield from rows.to_arrow().to_batches()

    return frame.mapInArrow(read, frame.schema)


def test_without_a_cache_a_small_table_is_fetched_once(frame, monkeypatch):
    refuse_persist(frame, monkeypatch)
    found, expected = both(frame, weights="w", by="site")
    assert_same_slices(found, expected, 0.5)
    monkeypatch.setattr(type(frame), "collect", lambda _: pytest.fail("a figure ran a job"))
    assert_same(found.overall, expected.overall)


def test_without_a_cache_rows_may_come_in_another_order_each_time(frame, monkeypatch, large):
    from pyspark.sql import functions as F

    refuse_persist(frame, monkeypatch)
    shuffled = frame.repartition(2, F.expr("reflect('java.lang.Math', 'random')"))
    found, expected = both(shuffled, frame.toArrow(), weights="w")
    assert found.average_precision() == pytest.approx(expected.average_precision(), rel=1e-12)
    assert found.best("f1").threshold == expected.best("f1").threshold


def test_a_refusal_that_waits_for_the_first_job_is_survived_and_other_failures_are_not_retried(frame, monkeypatch):
    from pyspark.errors import AnalysisException

    collect, message, jobs = type(frame).collect, REFUSAL, []

    def refusing(self):
        jobs.append(self)
        if "InMemoryRelation" in self._jdf.queryExecution().withCachedData().toString():
            raise AnalysisException(message)
        return collect(self)

    monkeypatch.setattr(type(frame), "collect", refusing)
    assert_same(*both(frame))
    message, jobs = "[FAILED_READ_FILE] no such file", []
    with pytest.raises(AnalysisException, match="no such file"):
        rocpr.spark.evaluate(frame, **COLUMNS)
    assert len(jobs) == 1


def test_without_a_cache_random_weights_are_refused(frame, monkeypatch, large):
    refuse_persist(frame, monkeypatch)
    random = frame.selectExpr("y", "p", "double(reflect('java.lang.Math', 'random')) AS w")
    with pytest.raises(InputError, match="other rows"):
        rocpr.spark.evaluate(random, **COLUMNS, weights="w")


def test_rows_that_change_later_are_refused_by_whatever_reads_them(frame, monkeypatch, large, tmp_path):
    refuse_persist(frame, monkeypatch)
    switch = tmp_path / "changed"
    groups = rocpr.spark.evaluate(changing(frame, switch), **COLUMNS, weights="w", by="site")
    switch.touch()
    for figure in (lambda: groups.overall.at(0.5), groups.table, lambda: groups.counts_at(0.5), lambda: groups[0]):
        with pytest.raises(InputError, match="other rows"):
            figure()


def test_random_scores_serve_while_cached_but_not_for_slices(frame):
    random = frame.selectExpr("y", "int(y) + double(reflect('java.lang.Math', 'random')) AS p", "site")
    assert rocpr.spark.evaluate(random, **COLUMNS).roc_auc() == 1
    with pytest.raises(InputError, match="other rows"):
        rocpr.spark.evaluate(random, **COLUMNS, by="site")
