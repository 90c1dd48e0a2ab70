"""The one table of estimates: some metrics, with intervals, for each of some models, slices or classes."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from rocpr import measures
from rocpr._base.display import Block, TextTable, count, number, percent, span
from rocpr._base.errors import listing, plural
from rocpr._base.types import Array, Estimate, FloatArray, whole_if_exact
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import Metric
from rocpr._render.printout import Record

if TYPE_CHECKING:
    import polars as pl

Axis = Literal["model", "group", "class"]
AXES: tuple[Axis, ...] = ("model", "group", "class")
COUNTS = ("rows", "positives", "negatives")
NUMBERS = ("value", "low", "high", "se", "no_skill", "resamples", "skipped")
_IN_WORDS = {
    "no_positives": "undefined: no positives",
    "no_negatives": "undefined: no negatives",
    "too_few": "no interval: too few of a class",
}


@dataclass(frozen=True, kw_only=True)
class Cell(Estimate):
    """An estimate, beside what scores that are unrelated to the labels would give."""

    no_skill: float


class Spread(NamedTuple):
    """A metric over the slices or folds in which it is defined."""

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

    def to_dict(self) -> Record:
        return self._asdict()


@dataclass(frozen=True, eq=False)
class Estimates:
    """An entry for each of `names`, which lie along one `axis` of the grid. What is undefined is NaN."""

    axis: Axis
    names: Sequence[Hashable]
    metrics: Sequence[Metric]
    level: float
    sizes: FloatArray
    """By `COUNTS`, then entry."""
    numbers: FloatArray
    """By metric, then `NUMBERS`, then entry."""
    words: Array
    """By metric, then method and note, then entry."""
    within: Mapping[Axis, Hashable] = field(default_factory=dict)
    """Where all the entries lie on the other axes."""

    @classmethod
    def blank(cls, axis: Axis, names: Sequence[Hashable], metrics: Sequence[Metric], level: float) -> "Estimates":
        numbers = np.full((len(metrics), len(NUMBERS), len(names)), np.nan)
        words = np.empty((len(metrics), 2, len(names)), object)
        numbers[:, -2:], words[:, 0], words[:, 1] = 0, "none", ""
        return cls(axis, names, metrics, level, np.full((len(COUNTS), len(names)), np.nan), numbers, words)

    def put(self, entry: int, sizes: Sequence[float], cells: Sequence[Cell] = ()) -> None:
        self.sizes[:, entry] = sizes
        for place, cell in enumerate(cells):
            self.numbers[place, :, entry] = [getattr(cell, name) for name in NUMBERS]
            self.words[place, :, entry] = cell.method, cell.note

    def column(self, name: str, metric: int = 0) -> FloatArray:
        return np.asarray(
            self.sizes[COUNTS.index(name)] if name in COUNTS else self.numbers[metric, NUMBERS.index(name)]
        )

    def cells(self, entry: int) -> list[Cell]:
        """One entry's estimate of each metric."""
        both = zip(self.numbers[..., entry].tolist(), self.words[..., entry].tolist(), strict=True)
        return [
            Cell(value, low, high, se, self.level, method, int(draws), int(skipped), note, no_skill=chance)
            for (value, low, high, se, chance, draws, skipped), (method, note) in both
        ]

    def take(self, chosen: Array) -> "Estimates":
        sizes, numbers, words = (each[..., chosen] for each in (self.sizes, self.numbers, self.words))
        return replace(self, names=[self.names[k] for k in chosen.tolist()], sizes=sizes, numbers=numbers, words=words)

    def weakest(self, most: int, metric: int = 0) -> Array:
        """The entries whose interval's better end is worst."""
        ends = -self.column("low", metric) if self.metrics[metric].better == "lower" else self.column("high", metric)
        return ends.argsort(kind="stable")[: min(most, np.count_nonzero(~np.isnan(ends)))]

    def shortened(self, most: int) -> "Estimates":
        """Of more than so many slices, the weakest."""
        is_long = len(self.names) > most and self.axis == "group" and not np.isnan(self.column("positives")).all()
        return self.take(self.weakest(most)) if is_long else self

    @property
    def prevalence(self) -> FloatArray:
        return self.column("positives") / (self.column("positives") + self.column("negatives"))

    def reasons(self, metric: int = 0, words: Mapping[str, str] | None = None) -> list[str | None]:
        """For each entry, a code for why its value or interval is absent or unusual; or else that code's `words`."""
        is_undefined = np.isnan(self.column("value", metric))
        faults = {  # the last that holds is given
            "too_few": np.isnan(self.column("low", metric)),
            "no_variation": self.column("se", metric) == 0,
            "undefined": is_undefined,
            "no_negatives": is_undefined & (self.column("negatives") == 0),
            "no_positives": is_undefined & (self.column("positives") == 0),
        }
        found = np.full(len(self.names), None)
        for code, holds in faults.items():
            found[holds] = code if words is None else words.get(code)
        return list(found.tolist())

    def ends(self) -> dict[str, FloatArray]:
        """Three columns for each metric."""
        parts = {"": "value", "_low": "low", "_high": "high"}
        return {each.name + end: self.column(parts[end], k) for k, each in enumerate(self.metrics) for end in parts}

    def wide_frame(self, more: Mapping[str, FloatArray]) -> "pl.DataFrame":
        """A row for each curve, with `more` columns before the note."""
        import polars as pl

        names = [label_of(name) if isinstance(name, tuple) else name for name in self.names]
        first = pl.Series(names if len(set(map(type, names))) == 1 else list(map(str, names)))
        columns = {**dict(zip(COUNTS, self.sizes, strict=True)), "prevalence": self.prevalence, **self.ends(), **more}
        for name in columns.keys() & {*COUNTS, *measures.COUNTS}:
            if ((columns[name] == np.rint(columns[name])) & (columns[name] < 2**53)).all():
                columns[name] = columns[name].astype(np.int64)
        return pl.DataFrame(
            {self.axis: first, **columns, "note": pl.Series(self.reasons(0, _IN_WORDS), dtype=pl.String)}
        )

    def by_metric(self, entry: int) -> dict[str, Record]:
        return {metric.name: cell.to_dict() for metric, cell in zip(self.metrics, self.cells(entry), strict=True)}

    def records(self) -> list[Record]:
        """For each curve: its name and size, and its estimates."""
        sizes, prevalence = self.sizes.T.tolist(), self.prevalence.tolist()
        return [
            {self.axis: name, **dict(zip(COUNTS, map(whole_if_exact, sizes[k]), strict=True)), **self.by_metric(k)}
            | {"prevalence": prevalence[k], "note": note}
            for k, (name, note) in enumerate(zip(self.names, self.reasons(0, _IN_WORDS), strict=True))
        ]

    def header(self) -> list[str]:
        return header(self.metrics, self.level)

    def texts(self, entry: int, missing: str = "no interval") -> list[str]:
        """One entry's cells under `header`."""
        pairs = ((number(cell.value), span(cell.low, cell.high, missing=missing)) for cell in self.cells(entry))
        return [text for pair in pairs for text in pair]

    def no_skill_texts(self, entry: int) -> list[str]:
        """What follows `texts` in a table of both areas: the second's no-skill value, or blanks if it is absent."""
        return [number(self.column("no_skill", 1)[entry])] if len(self.metrics) > 1 else ["", "", ""]

    def size(self, entry: int) -> str:
        rows, positives, negatives = self.sizes[:, entry]
        if math.isnan(positives):
            return plural(rows, "row")
        return f"{plural(rows, 'row')}, {count(positives)} positive" + " by weight" * bool(
            positives + negatives != rows
        )

    def blocks(self, title: str) -> list[Block]:
        """A line for each curve, and which have no areas or no intervals."""
        lines = [
            [label_of(name), *map(count, self.sizes[:2, k].tolist()), *self.texts(k, ""), number(prevalence)]
            for k, (name, prevalence) in enumerate(zip(self.names, self.prevalence.tolist(), strict=True))
        ]
        return [TextTable([title, "Rows", "Positives", *self.header(), "No skill"], lines), self.remarks()]

    def remarks(self) -> str:
        noted = zip(self.reasons(0, _IN_WORDS), self.names, strict=True)
        named = _grouped((note, repr(label_of(name))) for note, name in noted if note)
        return " ".join(f"{names}: {note.replace(': ', ', as there are ')}." for note, names in named.items())

    def caveats(self) -> list[str]:
        """Why some intervals are absent or unusual, in the engine's own words."""
        noted = ((note, repr(name)) for k, name in enumerate(self.names) for note in self.words[:, 1, k])
        return [f"For {names}, {note}." for note, names in _grouped(noted).items()]


