"""Which rows are positive."""

import unicodedata
from collections.abc import Callable, Collection, Hashable
from typing import NamedTuple, TypeVar

import numpy as np

from rocpr._base.errors import CountsError, InputError, listing, on_command_line, option, plural
from rocpr._base.types import Array, BoolArray
from rocpr._inputs.columns import BLOCK, Column, encode
from rocpr._kernels import threads

Label = TypeVar("Label")

_FEW = 4096
_PAIRS = (("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"))


class Classes(NamedTuple):
    """The label of each class. In one batch of many, either can be None for not yet seen."""

    positive: Hashable
    negative: Hashable


class Labels(NamedTuple):
    is_positive: BoolArray
    classes: Classes


BOOLEAN = Classes(True, False)
REST = "the rest"


def spelling(label: object) -> str:
    """A label as typed, so that 1, 1.0 and ' 1 ' read alike, as do 'Poor' and 'poor'."""
    text = str(label).strip().casefold()
    whole, point, fraction = text.partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and not fraction.strip("0") else text


def without_slips(text: str) -> str:
    """One spelling for all that differ by a plain slip: spacing, character width, a final full stop, a word's case.

    Letter case tells codes apart, such as the grades A and a, the genotypes Aa and AA, or ids.

    >>> [without_slips(each) for each in ("POOR.", "New  york", "No", "A", "Aaa", "a1B", "xYz")]
    ['poor', 'new york', 'no', 'A', 'Aaa', 'a1B', 'xYz']
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if any(map(str.isdigit, text)):
        return text
    text = text.removesuffix(".")
    lower = text.casefold()
    is_word = lower in ("no", "ok", "ill", "on", "off") or len(set(filter(str.isalpha, lower))) > 2
    is_usual = all(word in (word.lower(), word.upper(), word.capitalize(), word.title()) for word in text.split())
    return lower if is_word and is_usual else text


def are_alike(one: object, other: object) -> bool:
    """Whether labels from two files name one class, though each file may spell it in its own way."""
    if isinstance(one, str) and isinstance(other, str) and any(map(str.isalpha, one)):
        return without_slips(one) == without_slips(other)
    return find(one, [other], as_typed=True) is not None or find(other, [one], as_typed=True) is not None


def find(label: object, among: list[Label], as_typed: bool) -> Label | None:
    """The one of `among` that `label` names, or None."""
    found = [each for each in among if each == label]
    if not found and as_typed:
        typed = spelling(label)
        names = {typed, {"1": "true", "0": "false"}.get(typed)}
        found = [
            each for each in among if spelling(each) == typed or (isinstance(each, bool) and spelling(each) in names)
        ]
        if len(found) > 1:
            raise InputError(f"{label!r} could be {listing(list(map(repr, found)), last='or')}. Spell it exactly.")
    return found[0] if found else None


def classify(
    column: Column,
    name: Callable[[], str],
    positive: Hashable,
    *,
    one_vs_rest: bool = False,
    as_typed: bool = False,
    partial: bool = False,
) -> Labels:
    """Mark the positive rows. Rows with no label count as neither class.

    `as_typed` forgives case, spaces and number formats in `positive`. With `partial`, these are only some of
    the rows, so the positive class need not be among them.
    """
    values = column.values
    if column.missing is None and column.levels is None and not one_vs_rest:
        if values.dtype.kind == "b" and positive is None:
            return Labels(values, BOOLEAN)
        if values.dtype.kind in "iuf" and (positive is None or (type(positive) is int and positive == 1)):
            is_positive = _ones_among_zeros(values)
            if is_positive is not None:
                return Labels(is_positive, Classes(1, 0 if not partial or not is_positive.all() else None))

    codes, levels = _two_values(column) or encode(column)
    known = codes if column.missing is None else codes[~column.missing]
    few = len(levels) <= 4
    counts = [np.count_nonzero(known == k) for k in range(len(levels))] if few else np.bincount(known).tolist()
    sizes = {level: int(size) for level, size in zip(levels, counts, strict=False) if size}
    classes = choose_classes(sizes, name(), positive, one_vs_rest, as_typed, partial)
    is_positive = codes == levels.index(classes.positive) if classes.positive in sizes else codes < -1
    return Labels(is_positive, classes)


def choose_classes(
    sizes: dict[Hashable, int], name: str, positive: Hashable, one_vs_rest: bool, as_typed: bool, partial: bool
) -> Classes:
    """Decide the two classes from how many rows have each label."""
    if isinstance(positive, np.generic):
        positive = positive.item()
    present = list(sizes)
    if len(present) > 2 and not (one_vs_rest and positive is not None):
        raise _too_many(sizes, name, positive)
    if positive is None:
        return _infer(sizes, name)
    found = find(positive, present, as_typed)
    others = [label for label in present if found is None or label != found]
    if found is None and present and not (partial and (one_vs_rest or len(present) == 1)):
        raise CountsError(
            f"the positive label {positive!r} was not found: {name} holds {_holdings(sizes)}. "
            + ("Name one of these." if len(present) > 1 else "There are no positive rows to evaluate.")
        )
    negative = REST if one_vs_rest else others[0] if others else None
    return Classes(positive if found is None else found, negative)


def _ones_among_zeros(values: Array) -> BoolArray | None:
    is_one = np.empty(len(values), bool)

    def check(rows: slice) -> bool:
        block = values[rows]
        np.equal(block, 1, out=is_one[rows])
        if block.dtype.kind != "f" and len(block) > _FEW:
            return bool(block.view(f"u{block.itemsize}").max() <= 1)
        ones = np.count_nonzero(is_one[rows])
        return bool(ones == np.count_nonzero(block if block.dtype.kind != "f" else block != 0))

    return is_one if threads.all_slices(check, len(values), BLOCK) else None


def _two_values(column: Column) -> tuple[Array, list[Hashable]] | None:
    """`encode` for the usual case, by two comparisons and no sort."""
    values = column.values
    if column.levels is not None or column.missing is not None or not len(values) or values.dtype.kind not in "biufUS":
        return None
    differs = values != values[0]
    second = values[differs.argmax()]
    if differs.any() and np.count_nonzero(values == second) != np.count_nonzero(differs):
        return None
    return differs.view(np.int8), [values[0].item(), second.item()]


def is_inferable(labels: Collection[object]) -> bool:
    """Whether these labels say by themselves which is positive."""
    return any({spelling(label) for label in labels} <= set(pair) for pair in _PAIRS)


def _infer(sizes: dict[Hashable, int], name: str) -> Classes:
    spelled = {spelling(label): label for label in sizes}
    for yes, no in _PAIRS:
        if set(spelled) <= {yes, no} and len(spelled) == len(sizes):
            return Classes(spelled.get(yes), spelled.get(no))
    rarest = min(sizes, key=sizes.__getitem__)
    doubt = "and either could be the event" if len(sizes) > 1 else "which could be the event or not"
    raise CountsError(
        f"{name} holds {_holdings(sizes)}, {doubt}.\nName the positive class, for example {option('positive', rarest)}."
    )


def _holdings(sizes: dict[Hashable, int]) -> str:
    labels = sorted(sizes, key=str) if len(sizes) <= 8 else list(sizes)[:8]
    named = [f"{label!r} ({plural(sizes[label], 'row')})" for label in labels]
    return listing([*named, f"{len(sizes) - 8:,} more"] if len(sizes) > 8 else named, most=9)


def _too_many(sizes: dict[Hashable, int], name: str, positive: Hashable) -> InputError:
    if any(isinstance(label, float) and not label.is_integer() for label in sizes):
        return CountsError(
            f"{name} holds {len(sizes):,} different numbers, such as {next(iter(sizes))!r}, so these labels "
            "look like scores. The labels and the scores may be swapped: labels come first."
        )
    several = "--score-prefix" if on_command_line.get() else "rocpr.evaluate_classes"
    chosen = f"{option('positive')} and " if positive is None else ""
    return CountsError(
        f"{name} holds more than two label values: {_holdings(sizes)}.\n"
        f"Correct or remove the stray rows; or set one class against all others with {chosen}"
        f"{option('one_vs_rest', True)}; or judge every class with {several}."
    )
