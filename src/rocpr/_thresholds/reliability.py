"""Whether probabilities mean what they say."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from rocpr._base.display import Block, Shown, TextTable, count, number, span
from rocpr._base.errors import InputError, unknown
from rocpr._base.types import FloatArray
from rocpr._metrics import distribution
from rocpr._table.counts import Chunk, Table, in_type_of
from rocpr.measures import MEASURES

if TYPE_CHECKING:
    import polars as pl

Strategy = Literal["quantile", "uniform"]


@dataclass(frozen=True, eq=False)
class Reliability(Shown):
    """For each bin that holds rows, from `low` up to but not including `high`: what was said and what happened."""

    low: FloatArray
    high: FloatArray
    rows: FloatArray
    predicted: FloatArray
    """The mean probability."""
    observed: FloatArray
    """The share of positives."""

    def table(self) -> "pl.DataFrame":
        """The bins as a Polars frame."""
        import polars as pl

        return pl.DataFrame(vars(self))

    def blocks(self) -> list[Block]:
        lines = [
            [span(low, high), count(rows), number(predicted), number(observed)]
            for low, high, rows, predicted, observed in zip(*vars(self).values(), strict=True)
        ]
        return [TextTable(["Probability", "Rows", "Predicted", "Observed"], lines)]


def reliability(table: Table, bins: int, strategy: Strategy) -> Reliability:
    distribution.require_probabilities(table, "a reliability table")
    if strategy not in get_args(Strategy):
        raise unknown("strategy", strategy, get_args(Strategy))
    if not isinstance(bins, int | np.integer) or not 1 <= bins <= distribution.MOST_BINS:
        raise InputError(f"bins must be a whole number from 1 to {distribution.MOST_BINS:,}, not {bins!r}.")
    steps = np.arange(1, bins) / bins
    inner = steps if strategy == "uniform" else _quantiles(table, steps)

    def binned(chunk: Chunk) -> FloatArray:
        scores, factors = chunk.scores.astype(float), chunk.weighting.factors(chunk.totals)
        positives = chunk.positive * factors.positive
        rows = positives + chunk.negative * factors.negative
        bin_of = in_type_of(chunk.scores, inner).searchsorted(scores, "right")
        return np.array([np.bincount(bin_of, each, len(inner) + 1) for each in (rows, rows * scores, positives)])

    sums, edges = table.sum(binned), np.concatenate([[0.0], inner, [1.0]])
    used = sums[0] > 0
    rows, predicted, positives = sums[:, used]
    return Reliability(edges[:-1][used], edges[1:][used], rows, predicted / rows, positives / rows)


def _quantiles(table: Table, shares: FloatArray) -> FloatArray:
    """The highest scores that flag at least these shares of the rows; or, if bins are enough, every score."""
    if sum(table.map(lambda chunk: len(chunk.scores))) <= len(shares) + 1:
        return np.sort(np.concatenate(table.map(lambda chunk: chunk.scores.astype(float))))

    def first_to_reach(chunk: Chunk) -> FloatArray:
        cells = MEASURES["share_flagged"](chunk.confusion()).searchsorted(shares * (1 - 1e-12))
        return np.append(chunk.scores.astype(float), 0.0)[cells]  # type: ignore[no-any-return]

    return np.unique(np.max(table.map(first_to_reach), axis=0))
