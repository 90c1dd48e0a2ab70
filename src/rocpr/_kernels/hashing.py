"""Counting scores that take few values, such as ratings or rounded probabilities, without sorting them."""

import numpy as np
from numpy import uint16, uint64

from rocpr._base.types import Array
from rocpr._kernels.jit import kernel
from rocpr._kernels.keys import ONE, marked

MOST_VALUES = 1 << 14
_SLOT_BITS = 16
_LONGEST_PROBE = 64
_GOLDEN_RATIO = uint64(0x9E3779B97F4A7C15)


@kernel
def count_values(
    bits: Array, is_positive: Array, weights: Array | None, values: Array, masses: Array, squares: Array
) -> int:
    """List the distinct `values`, and add each row to `masses` at its value and class.

    Returns the number of values, or -1 as soon as they prove too many.
    """
    slots = np.zeros(1 << _SLOT_BITS, uint16)  # a value's index in `values`, plus one; zero when free
    found = 0
    for row in range(len(bits)):
        word = uint64(bits[row])
        slot = ((word ^ (word >> uint64(29))) * _GOLDEN_RATIO) >> uint64(64 - _SLOT_BITS)
        probes = 0
        while slots[slot] == 0 or values[uint64(slots[slot]) - ONE] != bits[row]:
            if found == len(values) or probes == _LONGEST_PROBE:
                return -1
            if slots[slot] == 0:
                values[found] = bits[row]
                found += 1
                slots[slot] = found
            else:
                slot = (slot + ONE) & uint64(len(slots) - 1)
                probes += 1
        cell = marked(uint64(slots[slot]) - ONE, is_positive[row])
        if weights is None:
            masses[cell] += 1.0
        else:
            masses[cell] += weights[row]
            squares[cell] += weights[row] * weights[row]
    return found
