"""Sorting one bucket of marked keys by their scores, in linear time. Within a tie the classes stay in any order.

A counting pass spreads the keys over as many slots as there are keys, by their position between the least
and the greatest. Where they are skewed, denser zones get more of the slots. The few slots that are
still crowded are sorted apart, or spread again in the same way, so no shape of scores is slow. Every key is then
within `REACH` positions of its own, and one pass on vector registers finishes.

Indices are unsigned throughout, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from rocpr._base.types import Array
from rocpr._kernels.jit import step
from rocpr._kernels.keys import ONE, ZERO

REACH = uint64(4)
_MOST_INSERTED = 32
_HALF_WORD = uint64(32)
_POSITION_BITS, _STEP_BITS = uint64(31), uint64(27)
"""A key's position in its range has 31 bits. It is a whole number of steps, which have fewer bits and fill it."""
_BOTH_HALVES = uint64(1 + (1 << 32))
_MOST_ZONE_BITS, _KEYS_A_ZONE, _KEYS_A_SAMPLE = 11, 64, 8
_FEWEST_FOR_ZONES, _MOST_UNEVEN = 256, 0.15


class Space(NamedTuple):
    """Working space for sorting."""

    spread: Array
    """Keys slot by slot, with room for `REACH` more on either side."""
    spread_loads: Array
    slot_of_key: Array
    slots: Array
    crowds: Array
    """A stack of the starts and stops of slots that wait to be spread again."""
    floats: Array
    """The same memory as two floats a key, for use between sorts."""


