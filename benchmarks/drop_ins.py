"""Each function of `rocpr.sklearn` against scikit-learn's own, called in the same way."""

from functools import partial

import numpy as np
from sklearn import metrics

import rocpr.sklearn
from benchmarks import harness

NAMES = ("roc_auc_score", "average_precision_score", "roc_curve", "precision_recall_curve", "det_curve", "auc")


def main():
    harness.section("scikit-learn's functions")
    for rows in (1_000, 10_000_000):
        labels, scores = harness.scored(rows)
        points = np.linspace(0, 1, rows), scores
        for name in NAMES:
            given = points if name == "auc" else (labels, scores)
            ours, found = harness.timed(partial(getattr(rocpr.sklearn, name), *given))
            theirs, expected = harness.timed(partial(getattr(metrics, name), *given))
            for pair in zip(found, expected, strict=True) if name.endswith("curve") else [(found, expected)]:
                harness.agree(*pair)
            harness.faster(f"`{name}`, {rows:,} rows", ours, {"scikit-learn": theirs}, 10)
