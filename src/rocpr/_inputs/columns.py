"""Whatever holds a column (a list, NumPy, pandas, Polars, Arrow, a tensor) as NumPy, without needless copies."""

import numbers as abstract
from collections.abc import Hashable, Mapping, Sequence, Set
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocpr._base.errors import InputError, unknown
from rocpr._base.types import Array, BoolArray
from rocpr._kernels import threads

if TYPE_CHECKING:
    import polars as pl

BLOCK = 1 << 18
EXACT_IN_FLOAT = 2**53


class Column(NamedTuple):
    values: Array
    missing: BoolArray | None = None
    """Which rows have no value, or None if all have one."""
    levels: list[Hashable] | None = None
    """If given, `values` are codes in this list."""


def library(values: object) -> str:
    return type(values).__module__.partition(".")[0]


def title(values: object, role: str) -> str:
    """What a message calls this input."""
    name = getattr(values, "name", None)
    return f"column {name!r}" if isinstance(name, str) and name else f"`{role}`"


def pick(data: Any, name: object) -> object:
    """The column called `name` in a frame or a mapping. Anything but a name is already a column."""
    if not isinstance(name, str):
        return name
    if data is None:
        raise InputError(f"{name!r} is a name, not a column of values. Pass the frame that has it as data=.")
    if isinstance(data, Mapping):
        if name not in data:
            raise unknown("column", name, data)
        return data[name]

    import narwhals

    try:
        frame = narwhals.from_native(data)
    except (TypeError, narwhals.exceptions.DuplicateError) as error:
        raise InputError(f"data= must be a data frame with distinct column names: {error}") from None
    if name not in (names := frame.collect_schema().names()):
        raise unknown("column", name, names)
    if isinstance(frame, narwhals.LazyFrame):
        raise InputError("data= is a lazy frame. Collect the columns that are needed first.")
    return frame.get_column(name).to_native()


def named_columns(table: Any) -> dict[Any, Any] | None:
    """The columns of a mapping or a data frame, by name; None for anything else."""
    if isinstance(table, Mapping):
        return dict(table)
    if library(table) not in ("pandas", "polars", "pyarrow", "narwhals") or not hasattr(table, "columns"):
        return None
    names = list(getattr(table, "column_names", table.columns))
    if len(set(names)) < len(names):
        raise InputError("two columns of this frame have the same name. Give each its own.")
    return {name: table[name] for name in names}


def collected(data: Any, names: Sequence[object]) -> object:
    """A lazy frame's named columns, computed together so that their rows stay paired."""
    if data is None or isinstance(data, Mapping):
        return data
    import narwhals

    frame = narwhals.from_native(data, pass_through=True) if library(data) != "pandas" else None
    if not isinstance(frame, narwhals.LazyFrame):
        return data
    known = frame.collect_schema().names()
    wanted = list(dict.fromkeys(name for name in names if isinstance(name, str)))
    return (frame.select(wanted) if set(wanted) <= set(known) else frame.head(0)).collect().to_native()


def read(values: object, role: str) -> Column:
    """Any column. Text and categories from a frame library arrive as codes in `levels`."""
    column = Column(values) if type(values) is np.ndarray else _unwrap(values, role)
    array = column.values
    if array.ndim != 1:
        array = _only_column(array, title(values, role))
        column = Column(array, None if column.missing is None else column.missing.reshape(-1), column.levels)
    if not array.dtype.isnative:
        column = column._replace(values=array.astype(array.dtype.newbyteorder()))
    kind = array.dtype.kind
    if kind == "f":
        return _also_missing(column, np.isnan(array)) if _has_nan(column.values) else column
    if kind in "OT":
        return _also_missing(column, np.fromiter(map(_is_missing, array.tolist()), bool, len(array)))
    return _also_missing(column, np.isnat(array)) if kind in "mM" else column


def read_numbers(values: object, role: str) -> Column:
    """A column of real numbers, each held exactly."""
    column = read(values, role)
    if column.levels is not None:
        levels = _exact_numbers(np.array([*column.levels, 0], object), title(values, role))
        return Column(levels[column.values], column.missing)
    kind = column.values.dtype.kind
    if kind in "fiu":
        return column
    if kind == "b":
        return Column(column.values.astype(np.uint8), column.missing)
    items = column.values.astype(object) if kind in "OTUS" else column.values
    if column.missing is not None and items.dtype == object:
        items[column.missing] = 0
    return Column(_exact_numbers(items, title(values, role)), column.missing)


def encode(column: Column) -> tuple[Array, list[Any]]:
    """Each row's code among the column's values, and those values. Some may be unused."""
    values, missing, levels = column
    if levels is not None:
        return values, levels
    if values.dtype.kind in "OT":
        seen: dict[Hashable, int] = {}
        items = values if missing is None else np.where(missing, np.array(None), values.astype(object))
        try:
            codes = np.array([seen.setdefault(item, len(seen)) for item in items.tolist()], np.intp)
        except TypeError as error:
            raise InputError(f"each row must hold one plain value, but found an {error}.") from None
        return codes, [item.item() if isinstance(item, np.generic) else item for item in seen]
    if values.dtype.kind == "b":
        codes, levels = encode(Column(values.astype(np.uint8)))
        return codes, list(map(bool, levels))
    if values.dtype.kind in "iu" and len(values):
        least, greatest = int(values.min()), int(values.max())
        if greatest - least <= len(values) and greatest < 2**63:
            offsets = values.astype(np.intp, copy=False) - least
            used = np.bincount(offsets) > 0
            return (offsets if used.all() else (used.cumsum() - 1)[offsets]), (used.nonzero()[0] + least).tolist()
    if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] == "ns":
        values = values.astype("datetime64[us]")  # nanoseconds would be listed as plain integers
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct.tolist()


