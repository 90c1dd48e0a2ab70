"""Each average over classes, as a weighted mean of one-against-the-rest problems."""

from dataclasses import replace
from typing import get_args

import numpy as np

from rocpr._base.errors import InputError, unknown
from rocpr._base.types import Array, FloatArray
from rocpr._inputs.labels import BOOLEAN
from rocpr._inputs.matrices import ClassRows
from rocpr._inputs.rows import Rows
from rocpr._kernels import threads
from rocpr._metrics import areas
from rocpr._metrics.registry import Average

AVERAGES: tuple[Average, ...] = get_args(Average)


def class_masses(data: ClassRows) -> FloatArray:
    masses = data.rows.masses()
    if isinstance(data.truth, list):
        return np.array([marks.sum() if masses is None else masses[marks].sum() for marks in data.truth], float)
    return np.bincount(data.truth, masses, len(data.scores)).astype(float)


def is_defined(data: ClassRows) -> Array:
    """For each class, whether there are rows both in it and out of it."""
    sizes = class_masses(data._replace(rows=replace(data.rows, weights=None, counts=None)))
    return (sizes > 0) & (sizes < len(data.rows.is_positive))


def balanced(data: ClassRows) -> ClassRows:
    """With every class given the same mass.

    A class's ROC AUC against the rest is then the mean of its areas against each other class, so the macro
    average is the measure of Hand and Till (2001), at the cost of one ordering a class rather than one a pair.
    """
    if isinstance(data.truth, list):
        raise InputError("the Hand-Till average needs each row to have just one class. Use macro, weighted or micro.")
    masses = class_masses(data)
    weights = (masses.max() / masses[data.truth]) * (1.0 if data.rows.weights is None else data.rows.weights)
    return data._replace(rows=replace(data.rows, weights=weights))


def pooled(data: ClassRows) -> Rows:
    """Every class's decisions as one problem: a copy of the rows for each class, end to end."""
    columns, count = list(data.scores.values()), len(data.scores)
    scores = np.concatenate(columns)
    if any(each.dtype != scores.dtype and each.dtype.kind in "iu" and abs(each).max() > 2**53 for each in columns):
        raise InputError("the classes' scores are of types that cannot be pooled exactly. Give them one type.")
    is_positive = np.concatenate([data.one_vs_rest(place).is_positive for place in range(count)])
    rows = data.rows.map(lambda column: np.tile(column, count))
    return replace(rows, is_positive=is_positive, scores={"micro": scores}, classes=BOOLEAN)


def problems(data: ClassRows, average: Average) -> list[tuple[int | None, Rows, float]]:
    """The problems that make up an average: each one's class, rows and share. Undefined classes are left out."""
    if average not in AVERAGES:
        raise unknown("average", average, AVERAGES)
    if average == "micro":
        return [(None, pooled(data), 1.0)]
    shares = class_masses(data) if average == "weighted" else np.ones(len(data.scores))
    data = balanced(data) if average == "hand-till" else data
    return [(place, data.one_vs_rest(place), float(shares[place])) for place in is_defined(data).nonzero()[0].tolist()]


def headline(data: ClassRows, average: Average) -> areas.Headline:
    """Both areas, averaged, without keeping any table."""
    parts = problems(data, average)
    values = threads.run(lambda part: areas.headline_of_rows(part[1], next(iter(part[1].scores))), parts)
    return areas.Headline(*np.average(values, axis=0, weights=[share for _, _, share in parts]))
