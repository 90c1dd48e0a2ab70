"""Whether rows that were dropped for a missing value are like the rows that were kept.

If only flagged rows were ever labelled, the labelled ones give a recall near 1 whatever the model. What is known of
a dropped row, its score or else its class, is therefore set beside the kept rows'. Both are counted in bins of
neighbouring values, so that batches add up. The bins depend only on the set of values, not on their order.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rocpr._base.display import number, percent
from rocpr._base.errors import Caution
from rocpr._base.types import Array, BoolArray, FloatArray

MOST_BINS = 256
FALSE_ALARMS = 0.001
"""How often, at most, rows that are missing purely by chance are called unlike the others."""
_LEAST_GAP = 0.01
"""Shares dropped that are closer than this are alike, however many rows show that they differ."""


def keys_of(scores: Array) -> Array:
    """Integers that rise with the scores: a float's bits, mirrored about 0.5 to be as fine near 1 as near 0."""

    def bits(values: Array) -> Array:
        # Halved, to leave room above 1 for the keys that mirroring adds below it.
        return np.abs(values).view(np.int64) >> 1

    with np.errstate(over="ignore"):
        values = scores.astype(float, copy=False)
    keys = bits(values)
    np.negative(keys, out=keys, where=values < 0)
    upper = values > 0.5
    high, (half, one) = values[upper], bits(np.array([0.5, 1]))
    past_one = bits(np.maximum(high, 1)) - one
    keys[upper] = half + (half - bits(np.maximum(1 - high, 2.0**-54))) + past_one
    return keys


class Retention(NamedTuple):
    """For each bin of one column's values, from the lowest up: how many of its rows were kept, and how many dropped."""

    lows: FloatArray
    """The least value in each bin."""
    sums: FloatArray
    """Four rows: observations kept, those dropped, and the kept ones' sums of weights and of squared weights."""
    shift: int = 0
    """Values share a bin if their keys agree but for this many bits."""
    design_effect: float = 1.0
    """How many rows tell as much as one would, since the rows of a cluster tend to be dropped together."""

    @classmethod
    def of(
        cls, values: Array, is_kept: BoolArray, counts: Array | None, weights: Array | None, clusters: Array | None
    ) -> "Retention":
        effect = 1.0 if clusters is None else _design_effect(is_kept, counts, clusters)
        values = values.astype(float, copy=False)
        starts, shift = _bins(ordered := np.sort(values), 0)
        lows = ordered[starts]
        if counts is None and weights is None:
            dropped = np.diff(np.sort(values[~is_kept]).searchsorted(lows), append=np.count_nonzero(~is_kept))
            kept = np.diff(starts, append=len(values)) - dropped
            return cls(lows, np.array([kept, dropped, kept, kept], float), shift, effect)
        rows, weights = 1.0 if counts is None else counts, np.ones(len(values)) if weights is None else weights
        bins = lows.searchsorted(values, "right") - 1
        with np.errstate(all="ignore"):
            masses = is_kept * np.where(is_kept, weights, 0.0)
            parts = (is_kept * rows, ~is_kept * rows, masses * rows, masses * masses * rows)
        return cls(lows, np.array([np.bincount(bins, part, len(lows)) for part in parts], float), shift, effect)

    def plus(self, other: "Retention") -> "Retention":
        order = (lows := np.concatenate([self.lows, other.lows])).argsort()
        starts, shift = _bins(lows[order], max(self.shift, other.shift))
        sums = np.hstack([self.sums, other.sums])[:, order]
        return Retention(lows[order][starts], np.add.reduceat(sums, starts, axis=1) if len(starts) else sums, shift)

    def imbalance(self, tests: int) -> "Imbalance | None":
        """The cut on whose two sides the shares dropped differ most surely, if by more than chance explains.

        Twice the log-likelihood ratio passes x with probability at most 2 exp(-x / 2), at each of the cuts.
        """
        kept, dropped = self.sums[:2]
        if len(self.lows) < 2 or not dropped.any() or not kept.any():
            return None
        limit = self.design_effect * math.log(2 * (len(self.lows) - 1) * tests / FALSE_ALARMS)
        evidence, below, above = _likelihood_ratios(kept, dropped)
        evidence[np.abs(below - above) < _LEAST_GAP] = 0
        cut = int(evidence.argmax())
        if evidence[cut] <= limit or _weights_make_up(self.sums, cut, limit):
            return None
        return Imbalance(float(self.lows[cut + 1]), float(below[cut]), float(above[cut]))


class Imbalance(NamedTuple):
    """The shares dropped of the rows below a value, and of those from it up."""

    cut: float
    below: float
    above: float


def _bins(ordered: FloatArray, least_shift: int) -> tuple[Array, int]:
    """Where each bin starts among values in order, with as few bits dropped as leave few enough bins."""
    keys = keys_of(ordered).view(np.uint64)
    changes = keys[1:] ^ keys[:-1]

    def fits(shift: int) -> bool:
        return bool(np.count_nonzero(changes >= np.uint64(1 << shift)) < MOST_BINS)

    shift = bisect_left(range(63), True, lo=least_shift, key=fits)
    return np.append(0, (changes >= np.uint64(1 << shift)).nonzero()[0] + 1)[: len(ordered)], shift


