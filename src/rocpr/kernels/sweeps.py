"""Sorting a run of buckets and reading each while it is still in the cache.

Bucket `b` is `keys[starts[b]:starts[b + 1]]`, and holds the keys from `edges[b]` to before `edges[b + 1]`.
Where a tie ends is never a branch: each row writes its sums, and only the last of a tie moves on.
"""

from typing import Any

import numpy as np
from numpy import float64, int64, uint64

from rocpr.kernels import terms
from rocpr.kernels.jit import choose, kernel, part, step
from rocpr.kernels.keys import ONE, TOP_BIT, ZERO, Code, bits_of
from rocpr.kernels.sorting import make_space, sort_bucket
from rocpr.results import Array

lost_pairs = step(terms.lost_pairs)
found_precision = step(terms.found_precision)
fixed_point_unit = step(terms.fixed_point_unit)


@step
def _needs_sorting(edges: Array, bucket: int) -> bool:
    return bool(edges[bucket + 1] - edges[bucket] != ONE)


@step
def _space_for(starts: Array, edges: Array) -> tuple[Array, Array, Array, Array]:
    largest = 0
    for bucket in range(len(starts) - 1):
        if _needs_sorting(edges, bucket):
            largest = max(largest, starts[bucket + 1] - starts[bucket])
    return make_space(largest)


@step
def _ends_tie(keys: Array, i: Any) -> bool:
    return bool(i + ONE == uint64(len(keys)) or keys[i] ^ keys[i + ONE] > ONE)


@step
def _if_positive(weight: Any, key: Any) -> Any:
    return weight * int64(key & ONE)


@step
def _accumulate(keys: Array, weights: Array | None, tp: Array, fp: Array) -> Any:
    """Continue the running masses from `tp[0]` and `fp[0]`, one entry for each distinct score."""
    cell, positives = ONE, int64(0)
    tp_so_far, fp_so_far = tp[0], fp[0]
    for i in range(uint64(len(keys))):
        if weights is None:
            positives += int64(keys[i] & ONE)
            tp[cell], fp[cell] = tp_so_far + positives, fp_so_far + (int64(i) + 1 - positives)
        else:
            if_positive = _if_positive(weights[i], keys[i])
            tp_so_far += if_positive
            fp_so_far += weights[i] - if_positive
            tp[cell], fp[cell] = tp_so_far, fp_so_far
        cell += uint64(_ends_tie(keys, i))
    return cell - ONE


@step
def _add_terms(
    tp: Array, fp: Array, cells: Any, totals: tuple[float, float], sums: tuple[Any, Any, Any]
) -> tuple[int, int, int]:
    pair_unit, positive_unit = fixed_point_unit(totals[0] * totals[1]), fixed_point_unit(totals[0])
    lost, found, positives = sums
    for before in range(cells):
        cell = before + ONE
        positive, negative = tp[cell] - tp[before], fp[cell] - fp[before]
        lost += int64(np.rint(lost_pairs(positive, negative, fp[cell]) * pair_unit))
        found += int64(np.rint(found_precision(positive, tp[cell], fp[cell]) * positive_unit))
        positives += int64(np.rint(positive * positive_unit))
    return lost, found, positives


@kernel
def fold_buckets(
    keys: Array,
    weights: Array | None,
    starts: Array,
    edges: Array,
    above: tuple[float, float],
    totals: tuple[float, float],
) -> tuple[int, int, int]:
    """Add up the terms of both areas. `above` holds the two classes' masses in earlier buckets."""
    spread, spread_weights, slots, crowds = _space_for(starts, edges)
    tp, fp = spread.view(float64), slots.view(float64)
    sums = 0, 0, 0
    for bucket in range(len(starts) - 1):
        rows = slice(starts[bucket], starts[bucket + 1])
        if rows.start == rows.stop:
            continue
        bucket_weights = part(weights, rows)
        if _needs_sorting(edges, bucket):
            sort_bucket(keys[rows], bucket_weights, spread, spread_weights, slots, crowds)
        tp[0], fp[0] = above
        cells = _accumulate(keys[rows], bucket_weights, tp, fp)
        above = tp[cells], fp[cells]
        sums = _add_terms(tp, fp, cells, totals, sums)
    return sums


@kernel
def fold_cells(positive: Array, negative: Array) -> tuple[int, int, int, float, float]:
    """What `fold_buckets` gives, and the two classes' masses, from the masses at each score."""
    tp, fp = np.empty(len(positive) + 1), np.empty(len(positive) + 1)
    tp[0] = fp[0] = tp_so_far = fp_so_far = 0.0
    for cell in range(len(positive)):
        tp[cell + 1] = tp_so_far = tp_so_far + positive[cell]
        fp[cell + 1] = fp_so_far = fp_so_far + negative[cell]
    lost, found, positives = _add_terms(tp, fp, uint64(len(positive)), (tp_so_far, fp_so_far), (0, 0, 0))
    return lost, found, positives, tp_so_far, fp_so_far


@kernel
def tabulate_buckets(keys: Array, loads: Array | None, starts: Array, edges: Array, code: Code, columns: Array) -> int:
    """Write a cell for each distinct score, from `starts[0]` on, and return where the cells end.

    The scores' bits overwrite `keys`. The two rows of `columns` take each class's mass. With four rows, the
    loads are weights, and the last two rows take the sums of their squares.
    """
    spread, spread_loads, slots, crowds = _space_for(starts, edges)
    cell = uint64(starts[0])
    for bucket in range(len(starts) - 1):
        rows = slice(starts[bucket], starts[bucket + 1])
        if rows.start == rows.stop:
            continue
        bucket_keys, top_bit = keys[rows], edges[bucket] & TOP_BIT
        bucket_loads = part(loads, rows)
        if _needs_sorting(edges, bucket):
            sort_bucket(bucket_keys, bucket_loads, spread, spread_loads, slots, crowds)
        if loads is not None and len(columns) == 4:
            _sum_weights(bucket_keys, loads[rows], columns, cell)
        else:
            _count_rows(bucket_keys, columns[0], columns[1], cell)
        found = _distinct_keys(bucket_keys, spread)
        for i in range(found):
            keys[cell + i] = bits_of(spread[i] >> ONE | top_bit, code)
        cell += found
    return int(cell)


@step
def _distinct_keys(keys: Array, distinct: Array) -> Any:
    found = ZERO
    for i in range(uint64(len(keys))):
        distinct[found] = keys[i]
        found += uint64(_ends_tie(keys, i))
    return found


@step
def _count_rows(keys: Array, positives: Array, negatives: Array, cell: Any) -> None:
    positive = negative = ZERO
    for i in range(uint64(len(keys))):
        positive += keys[i] & ONE
        negative += ~keys[i] & ONE
        positives[cell], negatives[cell] = int64(positive), int64(negative)
        ends = _ends_tie(keys, i)
        cell += uint64(ends)
        positive, negative = choose(ends, ZERO, positive), choose(ends, ZERO, negative)


@step
def _sum_weights(keys: Array, weights: Array, columns: Array, cell: Any) -> None:
    positive = negative = positive_squares = negative_squares = 0.0
    for i in range(uint64(len(keys))):
        if_positive = _if_positive(weights[i], keys[i])
        if_negative = weights[i] - if_positive
        columns[0, cell] = positive = positive + if_positive
        columns[1, cell] = negative = negative + if_negative
        columns[2, cell] = positive_squares = positive_squares + if_positive * if_positive
        columns[3, cell] = negative_squares = negative_squares + if_negative * if_negative
        if _ends_tie(keys, i):
            cell += ONE
            positive = negative = positive_squares = negative_squares = 0.0
