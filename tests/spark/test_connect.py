"""Through a Spark Connect client. The server runs in the JVM that the other tests use, which saves starting one."""

import datetime

import pytest

import rocpr
from rocpr import InputError
from tests.spark.support import COLUMNS, MARKS, assert_same_slices, both, numbered, refuse_persist
from tests.streaming.same import assert_same

MASTER = "local[2]"
SETTINGS = {
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": "0",
}
pytestmark = MARKS


@pytest.fixture(scope="module")
def client(spark):
    from pyspark.sql.connect.session import SparkSession

    service = getattr(spark._jvm.org.apache.spark.sql.connect.service, "SparkConnectService$")
    port = getattr(service, "MODULE$").localPort()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        patch.setenv("no_grpc_proxy", "127.0.0.1")
        session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
        yield session
        session.stop()


def test_slices_are_those_in_memory(client):
    labels, scores = "CAST(id % 3 = 0 AS decimal(38,18)) AS y", "sin(nullif(id, 7)) + int(id % 3 = 0) AS p"
    keys = "collate(if(id % 2 = 0, 'a', 'A'), 'UTF8_LCASE') AS site", "date_add(date'2026-01-05', int(id / 30)) AS day"
    frame = numbered(client, labels, scores, *keys, "id % 5 AS P")
    found, expected = both(frame, weights="P", by=["site", "day"], missing="drop")
    assert found.overall.count_table.is_cached
    assert_same_slices(found, expected, 0.5)
    key = "A", datetime.date(2026, 1, 6)
    assert found[key].roc_auc() == pytest.approx(expected[key].roc_auc(), rel=1e-12)


def test_vectors_are_evaluated_where_caching_is_refused(client, monkeypatch):
    from pyspark.ml.linalg import Vectors

    labels, scores = [0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]
    frame = client.createDataFrame(
        [(y, Vectors.dense(1 - p, p)) for y, p in zip(labels, scores, strict=True)], ["y", "p"]
    )
    refuse_persist(frame, monkeypatch)
    assert_same(rocpr.spark.evaluate(frame, **COLUMNS), rocpr.evaluate(labels, scores))


def test_bad_rows_raise_an_input_error(client):
    with pytest.raises(InputError, match="more than two label values"):
        rocpr.spark.evaluate(numbered(client, "id % 3 AS y", "id AS p"), **COLUMNS)
