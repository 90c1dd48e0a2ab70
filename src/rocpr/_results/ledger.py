"""Both areas and their intervals for many slices or classes, as columns."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocpr._base.display import Block, TextTable, count, number, span
from rocpr._base.errors import listing
from rocpr._base.types import Array, FloatArray, whole_if_exact
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import label_of
from rocpr._results.certainty import Certainty
from rocpr._results.summary import HEADLINES, headline_header

if TYPE_CHECKING:
    import polars as pl

COUNTS = ("rows", "positives", "negatives")
AREAS = tuple(each.name + end for each in HEADLINES for end in ("", "_low", "_high"))


class Spread(NamedTuple):
    """An area over the slices or folds in which it is defined."""

    mean: float
    sd: float
    least: float
    greatest: float
    defined: int

    @classmethod
    def of(cls, values: FloatArray) -> "Spread":
        if not len(values := values[~np.isnan(values)]):
            return cls(math.nan, math.nan, math.nan, math.nan, 0)
        sd = float(values.std(ddof=1)) if len(values) > 1 else math.nan
        return cls(float(values.mean()), sd, float(values.min()), float(values.max()), len(values))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


class Ledger(NamedTuple):
    names: list[Any]
    columns: dict[str, FloatArray]
    """`COUNTS` and `AREAS`, and any more. What is undefined is NaN."""
    level: float

    @classmethod
    def of(cls, entries: Mapping[Any, Certainty | Rows], level: float) -> "Ledger":
        """From an evaluation for each name, or just its rows where they have only one class."""
        values = np.array([entry_of(each, level) for each in entries.values()], float)
        return cls(list(entries), dict(zip((*COUNTS, *AREAS), values.T, strict=True)), level)

    def take(self, chosen: Array) -> "Ledger":
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return Ledger([self.names[k] for k in chosen.tolist()], columns, self.level)

    def weakest(self, count: int, area: str = "roc_auc") -> "Ledger":
        """The entries whose interval has the lowest top."""
        tops = self.columns[f"{area}_high"]
        return self.take(tops.argsort(kind="stable")[: min(count, np.count_nonzero(~np.isnan(tops)))])

    @property
    def prevalence(self) -> FloatArray:
        return self.columns["positives"] / (self.columns["positives"] + self.columns["negatives"])

    def reasons(self) -> Any:
        """Why each entry has no areas or no intervals, or None."""
        faults = {
            "undefined: no positives": self.columns["positives"] == 0,
            "undefined: no negatives": self.columns["negatives"] == 0,
            "no interval: too few of a class": np.isnan(self.columns["roc_auc_low"]),
        }
        return np.array([*faults, None], object)[np.select(list(faults.values()), range(3), 3)]

    def frame(self, title: str) -> "pl.DataFrame":
        import polars as pl

        names = [label_of(name) if isinstance(name, tuple) else name for name in self.names]
        first = pl.Series(names if len(set(map(type, names))) == 1 else list(map(str, names)))
        counts = (*COUNTS, "tp", "fp", "fn", "tn", "flagged")
        columns = {
            name: column.astype(np.int64)
            if name in counts and ((column == np.rint(column)) & (column < 2**53)).all()
            else column
            for name, column in self.columns.items()
        }
        ordered = {name: columns.pop(name) for name in COUNTS} | {"prevalence": self.prevalence} | columns
        return pl.DataFrame({title: first, **ordered, "note": pl.Series(self.reasons().tolist(), dtype=pl.String)})

    def records(self, title: str) -> list[dict[str, Any]]:
        def record(k: int, reason: str | None) -> dict[str, Any]:
            row = {name: column[k] for name, column in self.columns.items()}
            prevalence = row["positives"] / (row["positives"] + row["negatives"])
            found = {title: self.names[k]} | {name: whole_if_exact(row.pop(name)) for name in COUNTS}
            for each, no_skill in zip(HEADLINES, (0.5, prevalence), strict=True):
                ends = {end: row.pop(f"{each.name}_{end}") for end in ("low", "high")}
                found[each.name] = {"value": row.pop(each.name), **ends, "no_skill": no_skill}
            at_threshold = {name: whole_if_exact(value) for name, value in row.items()}
            return found | {"prevalence": prevalence, "note": reason} | ({"at_threshold": at_threshold} if row else {})

        return [record(k, reason) for k, reason in enumerate(self.reasons())]

    def blocks(self, title: str) -> list[Block]:
        return [self.grid(title), self.remarks()]

    def grid(self, title: str) -> TextTable:
        def cells(k: int, prevalence: float) -> list[str]:
            rows, positives, _, *areas = (float(self.columns[name][k]) for name in (*COUNTS, *AREAS))
            shown = [count(rows), count(positives)]
            for value, low, high in (areas[:3], areas[3:]):
                shown += [number(value), span(low, high, missing="")]
            return [label_of(self.names[k]), *shown, number(prevalence)]

        rows = [cells(k, prevalence) for k, prevalence in enumerate(self.prevalence.tolist())]
        return TextTable([title, "Rows", "Positives", *headline_header(self.level), "No skill"], rows)

    def remarks(self) -> str:
        """Which entries have no areas or no intervals, and why."""
        named: dict[str, list[str]] = {}
        for name, reason in zip(self.names, self.reasons(), strict=True):
            if reason:
                named.setdefault(reason, []).append(repr(label_of(name)))
        return " ".join(
            f"{listing(names)}: {reason.replace(': ', ', as there are ')}." for reason, names in named.items()
        )


def entry_of(entry: Certainty | Rows, level: float) -> list[float]:
    """One entry's `COUNTS` and `AREAS`."""
    if isinstance(entry, Rows):
        masses, is_positive = entry.masses(), bool(entry.is_positive[0])
        mass = float(len(entry.is_positive) if masses is None else masses.sum()) * entry.weight_scale[not is_positive]
        return [entry.source.used, mass * is_positive, mass * (not is_positive), *[math.nan] * len(AREAS)]
    estimates = [entry.estimate(each.name, level=level) for each in HEADLINES]
    return [entry.rows, entry.positives, entry.negatives, *(end for e in estimates for end in (e.value, e.low, e.high))]
