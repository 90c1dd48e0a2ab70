"""The small inputs that break other tools, from edge-cases.json: model-written, with answers in exact fractions."""

import contextlib
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import rocpr
from tests.support import EDGE_CASES

SAID = {
    "no_positives": r"no positive rows \(0 positive, 4 negative",
    "no_negatives": r"no negative rows \(4 positive, 0 negative",
    "empty": "no rows",
    "nan_score": r"1 missing value \(NaN.*row 1 ",
    "all_nan_scores": r"6 missing values \(NaN.*row 0 ",
    "negative_weight": "negative weight.*row 2 ",
    "nan_weight": r"`weights` has 1 missing value \(NaN.*row 3 ",
    "labels_1_2_unstated": r"(?s)1 \(4 rows\) and 2 \(4 rows\).*positive=",
    "labels_text_unstated": "(?s)'fraud'.*'legit'.*positive=",
    "positive_not_present": "'Fraud' was not found.*'fraud'.*'legit'",
    "three_label_values": "more than two label values: 0 .*1 .*9 ",
    "below_chance": "below 0.5. Check the positive class and the score column",
    "two_column_scores": "two columns.*positive class's column",
    "pandas_index_permuted": "indexes .* differ",
    "hard_labels_as_scores": "only 0 and 1.*predicted labels",
    "swapped_arguments": "look like scores.*swapped",
    "null_score": "1 missing value.*row 1 ",
    "text_scores": "holds text",
    "delong_auc_one": "variance is zero",
    "delong_one_positive": "at least two rows of each class",
    "delong_same_ranking": "rank the rows identically",
    "bootstrap_two_positives": "only 2 positives.*unreliable",
}


def arguments(case):
    def numbers(values):
        return [float(each) if isinstance(each, str) else each for each in values]

    labels, scores = case["labels"], case["scores"]
    scores = np.array(scores if case["id"] == "text_scores" else numbers(scores), case.get("score_dtype"))
    if "repeat" in case:
        labels, scores = np.repeat(np.array(labels, np.int8), case["repeat"]), scores.repeat(case["repeat"])
    if case.get("container") == "pandas":
        labels, scores = pd.Series(labels, case["label_index"]), pd.Series(scores, case["score_index"])
    if case.get("container") == "nullable":
        scores = pd.Series(case["scores"], dtype="Float64")
    weights = numbers(case["weights"]) if "weights" in case else None
    return labels, scores, {"weights": weights, "positive": case.get("positive")}


def results(case):
    labels, scores, options = arguments(case)
    ev = rocpr.evaluate(labels, scores, **options)
    found = {"roc_auc": ev.roc_auc(), "average_precision": ev.average_precision(), "first_precision": ev.pr().y[0]}
    match case.get("op"):
        case "at_threshold":
            found |= ev.at(case["threshold"]).to_dict()
        case "best_youden":
            best = ev.best("youden")
            found |= {"youden_j": best.youden, "best_thresholds": list(best.ties)}
        case "partial_auc":
            found["partial_auc_raw"] = ev.roc_auc(fpr=(0, case["max_fpr"]))
            found["partial_auc_mcclish"] = ev.roc_auc(fpr=(0, case["max_fpr"]), standardize=True)
        case "delong":
            interval = ev.interval(method="delong")
            assert interval.low < interval.high
            found["delong_variance"] = interval.se**2
        case "delong_paired":
            both = rocpr.compare(labels, {"a": scores, "b": case["scores_b"]})
            gap = both.difference("a", "b")
            found |= {"roc_auc_b": both["b"].roc_auc(), "difference": gap.value, "difference_variance": gap.se**2}
            found |= {"z": gap.statistic, "p_two_sided": gap.pvalue}
        case "bootstrap":
            plain = ev.interval(method="bootstrap", stratified=False, resamples=20_000)
            share = pytest.approx(plain.skipped / plain.resamples, abs=0.007)  # three standard errors
            found["share_of_plain_resamples_with_one_class"] = share
    return found


def says(case):
    if "refuse" in case:
        return pytest.raises(rocpr.InputError, match=SAID[case["id"]])
    return pytest.warns(rocpr.DataWarning, match=SAID[case["id"]]) if "warn" in case else contextlib.nullcontext()


@pytest.mark.parametrize("case", EDGE_CASES.values(), ids=EDGE_CASES)
def test_an_evaluation_gives_the_right_answer_or_says_why_not(case):
    with says(case):
        found = results(case)
    for name, expected in case.get("expect", {}).items():
        if name.startswith("share_of"):
            assert expected == found[name]
        else:
            assert found[name] == pytest.approx(float("nan") if expected == "nan" else expected, abs=1e-14, nan_ok=True)


@pytest.mark.parametrize("area", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("name", [name for name, case in EDGE_CASES.items() if "op" not in case])
def test_a_function_gives_the_right_answer_or_says_why_not(name, area):
    case = EDGE_CASES[name]
    labels, scores, options = arguments(case)
    with says(case):
        found = getattr(rocpr, area)(labels, scores, **options)
        assert found == pytest.approx(float(Fraction(case["exact"][area])), abs=1e-15)
