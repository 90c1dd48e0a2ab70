"""Many curves at once: slices against polars-ds, and classes against scikit-learn."""

import numpy as np
import polars as pl
import polars_ds
from scipy.special import softmax
from sklearn import metrics

import rocpr
from benchmarks.harness import agree, faster, scored, section, timed


def main():
    section("Many curves")
    generator = np.random.default_rng(1)
    labels, scores = scored(2_000_000, 0.1)
    group = generator.integers(10_000, size=len(labels))
    frame = pl.DataFrame({"y": labels.astype(np.uint32), "s": scores, "g": group})
    ours, table = timed(lambda: rocpr.evaluate_groups(labels, scores, by=group).table(), 1.5)
    theirs, areas = timed(lambda: frame.group_by("g").agg(area=polars_ds.query_roc_auc("y", "s")))
    agree(table["roc_auc"], areas.sort("g")["area"])
    faster("both areas with intervals, 10,000 groups in 2M rows", ours, {"polars-ds' ROC AUC": theirs}, 20)

    classes = generator.integers(100, size=100_000)
    matrix = softmax(generator.normal(size=(len(classes), 100)) + 2 * np.eye(100)[classes], axis=1)
    ours, value = timed(lambda: rocpr.evaluate_classes(classes, matrix, classes=range(100)).roc_auc("macro"), 1.5)
    theirs, expected = timed(lambda: metrics.roc_auc_score(classes, matrix, multi_class="ovr"))
    agree(value, expected)
    faster("macro ROC AUC, 100k rows by 100 classes", ours, {"scikit-learn": theirs}, 15)
