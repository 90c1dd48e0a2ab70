"""One unpenalised logistic regression, and what can go wrong with it: collinear columns and separation.

Damped Newton steps climb until the likelihood is flat, which it also becomes while a coefficient runs off to
infinity. One more step tells the two apart: if it moves no row's log-odds, the maximum exists and has been reached.
Otherwise a linear programme finds the rows that can be separated (Albert and Anderson 1984), and if there are none,
further steps finish the fit. With many rows, or a fit to similar rows at hand, a few steps from a cheaper start are
tried first.

Under separation a flat likelihood proves nothing, as one row with a wild value can hold every step back. So the rows
that overlap are fitted alone, and the others are sent to their own side along a direction that moves none of those.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import linprog
from scipy.special import expit, log_expit

from rocpr._base.errors import InputError
from rocpr._base.types import Array, BoolArray, FloatArray
from rocpr._kernels import threads

Separation = Literal["perfect", "quasi"] | None

_NEGLIGIBLE, _ROUNDING = 1e-7, 1e-11
_CERTAIN = 12.0
_FEW_STEPS, _MOST_STEPS = 8, 200
_SAFE_MOVE = 0.5
_WILD = 1e3
"""So many typical deviations from the median that tolerances relative to a value would hide the rest of its row."""
_FLAT = 1e-10
"""A gain in log-likelihood, for each row, that is too small to go on for."""
_ROWS_FOR_A_START, _ROWS_IN_CACHE = 100_000, 8192
_TOO_EXTREME = "the fit does not converge. Look for extreme values or weights, and cap them or take logs."


class Solution(NamedTuple):
    coefficients: FloatArray
    """Zero for a column that is not `used`. Under separation, those that fit the other rows."""
    used: BoolArray
    """The columns that are not combinations of earlier ones."""
    separated: BoolArray
    """The rows whose class the columns give away."""
    free: FloatArray
    """A column for each direction in which the coefficients can go without moving a row that is not separated."""
    escape: FloatArray
    """How far they go in each. Added to `coefficients`, it could round them away."""

    def separation(self) -> Separation:
        return "perfect" if self.separated.all() else "quasi" if self.separated.any() else None

    def probabilities(self, matrix: FloatArray) -> FloatArray:
        """Under separation log-odds are huge, so they are drawn in, or rounding would tie their rows at 1."""
        log_odds = matrix @ self.coefficients
        if self.separated.any():
            log_odds += _along(matrix, self.free) @ self.escape
            moderate = log_odds.clip(-_CERTAIN, _CERTAIN)
            log_odds = moderate + np.arcsinh(log_odds - moderate)
        return np.asarray(expit(log_odds))


def solve(matrix: FloatArray, is_positive: BoolArray, masses: FloatArray, near: Solution | None = None) -> Solution:
    """Maximise the likelihood. The first column must be the intercept's. `near` is the solution for similar rows."""
    used = independent_columns(matrix)
    signed, masses = np.where(is_positive, 1.0, -1.0)[:, None] * matrix[:, used], masses / masses.mean()
    separated, some = np.zeros(len(matrix), bool), slice(None, None, len(matrix) // _ROWS_FOR_A_START + 1)
    found = None
    if near is not None and not near.separated.any():
        found = _newton(signed, masses, near.coefficients[used], _FEW_STEPS)
    elif some.step > 1 and 0 < is_positive[some].mean() < 1:
        found = _newton(signed, masses, _climb(signed[some], masses[some]), _FEW_STEPS)
    if found is None:
        start = _climb(signed, masses)
        if (found := _newton(signed, masses, start, 1)) is None and not (separated := _separated_rows(signed)).any():
            found = _maximum(signed, masses, start)
    free, escape = np.empty((used.sum(), 0)), np.empty(0)
    if found is None:
        found, free, escape = _fit_separated(signed, masses, separated)
    to_all_columns = np.eye(len(used))[:, used]
    return Solution(to_all_columns @ found, used, separated, to_all_columns @ free, escape)


def _fit_separated(
    signed: FloatArray, masses: FloatArray, separated: BoolArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A solution's `coefficients`, `free` and `escape`. Refused unless they prove that `separated` is right."""
    found, (settled, free) = np.zeros(signed.shape[1]), _free_directions(signed[~separated])
    if settled.any():
        overlap, overlap_masses = signed[~separated][:, settled], masses[~separated] / masses[~separated].mean()
        found[settled] = _maximum(overlap, overlap_masses, _climb(overlap, overlap_masses))
    moves = _along(signed, free)
    if (moves.any(axis=1) != separated).any():
        raise InputError(_TOO_EXTREME)
    # A row's side does not depend on its length or mass, so neither may be extreme enough to stall the climb.
    moves = moves[separated]
    tamed = moves / (abs(moves).max(axis=1, keepdims=True) / _WILD).clip(1)
    direction = _climb(tamed, (masses[separated] / masses[separated].mean()).clip(1 / _WILD))
    if not ((gains := moves @ direction) > 0).all():
        raise InputError(_TOO_EXTREME)
    needed = (_CERTAIN - 2 * (signed[separated] @ found).clip(max=0)) / gains
    return found, free, direction * needed.max(initial=1)


def _maximum(signed: FloatArray, masses: FloatArray, start: FloatArray) -> FloatArray:
    if (found := _newton(signed, masses, start, _MOST_STEPS)) is None:
        raise InputError(_TOO_EXTREME)
    return found


def _climb(signed: FloatArray, masses: FloatArray) -> FloatArray:
    """Coefficients at which the likelihood has become flat, whether or not it has a maximum."""
    found = np.zeros(signed.shape[1])
    for _ in range(_MOST_STEPS):
        step, gain = _newton_step(signed, masses, signed @ found)
        found = found + _damped(signed, masses, found, step, abs(signed @ step))
        if not gain > _FLAT * len(masses):
            break
    return found


def _newton(signed: FloatArray, masses: FloatArray, found: FloatArray, most_steps: int) -> FloatArray | None:
    """The maximum, or None if this many steps do not reach it."""
    for _ in range(most_steps):
        margins = signed @ found
        step, _ = _newton_step(signed, masses, margins)
        moves = abs(signed @ step)
        if (moves <= _NEGLIGIBLE * (1 + abs(margins))).all():
            return found + step
        found = found + _damped(signed, masses, found, step, moves)
    return None


def independent_columns(matrix: FloatArray) -> BoolArray:
    """The columns that are not combinations of earlier ones."""
    small = _triangle(_unit_rows(matrix))
    used, basis = np.zeros(matrix.shape[1], bool), np.empty((len(small), 0))
    for index, column in enumerate(small.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)  # twice, as once leaves rounding error along the basis
        if np.linalg.norm(rest) > _NEGLIGIBLE * np.linalg.norm(column):
            used[index], basis = True, np.column_stack([basis, rest / np.linalg.norm(rest)])
    return used


def partners(matrix: FloatArray, used: BoolArray, column: int) -> list[int]:
    """The used columns, other than the intercept, of which `column` is a combination."""
    shares = np.linalg.lstsq(matrix[:, used], matrix[:, column])[0]
    return [int(index) for index in used.nonzero()[0][abs(shares) > 1e-6] if index]


def unbounded(solution: Solution, combinations: FloatArray) -> BoolArray:
    """Which `combinations` of the coefficients the rows that are not separated leave undetermined."""
    return np.asarray(_along(combinations, solution.free).any(axis=1))


def _free_directions(matrix: FloatArray) -> tuple[BoolArray, FloatArray]:
    """The independent columns, and for each of the others a direction that moves no row."""
    free = np.eye(matrix.shape[1])
    if not len(matrix):
        return np.zeros(len(free), bool), free
    used, small = independent_columns(matrix), _triangle(_unit_rows(matrix))
    lengths = np.linalg.norm(small, axis=0)
    shares = np.linalg.lstsq(small[:, used] / lengths[used], small[:, ~used])[0]
    shares[abs(shares) < _ROUNDING * lengths[~used]] = 0  # or a wild value would magnify the rounding error
    free[np.ix_(used, ~used)] = -shares / lengths[used, None]
    return used, free[:, ~used]


def _along(matrix: FloatArray, directions: FloatArray) -> FloatArray:
    """How far each direction moves each row: exactly zero where its terms cancel."""
    moves = matrix @ directions
    return np.where(abs(moves) > _NEGLIGIBLE * (abs(matrix) @ abs(directions)), moves, 0)


def covariance(
    matrix: FloatArray,
    is_positive: BoolArray,
    solution: Solution,
    weights: FloatArray | None,
    counts: FloatArray,
    cluster: Array | None,
) -> FloatArray:
    """The inverse information, or with weights or clusters the sandwich estimate (Binder 1983).

    Separated rows carry no information, so it holds only for coefficients that are not `unbounded`.
    """
    overlap, whole = ~solution.separated, np.zeros((matrix.shape[1],) * 2)
    if not overlap.any():
        return whole
    used = solution.used.copy()
    used[used] = independent_columns(matrix[overlap][:, used])
    columns, log_odds = matrix[:, used], matrix @ solution.coefficients
    weight = overlap * (1.0 if weights is None else weights / weights.mean())
    root = _information_root(columns, weight * counts, log_odds)
    half = solve_triangular(root, np.eye(len(root)))
    if weights is not None or cluster is not None:
        pulls = (weight * (is_positive - expit(log_odds)))[:, None] * columns
        if cluster is None:
            pulls, clusters = pulls * np.sqrt(counts)[:, None], counts.sum()
        else:
            pulls = np.column_stack([np.bincount(cluster, pull * counts) for pull in pulls.T])
            clusters = len(np.unique(cluster))
        half = half @ half.T @ _triangle(pulls).T * np.sqrt(clusters / (clusters - 1))
    whole[np.ix_(used, used)] = half @ half.T
    return whole


def _information_root(columns: FloatArray, masses: FloatArray, log_odds: FloatArray) -> FloatArray:
    root_odds = np.exp(-abs(log_odds) / 2)
    return _triangle(columns * (np.sqrt(masses) * root_odds / (1 + root_odds**2))[:, None])


def _newton_step(signed: FloatArray, masses: FloatArray, margins: FloatArray) -> tuple[FloatArray, float]:
    """The step, and the gain in log-likelihood that it predicts. NaN if the uncertain rows do not determine one."""
    root = _information_root(signed, masses, margins)
    if (abs(root.diagonal()) < 1e-100).any():
        return np.full(signed.shape[1], np.nan), np.nan
    whitened = solve_triangular(root, (masses * expit(-margins)) @ signed, trans="T")
    return solve_triangular(root, whitened), float(whitened @ whitened) / 2


def _damped(
    signed: FloatArray, masses: FloatArray, start: FloatArray, step: FloatArray, moves: FloatArray
) -> FloatArray:
    """The step, halved until it does not overshoot. `moves` is how far it takes each row's log-odds."""
    if moves.max() < _SAFE_MOVE:  # such a step cannot overshoot, and checking costs as much as the step did
        return step
    step, limit = np.nan_to_num(step), -masses @ log_expit(signed @ start) * (1 + 1e-12)
    while -masses @ log_expit(signed @ (start + step)) > limit:
        step = step / 2
    return step


def _separated_rows(signed: FloatArray) -> BoolArray:
    """The rows that some direction puts on their own side, while it puts no row on the wrong one.

    Rows that overlap still do when others join them. So rows with a wild value are judged last, and only in the
    directions that the rest leave free, where that value mostly plays no part.
    """
    overlap = abs(signed).max(axis=1) < _WILD
    if overlap.all():
        return _separable_rows(signed)
    overlap[overlap] = ~_separable_rows(signed[overlap])
    moves = _along(signed, _free_directions(signed[overlap])[1])
    separated: BoolArray = moves.any(axis=1) & ~overlap
    if separated.any():
        separated[separated] = _separable_rows(moves[separated])
    return separated


def _separable_rows(signed: FloatArray) -> BoolArray:
    """The linear programme behind `_separated_rows`. It cannot see values far below the greatest in their row."""
    distinct, codes = np.unique(_unit_rows(signed), axis=0, return_inverse=True)
    separated = np.zeros(len(distinct), bool)
    while len(rest := distinct[~separated]):
        binding = np.arange(len(rest)) % (len(rest) // 500 + 1) == 0
        while True:  # few rows decide the answer, so they join the programme only once it has wronged them
            sides = rest[binding]
            direction = linprog(-rest.mean(axis=0), -sides, np.zeros(len(sides)), bounds=(-1, 1)).x
            if direction is None:
                raise InputError(_TOO_EXTREME)
            margins = rest @ direction
            wronged = ((margins < -1e-10) & ~binding).nonzero()[0]
            if not len(wronged):
                break
            binding[wronged[margins[wronged].argsort()[:500]]] = True
        if not (margins > _NEGLIGIBLE).any():
            break
        separated[~separated] = margins > _NEGLIGIBLE
    return separated[codes]


def _unit_rows(matrix: FloatArray) -> FloatArray:
    return np.asarray(matrix / abs(matrix).max(axis=1, keepdims=True))


def _triangle(matrix: FloatArray) -> FloatArray:
    """A small matrix whose columns have the same lengths and angles."""
    blocks = threads.slices(len(matrix), max(_ROWS_IN_CACHE, 8 * matrix.shape[1]))
    if len(blocks) > 1:
        matrix = np.vstack([np.linalg.qr(matrix[rows], mode="r") for rows in blocks])
    return np.asarray(np.linalg.qr(matrix, mode="r"))
