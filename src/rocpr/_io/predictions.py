"""Files that hold a model's predicted class, which can pass for the label, or turn its score into a confidence."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from rocpr._base.errors import InputError, listing, option
from rocpr._base.types import Array
from rocpr._inputs.labels import are_alike, choose_classes, is_inferable
from rocpr._io.source import Kind, Source

_BATCH_CELLS = 1 << 19
_MOST_VALUES = 3
_STRAYS = 0.01
"""The share of a column's cells that may be out of place, as where a model failed, without hiding what it holds."""
_ROUNDING = 1e-6
_PREDICTION = re.compile(
    r"(?i)pred(?:ic(?!tor)|s?(?![a-z])|class|label)|guess|(?<![a-z])(?:y_?)?hat|decision|output|classif|assigned"
    r"|inferred|^label$"
)
_YES = re.compile(r"(?i)1(?:\.0)?|true|yes|pos(?:itive)?")
_NO = re.compile(r"(?i)(?:label_)?(?:0|-1)(?:\.0)?|false|no|neg(?:ative)?")
_TRUTH = re.compile(r"(?i)tru[et]|actual|target|gold|outcome|observed|^y$")
_FEWEST_ROWS = 20
"""In fewer rows, it may well be chance that no score is under a half."""


def in_upper_half(scores: Array) -> Counter[int]:
    """How many scores are from a half to all of 1, and of 100. Under 0 is the number of all that are not missing."""
    inside = {whole: (scores >= whole / 2) & (scores <= whole + _ROUNDING) for whole in (1, 100)}
    return Counter({whole: int(np.count_nonzero(each)) for whole, each in {0: scores == scores, **inside}.items()})


