import datetime
import gc

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import rocpr
from rocpr import InputError
from rocpr._table import counts
from tests.spark.support import COLUMNS, MARKS, assert_same_slices, on_spark
from tests.streaming.same import assert_same, datasets, ignores_doubts
from tests.support import binormal

MASTER = "local[2]"
pytestmark = MARKS


@pytest.fixture(scope="module")
def half_tied(spark):
    """A result from several portions, parts and chunks, and the same from memory."""
    labels, scores = binormal(2000)
    scores = np.where(np.arange(2000) % 2, 0.5, 1 / (1 + np.exp(-scores)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rocpr.spark._counting.TASK_ROWS", 500)
        patch.setattr(counts, "CHUNK_CELLS", 30)
        found = rocpr.spark.evaluate(on_spark(spark, {"y": labels, "p": scores}), **COLUMNS)
    return found, rocpr.evaluate(labels, scores, name="p")


@ignores_doubts
@settings(max_examples=4, phases=[Phase.generate])
@given(datasets(), st.integers(1, 4), st.booleans())
def test_any_partitioning_gives_the_in_memory_answer(spark, rows, partitions, lower):
    labels, scores, masses = rows
    frame = on_spark(spark, {"y": labels, "p": scores, **masses}, partitions)
    found = rocpr.spark.evaluate(frame, **COLUMNS, lower_is_positive=lower, **{name: name for name in masses})
    assert_same(found, rocpr.evaluate(labels, scores, lower_is_positive=lower, **masses), intervals=False)


def test_areas_intervals_and_thresholds_are_exact(half_tied):
    found, expected = half_tied
    assert_same(found, expected)
    assert found.at(0.5) == expected.at(0.5)
    for choose in (lambda ev: ev.best("recall", at_least={"precision": 0.6}), lambda ev: ev.top(100)):
        assert (choose(found).threshold, choose(found).counts) == (choose(expected).threshold, choose(expected).counts)


def test_a_report_is_that_of_the_rows_in_memory(half_tied, tmp_path):
    pages = [rocpr.report.write(ev, tmp_path / "report.html").read_text() for ev in half_tied]
    assert all(f"{half_tied[1].average_precision():.3f}" in page for page in pages)
    assert abs(len(pages[0]) - len(pages[1])) < 2000


def test_a_thinned_curve_can_be_plotted(half_tied):
    from matplotlib.figure import Figure

    drawn = [rocpr.plot.roc(ev, ax=Figure().subplots()).lines for ev in half_tied]
    for ours, theirs in zip(*drawn, strict=True):
        np.testing.assert_array_equal(ours.get_xydata(), theirs.get_xydata())


def test_no_task_or_driver_holds_most_scores_though_half_the_rows_share_one(half_tied, monkeypatch):
    table = half_tied[0].count_table
    parts = np.add.reduceat(table._sizes, list(table._first_of.values()))
    assert len(table) == 1001
    assert parts.max() < 1001 / 4
    monkeypatch.setattr(table, "_fits", 1000)
    with pytest.raises(InputError, match="points="):
        half_tied[0].roc()


def test_mllib_vectors_give_the_positive_class_s_element(spark):
    from pyspark.ml.linalg import Vectors

    rows = [(2.0, Vectors.dense(0.1, 0.2, 0.7)), (0.0, Vectors.sparse(3, {0: 1.0})), (1.0, None)]
    frame = spark.createDataFrame([*rows, (1.0, Vectors.dense(0.3, 0.3, 0.4))], ["y", "p"])
    ev = rocpr.spark.evaluate(frame, **COLUMNS, positive=2, one_vs_rest=True, missing="drop")
    assert (ev.roc().thresholds[1:].tolist(), ev.dropped) == ([0.7, 0.4, 0.0], 1)
    with pytest.raises(InputError, match="which element"):
        rocpr.spark.evaluate(frame.withColumn("y", frame.y.cast("string")), **COLUMNS, positive="2.0")


def test_large_integers_stay_exact_and_the_cache_goes_with_the_result(spark):
    def held():
        gc.collect()
        return spark.sparkContext._jsc.getPersistentRDDs().size()

    before = held()
    frame = on_spark(spark, {"y": ["no", "yes", "no"], "a.p": [2**62, 2**62 + 1, None]})
    ev = rocpr.spark.evaluate(frame, label="y", score="a.p", missing="drop")
    assert (ev.roc_auc(), ev.positive_label, held()) == (1, "yes", before + 1)
    del ev
    assert held() == before


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(0, 0.1), (1, float("nan"))], {}, r"column 'p' has 1 missing value .* of partition"),
        ([(0, 0.1), (1, 0.2), (-1, 0.3), (1, 0.4)], {}, "more than two label values"),
        ([(0, 0.1), (0, 0.2)], {}, "no positive rows"),
        ([(0, 0.1), (1, -0.2)], {"weights": "p"}, "negative weight"),
        ([(0, 0.1)], {"weights": "w"}, "no column 'w'"),
        ([(0, 0.1)], {"prevalence": 2}, "prevalence must lie"),
        ([(0, 0.1)], {"period": "week"}, "by="),
        ([(0, [0.1])], {}, "array<double>"),
    ],
)
def test_bad_input_is_refused_as_in_memory(spark, rows, options, message):
    with pytest.raises(InputError, match=message):
        rocpr.spark.evaluate(spark.createDataFrame(rows, ["y", "p"]), **COLUMNS, **options)


def test_slices_are_those_of_evaluate_groups(spark, monkeypatch):
    monkeypatch.setattr("rocpr.spark._counting.TASK_ROWS", 600)
    labels, scores = binormal(600)
    row = np.arange(600)
    rows = pl.DataFrame(
        {
            "y": np.where(labels & (row < 590), "bad", "good"),
            "p": scores.round(1),
            "w": row % 20 / 7,
            "site": [None, *["large"] * 399, *["small"] * 190, *["one class"] * 10],
            "day": [datetime.datetime(2026, 1, 5 + k % (7 if k < 400 else 14), 12) for k in range(600)],
        }
    )
    options = {"by": ["site", "day"], "period": "week", "positive": "bad", "missing": "drop", "prevalence": 0.05}
    found = rocpr.spark.evaluate(on_spark(spark, rows), **COLUMNS, weights="w", **options)
    expected = rocpr.evaluate_groups("y", "p", data=rows, weights="w", **options)
    assert list(found) == list(expected)
    assert (found.overall.rows, found.overall.dropped) == (599, 1)
    for threshold in (0.5, dict(zip(expected, (0.3, 0.1, 1.0), strict=True))):
        assert_same_slices(found, expected, threshold)


def test_a_slice_that_loses_every_row_is_named(spark):
    columns = {"y": [0, 1, 0, 1, 1, 0], "p": [0.1, 0.2, None, None, 0.5, 0.6], "w": [1, 2, 1, 1, 0, 1]}
    frame = on_spark(spark, columns | {"site": ["a", "a", "a", "b", "c", None]})
    with pytest.warns(rocpr.DataWarning, match="No rows are left of 'b' and 'c':"):
        groups = rocpr.spark.evaluate(frame, **COLUMNS, weights="w", by="site", missing="drop")
    assert groups.table().select("group", "rows", "roc_auc").rows() == [("a", 2, 1.0)]
