"""Which slice each row is in, from one or more columns."""

import datetime
from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, get_args

import numpy as np

from rocpr._base.errors import InputError, listing, option, unknown, warn
from rocpr._base.types import IntArray, cached
from rocpr._inputs.columns import Column, encode, named_columns
from rocpr._inputs.rows import Key, Rows

Period = Literal["day", "week", "month"]


def as_keys(by: Any) -> dict[str, object]:
    """The columns in `by`, by name: one column, one name, a list of columns or of names, a mapping or a frame."""
    if (named := named_columns(by)) is not None:
        return {str(name): column for name, column in named.items()}
    first = by[0] if isinstance(by, list | tuple) and by else None
    is_several = hasattr(first, "__len__") and not isinstance(first, str | tuple)
    columns = list(by) if is_several else [by]
    names = [each if isinstance(each, str) else getattr(each, "name", None) for each in columns]
    if len(set(names)) < len(names) or not all(isinstance(name, str) and name for name in names):
        names = ["group"] if len(columns) == 1 else [f"group_{k}" for k in range(1, len(columns) + 1)]
    return dict(zip(map(str, names), columns, strict=True))


def label_of(name: object) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


class Slices:
    """The distinct values of some keys, in order, and the rows that have each.

    Dates and times are cut to the start of their `period`: the day by default. A week starts on Monday.
    """

    emptied: Sequence[Hashable] = ()
    """Slices that are not among `names`, since all of their rows were left out."""
    left_out: Mapping[Hashable, IntArray] = MappingProxyType({})
    """For each slice that lost rows: their codes among the rows that are gone."""

    @classmethod
    def of(cls, rows: Rows, period: Period | None = None) -> "Slices":
        """The slices of checked rows, with a warning if any is `emptied`."""
        slices = cls(rows.keys, period)
        if rows.source.keys_left_out:
            is_named = np.all([key.codes >= 0 for key in rows.source.keys_left_out], axis=0)
            gone = cls([Key(key.codes[is_named], key.levels) for key in rows.source.keys_left_out], period)
            named, here = is_named.nonzero()[0], set(slices.names)
            slices.left_out = {name: named[gone.rows_of(code)] for code, name in enumerate(gone.names)}
            slices.emptied = [name for name in gone.names if name not in here]
        if slices.emptied:
            warn(
                f"No rows are left of {listing([repr(label_of(name)) for name in slices.emptied])}: "
                "every one has a missing value, or a weight or count of zero."
            )
        return slices

    def __init__(self, keys: Sequence[Key], period: Period | None = None) -> None:
        if period is not None and period not in get_args(Period):
            raise unknown("period", period, get_args(Period))
        is_date = [any(isinstance(level, datetime.date) for level in key.levels[:2]) for key in keys]
        if period is not None and not any(is_date):
            raise InputError(
                f"{option('period')} needs a column of dates, but the slices are values such as {keys[0].levels[0]!r}. "
                "Write dates as 2026-01-31: year first, with hyphens."
            )
        first, *others = (
            _in_order(key, period if dated else None, dated) for key, dated in zip(keys, is_date, strict=True)
        )
        codes = first.codes
        names: list[Any] = [(level,) for level in first.levels] if others else first.levels
        for key in others:
            codes, pairs = encode(Column(codes.astype(np.int64) * len(key.levels) + key.codes))
            names = [(*names[pair // len(key.levels)], key.levels[pair % len(key.levels)]) for pair in pairs]
        self.codes: IntArray = codes
        self.names = names
        self.sizes = np.bincount(codes, minlength=len(names))
        self.starts = self.sizes.cumsum() - self.sizes

    @cached
    def order(self) -> IntArray:
        """Row numbers, slice after slice. NumPy sorts 16-bit numbers in linear time."""
        order = self.codes.astype(np.uint16).argsort(kind="stable")
        for shift in range(16, len(self.names).bit_length(), 16):
            order = order[(self.codes[order] >> shift).astype(np.uint16).argsort(kind="stable")]
        return order

    def unscored(self, rows: Rows, place: int) -> dict[str, float]:
        """`Provenance.unscored` for one slice of these rows."""
        if rows.source.gaps is None or (gone := self.left_out.get(self.names[place])) is None:
            return {}
        lacking = {name: int(each[gone].sum()) for name, each in rows.source.gaps.is_unscored.items()}
        return {name: count / (count + int(self.sizes[place])) for name, count in lacking.items()}

    def rows_of(self, code: int) -> IntArray:
        return self.order[self.starts[code] : self.starts[code] + self.sizes[code]]


def _in_order(key: Key, period: Period | None, is_date: bool) -> Key:
    """With only the levels that are used, sorted."""
    used = np.bincount(key.codes, minlength=len(key.levels)).nonzero()[0].tolist()
    levels: list[Any] = [_start_of(key.levels[k], period) if is_date else key.levels[k] for k in used]
    try:
        names = sorted(set(levels))
    except TypeError:
        names = sorted(set(levels), key=str)
    if names == key.levels:
        return Key(key.codes.astype(np.intp, copy=False), names)
    code_of = {name: code for code, name in enumerate(names)}
    renumbered = np.zeros(len(key.levels), np.intp)
    renumbered[used] = [code_of[level] for level in levels]
    return Key(renumbered[key.codes], names)


def _start_of(moment: Hashable, period: Period | None) -> Hashable:
    if not isinstance(moment, datetime.date):
        return moment
    day = moment.date() if isinstance(moment, datetime.datetime) else moment
    back = {"week": day.weekday(), "month": day.day - 1}.get(period or "day", 0)
    return day - datetime.timedelta(back)
