"""Variances and covariances from influences (DeLong et al. 1988; with clusters, Obuchowski 1997).

Each class's influences are centred, so a variance is for samples with this balance of classes: an interval for
average precision is for its value at the prevalence shown beside it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from rocpr._base.errors import InputError, plural
from rocpr._base.types import FloatArray, IntArray, Masses, PerClass, cached
from rocpr._inputs.rows import Key, Rows
from rocpr._inputs.slices import Slices
from rocpr._kernels import ordering, threads
from rocpr._metrics.influence import Influence
from rocpr._table.counts import CHUNK_CELLS, Chunk, CountTable, Table, remembered

_FEW_STRATA = 16
FEW_CLUSTERS = 30
"""With fewer clusters than this in effect, Student's t stands in for the normal distribution."""


@dataclass(frozen=True, eq=False)
class ScoredSample:
    """One model's table and, where they are known, the rows behind it."""

    table: Table
    rows: Rows | None = None
    name: str = ""

    @property
    def is_clustered(self) -> bool:
        return self.rows is not None and self.rows.cluster is not None

    def require_rows(self, purpose: str) -> tuple[CountTable, Rows]:
        if self.rows is None:
            raise InputError(
                f"{purpose} needs the rows themselves, and this result holds only their counts. "
                "Start from the rows, and allow enough memory for them."
            )
        return self.table.in_memory(purpose), self.rows

    @cached
    def ranks(self) -> IntArray:
        """Each row's cell."""
        _, rows = self.require_rows("pairing rows")
        return ordering.rank(rows.scores[self.name], rows.lower_is_positive)[1]

    @cached
    def independent_counts(self) -> Masses:
        """How many independent units hold positives, and how many hold negatives."""
        if self.rows is None or self.rows.cluster is None:
            return self.table.weighting.observations
        cluster, is_positive = self.rows.cluster, self.rows.is_positive
        return PerClass(*(_clusters(cluster[rows]) for rows in (is_positive, ~is_positive)))

    @cached
    def effective_sizes(self) -> Masses:
        """How many equally weighted, independent rows each class is worth, at the least (Kish 1965)."""
        if self.rows is not None and self.rows.cluster is not None:
            masses = self.rows.masses()
            sides = [
                side * (1.0 if masses is None else masses) for side in (self.rows.is_positive, ~self.rows.is_positive)
            ]
            sums = [np.bincount(self.rows.cluster, side) for side in sides]
            return PerClass(*(float(each.sum() ** 2 / (each * each).sum()) for each in sums))
        return kish_sizes(self.table)

    @cached
    def degrees_of_freedom(self) -> float:
        return np.inf if self.rows is None else degrees_of_freedom(self.rows)

    @property
    def independent_units(self) -> int:
        if self.rows is None or self.rows.cluster is None:
            return int(sum(self.table.weighting.observations))
        return _clusters(self.rows.cluster)

    def require_enough(self) -> None:
        refuse_if(too_few(self.independent_counts, self.is_clustered))

    def by_row(self, influence: Influence) -> FloatArray:
        """Each row's influence, for one unit of its mass."""
        table, rows = self.require_rows("a paired or clustered variance")
        both = table.columns(influence, 2).reshape(-1)
        places, found = self.ranks, np.empty(len(rows.is_positive))

        def look_up(some: slice) -> None:
            found[some] = both.take(places[some] + len(table) * ~rows.is_positive[some])

        threads.run(look_up, threads.slices(len(found), CHUNK_CELLS))
        return found


def too_few(units: Masses, is_clustered: bool) -> str | None:
    if min(units) >= 2:
        return None
    unit = "cluster" if is_clustered else "row"
    return (
        f"an interval needs at least two {unit}s of each class, but there "
        f"{'is' if units[0] == 1 else 'are'} {plural(units[0], unit)} with positives and {units[1]:,} with negatives"
    )


def refuse_if(reason: str | None, other_cure: str = "") -> None:
    if reason:
        raise InputError(f"{reason}. Collect more data{other_cure}.")


def _clusters(cluster: IntArray) -> int:
    return int(np.count_nonzero(np.bincount(cluster)))


def degrees_of_freedom(rows: Rows) -> float:
    """Satterthwaite's, if each class's part of the variance shrinks with the number of clusters that hold it."""
    if rows.cluster is None:
        return np.inf
    held = [count for side in (rows.is_positive, ~rows.is_positive) if (count := _clusters(rows.cluster[side])) > 1]
    return satterthwaite(held, most=_clusters(rows.cluster) - 1.0)


def satterthwaite(sizes: Sequence[float], most: float = np.inf) -> float:
    """The degrees of freedom of a sum of variances that each shrink with their own size. Infinite unless few."""
    balanced = sum(1 / size for size in sizes) ** 2 / (sum(1 / (size**2 * (size - 1)) for size in sizes) or np.inf)
    freedom = min(balanced or np.inf, most)
    return float(freedom if freedom < FEW_CLUSTERS - 1 else np.inf)


