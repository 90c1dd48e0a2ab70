"""A column of scores for each class, matched to the classes by name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocpr._base.errors import InputError, listing, plural
from rocpr._base.types import Array, BoolArray, IntArray, PerClass
from rocpr._inputs.columns import Column, named_columns, pick
from rocpr._inputs.labels import REST, Classes, classify, find
from rocpr._inputs.options import RowOptions, refuse_unsupported
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Key, Rows
from rocpr._kernels import threads

_BLOCK_VALUES = 1 << 15


class ClassRows(NamedTuple):
    """One model's checked rows, with a score for each class."""

    rows: Rows
    """What the classes share. Its `is_positive` means nothing."""
    scores: dict[Hashable, Array]
    truth: IntArray | list[BoolArray]
    """Each row's code among the classes; or, where a row can have several, a column for each class."""

    def one_vs_rest(self, code: int) -> Rows:
        label, scores = list(self.scores.items())[code]
        is_positive = self.truth[code] if isinstance(self.truth, list) else self.truth == code
        return replace(self.rows, is_positive=is_positive, scores={str(label): scores}, classes=Classes(label, REST))

    def take(self, chosen: IntArray) -> "ClassRows":
        truth = [each[chosen] for each in self.truth] if isinstance(self.truth, list) else self.truth[chosen]
        return ClassRows(self.rows.take(chosen), {label: each[chosen] for label, each in self.scores.items()}, truth)


def by_class(matrix: object, classes: Sequence[Hashable] | None, role: str, data: object = None) -> dict[Hashable, Any]:
    """A matrix, frame or mapping as a column for each class. A bare matrix needs `classes` to name its columns."""
    if data is not None and isinstance(matrix, list | tuple) and all(isinstance(name, str) for name in matrix):
        matrix = {name: pick(data, name) for name in matrix}
    if (named := named_columns(matrix)) is not None:
        if classes is None:
            return named
        found = [find(label, list(named), as_typed=True) for label in classes]
        if all(name is not None for name in found):
            return {label: named[name] for label, name in zip(classes, found, strict=True)}
        if any(name is not None for name in found) and list(named) != list(range(len(named))):
            raise InputError(f"only some columns of `{role}` are named for classes: {_listed(named)}. Name them all.")
        columns = list(named.values())
    else:
        columns = _columns_of(matrix, role)
        if classes is None:
            raise InputError(
                f"the columns of `{role}` have no names, and their order is never guessed. "
                "Say which class each is for, as in classes=model.classes_."
            )
    if len(columns) != len(classes):
        raise InputError(f"`{role}` has {plural(len(columns), 'column')}, but {len(classes):,} classes are named.")
    return dict(zip(classes, columns, strict=True))


