"""Accuracy, log loss and their like are of all classes at once, as in scikit-learn."""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from scipy.stats import gmean

import rocpr
from rocpr._base.errors import InputError

metrics = pytest.importorskip("sklearn.metrics")


def of_predictions(score):
    return lambda y, p, w: score(y, p.argmax(axis=1), sample_weight=w)


THEIRS = {
    "accuracy": of_predictions(metrics.accuracy_score),
    "error": of_predictions(metrics.zero_one_loss),
    "balanced_accuracy": of_predictions(metrics.balanced_accuracy_score),
    "kappa": of_predictions(metrics.cohen_kappa_score),
    "mcc": of_predictions(metrics.matthews_corrcoef),
    "g_mean": of_predictions(lambda *a, **k: gmean(metrics.recall_score(*a, **k, average=None))),
    "log_loss": lambda y, p, w: metrics.log_loss(y, p, sample_weight=w),
    "brier": lambda y, p, w: metrics.brier_score_loss(y, p, sample_weight=w),
}


def sample(rows=400, classes=4, seed=0):
    generator = np.random.default_rng(seed)
    truth = generator.choice(classes, rows, p=softmax(np.arange(classes) / 2))
    return truth, softmax(generator.normal(size=(rows, classes)) + 1.2 * np.eye(classes)[truth], axis=1)


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weights", [None, 1 + np.arange(400) % 3])
def test_values_are_scikit_learns(name, classes, weights):
    truth, scores = sample(classes=classes)
    scores[0] = np.eye(classes)[(truth[0] + 1) % classes]  # certain, and wrong
    result = rocpr.evaluate_classes(truth, scores, classes=range(classes), weights=weights)
    assert result.value(name) == pytest.approx(THEIRS[name](truth, scores, weights), abs=1e-12)
    assert result.interval(name).value == pytest.approx(result.value(name), abs=1e-12)


def test_mutual_information_is_of_the_whole_confusion_matrix():
    truth, scores = sample()
    found = rocpr.evaluate_classes(truth, scores, classes=range(4)).value("mutual_information")
    assert found == pytest.approx(metrics.mutual_info_score(truth, scores.argmax(axis=1)) / np.log(2))


@pytest.mark.parametrize("name", THEIRS)
def test_standard_errors_are_the_jackknifes(name):
    (truth, scores), other = sample(150), softmax(np.random.default_rng(5).normal(size=(150, 4)), axis=1)
    other = (other + scores) / 2
    left_out = np.array(
        [[THEIRS[name](truth, p, 1.0 * (np.arange(150) != k)) for p in (scores, other)] for k in range(150)]
    )
    both = rocpr.compare(truth, {"a": scores, "b": other}, classes=range(4))
    found = both["a"].interval(name).se, both.difference("a", "b", name).se
    assert found == pytest.approx(np.std([left_out[:, 0], left_out @ [1, -1]], axis=1) * np.sqrt(149), rel=0.08)


def test_folds_take_the_mean_and_counts_repeat_rows():
    (truth, scores), folds = sample(), np.arange(400) % 3
    mean = rocpr.evaluate_classes(truth, scores, classes=range(4), by=folds).mean_of_folds().interval("accuracy")
    right = scores.argmax(axis=1) == truth
    assert mean.value == pytest.approx(np.mean([right[folds == k].mean() for k in range(3)]))
    assert mean.se == pytest.approx(right.std() / 20, rel=0.02)
    counted = rocpr.evaluate_classes(truth, scores, classes=range(4), counts=folds + 1).interval("mcc")
    repeated = rocpr.evaluate_classes(truth.repeat(folds + 1), scores.repeat(folds + 1, axis=0), classes=range(4))
    assert counted.to_dict() == pytest.approx(repeated.interval("mcc").to_dict())


def test_with_several_labels_a_row_is_right_only_if_all_are():
    truth, scores = np.random.default_rng(0).random((2, 200, 3))
    found = rocpr.evaluate_classes(truth > 0.5, (truth + scores) / 2).value("accuracy", threshold=0.5)
    assert found == metrics.accuracy_score(truth > 0.5, truth + scores >= 1)


def test_a_gate_on_accuracy_fails_a_model_that_is_mostly_wrong(command, tmp_path):
    truth, scores = np.arange(300) % 30, softmax(np.random.default_rng(0).normal(size=(300, 30)), axis=1)
    pl.DataFrame({"y": truth, **{f"p_{k}": scores[:, k] for k in range(30)}}).write_csv(tmp_path / "a.csv")
    line = ("check", tmp_path / "a.csv", "--label", "y", "--score-prefix", "p_", "--require", "accuracy>=0.9")
    (verdict,) = command(*line, "--json").json()["checks"]
    assert (verdict["passed"], verdict["value"]) == (False, pytest.approx((scores.argmax(axis=1) == truth).mean()))
    assert "highest score" in command(*line, "--threshold", 0.5).err
    assert "in slice '0', Accuracy" in command(*line, "--by", "y").out


def test_what_has_no_usual_meaning_is_refused():
    truth, scores = sample()
    result = rocpr.evaluate_classes(truth, scores, classes=range(4))
    assert result.value("fp", threshold=0.3, average="micro") == ((scores >= 0.3) & (np.eye(4)[truth] == 0)).sum()
    for name in ("fp", "chi_square", "accuracy"):
        with pytest.raises(InputError, match="one class"):
            result.value(name, threshold=0.3)
    with pytest.raises(InputError, match="add up to 1"):
        rocpr.evaluate_classes(truth, np.sqrt(scores), classes=range(4)).value("log_loss")
    assert np.isnan(rocpr.evaluate_classes(truth, np.ones((400, 4)), classes=range(4)).estimate("mcc").value)
