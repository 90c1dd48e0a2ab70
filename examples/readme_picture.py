"""Draw the README's picture: ROC flatters both fraud models, and precision-recall tells them apart."""

from pathlib import Path

import polars as pl

import rocpr

HERE = Path(__file__).parent
PICTURE = HERE.parent / "docs" / "curves.png"

payments = pl.read_csv(HERE / "data" / "fraud.csv")
models = rocpr.compare("fraud", ["old", "new"], data=payments, weights="weight")
PICTURE.parent.mkdir(exist_ok=True)
rocpr.plot.save(rocpr.plot.curves(models), PICTURE, dpi=120)
print(PICTURE)
