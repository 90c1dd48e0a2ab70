"""Whole processes: `rocpr evaluate` against two short scripts, and the cost of starting up."""

import json
import os
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import ROCPR, agree, duration, faster, process, row, scored, section, timed, within
from rocpr._io.source import open_source

SCRIPTS = {
    "Polars + scors": (
        "import sys, polars as pl, scors; d = pl.read_csv(sys.argv[1])\n"
        "y, s = d['y'].to_numpy() == 1, d['p'].to_numpy()\n"
        "print(scors.roc_auc(y, s), scors.average_precision(y, s))"
    ),
    "pandas + scikit-learn": (
        "import sys, pandas as pd; from sklearn import metrics as m; d = pd.read_csv(sys.argv[1])\n"
        "print(m.roc_auc_score(d.y, d.p), m.average_precision_score(d.y, d.p))"
    ),
}


def evaluate(path, *more, **how):
    seconds, peak, printed = process(ROCPR, "evaluate", path, "--label", "y", "--score", "p", "--json", *more, **how)
    model = json.loads(printed)["models"][0]
    return seconds, peak, [model[area]["value"] for area in ("roc_auc", "average_precision")]


def race(title, path, targets, repeats, **how):
    ours, peak, areas = evaluate(path, repeats=repeats, **how)
    for name, target in targets.items():
        seconds, their_peak, printed = process(sys.executable, "-c", SCRIPTS[name], path, repeats=repeats)
        agree(areas, [float(word) for word in printed.split()])
        faster(f"{title} ({peak / 1e6:,.0f} MB against {their_peak / 1e6:,.0f} MB)", ours, {name: seconds}, target)
    return ours


def main():
    with tempfile.TemporaryDirectory() as folder:
        path, other = Path(folder, "scores.csv"), Path(folder, "other.csv")
        no_cache = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        section("`rocpr evaluate`, whole process, with intervals")
        pl.DataFrame(scored(5000), ["y", "p"]).write_csv(path)
        race("5,000 rows, no kernel cache", path, {"pandas + scikit-learn": 3, "Polars + scors": None}, 7, env=no_cache)
        assert not Path(folder, "cache").exists()
        for prevalence in (0.5, 0.01):
            frame = pl.DataFrame(scored(10_000_000, prevalence), ["y", "p"])
            frame.write_csv(path)
            clean = race(
                f"10M rows, {prevalence:.0%} positive", path, {"Polars + scors": 2, "pandas + scikit-learn": 6}, 2
            )
        frame.write_csv(other, separator=";", decimal_comma=True)
        within("10M rows, semicolons and decimal commas", evaluate(other)[0], "clean", clean, 2)
        frame.with_columns(y=pl.when(y=1).then(pl.lit("fraud")).otherwise(pl.lit("honest"))).write_csv(other)
        within("10M rows, text labels", evaluate(other, "--positive", "fraud")[0], "clean", clean, 2)
        bare = timed(lambda: pl.read_csv(path, schema={"y": pl.Int8, "p": pl.Float64}), 2)[0]
        tolerant = timed(lambda: open_source(path).read({"y": "label", "p": "number"}), 2)[0]
        within("10M rows, just reading a clean file", tolerant, "bare Polars", bare, 1.1)

        section("Starting up", "time", "target")
        numpy = process(sys.executable, "-c", "import numpy", repeats=9)[0]
        for code in ("import numpy, rocpr", "from rocpr import roc_auc"):
            extra = process(sys.executable, "-c", code, repeats=9)[0] - numpy
            row(f"`{code}`, beyond NumPy", duration(max(extra, 0)), "at most 30 ms", met=extra <= 0.03)
        helped = process(ROCPR, "--help", repeats=5)[0]
        row("`rocpr --help`", duration(helped), "at most 250 ms", met=helped <= 0.25)
        first, later = (
            process(sys.executable, "-c", "import rocpr; rocpr.warm_up()", repeats=1, env=no_cache)[0] for _ in "12"
        )
        row("compiling the kernels, the first time ever", duration(first), "under 10 s", met=first < 10)
        row("loading them, later", duration(later), "")
