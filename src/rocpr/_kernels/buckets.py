"""Dealing rows into equally filled buckets of keys, each small enough to sort in the cache.

A sample gives the buckets' edges, and a `KeyGrid` over them finds a key's bucket. Edges move to the start of their
cell wherever that changes little, so only keys in a cell that keeps exact edges need a binary search. A score
that would fill a bucket gets one to itself, and that bucket is never sorted.

Each chunk of rows is dealt within its own region of memory, so the rows are read once and scattered in the cache.
A bucket is then a piece of every chunk: `keys[starts[chunk, bucket]:starts[chunk, bucket + 1]]`.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint16, uint32, uint64

from rocpr._base.types import Array
from rocpr._kernels.grid import BLOCK, KeyGrid, cell_at, last_not_above, read_block
from rocpr._kernels.jit import kernel, part, prefetch, step
from rocpr._kernels.keys import ONE, TOP_BIT, ZERO, Code, key_of, marked

SAMPLES_PER_BUCKET = 16
_CELLS_PER_BUCKET = 8
_PIECES_AHEAD, _KEYS_A_LINE = 3, 8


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
    grid = KeyGrid.over(quantiles, _CELLS_PER_BUCKET)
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


@step
def _find_buckets(keys: Array, distances: Array, plan: Plan, buckets: Array, upcoming: Array) -> None:
    edges, zones, extent, cells = plan
    zone_shift = extent[2]
    for i in range(uint64(len(buckets))):
        cell = cell_at(distances[i], zones, zone_shift) << ONE
        bucket, last = uint64(cells[cell]), uint64(cells[cell + ONE])
        if bucket != last:
            bucket = last_not_above(keys[i], edges, bucket, last)
        buckets[i] = bucket
        prefetch(upcoming, i)


@kernel
def deal(
    bits: Array,
    is_positive: Array,
    loads: Array | None,
    code: Code,
    edges: Array,
    zones: Array,
    extent: Array,
    cells: Array,
    keys: Array,
    dealt: Array | None,
    starts: Array,
    masses: Array,
) -> None:
    """Deal the chunks that begin at `starts[:, 0]` and end at `starts[:, -1]`, and fill in the other columns.

    Marked keys go to `keys` and loads to `dealt`. Each bucket's negative and positive mass is added to `masses`.
    """
    longest = starts[0, -1] - starts[0, 0]
    marked_keys, buckets = np.empty(longest, uint64), np.empty(longest, uint16)
    block_keys, distances = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64)
    sizes, cursors = np.empty(2 * len(edges), uint32), np.empty(len(edges), uint64)
    for own in starts:
        first, count = own[0], own[-1] - own[0]
        sizes[:] = 0
        for start in range(0, count, BLOCK):
            stop = min(start + BLOCK, count)
            marks, found = is_positive[first + start : first + stop], buckets[start:stop]
            read_block(bits[first + start : first + stop], code, extent, block_keys, distances)
            _find_buckets(block_keys, distances, Plan(edges, zones, extent, cells), found, bits[first + stop :])
            for i in range(uint64(stop - start)):
                marked_keys[uint64(start) + i] = marked(block_keys[i], marks[i])
            for i in range(uint64(stop - start)):
                sizes[marked(uint64(found[i]), marks[i])] += uint32(1)
            for row in range(first + start, first + stop, _KEYS_A_LINE):
                prefetch(keys, row)
        for bucket in range(len(edges)):
            cursors[bucket] = own[bucket]
            own[bucket + 1] = own[bucket] + sizes[2 * bucket] + sizes[2 * bucket + 1]
        for i in range(uint64(count)):
            target = uint64(buckets[i])
            position = cursors[target]
            cursors[target], keys[position] = position + ONE, marked_keys[i]
            if loads is not None and dealt is not None:
                dealt[position] = load = loads[uint64(first) + i]
                masses[marked(target, marked_keys[i] & ONE)] += load
        if loads is None:
            for side in range(len(sizes)):
                masses[side] += sizes[side]


@kernel
def deal_in_two(
    bits: Array,
    is_positive: Array,
    loads: Array | None,
    code: Code,
    within: Array,
    keys: Array,
    dealt: Array | None,
    starts: Array,
) -> tuple[float, float]:
    """For rows that fit in the cache as they are: one bucket for each top bit. Returns each class's mass.

    Only the keys from `within[0]` to `within[1]` are dealt. Others are written too, but their position is not kept,
    so `keys` and `dealt` need one to spare.
    """
    block, is_picked = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64)
    lowest, span, position, wanted = within[0], within[1] - within[0], ZERO, ZERO
    starts[0, 0] = 0
    for bucket in range(uint64(2)):
        for start in range(ZERO, uint64(len(bits)) if bucket == 0 or position < wanted else ZERO, uint64(BLOCK)):
            count, picked = min(uint64(BLOCK), uint64(len(bits)) - start), ZERO
            for i in range(count):
                key = key_of(bits[start + i], code)
                is_wanted = uint64(key - lowest <= span)
                block[i] = marked(key, is_positive[start + i])
                is_picked[i] = is_wanted & uint64(key >> uint64(63) == bucket)
                wanted, picked = wanted + is_wanted, picked + is_picked[i]
            if picked == count and loads is None:
                for i in range(count):
                    keys[position + i] = block[i]
                position += count
            elif picked:
                for i in range(count):
                    keys[position] = block[i]
                    if loads is not None and dealt is not None:
                        dealt[position] = loads[start + i]
                    position += is_picked[i]
        starts[0, bucket + ONE] = position
    return masses_of(keys[:position], part(dealt, slice(0, int64(position))))


@step
def masses_of(keys: Array, weights: Array | None) -> tuple[float, float]:
    """The positive and the negative mass of marked keys."""
    if weights is None:
        positives = int64(0)
        for i in range(uint64(len(keys))):
            positives += int64(keys[i] & ONE)
        return float(positives), float(len(keys) - positives)
    positive = negative = 0.0
    for i in range(uint64(len(keys))):
        if_positive = weights[i] * int64(keys[i] & ONE)
        positive, negative = positive + if_positive, negative + (weights[i] - if_positive)
    return positive, negative


@step
def gather(keys: Array, loads: Array | None, starts: Array, bucket: int, into: Array, into_loads: Array | None) -> int:
    """Copy a bucket's pieces, one from each chunk, and return how many rows they hold."""
    count = ZERO
    for chunk in range(len(starts)):
        later = chunk + _PIECES_AHEAD
        if later < len(starts):
            for position in range(starts[later, bucket], starts[later, bucket + 1], _KEYS_A_LINE):
                prefetch(keys, position)
        start = uint64(starts[chunk, bucket])
        size = uint64(starts[chunk, bucket + 1]) - start
        for i in range(size):
            into[count + i] = keys[start + i]
        if loads is not None and into_loads is not None:
            for i in range(size):
                into_loads[count + i] = loads[start + i]
        count += size
    return int(count)
