"""A logistic regression's coefficients, with their uncertainty, or the reason why one has no value."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from rocpr._base.errors import InputError, listing, option, plural
from rocpr._base.types import FloatArray
from rocpr._inputs.rows import Rows
from rocpr._logistic import solver
from rocpr._logistic.solver import Solution
from rocpr._logistic.terms import Terms


@dataclass(frozen=True)
class Coefficient:
    """The change in log-odds for one unit of a feature, or from the reference level. Tests are Wald's."""

    value: float = math.nan
    se: float = math.nan
    pvalue: float = math.nan
    odds_ratio: float = math.nan
    odds_ratio_low: float = math.nan
    odds_ratio_high: float = math.nan
    undefined: str | None = None
    """Why there is no value: "collinear" or "separation"."""

    def to_dict(self) -> dict[str, float | str | None]:
        return asdict(self)


def estimate(
    terms: Terms, rows: Rows, solution: Solution, weights: FloatArray | None, counts: FloatArray, level: float
) -> dict[str, Coefficient]:
    """Each term's coefficient, in the units that its feature came in."""
    freedom = math.inf if rows.cluster is None else len(np.unique(rows.cluster)) - 1
    if not freedom:
        raise InputError(f"all rows are in one cluster, which gives no standard error. Leave out {option('cluster')}.")
    to_units = terms.to_given_units
    spread = solver.covariance(terms.matrix, rows.is_positive, solution, weights, counts, rows.cluster)
    values, errors = to_units @ solution.coefficients, np.sqrt(abs((to_units @ spread @ to_units.T).diagonal()))
    with np.errstate(all="ignore"):
        reach = stdtrit(freedom, (1 + level) / 2) * errors
        pvalues = 2 * stdtr(freedom, -abs(values / errors))
        columns = np.array([values, errors, pvalues, *np.exp([values, values - reach, values + reach])]).T.tolist()
    is_unbounded = solver.unbounded(solution, to_units)
    reasons = np.where(solution.used, np.where(is_unbounded, "separation", ""), "collinear").tolist()
    return {
        name: Coefficient(undefined=reason) if reason else Coefficient(*row)
        for name, row, reason in zip(terms.names, columns, reasons, strict=True)
    }


def doubts(terms: Terms, solution: Solution, coefficients: dict[str, Coefficient]) -> list[str]:
    """What a reader must know of collinear features and of separation."""
    said = []
    for column in (~solution.used).nonzero()[0].tolist():
        others = [repr(terms.names[index]) for index in solver.partners(terms.matrix, solution.used, column)]
        cause = f"is collinear with {listing(others)}" if others else "is constant"
        said.append(f"{terms.names[column]!r} {cause}, so it adds nothing and was left out.")
    if solution.separated.all():
        said.append(
            "Perfect separation: the features give away every row's class, so no coefficient has a finite estimate, "
            "and the scores are not probabilities to rely on. Look for a feature that leaks the label, or use fewer."
        )
    elif solution.separated.any():
        names = [repr(name) for name, each in coefficients.items() if each.undefined == "separation"]
        said.append(
            f"Quasi-separation: the features give away the class of {plural(solution.separated.sum(), 'row')}, so "
            f"there is no finite estimate for {listing(names)}. Merge levels that hold only one class, or leave the "
            "feature out."
        )
    return said
