"""How often default 95% intervals hold a known truth, and how often 5% tests reject a true null.

    python -m benchmarks coverage

Negatives are standard normal, and positives are shifted to give the stated ROC AUC. Class counts are fixed.
"""

import functools
import itertools
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

import rocpr
from benchmarks.harness import row, section

SAMPLES = int(os.environ.get("COVERAGE_SAMPLES", "2000"))
COVERED, REJECTED = (93, 97.5), (3.5, 6.5)
TIE_WIDTH, ONE_IN, CLUSTER_ROWS, CLUSTER_CORRELATION = 0.5, 20, 3, 0.5


class Cell(NamedTuple):
    design: str
    """plain; ties (scores rounded to TIE_WIDTH); sampled (one negative in ONE_IN, weighted); or clusters."""
    positives: int
    prevalence: float
    area: float

    @property
    def negatives(self):
        whole = self.positives * (1 - self.prevalence) / self.prevalence
        return round(whole / ONE_IN if self.design == "sampled" else whole)

    @property
    def shift(self):
        return np.sqrt(2) * ndtri(self.area)

    def labels(self):
        return np.arange(self.positives + self.negatives) < self.positives

    def clusters(self):
        """Runs of rows of one class, as when a customer's payments are all honest or all not."""
        first = np.arange(self.positives) // CLUSTER_ROWS
        return np.append(first, first[-1] + 1 + np.arange(self.negatives) // CLUSTER_ROWS)

    def options(self):
        if self.design == "sampled":
            whole = self.positives * (1 - self.prevalence) / self.prevalence
            return {"weights": np.where(self.labels(), 1, whole / self.negatives)}
        return {"cluster": self.clusters()} if self.design == "clusters" else {}

    def noise(self, generator):
        noise = generator.normal(size=self.positives + self.negatives)
        if self.design != "clusters":
            return noise
        shared = generator.normal(size=len(noise))[self.clusters()]
        return np.sqrt(CLUSTER_CORRELATION) * shared + np.sqrt(1 - CLUSTER_CORRELATION) * noise

    def scores(self, noise):
        scores = noise + self.shift * self.labels()
        return np.floor(scores / TIE_WIDTH) * TIE_WIDTH if self.design == "ties" else scores

    def evaluate(self, generator):
        return rocpr.evaluate(self.labels(), self.scores(self.noise(generator)), **self.options())

    def rates(self, threshold):
        """The population's recall, false positive rate and precision."""
        recall, fpr = ndtr(self.shift - threshold), ndtr(-threshold)
        return recall, fpr, recall / (recall + fpr * (1 - self.prevalence) / self.prevalence)

    def figures(self):
        """Each figure's name, options and population value."""
        step = TIE_WIDTH if self.design == "ties" else 1e-4
        recall, fpr, precision = self.rates(np.arange(9, -9, -step))
        low_fpr = np.linspace(0, 0.2, 20_001)
        threshold = np.round(self.shift / 2 / TIE_WIDTH) * TIE_WIDTH
        at_recall, _, at_precision = self.rates(threshold)
        return {
            "ROC AUC": ("roc_auc", {}, np.trapezoid(recall, fpr)),
            "Average precision": ("average_precision", {}, np.diff(recall) @ precision[1:]),
            "Partial AUC": ("roc_auc", {"fpr": (0, 0.2)}, np.trapezoid(np.interp(low_fpr, fpr, recall), low_fpr)),
            "Recall": ("recall", {"threshold": threshold}, at_recall),
            "F1": ("f1", {"threshold": threshold}, 2 / (1 / at_recall + 1 / at_precision)),
        }


def grid(areas):
    """From 15 to 1,000 positives. Sampling needs many negatives, and clustering enough clusters of positives."""
    prevalences = {"plain": (0.01, 0.1, 0.5), "ties": (0.01, 0.1, 0.5), "sampled": (0.01,), "clusters": (0.01, 0.5)}
    return [
        Cell(design, positives, prevalence, area)
        for design, own in prevalences.items()
        for positives in ((15, 50, 200, 1000) if design != "clusters" else (15, 45, 210, 990))
        for prevalence, area in itertools.product(own, areas)
    ]


def _generator(cell):
    return np.random.default_rng(
        [len(cell.design), cell.positives, round(cell.prevalence * 100), round(cell.area * 100)]
    )


def _quietly(study):
    @functools.wraps(study)
    def run(cell, samples=SAMPLES):
        with warnings.catch_warnings(action="ignore", category=rocpr.DataWarning):
            generator = _generator(cell)
            results = [study(cell, generator) for _ in range(samples)]
        return {name: 100 * np.mean([each[name] for each in results]) for name in results[0]}

    return run


_figures = functools.cache(Cell.figures)


@_quietly
def covered(cell, generator):
    ev = cell.evaluate(generator)
    found = {title: (ev.interval(name, **where), truth) for title, (name, where, truth) in _figures(cell).items()}
    return {title: interval.low <= truth <= interval.high for title, (interval, truth) in found.items()}


@_quietly
def equal_models_differ(cell, generator):
    common = cell.noise(generator)
    scores = {name: cell.scores(0.7 * common + np.sqrt(0.51) * cell.noise(generator)) for name in "abc"}
    three = rocpr.compare(cell.labels(), scores, **cell.options())
    return {
        "Paired ROC AUC": three.difference("a", "b").pvalue < 0.05,
        "Paired average precision": three.difference("a", "b", "average_precision").pvalue < 0.05,
        "Joint ROC AUC": three.joint_test().pvalue < 0.05,
        "Unpaired ROC AUC": three["a"].unpaired_difference(cell.evaluate(generator)).pvalue < 0.05,
    }


@_quietly
def noise_shows_skill(cell, generator):
    ev = cell.evaluate(generator)
    shuffled = ev.skill_test("average_precision", resamples=99, seed=int(generator.integers(2**31)))
    return {"No skill, ROC AUC": ev.skill_test().pvalue < 0.05, "No skill, average precision": shuffled.pvalue <= 0.05}


@_quietly
def bands_cover(cell, generator):
    ev, found = cell.evaluate(generator), {}
    for kind in ("roc", "pr"):
        each, every = (ev.band(kind, simultaneous=flag, resamples=1000) for flag in (False, True))
        truth = cell.rates(-ndtri(each.x))[0] if kind == "roc" else cell.rates(cell.shift - ndtri(each.x))[2]
        found[f"{kind.upper()} band, pointwise"] = np.mean((each.low <= truth) & (truth <= each.high))
        found[f"{kind.upper()} band, simultaneous"] = np.all((every.low <= truth) & (truth <= every.high))
    return found


@_quietly
def folds_cover(cell, generator):
    """Five folds that keep each class's share and each cluster."""
    common = cell.noise(generator)
    scores = {name: cell.scores(0.7 * common + np.sqrt(0.51) * cell.noise(generator)) for name in "ab"}
    units = cell.clusters() if cell.design == "clusters" else np.arange(len(common))
    two, found = rocpr.compare(cell.labels(), scores, folds=units % 5, **cell.options()), {}
    for title, (name, _, truth) in list(_figures(cell).items())[:2]:
        own, gap = two["a"].interval(name), two.difference("a", "b", name)
        found[f"{title}, mean of folds"] = own.low <= truth <= own.high
        found[f"{title}, paired difference of such means"] = gap.low <= 0 <= gap.high
    return found


def report(title, study, cells, limits, samples=SAMPLES):
    with ProcessPoolExecutor(rocpr.thread_count(), initializer=rocpr.set_threads, initargs=(1,)) as pool:
        results = dict(zip(cells, pool.map(study, cells, itertools.repeat(samples)), strict=True))
    section(title, "cells", "least", "median", "greatest", f"below {limits[0]}", f"above {limits[1]}")
    misses = {}
    for name in results[cells[0]]:
        rates = np.array([results[cell][name] for cell in cells]).round(1)
        below, above = rates < limits[0], rates > limits[1]
        spread = (f"{rate:.1f}" for rate in np.quantile(rates, [0, 0.5, 1]))
        row(name, len(cells), *spread, below.sum(), above.sum(), met=not (below | above).any())
        for cell, rate in itertools.compress(zip(cells, rates, strict=True), below | above):
            misses.setdefault((name, cell.design), []).append(
                f"{cell.positives}/{cell.prevalence:.0%}/{cell.area}: {rate}"
            )
    section("Cells that miss", "design", "positives/prevalence/ROC AUC: rate")
    for (name, design), listed in misses.items():
        row(name, design, "; ".join(listed))


def main():
    report("Coverage, %", covered, grid((0.6, 0.8, 0.95)), COVERED)
    report(
        "True null rejected, %", equal_models_differ, [c for c in grid((0.6, 0.8, 0.95)) if c.positives < 500], REJECTED
    )
    report("True null rejected, %", noise_shows_skill, [c for c in grid((0.5,)) if c.positives < 500], REJECTED)
    banded = [cell for cell in grid((0.8,)) if cell.design != "ties" and cell.positives < 500]
    report("Coverage, %", bands_cover, banded, COVERED, SAMPLES // 10)
    folded = [cell for cell in grid((0.6, 0.8, 0.95)) if cell.design != "ties" and 15 < cell.positives < 500]
    report("Coverage, %", folds_cover, folded, COVERED, SAMPLES // 2)
