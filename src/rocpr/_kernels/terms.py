"""What one distinct score adds to each headline area.

NumPy applies these to arrays and Numba compiles them for single numbers, so each formula stands once.
Terms are added in fixed point. Whole numbers add alike in any order, so an area has the same last digit
however its rows were split among threads, batches or machines.
"""

from typing import TypeVar

import numpy as np

from rocpr._base.types import FloatArray

Mass = TypeVar("Mass", float, FloatArray)


def lost_pairs(positive: Mass, negative: Mass, fp: Mass) -> Mass:
    """Pairs in which a negative outranks a positive at this score. A tie counts a half."""
    return positive * (fp - 0.5 * negative)


def found_precision(positive: Mass, tp: Mass, fp: Mass) -> Mass:
    """The positives at this score, times the precision once they are flagged."""
    return positive * (tp / (tp + fp + 1e-305))  # far below any mass; it only keeps 0/0 out


def fixed_point_unit(largest_sum: float | FloatArray) -> float | FloatArray:
    """The largest power of two that terms can be multiplied by, and still add up within 63 bits."""
    unit: float | FloatArray = 2.0 ** (61 - np.ceil(np.log2(largest_sum)))
    return unit
