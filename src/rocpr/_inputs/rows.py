"""Checked rows, and where they came from."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocpr._base.errors import InputError, cautions, option, unknown
from rocpr._base.types import UNSCALED, Array, BoolArray, FloatArray, IntArray, PerClass
from rocpr._inputs.dropped import Dropped
from rocpr._inputs.labels import Classes


class Key(NamedTuple):
    """A column that names groups: each row's index in `levels`."""

    codes: Array
    levels: list[Hashable]


class Gaps(NamedTuple):
    """Why each of the rows that are gone is gone."""

    is_dropped: BoolArray
    """Whether it lacks a value, rather than having a weight or count of zero."""
    is_unscored: Mapping[str, BoolArray]
    """For each model: whether it lacks that model's score, although it has a label."""
    masses: FloatArray | None = None
    """With weights or counts: its mass, as a share of that of the rows that are kept."""


@dataclass(slots=True)
class Provenance:
    """What became of the rows that came in."""

    given: int
    """How many came in."""
    notes: tuple[str, ...] = ()
    dropped: int = 0
    """How many were left out for a missing value."""
    kept: BoolArray | None = None
    """Which are still here, or None for all."""
    keys_left_out: tuple[Key, ...] = ()
    """The keys of those that are gone, with a code of -1 where the key itself was missing."""
    gaps: Gaps | None = None
    retention: Dropped | None = None
    """How the dropped rows compare with the kept ones, if any were dropped or may be in another batch."""
    part_of: tuple[BoolArray, Array] | None = None
    """For a subset: the labels of the rows that it was taken from, and its row numbers among them."""
    unscored: Mapping[str, float] | None = None
    """For a slice: the share of its labelled rows that were dropped for lacking each model's score."""

    @property
    def used(self) -> int:
        return self.given - self.dropped

    def row_numbers(self) -> IntArray:
        """For each row that is still here, its number among those that came in."""
        return np.arange(self.given) if self.kept is None else self.kept.nonzero()[0]


@dataclass(slots=True)
class Rows:
    """Checked rows. Those with a missing value, or a weight or count of zero, are gone."""

    is_positive: BoolArray
    scores: dict[str, Array]
    classes: Classes
    lower_is_positive: bool
    source: Provenance
    prevalence: float | None = None
    weights: FloatArray | None = None
    """As multiples of their class's `weight_scale`."""
    weight_scale: PerClass[float] = UNSCALED
    restated: bool = False
    """Whether `weight_scale` rescales the negatives to a prevalence that was stated for more rows than these."""
    counts: FloatArray | None = None
    cluster: Array | None = None
    keys: tuple[Key, ...] = ()
    lower_for: tuple[str, ...] = ()
    """The models for which a lower score means positive, if that is not so for all."""

    def turned_for(self, models: str | Sequence[str]) -> "Rows":
        """These rows, with lower scores meaning positive for just these models."""
        names = (models,) if isinstance(models, str) else tuple(models)
        if strange := [name for name in names if name not in self.scores]:
            raise unknown("score", strange[0], self.scores)
        if names and self.lower_is_positive:
            raise InputError(f"give either {option('lower_is_positive', True)} or {option('lower_is_positive_for')}.")
        return replace(self, lower_for=names)

    def of_model(self, name: str) -> "Rows":
        return replace(self, lower_is_positive=True) if name in self.lower_for else self

    def overlaps(self, other: "Rows") -> bool:
        """Whether both are known to come from the same rows, and share a row or a cluster."""
        mine, theirs = (rows.source.part_of or (rows.is_positive, None) for rows in (self, other))
        if mine[0] is not theirs[0] or mine[1] is None or theirs[1] is None:
            return mine[0] is theirs[0]
        members = (mine[1], theirs[1]) if self.cluster is None else (self.cluster, other.cluster)
        return bool(np.isin(*members).any())  # type: ignore[arg-type]

    def masses(self) -> FloatArray | None:
        """What each row adds to its class, or None if each adds one."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    def observations(self) -> PerClass[int]:
        """Positive and negative observations: a row is one whatever its weight, or as many as its count."""
        if self.counts is None:
            positives = int(np.count_nonzero(self.is_positive))
            return PerClass(positives, len(self.is_positive) - positives)
        positives = int((self.counts * self.is_positive).sum())
        return PerClass(positives, int(self.counts.sum()) - positives)

    def map(self, change: Callable[[Array], Array]) -> "Rows":
        """These rows with `change` applied to every column."""

        def changed(column: Array | None) -> Array | None:
            return None if column is None else change(column)

        return replace(
            self,
            is_positive=change(self.is_positive),
            scores={name: change(values) for name, values in self.scores.items()},
            weights=changed(self.weights),
            counts=changed(self.counts),
            cluster=changed(self.cluster),
            keys=tuple(Key(change(key.codes), key.levels) for key in self.keys),
        )

    def take(self, chosen: Array) -> "Rows":
        """Some of these rows, as if only they had been given, but with any cautions on the whole."""
        some = self.map(lambda column: column.take(chosen))
        some.source = Provenance(len(chosen), tuple(cautions(self.source.notes)), part_of=(self.is_positive, chosen))
        return some

    def owned(self) -> "Rows":
        """These rows, safe from whatever the caller later does to the arrays that it passed."""
        return self if self.source.kept is not None else self.map(_private)


def _private(column: Array) -> Array:
    """The column itself if nothing can write to its memory, as when Polars holds it; otherwise a copy."""
    holder: object = column
    while isinstance(holder, np.ndarray) and not holder.flags.writeable:
        if holder.base is None or type(holder.base).__name__ == "PySeries":
            return column
        holder = holder.base
    return column.copy()
