"""The one bootstrap engine.

Resampling redraws how often each *kind* of unit occurs, and never touches a score again. For one model on
unweighted rows a kind is a class at a score, so the draws are the new table. Otherwise it is a row or a cluster,
and a sparse matrix turns draws into each model's table. Resamples go through the formulas in batches, each with
its own random stream, so the result does not depend on the number of threads.
"""

from __future__ import annotations  # so that naming numpy.random does not load it

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.progress import progress
from rocpr._base.types import Array, BoolArray, FloatArray, IntArray
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._kernels.plain import Cells
from rocpr._metrics.registry import Metric
from rocpr._table.counts import CountTable, Table, Weighting, merged

Statistic = Callable[[list[CountTable]], float | FloatArray]
"""From one batch of tables a model, to an array whose last axis is the batch."""

MOST_RESAMPLES = 10_000_000
_BATCH_CELLS = 1 << 18
_MOST_JACKKNIVES = 500


def check_draws(resamples: object, seed: object) -> None:
    if not isinstance(resamples, Integral) or not 20 <= int(resamples) <= MOST_RESAMPLES:
        raise InputError(f"resamples must be a whole number from 20 to {MOST_RESAMPLES:,}, not {resamples!r}.")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number, zero or more, not {seed!r}.")


def in_batches(
    draw: Callable[[np.random.Generator, int], FloatArray], resamples: int, seed: int, cells: int
) -> FloatArray:
    """Call `draw(generator, size)` on threads until there are `resamples` results along the last axis."""
    check_draws(resamples, seed)
    batches = threads.slices(resamples, min(max(_BATCH_CELLS // cells, 1), 250))
    with progress("Resampling", resamples) as advance, np.errstate(all="ignore"):

        def run(batch: slice) -> FloatArray:
            stream = np.random.SeedSequence(int(seed), spawn_key=(batch.start,))
            results = draw(np.random.Generator(np.random.SFC64(stream)), batch.stop - batch.start)
            advance(batch.stop - batch.start)
            return results

        return np.concatenate(threads.run(run, batches), axis=-1)


def ends_for(table: CountTable, metric: Metric | None) -> BoolArray:
    """The last cell of each run that `metric` cannot tell apart. Fewer cells make resamples quicker."""
    ends = np.ones(len(table), bool)
    if metric is not None and metric.threshold is not None:
        threshold = metric.threshold
        ends[:-1] = np.arange(1, len(table)) == sum(table.map(lambda chunk: chunk.flagged_cells(threshold)))
    elif metric is not None and metric.runs is not None:
        ends = metric.runs(*table.cells.sums[:2])
    return ends


class _Stratum(NamedTuple):
    kinds: IntArray | slice
    sizes: IntArray
    total: int
    kind_of_unit: Array | None
    """Listed when there are so few units of a kind that drawing each is quicker than a multinomial.
    It is empty if each kind is one unit.
    """

    def draw(self, generator: np.random.Generator, into: FloatArray) -> None:
        total, kinds = self.total, len(self.sizes)
        if self.kind_of_unit is None:
            into[:, self.kinds] = generator.multinomial(total, self.sizes / total, len(into))
            return
        drawn = generator.integers(total, size=(len(into), total))
        if len(self.kind_of_unit):
            drawn = self.kind_of_unit.take(drawn, mode="wrap")
        if len(into) > 1:
            drawn += np.arange(len(into))[:, None] * kinds
        counts = np.bincount(drawn.reshape(-1), minlength=len(into) * kinds)
        into[:, self.kinds] = counts.reshape(len(into), -1)


class Shared(NamedTuple):
    """The rows that several models are drawn from together."""

    rows: Rows
    members: Sequence[IntArray | None]
    """For each model: which of these each of its own rows is, unless they are the same."""
    strata: IntArray | None = None
    """Each row's class, if the classes are not the two of `rows.is_positive`."""


class Resampler:
    """Redraws the rows behind one model, or those that several have `shared`.

    `stratified` keeps the balance of the classes: by drawing each class apart, or with clusters by reweighting
    each resample. Each of `metrics` lets its model's cells be merged as far as it allows. `amounts` holds a value
    for each row, for the method of that name.
    """

    def __init__(
        self,
        samples: Sequence[ScoredSample],
        metrics: Sequence[Metric | None],
        stratified: bool = True,
        shared: Shared | None = None,
        amounts: FloatArray | None = None,
    ) -> None:
        tables = [sample.table.in_memory("the bootstrap") for sample in samples]
        ends = [ends_for(table, metric) for table, metric in zip(tables, metrics, strict=True)]
        self.cells = [merged(table.cells, each) for table, each in zip(tables, ends, strict=True)]
        self._weightings = [replace(table.weighting, weighted=False) for table in tables]
        self._matrices: list[Any] = []
        first = samples[0]
        if shared is None and not first.table.weighting.weighted and not first.is_clustered and amounts is None:
            self.sizes = self.cells[0].sums.reshape(-1).astype(np.intp)
            strata = np.arange(2).repeat(len(self.cells[0].scores))
        else:
            shared = shared or Shared(first.require_rows("the bootstrap of weighted or clustered rows")[1], [None])
            strata = self._from_rows(samples, ends, shared, amounts)
            if stratified:
                self._weightings = [_at_own_prevalence(table) for table in tables]
        self._stratum_of = strata if stratified else np.zeros_like(strata)
        self._strata = [self._stratum(number) for number in np.unique(self._stratum_of)]

    def _from_rows(
        self, samples: Sequence[ScoredSample], ends: list[BoolArray], shared: Shared, amounts: FloatArray | None
    ) -> IntArray:
        from scipy.sparse import csr_array

        rows, strata = shared.rows, shared.strata
        if rows.cluster is None:
            kind, masses = np.arange(len(rows.is_positive)), rows.weights
            self.sizes = np.ones(len(kind), np.intp) if rows.counts is None else rows.counts.astype(np.intp)
            strata = rows.is_positive.astype(np.intp) if strata is None else strata
        else:
            kind, masses = rows.cluster, rows.masses()
            self.sizes = (np.bincount(kind) > 0).astype(np.intp)
            strata = np.zeros(len(self.sizes), np.intp)
        entries = np.ones(len(kind)) if masses is None else masses
        for sample, model_ends, cells, members in zip(samples, ends, self.cells, shared.members, strict=True):
            own = slice(None) if members is None else members
            is_positive = sample.require_rows("the bootstrap")[1].is_positive
            cell = (model_ends.cumsum() - model_ends)[sample.ranks] + len(cells.scores) * ~is_positive
            self._matrices.append(
                csr_array((entries[own], (cell, kind[own])), (2 * len(cells.scores), len(self.sizes)))
            )
        if amounts is not None:
            self._amounts: Any = csr_array((entries * amounts, (cell, kind)), self._matrices[-1].shape)
        return strata

    def _stratum(self, number: int) -> _Stratum:
        kinds = (self._stratum_of == number).nonzero()[0]
        used = kinds[self.sizes[kinds] > 0]
        total, sizes = int(self.sizes[used].sum()), self.sizes[kinds]
        if total > 12 * len(used):
            return _Stratum(used, self.sizes[used], total, None)
        listed = np.empty(0, np.intp) if (sizes == 1).all() else np.arange(len(kinds)).repeat(sizes)
        is_range = kinds[-1] - kinds[0] + 1 == len(kinds)
        return _Stratum(slice(kinds[0], kinds[-1] + 1) if is_range else kinds, sizes, total, listed)

    def tables(self, draws: FloatArray) -> list[CountTable]:
        """A batch of tables for each model, from how often each kind was drawn (one resample a row)."""
        masses = [matrix @ draws.T for matrix in self._matrices] or [draws.T]
        return [
            CountTable(Cells(cells.scores, each.reshape(2, len(cells.scores), len(draws))), weighting)
            for each, cells, weighting in zip(masses, self.cells, self._weightings, strict=True)
        ]

    def amounts(self, draws: FloatArray) -> FloatArray:
        """The sums of the rows' amounts, by mass, laid out as the last model's batch of masses is."""
        return np.reshape(self._amounts @ draws.T, (2, -1, len(draws)))

    def left_out(self, draws: FloatArray) -> FloatArray:
        """How many units of each kind a resample missed: on average, where a kind has several."""
        return np.multiply(self.sizes, (1 - 1 / np.maximum(self.sizes, 1)) ** draws, dtype=float)

    def run(self, statistic: Statistic, resamples: int, seed: int) -> FloatArray:
        """The statistic of each resample, along the last axis: NaN where a resample lacks a class."""
        return self.each(lambda draws: self._apply(statistic, draws), resamples, seed)

    def each(self, work: Callable[[FloatArray], FloatArray], resamples: int, seed: int) -> FloatArray:
        """What `work` makes of each batch of draws, joined along the last axis."""

        def draw(generator: np.random.Generator, size: int) -> FloatArray:
            draws = np.zeros((size, len(self.sizes)))
            for stratum in self._strata:
                stratum.draw(generator, draws)
            return work(draws)

        return in_batches(draw, resamples, seed, len(self.sizes))

    def _apply(self, statistic: Statistic, draws: FloatArray) -> FloatArray:
        tables = self.tables(draws)
        is_whole = np.all([np.minimum(*table.totals) > 0 for table in tables], axis=0)
        return np.where(is_whole, statistic(tables), np.nan)

    def acceleration(self, statistic: Statistic, seed: int) -> float:
        """BCa's skewness term, by the jackknife: of single units, or if those are many, of random groups."""
        kinds = self.sizes.nonzero()[0]
        one_by_one = len(kinds) <= _MOST_JACKKNIVES
        generator, left = np.random.default_rng(seed), self.sizes.copy()
        values = np.empty(len(kinds) if one_by_one else _MOST_JACKKNIVES)
        for batch in threads.slices(len(values), max(_BATCH_CELLS // len(self.sizes), 1)):
            draws = np.tile(self.sizes.astype(float), (batch.stop - batch.start, 1))
            for row, number in zip(draws, range(batch.start, batch.stop), strict=True):
                if one_by_one:
                    row[kinds[number]] -= 1
                else:
                    row -= (group := generator.binomial(left, 1 / (len(values) - number)))
                    left -= group
            with np.errstate(all="ignore"):
                values[batch] = self._apply(statistic, draws)

        known = np.isfinite(values)
        repeats = (self.sizes[kinds] if one_by_one else np.ones(len(values)))[known]
        strata = (self._stratum_of[kinds] if one_by_one else np.zeros(len(values), np.intp))[known]
        means = np.bincount(strata, values[known] * repeats) / np.maximum(np.bincount(strata, repeats), 1)
        gaps = means[strata] - values[known]
        spread = float((repeats * gaps**2).sum())
        return float((repeats * gaps**3).sum() / (6 * spread**1.5)) if spread > 0 else 0.0


def _at_own_prevalence(table: Table) -> Weighting:
    is_usable = 1e-300 < table.prevalence < 1 - 1e-12
    return replace(table.weighting, prevalence=float(table.prevalence) if is_usable else None)
