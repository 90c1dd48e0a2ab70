"""The bootstrap against rapidstats, and DeLong's test against R's pROC if `Rscript` has it."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import rapidstats

import rocpr
from benchmarks.harness import agree, faster, process, row, scored, section, timed

R_SCRIPT = """
d <- read.csv(commandArgs(TRUE)[1])
curve <- function(s) pROC::roc(d$y, s, levels = c(0, 1), direction = "<")
test <- function() pROC::roc.test(curve(d$a), curve(d$b), method = "delong", paired = TRUE)
z <- test()$statistic
cat(min(replicate(2, system.time(test())[["elapsed"]])), format(z, digits = 15))
"""


def by_proc(frame):
    """pROC's time and statistic, or None where it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(path := Path(folder, "scores.csv"))
        Path(folder, "test.R").write_text(R_SCRIPT)
        done = subprocess.run(["Rscript", Path(folder, "test.R"), path], capture_output=True, text=True)
    return None if done.returncode else [float(word) for word in done.stdout.split()]


def main():
    section("Inference, from raw scores")
    for prevalence, target in ((0.01, 50), (0.5, 10)):
        labels, scores = scored(100_000, prevalence)
        start = time.perf_counter()
        low, _, high = rapidstats.Bootstrap(1000, seed=0).roc_auc(labels.astype(bool), scores)
        theirs = time.perf_counter() - start
        for area in ("roc_auc", "average_precision"):

            def bootstrap(area=area, labels=labels, scores=scores):
                return rocpr.evaluate(labels, scores).interval(area, method="bootstrap", resamples=1000)

            ours, found = timed(bootstrap, 1.5)
            if area == "roc_auc":
                agree([found.low, found.high], [low, high], 0.15 * (high - low))
            title = f"1,000 resamples of 100k rows, {prevalence:.0%} positive, `{area}`"
            faster(title, ours, {"rapidstats' ROC AUC": theirs}, target)

    labels, first = scored(1_000_000, 0.1)
    second = first + np.random.default_rng(1).normal(0, 0.01, len(first))
    ours, found = timed(lambda: rocpr.compare(labels, {"a": first, "b": second}).difference("a", "b"))
    if theirs := by_proc(pl.DataFrame({"y": labels, "a": first, "b": second})):
        agree(found.statistic, theirs[1], 1e-6)
        faster("paired DeLong test, 1M rows", ours, {"pROC": theirs[0]}, 10)
    else:
        row("paired DeLong test, 1M rows", f"{ours * 1e3:.0f} ms", "pROC is not installed", "", "")

    section("Peak memory of the bootstrap, 100k rows, 50% positive", "MB", "target")
    code = "import rocpr; from benchmarks.harness import scored; ev = rocpr.evaluate(*scored(100_000, 0.5)); "
    few, many = (
        process(sys.executable, "-c", f"{code}ev.interval(method='bootstrap', resamples={count})", repeats=1)[1]
        for count in (200, 5000)
    )
    row("200 and 5,000 resamples", f"{few / 1e6:.0f} and {many / 1e6:.0f}", "no growth", met=many < 1.2 * few)
