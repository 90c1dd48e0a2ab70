"""Thresholds at which a limit holds in the population, with a stated confidence.

Recall and the false positive rate move one way as the threshold falls, so one exact binomial test, made at
every threshold, errs no more often than it does at one. Precision can rise and fall, so its tests run in a
fixed sequence from strict to loose and stop at the first failure. As a few negatives among the very highest
scores would end one sequence at once, several start at ever larger numbers of flagged rows. Each has an equal
share of the error rate, and one that reaches the next start hands its share on (the fallback procedure).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocpr import measures
from rocpr._base.errors import InputError, option
from rocpr._base.types import UNSCALED, BoolArray, FloatArray, Masses, PerClass
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.masses import check_share
from rocpr._table.counts import Chunk, Table
from rocpr._thresholds.search import Constraint, Gate

_CLASS_OF = {"recall": 0, "fnr": 0, "specificity": 1, "fpr": 1, "precision": None, "fdr": None}
"""What can be promised, and the class that it is a share of, if just one."""
_START_SPACING = 2.0


def can_promise(limit: Constraint) -> bool:
    return limit.is_favourable and measures.lookup(limit.name).name in _CLASS_OF


@dataclass(frozen=True)
class Promise:
    """That all `limits` hold in the population, with probability `confidence`."""

    limits: Sequence[Constraint]
    confidence: float
    heaviest: Masses
    """The most mass that one independent observation adds to each class. The tests count in multiples of it."""
    caution: str
    """Why the tests are stricter than so many rows would suggest, if they are."""

    @classmethod
    def of(cls, sample: ScoredSample, limits: Sequence[Constraint], confidence: float) -> "Promise":
        confidence = check_share(confidence, "confidence", 0.95)
        if confidence < 0.5:
            raise InputError(
                f"a confidence of {confidence} would break the promise more often than not. "
                f"Give the chance that it holds, as in {option('confidence', 0.95)}."
            )
        if not limits:
            raise InputError(f"{option('confidence')} needs a limit to promise. Add one with {option('at_least')}.")
        for limit in limits:
            if not can_promise(limit):
                raise InputError(
                    f"{limit} cannot be promised: only a least precision, recall or specificity, or a greatest fdr, "
                    f"fnr or fpr. Leave out that limit or {option('confidence')}."
                )
            if not 0 < limit.bound < 1:
                raise InputError(f"no sample can test {limit}. Give a limit between 0 and 1.")
        heaviest, caution = _heaviest(sample), ""
        if sample.is_clustered:
            caution = "To be safe, the promise counts in clusters as large as the largest."
        elif not np.allclose(np.divide(sample.table.totals, heaviest), sample.table.weighting.observations):
            caution = "Weights differ within a class, so to be safe the promise counts in rows of the greatest weight."
        return cls(limits, confidence, heaviest, caution)

    def gates(self, table: Table, times: float = 1.0) -> list[Gate]:
        """The thresholds that pass each limit's test, or that would if there were `times` as many such rows."""
        risk = (1 - self.confidence) / len(self.limits)
        scale = PerClass(self.heaviest[0] / times, self.heaviest[1] / times)
        gates = []
        for limit in self.limits:
            tolerated = 1 - limit.bound if limit.sign > 0 else limit.bound
            if (side := _CLASS_OF[measures.lookup(limit.name).name]) is None:
                gates.append(_precision_gate(table, scale, tolerated, risk))
            else:
                most = _most_errors(table.totals[side] / scale[side], tolerated, risk) * scale[side]
                gates.append(_error_gate(side, most))
        return gates


def _heaviest(sample: ScoredSample) -> Masses:
    if sample.rows is not None and sample.rows.cluster is not None:
        rows, masses = sample.rows, sample.rows.masses()
        sides = (side if masses is None else side * masses for side in (rows.is_positive, ~rows.is_positive))
        return PerClass(*(float(np.bincount(sample.rows.cluster, side).max()) for side in sides))
    if not sample.table.weighting.weighted:
        return UNSCALED

    def heaviest(chunk: Chunk) -> FloatArray:
        masses = chunk.sums[:2]
        return np.max(chunk.squares / np.where(masses > 0, masses, 1), axis=1)  # type: ignore[no-any-return]

    return PerClass(*np.max(sample.table.map(heaviest), axis=0).tolist())


def _chance_of_so_few(errors: FloatArray | float, others: FloatArray | float, rate: float) -> FloatArray:
    """The binomial chance of at most this many errors, if they come at `rate`."""
    from scipy.special import betaincc

    return np.asarray(betaincc(errors + 1, others, rate))


def _most_errors(trials: float, tolerated: float, risk: float) -> float:
    """The most errors that still show their rate to be below `tolerated`: negative if even none would not."""
    from scipy.optimize import brentq

    def excess(errors: float) -> float:
        return float(_chance_of_so_few(errors, trials - errors, tolerated)) - risk

    return -1.0 if excess(0) > 0 else float(brentq(excess, 0, trials * (1 - 1e-12)))


def _error_gate(side: int, most: float) -> Gate:
    return lambda chunk: (chunk.fp if side else chunk.fn) <= most


def _precision_gate(table: Table, scale: Masses, tolerated: float, risk: float) -> Gate:
    # The limit as a share of negatives among the flagged rows of the sample, before any reweighting.
    negative_scale = scale.negative * table.weighting.negative_factor(table.totals)
    odds = tolerated / (1 - tolerated) * scale.positive / negative_scale
    rate = min(max(odds / (1 + odds), 1e-300), 1 - 1e-16)
    # Fewer rows than the first start could not pass, and more than the last would need more positives than exist.
    fewest, most = math.log(risk / 4) / math.log1p(-rate), table.totals.positive / scale.positive / (1 - rate)
    count = max(math.ceil(math.log(most / fewest, _START_SPACING)), 1)
    starts = math.log(risk / count) / math.log1p(-rate) * _START_SPACING ** np.arange(count)
    levels = risk * np.arange(1, count + 1) / count

    def flagged(chunk: Chunk) -> FloatArray:
        return chunk.tp / scale.positive + chunk.fp / scale.negative  # type: ignore[no-any-return]

    def first_failures(chunk: Chunk) -> FloatArray:
        """For each sequence and each level that it might have, the rows flagged where a test first fails."""
        rows, errors = flagged(chunk), chunk.fp / scale.negative
        margin = rate - errors / rows
        chances = (margin <= 0).astype(float)
        unclear = (margin > 0) & (2 * rows * margin**2 < 50)  # Hoeffding's bound puts the others below exp(-50)
        chances[unclear] = _chance_of_so_few(errors[unclear], chunk.tp[unclear] / scale.positive, rate)
        cuts = [*rows.searchsorted(starts), len(rows)]
        failures = np.full((count, count), np.inf)
        for sequence in np.diff(cuts).nonzero()[0]:
            cells = slice(cuts[sequence], cuts[sequence + 1])
            passed = np.maximum.accumulate(chances[cells]).searchsorted(levels, "right")
            failures[sequence] = np.append(rows[cells], np.inf)[passed]
        return failures

    ends, handed_on = [0.0], 0
    for failures in np.min(table.map(first_failures), axis=0):
        ends.append(failures[handed_on])
        handed_on = handed_on + 1 if ends[-1] == np.inf else 0

    def passes(chunk: Chunk) -> BoolArray:
        rows = flagged(chunk)
        return rows < np.take(ends, starts.searchsorted(rows, "right"))

    return passes
