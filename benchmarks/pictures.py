"""Figures and the report from a CSV file of ten million rows, as whole processes."""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import harness

ROWS = 10_000_000
PANDAS = """
import sys, pandas, sklearn.metrics as metrics
frame = pandas.read_csv(sys.argv[1])
print(metrics.roc_auc_score(frame.y, frame.p), metrics.average_precision_score(frame.y, frame.p))
"""


def main():
    harness.section("Pictures of 10M rows")
    with tempfile.TemporaryDirectory() as folder:
        file, page = Path(folder, "scores.csv"), Path(folder, "report.html")
        pl.DataFrame(harness.scored(ROWS), schema=["y", "p"], orient="col").write_csv(file)

        def seconds(command, *options):
            return harness.process(harness.ROCPR, command, file, "--label", "y", "--score", "p", *options, repeats=2)[0]

        baseline = seconds("evaluate") + harness.process(sys.executable, "-c", "import matplotlib.pyplot")[0]
        for kind, suffix in (("roc", ".png"), ("curves", ".png"), ("pr", ".svg"), ("thresholds", ".pdf")):
            ours = seconds("plot", "--kind", kind, "-o", Path(folder, kind + suffix))
            harness.within(f"`plot --kind {kind}` to {suffix}", ours, "`evaluate` + Matplotlib's import", baseline, 1.5)
        peer = harness.process(sys.executable, "-c", PANDAS, file, repeats=1)[0]
        harness.within("`report`", seconds("report", "-o", page), "pandas + scikit-learn, two areas", peer, 1)
        size = page.stat().st_size
        harness.row("size of the report", f"{size / 1e6:.2f} MB", "", "", "at most 6 MB", met=size <= 6e6)
