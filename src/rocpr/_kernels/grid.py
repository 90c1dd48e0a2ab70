"""Finding roughly where a key lies among sorted keys, without a search.

The keys' range is cut into equal zones, and each zone into cells: the more, the more keys it holds. Two shifts
and one look-up then give any key's cell. Keys outside the range count as in the first or the last.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from rocpr._base.types import Array
from rocpr._kernels.jit import choose, kernel, step
from rocpr._kernels.keys import ONE, ZERO, Code, key_of

BLOCK = 512
_FEW_ZONES, _MANY_ZONES, _WIDE = 256, 4096, 1 << 60
"""Few stay in the fastest cache. Floats of both signs are more than `_WIDE` apart, and leave most zones empty."""


class KeyGrid(NamedTuple):
    zones: Array
    """For each zone, the shift and the offset that turn a key's distance from the lowest into its cell."""
    extent: Array
    """The lowest key, the distance to the highest, the shift that gives a distance's zone, and the number of cells."""

    @classmethod
    def over(cls, keys: Array, cells_per_key: int) -> "KeyGrid":
        zones = _MANY_ZONES if keys[-1] - keys[0] > _WIDE else _FEW_ZONES
        grid = cls(np.zeros(2 * min(zones, 16 * len(keys)), uint64), np.empty(4, uint64))
        _lay_out(keys, cells_per_key, *grid)
        return grid

    def cell_starts(self) -> Array:
        """The lowest key of each cell."""
        lowest, span, zone_shift, _ = self.extent
        shifts, offsets = self.zones.reshape(-1, 2)[: (span >> zone_shift) + ONE].T
        zone = np.arange(len(shifts)).repeat((ONE << (zone_shift - shifts)).astype(np.intp))
        distances = (np.arange(len(zone), dtype=uint64) - offsets[zone]) << shifts[zone]
        return lowest + distances[distances <= span]  # type: ignore[no-any-return]


@kernel
def _lay_out(keys: Array, cells_per_key: int, zones: Array, extent: Array) -> None:
    lowest, span, zone_shift, cells = keys[0], keys[-1] - keys[0], ZERO, ZERO
    while span >> zone_shift >= uint64(len(zones) // 2):
        zone_shift += ONE
    for key in keys:
        zones[(key - lowest) >> zone_shift << ONE] += uint64(cells_per_key)
    for zone in range((span >> zone_shift) + ONE):
        cell_bits = ZERO
        while cell_bits < zone_shift and ONE << cell_bits < zones[zone << ONE]:
            cell_bits += ONE
        zones[zone << ONE], zones[(zone << ONE) + ONE] = zone_shift - cell_bits, cells - (zone << cell_bits)
        cells += ONE << cell_bits
    extent[0], extent[1], extent[2], extent[3] = lowest, span, zone_shift, cells


@step
def distance_of(key: uint64, lowest: uint64, span: uint64) -> uint64:
    return min(max(key, lowest) - lowest, span)


@step
def cell_at(distance: uint64, zones: Array, zone_shift: uint64) -> uint64:
    zone = distance >> zone_shift << ONE
    return uint64((distance >> zones[zone]) + zones[zone + ONE])


@step
def read_block(bits: Array, code: Code, extent: Array, keys: Array, distances: Array) -> None:
    """Up to `BLOCK` rows' keys and distances. Apart from the look-ups, this loop runs on vector registers."""
    lowest, span = extent[0], extent[1]
    for i in range(uint64(len(bits))):
        keys[i] = key = key_of(bits[i], code)
        distances[i] = distance_of(key, lowest, span)


@step
def last_not_above(key: uint64, edges: Array, first: uint64, last: uint64) -> uint64:
    """The last of `edges[first]` to `edges[last]` that is at most `key`, given that the first is."""
    candidates = last - first + ONE
    while candidates > ONE:
        half = candidates >> ONE
        first = choose(edges[first + half] <= key, first + half, first)
        candidates -= half
    return first
