import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import metrics

import rocpr
from tests.support import assert_matches, reference_columns, reference_data, references

NAMES = ["d", "a", "c", "b"]


@pytest.fixture
def sample():
    generator = np.random.default_rng(0)
    places = generator.choice(4, 400, p=[0.5, 0.25, 0.15, 0.1])
    scores = softmax(generator.normal(size=(400, 4)) + 1.3 * np.eye(4)[places], axis=1)
    return np.array(NAMES)[places], scores, np.eye(4, dtype=int)[places]


AVERAGES = {
    "multiclass_auc_hand_till": ("roc_auc", "hand-till"),
    "multiclass_auc_macro": ("roc_auc", "macro"),
    "multiclass_auc_macro_weighted": ("roc_auc", "weighted"),
    "multiclass_average_precision_macro": ("average_precision", "macro"),
}


@references(*AVERAGES)
def test_averages_match_the_reference(entry):
    columns = reference_data(entry)[0]
    result = rocpr.evaluate_classes(entry["label"], entry["scores"], data=columns)
    figure, average = AVERAGES[entry["quantity"]]
    assert_matches(getattr(result, figure)(average), entry)
    if "subset_value" in entry["args"]:
        folds = rocpr.evaluate_classes("obs", entry["scores"], by="Resample", data=reference_columns(entry["file"]))
        assert_matches(folds.slices()[entry["args"]["subset_value"]].value(figure, average=average), entry)
    assert_matches(result.interval(figure, average=average).value, entry)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_weighted_averages_match_scikit_learn(sample, average, multilabel):
    labels, scores, marks = sample
    marks, weights = marks | np.roll(marks, 1, axis=0) * multilabel, np.arange(400) % 3 + 0.5
    result = rocpr.evaluate_classes(
        marks if multilabel else labels, scores, classes=None if multilabel else NAMES, weights=weights
    )
    for figure, theirs in (("roc_auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)):
        expected = pytest.approx(theirs(marks, scores, average=average, sample_weight=weights))
        assert result.value(figure, average=average) == expected
        assert result.interval(figure, average=average).value == expected
        constant = theirs(marks, 0 * scores, average=average, sample_weight=weights)
        assert result.no_skill(figure, average) == pytest.approx(constant)


@pytest.mark.parametrize("weight", [1e-60, 1e60])
def test_the_size_of_the_weights_does_not_matter(sample, weight):
    plain, weighted = (rocpr.evaluate_classes(*sample[:2], classes=NAMES, weights=w) for w in (None, [weight] * 400))
    assert weighted.average_precision() == pytest.approx(plain.average_precision())
    assert weighted["a"].prevalence == pytest.approx(plain["a"].prevalence)


def test_hand_till_is_the_mean_over_ordered_pairs(sample):
    labels, scores, marks = sample
    weights = np.arange(400) % 3 + 0.5
    pairs = [(i, (marks[:, i] | marks[:, j]) == 1) for i, j in itertools.permutations(range(4), 2)]
    areas = [metrics.roc_auc_score(marks[rows, i], scores[rows, i], sample_weight=weights[rows]) for i, rows in pairs]
    assert rocpr.evaluate_classes(labels, scores, classes=NAMES, weights=weights).roc_auc("hand-till") == pytest.approx(
        np.mean(areas)
    )


@pytest.mark.parametrize(
    ("figure", "average"),
    [*itertools.product(["roc_auc", "average_precision"], ["macro", "weighted", "micro"]), ("roc_auc", "hand-till")],
)
def test_standard_errors_match_resampling_rows_by_hand(sample, figure, average):
    labels, scores, _ = sample
    generator, members = np.random.default_rng(1), [np.flatnonzero(labels == name) for name in NAMES]
    resamples = (np.concatenate([generator.choice(rows, len(rows)) for rows in members]) for _ in range(300))
    draws = [
        rocpr.evaluate_classes(labels[rows], scores[rows], classes=NAMES).value(figure, average=average)
        for rows in resamples
    ]
    result = rocpr.evaluate_classes(labels, scores, classes=NAMES)
    for method in ["logit"] if average == "micro" else ["logit", "bootstrap"]:
        assert result.interval(figure, average=average, method=method, resamples=400).se == pytest.approx(
            np.std(draws), rel=0.15
        )


@pytest.mark.parametrize("average", ["macro", "micro", "hand-till"])
def test_clusters_reach_averages_and_their_differences(sample, average):
    labels, scores, _ = sample
    other = scores + np.random.default_rng(2).normal(0, 0.1, scores.shape)

    def errors(rows, **options):
        both = rocpr.compare(labels[rows], {"old": other[rows], "new": scores[rows]}, classes=NAMES, **options)
        gap = both.difference("new", "old", average=average)
        assert gap.value == pytest.approx(both["new"].roc_auc(average) - both["old"].roc_auc(average))
        return np.array([both["new"].interval(average=average).se, gap.se])

    copies = np.arange(400).repeat(4)
    assert errors(copies, cluster=copies) == pytest.approx(errors(np.arange(400)), rel=1e-9)
    assert errors(copies) == pytest.approx(errors(np.arange(400)) / 2, rel=0.03)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name_in_any_order(sample, frame):
    labels, scores, marks = sample
    expected = metrics.roc_auc_score(marks, scores)
    shuffled = frame({NAMES[k]: scores[:, k] for k in (2, 0, 3, 1)})
    assert rocpr.evaluate_classes(labels, shuffled).roc_auc() == pytest.approx(expected)
    assert rocpr.evaluate_classes(labels, shuffled, classes=NAMES).roc_auc() == pytest.approx(expected)
    assert rocpr.evaluate_classes(frame(dict(zip(NAMES, marks.T, strict=True))), shuffled).roc_auc() == pytest.approx(
        expected
    )


def test_numeric_labels_find_columns_named_in_text(sample):
    _, scores, marks = sample
    result = rocpr.evaluate_classes(marks.argmax(axis=1), {str(k): scores[:, k] for k in (3, 2, 1, 0)})
    assert result[2].roc_auc() == rocpr.roc_auc(marks[:, 2], scores[:, 2])


def test_a_class_without_rows_is_undefined_and_left_out(sample):
    labels, scores, marks = sample
    with pytest.warns(rocpr.DataWarning, match="'e'.*undefined"):
        result = rocpr.evaluate_classes(labels, np.column_stack([scores, scores[:, 0]]), classes=[*NAMES, "e"])
    assert result.roc_auc() == pytest.approx(metrics.roc_auc_score(marks, scores))
    assert result.table()["note"].to_list() == [None] * 4 + ["undefined: no positives"]


def test_thresholds_slices_and_dropped_rows(sample):
    labels, scores, marks = sample
    scores[0, 3] = np.nan
    result = rocpr.evaluate_classes(labels, scores, classes=NAMES, by=np.arange(400) % 2, missing="drop")
    assert (result.rows, result.dropped) == (399, 1)
    assert result.slices()[0].roc_auc() == pytest.approx(metrics.roc_auc_score(marks[2::2], scores[2::2]))
    assert result.best("f1")["a"].threshold == rocpr.evaluate(marks[1:, 1], scores[1:, 1]).best("f1").threshold


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "order is never guessed"),
        ({"classes": NAMES[:3]}, "4 columns, but 3 classes"),
        ({"classes": ["d", "a", "c", "x"]}, "label 'b' has no column"),
        ({"classes": ["d", "a", "c", "c"]}, "named twice"),
        ({"classes": NAMES, "prevalence": 0.1}, "for two classes"),
        ({"classes": NAMES, "positive": 0}, "for two classes"),
    ],
)
def test_doubtful_columns_are_refused(sample, options, message):
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.evaluate_classes(*sample[:2], **options)


def test_the_interval_of_macro_average_precision_covers_the_truth_with_small_classes():
    generator = np.random.default_rng(0)

    def drawn(rows_a_class):
        labels = np.arange(10).repeat(rows_a_class)
        scores = generator.normal(size=(len(labels), 10)) + np.eye(10)[labels]
        return rocpr.evaluate_classes(labels, scores, classes=range(10))

    truth = drawn(15_000).average_precision()
    found = [drawn(15).interval("average_precision") for _ in range(200)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.92
