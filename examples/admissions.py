"""Graduate admissions made rare: a ROC AUC of 0.75 beside an average precision of 0.35.

    python examples/admissions.py admissions.csv

The file is UCLA's teaching data on 400 applicants, with columns admit, gre, gpa and rank.
"""

import argparse
from pathlib import Path

import polars as pl

from rocpr.sklearn import fit_logistic

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", type=Path, help="a CSV file with columns admit, gre, gpa and rank")
applicants = pl.read_csv(parser.parse_args().file)

rare = applicants.filter((pl.col("gre") < 600) | (pl.col("admit") == 0))
fit = fit_logistic(rare, "admit", ["gre", "gpa"], categorical=["rank"], reference={"rank": 4}, in_sample=True)
ev = fit.evaluation

print(fit, end="\n\n")
print(f"ROC AUC            {ev.roc_auc():.5f}")
print(f"Trapezoid PR area  {ev.pr_auc('trapezoid'):.5f}")
print(f"Average precision  {ev.average_precision():.5f}")
