"""A model's own prediction is not its label, and confidence in that prediction is not the positive's score."""

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._base.errors import InputError
from rocpr._io import budget
from tests.support import ROOT, binormal

OUTPUTS = ROOT / "tests/tool-outputs"
WEKA = (
    "evaluate",
    OUTPUTS / "weka_predictions.csv",
    "--label",
    "actual",
    "--score",
    "prediction",
    "--positive",
    "1:sick",
)


@pytest.fixture
def rows():
    labels, scores = binormal(400)
    p = (1 / (1 + np.exp(0.5 - scores))).round(2)
    return pl.DataFrame({"y": labels * 1, "p": p, "call": (p >= 0.5) * 1, "sure": np.maximum(p, 1 - p).round(2)})


@pytest.mark.parametrize(("name", "score"), [("libsvm_b1.out", "1"), ("scored_no_truth.csv", "probability(1)")])
def test_a_label_that_is_the_score_cut_at_a_threshold_is_never_chosen(command, name, score):
    done = command("evaluate", OUTPUTS / name, "--score", score)
    assert (done.status, "cut at a threshold" in done.err) == (2, True)
    assert command("evaluate", OUTPUTS / name, "--score", score, *done.err.rstrip(".\n").split()[-2:]).status == 0


def test_nor_is_one_cut_from_another_score_or_beside_its_confidence(save, rows):
    other = rows.select("call", "p", q=pl.col("p").shuffle(0))
    with pytest.raises(InputError, match="just column 'p' cut"):
        rocpr.evaluate_file(save(other.write_csv()), score="q")
    with pytest.raises(InputError, match="no score in column 'score' is under a half"):
        rocpr.evaluate_file(save(rows.select(label="call", score="sure").write_csv()))


def test_a_sorted_file_or_a_weight_that_follows_the_class_raises_no_doubt(save, rows):
    rows = pl.concat([rows] * 5).sort("p", descending=True).select("y", "p", w=20 - 19.5 * pl.col("y") + pl.col("p"))
    assert rocpr.evaluate_file(save(rows.write_csv()), score="p").roc_auc() == rocpr.roc_auc(rows["y"], rows["p"])


def test_confidence_is_refused_and_both_cures_work(command):
    refused = command(*WEKA)
    assert (refused.status, "--predicted predicted" in refused.err, "--no-predicted" in refused.err) == (2, True, True)
    model = command(*WEKA, "--predicted", "predicted", "--json").json()["models"][0]
    assert [model[area]["value"] for area in ("roc_auc", "average_precision")] == pytest.approx([29 / 35, 38 / 45])
    assert command(*WEKA, "--no-predicted").status == 0


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("memory", ["1kB", "1GB"])
@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
def test_the_positives_score_comes_back_exactly(save, monkeypatch, rows, scale, memory, dtype):
    monkeypatch.setattr(budget, "FEWEST_ROWS", 7)
    rows = rows.with_columns((pl.col("p", "sure") * scale).round(2).cast(dtype))
    rows.drop("p").rename({"call": "pred"}).write_parquet(name := save("", "a.parquet"))
    with pytest.raises(InputError, match="predicted='pred'"):
        rocpr.evaluate_file(name, label="y", score="sure")
    found = rocpr.evaluate_file(name, label="y", score="sure", predicted="pred", memory=memory)
    found.count_table._fits = 400
    assert found.table().equals(rocpr.evaluate(rows["y"], rows["p"]).table())


def test_rows_are_flagged_by_the_positives_score(command, save, rows):
    name, goal = save(rows.write_csv()), ("--label", "y", "--top", 300, "--resamples", 0)
    command("threshold", name, *goal, "--score", "sure", "--predicted", "call", "-o", "one.csv")
    command("threshold", name, *goal, "--score", "p", "-o", "other.csv")
    assert pl.read_csv("one.csv").equals(pl.read_csv("other.csv"))


def test_high_scores_beside_an_unrelated_or_a_thresholded_column_are_taken_as_they_are(save, rows):
    high = rows.select("y", p=0.5 + pl.col("p") / 2, predicted="call", sex=pl.int_range(400) % 2)
    assert rocpr.evaluate_file(save(high.write_csv()), label="y", score="p").rows == 400


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"call": pl.int_range(400) % 3}, "more than two classes"),
        ({"call": pl.col("call") + 5}, "Spell the classes alike"),
        ({"sure": pl.col("sure") * 3}, "is a probability"),
        ({"call": pl.when(pl.int_range(400) > 0).then("call")}, "1 missing value"),
    ],
)
def test_predictions_that_cannot_give_the_score_are_refused(save, rows, change, message):
    with pytest.raises(InputError, match=message):
        rocpr.evaluate_file(save(rows.with_columns(**change).write_csv()), label="y", score="sure", predicted="call")


def with_stray(column, value):
    return pl.when(pl.int_range(400) == 5).then(pl.lit(value)).otherwise(column)


@pytest.mark.parametrize(
    "change",
    [
        {"sure": with_stray("sure", 0.0)},
        {"sure": with_stray("sure", 1.0000001)},
        {"call": with_stray(pl.col("call").cast(pl.String), "ERROR")},
        {"call": pl.col("call").replace_strict({0: "fine", 1: "toxic"})},
        {"call": pl.col("call").replace_strict({0: "toxic", 1: "fine"})},
    ],
)
def test_strays_or_other_words_do_not_hide_confidence(save, rows, change):
    with pytest.raises(InputError, match="predicted='call'"):
        rocpr.evaluate_file(save(rows.with_columns(**change).write_csv()), label="y", score="sure")


def test_confidence_may_be_in_a_class_called_positive_and_be_rounded_past_one(save, rows):
    words = rows.with_columns(pl.col("call").replace_strict({0: "NEGATIVE", 1: "POSITIVE"}))
    words = pl.concat([words, pl.DataFrame([(1, 1.0, "POSITIVE", 1.0000001)], words.schema, orient="row")])
    found = rocpr.evaluate_file(save(words.write_csv()), label="y", score="sure", predicted="call")
    assert found.roc_auc() == rocpr.roc_auc(words["y"], words["p"])


@pytest.mark.parametrize(("value", "status"), [(0, 2), ("no", 2), (1, 0), ("yes", 0), ("2026-01-31", 0)])
def test_a_model_that_always_predicts_one_class_gives_confidence_in_it(command, save, rows, value, status):
    name = save(rows.select("y", "sure", prediction=pl.lit(value)).write_csv())
    done = command("evaluate", name, "--label", "y", "--score", "sure")
    assert (done.status, "--predicted prediction" in done.err) == (status, bool(status))


@pytest.mark.parametrize(
    ("scale", "others"),
    [
        (1, {"prednisone": pl.int_range(400) % 2}),
        (1, {"diagnosis": pl.col("y").replace_strict({0: "well", 1: "ill"})}),
        (100, {"icu": "call"}),
        (100, {}),
    ],
)
def test_ages_drugs_and_the_label_in_words_are_no_sign_of_confidence(save, rows, scale, others):
    name = save(rows.select(died="y", age=pl.col("sure") * scale, **others).write_csv())
    assert rocpr.evaluate_file(name, label="died" if others else None, score="age").rows == 400
