"""Scorers, fitted estimators and cross-validated comparisons."""

import json

import numpy as np
import pandas as pd
import pytest

import rocpr
from rocpr.sklearn import cross_compare, evaluate, scorer

pytest.importorskip("sklearn")

from sklearn import metrics, model_selection
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X, Y = make_classification(150, 6, weights=[0.75], flip_y=0.1, random_state=0)
X3, Y3 = make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)
WORDS, ANIMALS = np.array(["ok", "fraud"])[Y], np.array(["eel", "cat", "dog"])[Y3]
GROUPS = np.arange(150) // 5
FOLDS = model_selection.StratifiedKFold(3, shuffle=True, random_state=1)


@pytest.mark.parametrize(
    ("x", "y", "names"),
    [
        (X, Y, ["roc_auc", "average_precision"]),
        (X3, ANIMALS, ["roc_auc_ovr", "roc_auc_ovo", "roc_auc_ovr_weighted", "roc_auc_ovo_weighted"]),
    ],
)
def test_scorers_match_scikit_learns_in_two_processes(x, y, names):
    scoring = {name: name for name in names} | {f"our_{name}": scorer(name) for name in names}
    found = model_selection.cross_validate(LogisticRegression(), x, y, scoring=scoring, n_jobs=2, error_score="raise")
    for name in names:
        np.testing.assert_allclose(found[f"test_our_{name}"], found[f"test_{name}"], rtol=0, atol=1e-12)


def test_a_scorer_with_options_drives_a_search_in_two_processes():
    def search(scoring):
        grid = model_selection.GridSearchCV(LogisticRegression(), {"C": [1e-3, 1]}, scoring=scoring, n_jobs=2)
        return grid.fit(X, WORDS).cv_results_["mean_test_score"]

    theirs = metrics.make_scorer(metrics.average_precision_score, response_method="predict_proba", pos_label="fraud")
    np.testing.assert_allclose(search(scorer("average_precision", pos_label="fraud")), search(theirs), atol=1e-12)


def test_an_unknown_scorer_offers_the_nearest():
    with pytest.raises(rocpr.InputError, match="Did you mean 'roc_auc'"):
        scorer("rocauc")


@pytest.mark.parametrize("response", [None, "predict_proba", "decision_function"])
@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_the_scores_rise_with_whichever_class_is_positive(positive, response):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, WORDS)
    column = model.predict_proba(X)[:, list(model.classes_).index(positive)]
    ev = evaluate(model, X, pd.Series(WORDS), positive=positive, response=response, weights=GROUPS)
    expected = metrics.average_precision_score(WORDS, column, pos_label=positive, sample_weight=GROUPS)
    assert ev.average_precision() == pytest.approx(expected, abs=1e-12)
    assert (ev.name, ev.has_probabilities) == ("Pipeline", response != "decision_function")


def test_many_classes_are_matched_by_name():
    model = LogisticRegression().fit(X3, ANIMALS)
    scores = model.predict_proba(X3)
    assert evaluate(model, X3, ANIMALS).roc_auc() == pytest.approx(
        metrics.roc_auc_score(ANIMALS, scores, multi_class="ovr")
    )
    one = evaluate(model, X3, ANIMALS, positive="dog", one_vs_rest=True)
    assert one.roc_auc() == pytest.approx(metrics.roc_auc_score(ANIMALS == "dog", scores[:, 1]))


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, MultiOutputClassifier])
def test_several_labels_a_row_are_each_judged(wrapper, labels):
    x, y = make_multilabel_classification(90, 5, n_classes=labels, n_labels=1, random_state=0)
    frame, model = pd.DataFrame(y, columns=list("cab")[:labels]), wrapper(LogisticRegression(max_iter=500))
    expected = metrics.roc_auc_score(y[:, 1], model.estimator.fit(x, y[:, 1]).decision_function(x))
    assert evaluate(model.fit(x, y), x, y)[1].roc_auc() == pytest.approx(expected)
    assert evaluate(model, x, frame)["a"].roc_auc() == pytest.approx(expected)
    assert cross_compare({"model": model}, x, frame, cv=3)["constant"]["a"].roc_auc() == 0.5


