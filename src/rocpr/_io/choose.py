"""Which columns hold the label and the scores, when the user has not said."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl

from rocpr._base.errors import InputError, listing, option
from rocpr._io.clean import is_text
from rocpr._io.numbers import MISSING, looks_numeric
from rocpr._io.predictions import in_upper_half, refuse_confidence, refuse_predicted_label
from rocpr._io.source import Source

_INDEX_NAME = re.compile(
    r"column 1|unnamed: \d+|__index_level_\d+__|\.\.\.1|#|_n_|obs|index|row(?:[ _.]?(?:names?|number|n[or]))?"
    r"|(?:.*[ _.])?id",
    re.I,
)
_BATCH_CELLS = 1 << 19
_MOST_IDS = 4
_NEARLY_ALL = 0.95
"""Enough of the first rows to have all rows read. It is loose, as they may hold more than their share of strays."""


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
        is_guessed = label is None
        if label is None:
            label = _sole(source, "label", "two values", _labels(source, free))
            notes.append(f"Using column {label!r} as the label, as no other has two values.")
        if not chosen:
            numeric = [name for name, values in free.items() if name != label and _is_numeric(values)]
            chosen = [_sole(source, "score", "numbers", numeric)]
            notes.append(f"Using column {chosen[0]!r} as the score, as it is the only candidate.")
        if is_guessed:
            others = [name for name, values in free.items() if name != label and _are_probabilities(values)]
            refuse_predicted_label(source, label, chosen, others)
    if label in chosen:
        raise InputError(f"column {label!r} is both the label and a score. Name a different column for one.")
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise InputError(f"column {twice[0]!r} is given twice as a score. Give it once.")
    return label, chosen, notes


def check_for_confidence(source: Source, label: str, scores: Sequence[str]) -> None:
    """Refuse scores that the file shows to be confidence in a predicted class. The first rows mostly rule that out."""
    if len(source.columns) < len(scores) + 2:
        return
    for cells in source.sample(scores):
        score, values = cells.name, cells.alias("")
        if is_text(values):
            values = values.cast(pl.String).str.strip_chars(" %").str.replace(",", ".")
        elif not values.dtype.is_numeric():
            continue
        upper = in_upper_half(values.cast(pl.Float64, strict=False).to_numpy())
        for certainty in (1, 100):
            if upper[certainty] >= _NEARLY_ALL * upper[0]:
                others = (cells for cells in source.sample() if cells.name not in (label, *scores))
                refuse_confidence(source, label, score, certainty, [each.name for each in others if _is_binary(each)])


def _is_binary(cells: pl.Series) -> bool:
    values = _values(cells)
    return sum(count for _, count in Counter(values).most_common(2)) >= _NEARLY_ALL * len(values) > 0


def id_columns(source: Source, taken: Collection[str]) -> list[str]:
    """The few columns, among those that every file has, that are most likely to name the cases."""
    found = []
    for cells in source.sample():
        values = [] if cells.name in taken else _values(cells)
        is_everywhere = all(cells.name in reader.columns for reader in source.readers)
        if is_everywhere and len(set(values)) > max(len(values) / 25, 2) and not _are_probabilities(values):
            found.append((not _INDEX_NAME.fullmatch(cells.name), -len(set(values)), cells.name))
    return [name for *_, name in sorted(found)[:_MOST_IDS]]


def _are_probabilities(values: list[str]) -> bool:
    return len(set(values)) > 2 and all(
        re.fullmatch(r"0?[.,]\d+|[01](?:[.,]0*)?|\d(?:[.,]\d+)?e-\d+", each) for each in values
    )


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
        # The first column of a file without a header is as likely to be its scores.
        return len(set(whole)) == len(whole) or (len(set(whole)) > 2 and name != "column 1")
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
    for batch in source.batches(dict.fromkeys(possible, "label"), _BATCH_CELLS // len(possible)):
        for cells in batch:
            known = cells.alias("").drop_nans() if cells.dtype.is_float() else cells.alias("")
            if len(seen[cells.name]) <= 2:
                seen[cells.name].update(known.drop_nulls().unique().head(3).to_list())
    return [name for name in possible if len(seen[name]) == 2]
