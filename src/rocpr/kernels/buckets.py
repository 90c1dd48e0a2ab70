"""Dealing rows into equally filled buckets of keys, each small enough to sort in the cache.

A sample gives the buckets' edges, and a `Grid` over them finds a key's bucket. Edges move to the start of their
cell wherever that changes little, so only keys in a cell that keeps exact edges need a binary search. A score
that would fill a bucket gets one to itself, and that bucket is never sorted.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from rocpr.kernels.grid import BLOCK, Grid, cell_at, last_not_above, read_block
from rocpr.kernels.jit import kernel, prefetch
from rocpr.kernels.keys import ONE, TOP_BIT, ZERO, Code, key_of, marked
from rocpr.results import Array

SAMPLES_PER_BUCKET = 16
_CELLS_PER_BUCKET = 16


class Plan(NamedTuple):
    edges: Array
    """The lowest key of each bucket."""
    zones: Array
    extent: Array
    cells: Array
    """For each cell of the grid, the first and the last bucket that its keys can fall in."""


def plan_buckets(sample: Array) -> Plan:
    """Choose buckets from sorted sample keys."""
    quantiles = sample[SAMPLES_PER_BUCKET::SAMPLES_PER_BUCKET].copy()
    grid = Grid.over(quantiles, _CELLS_PER_BUCKET)
    cell_starts = grid.cell_starts()
    rounded = cell_starts[cell_starts.searchsorted(quantiles, "right") - 1]
    passed_over = sample.searchsorted(quantiles) - sample.searchsorted(rounded)
    heavy = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    chosen = np.where(passed_over > SAMPLES_PER_BUCKET, quantiles, rounded)
    edges = np.sort(np.concatenate([[ZERO, TOP_BIT], chosen, heavy, heavy + ONE]))
    edges = edges[np.append(True, edges[1:] != edges[:-1])]

    # The first and the last cell also take the keys outside the sampled range.
    first = np.append(0, edges.searchsorted(cell_starts[1:], "right") - 1)
    last = np.append(edges.searchsorted(cell_starts[1:]) - 1, len(edges) - 1)
    return Plan(edges, *grid, np.stack([first, last], axis=1).astype(np.uint16).ravel())


@kernel
def assign(
    bits: Array,
    is_positive: Array,
    code: Code,
    edges: Array,
    zones: Array,
    extent: Array,
    cells: Array,
    buckets: Array,
    sizes: Array,
) -> None:
    """Note each row's bucket, and count each bucket's negatives and positives in `sizes`."""
    keys, distances, zone_shift = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64), extent[2]
    for start in range(0, len(bits), BLOCK):
        block = bits[start : start + BLOCK]
        read_block(block, code, extent, keys, distances)
        for i in range(uint64(len(block))):
            cell = cell_at(distances[i], zones, zone_shift) << ONE
            bucket, last = uint64(cells[cell]), uint64(cells[cell + ONE])
            if bucket != last:
                bucket = last_not_above(keys[i], edges, bucket, last)
            buckets[uint64(start) + i] = bucket
        for row in range(uint64(start), uint64(start + len(block))):
            sizes[marked(uint64(buckets[row]), is_positive[row])] += 1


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
def deal_in_two(
    bits: Array, is_positive: Array, loads: Array | None, code: Code, keys: Array, dealt: Array | None, starts: Array
) -> tuple[float, float]:
    """For rows that fit in the cache as they are: one bucket for each top bit. Returns each class's mass."""
    count, positives, later = uint64(len(bits)), ZERO, ZERO
    for row in range(count):
        key = key_of(bits[row], code)
        keys[row] = marked(key, is_positive[row])
        positives += uint64(is_positive[row] != 0)
        later += key >> uint64(63)
    starts[0], starts[1], starts[2] = 0, count - later, count
    positive, negative = float(positives), float(count - positives)
    if loads is not None and dealt is not None:
        positive = negative = 0.0
        for row in range(count):
            dealt[row] = loads[row]
            if_positive = loads[row] * int64(keys[row] & ONE)
            positive, negative = positive + if_positive, negative + (loads[row] - if_positive)
    if ZERO < later < count:  # the scores have both signs, so fill from both ends instead
        front, back = ZERO, count - ONE
        for row in range(count):
            key = key_of(bits[row], code)
            keys[front] = keys[back] = marked(key, is_positive[row])
            if loads is not None and dealt is not None:
                dealt[front] = dealt[back] = loads[row]
            front += ONE - (key >> uint64(63))
            back -= key >> uint64(63)
    return positive, negative