@pytest.mark.parametrize(
    ("model", "x", "y", "options", "said"),
    [
        (LogisticRegression(), X, Y, {}, "not a fitted classifier"),
        (LinearRegression().fit(X, Y), X, Y, {}, "not a fitted classifier"),
        (RidgeClassifier().fit(X, Y), X, Y, {"response": "predict_proba"}, "has no predict_proba"),
        (RidgeClassifier().fit(X, Y), X, Y, {"response": "predict"}, "no response 'predict'"),
        (RidgeClassifier().fit(X, Y), X, Y, {"lower_is_positive": True}, "already rise"),
        (RidgeClassifier().fit(X, WORDS), X, WORDS, {}, "positive='fraud'"),
        (RidgeClassifier().fit(X, Y + 1), X, Y, {}, "include 0, but the model's classes are 1 and 2"),
        (make_pipeline(SVC(decision_function_shape="ovo")).fit(X3, Y3), X3, Y3, {}, "pairs of classes"),
    ],
)
def test_what_cannot_be_evaluated_is_explained(model, x, y, options, said):
    with pytest.raises(rocpr.InputError, match=said):
        evaluate(model, x, y, **options)


def test_a_comparison_holds_out_of_fold_scores_and_two_baselines():
    models = {"bayes": GaussianNB(), "ridge": RidgeClassifier()}
    result = cross_compare(models, pd.DataFrame(X), pd.Series(WORDS), cv=FOLDS, positive="fraud", n_jobs=2)
    scores = model_selection.cross_val_predict(RidgeClassifier(), X, WORDS, cv=FOLDS, method="decision_function")
    assert result["ridge"].average_precision() == pytest.approx(metrics.average_precision_score(Y, -scores))
    assert (result["constant"].roc_auc(), result["constant"].average_precision()) == (0.5, pytest.approx(Y.mean()))
    assert result["stratified random"].at(1).flagged == Y.sum()
    assert result.difference("bayes", "constant").pvalue < 1e-4
    assert "stratified random" in str(result)
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["models"]) == 4
    assert not hasattr(models["bayes"], "classes_")


def test_the_guesses_have_no_skill_when_the_labels_came_from_the_same_seed():
    labels = np.random.default_rng(0).permutation(np.arange(150) < 75)
    result = cross_compare({"ridge": RidgeClassifier()}, X + labels[:, None], labels)
    assert result["stratified random"].roc_auc() == pytest.approx(0.5, abs=0.12)


def test_class_weights_reach_the_class_that_they_name():
    def brier(labels, heavy):
        model = LogisticRegression(class_weight={heavy: 20})
        return cross_compare({"model": model}, X, labels, cv=FOLDS, positive=labels.max())["model"].brier()

    assert brier(Y + 1, 1) == pytest.approx(brier(Y, 0))


def test_a_precomputed_kernel_is_cut_on_both_axes():
    kernel = cross_compare({"svm": SVC(kernel="precomputed")}, X @ X.T, Y)["svm"].roc_auc()
    assert kernel == pytest.approx(cross_compare({"svm": SVC(kernel="linear")}, X, Y)["svm"].roc_auc())


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
def test_groups_stay_in_one_fold_and_become_clusters():
    x, y, model = X[GROUPS], GROUPS * 7 % 11 < 5, {"near": KNeighborsClassifier(1)}
    honest = cross_compare(model, x, y, groups=[f"patient {k}" for k in GROUPS])["near"]
    assert cross_compare(model, x, y)["near"].roc_auc() == 1
    assert honest.roc_auc() < 0.8
    assert "Intervals allow for clusters" in honest.blocks()[0]


def test_many_classes_are_compared_by_their_averages():
    result = cross_compare({"bayes": GaussianNB()}, X3, ANIMALS, cv=FOLDS)
    scores = model_selection.cross_val_predict(GaussianNB(), X3, ANIMALS, cv=FOLDS, method="predict_proba")
    assert result["bayes"].roc_auc() == pytest.approx(metrics.roc_auc_score(ANIMALS, scores, multi_class="ovr"))
    assert result["constant"].roc_auc() == 0.5
    assert "bayes" in str(result)


@pytest.mark.parametrize(
    ("y", "options", "said"),
    [
        (Y, {"cv": model_selection.TimeSeriesSplit()}, "exactly once"),
        (Y, {"cv": list(FOLDS.split(X, Y)), "groups": GROUPS}, "group on both sides"),
        (np.sort(Y3), {"cv": model_selection.KFold(2)}, "training rows have no 0"),
        (WORDS, {}, "Name the positive class"),
        (np.r_[np.nan, Y[1:]], {}, "missing value"),
        (Y, {"estimators": {"constant": GaussianNB()}}, "no-skill baseline"),
        (Y, {"estimators": GaussianNB()}, "name the estimators"),
    ],
)
def test_what_cannot_be_cross_validated_is_explained(y, options, said):
    with pytest.raises(rocpr.InputError, match=said):
        cross_compare(**{"estimators": {"bayes": GaussianNB()}, "X": X, "y": y} | options)
