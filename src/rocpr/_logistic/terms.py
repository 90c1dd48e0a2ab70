"""Features and categories as the columns of a regression."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocpr._base.errors import InputError, listing, option
from rocpr._base.types import BoolArray, FloatArray, IntArray
from rocpr._inputs.labels import find
from rocpr._inputs.options import Origin
from rocpr._inputs.rows import Rows

MOST_LEVELS = 500


class Category(NamedTuple):
    name: str
    reference: Hashable
    codes: IntArray
    """Each row's level."""
    columns: slice


@dataclass(frozen=True, eq=False)
class Terms:
    """The intercept, each feature, and each level of a category but its reference."""

    names: list[str]
    matrix: FloatArray
    """Features are centred and scaled here, so that no tolerance depends on their units. Each column is contiguous."""
    to_given_units: FloatArray
    """Turns the coefficients of `matrix` into those of the features as given."""
    categories: list[Category]

    def held_out(self, rows: BoolArray, trained: FloatArray) -> tuple[FloatArray, set[str]]:
        """The matrix of `rows`, and the categories in which some have a level with no mass in `trained`.

        Such a level counts as the average one, so that its score does not depend on the choice of reference.
        """
        matrix, new = self.matrix[rows], set()
        for category in self.categories:
            if (is_new := np.bincount(category.codes, trained)[category.codes[rows]] == 0).any():
                matrix[is_new, category.columns] = np.average(self.matrix[:, category.columns], 0, trained)
                new.add(category.name)
        return matrix, new


def build(rows: Rows, categorical: Sequence[str], reference: Mapping[str, Hashable], origin: Origin) -> Terms:
    """The terms of checked rows, whose scores are the features and whose keys are the categories."""
    names, columns, centres, spreads = ["intercept"], [np.ones(len(rows.is_positive))], [0.0], [1.0]
    for name, given in rows.scores.items():
        values = given.astype(float)
        if (infinite := np.isinf(values)).any():
            row = rows.source.row_numbers()[infinite.argmax()]
            raise InputError(f"column {name!r} is infinite at {origin.locate(int(row))}. A feature must be finite.")
        # Medians, since one wild value would squeeze all the others into a mean's last digits.
        centres.append(float(np.median(values)))
        values -= centres[-1]
        spreads.append(float(np.median(abs(values[values != 0]))) if values.any() else 1.0)
        names.append(name)
        columns.append(values / spreads[-1])

    categories = []
    for name, key in zip(categorical, rows.keys, strict=True):
        codes = key.codes.astype(np.intp)
        levels = _levels(name, {key.levels[code]: code for code in np.unique(codes).tolist()})
        base = _reference(name, list(levels), reference, origin)
        del levels[base]
        categories.append(Category(name, base, codes, slice(len(names), len(names) + len(levels))))
        names += [f"{name}={level}" for level in levels]
        columns += [codes == code for code in levels.values()]

    to_given_units = np.eye(len(names))
    to_given_units[0, : len(centres)] -= centres
    to_given_units[:, : len(spreads)] /= spreads
    return Terms(names, np.array(columns, float).T, to_given_units, categories)


def _levels(name: str, found: dict[Hashable, int]) -> dict[Hashable, int]:
    if len(found) == 1:
        raise InputError(f"column {name!r} is {next(iter(found))!r} in every row, so it tells nothing. Leave it out.")
    if len(found) > MOST_LEVELS:
        raise InputError(
            f"column {name!r} has {len(found):,} levels, and a category can have {MOST_LEVELS}. Merge rare levels; "
            f"or, if it says which rows belong together, give it as {option('cluster')}."
        )
    return dict(sorted(found.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def _reference(name: str, levels: list[Hashable], reference: Mapping[str, Hashable], origin: Origin) -> Hashable:
    if name not in reference:
        return levels[0]
    if (found := find(reference[name], levels, origin.as_typed)) is None:
        raise InputError(
            f"column {name!r} has no level {reference[name]!r} to be the reference. "
            f"Choose from {listing(list(map(repr, levels)), most=20, last='or')}."
        )
    return found
