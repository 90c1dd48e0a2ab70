"""Slices, folds, and thresholds or directions that differ by model, against the same command on plainer files."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from tests.support import binormal

ROWS = 600


@pytest.fixture
def rows():
    labels, scores = binormal(ROWS, 0.4)
    site, noise = np.arange(ROWS) % 3, np.random.default_rng(2).normal(size=ROWS)
    new = np.where(site == 2, noise, scores + labels)  # better, except at one site
    return pl.DataFrame({"y": labels, "old": scores, "new": new, "site": site, "low": -new})


@pytest.fixture
def run(command, tmp_path):
    def on(frame, line):
        frame.write_csv(tmp_path / "rows.csv")
        name, *rest = line.split()
        return command(name, tmp_path / "rows.csv", "--label", "y", *rest)

    return on


def test_models_are_compared_within_each_slice(run, rows):
    line = "compare --score old --score new --metric roc_auc --json"
    (found,) = run(rows, f"{line} --by site").json()["differences_by_group"]
    alone = [run(rows.filter(site=k), line).json()["differences"][0]["pairs"][0] for k in range(3)]
    assert [(pair["group"], pair["value"], pair["se"]) for pair in found["pairs"]] == [
        (k, pair["value"], pair["se"]) for k, pair in enumerate(alone)
    ]
    assert min(pair["adjusted_pvalue"] for pair in found["pairs"]) == 3 * min(pair["pvalue"] for pair in alone)


def test_a_slice_too_small_to_test_is_named(run, rows):
    tiny = rows.with_columns(site=pl.when(pl.int_range(ROWS) < 8).then(7).otherwise("site"))
    assert "can be trusted: '7'" in run(tiny, "compare --score old --score new --by site").out


def test_a_gate_by_slice_fails_for_one_bad_slice(run, rows):
    for rule in ("--require roc_auc>0.7", "--baseline old"):
        assert run(rows, f"check --score new {rule}").status == 0
        done = run(rows, f"check --score new {rule} --by site")
        assert (done.status, done.out.count("in slice"), "in slice '2'" in done.out) == (1, 1, True)
    assert "in 2 slices too" in run(rows.filter(pl.col("site") < 2), "check --score new --baseline old --by site").out


def test_a_slice_with_one_class_is_held_to_the_measures_that_it_has(run, rows):
    missed = rows.filter("y").head(8).with_columns(old=-9.0, site=pl.lit(7, pl.Int64))
    line = "check --score old --by site --threshold 0"
    done = run(pl.concat([rows, missed]), f"{line} --require recall>=0.5")
    assert (done.status, done.out) == (1, "FAIL: in slice '7', Recall at 0 of 'old' is 0.000, which misses >= 0.5.\n")
    done = run(pl.concat([rows, missed]), f"{line} --require fpr<=0.9")
    assert done.status == 0
    assert "in 3 slices too. Not checked in full, for lack of a class: '7'." in done.out


def test_a_slice_too_small_for_a_test_fails_the_gate(run, rows):
    few = pl.concat([rows.filter(pl.col("site") < 2), rows.unique("y").with_columns(site=pl.lit(7, pl.Int64))])
    line = "check --score new --baseline old --by site"
    assert run(few.filter(pl.col("site") < 2), line).status == 0
    assert "FAIL: in slice '7', there is too little data" in run(few, line).out
    assert run(rows, "check --score new --baseline old --by low").status == 2


def test_a_markdown_summary_carries_the_warnings(run, rows):
    leaky = rows.with_columns(who=pl.int_range(ROWS) // 2)
    assert (
        "in more than one fold"
        in run(leaky, "check --score new --baseline old --fold site --cluster who --markdown").out
    )


def test_slices_share_the_risk_of_failing_a_good_model(run, rows):
    for check in run(rows, "check --score new --baseline old --by site --json").json()["checks"]:
        gap = check["difference"]
        assert gap["high"] == pytest.approx(gap["value"] + norm.isf(0.05 / 4) * gap["se"])


def test_a_gate_by_fold_takes_the_mean_of_the_folds(run, rows):
    line = "check --score old --require ap>0.1 --json"
    alone = [run(rows.filter(site=k), line).json()["checks"][0]["value"] for k in range(3)]
    shifted = rows.with_columns(old=pl.col("old") + 9 * pl.col("site"))
    assert run(shifted, f"{line} --fold site").json()["checks"][0]["value"] == pytest.approx(np.mean(alone))


def test_a_measure_by_fold_comes_with_its_mean(run, rows):
    line = "evaluate --score old --fold site --metric recall --threshold 1 --method exact --json"
    _, *folds, mean = run(rows, line).json()["models"][0]["metrics"]
    assert (mean["title"], mean["method"]) == ("Recall at 1 (mean of 3 folds)", "logit")
    assert mean["value"] == pytest.approx(np.mean([fold["value"] for fold in folds]))


def test_curves_by_slice_are_each_slices_own(run, rows):
    line = "curve --score old --kind pr --json"
    alone = [{"group": str(k)} | point for k in range(3) for point in run(rows.filter(site=k), line).json()["points"]]
    assert run(rows, f"{line} --by site").json()["points"] == alone


def test_each_model_can_have_its_own_threshold(run, rows):
    both = "--score old --score new --threshold old=0.5 --threshold NEW=-1 --metric sensitivity --json"
    positives = rows.filter("y")
    expected = {"old": (positives["old"] >= 0.5).mean(), "new": (positives["new"] >= -1).mean()}
    (contrast,) = run(rows, f"compare {both}").json()["differences"]
    assert (contrast["title"], contrast["values"]) == ("Sensitivity at each model's threshold", expected)
    for model in run(rows, f"evaluate {both} --by site").json()["models"]:
        assert model["at_threshold"]["recall"] == model["metrics"][0]["value"] == expected[model["name"]]
        assert model["groups"][0]["at_threshold"]["threshold"] == model["at_threshold"]["threshold"]


@pytest.mark.parametrize("more", ["", "--by site", "--fold site"])
def test_one_model_can_run_the_other_way(run, rows, more):
    expected = run(rows, f"compare --score old --score new {more}").out
    turned = run(rows, f"compare --score old --score low --lower-is-positive-for low {more}")
    assert (
        " ".join(turned.out.split()).replace("Lower scores mean positive for 'low'.", "").split()
        == expected.replace("new", "low").split()
    )


def test_the_cure_for_one_backwards_model_names_it(run, rows):
    assert "--lower-is-positive-for low" in run(rows, "compare --score old --score low").err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("compare --score old --score new --metric f1 --threshold old=1", "no threshold for 'new'"),
        ("compare --score old --score new --metric f1 --threshold 1 --threshold 2", "name each one's model"),
        ("compare --score old --score new --metric f1 --threshold odl=1", "Did you mean 'old'"),
        ("compare --score old --between site --by site", "Leave out --by"),
        ("compare --score old --score new --lower-is-positive-for low", "no score 'low'"),
        ("evaluate --score low --lower-is-positive-for low --lower-is-positive", "give either"),
        ("count --score low --lower-is-positive-for low -o {}/a.rocpr", "one direction for all"),
        ("count --score low --by site -o {}/a.rocpr", "See rocpr count --help"),
        ("curve --score old --kind outroc --by site", "--kind all"),
        ("threshold --score old --maximize recall --at-most flagged=9 --prevalence 0.01", "share_flagged"),
    ],
)
def test_what_cannot_be_done_is_refused(run, rows, tmp_path, line, said):
    done = run(rows, line.format(tmp_path))
    assert done.status == 2
    assert said in done.err


@pytest.mark.parametrize("line", ["evaluate --score old", "compare --score old --score new"])
def test_resamples_that_are_never_drawn_are_remarked_on(run, rows, line):
    assert "--resamples had no effect" in run(rows, f"{line} --resamples 50").err
    assert not run(rows, f"{line} --resamples 50 --method bootstrap").err


@pytest.mark.parametrize("how", ["--missing drop --score gaps", "--weight mass --score new"])
def test_a_slice_that_loses_every_row_is_named(run, rows, how):
    is_here = pl.col("site") < 2
    rows = rows.with_columns(gaps=pl.when(is_here).then("new"), mass=is_here.cast(int))
    for line in ("evaluate --by site", "evaluate --fold site", "curve --by site", "threshold --by site"):
        assert "No rows are left of '2'" in run(rows, f"{line} {how}").err


@pytest.mark.parametrize("rule", ["--require roc_auc>0.7", "--baseline old"])
def test_a_slice_of_no_weight_fails_only_a_strict_gate(run, rows, rule):
    rows, line = rows.with_columns(mass=pl.col("site") < 2), f"check --weight mass --score new {rule} --by site"
    done = run(rows, line)
    assert (done.status, "in 2 slices too. Not checked in full, for lack of a class: '2'." in done.out) == (0, True)
    done = run(rows, f"{line} --strict")
    assert (done.status, done.out.count("in slice"), "no rows are left" in done.out) == (1, 1, True)


@pytest.mark.parametrize("left", [0, 20])
@pytest.mark.parametrize("scores", ["--score p_1", "--score-prefix p_"])
def test_a_slice_that_loses_most_rows_to_missing_values_fails_the_gate(run, rows, scores, left):
    is_here = (pl.col("site") < 2) | (pl.int_range(ROWS) < 3 * left)
    rows = rows.with_columns(pl.col("y").cast(int), p_0=-pl.col("old"), p_1=pl.when(is_here).then("old"))
    done = run(rows, f"check {scores} --missing drop --by site --require roc_auc>0.5")
    name, lost = "p" if "prefix" in scores else "p_1", 200 - left
    unscored = f"{name!r} has no score in {lost} of the 600 rows that have a label"
    assert (done.status, done.out) == (1, f"FAIL: {unscored}; in slice '2', {lost} of 200 rows were dropped.\n")


def test_a_strict_gate_fails_for_a_figure_that_a_slice_lacks(run, rows):
    rows = pl.concat([rows, rows.filter("y").head(8).with_columns(old=9.0, site=pl.lit(7, pl.Int64))])
    line = "check --score old --by site --threshold 0 --strict --require recall>=0.5"
    assert run(rows, line).status == 0
    assert "in slice '7', fpr <= 0.9 cannot be checked" in run(rows, f"{line} --require fpr<=0.9").out
    assert run(rows, "check --score old --strict --require roc_auc>0.5").status == 2


@pytest.mark.parametrize("flag", ["--by", "--fold"])
def test_a_shortened_table_says_what_it_shows_and_what_it_cannot(run, rows, flag):
    alone = rows.with_columns(site=pl.when(pl.int_range(ROWS) < 50).then(pl.int_range(ROWS) + 3).otherwise("site"))
    said = " ".join(run(alone, f"evaluate --score old {flag} site").out.split())
    assert "Of 53 slices, these are the 3 weakest that have an interval" in said
    assert "undefined, as there are no positives" in said


def test_evaluate_shows_the_mean_of_folds_that_a_gate_judges(run, rows):
    is_rare = (pl.int_range(ROWS) < 30) & (pl.col("site") < 2)
    rows = rows.with_columns(
        y=pl.when(is_rare).then(2).otherwise(pl.col("y").cast(int)), p_0="low", p_1="new", p_2="old"
    )
    line = "--score-prefix p_ --fold site"
    gate = run(rows, f"check {line} --require average_precision>0 --json").json()["checks"][0]["value"]
    (model,) = run(rows, f"evaluate {line} --json").json()["models"]
    shown = model["between_folds"]["average_precision"]
    assert shown["low"] < shown["mean"] == gate < shown["high"]
    assert abs(gate - np.mean([each["average_precision"]["value"] for each in model["groups"]])) > 0.02
    assert re.search(f"Mean of 3 folds .* {gate:.3f} ", run(rows, f"evaluate {line}").out)


def test_a_slice_too_small_to_resample_keeps_its_threshold_and_is_named(run, rows):
    few = pl.concat([rows, rows.unique("y").with_columns(site=pl.lit(7, pl.Int64))])
    done = run(few, "threshold --score old --by site --resamples 50 --json")
    assert "No figures for new data for slice '7'" in done.err
    assert [each["new_data"] is None for each in done.json()["models"]] == [False, False, False, True]
    assert run(few.filter(site=7), "threshold --score old --resamples 50").status == 2


def test_the_plain_interval_has_one_name_for_folds_and_their_mean(run, rows):
    (model,) = run(rows, "evaluate --score old --fold site --method delong --json").json()["models"]
    named = {(each["metric"], each["method"]) for each in model["metrics"]}
    assert named == {("roc_auc", "delong"), ("average_precision", "wald")}


def test_rows_of_no_weight_are_accounted_for(run, rows):
    rows = rows.with_columns(mass=(pl.col("site") < 2).cast(int), p_0="low", p_1="new", p_2="old")
    assert run(rows, "evaluate --score old --weight mass").out.startswith("600 rows standing for 400:")
    done = run(rows.cast({"y": int}), "evaluate --score-prefix p_ --weight mass --json")
    assert [each["rows"] for each in done.json()["models"][0]["classes"]] == [600, 600, 600]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot --by site --fp-cost 1 --fn-cost new -o {}", "leave out --by"),
        ("plot --kind det --cluster site -o {}", "--kind det has none"),
        ("threshold --resamples 0 --level 0.9", "are for the figures on new data"),
    ],
)
def test_what_could_have_no_effect_is_refused(run, rows, tmp_path, line, words):
    done = run(rows, f"{line.format(tmp_path / 'figure.svg')} --score old")
    assert (done.status, words in done.err) == (2, True)
