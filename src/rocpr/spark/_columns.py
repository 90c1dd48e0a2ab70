"""Choosing a DataFrame's columns on the driver, and checking their rows on the executors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as F

from rocpr._base.errors import InputError, option, unknown
from rocpr._base.types import BoolArray
from rocpr._inputs.options import RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows

_DIGITS_IN_A_DOUBLE, _DIGITS_IN_A_LONG = 15, 18
_TEXT = types.StringType | types.CharType | types.VarcharType


class Selection(NamedTuple):
    """A frame whose columns are named for their roles: label, score, weights, counts, key0, key1 and so on.

    Each row also has a `checksum` of those. Their sum over the rows that are used does not depend on order or
    partitioning, and so tells whether two reads gave the same rows. With wide decimals, `inexact` names a value
    that did not survive its cast to 64 bits.
    """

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
    # Spark takes p and P for one name, so columns are picked by position.
    frame, fields = frame.toDF(*(f"column{place}" for place in range(len(known)))), frame.schema
    chosen, inexact = {}, []
    for role, name in named.items():
        given, field = F.col(f"column{known.index(name)}"), fields[name]
        chosen[role] = _column(given, field, role, fields[named["label"]].dataType, positive)
        if role in ("label", "score") and _is_wide(field.dataType):
            # Values that come back from their cast unchanged stay apart, whichever tasks they are in.
            is_exact = chosen[role].try_cast(field.dataType).eqNullSafe(given)
            inexact.append(F.when(~is_exact, F.concat(F.lit(f"column {name!r} holds "), given.cast("string"))))
    if inexact:
        chosen["inexact"] = F.coalesce(*inexact)
    frame = frame.select([column.alias(role) for role, column in chosen.items()])
    # With 24 bits, the sum over a trillion rows fits a long.
    return Selection(frame.withColumn("checksum", F.shiftright(F.hash(*named), 8)), named)


def _is_wide(kind: types.DataType) -> bool:
    """Whether it is a decimal with more digits than a 64-bit number is sure to hold."""
    return isinstance(kind, types.DecimalType) and kind.precision > (
        _DIGITS_IN_A_DOUBLE if kind.scale else _DIGITS_IN_A_LONG
    )


def _column(column: Column, field: types.StructField, role: str, label_type: types.DataType, positive: Any) -> Column:
    kind = field.dataType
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
        if role.startswith("key") and _is_wide(kind):
            return column  # Spark groups decimals exactly, and the driver sees all the keys together
        return column.try_cast("double" if kind.scale or role in ("weights", "counts") else "long")
    if isinstance(kind, _TEXT):
        # Under a collation, or as char, Spark would compare and group different texts as equal.
        return F.collate(column.cast("string"), "UTF8_BINARY")
    if role.startswith("key") and isinstance(kind, types.DateType | types.TimestampType | types.TimestampNTZType):
        return column.cast("date")
    if not isinstance(kind, types.NumericType | types.BooleanType | types.NullType):
        raise InputError(
            f"column {field.name!r} holds values of type {kind.simpleString()}. "
            "Select the number or the text that you need as a column of its own."
        )
    return column


def portions(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Arrow's small batches, gathered until they have this many rows."""
    held, count = [], 0
    for batch in batches:
        held.append(batch)
        if (count := count + batch.num_rows) >= rows:
            yield pa.Table.from_batches(held)
            held, count = [], 0
    if count:
        yield pa.Table.from_batches(held)


def checked(portion: pa.Table, names: Mapping[str, str], options: RowOptions) -> Rows:
    """Some rows of a `Selection`, by the rules that all rows are checked by."""
    if "inexact" in portion.column_names and len(found := portion["inexact"].drop_null()):
        raise InputError(
            f"{found[0].as_py()}, which a 64-bit number may not tell apart from its neighbours. "
            "Cast it to double, if such values may count as equal."
        )
    column = {role: pl.Series(name, portion[role]) for role, name in names.items()}
    return prepare(
        column["label"],
        {names["score"]: column["score"]},
        options._replace(weights=column.get("weights"), counts=column.get("counts")),
        keys=tuple(column[role] for role in keys_among(names)),
        partial=True,
    )


def checksum_of(rows: pa.Table | pa.RecordBatch, kept: BoolArray | None = None) -> int:
    checksums = rows["checksum"].to_numpy()
    return int((checksums if kept is None else checksums[kept]).sum(dtype="int64"))
