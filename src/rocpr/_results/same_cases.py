"""Whether two samples that are taken to be separate are in fact the same cases, scored twice."""

import math

import numpy as np

from rocpr._base.errors import InputError, option
from rocpr._base.types import Array
from rocpr._results.core import Core

_BY_ID, _BY_POSITION = 3.0, 4.5
"""Standard errors of the correlation. Separate samples of one design may well have their labels in one order."""
_MOST_RELABELLED = 0.02


def refuse_same_cases(one: Core, other: Core, ids: tuple[Array, Array] | None = None, by: str = "row for row") -> None:
    """Refuse samples whose labels agree, by these ids or by position, and whose scores move together within a class.

    An unpaired test takes the samples to vary independently, and is then far too cautious.
    """
    if one.sample.rows is None or other.sample.rows is None or (ids is None and one.rows != other.rows):
        return
    if one.sample.rows.counts is not None or other.sample.rows.counts is not None:  # such rows are no single cases
        return
    places: tuple[Array | slice, Array | slice] = (slice(None), slice(None))
    if ids is not None:
        shared, *found = np.intersect1d(*ids, return_indices=True)
        if 2 * len(shared) < min(map(len, ids)):
            return
        order = found[0].argsort()
        places = found[0][order], found[1][order]
    labels = one.sample.rows.is_positive[places[0]]
    agree = labels == other.sample.rows.is_positive[places[1]]
    # Where a class is rare, nearly all labels agree by chance.
    if (~agree).sum() > min(_MOST_RELABELLED * len(labels), labels.sum() / 2, (~labels).sum() / 2):
        return
    products, freedom = 0.0, 0
    for side in (agree & labels, agree & ~labels):
        ranks = [ev.sample.ranks[own][side].astype(float) for ev, own in zip((one, other), places, strict=True)]
        if len(ranks[0]) > 2 and all(map(np.ptp, ranks)) and not all(map(_is_sorted, ranks)):
            products += np.corrcoef(ranks[0], ranks[1])[0, 1] * (len(ranks[0]) - 1)
            freedom += len(ranks[0]) - 1
    units = min(freedom, one.sample.independent_units, other.sample.independent_units)
    correlation = min(products / max(freedom, 1), 1 - 1e-9)
    if correlation > 0 and math.atanh(correlation) * math.sqrt(max(units - 3, 0)) > (_BY_ID if ids else _BY_POSITION):
        raise InputError(
            f"these look like the same cases, scored twice: {by}, the labels agree and the scores move together. "
            "An unpaired test would miss real differences. Give each model a column of its own, with one row for "
            f"each case, and compare those columns, as with {option('score')} twice or rocpr.compare."
        )


def _is_sorted(ranks: Array) -> bool:
    """Separate samples that were each sorted by score move together too."""
    steps = np.diff(ranks)
    return bool((steps >= 0).all() or (steps <= 0).all())
