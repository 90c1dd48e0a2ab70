"""The column type that holds a JSON key's values without changing any, for writing them in another format."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import reduce

import polars as pl

from rocpr._inputs.columns import EXACT_IN_FLOAT

JsonType = str | list["JsonType"] | dict[str, "JsonType"] | None
"""A key of `_PLAIN`, or "mixed"; a list of one type; an object's types by key; or None for only nulls."""

_PLAIN = {"bool": pl.Boolean, "int": pl.Int64, "long": pl.Int64, "float": pl.Float64, "str": pl.String, None: pl.Null}


def type_of(value: object) -> JsonType:
    """A "long" is a whole number that a float would round."""
    if isinstance(value, dict):
        has_half_a_character = any(re.search(r"[\ud800-\udfff]", key) for key in value if not key.isascii())
        return "mixed" if has_half_a_character else {key: type_of(each) for key, each in value.items()}
    if isinstance(value, list):
        return [reduce(joined, map(type_of, value), None)]
    if type(value) is int and abs(value) > EXACT_IN_FLOAT:
        return "long" if -(2**63) <= value < 2**63 else "mixed"
    return None if value is None else type(value).__name__


def joined(one: JsonType, other: JsonType) -> JsonType:
    """The type for the values of both.

    >>> joined("int", "float"), joined("long", "float"), joined([None], ["str"])
    ('float', 'mixed', ['str'])
    """
    if one is None or other is None or one == other:
        return other if one is None else one
    if isinstance(one, list) and isinstance(other, list):
        return [joined(one[0], other[0])]
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: joined(one.get(key), other.get(key)) for key in one | other}
    wider = other if one == "int" else one if other == "int" else None
    return wider if wider in ("float", "long") else "mixed"


def as_column(key: str, records: Sequence[Mapping[str, object]], kind: JsonType, flat: bool) -> pl.Series:
    """One key's values. Where no one type holds them, or they are nested and must be `flat`, they are JSON text."""
    values = [record.get(key) for record in records]
    dtype = None if flat and isinstance(kind, list | dict) else _dtype(kind)
    if dtype is not None:
        return pl.Series(key, values, dtype, strict=False)
    texts = [each if each is None or isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values]
    return pl.Series(key, texts, pl.String)


def _dtype(kind: JsonType) -> pl.DataType | None:
    if isinstance(kind, list):
        inner = _dtype(kind[0])
        return None if inner is None else pl.List(inner)
    if isinstance(kind, dict):
        fields = {key: dtype for key, each in kind.items() if (dtype := _dtype(each)) is not None}
        return pl.Struct(fields) if len(fields) == len(kind) > 0 else None
    return None if kind == "mixed" else _PLAIN[kind]()