def header(metrics: Sequence[Metric], level: float) -> list[str]:
    return [cell for each in metrics for cell in (each.display, f"{percent(level)} interval")]


def _grouped(noted: Iterable[tuple[str | None, str]]) -> dict[str, str]:
    """For each note, a listing of the names that have it."""
    named: dict[str, dict[str, None]] = {}
    for note, name in noted:
        if note:
            named.setdefault(note, {})[name] = None
    return {note: listing(list(names)) for note, names in named.items()}


def long_frame(tables: Iterable[Estimates]) -> "pl.DataFrame":
    """A row for each entry and metric."""
    import polars as pl

    def frame(table: Estimates) -> pl.DataFrame:
        repeats = len(table.metrics)
        keys = {axis: [label_of(name)] * len(table.names) for axis, name in table.within.items()}
        keys[table.axis] = list(map(label_of, table.names))
        reasons = np.array([table.reasons(k) for k in range(repeats)], object)

        def text(values: Array | list[str] | None) -> pl.Series:
            spread = np.broadcast_to(np.array(values, object), (repeats, len(table.names)))
            return pl.Series(spread.T.reshape(-1).tolist(), dtype=pl.String)

        value, low, high, se, no_skill = table.numbers[:, :5].transpose(1, 2, 0).reshape(5, -1)
        return pl.DataFrame(
            {axis: text(keys.get(axis)) for axis in AXES}
            | {"metric": text(np.array([[each.name] for each in table.metrics]))}
            | {"value": value, "low": low, "high": high, "se": se}
            | {"method": text(table.words[:, 0]), "no_skill": no_skill, "reason": text(reasons)}
        )

    return pl.concat(map(frame, tables))
