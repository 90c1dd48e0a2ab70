"""A quick slice of the coverage study. The limits are its targets, widened by two Monte Carlo standard errors."""

import pytest

from benchmarks import coverage
from benchmarks.coverage import Cell

SAMPLES = 600
SLACK = 2 * 100 * (0.05 * 0.95 / SAMPLES) ** 0.5


@pytest.mark.parametrize(
    "cell",
    [
        Cell("plain", 15, 0.01, 0.95),
        Cell("ties", 50, 0.1, 0.8),
        Cell("sampled", 50, 0.01, 0.8),
        Cell("clusters", 210, 0.5, 0.8),
    ],
    ids=lambda cell: cell.design,
)
def test_default_intervals_cover_the_truth(cell):
    rates = coverage.covered(cell, SAMPLES)
    assert {name: rate for name, rate in rates.items() if not 93 - SLACK <= rate <= 97.5 + SLACK} == {}


@pytest.mark.parametrize(
    "cell", [Cell("ties", 200, 0.5, 0.8), Cell("clusters", 210, 0.5, 0.8)], ids=lambda cell: cell.design
)
def test_tests_reject_a_true_null_as_often_as_they_say(cell):
    rates = coverage.equal_models_differ(cell, SAMPLES) | coverage.noise_shows_skill(cell._replace(area=0.5), SAMPLES)
    assert {name: rate for name, rate in rates.items() if not 3.5 - SLACK <= rate <= 6.5 + SLACK} == {}


def test_bands_hold_the_true_curve():
    rates = coverage.bands_cover(Cell("plain", 30, 0.1, 0.8), 30)
    assert min(rates.values()) >= 90