def _likelihood_ratios(one: FloatArray, other: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """At each cut: the log-likelihood ratio of the two-by-two table, and the `other` share below and above."""
    table = np.array([[each.cumsum()[:-1], each[::-1].cumsum()[-2::-1]] for each in (one, other)])
    sides = table.sum(axis=0)
    expected = table.sum(axis=1, keepdims=True) * sides / sides.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nansum(table * np.log(table / expected), axis=(0, 1)), *np.nan_to_num(table[1] / sides)


def _design_effect(is_kept: BoolArray, counts: Array | None, clusters: Array) -> float:
    """The variance of the number of rows kept, as the clusters show it, over that for independent rows."""
    if is_kept.all() or not is_kept.any():
        return 1.0
    rows = np.ones(len(is_kept)) if counts is None else counts
    share = np.average(is_kept, weights=rows)
    excess = np.bincount(clusters, rows * (is_kept - share))
    return max(float(excess @ excess / (rows.sum() * share * (1 - share))), 1.0)


def _weights_make_up(sums: FloatArray, cut: int, limit: float) -> bool:
    """Whether the kept rows, by weight, are spread as all rows are: as when an audit stands for unlabelled rows.

    Chance could explain any spread of a few kept rows, so the weights must also close half of the gap at `cut`.
    """
    kept, dropped, mass, squares = sums
    rows = kept + dropped
    with np.errstate(all="ignore"):
        mass, squares = mass * (scale := rows.sum() / mass.sum()), squares * scale**2
        gaps = np.cumsum(mass - rows)[:-1]
        share, spread = rows.cumsum()[:-1] / rows.sum(), np.maximum(squares - mass, 0)
        variances = (1 - share) ** 2 * spread.cumsum()[:-1] + share**2 * spread[::-1].cumsum()[-2::-1]
        heaviest = np.nanmax(squares / mass)  # a chunk may well hold none of the rows that each stand for so many
        allowed = np.sqrt(2 * limit * variances) + limit * (heaviest - 1) / 3
    unweighted = np.cumsum(kept * rows.sum() / kept.sum() - rows)
    return bool(2 * abs(gaps[cut]) <= abs(unweighted[cut]) and (np.abs(gaps) <= allowed + 1e-9 * rows.sum()).all())


class Dropped(NamedTuple):
    """What is known of some rows, kept or dropped: by each model's score, and by class."""

    scores: Mapping[str, Retention]
    labels: Retention
    is_binary: bool = True

    def plus(self, other: "Dropped | None") -> "Dropped":
        if other is None:
            return self
        # An accumulator's batches may call their one model by different names.
        theirs = (
            dict(zip(self.scores, other.scores.values(), strict=True))
            if len(self.scores) == len(other.scores) == 1
            else other.scores
        )
        both = {name: own.plus(theirs[name]) if name in theirs else own for name, own in self.scores.items()}
        return Dropped({**theirs, **both}, self.labels.plus(other.labels))

    def unscored(self, name: str) -> float:
        """The share of the labelled rows, at the least, that lack this model's score."""
        own = self.scores.get(name) if len(self.scores) != 1 else next(iter(self.scores.values()))
        labelled = float(self.labels.sums[:2].sum())
        return 1 - float(own.sums[:2].sum()) / labelled if own and labelled else 0.0

    def cautions(self) -> tuple[Caution, ...]:
        """One, if most rows lack a score, or if the dropped rows are unlike the kept ones."""
        for name in self.scores:
            if (unscored := self.unscored(name)) > 0.5:
                return (
                    Caution(
                        f"{name!r} has no value in {percent(unscored)} of the rows or more, so these "
                        "figures are of a small part. Fill in the missing values, or give only the rows that it is for."
                    ),
                )
        return self.unlike()

    def unlike(self, slices: int = 1, where: str = "") -> tuple[Caution, ...]:
        """One, if the dropped rows are unlike the kept ones. So many `slices` share the risk of a false alarm."""
        for name, retention in (*self.scores.items(), (None, self.labels)):
            if found := retention.imbalance(slices * (len(self.scores) + 1)):
                below, above = ("negatives", "positives") if self.is_binary else ("some classes", "others")
                if name is not None:
                    below, above = f"rows with {name!r} below {number(found.cut)}", "the others"
                return (
                    Caution(
                        f"The dropped rows are unlike the kept ones{where}: {percent(found.below)} of {below} were "
                        f"dropped, and {percent(found.above)} of {above}. So these figures do not hold for all rows. "
                        "Fill in the missing values, or do so for a random sample of those rows and weight it to "
                        "stand for them all."
                    ),
                )
        return ()


def could_differ(kept: Array, dropped: Array, slices: int) -> BoolArray:
    """Which of so many slices have rows enough of both kinds that a clean cut between them is more than chance."""
    with np.errstate(all="ignore"):
        most: FloatArray = kept * np.log1p(dropped / kept) + dropped * np.log1p(kept / dropped)
    return most > math.log(4 * slices / FALSE_ALARMS)