@remembered
def kish_sizes(table: Table) -> Masses:
    if not table.weighting.weighted:
        return table.weighting.observations
    squares = table.sum(lambda chunk: chunk.squares.sum(axis=1))
    return PerClass(table.totals.positive**2 / squares[0], table.totals.negative**2 / squares[1])


def critical_value(level: float, degrees_of_freedom: float = np.inf) -> float:
    """How many standard errors reach to each end of a two-sided interval."""
    if degrees_of_freedom == np.inf:
        return -NormalDist().inv_cdf((1 - level) / 2)
    from scipy.special import stdtrit

    return -float(stdtrit(degrees_of_freedom, (1 - level) / 2))


def upper_tail(statistic: float, degrees_of_freedom: float = np.inf) -> float:
    if degrees_of_freedom == np.inf:
        return math.erfc(statistic / math.sqrt(2)) / 2
    from scipy.special import stdtr

    return float(stdtr(degrees_of_freedom, -statistic))


def class_variances(table: Table, influence: Influence) -> Masses:
    """Each class's part of the variance, for independent rows. Needs only the table, and takes batches."""

    def moments(chunk: Chunk) -> list[list[Any]]:
        sums = []
        for values, masses, squares in zip(influence(chunk), chunk.sums, chunk.squares, strict=False):
            by_squares = squares * values
            first = by_squares.sum(axis=0)
            by_squares *= values
            if chunk.weighting.weighted:
                sums.append([(masses * values).sum(axis=0), squares.sum(axis=0), first, by_squares.sum(axis=0)])
            else:
                sums.append([first, 0 * first, first, by_squares.sum(axis=0)])
        return sums

    parts = []
    for (weighted, squares, first, second), mass, rows in zip(
        table.sum(moments), table.totals, table.weighting.observations, strict=True
    ):
        mean = weighted / mass
        spread = second - mean * (2 * first - mean * (squares if table.weighting.weighted else mass))
        parts.append(np.where(spread > 1e-13 * second, spread, 0.0) * rows / np.maximum(rows - 1, 1))
    return PerClass(parts[0], parts[1])


def variance(sample: ScoredSample, influence: Influence) -> Any:
    if sample.rows is not None and sample.is_clustered:
        return covariance(sample.rows, [sample.by_row(influence)])[0, 0]
    positive, negative = class_variances(sample.table, influence)
    return positive + negative


def covariance(rows: Rows, influences: Sequence[FloatArray], strata: IntArray | None = None) -> FloatArray:
    """The covariance matrix of figures, from each one's influence by row.

    `strata` numbers each row's class, if there are more than the two of `rows.is_positive`.
    """
    masses, size = rows.masses(), 0 if rows.cluster is None else int(rows.cluster.max()) + 1
    total, apart = np.zeros((2, len(influences), len(influences)))
    by_cluster = np.zeros((len(influences), size))
    units: Any
    for chosen in _members(rows, strata):
        mass = None if masses is None else masses[chosen]
        values = np.array([influence.take(chosen) for influence in influences])
        values -= values[:, :1].copy()  # equal influences then centre to exactly zero
        values -= np.average(values, axis=1, weights=mass)[:, None]
        if rows.cluster is not None:
            cluster = rows.cluster[chosen]
            held: Any = slice(cluster.max() + 1)
            if 16 * len(chosen) < size:  # so that many small strata do not each pay for every cluster
                held, cluster = np.unique(cluster, return_inverse=True)
            values = np.array([np.bincount(cluster, each if mass is None else each * mass) for each in values])
            by_cluster[:, held] += values
            units = _clusters(cluster)
        else:
            units = len(chosen) if rows.counts is None else rows.counts[chosen].sum()
            if mass is not None:
                values *= mass if rows.counts is None else mass / np.sqrt(rows.counts[chosen])
        apart += (own := _products(values))
        total += own * units / max(units - 1, 1)
    if rows.cluster is not None:  # a cluster's classes move together
        clusters = _clusters(rows.cluster)
        total += (_products(by_cluster) - apart) * clusters / (clusters - 1)
    return total


def _members(rows: Rows, strata: IntArray | None) -> list[IntArray]:
    if strata is None:
        return [rows.is_positive.nonzero()[0], (~rows.is_positive).nonzero()[0]]
    if strata.max() < _FEW_STRATA:
        return [members for k in range(strata.max() + 1) if len(members := (strata == k).nonzero()[0])]
    slices = Slices([Key(strata, list(range(strata.max() + 1)))])
    return [slices.rows_of(place) for place in range(len(slices.names))]


def _products(values: FloatArray) -> FloatArray:
    return np.einsum("ik,jk->ij", values, values)  # type: ignore[no-any-return]
