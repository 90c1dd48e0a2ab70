"""Tests against no skill: what scores that are unrelated to the labels would give."""

import math

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.types import FloatArray, Masses, PerClass, SkillTest
from rocpr._inference import variance
from rocpr._inference.bootstrap import in_batches
from rocpr._inference.variance import ScoredSample, critical_value, upper_tail
from rocpr._inputs.masses import check_share
from rocpr._kernels.plain import Cells
from rocpr._metrics import influence
from rocpr._metrics.registry import AVERAGE_PRECISION, HEADLINES, Metric
from rocpr._table.counts import CountTable, Weighting

MOST_SHUFFLED = 20_000
"""With more positives than this, average precision is close to normal, and shuffling would be slow."""


def against_chance(sample: ScoredSample, metric: Metric, level: float, resamples: int, seed: int) -> SkillTest:
    """ROC AUC by the Mann-Whitney test with ties; average precision by shuffling the labels.

    Weights and clusters act through the number of independent rows that each class is worth.
    """
    if metric not in HEADLINES:
        raise InputError(f"the test against no skill is for roc_auc and average_precision, not {metric.name}.")
    level = check_share(level, "level", 0.95)
    table = sample.table.in_memory("the test against no skill")
    if sample.is_clustered:
        sample.require_enough()
    sizes = np.array(variance.kish_sizes(table), float)
    shares = (
        table.cells.sums[0] * (sizes[0] / table.totals.positive)
        + table.cells.sums[1] * (sizes[1] / table.totals.negative)
    ) / sizes.sum()
    prevalence = min(max(float(table.prevalence), 1e-300), 1 - 1e-15)
    effect = _design_effect(sample, _unskilled(table, shares, sizes, prevalence))
    sizes = np.maximum(sizes / effect, 1)
    value = float(metric.value(table))
    no_skill = metric.no_skill_value(table)

    if metric.kind == "precision" and sizes[0] <= MOST_SHUFFLED:
        draws = _shuffled(shares, PerClass(round(sizes[0]), round(sizes[1])), prevalence, resamples, seed)
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2]).tolist()
        pvalue = (1 + int(np.count_nonzero(draws >= value * (1 - 1e-12)))) / (1 + resamples)
        return SkillTest(value, no_skill, low, high, level, pvalue, "permutation")

    null = _unskilled(table, shares, sizes, prevalence)
    assert metric.influence is not None
    parts = np.array(variance.class_variances(null, metric.influence(null)))
    # Undo each class's n / (n - 1), and apply that of the pooled rows.
    se = math.sqrt((parts * np.maximum(sizes - 1, 1) / sizes).sum() * sizes.sum() / (sizes.sum() - 1))
    reach = critical_value(level, sample.degrees_of_freedom) * se
    pvalue = upper_tail((value - no_skill) / se, sample.degrees_of_freedom) if se > 0 else 1.0
    method = "mann-whitney" if metric.kind == "concordance" else "normal"
    return SkillTest(value, no_skill, max(no_skill - reach, 0.0), min(no_skill + reach, 1.0), level, pvalue, method)


def _unskilled(table: CountTable, shares: FloatArray, sizes: FloatArray, prevalence: float) -> CountTable:
    """The table in which both classes have the scores of the two together."""
    return CountTable(
        Cells(table.cells.scores, np.outer(sizes, shares)), Weighting(PerClass(*sizes), prevalence=prevalence)
    )


def _design_effect(sample: ScoredSample, null: CountTable) -> float:
    """How many times clusters widen the variance of ROC AUC when there is no skill."""
    if sample.rows is None or sample.rows.cluster is None:
        return 1.0
    rows, masses = sample.rows, sample.rows.masses()
    rank = null.columns(influence.of_roc_auc(null), 2)[0] * null.totals.positive + 0.5
    each = rank[sample.ranks] * np.where(
        rows.is_positive, 1 / sample.table.totals.positive, -1 / sample.table.totals.negative
    )
    each *= 1 if masses is None else masses
    apart = (each * each / (1 if rows.counts is None else rows.counts)).sum()
    assert rows.cluster is not None
    return float((np.bincount(rows.cluster, each) ** 2).sum() / apart) or 1.0 if apart > 0 else 1.0


def _shuffled(shares: FloatArray, sizes: Masses, prevalence: float, resamples: int, seed: int) -> FloatArray:
    """Average precision with the positives put at random places in the order. Costs nothing for each negative."""
    positives, rows = sizes[0], sum(sizes)
    tie_ends = np.rint(shares.cumsum() * rows).astype(np.int64)
    tie_ends[-1] = rows

    def draw(generator: np.random.Generator, count: int) -> FloatArray:
        places = np.sort([generator.choice(rows, positives, replace=False, shuffle=False) for _ in range(count)])
        flagged = tie_ends[tie_ends.searchsorted(places, "right")]
        is_last_of_tie = np.diff(flagged, append=rows + 1) > 0
        found = np.maximum.accumulate(is_last_of_tie * np.arange(1, positives + 1), axis=1)
        wrongly = np.maximum.accumulate(is_last_of_tie * (flagged - found), axis=1)
        sums = np.diff([found, wrongly], prepend=0).astype(float)
        sums = np.concatenate([sums, [np.zeros((count, 1)), sizes[1] - wrongly[:, -1:]]], axis=2)
        batch = CountTable(
            Cells(np.arange(positives + 1), sums.transpose(0, 2, 1)), Weighting(sizes, prevalence=prevalence)
        )
        return np.asarray(AVERAGE_PRECISION.value(batch))

    return in_batches(draw, resamples, seed, positives)
