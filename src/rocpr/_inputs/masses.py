"""Checks on what makes rows count unequally: weights, counts and the prevalence in use."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np

from rocpr._base.errors import InputError, option
from rocpr._base.types import UNSCALED, Array, BoolArray, FloatArray, PerClass
from rocpr._inputs.columns import BLOCK, EXACT_IN_FLOAT
from rocpr._kernels import threads

_TAME = 2.0**100
SMALLEST_WEIGHT = 2.0**-400


def extremes(values: Array) -> tuple[float, float]:
    if len(values) <= 4096:
        return values.item(values.argmin()), values.item(values.argmax())
    blocks = threads.run(lambda rows: (values[rows].min(), values[rows].max()), threads.slices(len(values), BLOCK))
    return float(min(low for low, _ in blocks)), float(max(high for _, high in blocks))


def check(values: Array, noun: str, name: str, locate: Callable[[int], str]) -> tuple[FloatArray, float, float]:
    """Weights or counts as float64, with the least and the greatest."""
    masses = values
    if values.dtype != np.float64:
        with np.errstate(over="ignore"):
            masses = values.astype(float)
    least, greatest = extremes(masses)

    def refuse(wrong: BoolArray, fault: str, cure: str) -> InputError:
        row = int(wrong.argmax())
        return InputError(f"{name} has a {fault}, {values[row]}, first at {locate(row)}. {cure}")

    if least < 0:
        raise refuse(masses < 0, f"negative {noun}", f"A {noun} must be zero or more.")
    if greatest == math.inf:
        raise refuse(np.isinf(masses), f"non-finite {noun}", f"A {noun} must be a finite number.")
    if noun == "count":
        if values.dtype.kind == "f" and (fractional := masses != np.floor(masses)).any():
            raise refuse(fractional, "count that is not whole", f"For fractions, use {option('weights')}.")
        if greatest >= EXACT_IN_FLOAT or masses.sum() >= EXACT_IN_FLOAT:
            raise InputError(
                f"{name} adds up to 2^53 or more, past which counts are not exact. Use {option('weights')}."
            )
    return masses, least, greatest


def tame(
    weights: FloatArray, is_positive: BoolArray, least: float, greatest: float
) -> tuple[FloatArray, PerClass[float]]:
    """Weights whose sums and squares neither overflow nor vanish, and each class's weight scale, a power of two."""
    if least >= 1 / _TAME and greatest <= _TAME:
        return weights, UNSCALED
    largest = [float(weights.max(where=rows, initial=0.0)) or 1.0 for rows in (is_positive, ~is_positive)]
    positive, negative = (1.0 if 1 / _TAME <= each <= _TAME else 2.0 ** (math.frexp(each)[1] - 1) for each in largest)
    scaled = weights / np.where(is_positive, positive, negative)
    return np.maximum(scaled, SMALLEST_WEIGHT), PerClass(positive, negative)


def check_share(value: object, name: str, example: float) -> float:
    """A number strictly between 0 and 1, such as a prevalence or a confidence level."""
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    raise InputError(f"{name} must lie between 0 and 1, as in {option(name, example)}, but is {value!r}.")
