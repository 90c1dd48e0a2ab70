"""Promises and out-of-bag estimates against a known truth: the tables of docs/thresholds.md."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

import rocpr
from benchmarks.harness import row, section
from rocpr.measures import Confusion, lookup

TEST_SETS = 2000
OUTLOOK_SETS = 300
ROGUE_SHIFT = 12


class World(NamedTuple):
    """Negatives score N(0, 1) and positives N(shift, 1). A test set keeps one negative in `sampling`."""

    positives: int
    negatives: int
    shift: float
    sampling: int = 1
    rogues: float = 0.0
    """How many negatives of a test set, on average, outscore every positive."""

    def truth(self, name, threshold):
        rogue = self.rogues / self.negatives
        recall, fpr = (
            ndtr(self.shift - threshold),
            (1 - rogue) * ndtr(-threshold) + rogue * ndtr(ROGUE_SHIFT - threshold),
        )
        counts = Confusion(recall, fpr, 1 - recall, 1 - fpr).scaled(self.positives, self.negatives * self.sampling)
        return lookup(name)(counts)

    def draw(self, generator, by_weight=False):
        labels = np.arange(self.positives + self.negatives) < self.positives
        scores = generator.normal(size=len(labels)) + self.shift * labels
        scores[len(labels) - generator.binomial(self.negatives, self.rogues / self.negatives) :] += ROGUE_SHIFT
        if by_weight:
            return rocpr.evaluate(labels, scores, weights=np.where(labels, 1, self.sampling))
        prevalence = self.positives / (self.positives + self.negatives * self.sampling)
        return rocpr.evaluate(labels, scores, prevalence=prevalence if self.sampling > 1 else None)


def promised(world, name, bound, test_sets, by_weight=False):
    """The shares of test sets in which the plain limit breaks, the promise breaks and the promise is refused,
    and the mean share of the true best threshold's objective that the promise keeps, counting a refusal as none.
    """
    objective = "precision" if name == "recall" else "recall"
    sign, limit = (-1, {"at_most": {name: bound}}) if name == "fpr" else (1, {"at_least": {name: bound}})

    def breaks(threshold):
        return sign * (world.truth(name, threshold) - bound) < 0

    grid = np.linspace(-4, 8, 24_001)
    attainable = world.truth(objective, grid[~breaks(grid)]).max(initial=0)
    generator, outcomes = np.random.default_rng(0), np.zeros((test_sets, 4))
    for outcome in outcomes:
        ev = world.draw(generator, by_weight)
        try:
            outcome[0] = breaks(ev.best(objective, **limit).threshold)
            threshold = ev.best(objective, confidence=0.95, **limit).threshold
            outcome[1], outcome[3] = breaks(threshold), world.truth(objective, threshold) / (attainable or np.inf)
        except rocpr.InputError:
            outcome[2] = 1
    return *outcomes.mean(axis=0), attainable


def foreseen(world, choose, names, test_sets, resamples=200):
    """For each measure, its mean error in the sample and out of the bag, and its interval's coverage."""
    generator, errors, thresholds = np.random.default_rng(0), [], []
    for _ in range(test_sets):
        ev = world.draw(generator)
        outlook = ev.outlook(choice := choose(ev), resamples=resamples)
        thresholds.append((outlook.threshold_low, outlook.threshold_high))
        pairs = [(name, outlook.estimates[name], world.truth(name, choice.threshold)) for name in names]
        errors.append([(choice[name] - true, e.value - true, e.low <= true <= e.high) for name, e, true in pairs])
    return np.mean(errors, axis=0), np.array(thresholds)


PROMISES = [
    ("all negatives", World(2000, 18_000, 2.5), "precision", 0.8),
    ("all negatives, 10 on top", World(2000, 18_000, 2.5, rogues=10), "precision", 0.8),
    ("all negatives, weak model", World(2000, 18_000, 1.8), "precision", 0.8),
    ("1 in 20", World(2000, 50_000, 4.0, 20), "precision", 0.8),
    ("1 in 20, by weight", World(2000, 50_000, 4.0, 20), "precision", 0.8),
    ("1 in 20, 3 on top", World(2000, 50_000, 4.5, 20, 3), "precision", 0.8),
    ("1 in 20, weak model", World(2000, 50_000, 3.5, 20), "precision", 0.8),
    ("all negatives", World(200, 1800, 2.5), "precision", 0.8),
    ("no threshold reaches it", World(2000, 502, 0.0), "precision", 0.8),
    ("all negatives", World(2000, 18_000, 2.5), "recall", 0.9),
    ("1 in 20", World(2000, 18_000, 2.5, 20), "fpr", 0.01),
]


def main():
    warnings.filterwarnings("ignore", "ROC AUC of")  # one model has no skill, on purpose
    section("Test set", "positives", "limit", "true best", "plain limit breaks", "promise breaks", "refused", "kept")
    for title, world, name, bound in PROMISES:
        *shares, attainable = promised(world, name, bound, TEST_SETS, "by weight" in title)
        is_met = shares[1] <= 0.06 and (shares[3] >= 0.85 or world.positives < 2000 or not attainable)
        cells = f"{world.positives:,}", f"{name} {bound}", f"{attainable:.2f}", *(f"{share:.1%}" for share in shares)
        row(title, *cells, met=is_met)

    section("Goal", "measure", "bias in these rows", "bias out of bag", "interval covers")
    clinic, fraud = World(40, 70, 1.2), World(500, 12_500, 4.0, 20)
    for title, world, goal, limits, names in [
        ("Youden, 40 and 70 rows", clinic, "youden", {}, ["youden", "recall", "specificity"]),
        ("F1, 100 and 1,900 rows", World(100, 1900, 2.0), "f1", {}, ["f1", "precision", "recall"]),
        ("precision 0.8, 500 and 1 in 20", fraud, "recall", {"precision": 0.8}, ["precision"]),
    ]:
        errors, ends = foreseen(world, lambda ev, g=goal, at=limits: ev.best(g, at_least=at), names, OUTLOOK_SETS)
        for name, (inside, outside, covered) in zip(names, errors, strict=True):
            row(title, name, f"{inside:+.3f}", f"{outside:+.3f}", f"{covered:.0%}", met=abs(outside) < abs(inside))
        grid = np.linspace(-2, 6, 8001)
        grid = grid[world.truth("precision", grid) >= limits.get("precision", 0)]
        best = grid[world.truth(goal, grid).argmax()]
        row(title, "threshold", "", "", f"{np.mean((ends[:, 0] <= best) & (best <= ends[:, 1])):.0%}")
