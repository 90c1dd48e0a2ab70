"""What it means for a result from batches to be the in-memory answer."""

import warnings

import numpy as np
import pytest
from hypothesis import strategies as st

from rocpr import DataWarning

SCORES = st.one_of(
    st.sampled_from([-np.inf, -1.0, -0.0, 0.0, 5e-324, 0.25, 0.5, 1 - 2**-53, 1.0, 1 + 2**-52, np.inf]),
    st.floats(0, 1),
    st.floats(allow_nan=False),
)
WEIGHTS = st.one_of(st.floats(0.01, 100), st.sampled_from([1.0, 1e-200, 1e-40, 1e50, 1e200]))
ignores_doubts = pytest.mark.filterwarnings("ignore::rocpr.DataWarning")


@st.composite
def datasets(draw, most=40, weights=WEIGHTS):
    """Labels of both classes, scores, and perhaps weights and counts."""
    size = draw(st.integers(2, most))

    def column(values):
        return np.array(draw(st.lists(values, min_size=size, max_size=size)))

    labels = column(st.booleans())
    labels[draw(st.permutations(range(size)))[:2]] = True, False
    masses = {"weights": weights, "counts": st.integers(1, 300)}
    return labels, column(SCORES), {name: column(each) for name, each in masses.items() if draw(st.booleans())}


def assert_same(found, expected, intervals=True):
    """Every threshold and count agrees: to the digit, unless weights were added in another order."""
    tolerance = 1e-12 if expected.count_table.weighting.weighted else 0
    for fact in ("rows", "dropped", "observations", "classes"):
        assert getattr(found, fact) == getattr(expected, fact)
    ours, theirs = (ev.count_table.in_memory("a test") for ev in (found, expected))
    assert ours.weighting == theirs.weighting
    assert ours.cells.scores.tolist() == theirs.cells.scores.tolist()
    # Weights that are below 2^-400 of the largest are raised to that, row by row or cell by cell.
    np.testing.assert_allclose(ours.cells.sums, theirs.cells.sums, rtol=tolerance, atol=tolerance * 1e-90)
    for area in ("roc_auc", "average_precision"):
        assert found.value(area) == pytest.approx(expected.value(area), rel=0, abs=tolerance)
        if intervals and min(expected.observations) > 1:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                assert found.interval(area).se == pytest.approx(expected.interval(area).se, rel=1e-7, abs=1e-7)
