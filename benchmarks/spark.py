"""Both exact areas on Spark, beside one area from MLlib. ROCPR_BENCH_ROWS sets the number of rows."""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl

import rocpr
from benchmarks import harness


def main():
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    rows = int(float(os.environ.get("ROCPR_BENCH_ROWS", 1e7)))
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    labels, scores = harness.scored(rows)
    builder = SparkSession.builder.master("local[2]").config(map=settings)
    with tempfile.TemporaryDirectory() as folder, builder.getOrCreate() as spark:
        path = Path(folder, "scores.parquet")
        pl.DataFrame({"y": labels, "p": scores}).write_parquet(path, compression="snappy")
        frame = spark.read.parquet(str(path))
        mllib = BinaryClassificationEvaluator(rawPredictionCol="p", labelCol="y")

        def both_areas():
            ev = rocpr.spark.evaluate(frame, label="y", score="p")
            return ev.roc_auc(), ev.average_precision()

        ours, areas = harness.timed(both_areas)
        theirs, area = harness.timed(lambda: mllib.evaluate(frame))
    harness.agree(areas, (rocpr.roc_auc(labels, scores), rocpr.average_precision(labels, scores)), 0)
    harness.agree(area, areas[0], 1e-3)
    harness.section(f"Spark local[2], {rows:,} rows of Parquet")
    harness.faster("both exact areas", ours, {"MLlib, ROC AUC alone": theirs}, 10)
