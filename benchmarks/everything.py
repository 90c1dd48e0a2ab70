"""Every public function and command at three sizes, to show how its time grows.

Ten times the rows should cost at most 13 times the time, so a hundred times at most 169. The scores here are skewed
and partly tied, unlike those of the other suites.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import rocpr
from benchmarks.harness import ROCPR, duration, process, row, section, timed

SIZES = (1_000, 100_000, 10_000_000)
MOST_GROWTH = 13**2


def data(rows):
    generator = np.random.default_rng(rows)
    y = generator.random(rows) < 0.03
    a = generator.beta(np.where(y, 2, 0.4), np.where(y, 2, 6))
    a[::7] = a[::7].round(2)
    b = (a * generator.lognormal(0, 0.5, rows)).clip(max=1)
    extras = {
        "w": generator.lognormal(size=rows),
        "g": generator.zipf(1.5, rows) % 50,
        "c": generator.integers(rows // 4, size=rows),
    }
    return pl.DataFrame({"y": y, "a": a, "b": b, **extras})


def functions(frame):
    y, a, b, w, g, c = (column.to_numpy() for column in frame)
    ev = rocpr.evaluate(y, a)

    def accumulated():
        accumulator = rocpr.Accumulator()
        for part in np.array_split(np.arange(len(y)), 100):
            accumulator.update(y[part[0] : part[-1] + 1], a[part[0] : part[-1] + 1])
        return accumulator.evaluate()

    return {
        "NumPy's `argsort`, as a baseline": a.argsort,
        "`roc_auc`": lambda: rocpr.roc_auc(y, a),
        "`evaluate`": lambda: rocpr.evaluate(y, a),
        "`evaluate`, weighted, and its summary": lambda: str(rocpr.evaluate(y, a, weights=w)),
        "`evaluate`, clustered, and an interval": lambda: rocpr.evaluate(y, a, cluster=c).interval(),
        "`.roc`": ev.roc,
        "`.pr(points=500)`": lambda: ev.pr(points=500),
        "`.curve('hull')`": lambda: ev.curve("hull"),
        "`.table`, every measure": ev.table,
        "`.at`, `.histogram`, `.brier`": lambda: (ev.at(0.3), ev.histogram(), ev.brier()),
        "partial and interpolated areas": lambda: (ev.roc_auc(fpr=(0, 0.1)), ev.pr_auc()),
        "`.interval`, both areas": lambda: (ev.interval(), ev.interval("average_precision")),
        "`.interval`, 100 resamples": lambda: ev.interval(method="bootstrap", resamples=100),
        "`.band`": ev.band,
        "`.skill_test`": ev.skill_test,
        "`.binormal`": ev.binormal,
        "`.best`, `.cheapest`, `.top`": lambda: (ev.best("mcc"), ev.cheapest(fp_cost=1, fn_cost=9), ev.top(share=0.01)),
        "`.outlook`, 20 resamples": lambda: ev.outlook(ev.best("f1"), resamples=20),
        "cost, benefit and reliability": lambda: (ev.cost_curve(), ev.net_benefit(), ev.reliability()),
        "`compare` and its summary": lambda: str(rocpr.compare(y, {"a": a, "b": b})),
        "`evaluate_groups`, 50 slices": lambda: rocpr.evaluate_groups(y, a, by=g).table(),
        "`evaluate_classes`, an interval": lambda: rocpr.evaluate_classes(y, {True: a, False: -b}).interval(),
        "`Accumulator`, 100 batches": accumulated,
    }


COMMANDS = {
    "evaluate": "",
    "curve": "--kind pr --points 500 -o {}/curve.csv",
    "threshold": "--maximize f1",
    "compare": "--score b",
    "check": "--baseline b --margin 0.01",
    "plot": "-o {}/curves.png",
    "report": "--score b --by g -o {}/report.html",
    "count": "-o {}/counts.rocpr",
}


def show(times):
    for name, each in times.items():
        growth = each[-1] / each[-2]
        row(name, *map(duration, each), f"{growth:.0f}x", met=growth <= MOST_GROWTH or "baseline" in name)


def main():
    warnings.simplefilter("ignore", rocpr.DataWarning)
    in_python, in_shell = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            frame, path = data(rows), Path(folder, "scores.parquet")
            for name, call in functions(frame).items():
                in_python.setdefault(name, []).append(timed(call, 0.1)[0])
            frame.write_parquet(path)
            for name, more in COMMANDS.items():
                arguments = (name, path, "--label", "y", "--score", "a", *more.format(folder).split())
                in_shell.setdefault(f"`rocpr {name}`", []).append(process(ROCPR, *arguments, repeats=1)[0])
    section("Rows", "1k", "100k", "10M", "growth from 100k")
    show(in_python | in_shell)