def _columns_of(matrix: Any, role: str) -> list[object]:
    if hasattr(matrix, "detach"):
        return [matrix[:, k] for k in range(matrix.shape[1])] if matrix.ndim == 2 else _columns_of([], role)
    try:
        array = np.asanyarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    except ValueError:
        raise InputError(f"the rows of `{role}` differ in length. Give each a value for every class.") from None
    if array.ndim != 2:
        raise InputError(f"`{role}` must have a column for each class. For one column of scores, use rocpr.evaluate.")
    if isinstance(array, np.ma.MaskedArray):
        return list(array.T)
    turned = np.empty(array.shape[::-1], array.dtype)  # a block at a time, so that each is read from memory once

    def turn(rows: slice) -> None:
        turned[:, rows] = array[rows].T

    threads.run(turn, threads.slices(len(array), max(_BLOCK_VALUES // max(array.shape[1], 1), 512)))
    turned.setflags(write=False)
    return list(turned)


def prepare_classes(
    labels: Any,
    models: Mapping[str, object],
    classes: Sequence[Hashable] | None,
    options: RowOptions,
    keys: tuple[object, ...] = (),
) -> dict[str, ClassRows]:
    """Check labels, and each model's columns. Labels are one column of classes, or a 0/1 column for each class."""
    refuse_unsupported("classes", options._asdict())
    classes = None if classes is None else [each.item() if hasattr(each, "item") else each for each in classes]
    if classes is not None and len(set(classes)) < len(classes):
        raise InputError(f"a class is named twice in {_listed(classes)}. Name each once.")
    data, origin = options.data, options.origin
    is_multilabel = _is_matrix(labels)
    if is_multilabel and classes is None and all(named_columns(each) is None for each in (labels, *models.values())):
        classes = list(range(np.shape(labels)[1]))  # two bare matrices of one shape pair off column by column
    columns = {name: by_class(matrix, classes, name, data) for name, matrix in models.items()}
    classes = list(next(iter(columns.values())))
    if len(classes) < 2:
        raise InputError(
            f"there must be scores for two or more classes, but there are only those for {_listed(classes)}."
        )
    for name, own in columns.items():
        if set(own) != set(classes):
            raise InputError(f"{name!r} has scores for {_listed(own)}, but the first model for {_listed(classes)}.")

    truths = list(by_class(labels, classes, "labels", data).values()) if is_multilabel else [labels]
    scores = {f"{name}[{label!r}]": own[label] for name, own in columns.items() for label in classes}
    rows = prepare(truths[0], scores, options, keys=(*truths[1:], *keys), binary=False).owned()
    if not len(rows.is_positive):
        raise InputError("every row has a weight or count of zero, so there are no rows to evaluate.")
    label_keys = rows.keys[: len(truths)]
    truth: IntArray | list[BoolArray]
    if is_multilabel:
        truth = [_marks(key, label) for key, label in zip(label_keys, classes, strict=True)]
    else:
        truth, classes = _class_codes(*label_keys[0], classes, origin.as_typed)
    checked = iter(rows.scores.values())
    shared = replace(rows, scores={}, weight_scale=PerClass(*[rows.weight_scale.negative] * 2))
    shared.keys, shared.source.keys_left_out = rows.keys[len(truths) :], rows.source.keys_left_out[len(truths) - 1 :]
    if (gaps := rows.source.gaps) is not None:
        by_model = np.reshape(list(gaps.is_unscored.values()), (len(columns), len(classes), -1)).any(axis=1)
        shared.source.gaps = gaps._replace(is_unscored=dict(zip(columns, np.asarray(by_model), strict=True)))
    return {name: ClassRows(shared, {label: next(checked) for label in classes}, truth) for name in columns}


def _is_matrix(labels: object) -> bool:
    if isinstance(labels, list | tuple):
        return len(labels) > 0 and np.ndim(labels[0]) == 1 and len(labels[0]) > 1
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    return isinstance(labels, Mapping) or (len(shape) == 2 and shape[1] > 1)


def _marks(key: Key, label: Hashable) -> BoolArray:
    column = Column(key.codes, None, key.levels)
    return classify(column, lambda: f"the label column for {label!r}", None, partial=True).is_positive


def _class_codes(
    codes: Array, levels: list[Hashable], classes: list[Hashable], as_typed: bool
) -> tuple[IntArray, list[Hashable]]:
    """Each row's code among the classes, and the classes as the labels spell them."""
    code_of, spelled = np.zeros(len(levels), np.intp), list(classes)
    used = np.bincount(codes, minlength=len(levels)).nonzero()[0].tolist()
    by_label = {label: code for code, label in enumerate(classes)}
    taken: dict[Hashable, Hashable] = {}
    for level in used:
        label = levels[level]
        # A column's name is text even where labels are numbers.
        match = label if label in by_label else find(label, classes, as_typed or not isinstance(label, str))
        if match is None:
            raise InputError(
                f"the label {label!r} has no column of scores: there are scores for {_listed(classes)}. "
                "Add its column, or correct or remove its rows."
            )
        if (other := taken.setdefault(match, label)) != label:
            raise InputError(
                f"the labels {other!r} and {label!r} differ, and both would take the scores for {match!r}. "
                "Add a column for each, or spell them alike."
            )
        code_of[level], spelled[by_label[match]] = by_label[match], label
    return code_of[codes], spelled


def _listed(names: Iterable[object]) -> str:
    return listing([repr(name) for name in names], most=12)
