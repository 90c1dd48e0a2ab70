"""What down-sampling the negatives does to an area under the precision-recall curve.

When one sampled negative stands for twenty, the best-scored positives often have no sampled negative above them
although the population has several. The area then comes out too high, and its variance shows nothing amiss: in the
coverage study, uncorrected 95% intervals held the truth as seldom as 60% of the time. So intervals and tests also
allow for a fraction of one more sampled negative, scored above every row. The fractions are set by that study.
"""

from collections.abc import Callable

import numpy as np

from rocpr._base.types import Numbers, PerClass
from rocpr._inference.variance import kish_sizes
from rocpr._kernels.plain import Cells
from rocpr._metrics.registry import Metric
from rocpr._table.counts import Chunk, ChunkOffsets, Result, Table

IN_INTERVALS = 0.5
IN_DIFFERENCES = 0.1
"""What each model then falls by is added to a difference's standard error, as an independent part."""


class _WithNegativeOnTop(Table):
    def __init__(self, table: Table, mass: Numbers) -> None:
        self.table, self.mass, self.weighting, self.totals = table, mass, table.weighting, table.totals

    def map(self, work: Callable[[Chunk], Result]) -> list[Result]:
        mass = self.mass

        def lowered(chunk: Chunk) -> Result:
            above = PerClass(chunk.above.positive, chunk.above.negative + mass)
            place = ChunkOffsets(chunk.number, above, chunk.from_here, chunk.below, chunk.totals)
            return work(Chunk(Cells(chunk.scores, chunk.sums), place, chunk.weighting))

        return self.table.map(lowered)


def downsampling_bias(table: Table, metric: Metric, fraction: float) -> Numbers:
    """How far the figure falls with that negative: zero unless negatives weigh more than positives."""
    if metric.kind != "precision":
        return 0.0
    positive, negative = (mass / size for mass, size in zip(table.totals, kish_sizes(table), strict=True))
    excess = negative - positive / table.weighting.negative_factor(table.totals)
    if not np.any(excess > 1e-9 * negative):
        return 0.0
    lowered = metric.value(_WithNegativeOnTop(table.condensed(), fraction * np.maximum(excess, 0)))
    return np.maximum(metric.value(table) - lowered, 0)


def lowered(low: Numbers, value: Numbers, table: Table, metric: Metric) -> Numbers:
    """An interval's low end, cut in the proportion that the figure would be."""
    return low * (1 - downsampling_bias(table, metric, IN_INTERVALS) / np.maximum(np.abs(value), 1e-300))
