"""Sorting a run of buckets, and reading the areas or the cells off them.

Bucket `b` holds the keys from `edges[b]` to before `edges[b + 1]`, in the pieces that `buckets.deal` left.
Where a tie ends is never a branch: each row writes its sums, and only the last of a tie moves on.
"""

import numpy as np
from numpy import float64, int64, uint32, uint64

from rocpr._base.types import Array
from rocpr._kernels import terms
from rocpr._kernels.buckets import gather, masses_of
from rocpr._kernels.jit import choose, empty_like, kernel, part, step
from rocpr._kernels.keys import ONE, TOP_BIT, ZERO, Code, bits_of
from rocpr._kernels.plain import Masses, Sums
from rocpr._kernels.sorting import make_space, sort_bucket

lost_pairs = step(terms.lost_pairs)
found_precision = step(terms.found_precision)
fixed_point_unit = step(terms.fixed_point_unit)

_ONE_NEGATIVE = uint64(1 << 32)


@step
def _is_one_score(edges: Array, bucket: int) -> bool:
    return bool(edges[bucket + 1] - edges[bucket] == ONE)


@step
def _largest_to_sort(starts: Array, edges: Array, first: int, stop: int) -> int:
    largest = 0
    for bucket in range(first, stop):
        size = 0
        for chunk in range(0 if _is_one_score(edges, bucket) else len(starts)):
            size += starts[chunk, bucket + 1] - starts[chunk, bucket]
        largest = max(largest, size)
    return largest


@step
def _differ(key: uint64, other: uint64) -> bool:
    return bool(key ^ other > ONE)


@step
def _ends_tie(keys: Array, i: int) -> bool:
    last = uint64(len(keys)) - ONE  # with a branch here, Numba would count references to `keys` for each row
    return bool((i == last) | _differ(keys[i], keys[min(i + ONE, last)]))


@step
def _if_positive(weight: float64, key: uint64) -> float64:
    return weight * int64(key & ONE)


@step
def _count_down(keys: Array, running: Array) -> uint64:
    """Each distinct score's true and false positives, as the halves of a word, after a zero. Returns how many."""
    running[0] = both = ZERO
    cell, last = ONE, uint64(len(keys)) - ONE
    for i in range(last):
        running[cell] = both = both + choose(keys[i] & ONE == ONE, ONE, _ONE_NEGATIVE)
        cell += uint64(_differ(keys[i], keys[i + ONE]))
    running[cell] = both + choose(keys[last] & ONE == ONE, ONE, _ONE_NEGATIVE)
    return cell


@step
def _weigh_down(keys: Array, weights: Array, running: Array) -> uint64:
    """As `_count_down`, by weight, with two floats for each score."""
    running[0] = running[1] = tp = fp = 0.0
    cell = ONE
    for i in range(uint64(len(keys))):
        if_positive = _if_positive(weights[i], keys[i])
        running[cell << ONE] = tp = tp + if_positive
        running[(cell << ONE) + ONE] = fp = fp + (weights[i] - if_positive)
        cell += uint64(_ends_tie(keys, i))
    return cell - ONE


@step
def _add_terms(running: Array, cells: uint64, above: Masses, totals: Masses, sums: Sums) -> tuple[Masses, Sums]:
    """Add the terms of cells that come after the masses `above`. Returns the masses down to the last, and the sums."""
    pair_unit, positive_unit = fixed_point_unit(totals[0] * totals[1]), fixed_point_unit(totals[0])
    lost, found, positives = sums
    before, after = running[:-2], running[2:]
    for cell in range(cells):
        tp, fp = float64(after[cell << ONE]), float64(after[(cell << ONE) + ONE])
        positive, negative = tp - float64(before[cell << ONE]), fp - float64(before[(cell << ONE) + ONE])
        lost += int64(np.rint(lost_pairs(positive, negative, above[1] + fp) * pair_unit))
        found += int64(np.rint(found_precision(positive, above[0] + tp, above[1] + fp) * positive_unit))
        positives += int64(np.rint(positive * positive_unit))
    return (above[0] + running[cells << ONE], above[1] + running[(cells << ONE) + ONE]), (lost, found, positives)


@kernel
def fold_buckets(
    keys: Array,
    weights: Array | None,
    starts: Array,
    edges: Array,
    first: int,
    stop: int,
    above: Masses,
    totals: Masses,
) -> Sums:
    """Add up the terms of both areas. `above` holds the masses in the buckets before `first`."""
    largest = _largest_to_sort(starts, edges, first, stop)
    space, is_scattered = make_space(largest), len(starts) > 1
    gathered, gathered_weights = np.empty(largest * is_scattered, uint64), empty_like(weights, largest * is_scattered)
    sums: Sums = int64(0), int64(0), int64(0)
    for bucket in range(first, stop):
        rows = slice(starts[0, bucket], starts[0, bucket + 1])
        own_keys, own_weights = keys[rows], part(weights, rows)
        if _is_one_score(edges, bucket):
            running = space.floats[:4]
            running[:] = 0
            for own in starts:
                rows = slice(own[bucket], own[bucket + 1])
                positive, negative = masses_of(keys[rows], part(weights, rows))
                running[2], running[3] = running[2] + positive, running[3] + negative
            above, sums = _add_terms(running, ONE, above, totals, sums)
            continue
        if is_scattered:
            count = gather(keys, weights, starts, bucket, gathered, gathered_weights)
            own_keys, own_weights = gathered[:count], part(gathered_weights, slice(0, count))
        if not len(own_keys):
            continue
        sort_bucket(own_keys, own_weights, space)
        if weights is None:
            cells = _count_down(own_keys, space.spread)
            above, sums = _add_terms(space.spread.view(uint32), cells, above, totals, sums)
        else:
            cells = _weigh_down(own_keys, own_weights, space.floats)  # type: ignore[arg-type]
            above, sums = _add_terms(space.floats, cells, above, totals, sums)
    return sums


