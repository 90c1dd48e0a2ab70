"""Every public function and command at three sizes: beside a peer, and how its time and memory grow.

Ten times the rows should cost at most 13 times the time and 11 times the memory, so a hundred times at most 169 and
121. The scores here are skewed and partly tied, unlike those of the other suites.
"""

import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import polars_ds
import scors
from matplotlib import pyplot
from sklearn import calibration, metrics
from sklearn.linear_model import LogisticRegression

import rocpr
from benchmarks.harness import ROCPR, duration, process, row, section, timed

SIZES = (1_000, 100_000, 10_000_000)
MOST_TIME, MOST_MEMORY = 13**2, 11**2
SCRIPT = (
    "import sys, pandas as pd; from sklearn import metrics as m; d = pd.read_parquet(sys.argv[1], columns=['y', 'a'])\n"
    "print(m.roc_auc_score(d.y, d.a), m.average_precision_score(d.y, d.a))"
)
COMMANDS = {
    "evaluate": "--label y --score a",
    "curve": "--label y --score a --kind pr --points 500 -o {}/curve.csv",
    "area": "--x w --y a",
    "threshold": "--label y --score a --maximize f1",
    "compare": "--label y --score a --score b",
    "check": "--label y --score a --baseline b --margin 0.01",
    "plot": "--label y --score a -o {}/curves.png",
    "report": "--label y --score a --score b --by g -o {}/report.html",
    "fit": "--label y --feature a --feature w -o {}/scores2.parquet",
    "count": "--label y --score a -o {}/counts.rocpr",
}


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


def drawn(draw, folder):
    draw()
    pyplot.gcf().savefig(Path(folder, "figure.png"), dpi=100)
    pyplot.close("all")


def peers(frame, folder):
    """Where no library does the same work, the baseline is what one area costs in scikit-learn."""
    y, a, b, w, _, _ = (column.to_numpy() for column in frame)
    typed = frame.with_columns(pl.col("y").cast(pl.UInt32))
    return {
        "scors": lambda: scors.roc_auc(y, a),
        "scors' AP": lambda: scors.average_precision(y, a),
        "polars-ds' curve": lambda: typed.select(polars_ds.query_tpr_fpr("y", "a")),
        "polars-ds by group": lambda: typed.group_by("g").agg(polars_ds.query_roc_auc("y", "a")),
        "one area": lambda: metrics.roc_auc_score(y, a),
        "its partial area": lambda: metrics.roc_auc_score(y, a, max_fpr=0.1),
        "its ROC curve": lambda: metrics.roc_curve(y, a),
        "its calibration curve": lambda: calibration.calibration_curve(y, a, n_bins=10, strategy="quantile"),
        "its ROC display": lambda: drawn(lambda: metrics.RocCurveDisplay.from_predictions(y, a), folder),
        "one logistic fit": lambda: LogisticRegression().fit(np.column_stack([a, w]), y),
        "an argsort": b.argsort,
    }