def _has_nan(values: Array) -> bool:
    if len(values) > BLOCK:
        return any(threads.run(lambda rows: _has_nan(values[rows]), threads.slices(len(values), BLOCK)))
    if len(values) > 4096:
        return bool(np.isnan(values.max()))
    return len(values) > 0 and bool((greatest := values[values.argmax()]) != greatest)  # a NaN wins argmax


def _is_missing(item: object) -> bool:
    if item is None or type(item).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(item, float | np.floating | Decimal) and bool(item != item)


def _also_missing(column: Column, missing: BoolArray) -> Column:
    if not missing.any():
        return column
    return column._replace(missing=missing if column.missing is None else column.missing | missing)


def _only_column(array: Array, name: str) -> Array:
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 2 and array.shape[1] == 2:
        raise InputError(
            f"{name} has two columns, and either could be meant. "
            "Pass the positive class's column alone, for example predict_proba(X)[:, 1]."
        )
    raise InputError(
        f"{name} must have one value a row, but has shape {array.shape}. "
        "Pass one column, or use rocpr.evaluate_classes for a column a class."
    )


def _exact_numbers(items: Array, name: str) -> Array:
    """Python objects as one numeric type, provided that this keeps different numbers apart."""
    listed = items.tolist() if items.dtype == object else list(items[:1])
    for item in listed:
        if not isinstance(item, abstract.Real | Decimal | np.bool_) or isinstance(item, np.timedelta64):
            found = "text" if isinstance(item, str | bytes) else f"{type(item).__name__} values"
            raise InputError(f"{name} holds {found}, such as {item!r}. It must be one column of real numbers.")
    if all(isinstance(item, abstract.Integral | np.bool_) for item in listed):
        whole = [int(item) for item in listed]
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(whole, default=0) and max(whole, default=0) <= np.iinfo(dtype).max:
                return np.array(whole, dtype)
    try:
        converted = np.array(listed, float)
    except OverflowError:
        converted = np.empty(0)
    if len(np.unique(converted)) != len(set(listed)):
        raise InputError(f"{name} holds numbers that no one 64-bit type can tell apart. Round or rank them first.")
    return converted


def _unwrap(values: Any, role: str) -> Column:
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        return _also_missing(Column(np.asarray(values.data)), np.ma.getmaskarray(values))
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        return Column(np.asarray(tensor.float() if "bfloat" in str(tensor.dtype) else tensor))
    source = library(values)
    if source == "narwhals":
        return _unwrap(values.to_native(), role)
    if source in ("pandas", "polars", "pyarrow") and hasattr(values, "columns"):
        _only_column(np.empty((0, len(values.columns))), f"`{role}`")
        values = values.iloc[:, 0] if source == "pandas" else values[0] if source == "pyarrow" else values[:, 0]
    if source == "pandas" and hasattr(values, "factorize"):
        return _from_pandas(values)
    if source in ("polars", "pyarrow") and hasattr(values, "null_count"):
        import polars as pl

        return _from_polars(values if source == "polars" else pl.Series(values))
    return _from_sequence(values, role)


def _from_sequence(values: object, role: str) -> Column:
    if isinstance(values, Mapping | Set | str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"`{role}` must be a list, array or column of values, not {type(values).__name__}.")
    if hasattr(values, "__array__"):
        return Column(np.asarray(values))
    items = values if isinstance(values, list | tuple) else list(values)
    kinds = set(map(type, items))
    if any(kind.__name__ == "MaskedConstant" for kind in kinds):
        return Column(np.fromiter(items, object, len(items)))
    try:
        array = np.asarray(items)
    except ValueError:
        raise InputError(f"the rows of `{role}` differ in length. Pass one value a row.") from None
    # NumPy would spell numbers as text beside text, and round large whole numbers beside floats.
    rounded = array.dtype.kind == "f" and kinds != {float} and bool((np.abs(array) >= float(EXACT_IN_FLOAT)).any())
    return Column(np.array(items, object) if rounded or array.dtype.kind in "US" else array)


def _from_pandas(values: Any) -> Column:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return Column(np.asarray(values))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        missing = np.asarray(values.isna())
        filled = values.fillna(dtype.numpy_dtype.type(0).item()) if missing.any() else values
        return _also_missing(Column(filled.to_numpy(dtype.numpy_dtype)), missing)
    if dtype.name == "category":
        codes, levels = getattr(values, "array", values).codes, dtype.categories
    else:
        codes, levels = values.factorize()
    return _also_missing(Column(codes, None, levels.tolist()), codes < 0)


def _from_polars(values: "pl.Series") -> Column:
    import polars as pl

    values = values.alias("")  # Polars would take a name such as ^a$ for a pattern
    missing = values.is_null().to_numpy() if values.null_count() else None
    dtype = values.dtype
    if dtype == pl.Boolean:
        return Column(values.cast(pl.UInt8).fill_null(0).to_numpy().view(bool), missing)
    if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128):
        floats = values.cast(pl.Float64)
        is_exact = floats.n_unique() == values.n_unique()
        return _from_polars(floats) if is_exact else Column(np.array(values.to_list(), object))
    if dtype.is_numeric():
        return Column((values if missing is None else values.fill_null(0)).to_numpy(), missing)
    if dtype in (pl.String, pl.Categorical):
        dtype = pl.Enum(values.drop_nulls().unique().cast(pl.String).sort())
        values = values.cast(dtype)
    if isinstance(dtype, pl.Enum):
        return Column(values.to_physical().fill_null(0).to_numpy(), missing, dtype.categories.to_list())
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        values = values.dt.replace_time_zone(None)  # a day is the user's own day
    return Column(values.to_numpy(), missing)
