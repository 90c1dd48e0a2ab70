"""The registry's formulas to sixty digits, for the few thresholds that floats cannot put in order."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from rocpr._base.types import FloatArray, IntArray, Masses, PerClass
from rocpr._table.counts import Weighting
from rocpr.measures import Confusion, Formula

_DIGITS = Context(prec=60, traps=[])
_EQUAL = Decimal("1e-45")
_PROBES = 5
_Operator = Callable[["_Precise", "_Precise | float"], "_Precise"]


@functools.lru_cache(maxsize=256)
def _meant(number: float) -> Decimal:
    """The number that a float stands for: 0.1 is a tenth, and 1 / 3 is a third."""
    if float(number).is_integer():
        return Decimal(int(number))
    simple = Fraction(number).limit_denominator(10**6)
    if math.isclose(simple, number, rel_tol=1e-15):
        return _DIGITS.divide(simple.numerator, simple.denominator)
    return Decimal(repr(float(number)))


def _digits(number: "_Precise | float") -> Decimal:
    return number.value if isinstance(number, _Precise) else _meant(number)


def _both_ways(apply: Callable[[Decimal, Decimal], Decimal]) -> tuple[_Operator, _Operator]:
    return (
        lambda self, other: _Precise(apply(self.value, _digits(other))),
        lambda self, other: _Precise(apply(_digits(other), self.value)),
    )


class _Precise:
    """A decimal that mixes with floats, and has the methods that NumPy calls on an array of objects."""

    def __init__(self, value: Decimal) -> None:
        self.value = value

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __pow__, __rpow__ = _both_ways(operator.pow)

    def __gt__(self, other: "_Precise | float") -> bool:
        return self.value > _digits(other)

    def __ge__(self, other: "_Precise | float") -> bool:
        return self.value >= _digits(other)

    def sqrt(self) -> "_Precise":
        return _Precise(self.value.sqrt())

    def log2(self) -> "_Precise":
        return _Precise(self.value.ln() / Decimal(2).ln())


def _lifted(number: float) -> Any:
    return _Precise(_meant(number))


def are_equal(first: Decimal, second: Decimal, scale: float) -> bool:
    """Whether two values differ only in their last digits, or in those of `scale` if that is larger."""
    return _DIGITS.subtract(first, second).copy_abs() <= _EQUAL * max(abs(first), Decimal(scale))


def values(
    formula: Formula, masses: FloatArray, rough: FloatArray, weighting: Weighting, totals: Masses
) -> Iterator[tuple[IntArray, Decimal]]:
    """Groups of the columns of `masses`, each with the formula's value there. `rough` holds its float values.

    A measure can stay level over millions of thresholds, as recall does past the last positive. So those that
    share one float are taken as one group if a few of them, spread evenly, agree in every digit.
    """
    if weighting.prevalence is not None:
        weighting = replace(weighting, prevalence=_lifted(weighting.prevalence))

    def at(cells: IntArray) -> list[Decimal]:
        with localcontext(_DIGITS):
            counts = Confusion(*np.frompyfunc(_lifted, 1, 1)(masses[:, cells]))
            return list(map(_digits, formula(counts.scaled(*weighting.factors(PerClass(*map(_lifted, totals)))))))

    for level in np.unique(rough):
        cells = (rough == level).nonzero()[0]
        probes = at(cells if len(cells) <= _PROBES else cells[np.arange(_PROBES) * (len(cells) - 1) // (_PROBES - 1)])
        if all(are_equal(probes[0], each, 0) for each in probes):
            yield cells, probes[0]
        else:
            yield from zip(cells[:, None], at(cells), strict=True)