def functions(frame, folder):
    """Each call, from raw rows, and the name of its peer."""
    y, a, b, w, g, c = (column.to_numpy() for column in frame)
    fold, path = c % 5, Path(folder, "scores.parquet")

    def on(method):
        return lambda: method(rocpr.evaluate(y, a))

    def accumulated():
        accumulator = rocpr.Accumulator()
        for part in zip(np.array_split(y, 100), np.array_split(a, 100), strict=True):
            accumulator.update(*part)
        return accumulator

    def saved():
        accumulator = rocpr.Accumulator()
        accumulator.update(y, a)
        accumulator.save(Path(folder, "own.rocpr"))
        return rocpr.load(Path(folder, "own.rocpr")).evaluate()

    against_one_area = {
        "`evaluate`, weighted, and its summary": lambda: str(rocpr.evaluate(y, a, weights=w)),
        "`evaluate`, clustered, and an interval": lambda: rocpr.evaluate(y, a, cluster=c).interval(),
        "`.curve('hull')`, `.cost_curve`": on(lambda ev: (ev.curve("hull"), ev.cost_curve())),
        "`.at`, `.histogram`, `.brier`, `.ks`": on(lambda ev: (ev.at(0.3), ev.histogram(), ev.brier(), ev.ks())),
        "`.interval`, both areas": on(lambda ev: (ev.interval(), ev.interval("average_precision"))),
        "`.interval`, 100 resamples": on(lambda ev: ev.interval(method="bootstrap", resamples=100)),
        "`.band`, 2,000 draws": on(lambda ev: ev.band()),
        "`.skill_test`": on(lambda ev: ev.skill_test()),
        "`.binormal`": on(lambda ev: ev.binormal()),
        "`.best`, `.cheapest`, `.top`": on(
            lambda ev: (ev.best("mcc"), ev.cheapest(fp_cost=1, fn_cost=9), ev.top(share=0.01))
        ),
        "`.outlook`, 20 resamples": on(lambda ev: ev.outlook(ev.best("f1"), resamples=20)),
        "`compare` and its summary": lambda: str(rocpr.compare(y, {"a": a, "b": b})),
        "`evaluate_folds` and its summary": lambda: str(rocpr.evaluate_folds(y, a, folds=fold)),
        "`evaluate_classes`, an interval": lambda: rocpr.evaluate_classes(y, {True: a, False: -b}).interval(),
        "`Accumulator`, 100 batches": lambda: accumulated().evaluate(),
        "`.save` and `load`": saved,
        "`evaluate_file`, Parquet": lambda: rocpr.evaluate_file(path, label="y", score="a"),
        "`report.write`": on(lambda ev: rocpr.report.write(ev, Path(folder, "report.html"))),
    }
    return {
        "`roc_auc`": (lambda: rocpr.roc_auc(y, a), "scors"),
        "`average_precision`": (lambda: rocpr.average_precision(y, a), "scors' AP"),
        "`evaluate`": (lambda: rocpr.evaluate(y, a), "scors"),
        "`.roc`": (on(lambda ev: ev.roc()), "polars-ds' curve"),
        "`.pr(points=500)`": (on(lambda ev: ev.pr(points=500)), "polars-ds' curve"),
        "`.table`, every measure": (on(lambda ev: ev.table()), "polars-ds' curve"),
        "`evaluate_groups`, 50 slices": (lambda: rocpr.evaluate_groups(y, a, by=g).table(), "polars-ds by group"),
        "partial and interpolated areas": (on(lambda ev: (ev.roc_auc(fpr=(0, 0.1)), ev.pr_auc())), "its partial area"),
        "`.reliability`, `.net_benefit`": (
            on(lambda ev: (ev.reliability(), ev.net_benefit())),
            "its calibration curve",
        ),
        "`sklearn.roc_curve`": (lambda: rocpr.sklearn.roc_curve(y, a), "its ROC curve"),
        "`plot.roc`, to a PNG": (on(lambda ev: drawn(lambda: rocpr.plot.roc(ev), folder)), "its ROC display"),
        "`plot.thresholds`": (on(lambda ev: drawn(lambda: rocpr.plot.thresholds(ev), folder)), "its ROC display"),
        "`plot.histogram`": (on(lambda ev: drawn(lambda: rocpr.plot.histogram(ev), folder)), "its ROC display"),
        "`sklearn.fit_logistic`, six fits": (
            lambda: rocpr.sklearn.fit_logistic(frame, "y", ["a", "w"]),
            "one logistic fit",
        ),
        "`area`, of shuffled points": (lambda: rocpr.area(w, a), "an argsort"),
    } | {name: (call, "one area") for name, call in against_one_area.items()}


def peak_bytes(call):
    """What NumPy, Numba and Python allocate. Polars' own memory shows only for the commands."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measured(rows, folder):
    """For each function and command: its time, its peak bytes, its peer, and the peer's time."""
    frame, path = data(rows), Path(folder, "scores.parquet")
    frame.write_parquet(path)
    theirs = {name: timed(call, 0.1)[0] for name, call in peers(frame, folder).items()}
    for name, (call, peer) in functions(frame, folder).items():
        yield name, (timed(call, 0.1)[0], peak_bytes(call), peer, theirs[peer])
    repeats = 1 if rows > 1e6 else 3
    script = process(sys.executable, "-c", SCRIPT, path, repeats=repeats)[0]
    for name, more in COMMANDS.items():
        seconds, peak, _ = process(ROCPR, name, path, *more.format(folder).split(), repeats=repeats)
        yield f"`rocpr {name}`", (seconds, peak, "a script for two areas", script)


def main():
    warnings.simplefilter("ignore", rocpr.DataWarning)
    pyplot.switch_backend("agg")
    with tempfile.TemporaryDirectory() as folder:
        results = [dict(measured(rows, folder)) for rows in SIZES]
    section("Rows", "1k", "100k", "10M", "MB at 10M", "against", "times as fast", "growth of time, memory")
    for name in results[0]:
        times, peaks, (peer, *_), theirs = zip(*(each[name] for each in results), strict=True)
        ratios = " / ".join(
            f"{their / our:.2g}" if their < 10 * our else f"{their / our:.0f}"
            for our, their in zip(times, theirs, strict=True)
        )
        time, memory = times[-1] / times[-2], peaks[-1] / peaks[-2]
        cells = *map(duration, times), f"{peaks[-1] / 1e6:,.0f}", peer, ratios, f"{time:.0f}x, {memory:.0f}x"
        row(name, *cells, met=time <= MOST_TIME and memory <= MOST_MEMORY)