class Ranges:
    """The least and the greatest of some columns of numbers, for each value of a column with few values."""

    def __init__(self, by: str, numbers: Sequence[str]) -> None:
        self.by, self.numbers = by, numbers
        self.rows: Counter[object] = Counter()
        self.total = 0
        self._ends: dict[object, dict[str, tuple[float, float]]] = {}
        self._upper = {name: Counter[int]() for name in numbers}

    def scan(self, source: Source) -> Iterator["Ranges"]:
        """Take in the source a batch at a time, so that the caller may stop as soon as it knows enough."""
        wanted: dict[str, Kind] = {**dict.fromkeys(self.numbers, "number"), self.by: "label"}
        for batch in source.batches(wanted, max(_BATCH_CELLS // len(wanted), 1)):
            keys = batch.get_column(self.by).alias("")
            keys = keys.fill_nan(None) if keys.dtype.is_float() else keys
            self.total += keys.count()
            values = keys.drop_nulls().unique(maintain_order=True)
            if len(values) > _MOST_VALUES:
                values = keys.drop_nulls().value_counts(sort=True).to_series().head(_MOST_VALUES)
            for value in values.to_list():
                self._add(value, batch.filter(keys == value))
            yield self

    def _add(self, value: object, rows: pl.DataFrame) -> None:
        self.rows[value] += rows.height
        ends = self._ends.setdefault(value, dict.fromkeys(self.numbers, (math.inf, -math.inf)))
        for name, (low, high) in ends.items():
            values = rows.get_column(name).cast(pl.Float64).to_numpy()
            ends[name] = np.fmin.reduce(values, initial=low), np.fmax.reduce(values, initial=high)
            self._upper[name] += in_upper_half(values)

    def classes(self) -> list[object]:
        """The one or two values that all rows but strays have, or else none."""
        commonest = dict(self.rows.most_common(2))
        return list(commonest) if sum(commonest.values()) >= (1 - _STRAYS) * self.total else []

    def whole(self, name: str) -> tuple[float, float]:
        """A column's least and greatest, whatever the value."""
        own = [ends[name] for ends in self._ends.values()]
        return min((low for low, _ in own), default=math.inf), max((high for _, high in own), default=-math.inf)

    def overlap(self, name: str) -> bool:
        """Whether no cut of this column gives the values. Rounding can put one score on both sides of a cut."""
        if len(classes := self.classes()) != 2:
            return len(self._ends) > 2
        (_, below), (above, _) = sorted(self._ends[value][name] for value in classes)
        return below > above

    def is_cut(self, name: str) -> bool:
        """Whether there are two values, and this column has all of one above all of the other."""
        if len(self._ends) != 2 or self.overlap(name):
            return False
        (least, below), (above, greatest) = sorted(ends[name] for ends in self._ends.values())
        return above <= greatest and (below < above or least < below < greatest)

    def could_be_confidence(self, name: str, certainty: int = 1) -> bool:
        """Whether no score but strays is under half of `certainty`, or over it."""
        return self._upper[name][certainty] >= (1 - _STRAYS) * self._upper[name][0]


def refuse_predicted_label(source: Source, label: str, scores: Sequence[str], probabilities: Sequence[str]) -> None:
    """Refuse a label that the user did not name, if it may be a prediction made from one of these columns."""
    columns = list(dict.fromkeys([*scores, *probabilities]))
    ranges, is_truth = Ranges(label, columns), _TRUTH.search(label)
    for _ in ranges.scan(source):
        if all(map(ranges.overlap, columns)) and (is_truth or not any(map(ranges.could_be_confidence, scores))):
            return
    doubts = [f"it is just column {name!r} cut at a threshold" for name in columns if ranges.is_cut(name)]
    if not is_truth and sum(ranges.rows.values()) >= _FEWEST_ROWS:
        doubts += [
            f"next to no score in column {name!r} is under a half"
            for name in scores
            if ranges.could_be_confidence(name)
        ]
    if doubts:
        raise InputError(
            f"{source.name}: only column {label!r} has two values, but {doubts[0]}, so it may be the model's own "
            f"prediction. Give a file that has the true labels. If these are they, name them: {option('label', label)}."
        )


def refuse_confidence(source: Source, label: str, score: str, certainty: int, candidates: Sequence[str]) -> None:
    """Refuse a score that is hardly ever under half of `certainty`, if one of these columns is a prediction."""
    # Ages and blood pressures are from 50 to 100 too, so there only a column's name is evidence enough.
    for name in candidates if certainty == 1 else filter(_PREDICTION.search, candidates):
        ranges = Ranges(name, [score])
        if not all(
            each.could_be_confidence(score, certainty) and (each.classes() or not each.total)
            for each in ranges.scan(source)
        ):
            continue
        if (len(ranges.rows) == 1 or ranges.overlap(score)) and _is_prediction(source, name, label, ranges.classes()):
            raise InputError(
                f"{source.name}: next to no score in column {score!r} is under a half, and column {name!r} looks like "
                "the predicted class, so the scores look like confidence in that class. To read them so, add "
                f"{option('predicted', name)}. If they are the positive class's after all, add "
                f"{option('predicted', False)}."
            )


def _is_prediction(source: Source, name: str, label: str, values: Sequence[object]) -> bool:
    """By its name; or by holding the classes, if those are no mere yes and no; or if it mostly goes with them."""
    is_named, first = bool(_PREDICTION.search(name)), values[0]
    if is_named == (len(values) == 2):  # two values need no more than the name, and one needs the name
        return is_named
    labels = _counts(source, label)
    same = [each for value in values for each in labels if are_alike(value, each)]
    if len(values) == 1:  # confidence in the positive class is that class's score already
        return bool((same or _NO.fullmatch(str(first))) and not _YES.fullmatch(str(first)))
    if not labels or (len(same) == 2 and not is_inferable(labels)):
        return bool(labels)
    both = next(source.batches({name: "label", label: "label"}, _BATCH_CELLS)).drop_nulls()
    one, other = (
        (cells.alias("") == value).to_numpy() for cells, value in zip(both, (first, [*same, *labels][0]), strict=True)
    )
    agreement = np.corrcoef(one, other)[0, 1] if len(one) and one.std() and other.std() else 0
    if len(same) != 2:  # in other words, either may be the positive; and full agreement is just the label again
        agreement = abs(agreement) * (abs(agreement) < 1 - _ROUNDING)
    return bool(agreement > max(0.3, 3 / math.sqrt(len(one) or 1)))


def _counts(source: Source, column: str) -> dict[object, int]:
    ranges = Ranges(column, [])
    for _ in ranges.scan(source):
        if len(ranges.rows) > 2:
            break
    return ranges.rows


class Confidence(NamedTuple):
    """How a score that is the confidence in a predicted class becomes the positive class's."""

    predicted: str
    positive: object
    """The value of that column that means positive."""
    certainty: int
    """1, or 100 for percentages."""

    @classmethod
    def of(cls, source: Source, label: str, score: str, predicted: str, positive: object) -> "Confidence":
        ranges, labels = Ranges(predicted, [score]), _counts(source, label)
        for _ in ranges.scan(source):
            if len(ranges.rows) > 2:
                raise InputError(
                    f"column {predicted!r} has more than two classes, such as {listing(list(map(repr, ranges.rows)))}, "
                    "so confidence in one does not give the positive class's score. Empty any cell that is no class, "
                    "or save each class's score, and name the positive's."
                )
        least, greatest = ranges.whole(score)
        certainty = 100 if ranges.could_be_confidence(score, 100) and greatest > 1 else 1
        if least < 0 or greatest > certainty + _ROUNDING:
            raise InputError(
                f"column {score!r} runs from {least:g} to {greatest:g}, and confidence in a predicted class is a "
                f"probability. Convert it, or leave out {option('predicted')}."
            )
        classes = choose_classes(labels, f"column {label!r}", source.label_named(label, positive), False, True, False)
        yes, no = ([value for value in ranges.rows if words.fullmatch(str(value))] for words in (_YES, _NO))
        if all(any(are_alike(value, each) for each in labels) for value in ranges.rows):
            own = next((value for value in ranges.rows if are_alike(value, classes.positive)), None)
        elif positive is None and len(yes) <= 1 and len(no) <= 1 and len(yes + no) == len(ranges.rows):
            own = next(iter(yes), None)
        else:
            raise InputError(
                f"column {predicted!r} holds {listing(list(map(repr, ranges.rows)))}, but the labels are "
                f"{listing(list(map(repr, labels)))}. Spell the classes alike in both columns."
            )
        return cls(predicted, own, certainty)

    def of_positive(self, scores: pl.Series, frame: pl.DataFrame) -> pl.Series:
        """The positive class's score in each row of a frame: missing where the prediction is."""
        values = (scores if scores.dtype.is_float() else scores.cast(pl.Float64)).to_numpy()
        # 1 - 0.8 falls just short of 0.2, and would miss a threshold of 0.2.
        digits, wide = np.finfo(values.dtype).precision - 2 * (values.itemsize == 8), values.astype(float)
        is_short = wide.round(digits).astype(values.dtype) == values
        rest = np.where(is_short, (self.certainty - wide.round(digits)).round(digits), self.certainty - wide)
        predicted = frame.get_column(self.predicted).alias("")
        is_missing = (predicted.fill_nan(None) if predicted.dtype.is_float() else predicted).is_null().to_numpy()
        is_positive = self.positive is not None and (predicted == self.positive).fill_null(False).to_numpy()
        return pl.Series(
            scores.name, np.where(is_missing, np.nan, np.where(is_positive, values, rest)).astype(values.dtype)
        )

    def note(self, score: str) -> str:
        return (
            f"Column {score!r} is confidence in the class in {self.predicted!r}. Figures and thresholds are of the "
            f"positive class's score: that confidence where it was predicted, and {self.certainty} minus it elsewhere."
        )
