"""From labels and scores straight to one area, and the warnings about doubtful scores."""

from typing import Any, Unpack

import numpy as np

from rocpr._base import display
from rocpr._base.errors import option, warn
from rocpr._base.types import Array
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._metrics import areas


def roc_auc(labels: Any, scores: Any, **options: Unpack[RowKeywords]) -> float:
    """The chance that a positive outscores a negative, a tie counting a half. Takes `evaluate`'s options.

    >>> roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return float(_headline(labels, scores, options).roc_auc)


def average_precision(labels: Any, scores: Any, **options: Unpack[RowKeywords]) -> float:
    """The mean, over positives, of the precision at each one's score. Takes `evaluate`'s options.

    Tied rows are flagged together, and nothing is interpolated. With no skill it is about the prevalence.

    >>> round(average_precision([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.833
    """
    return float(_headline(labels, scores, options).average_precision)


def _headline(labels: Any, scores: Any, options: RowKeywords) -> areas.Headline:
    rows = prepare(labels, {"scores": scores}, RowOptions.of(options))
    values = rows.scores["scores"]
    both = areas.headline_of_rows(rows, "scores")
    if rows.source.dropped:  # a bare number has nowhere else to report them
        warn(rows.source.notes[0])
    warn_of_labels("scores", values)
    warn_if_backwards("scores", both.roc_auc, rows.lower_is_positive)
    return both


def warn_of_labels(name: str, scores: Array) -> None:
    if abs(scores.item(0)) not in (0, 1):
        return
    for low in (0, -1):
        if all(((part == 1) | (part == low)).all() for part in (scores[:64], scores)) and np.ptp(scores) > 0:
            warn(
                f"the values of {name!r} are only {low} and 1, so they look like predicted labels, and ROC AUC is "
                "then just balanced accuracy. Pass probabilities or decision scores if the model has them."
            )


def warn_if_backwards(name: str, area: float, lower_is_positive: bool, is_one_of_several: bool = False) -> None:
    if area < 0.5 - 1e-12:
        flip = option("lower_is_positive_for", name) if is_one_of_several else option("lower_is_positive", True)
        direction = (
            f"higher scores mean positive, leave out {'the option that says otherwise' if is_one_of_several else flip}"
            if lower_is_positive
            else f"lower scores mean positive, use {flip}"
        )
        warn(
            f"ROC AUC of {name!r} is {display.number(area)}, below 0.5. Check the positive class and the score "
            f"column. Scores are never flipped unasked: if {direction}."
        )
