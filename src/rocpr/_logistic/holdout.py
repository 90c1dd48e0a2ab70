"""Dealing observations into folds, so that each can be scored by a model that has not seen it."""

import numpy as np

from rocpr._base.errors import InputError, option, plural
from rocpr._base.types import IntArray
from rocpr._inputs.rows import Rows

_MOST_OBSERVATIONS = 10**9


def deal(rows: Rows, folds: int, seed: int) -> IntArray:
    """How many of each row's observations each fold holds, as a row for each fold.

    Each class is spread evenly, and a cluster stays whole. A row with a count is split at random, as its
    observations would have been had they come one to a row.
    """
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise InputError(f"{option('folds')} must be a whole number from 2 up, not {folds!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"{option('seed')} must be a whole number from 0 up, not {seed!r}.")
    generator = np.random.default_rng(seed)
    counts = np.ones(len(rows.is_positive), np.intp) if rows.counts is None else rows.counts.astype(np.intp)
    sides = {"positive": rows.is_positive, "negative": ~rows.is_positive}
    for side, members in sides.items():
        available = counts[members].sum() if rows.cluster is None else len(np.unique(rows.cluster[members]))
        if available < folds:
            found = plural(available, f"{side} row" if rows.cluster is None else "cluster")
            found = found if rows.cluster is None else f"{side}s in {found}"
            fewer = f"{option('folds', int(available))} or " if available > 1 else ""
            raise InputError(
                f"{folds} folds each need both classes, but the data has only {found}. "
                f"Use {fewer}{option('in_sample', True)}."
            )

    if rows.cluster is not None:
        sizes, positives = np.bincount(rows.cluster, counts), np.bincount(rows.cluster, counts * rows.is_positive)
        # In this order, the clusters that hold positives are consecutive, and so are those that hold negatives.
        order = np.lexsort((generator.random(len(sizes)), sizes, positives, sizes == positives, sizes == 0))
        return np.asarray(counts * (order.argsort()[rows.cluster] % folds == np.arange(folds)[:, None]))
    if counts.sum() >= _MOST_OBSERVATIONS:
        raise InputError(f"a billion observations are too many to deal into folds. Use {option('in_sample', True)}.")
    held = np.zeros((folds, len(counts)), np.intp)
    for members in sides.values():
        left = counts[members]
        if rows.counts is None:
            held[generator.permutation(len(left)) % folds, members.nonzero()[0]] = 1
            continue
        for fold in range(folds):
            held[fold, members] = drawn = generator.multivariate_hypergeometric(left, left.sum() // (folds - fold))
            left -= drawn
    return held
