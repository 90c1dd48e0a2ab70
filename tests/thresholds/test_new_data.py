"""Promises and outlooks, against populations whose truth is known."""

import numpy as np
import pytest
from scipy.stats import binom

import rocpr
from benchmarks.promises import World, foreseen, promised
from tests.support import binormal


@pytest.mark.parametrize(
    ("world", "by_weight"),
    [
        (World(2000, 4000, 1.8, rogues=5), False),
        (World(2000, 4000, 3.5, 20), False),
        (World(2000, 4000, 3.5, 20), True),
    ],
)
def test_a_promised_precision_holds_and_keeps_most_of_the_recall(world, by_weight):
    plain, broken, refused, kept, _ = promised(world, "precision", 0.8, 300, by_weight)
    assert plain > 0.4
    assert broken <= 0.06
    assert refused <= 0.01
    assert kept >= 0.85


@pytest.mark.filterwarnings("ignore:ROC AUC of")
def test_a_precision_that_no_threshold_has_is_rarely_promised():
    assert promised(World(799, 201, 0.0), "precision", 0.8, 150)[1] <= 0.06


def test_promised_rates_allow_as_many_errors_as_the_binomial_tail_does(chunks):
    ev = rocpr.evaluate(*binormal(400, 0.25, 2))
    misses, alarms = (int(binom.ppf(0.05, size, 0.1)) - 1 for size in (100, 300))
    for limit in ({"at_least": {"sensitivity": 0.9}}, {"at_most": {"fnr": 0.1}}):
        assert ev.best("fn", confidence=0.95, **limit).fn == 0
        assert ev.best("flagged", better="lower", confidence=0.95, **limit).fn == misses
    for limit in ({"at_least": {"specificity": 0.9}}, {"at_most": {"fpr": 0.1}}):
        assert ev.best("flagged", better="higher", confidence=0.95, **limit).fp == alarms
    both = ev.best("flagged", better="higher", at_least={"recall": 0.1}, at_most={"fpr": 0.1}, confidence=0.9)
    assert both.fp == alarms


def test_a_promise_counts_observations_and_not_weights_or_copies(chunks):
    labels, scores = binormal(300, 0.5, 2.5)

    def threshold(*columns, **options):
        return rocpr.evaluate(*columns, **options).best("recall", at_least={"ppv": 0.8}, confidence=0.95).threshold

    plain, copies = threshold(labels, scores), (labels.repeat(5), scores.repeat(5))
    assert threshold(labels, scores, weights=np.full(300, 0.37)) == plain
    assert threshold(*copies, cluster=np.arange(300).repeat(5)) == plain
    assert threshold(labels, -scores, lower_is_positive=True) == -plain
    assert threshold(labels, scores, counts=np.full(300, 5)) == threshold(*copies) < plain


def test_a_promise_holds_when_rows_were_sampled_by_score():
    generator, world, broken = np.random.default_rng(0), World(500, 5000, 2.5), 0
    labels = np.arange(5500) < 500
    for _ in range(200):
        scores = generator.normal(size=5500) + 2.5 * labels
        weights = np.where(~labels & (scores > 1), 4, 1)
        kept = generator.random(5500) * weights < 1
        ev = rocpr.evaluate(labels[kept], scores[kept], weights=weights[kept])
        broken += world.truth("fpr", ev.best("recall", at_most={"fpr": 0.02}, confidence=0.95).threshold) > 0.02
    assert broken <= 12
    assert "Weights differ" in str(ev.best("recall", at_most={"fpr": 0.02}, confidence=0.95))


def test_a_refusal_says_how_many_rows_would_do():
    labels, scores = [1] * 10 + [0] * 10, range(20, 0, -1)
    goal = {"at_least": {"recall": 0.9}, "confidence": 0.95}  # which takes 29 positives, none missed
    with pytest.raises(rocpr.InputError, match=r"about 3 times as many \(30 positives"):
        rocpr.evaluate(labels, scores).best("precision", **goal)
    assert rocpr.evaluate(labels, scores, counts=[3] * 20).best("precision", **goal).recall == 1


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"confidence": 0.95}, "needs a limit"),
        ({"at_least": {"f1": 0.5}, "confidence": 0.95}, "cannot be promised"),
        ({"at_most": {"recall": 0.5}, "confidence": 0.95}, "cannot be promised"),
        ({"at_least": {"precision": 1}, "confidence": 0.95}, "no sample can test"),
        ({"at_least": {"precision": 0.5}, "confidence": 95}, "between 0 and 1"),
        ({"at_least": {"precision": 0.5}, "confidence": 0.05}, "more often than not"),
    ],
)
def test_what_cannot_be_promised_is_refused(goal, message):
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.evaluate(*binormal(100)).best("recall", **goal)