@step
def make_space(largest: int) -> Space:
    size = (largest + 16) // 2 * 2
    block = np.empty(3 * size + size // 2, uint64)  # one piece, which malloc can hand back
    words, loads = block[size : 2 * size].view(uint32), block[2 * size : 3 * size].view(np.float64)
    return Space(block[:size], loads, words[:size], words[size:], block[3 * size :], block.view(np.float64))


@step
def _range_of(keys: Array) -> tuple[uint64, uint64]:
    least = greatest = keys[0]
    for i in range(uint64(len(keys))):
        least, greatest = min(least, keys[i]), max(greatest, keys[i])
    return least & ~ONE, greatest & ~ONE


@step
def _look_even(positions: Array) -> bool:
    """Whether the upper half of the range holds about half of the positions, and the middle half does too."""
    upper = middle = uint32(0)
    for i in range(uint64(len(positions))):
        quarter = uint32(positions[i] >> uint32(_POSITION_BITS - uint64(2)))
        upper, middle = uint32(upper + (quarter >> uint32(1))), uint32(middle + uint32(uint32(quarter - uint32(1)) < 2))
    return bool(max(abs(upper / len(positions) - 0.5), abs(middle / len(positions) - 0.5)) < _MOST_UNEVEN)


@step
def _share_slots(positions: Array, zones: Array, slots: uint64) -> None:
    """Turn positions into slots, of which each zone of the range gets its share by a sample."""
    zone_bits = ZERO
    while zone_bits < _MOST_ZONE_BITS and uint64(_KEYS_A_ZONE) << zone_bits < uint64(len(positions)):
        zone_bits += ONE
    count, shift = ONE << zone_bits, _POSITION_BITS - zone_bits
    zones[: count + ONE] = 0
    for i in range(ZERO, uint64(len(positions)), uint64(_KEYS_A_SAMPLE)):
        zones[uint64(positions[i]) >> shift] += uint32(1)
    per_sample, passed = (slots - ONE) / (len(positions) / _KEYS_A_SAMPLE + 1 + count / 4), 0.0
    for zone in range(count + ONE):
        zones[zone], passed = uint32(passed * per_sample), passed + zones[zone] + 1 / 4
    for i in range(uint64(len(positions))):
        own = uint64(positions[i]) >> shift
        first, within = uint64(zones[own]), uint64(positions[i]) - (own << shift)
        positions[i] = first + ((uint64(zones[own + ONE]) - first) * within >> shift)


@step
def _choose_slots(keys: Array, count: uint64, space: Space) -> None:
    """Give each key one of `count` slots, in their order, so that the least and the greatest score are apart."""
    (least, greatest), positions, shift = _range_of(keys), space.slot_of_key[: len(keys)], ZERO
    while (greatest - least) >> shift >> _STEP_BITS:
        shift += ONE
    per_step = uint32(((ONE << _POSITION_BITS) - ONE) // max((greatest - least) >> shift, ONE))
    for i in range(uint64(len(keys))):
        positions[i] = uint32(((keys[i] & ~ONE) - least) >> shift) * per_step
    if len(keys) > _FEWEST_FOR_ZONES and not _look_even(positions):
        _share_slots(positions, space.slots, count)
    else:
        for i in range(uint64(len(keys))):
            positions[i] = uint64(positions[i]) * uint64(uint32(count)) >> _POSITION_BITS


@step
def _count_to_starts(slots: Array, start: uint64) -> None:
    """Running sums from `start`, for an even number of slots, two to a word."""
    pairs = slots.view(uint64)
    for i in range(uint64(len(pairs))):
        pair = pairs[i]
        pairs[i] = start * _BOTH_HALVES + (pair << _HALF_WORD)
        start += pair * _BOTH_HALVES >> _HALF_WORD


@step
def _insert(keys: Array, loads: Array | None, start: uint64, stop: uint64) -> None:
    for i in range(start + ONE, stop):
        key, position = keys[i], uint64(i)
        while position > start and keys[position - ONE] > key | ONE:
            keys[position] = keys[position - ONE]
            if loads is not None:
                loads[position], loads[position - ONE] = loads[position - ONE], loads[position]
            position -= ONE
        keys[position] = key


@step
def _spread(keys: Array, loads: Array | None, start: uint64, space: Space, waiting: uint64) -> uint64:
    """Copy `keys` to `space.spread` from `start` on, slot by slot, and add to the `waiting` crowds."""
    spread, spread_loads, slot_of_key, slots, crowds, _ = space
    size = uint64(len(keys))
    count = (size + uint64(2)) & ~ONE
    _choose_slots(keys, count, space)

    slots[:count] = 0
    crowded = waiting
    for i in range(size):
        slot = slot_of_key[i]
        earlier = slots[slot]
        slots[slot] = earlier + uint32(1)
        if earlier == REACH + ONE:
            crowds[crowded] = slot
            crowded += uint64(2)
    _count_to_starts(slots[:count], start)
    for i in range(size):
        slot = slot_of_key[i]
        position = slots[slot]
        slots[slot] = position + uint32(1)
        spread[position] = keys[i]
        if loads is not None:
            spread_loads[position] = loads[i]

    for crowd in range(waiting, crowded, uint64(2)):
        slot = crowds[crowd]
        first, stop = uint64(slots[slot - ONE]) if slot else start, uint64(slots[slot])
        if stop - first > uint64(_MOST_INSERTED):
            least, greatest = _range_of(spread[first:stop])
            crowds[waiting], crowds[waiting + ONE] = first, stop
            waiting += uint64(2 * (least != greatest))
        elif loads is None:
            _insert(spread, None, first, stop)
        else:
            _insert(spread, spread_loads, first, stop)
    return waiting


@step
def _finish(space: Space, keys: Array, loads: Array | None) -> None:
    """Each key moves on past the lesser ones just after it, and back past the greater ones just before."""
    spread, spread_loads, positions = space.spread, space.spread_loads, space.slot_of_key
    for i in range(uint64(len(keys))):
        key, position = spread[i + REACH], uint64(i)
        for apart in range(ONE, REACH + ONE):
            position += uint64(spread[i + REACH + apart] < key & ~ONE) - uint64(spread[i + REACH - apart] > key | ONE)
        positions[i] = position
    for i in range(uint64(len(keys))):
        position = positions[i]
        keys[position] = spread[i + REACH]
        if loads is not None:
            loads[position] = spread_loads[i + REACH]


@step
def sort_bucket(keys: Array, loads: Array | None, space: Space) -> None:
    """Sort `keys` in place, and `loads` along with them."""
    count = uint64(len(keys))
    waiting, start, size = ZERO, REACH, count
    while True:
        waiting = _spread(keys[:size], loads, start, space, waiting)
        if waiting == ZERO:
            break
        waiting -= uint64(2)
        start = space.crowds[waiting]
        size = space.crowds[waiting + ONE] - start
        for i in range(size):
            keys[i] = space.spread[start + i]
            if loads is not None:
                loads[i] = space.spread_loads[start + i]
    space.spread[:REACH], space.spread[REACH + count : REACH + count + REACH] = ZERO, ~ZERO
    _finish(space, keys, loads)
