"""scikit-learn's rules for `y_true`, `y_score` and `sample_weight`, which differ from rocpr's own.

Rows pair by position, scores must be finite, and the positive class follows each function's rule. An error
starts with the phrase that callers of scikit-learn match on, where there is one.
"""

from collections.abc import Hashable
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rocpr._base.errors import InputError, listing
from rocpr._base.types import Array, BoolArray
from rocpr._inputs.columns import BLOCK, Column, encode, read_numbers
from rocpr._inputs.labels import BOOLEAN, classify
from rocpr._inputs.options import IN_MEMORY, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Provenance, Rows
from rocpr._kernels import threads
from rocpr.sklearn._extra import bad_parameter

MODEL = "y_score"


class Target(NamedTuple):
    """`y_true`, understood."""

    kind: Literal["binary", "multiclass", "multilabel-indicator"]
    classes: list[Hashable]
    """The labels that occur, in ascending order."""
    codes: Array
    """Each label's code among them."""

    def marks(self, label: Hashable) -> BoolArray:
        """Where `label` is."""
        if label not in self.classes:
            return np.zeros(self.codes.shape, bool)
        code = self.classes.index(label)
        return self.codes if code and self.codes.dtype == bool else np.equal(self.codes, code)

    def default_positive(self) -> int:
        if self.classes not in ([0, 1], [-1, 1], [0], [-1], [1]):
            raise InputError(
                f"y_true takes value in {{{', '.join(map(repr, self.classes))}}} and pos_label is not specified: "
                "either make y_true take value in {0, 1} or {-1, 1} or pass pos_label explicitly."
            )
        return 1


def as_array(values: ArrayLike, name: str) -> Array:
    """`values` in NumPy, with a lone column flattened."""
    if type(values) is np.ndarray:
        array = values
    elif isinstance(values, str) or hasattr(values, "nnz") or not hasattr(values, "__len__"):
        raise bad_parameter(name, "a dense array, list or column", values)
    else:
        array = np.asarray(values)
    if array.ndim == 0:
        raise TypeError(f"{name} is the single value {values!r:.60}. Pass one value a row.")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def read_target(y_true: ArrayLike) -> Target:
    labels = as_array(y_true, "y_true")
    if labels.size == 0 or labels.ndim > 2:
        raise InputError(f"y_true has shape {labels.shape}. Pass a label, or a row of 0s and 1s, for each sample.")
    classes, codes = _classes(labels.ravel() if labels.ndim == 2 else labels)
    if labels.ndim == 1:
        return Target("binary" if len(classes) <= 2 else "multiclass", classes, codes)
    if len(classes) > 2 or isinstance(classes[0], str):
        raise InputError("multiclass-multioutput format is not supported. Pass one column of y_true at a time.")
    return Target("multilabel-indicator", classes, codes.reshape(labels.shape))


def _classes(labels: Array) -> tuple[list[Hashable], Array]:
    kind = labels.dtype.kind
    if kind in "biuf":
        if kind == "f":
            _check_finite(labels, "y_true")
        try:  # 0/1 and -1/1, which need no sorting
            is_one, (one, other) = classify(Column(labels), str, None, partial=True)
        except InputError:
            pass
        else:
            ones = np.count_nonzero(is_one)
            if 0 < ones < len(labels):
                return [other, one], is_one
            return [one if ones else other], np.zeros_like(is_one)
    elif isinstance(labels[0], bytes):
        raise TypeError("Support for labels represented as bytes is not supported. Decode y_true to text first.")
    elif not isinstance(labels[0], str):
        raise InputError(
            f"unknown format is not supported: y_true holds {labels.dtype} values such as {labels[0]!r}. "
            "Convert it to whole numbers or text, for example with .astype(int)."
        )
    codes, found = encode(Column(labels))
    if kind == "f" and not all(label.is_integer() for label in found):
        raise InputError("continuous format is not supported: y_true holds fractions. Labels come before scores.")
    if kind not in "OT":
        return found, codes
    if stray := [label for label in found if not isinstance(label, str)]:
        raise TypeError(f"y_true holds {stray[0]!r} among text labels. Fill in or leave out such rows.")
    classes, ranks = np.unique(np.array(found, object), return_inverse=True)
    return classes.tolist(), ranks[codes]


def read_finite(values: ArrayLike, name: str) -> Array:
    """Scores or weights, of any shape."""
    array = as_array(values, name)
    if array.dtype.kind not in "fiub":
        column = read_numbers(array.ravel(), name)
        values = column.values if column.missing is None else np.where(column.missing, np.nan, column.values)
        array = values.reshape(array.shape)
    if array.dtype.kind == "f":
        _check_finite(array, name)
    return array


def _check_finite(values: Array, name: str) -> None:
    def is_finite(rows: slice) -> bool:
        block = values[rows]
        return bool(np.count_nonzero(np.isfinite(block)) == block.size)

    if threads.all_slices(is_finite, len(values), BLOCK):
        return
    first = tuple(np.argwhere(~np.isfinite(values))[0])
    raise InputError(
        f"Input {name} contains {'NaN' if np.isnan(values[first]) else 'infinity'}, first at "
        f"{IN_MEMORY.locate(first[0])}. Replace or leave out such rows."
    )


def check_lengths(*arrays: Array) -> None:
    if len(set(map(len, arrays))) > 1:
        sizes = listing([f"{len(array):,}" for array in arrays])
        raise InputError(f"inconsistent numbers of samples: the arguments have {sizes} rows. Pass one value a row.")


def check_label(pos_label: object) -> None:
    if type(pos_label) is not int and not isinstance(pos_label, str | Real | np.bool_):
        raise bad_parameter("pos_label", "a number, text or a boolean", pos_label)


def check_choice(value: object, name: str, choices: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise bad_parameter(name, listing(list(map(repr, choices)), last="or"), value)


def binary_rows(is_positive: BoolArray, scores: Array, sample_weight: ArrayLike | None) -> Rows:
    """Rows that may lack a class. Those with a weight of zero are gone."""
    if scores.ndim != 1:
        raise InputError(
            f"y should be a 1d array, but y_score has shape {scores.shape}. "
            "Pass the positive class's column alone, for example predict_proba(X)[:, 1]."
        )
    if len(scores) != len(is_positive):
        check_lengths(is_positive, scores)
    if sample_weight is None and scores.dtype.kind != "b" and scores.dtype.isnative:  # nothing is left to check
        return Rows(is_positive, {MODEL: scores}, BOOLEAN, False, Provenance(len(scores)))
    weights = None if sample_weight is None else read_finite(sample_weight, "sample_weight")
    if weights is not None:
        check_lengths(scores, weights)
        if weights.ndim > 1:
            raise InputError(f"sample_weight has shape {weights.shape}. Pass one weight a row.")
    rows = prepare(is_positive, {MODEL: scores}, RowOptions(weights=weights), partial=True)
    if not len(rows.is_positive):
        raise InputError("every sample_weight is zero. At least one must be above zero.")
    return rows
