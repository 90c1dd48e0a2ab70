import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocpr
from rocpr import Accumulator
from tests.streaming.same import assert_same, datasets, ignores_doubts
from tests.support import binormal

AREAS = ("roc_auc", "average_precision")


def binned(labels, scores, size, batches=1, lower_is_positive=False, **masses):
    accumulator = Accumulator(approximate=size, lower_is_positive=lower_is_positive)
    for batch in np.array_split(np.arange(len(labels)), batches):
        accumulator.update(labels[batch], scores[batch], **{name: each[batch] for name, each in masses.items()})
    return accumulator


@ignores_doubts
@settings(max_examples=80)
@given(datasets(most=25), st.integers(1, 5), st.booleans(), st.sampled_from([None, 1e-4, 0.9]), st.integers(0, 99))
def test_bounds_hold_the_exact_areas(rows, batches, lower, prevalence, seed):
    # Other rows, spread over many powers of ten, leave only a bin or two for those drawn.
    generator = np.random.default_rng(seed)
    labels = np.append(rows[0], generator.random(60) < 0.3)
    scores = np.append(rows[1], generator.normal(size=60) ** (seed | 1))
    masses = {name: np.append(values, np.ones(60)) for name, values in rows[2].items()}
    ev = binned(labels, scores, 1000, batches, lower, **masses).evaluate(prevalence=prevalence)
    exact = rocpr.evaluate(labels, scores, lower_is_positive=lower, prevalence=prevalence, **masses)
    assert ev.count_table.mixed.any()
    for area in AREAS:
        low, high = ev.bounds(area)
        assert low <= exact.value(area) <= high
        assert low <= ev.value(area) <= high


@ignores_doubts
@pytest.mark.parametrize("positives_first", [True, False])
def test_the_best_and_the_worst_order_within_bins_reach_the_bounds(positives_first):
    labels = np.tile(np.arange(400) < 100, 30)
    within = np.where(labels, 500, np.tile(np.arange(400), 30)) if positives_first else np.tile(np.arange(400), 30)
    scores = 4.0 ** np.arange(1, 31).repeat(400) * (1 + within * 1e-9)
    ev, exact = binned(labels, scores, 1000).evaluate(), rocpr.evaluate(labels, scores)
    for area, slack in zip(AREAS, (1e-11, 1e-11 if positives_first else 1e-3), strict=True):
        assert ev.bounds(area)[positives_first] == pytest.approx(exact.value(area), abs=slack)


def test_the_bins_do_not_depend_on_the_order_of_rows_or_of_adding():
    labels, scores = binormal(5000)
    order = scores.argsort()
    pieces = [binned(labels[rows], scores[rows], "8kB", 3) for rows in np.array_split(order, 5)]
    exact = Accumulator()
    exact.update(labels[:100], scores[:100])
    expected = binned(labels, scores, "8kB").evaluate()
    for other in (sum(pieces), sum(pieces[::-1]), exact + binned(labels[100:], scores[100:], "8kB", 50)):
        assert_same(other.evaluate(), expected)
        assert other.evaluate().bounds("ap") == expected.bounds("ap")
    assert (binned(labels, scores, "20kB") + pieces[0]).approximate == 8000


@pytest.mark.parametrize("weighted", [False, True])
def test_memory_stays_within_the_size(weighted):
    accumulator = Accumulator(approximate="200kB")
    for seed in range(40):
        accumulator.update(*binormal(1500, seed=seed), weights=np.full(1500, 0.3) if weighted else None)
        assert len(pickle.dumps(accumulator)) <= 200_000


@pytest.mark.parametrize("log_odds", [-25, 0, 25])
def test_probabilities_near_0_and_near_1_are_told_apart_as_well_as_others(log_odds):
    labels, scores = binormal(100_000, prevalence=0.01)
    ev = binned(labels, 1 / (1 + np.exp(-scores - log_odds)), "300kB", 4).evaluate()
    assert max(np.ptp(ev.bounds(area)) for area in AREAS) < 2e-3


def test_thresholds_are_observed_scores_with_exact_counts():
    labels, scores = binormal(2000)
    ev, exact = binned(labels, scores, 1000, 3).evaluate(), rocpr.evaluate(labels, scores)
    for threshold in ev.roc().thresholds[1:]:
        assert threshold in scores
        assert ev.at(threshold) == exact.at(threshold)


def test_true_ties_cost_nothing():
    labels, scores = binormal(2000)
    assert np.ptp(binned(labels, scores.round(), 1000).evaluate().bounds()) < 1e-11


def test_every_output_says_that_it_is_approximate():
    accumulator = binned(*binormal(2000), 1000)
    ev = accumulator.evaluate()
    for output in (repr(accumulator), repr(ev), str(ev), ev._repr_html_(), ev.name, ev.to_dict()["notes"][0]):
        assert "approximate" in output
    assert ev.to_dict()["models"][0]["roc_auc"]["bounds"] == ev.bounds()._asdict()
    with pytest.raises(rocpr.InputError, match="no bounded area 'ks'"):
        ev.bounds("ks")
