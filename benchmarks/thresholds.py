"""Choosing a threshold, from raw scores, beside scikit-learn's curve and an argmax."""

import numpy as np
from sklearn.metrics import precision_recall_curve

import rocpr
from benchmarks.harness import agree, duration, faster, row, scored, section, timed


def best_f1_by_sklearn(labels, scores):
    precision, recall, thresholds = precision_recall_curve(labels, scores)
    with np.errstate(invalid="ignore"):
        return thresholds[np.nanargmax(2 * precision * recall / (precision + recall))]


def from_raw_scores(rows, prevalence, target=None):
    labels, scores = scored(rows, prevalence)
    ours, threshold = timed(lambda: rocpr.evaluate(labels, scores).best("f1").threshold)
    theirs, expected = timed(lambda: best_f1_by_sklearn(labels, scores))
    agree(threshold, expected, 0)
    faster(f"best F1, {rows:,} rows, {prevalence:.0%} positive", ours, {"scikit-learn": theirs}, target)


def main():
    section("Thresholds from raw scores")
    from_raw_scores(1_000, 0.01)
    from_raw_scores(100_000, 0.01)
    from_raw_scores(10_000_000, 0.01, target=10)
    from_raw_scores(10_000_000, 0.5, target=10)

    section("Thresholds from an evaluation of 10,000,000 rows", "rocpr")
    ev = rocpr.evaluate(*scored(10_000_000))
    limit = {"precision": 0.5}
    for work, choose in {
        "best Youden's J": lambda: ev.best("youden"),
        "best recall at a precision": lambda: ev.best("recall", at_least=limit),
        "the same, promised": lambda: ev.best("recall", at_least=limit, confidence=0.95),
        "best precision at a recall": lambda: ev.best("precision", at_least={"recall": 0.8}),
        "cheapest": lambda: ev.cheapest(fp_cost=1, fn_cost=20),
        "top 500": lambda: ev.top(500),
    }.items():
        row(work, duration(timed(choose)[0]))