def test_out_of_bag_estimates_are_less_biased_than_the_sample_s_own():
    errors, _ = foreseen(World(40, 70, 1.2), lambda ev: ev.best("youden"), ["youden"], 120, resamples=40)
    inside, outside, _ = errors[0]
    assert inside > 0.04
    assert abs(outside) < inside / 2


def plain_outlook(labels, scores, prices, resamples):
    """Resample rows one by one: the cheapest thresholds, and the mean gaps in recall and in cost."""
    generator, trials = np.random.default_rng(1), []
    cuts = np.append(np.inf, np.unique(scores)[::-1])
    flagged = scores >= cuts[:, None]
    losses = np.where(labels, ~flagged * prices, flagged)
    for _ in range(resamples):
        drawn = [generator.choice(side.nonzero()[0], side.sum()) for side in (labels, ~labels)]
        times = np.bincount(np.concatenate(drawn), minlength=len(labels))
        cut, out = (losses @ times).argmin(), times == 0
        cost = sum(losses[cut, out & side].mean() * side.sum() for side in (labels, ~labels))
        recall = flagged[cut, out & labels].mean() - flagged[cut, labels].mean()
        trials.append((cuts[cut], recall, cost - losses[cut].sum()))
    return np.array(trials).T


@pytest.mark.parametrize("by_row", [False, True])
def test_an_outlook_matches_resampling_the_rows_themselves(by_row):
    labels, scores = binormal(150, 0.4)
    scores, prices = scores.round(1), np.arange(150) % 4 + 1 if by_row else 2
    ev = rocpr.evaluate(labels, scores)
    choice = ev.cheapest(fp_cost=1, fn_cost=prices)
    outlook = ev.outlook(choice, resamples=2000, level=0.8)
    thresholds, recall, cost = plain_outlook(labels, scores, prices, 3000)
    assert outlook.expected.recall - choice.recall == pytest.approx(recall.mean(), abs=0.006)
    assert outlook.cost - choice.cost == pytest.approx(cost.mean(), abs=1)
    assert [outlook.threshold_low, outlook.threshold_high] == pytest.approx(
        np.quantile(thresholds, [0.1, 0.9]), abs=0.11
    )


def test_an_outlook_follows_direction_clusters_and_seed(chunks):
    labels, scores = binormal(60)

    def outlook(*columns, seed=0, **options):
        ev = rocpr.evaluate(*columns, **options)
        return ev.outlook(ev.best("youden"), resamples=60, seed=seed)

    plain, flipped = outlook(labels, scores), outlook(labels, -scores, lower_is_positive=True)
    assert (flipped.threshold_low, flipped.threshold_high) == (-plain.threshold_high, -plain.threshold_low)
    assert flipped.expected.counts == plain.expected.counts != outlook(labels, scores, seed=1).expected.counts
    copies = labels.repeat(20), scores.repeat(20)
    clustered = outlook(*copies, cluster=np.arange(60).repeat(20))
    assert clustered.choice.youden - clustered.expected.youden > 0.04
    assert abs(clustered.choice.youden - outlook(*copies).expected.youden) < 0.02


def test_an_outlook_is_only_for_a_threshold_chosen_on_these_rows():
    ev, other = (rocpr.evaluate(*binormal(100, seed=seed)) for seed in (0, 1))
    with pytest.raises(rocpr.InputError, match="other rows"):
        ev.outlook(other.best("f1"))
    with pytest.raises(rocpr.InputError, match="best, cheapest or top"):
        ev.outlook(ev.at(0.5))


def test_resamples_can_choose_a_threshold_inside_a_run_of_positives():
    ev = rocpr.evaluate(np.arange(400) >= 200, np.arange(400))
    outlook = ev.outlook(ev.best("flagged", better="lower", at_least={"recall": 0.5}))
    ordinary = ev.outlook(ev.best("specificity", at_least={"recall": 0.5}))
    assert 280 < outlook.threshold_low < outlook.threshold_high < 320
    assert 280 < ordinary.threshold_low < ordinary.threshold_high < 320
