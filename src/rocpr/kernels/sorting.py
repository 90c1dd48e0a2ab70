"""Sorting one bucket of keys in linear time.

A counting pass spreads the keys over about as many slots as there are keys, by their place between the
least and the greatest. A crowded slot is spread again in the same way, so no shape of scores is slow.
Every key is then within a few places of its own, and one pass of insertion finishes.

Indices are unsigned throughout, which spares Numba's check for negative ones.
"""

from typing import Any

import numpy as np
from numpy import uint32, uint64

from rocpr.kernels.jit import choose, step
from rocpr.kernels.keys import ONE, ZERO
from rocpr.results import Array

CROWDED = 24
SLOTS_PER_KEY = 2
_HALF_WORD = uint64(32)


@step
def make_space(largest: int) -> tuple[Array, Array, Array, Array]:
    """Working space for buckets of up to `largest` keys: spread keys, spread loads, slots and crowds."""
    size = largest + 2
    block = np.empty(3 * size + 2 * (size // CROWDED + 1), uint64)  # one piece, which malloc can hand back
    loads, slots = block[size : 2 * size].view(np.float64), block[2 * size : 3 * size].view(uint32)
    return block[:size], loads, slots, block[3 * size :]


@step
def _slot(key: Any, least: Any, shift: Any, scale: Any) -> Any:
    return (((key - least) >> shift) * scale) >> _HALF_WORD


@step
def _spread(
    keys: Array,
    loads: Array | None,
    spread: Array,
    spread_loads: Array,
    slots: Array,
    crowds: Array,
    waiting: Any,
    start: Any,
    stop: Any,
) -> Any:
    """Copy a range of `keys` to `spread`, slot by slot, and stack its crowded slots on `crowds`."""
    least, greatest = keys[start], keys[start]
    for i in range(start, stop):
        least, greatest = min(least, keys[i]), max(greatest, keys[i])
    shift = ZERO
    while (greatest - least) >> shift >> uint64(31):
        shift += uint64(4)
    span = ((greatest - least) >> shift) + ONE
    count = min(uint64(SLOTS_PER_KEY) * (stop - start), span, uint64(len(slots)))
    scale = (count << _HALF_WORD) // span
    holds_one_key = count == span and shift == ZERO

    for slot in range(count):
        slots[slot] = 0
    for i in range(start, stop):
        slots[_slot(keys[i], least, shift, scale)] += uint32(1)
    place = start
    for slot in range(count):
        size = uint64(slots[slot])
        slots[slot] = place
        if size > uint64(CROWDED) and not holds_one_key:
            crowds[waiting], crowds[waiting + ONE] = place, place + size
            waiting += uint64(2)
        place += size
    for i in range(start, stop):
        slot_of_key = _slot(keys[i], least, shift, scale)
        place = uint64(slots[slot_of_key])
        slots[slot_of_key] = place + ONE
        spread[place] = keys[i]
        if loads is not None:
            spread_loads[place] = loads[i]
    return waiting


@step
def _insert(key: Any, place: Any, keys: Array, loads: Array | None) -> Any:
    """Put `key` among the sorted keys before `place`, and return where it went."""
    while place > ZERO and keys[place - ONE] > key:
        keys[place] = keys[place - ONE]
        if loads is not None:
            loads[place] = loads[place - ONE]
        place -= ONE
    keys[place] = key
    return place


@step
def _ordered(one: Any, other: Any) -> tuple[Any, Any]:
    return choose(one > other, other, one), choose(one > other, one, other)


@step
def _finish_bare(spread: Array, keys: Array, count: Any) -> None:
    """Insertion with the three greatest keys so far held in registers, so that it seldom branches."""
    third = second = first = latest = ZERO
    lag = uint64(3)
    for i in range(count + lag):
        key, greatest = _ordered(spread[i] if i < count else ~ZERO, first)
        key, first = _ordered(key, second)
        key, second = _ordered(key, third)
        third, second, first = second, first, greatest
        if i < lag:
            continue
        if key >= latest:
            keys[i - lag] = latest = key
        else:
            _insert(key, i - lag, keys, None)


@step
def sort_bucket(
    keys: Array, loads: Array | None, spread: Array, spread_loads: Array, slots: Array, crowds: Array
) -> None:
    """Sort `keys` in place, and `loads` along with them. The rest is working space from `make_space`."""
    count = uint64(len(keys))
    waiting, start, stop = ZERO, ZERO, count
    while True:
        waiting = _spread(keys, loads, spread, spread_loads, slots, crowds, waiting, start, stop)
        if waiting == ZERO:
            break
        waiting -= uint64(2)
        start, stop = crowds[waiting], crowds[waiting + ONE]
        for i in range(start, stop):
            keys[i] = spread[i]
            if loads is not None:
                loads[i] = spread_loads[i]
    if loads is None:
        _finish_bare(spread, keys, count)
    else:
        for i in range(count):
            loads[_insert(spread[i], i, keys, loads)] = spread_loads[i]
