"""Which columns hold the label and the scores, when the user has not said."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from rocpr.errors import InputError, listing, option
from rocpr.files.clean import is_text
from rocpr.files.numbers import MISSING, looks_numeric
from rocpr.files.source import Source

_INDEX_NAME = re.compile(
    r"column 1|unnamed: \d+|__index_level_\d+__|\.\.\.1|#|_n_|obs|index|row(?:[ _.]?(?:names?|number|n[or]))?"
    r"|(?:.*[ _.])?id",
    re.I,
)
_BATCH_ROWS = 1 << 18


def choose_columns(
    source: Source, label: str | None, scores: Sequence[str], *, taken: Collection[str] = ()
) -> tuple[str, list[str], list[str]]:
    """The label column, the score columns, and a note for each that was chosen rather than named.

    A column is chosen only when it is the sole candidate. `taken` columns have another use.
    """
    chosen = [source.resolve(score) for score in scores]
    label = None if label is None else source.resolve(label)
    notes = []
    if label is None or not chosen:
        used = {label, *chosen, *map(source.resolve, taken)}
        sample = source.sample()
        if sample.is_empty():
            raise InputError(f"{source.name} has a header but no rows. It needs a row for each case.")
        free = {cells.name: _values(cells) for cells in sample if cells.name not in used}
        free = {name: values for name, values in free.items() if not _is_index(name, values)}
        if label is None:
            label = _sole(source, "label", "two values", _labels(source, free))
            notes.append(f"Using column {label!r} as the label, as no other has two values.")
        if not chosen:
            numeric = [name for name, values in free.items() if name != label and _is_numeric(values)]
            chosen = [_sole(source, "score", "numbers", numeric)]
            notes.append(f"Using column {chosen[0]!r} as the score, as it is the only candidate.")
    if label in chosen:
        raise InputError(f"column {label!r} is both the label and a score. Name a different column for one.")
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise InputError(f"column {twice[0]!r} is given twice as a score. Give it once.")
    return label, chosen, notes


def _sole(source: Source, role: str, holding: str, candidates: list[str]) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        names = listing([repr(name) for name in candidates], most=20, last="or")
        raise InputError(
            f"{source.name}: the {role} could be column {names}. Name it, for example {option(role, candidates[0])}."
        )
    names = listing([repr(name) for name in source.columns], most=20)
    raise InputError(
        f"{source.name}: no column is clearly the {role}, as no unused one holds {holding}. "
        f"Name it with {option(role)}. The columns are {names}."
    )


def _values(cells: pl.Series) -> list[str]:
    """The cells that are not missing, as comparable text; none for a column of dates or lists."""
    if not (is_text(cells) or cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        return []
    values = cells.alias("").drop_nulls().cast(pl.String).str.strip_chars()
    return [value.casefold() for value in values.to_list() if value not in MISSING]


def _is_index(name: str, values: list[str]) -> bool:
    whole = [value.removesuffix(".0") for value in values]
    if _INDEX_NAME.fullmatch(name) and all(value.isdigit() for value in whole):
        return len(set(whole)) > 2 or len(set(whole)) == len(whole)
    counting = any(whole == [str(first + row) for row in range(len(whole))] for first in (0, 1))
    return counting and len(whole) > 2


def _is_numeric(values: list[str]) -> bool:
    # Most, not all: a stray word in the scores should be reported, not hide the column.
    return 2 * sum(map(looks_numeric, values)) > len(values)


def _labels(source: Source, free: dict[str, list[str]]) -> list[str]:
    possible = [name for name, values in free.items() if 1 <= len(set(values)) <= 2]
    if len(possible) <= 1:
        return possible
    # A rare class may be absent from the first rows, so only all of them tell it from a constant.
    seen: dict[str, set[object]] = {name: set() for name in possible}
    for batch in source.batches(dict.fromkeys(possible, "label"), _BATCH_ROWS):
        for cells in batch:
            known = cells.alias("").drop_nans() if cells.dtype.is_float() else cells.alias("")
            if len(seen[cells.name]) <= 2:
                seen[cells.name].update(known.drop_nulls().unique().head(3).to_list())
    return [name for name in possible if len(seen[name]) == 2]
