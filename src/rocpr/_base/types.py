"""Small frozen results, and the types that the whole package shares."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rocpr._base.display import number, p_equals, percent, span

Array = NDArray[Any]
FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]
Numbers = float | FloatArray
"""One number, or one for each table of a batch."""
Threshold = float | int
Value = TypeVar("Value")


class PerClass(NamedTuple, Generic[Value]):
    """One value for each of the two classes."""

    positive: Value
    negative: Value


UNSCALED = PerClass(1.0, 1.0)
Masses = PerClass[Any]
"""A number for each class of a table; or for a batch of tables, an array with a number for each."""


class cached(Generic[Value]):
    """`functools.cached_property`, without the lock that on Python 3.11 makes all instances take turns."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


def whole_if_exact(count: Any) -> float:
    """A count as an int if it is a whole number that a float holds exactly."""
    value = float(count)
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def jsonable(value: Any) -> Any:
    """`value` as strict JSON can hold it: NaN becomes None, and infinities become "inf" and "-inf".

    >>> jsonable({"a": (math.nan, -math.inf, np.float32(0.5))})
    {'a': [None, '-inf', 0.5]}
    """
    if value is None or type(value) in (str, int) or (type(value) is float and math.isfinite(value)):
        return value
    if hasattr(value, "to_dict"):
        return jsonable(value.to_dict())
    if isinstance(value, dict | Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [jsonable(item) for item in value]
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else str(float(value)) if math.isinf(value) else float(value)
    if isinstance(value, np.generic):
        value = value.item()
    return value if value is None or isinstance(value, str | int) else str(value)


@dataclass(frozen=True)
class Estimate:
    """A figure, and the interval that holds its population value with probability `level`."""

    value: float
    low: float
    high: float
    se: float
    level: float
    method: str
    resamples: int = 0
    skipped: int = 0
    """How many of the `resamples` lacked a class, or left the figure undefined."""
    note: str = ""
    """What a reader should know of this interval, or why there is none."""

    @staticmethod
    def without_interval(value: float, level: float, reason: str) -> "Estimate":
        return Estimate(value, math.nan, math.nan, math.nan, level, "none", note=reason)

    def to_dict(self) -> dict[str, Any]:
        unused = (() if self.resamples else ("resamples", "skipped")) + (() if self.note else ("note",))
        return {name: value for name, value in vars(self).items() if name not in unused}

    def span(self) -> str:
        """The interval as text."""
        return span(self.low, self.high)

    def __str__(self) -> str:
        interval = f"{percent(self.level)} interval {self.span()}, {self.method}"
        return f"{number(self.value)} ({self.note if math.isnan(self.low) else interval})"


@dataclass(frozen=True, kw_only=True)
class Difference(Estimate):
    """First minus second, with a test of whether the population's difference is `null`."""

    statistic: float
    pvalue: float
    alternative: str = "two-sided"
    null: float = 0.0
    degrees_of_freedom: float = math.inf

    def __str__(self) -> str:
        return f"{super().__str__()}, {p_equals(self.pvalue)}"


@dataclass(frozen=True)
class JointTest:
    """A chi-square test that several models' figures are all equal."""

    statistic: float
    pvalue: float
    degrees_of_freedom: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class SkillTest:
    """A figure, against what scores that are unrelated to the labels would give at these class counts."""

    value: float
    no_skill: float
    low: float
    high: float
    """Random scores fall from `low` to `high` with probability `level`."""
    level: float
    pvalue: float
    """The chance that random scores do at least this well."""
    method: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