@kernel
def fold_cells(positive: Array, negative: Array, above: Masses, totals: Masses) -> Sums:
    """What `fold_buckets` gives, from the masses at each score."""
    running = np.empty(2 * len(positive) + 2)
    running[0] = running[1] = tp = fp = 0.0
    for cell in range(len(positive)):
        running[2 * cell + 2] = tp = tp + positive[cell]
        running[2 * cell + 3] = fp = fp + negative[cell]
    return _add_terms(running, uint64(len(positive)), above, totals, (int64(0), int64(0), int64(0)))[1]


@kernel
def add_along(values: Array, start: float, backwards: bool, running: Array) -> None:
    """`start + values.cumsum()`, from either end, to the same digits as NumPy's and four times as fast."""
    total, last = 0.0, uint64(len(values)) - ONE
    for i in range(uint64(len(values))):
        position = last - i if backwards else i
        total += values[position]
        running[position] = total + start


@kernel
def sort_buckets(
    keys: Array,
    loads: Array | None,
    starts: Array,
    edges: Array,
    first: int,
    stop: int,
    into: Array,
    into_loads: Array | None,
    bounds: Array,
) -> int:
    """Put each bucket, in order, at `into[bounds[bucket]:]`. Returns the number of distinct scores."""
    space, scores = make_space(_largest_to_sort(starts, edges, first, stop)), 0
    for bucket in range(first, stop):
        rows = slice(bounds[bucket], bounds[bucket + 1])
        own_keys, own_loads = into[rows], part(into_loads, rows)
        if gather(keys, loads, starts, bucket, own_keys, own_loads):
            if not _is_one_score(edges, bucket):
                sort_bucket(own_keys, own_loads, space)
            scores += 1
            for i in range(uint64(len(own_keys)) - ONE):
                scores += _differ(own_keys[i], own_keys[i + ONE])
    return scores


@kernel
def count_rows(keys: Array, bounds: Array, positives: Array, negatives: Array) -> None:
    """Each class's rows at each distinct score of the sorted buckets between `bounds`."""
    if len(positives) == bounds[-1] - bounds[0]:  # without ties, this runs on vector registers
        own = keys[bounds[0] : bounds[-1]]
        for i in range(uint64(len(own))):
            positives[i], negatives[i] = int64(own[i] & ONE), int64(~own[i] & ONE)
        return
    cell = ZERO
    for bucket in range(len(bounds) - 1):
        own = keys[bounds[bucket] : bounds[bucket + 1]]
        positive = negative = ZERO
        for i in range(uint64(len(own))):
            positive += own[i] & ONE
            negative += ~own[i] & ONE
            positives[cell], negatives[cell] = int64(positive), int64(negative)
            ends = _ends_tie(own, i)
            cell += uint64(ends)
            positive, negative = choose(ends, ZERO, positive), choose(ends, ZERO, negative)


@kernel
def sum_weights(keys: Array, weights: Array, bounds: Array, sums: Array, cell: int) -> None:
    """As `count_rows`, into the columns of `sums` from `cell` on: each class's weights, then their squares."""
    position = uint64(cell)
    for bucket in range(len(bounds) - 1):
        own, own_weights = keys[bounds[bucket] : bounds[bucket + 1]], weights[bounds[bucket] : bounds[bucket + 1]]
        positive = negative = positive_squares = negative_squares = 0.0
        for i in range(uint64(len(own))):
            if_positive = _if_positive(own_weights[i], own[i])
            if_negative = own_weights[i] - if_positive
            sums[0, position] = positive = positive + if_positive
            sums[1, position] = negative = negative + if_negative
            sums[2, position] = positive_squares = positive_squares + if_positive * if_positive
            sums[3, position] = negative_squares = negative_squares + if_negative * if_negative
            if _ends_tie(own, i):
                position += ONE
                positive = negative = positive_squares = negative_squares = 0.0


@kernel
def rank_rows(keys: Array, row_numbers: Array, bounds: Array, ranks: Array, cell: int) -> None:
    """Note for each row which distinct score it has, counting from `cell`."""
    for bucket in range(len(bounds) - 1):
        own, rows = keys[bounds[bucket] : bounds[bucket + 1]], row_numbers[bounds[bucket] : bounds[bucket + 1]]
        for i in range(uint64(len(own))):
            ranks[uint64(int64(rows[i]))] = cell
            cell += _ends_tie(own, i)


@kernel
def list_scores(keys: Array, bounds: Array, edges: Array, code: Code, count: int) -> None:
    """Overwrite the first of these keys with the bits of their `count` distinct scores."""
    cell = uint64(bounds[0])
    for bucket in range(len(bounds) - 1):
        own, first, top_bit = keys[bounds[bucket] : bounds[bucket + 1]], cell, edges[bucket] & TOP_BIT
        if count == bounds[-1] - bounds[0]:
            cell += uint64(len(own))
        else:
            for i in range(uint64(len(own))):
                keys[cell], ends = own[i], _ends_tie(own, i)
                cell += uint64(ends)
        for i in range(first, cell):
            keys[i] = bits_of(keys[i] >> ONE | top_bit, code)
