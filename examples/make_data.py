"""Write the example files in examples/data. They are described in examples/README.md."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DATA = Path(__file__).parent / "data"
TOPICS = ["billing", "login", "refund", "shipping", "bug", "account", "privacy", "upgrade", "outage", "other"]


def fraud(frauds=500, prevalence=0.002, one_in=20):
    """Synthetic payments: every fraud is kept, and one honest payment in `one_in`."""
    generator = np.random.default_rng(2)
    honest = round(frauds * (1 - prevalence) / prevalence / one_in)
    is_fraud = generator.permutation(np.arange(frauds + honest) < frauds)
    rows = len(is_fraud)
    country = generator.choice(["US", "GB", "DE", "BR", "JP", "IS"], rows, p=[0.42, 0.2, 0.18, 0.12, 0.075, 0.005])
    country[is_fraud & (country == "IS")] = "US"  # a slice with one class
    common = generator.normal(size=rows)

    def model(separation):
        evidence = 0.8 * common + 0.6 * generator.normal(size=rows)
        evidence += is_fraud * separation * np.where(country == "BR", 0.6, 1)
        return expit(separation * (evidence - separation / 2) + np.log(prevalence / (1 - prevalence)))

    columns = {"fraud": is_fraud.astype(int), "old": model(2.6), "new": model(3.6), "country": country}
    columns["amount"] = generator.lognormal(3.6 + 0.9 * is_fraud, 1).round(2)
    columns["weight"] = np.where(is_fraud, 1, one_in)
    return pl.DataFrame(columns).with_columns(pl.col("old", "new").round_sig_figs(4))


def breast_cancer():
    data = load_breast_cancer()
    is_malignant = data.target == list(data.target_names).index("malignant")
    columns = {"diagnosis": np.where(is_malignant, "malignant", "benign")}
    for marker in ("radius", "texture", "concavity"):
        columns[marker] = data.data[:, list(data.feature_names).index(f"mean {marker}")]
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10, max_iter=10_000)),
        "forest": RandomForestClassifier(200, random_state=0),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, model in models.items():
        columns[name] = cross_val_predict(model, data.data, is_malignant, cv=folds, method="predict_proba")[:, 1]
    return pl.DataFrame(columns).with_columns(pl.col("logistic", "forest").round_sig_figs(8))


def tickets(rows=1500, customers=300):
    """Synthetic support tickets on ten topics, scored out of fold by two models, with each customer in one fold."""
    generator = np.random.default_rng(3)
    topics = np.array(TOPICS)
    customer = generator.integers(customers, size=rows)
    habits = softmax(generator.normal(size=(customers, 10)) - np.arange(10) / 6, axis=1)
    topic = generator.multinomial(1, habits[customer]).argmax(axis=1)
    features = generator.normal(size=(10, 16))[topic] * 0.6 + generator.normal(size=(rows, 16))
    features += generator.normal(size=(customers, 16))[customer] * 0.7
    folds = list(GroupKFold(5).split(features, topic, customer))
    fold = np.empty(rows, int)
    for number, (_, held_out) in enumerate(folds, 1):
        fold[held_out] = number
    columns = {"topic": topics[topic], "customer": customer, "fold": fold}
    for name, width in (("old", 13), ("new", 16)):
        model = LogisticRegression(tol=1e-10, max_iter=10_000)
        scores = cross_val_predict(model, features[:, :width], topic, cv=folds, method="predict_proba")
        columns |= {f"{name}_{each}": scores[:, k].round(4) for k, each in enumerate(topics)}
    return pl.DataFrame(columns)


if __name__ == "__main__":
    for make in (fraud, breast_cancer, tickets):
        make().write_csv(DATA / f"{make.__name__}.csv")
