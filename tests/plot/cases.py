"""Results of every shape, for the figures and the page."""

import numpy as np
from scipy.special import expit

import rocpr
from tests.support import binormal

MARKUP = ["</script><img src=x onerror=window.ran=1>", "_$x^$ & <b>\\$y</b> {{7*7}} <!--"]


def model(rows=400, prevalence=0.3, **options):
    labels, scores = binormal(rows, prevalence)
    return rocpr.evaluate(labels, expit(scores - 1), **options)


def comparison(names=("old", "new"), **options):
    labels, scores = binormal(400)
    noise = np.random.default_rng(1).normal(size=(len(names), 400))
    return rocpr.compare(labels, dict(zip(names, expit(scores + noise / 2), strict=True)), **options)


def groups(names=("a", "b", "c"), **options):
    """The last slice has no positives."""
    labels, scores = binormal(400)
    places = np.arange(400) % np.where(labels, len(names) - 1, len(names))
    return rocpr.evaluate_groups(labels, expit(scores), by=np.array(names)[places], **options)


def folds():
    labels, scores = binormal(400)
    return rocpr.evaluate_folds(labels, expit(scores), folds=np.arange(400) % 4)


def classes(names=("cat", "dog", "eel")):
    generator = np.random.default_rng(2)
    truth = generator.integers(len(names), size=300)
    scores = expit(generator.normal(size=(300, len(names))) + 2 * np.eye(len(names))[truth])
    return rocpr.evaluate_classes(np.array(names)[truth], scores, classes=names)


def rescored(change, **options):
    labels, scores = binormal(400)
    return rocpr.evaluate(labels, change(scores), **options)


def without_rows(rows=400, **options):
    labels, scores = binormal(rows)
    counted = rocpr.Accumulator(**options)
    counted.update(labels, expit(scores))
    return counted.evaluate()


def _with_infinities(scores):
    return np.where(np.abs(scores) > 2, np.copysign(np.inf, scores), scores)


AWKWARD = {
    "plain": model,
    "rare": lambda: model(3000, 0.002),
    "weights": lambda: model(weights=np.random.default_rng(3).lognormal(size=400)),
    "counts": lambda: model(counts=np.arange(400) % 3 + 1),
    "prevalence": lambda: rescored(expit, prevalence=0.002),
    "clusters": lambda: model(cluster=np.arange(400) // 4),
    "lower": lambda: rescored(lambda scores: -scores.round(2), lower_is_positive=True),
    "ratings": lambda: rescored(lambda scores: np.clip(scores.round() + 3, 1, 5).astype(int)),
    "lower ratings": lambda: rescored(lambda scores: -scores.round(), lower_is_positive=True),
    "piled up": lambda: rescored(lambda scores: expit(40 * scores - 30).astype(np.float32)),
    "infinite": lambda: rescored(_with_infinities),
    "lower infinite": lambda: rescored(lambda scores: -_with_infinities(scores), lower_is_positive=True),
    "huge integers": lambda: rescored(lambda scores: (scores * 50).astype(np.int64) + 2**62),
    "constant": lambda: rescored(lambda scores: scores * 0 + 0.25),
    "too few": lambda: rocpr.evaluate([0, 0, 1], [0.1, 0.2, 0.7]),
    "no rows": without_rows,
}
