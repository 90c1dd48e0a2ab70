"""Choosing a DataFrame's columns on the driver, and checking their rows on the executors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as F

from rocpr.errors import InputError, option, unknown
from rocpr.inputs.rows import Rows, prepare

_DIGITS_IN_A_DOUBLE, _DIGITS_IN_A_LONG = 15, 18


class Selection(NamedTuple):
    """A frame whose columns are named for their roles: label, score, weights, counts, key0, key1 and so on."""

    frame: DataFrame
    names: dict[str, str]
    """What the user calls each."""


def keys_among(roles: Iterable[str]) -> list[str]:
    return [role for role in roles if role.startswith("key")]


def select(frame: DataFrame, names: Mapping[str, str | None], keys: Sequence[str], positive: Any) -> Selection:
    if not isinstance(frame, DataFrame):
        raise InputError(f"this needs a Spark DataFrame, not {type(frame).__name__}. For others, use rocpr.evaluate.")
    if frame.isStreaming:
        raise InputError("a streaming DataFrame has no end. Evaluate each of its batches, within foreachBatch.")
    roles = {role: name for role, name in names.items() if name is not None or role in ("label", "score")}
    roles |= {f"key{number}": name for number, name in enumerate(keys)}
    known = frame.columns
    for role, name in roles.items():
        if not isinstance(name, str):
            raise InputError(f"{'by' if role.startswith('key') else role} must be a column's name, not {name!r}.")
        if name not in known:
            raise unknown("column", name, known)
        if known.count(name) > 1:
            raise InputError(f"several columns are named {name!r}. Rename or drop all but one.")
    if roles["label"] == roles["score"]:
        raise InputError(f"column {roles['label']!r} is both the label and the score. Name a different column for one.")
    named = {role: str(name) for role, name in roles.items()}
    label_type = frame.schema[named["label"]].dataType
    chosen = [_column(frame.schema[name], role, label_type, positive).alias(role) for role, name in named.items()]
    return Selection(frame.select(chosen), named)


def _column(field: types.StructField, role: str, label_type: types.DataType, positive: Any) -> Column:
    column, kind = F.col("`" + field.name.replace("`", "``") + "`"), field.dataType
    if role == "score" and type(kind).__name__ == "VectorUDT":
        from pyspark.ml.functions import vector_to_array

        # MLlib numbers its classes from 0, and a class's number is its place in the vector.
        place = 1 if positive is None else positive
        is_numbered = isinstance(label_type, types.NumericType | types.BooleanType) and isinstance(place, Real)
        if not (is_numbered and float(place).is_integer() and int(place) >= 0):
            raise InputError(
                f"column {field.name!r} holds vectors, and the labels do not say which element is the positive "
                f"class's. Use the indexed label that the model was trained on, and its number as {option('positive')}."
            )
        return F.when(column.isNotNull(), F.get(vector_to_array(column), int(place)))
    if isinstance(kind, types.DecimalType):
        if kind.scale == 0 and kind.precision <= _DIGITS_IN_A_LONG:
            return column.cast("long")
        if kind.precision > _DIGITS_IN_A_DOUBLE and role not in ("weights", "counts"):
            raise InputError(
                f"column {field.name!r} is {kind.simpleString()}, whose values a 64-bit number may not tell apart. "
                "Cast it to double, or to a decimal of up to 15 digits."
            )
        return column.cast("double")
    if role.startswith("key") and isinstance(kind, types.DateType | types.TimestampType | types.TimestampNTZType):
        return column.cast("date")
    if not isinstance(kind, types.NumericType | types.BooleanType | types.StringType | types.NullType):
        raise InputError(
            f"column {field.name!r} holds values of type {kind.simpleString()}. "
            "Select the number or the text that you need as a column of its own."
        )
    return column


def chunks(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Arrow's small batches, gathered until they have this many rows."""
    held, count = [], 0
    for batch in batches:
        held.append(batch)
        if (count := count + batch.num_rows) >= rows:
            yield pa.Table.from_batches(held)
            held, count = [], 0
    if count:
        yield pa.Table.from_batches(held)


def checked(chunk: pa.Table, names: Mapping[str, str], **options: Any) -> Rows:
    """Some rows of a `Selection`, by the rules that all rows are checked by."""
    column = {role: pl.Series(name, chunk[role]) for role, name in names.items()}
    return prepare(
        column["label"],
        {names["score"]: column["score"]},
        weights=column.get("weights"),
        counts=column.get("counts"),
        keys=tuple(column[role] for role in keys_among(names)),
        partial=True,
        **options,
    )
