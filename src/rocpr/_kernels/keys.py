"""Scores as unsigned 64-bit keys that sort the same way, the most suspect score first.

Kernels see only a score's bits, so one compiled loop serves floats, signed and unsigned integers, and
both directions. A `Code` says how to read the bits. A *marked* key has given up its top bit, which its
bucket implies, to carry the row's class in its lowest.
"""

import functools

import numpy as np
from numpy import int64, uint64

from rocpr._base.types import Array
from rocpr._kernels.jit import kernel, step

Code = int
_WIDEN, _IS_FLOAT, _IS_SIGNED, _DESCENDING = 32, 1, 2, 4
ZERO, ONE, TOP_BIT = uint64(0), uint64(1), uint64(1 << 63)


@functools.cache
def encoding(
    dtype: np.dtype[np.generic], lower_is_positive: bool
) -> tuple[np.dtype[np.generic], np.dtype[np.generic], Code]:
    """The type that holds these scores exactly in 32 or 64 bits, the type of its bits, and its code."""
    held = dtype if dtype.itemsize >= 4 else np.dtype(np.float32)
    code = (
        _WIDEN * (held.itemsize == 4)
        + _IS_FLOAT * (held.kind == "f")
        + _IS_SIGNED * (held.kind != "u")
        + _DESCENDING * (not lower_is_positive)
    )
    return held, np.dtype(f"u{held.itemsize}"), code


@step
def _flipped_bits(code: Code) -> uint64:
    return (TOP_BIT if code & _IS_SIGNED else ZERO) ^ (~ZERO if code & _DESCENDING else ZERO)


@step
def _negative_float(word: uint64, code: Code) -> uint64:
    """All ones for a negative float, else zero."""
    return uint64((int64(word) >> 63) & -(code & _IS_FLOAT))


@step
def key_of(bits: uint64, code: Code) -> uint64:
    """A float's sign and magnitude become two's complement, which also makes -0.0 equal 0.0."""
    word = uint64(bits) << uint64(code & _WIDEN)
    negative = _negative_float(word, code)
    return ((word ^ (negative >> ONE)) - negative) ^ _flipped_bits(code)


@step
def bits_of(key: uint64, code: Code) -> uint64:
    word = key ^ _flipped_bits(code)
    negative = _negative_float(word, code)
    return ((word + negative) ^ (negative >> ONE)) >> uint64(code & _WIDEN)


@step
def marked(key: uint64, is_positive: uint64) -> uint64:
    return (key << ONE) | uint64(is_positive != 0)


@kernel
def sample_keys(bits: Array, code: Code, sample: Array) -> None:
    """One key from each of `len(sample)` equal strides, at an uneven offset so that no period hides."""
    stride = len(bits) / len(sample)
    for i in range(len(sample)):
        sample[i] = key_of(bits[min(int((i + i * 0.6180339887 % 1) * stride), len(bits) - 1)], code)
