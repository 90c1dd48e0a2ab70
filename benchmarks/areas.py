"""The two areas and the whole curve, in memory, against scikit-learn and three libraries written in Rust."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa
import rapidstats
import scors
from sklearn import metrics

import rocpr
from benchmarks.harness import agree, faster, process, row, scored, section, timed, within

ROWS = 10_000_000


def peers(area, labels, scores, weights=None):
    """Each peer's call, with the data already in the form that it likes best."""
    frame = pl.DataFrame({"y": labels.astype(np.uint32), "s": scores})
    is_positive = labels.astype(bool)
    own_weights = None if weights is None else weights.astype(scores.dtype)
    calls = {
        "scors": lambda: getattr(scors, area)(is_positive, scores, weights=own_weights),
        "rapidstats": lambda: getattr(rapidstats.metrics, area)(is_positive, scores, weights),
        "scikit-learn": lambda: getattr(metrics, f"{area}_score")(labels, scores, sample_weight=weights),
    }
    if area == "roc_auc" and weights is None:
        calls["polars-ds"] = lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item()
    return calls


def race(title, area, labels, scores, target, weights=None, slow_peers=True):
    ours, value = timed(lambda: getattr(rocpr, area)(labels, scores, weights=weights))
    times = {}
    for name, call in peers(area, labels, scores, weights).items():
        if slow_peers or name != "scikit-learn":
            times[name], theirs = timed(call)
            agree(value, theirs, 1e-9 if scores.dtype == np.float64 else 1e-6)
    faster(f"`{area}`, {title}", ours, times, target)


def shapes(scores):
    log_odds = np.log(scores / (1 - scores))
    centred = log_odds - log_odds.mean()
    return {
        "log odds": log_odds,
        "sorted": np.sort(scores),
        "reversed": np.sort(scores)[::-1].copy(),
        "all equal": np.full(ROWS, 0.25),
        "piled at 0 and 1": 1 / (1 + np.exp(-15 * centred)),
        "clipped to 0 and 1": centred.clip(0, 1),
        "within 1e-9, one outlier": np.where(scores == scores.max(), 1e9, 0.5 + 1e-9 * scores),
        "600 orders of magnitude": 10 ** (600 * scores - 300),
    }


def time_shapes(title, labels, scores):
    section(f"`roc_auc`, 10M rows, {title}")
    usual, value = timed(lambda: rocpr.roc_auc(labels, scores))
    for name, shaped in shapes(scores).items():
        if name in ("sorted", "reversed"):
            own = labels[scores.argsort()][:: 1 if name == "sorted" else -1].copy()
        else:
            own = labels
        within(name, timed(lambda own=own, shaped=shaped: rocpr.roc_auc(own, shaped))[0], "usual", usual, 3)
    return value


def extra_bytes_a_row(call):
    setup = (
        "import numpy as np, rocpr; rocpr.warm_up(); g = np.random.default_rng(0); "
        f"y = g.integers(2, size={ROWS}); s = g.random({ROWS}); "
    )
    before, after = (process(sys.executable, "-W", "ignore", "-c", setup + code, repeats=1)[1] for code in ("", call))
    return (after - before) / ROWS


def main():
    section("Areas, warm, validation included")
    for prevalence, dtype in ((0.001, np.float64), (0.01, np.float32), (0.5, np.float32), (0.5, np.float64)):
        labels, scores = scored(ROWS, prevalence, dtype)
        for area in ("roc_auc", "average_precision"):
            title = f"10M rows, {prevalence:.1%} positive, {dtype.__name__}"
            race(title, area, labels, scores, 15, slow_peers=prevalence == 0.001)
    weights = np.random.default_rng(1).uniform(0.5, 2, ROWS)
    for area in ("roc_auc", "average_precision"):
        race("10M rows, weighted", area, labels, scores, 6, weights, slow_peers=False)
        race("10M rows, rounded to 3 places", area, labels, scores.round(3), 4, slow_peers=False)
    for rows, target in ((1_000_000, 4), (100_000, 6), (1_000, 1)):
        for prevalence in (0.01, 0.5):
            race(f"{rows:,} rows, {prevalence:.0%} positive", "roc_auc", *scored(rows, prevalence, seed=rows), target)

    ours, curve = timed(lambda: rocpr.evaluate(labels, scores).pr())
    frame = pl.DataFrame({"y": labels.astype(np.uint32), "s": scores})
    times = {"polars-ds": timed(lambda: frame.select(polars_ds.query_tpr_fpr("y", "s")))[0]}
    times["scikit-learn"], theirs = timed(lambda: metrics.precision_recall_curve(labels, scores))
    agree(curve.y, theirs[0][-2::-1])
    faster("`evaluate(...).pr()`, 10M rows", ours, times, 6)

    time_shapes("1% positive", *scored(ROWS, 0.01))
    value = time_shapes("50% positive", labels, scores)
    for name, hold in (("pandas", pd.Series), ("Polars", pl.Series), ("Arrow", pa.array)):
        columns = hold(labels), hold(scores)
        ours, found = timed(lambda columns=columns: rocpr.roc_auc(*columns))
        agree(found, value, 0)
        within(f"{name} columns", ours, "NumPy", timed(lambda: rocpr.roc_auc(labels, scores))[0], 1.2)

    section("Peak memory, 10M rows", "extra bytes a row", "target")
    extra = extra_bytes_a_row("rocpr.roc_auc(y, s)")
    row("`roc_auc`", f"{extra:.1f}", "at most 12", met=extra <= 12)
    row("`evaluate`", f"{extra_bytes_a_row('rocpr.evaluate(y, s)'):.1f}", "")
    row(
        "scikit-learn's `roc_auc_score`",
        f"{extra_bytes_a_row('import sklearn.metrics as m; m.roc_auc_score(y, s)'):.1f}",
        "",
    )
