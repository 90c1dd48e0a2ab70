"""Dealing rows into equally filled buckets of keys, each small enough to sort in the cache.

A sample gives the buckets' edges. To find a key's bucket without a search, the sampled range is cut into
equal zones and each zone into cells, the more the fuller it is. Edges move to the start of their cell
wherever that changes little, and only keys in a cell that keeps exact edges need a binary search. A score
that would fill a bucket gets one to itself, and that bucket is never sorted.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from rocpr.kernels.jit import choose, kernel, prefetch, step
from rocpr.kernels.keys import ONE, TOP_BIT, ZERO, Code, key_of, marked
from rocpr.results import Array

SAMPLES_PER_BUCKET = 16
_ZONES_PER_BUCKET = 16
_CELLS_PER_BUCKET = 16


class Plan(NamedTuple):
    edges: Array
    """The lowest key of each bucket."""
    zones: Array
    """For each zone, the shift and the offset that turn a key's distance from `lowest` into its cell."""
    cells: Array
    """For each cell, the first and the last bucket that its keys can fall in."""
    lowest: Any
    span: Any
    zone_shift: Any


def plan_buckets(sample: Array) -> Plan:
    """Choose buckets from sorted sample keys."""
    quantiles = sample[SAMPLES_PER_BUCKET::SAMPLES_PER_BUCKET]
    lowest, span = quantiles[0], quantiles[-1] - quantiles[0]
    zone_shift = uint64(min((int(span) // (_ZONES_PER_BUCKET * len(quantiles))).bit_length(), 63))
    crowding = np.bincount(((quantiles - lowest) >> zone_shift).astype(np.intp))
    cell_bits = np.minimum(np.frexp(crowding * _CELLS_PER_BUCKET)[1].astype(uint64), zone_shift)
    shifts, cell_counts = zone_shift - cell_bits, ONE << cell_bits
    offsets = cell_counts.cumsum() - cell_counts - (np.arange(len(crowding), dtype=uint64) << cell_bits)

    zone = np.arange(len(crowding)).repeat(cell_counts.astype(np.intp))
    distances = (np.arange(len(zone), dtype=uint64) - offsets[zone]) << shifts[zone]
    cell_starts = lowest + distances[distances <= span]

    rounded = cell_starts[cell_starts.searchsorted(quantiles, "right") - 1]
    passed_over = sample.searchsorted(quantiles) - sample.searchsorted(rounded)
    heavy = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    chosen = np.where(passed_over > SAMPLES_PER_BUCKET, quantiles, rounded)
    edges = np.unique(np.concatenate([[ZERO, TOP_BIT], chosen, heavy, heavy + ONE]))

    # The first and the last cell also take the keys outside the sampled range.
    first = np.append(0, edges.searchsorted(cell_starts[1:], "right") - 1)
    last = np.append(edges.searchsorted(cell_starts[1:]) - 1, len(edges) - 1)
    cells = np.stack([first, last], axis=1).astype(np.uint16).ravel()
    return Plan(edges, np.stack([shifts, offsets], axis=1).ravel(), cells, lowest, span, zone_shift)


@step
def _search(key: Any, edges: Array, first: Any, last: Any) -> Any:
    candidates = last - first + ONE
    while candidates > ONE:
        half = candidates >> ONE
        first = choose(edges[first + half] <= key, first + half, first)
        candidates -= half
    return first


@kernel
def assign(
    bits: Array,
    is_positive: Array,
    code: Code,
    edges: Array,
    zones: Array,
    cells: Array,
    lowest: Any,
    span: Any,
    zone_shift: Any,
    buckets: Array,
    sizes: Array,
) -> None:
    """Note each row's bucket, and count each bucket's negatives and positives in `sizes`."""
    for row in range(uint64(len(bits))):
        key = key_of(bits[row], code)
        distance = min(max(key, lowest) - lowest, span)
        zone = distance >> zone_shift << ONE
        cell = ((distance >> zones[zone]) + zones[zone + ONE]) << ONE
        bucket, last = uint64(cells[cell]), uint64(cells[cell + ONE])
        if bucket != last:
            bucket = _search(key, edges, bucket, last)
        buckets[row] = bucket
        sizes[marked(bucket, is_positive[row])] += 1


@kernel
def deal(bits: Array, is_positive: Array, code: Code, buckets: Array, cursors: Array, keys: Array) -> None:
    """Write each row's marked key at its bucket's cursor."""
    for row in range(uint64(len(bits))):
        place = cursors[buckets[row]]
        cursors[buckets[row]] = place + ONE
        prefetch(keys, place + uint64(12))  # hundreds of streams are more than the hardware follows
        keys[place] = marked(key_of(bits[row], code), is_positive[row])


@kernel
def deal_loads(loads: Array, is_positive: Array, buckets: Array, cursors: Array, dealt: Array, masses: Array) -> None:
    """Move each row's load to where `deal` puts its key, and add it to its bucket and class in `masses`."""
    for row in range(uint64(len(loads))):
        bucket = uint64(buckets[row])
        place = cursors[bucket]
        cursors[bucket] = place + ONE
        prefetch(dealt, place + uint64(12))
        dealt[place] = loads[row]
        masses[marked(bucket, is_positive[row])] += loads[row]


@kernel
def deal_in_two(bits: Array, is_positive: Array, code: Code, keys: Array, starts: Array) -> int:
    """For rows that fit in the cache as they are: one bucket for each top bit. Returns the positives."""
    front, back = ZERO, uint64(len(bits)) - ONE
    positives = 0
    for row in range(uint64(len(bits))):
        key = key_of(bits[row], code)
        keys[front] = keys[back] = marked(key, is_positive[row])
        front += ONE - (key >> uint64(63))
        back -= key >> uint64(63)
        positives += is_positive[row] != 0
    starts[0], starts[1], starts[2] = 0, front, len(bits)
    return positives
