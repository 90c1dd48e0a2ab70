"""Where positives are rare, only they need sorting: each negative is just counted against them.

The positives' distinct keys are numbered from 1 in `edges`, between a lowest and a highest key that stand guard.
Cell `2k` of the result is the tie with key `k`, and cell `2k + 1` the gap after it.
"""

import numpy as np
from numpy import uint32, uint64

from rocpr._base.types import Array
from rocpr._kernels.grid import BLOCK, KeyGrid, cell_at, distance_of, last_not_above, read_block
from rocpr._kernels.jit import choose, kernel, prefetch
from rocpr._kernels.keys import ONE, ZERO, Code, key_of

_CELLS_PER_POSITIVE = 2


def grid_over(keys: Array) -> KeyGrid:
    """A grid over the positives' keys, less the outermost if those would squeeze the rest into a few zones."""
    inner = keys[len(keys) // 500 : len(keys) - len(keys) // 500]
    has_outliers = int(keys[-1] - keys[0]) > 256 * int(inner[-1] - inner[0])
    return KeyGrid.over(inner if has_outliers else keys, _CELLS_PER_POSITIVE)


@kernel
def list_edges(bits: Array, code: Code, edges: Array) -> None:
    edges[0], edges[-2], edges[-1] = ZERO, ~ZERO, ~ZERO
    for i in range(len(bits)):
        edges[i + 1] = key_of(bits[i], code)


@kernel
def count_earlier(keys: Array, zones: Array, extent: Array, earlier: Array) -> None:
    """For each cell of the grid, how many of the sorted `keys` lie in earlier ones."""
    for key in keys:
        earlier[cell_at(distance_of(key, extent[0], extent[1]), zones, extent[2]) + ONE] += uint32(1)
    total = uint32(0)
    for cell in range(uint64(len(earlier))):
        earlier[cell] = total = total + earlier[cell]


@kernel
def count_negatives(
    bits: Array,
    is_positive: Array,
    weights: Array | None,
    code: Code,
    edges: Array,
    zones: Array,
    extent: Array,
    earlier: Array,
    masses: Array,
) -> None:
    """Add each negative to its cell of `masses`, and each positive to the spare cell at its end."""
    keys, distances = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64)
    cells, targets = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64)
    zone_shift, spare = extent[2], uint64(len(masses) - 1)
    for start in range(0, len(bits), BLOCK):
        block = bits[start : start + BLOCK]
        read_block(block, code, extent, keys, distances)
        # A loop for each look-up, so that many rows' cache misses overlap.
        for i in range(uint64(len(block))):
            cells[i] = cell_at(distances[i], zones, zone_shift)
            targets[i] = earlier[cells[i]]
            prefetch(bits, uint64(start + BLOCK) + i)
        for i in range(uint64(len(block))):
            targets[i] += uint64(edges[targets[i] + ONE] <= keys[i])
        for i in range(uint64(len(block))):
            key, passed, row = keys[i], targets[i], uint64(start) + i
            if edges[passed + ONE] <= key:
                last = uint64(earlier[cells[i] + ONE])
                passed = last_not_above(key, edges, min(passed, last), last)
            targets[i] = choose(is_positive[row] != 0, spare, (passed << ONE) + uint64(edges[passed] != key))
        for i in range(uint64(len(block))):
            masses[targets[i]] += 1 if weights is None else weights[uint64(start) + i]
