"""The textbook examples: measures from counts, areas from points, and balanced against imbalanced classes.

Needs scikit-learn.
"""

import warnings

import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import rocpr

RECALL = [0.12, 0.39, 0.67, 0.85, 0.90]
PRECISION = [0.90, 0.84, 0.83, 0.83, 0.50]
SETTINGS = {"balanced": (None, False), "1:100": ([0.99, 0.01], False), "1:100, stratified": ([0.99, 0.01], True)}


def held_out(class_shares, stratify):
    """Test labels, and a logistic regression's probabilities for them."""
    features, labels = make_classification(n_samples=1000, n_classes=2, weights=class_shares, random_state=1)
    train, test, train_labels, test_labels = train_test_split(
        features, labels, test_size=0.5, random_state=2, stratify=labels if stratify else None
    )
    model = LogisticRegression(tol=1e-10, max_iter=10_000).fit(train, train_labels)
    return test_labels, model.predict_proba(test)[:, 1]


def random_guesses(labels, draws=1000):
    """ROC AUC and the trapezoid PR area of guessers that say 1 as often as it occurs."""
    guesses = np.random.default_rng(0).random((draws, len(labels))) < labels.mean()
    with warnings.catch_warnings(action="ignore", category=rocpr.DataWarning):  # guesses are predicted labels
        return np.array([(ev.roc_auc(), ev.pr_auc("trapezoid")) for ev in (rocpr.evaluate(labels, g) for g in guesses)])


def main():
    customers = rocpr.confusion(tp=70, fp=60, fn=10, tn=20)
    print(f"Customers: recall {customers.recall:.3f}, precision {customers.precision:.3f}")
    dates = rocpr.confusion(tp=4, fp=4, fn=0, tn=357)
    print(f"Dates: recall {dates.recall:.3f}, precision {dates.precision:.3f}")
    for method in ("trapezoid", "simpson"):
        print(f"Five points, {method}: {rocpr.area(RECALL, PRECISION, method):.5f}")

    for name, setting in SETTINGS.items():
        labels, scores = held_out(*setting)
        ev = rocpr.evaluate(labels, scores)
        print(
            f"{name}: {ev.positives} positives, ROC AUC {ev.roc_auc():.3f}, trapezoids {ev.pr_auc('trapezoid'):.3f}, "
            f"average precision {ev.average_precision():.3f}, F1 at 0.5 {ev.at(0.5).f1:.3f}"
        )
    print(ev.reading())
    histogram = ev.histogram(np.linspace(0, 1, 11))
    print("Rows in each tenth of the score:", *(histogram.positives + histogram.negatives).astype(int))

    constant = rocpr.evaluate(labels, np.full(len(labels), 0.3))
    print(
        f"Constant: ROC AUC {constant.roc_auc():.3f}, trapezoids {constant.pr_auc('trapezoid'):.3f}, "
        f"average precision {constant.average_precision():.3f}"
    )
    low, middle, high = np.quantile(random_guesses(labels), [0.025, 0.5, 0.975], axis=0)
    for k, name in enumerate(("ROC AUC", "trapezoids")):
        print(f"Random guesses, {name}: median {middle[k]:.3f}, 95% from {low[k]:.3f} to {high[k]:.3f}")


if __name__ == "__main__":
    main()
