import numpy as np
import pytest

import rocpr
from tests.support import binormal, needs_reference, reference_columns, slow_counts


def probabilities(rows):
    labels, scores = binormal(rows)
    return labels, (1 / (1 + np.exp(-scores))).round(2), np.arange(rows) % 3 + 0.5


@needs_reference
def test_the_cost_curve_matches_the_reference(chunks):
    rows, expected = reference_columns("rocr_simple.csv"), reference_columns("rocr_simple_ecost.csv")
    curve = rocpr.evaluate(rows["label"], rows["score"]).cost_curve()
    np.testing.assert_allclose([curve.x, curve.y], list(expected.values()), rtol=0, atol=1e-10)


def test_the_cost_curve_is_the_least_cost_of_any_threshold(chunks):
    labels, scores, weights = probabilities(80)
    ev = rocpr.evaluate(labels, scores, weights=weights)
    curve, rates = ev.cost_curve(), ev.table(["fnr", "fpr"])
    for x in np.linspace(0, 1, 41):
        least = (x * rates["fnr"] + (1 - x) * rates["fpr"]).min()
        point = ev.at(curve.thresholds[curve.x.searchsorted(x, "right") - 1])
        assert [np.interp(x, curve.x, curve.y), x * point.fnr + (1 - x) * point.fpr] == pytest.approx([least] * 2)


def test_net_benefit_follows_its_definition(chunks):
    labels, scores, weights = probabilities(80)
    risks = np.unique([0, 0.05, *scores[:9]])
    curve = rocpr.evaluate(labels, scores, weights=weights).net_benefit(risks[::-1])
    for risk, model, flag_all in curve.table().iter_rows():
        tp, fp, fn, tn = (float(count) / weights.sum() for count in slow_counts(labels, scores, risk, weights))
        assert (model, flag_all) == pytest.approx(
            (tp - fp * risk / (1 - risk), tp + fn - (fp + tn) * risk / (1 - risk))
        )
    assert curve.thresholds.tolist() == risks.tolist()


def test_flagging_all_breaks_even_at_a_stated_prevalence():
    curve = rocpr.evaluate(*probabilities(80)[:2], prevalence=0.05).net_benefit([0, 0.05])
    assert curve.flag_all == pytest.approx([0.05, 0])


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_reliability_averages_the_rows_of_each_bin(chunks, strategy):
    labels, scores, weights = probabilities(200)
    bins = rocpr.evaluate(labels, scores, weights=weights, prevalence=0.1).reliability(5, strategy=strategy)
    weights = weights * np.where(labels, 1, 9 * weights[labels].sum() / weights[~labels].sum())
    assert bins.rows.sum() == pytest.approx(weights.sum())
    for low, high, *figures in bins.table().iter_rows():
        held = (scores >= low) & (scores < high)
        means = [np.average(each[held], weights=weights[held]) for each in (scores, labels)]
        assert figures == pytest.approx([weights[held].sum(), *means])


def test_quantile_bins_are_equally_full_however_small_the_probabilities(chunks):
    labels, scores = binormal(100)
    assert rocpr.evaluate(labels, np.exp(scores - 12)).reliability().rows.tolist() == [10] * 10


@pytest.mark.parametrize(
    ("scale", "ask", "message"),
    [
        (10, lambda ev: ev.net_benefit(), "probabilities of being positive"),
        (10, lambda ev: ev.reliability(), "probabilities of being positive"),
        (1, lambda ev: ev.net_benefit([0.5, 1]), "below 1"),
        (1, lambda ev: ev.reliability(0), "whole number"),
        (1, lambda ev: ev.reliability(strategy="even"), "no strategy"),
    ],
)
def test_bad_input_is_refused(scale, ask, message):
    labels, scores, _ = probabilities(40)
    with pytest.raises(rocpr.InputError, match=message):
        ask(rocpr.evaluate(labels, scale * scores))


@pytest.mark.parametrize("bins", [6, 10])
def test_each_rating_grade_has_its_own_bin_if_there_are_enough(chunks, bins):
    grades, sizes = [0.0, 0.001, 0.01, 0.05, 0.2, 1.0], [3, 900, 60, 20, 10, 7]
    scores = np.repeat(grades, sizes)
    found = rocpr.evaluate(np.arange(1_000) >= 985, scores).reliability(bins)
    assert (found.rows.tolist(), found.predicted.tolist()) == (sizes, pytest.approx(grades))
