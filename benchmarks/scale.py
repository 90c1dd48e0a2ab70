"""Files larger than memory, and the approximate form.

`python -m benchmarks scale` uses 200 million rows and about 6 GB under TMPDIR. ROCPR_BENCH_ROWS sets another
number: 1e9 needs about 40 GB.
"""

import json
import os
import pickle
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import rocpr
from benchmarks import harness

MEMORY = 10**9
PART_ROWS = 10_000_000
MOST_IN_MEMORY = 50_000_000


def parts(rows):
    """The same labels and scores each time, a part at a time."""
    for start in range(0, rows, PART_ROWS):
        yield harness.scored(min(PART_ROWS, rows - start), seed=start)


def write_parts(folder, rows):
    paths = []
    for labels, scores in parts(rows):
        paths.append(Path(folder, f"part-{len(paths):04}.parquet"))
        pl.DataFrame({"y": labels, "p": scores}).write_parquet(paths[-1], compression="snappy")
    return paths


def evaluated(paths, memory):
    """The seconds, the peak bytes and both areas of a whole `rocpr evaluate`, with its intervals."""
    options = ("--label", "y", "--score", "p", "--memory", memory, "--json")
    seconds, peak, printed = harness.process(harness.ROCPR, "evaluate", *paths, *options, repeats=1)
    model = json.loads(printed)["models"][0]
    return seconds, peak, [model[area]["value"] for area in ("roc_auc", "average_precision")]


def large_file(rows):
    with tempfile.TemporaryDirectory() as folder:
        paths = write_parts(folder, rows)
        some, some_rows = paths[: MOST_IN_MEMORY // PART_ROWS], min(rows, MOST_IN_MEMORY)
        in_memory, _, expected = min(evaluated(some, "1TB") for _ in range(2))
        harness.agree(evaluated(some, "1GB")[2], expected, 0)
        seconds, peak, areas = evaluated(paths, "1GB")
    harness.section(f"{rows:,} rows of Parquet, --memory 1GB")
    baseline = f"at the rate of {some_rows:,} rows in memory"
    harness.within("evaluate", seconds, baseline, in_memory * rows / some_rows, 4)
    harness.row("peak resident size", f"{peak / 1e6:,.0f} MB", "", "", "at most 1,000 MB", met=peak <= MEMORY)
    return areas


def approximate_form(rows, exact):
    accumulator, seconds, held = rocpr.Accumulator(approximate="16MB"), 0.0, 0
    for labels, scores in parts(rows):
        for batch in zip(np.array_split(labels, 10), np.array_split(scores, 10), strict=True):
            start = time.perf_counter()
            accumulator.update(*batch)
            seconds += time.perf_counter() - start
            held = max(held, len(pickle.dumps(accumulator)))
    ev = accumulator.evaluate()
    harness.section(f"{rows:,} rows, approximate", "measured", "target")
    harness.row("time in update", harness.duration(seconds), "")
    harness.row("most held", f"{held / 1e6:.1f} MB", "at most 16 MB", met=held <= 16e6)
    for area, value in zip(("roc_auc", "average_precision"), exact, strict=True):
        low, high = ev.bounds(area)
        assert low <= value <= high
        found = f"off by {abs(ev.value(area) - value):.1e}, bounds {high - low:.1e} apart"
        harness.row(area, found, "bounds within 1e-4", met=high - low <= 1e-4)


def batches(rows):
    labels, scores = harness.scored(rows)
    whole, expected = harness.timed(lambda: rocpr.evaluate(labels, scores).roc_auc())
    harness.section(f"{rows:,} rows, exact Accumulator", "rocpr", "times one rocpr.evaluate")
    for size in (100, 10_000, 1_000_000):

        def accumulate(size=size):
            accumulator = rocpr.Accumulator()
            for start in range(0, rows, size):
                accumulator.update(labels[start : start + size], scores[start : start + size])
            return accumulator.evaluate().roc_auc()

        seconds, found = harness.timed(accumulate)
        harness.agree(found, expected, 0)
        harness.row(f"batches of {size:,}", harness.duration(seconds), f"{seconds / whole:.1f}")


def main():
    rows = int(float(os.environ.get("ROCPR_BENCH_ROWS", 2e8)))
    approximate_form(rows, large_file(rows))
    batches(min(rows, 4_000_000))
