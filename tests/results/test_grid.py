"""Every kind of result as one table of estimates, and each command as a library call."""

import math
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import brier_score_loss, roc_auc_score

import rocpr

ROWS = 900
COLUMNS = ["model", "group", "class", "metric", "value", "low", "high", "se", "method", "no_skill", "reason"]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(5)
    y, kind = random.random(ROWS) < 0.3, random.integers(3, size=ROWS)
    scores = {name: 1 / (1 + np.exp(-random.normal(y * shift - 1))) for name, shift in (("old", 1), ("new", 2))}
    scores |= {f"p_{k}": random.normal(kind == k) for k in range(3)}
    keys = {"site": random.choice(["a", "b", "c"], ROWS), "fold": np.arange(ROWS) % 4}
    return pl.DataFrame({"y": y, "kind": kind, "w": random.integers(1, 4, ROWS), **scores, **keys})


@pytest.fixture
def path(rows, tmp_path):
    rows.write_parquet(tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


def slow_mean(rows, score, by):
    return np.mean([roc_auc_score(part["y"], part[score], sample_weight=part["w"]) for part in rows.partition_by(by)])


@pytest.mark.parametrize("folds", [None, "fold"])
@pytest.mark.parametrize("by", [None, "site"])
def test_estimates_are_those_of_the_rows_that_their_keys_name(rows, path, by, folds):
    compared = rocpr.compare("y", ["old", "new"], by=by, folds=folds, weights="w", data=rows)
    found = compared.estimates("roc_auc")
    assert (found.columns, found.height) == (COLUMNS, 2 * (4 if by else 5 if folds else 1))
    for model, group, value in found.select("model", "group", "value").rows():
        own = rows if group is None else rows.filter(pl.col(by or folds).cast(str) == group)
        assert value == pytest.approx(slow_mean(own.with_columns(all=0), model, folds or "all"))
    read = rocpr.compare_file(path, label="y", scores=["old", "new"], by=by, folds=folds, weights="w")
    assert_frame_equal(read.estimates("roc_auc"), found)
    alone = rocpr.evaluate_file(path, label="y", score="new", by=by, folds=folds, weights="w")
    assert_frame_equal(alone.estimates("roc_auc"), found.filter(model="new"))


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"prevalence": 0.01}, {"cluster": "fold"}])
def test_slices_taken_together_are_as_each_alone(rows, options):
    groups = rocpr.evaluate_groups("y", "new", by="site", data=rows, **options)
    for site, ev in groups.items():
        assert_frame_equal(groups.estimates().filter(group=site).drop("group"), ev.estimates().drop("group"))


def test_a_slice_with_folds_is_as_its_rows_alone(rows):
    sliced = rocpr.evaluate_groups("y", "new", by="site", folds="fold", data=rows)
    alone = rocpr.evaluate_folds("y", "new", folds="fold", data=rows.filter(site="b")).mean
    assert sliced["b"].interval("average_precision") == alone.interval("average_precision")
    compared = rocpr.compare("y", ["old", "new"], by="site", folds="fold", data=rows)
    alone = rocpr.compare("y", ["old", "new"], folds="fold", data=rows.filter(site="b"))
    assert compared.groups["b"].difference("new", "old") == alone.difference("new", "old")


def test_classes_are_listed_within_slices(rows, path):
    found = rocpr.evaluate_file(path, label="kind", score_prefix="p_", by="site").estimates("roc_auc")
    for site, kind, value in found.drop_nulls("class").select("group", "class", "value").rows():
        own = rows if site is None else rows.filter(site=site)
        assert value == pytest.approx(roc_auc_score(own["kind"] == int(kind), own[f"p_{kind}"]))
    assert found.height == 4 * 4


def test_any_metric_has_a_spread(rows):
    each = [brier_score_loss(part["y"], part["new"]) for part in rows.partition_by("site")]
    groups = rocpr.evaluate_groups("y", "new", by="site", data=rows)
    assert groups.spread("brier")[:2] == pytest.approx((np.mean(each), np.std(each, ddof=1)))
    assert groups.weakest(3, "brier")["brier_low"].is_sorted(descending=True)


def test_reasons_are_codes():
    labels, by = [0, 0, 1, 1, 0, 1, 0, 0, 1, 1], list("aabbccdddd")
    found = rocpr.evaluate_groups(labels, range(10), by=by).estimates("roc_auc")
    assert found["reason"].to_list() == [None, "no_positives", "no_negatives", "too_few", "no_variation"]


def test_an_infinite_loss_has_no_interval_and_hides_nothing_else():
    found = rocpr.evaluate([0, 0, 1, 1, 1], [0.1, 0.4, 0, 0.8, 0.5]).estimates(["log_loss", "roc_auc"])
    assert found.select("value", "reason").rows() == [(math.inf, "no_variation"), (pytest.approx(2 / 3), None)]


def test_an_infinite_ratio_keeps_its_lower_bound():
    ev = rocpr.evaluate([0] * 9 + [1] * 9, range(18))
    assert 1 < ev.estimate("lr+", threshold=12).low < ev.value("lr+", threshold=12) == math.inf


def test_metrics_are_flat_and_named_apart(rows):
    ev = rocpr.evaluate("y", "new", data=rows)
    assert ev.metrics()["average_precision_low"] == ev.interval("average_precision").low
    flat = rocpr.compare("y", ["old", "new"], by="site", data=rows).metrics(
        "recall", threshold={"old": 0.5, "new": 0.3}
    )
    assert len(flat) == 2 * 4 * 3
    assert flat["new/group/c/recall"] == pytest.approx((rows.filter(site="c", y=True)["new"] >= 0.3).mean())


def test_an_option_that_applies_to_no_metric_is_refused(rows):
    with pytest.raises(rocpr.InputError, match="threshold= applies to none"):
        rocpr.evaluate("y", "new", data=rows).estimates(threshold=0.5)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("evaluate --metric ks --resamples 100", lambda grid: rocpr.summarize(grid, "ks", resamples=100)),
        ("threshold --resamples 0 --top 30", lambda grid: rocpr.advise(grid, top=30.0, resamples=0)),
        ("compare --margin 0.01", lambda grid: rocpr.Comparison(grid.members).differences(margin=0.01)),
    ],
)
@pytest.mark.parametrize("keys", [{"by": "site"}, {"by": "site", "folds": "fold"}])
def test_a_command_prints_what_its_call_gives(command, path, line, call, keys):
    name, *flags = line.split()
    flags += ["--by", "site", *["--fold", "fold"] * ("folds" in keys), "--score", "old", "--score", "new"]
    result = call(rocpr.read_grid(path, label="y", scores=["old", "new"], **keys))
    assert command(name, path, "--label", "y", *flags, "--json").json() == result.to_dict()
    assert command(name, path, "--label", "y", *flags).out == f"{result}\n"


def test_the_gate_is_the_same_from_columns_a_result_and_the_command(rows, path, command):
    rules = {"require": ["roc_auc>=0.8", "recall.low>=0.1"], "margin": 0.01, "threshold": 0.5}
    found = rocpr.check(rows["y"], rows["old"], baseline=rows["new"], by=rows["site"], **rules)
    compared = rocpr.compare("y", ["new", "old"], by="site", data=rows)
    flags = "--score old --baseline new --by site --margin 0.01 --threshold 0.5 --require roc_auc>=0.8"
    done = command("check", path, "--label", "y", *flags.split(), "--require", "recall.low>=0.1", "--json")
    assert found.to_dict() == rocpr.check(compared, baseline="new", **rules).to_dict() == done.json()
    assert (bool(found), done.status) == (False, 1)
    assert rocpr.check(rows["y"].to_numpy(), rows["new"].to_numpy(), baseline=rows["old"].to_numpy())


def test_a_slice_whose_folds_are_too_few_fails_the_gate(rows):
    lopsided = rows.with_columns(fold=pl.when(site="c").then(0).otherwise("fold"))
    found = rocpr.check("y", "new", require="roc_auc>0.6", by="site", folds="fold", data=lopsided)
    assert found.reason == "FAIL: in slice 'c', there are under two folds with both classes."
    sliced = rocpr.evaluate_groups("y", "new", by="site", folds="fold", data=lopsided)
    assert sliced.estimates("roc_auc").select("group", "reason").row(-1) == ("c", "undefined")


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
class TestUnscoredRows:
    def gate(self, rows, is_unscored, **options):
        rows = rows.with_columns(new=pl.when(~is_unscored).then("new"))
        return rocpr.check("y", "new", require="roc_auc>0.6", missing="drop", data=rows, **options)

    def test_they_fail_a_gate_without_a_baseline(self, rows):
        assert self.gate(rows, pl.int_range(ROWS) % 25 == 0).passed
        assert "no score in 90 of the 900 rows" in self.gate(rows, pl.int_range(ROWS) % 10 == 0).reason

    def test_they_count_by_weight(self, rows):
        heavy = rows.with_columns(w=pl.when(pl.int_range(ROWS) % 100 == 0).then(99).otherwise(1))
        assert "no score in 50%, by weight" in self.gate(heavy, pl.col("w") > 1, weights="w").reason

    def test_they_count_within_a_slice(self, rows):
        rows = rows.with_columns(site=pl.int_range(ROWS) < 100)
        found = self.gate(rows, pl.int_range(ROWS) < 40, by="site")
        assert found.reason == "FAIL: in slice 'True', 'new' has no score in 40 of the 100 rows that have a label."

    @pytest.mark.parametrize("folds", [None, "fold"])
    def test_they_count_in_a_slice_that_is_checked_alone(self, rows, folds):
        rows = rows.with_columns(site=pl.int_range(ROWS) < 100, new=pl.when(pl.int_range(ROWS) >= 40).then("new"))
        groups = rocpr.compare("y", ["old", "new"], by="site", folds=folds, missing="drop", data=rows).groups
        assert "no score in 40% of the rows" in rocpr.check(groups[True], baseline="old").reason
        assert rocpr.check(groups[False], baseline="old").passed

    def test_they_count_where_only_counts_are_kept(self, rows):
        counts = rocpr.Accumulator(missing="drop")
        counts.update(rows["y"], np.where(np.arange(ROWS) % 10, rows["new"], np.nan))
        assert "no score in 10% of the rows" in rocpr.check(counts.evaluate(), require="roc_auc>0.6").reason


@pytest.mark.parametrize(
    ("options", "limits", "goal"),
    [
        ({}, {}, "youden"),
        ({"prevalence": 0.01}, {}, "f1"),
        ({}, {"at_least": {"precision": 0.7}}, "recall"),
        ({}, {"at_least": {"sensitivity": 0.9}}, "specificity"),
    ],
)
def test_the_default_goal_suits_the_limits_and_the_prevalence(rows, options, limits, goal):
    ev = rocpr.evaluate("y", "new", data=rows, **options)
    assert (
        ev.best(**limits).rule
        == ev.best(goal, **limits).rule
        == rocpr.advise(ev, resamples=0, **limits).choices[ev].rule
    )


def test_files_are_counted_flagged_and_traced_from_python(rows, path, tmp_path):
    ev, columns = rocpr.evaluate("y", "new", data=rows), {"label": "y", "scores": "new"}
    rocpr.count_file(path, tmp_path / "counts.rocpr", **columns)
    assert rocpr.load(tmp_path / "counts.rocpr").evaluate().roc_auc() == pytest.approx(
        roc_auc_score(rows["y"], rows["new"])
    )
    rocpr.flag_file(path, tmp_path / "flagged.parquet", {"new": 0.4}, label="y")
    assert pl.read_parquet(tmp_path / "flagged.parquet")["flagged"].to_list() == (rows["new"] >= 0.4).to_list()
    traced = pl.concat(rocpr.curve_frames(rocpr.read_grid(path, by="site", **columns), "roc"))
    assert (
        traced.group_by("group").len().sort("group")["len"].to_list()
        == (rows["site"].value_counts().sort("site")["count"] + 1).to_list()
    )
    assert_frame_equal(pl.concat(rocpr.curve_frames(ev, "pr")), ev.pr().table())


def test_a_slices_fold_with_one_class_is_named_and_fails_a_strict_gate(rows):
    rows = rows.filter(~((pl.col("site") == "c") & (pl.col("fold") == 2) & ~pl.col("y")))
    sliced = rocpr.evaluate_groups("y", "new", by="site", folds="fold", data=rows)
    assert "only one class: '2' of 'c'" in str(sliced)
    assert "Not checked in full, for lack of a class: 'c'" in rocpr.check(sliced, require="roc_auc>0.6").reason
    assert "fold '2' has only one class" in rocpr.check(sliced, require="roc_auc>0.6", strict=True).reason


def test_the_slices_of_classes_are_not_passed_over(rows):
    scores = {k: rows[f"p_{k}"].to_numpy() * (rows["site"] != "c").to_numpy() for k in range(3)}
    result = rocpr.evaluate_classes(rows["kind"], scores, by=rows["site"])
    assert rocpr.check(result, require="roc_auc>0.6").reason.startswith("FAIL: in slice 'c'")
    assert result.metrics()["group/c/roc_auc"] == 0.5


def test_a_slice_of_one_class_has_the_measures_that_it_can():
    groups = rocpr.evaluate_groups([0, 0, 0, 0, 0, 1], [1, 2, 3, 9, 1, 9], by=list("aaaabb"))
    found = groups.estimates(["specificity", "recall"], threshold=5).filter(group="a").fill_nan(None)
    assert found.select("value", "reason").rows() == [(0.75, "too_few"), (None, "no_positives")]


def test_results_pickle_after_use(rows):
    folds = rocpr.evaluate_folds("y", "new", folds="fold", data=rows)
    shown = str(folds)
    assert str(pickle.loads(pickle.dumps(folds))) == shown


def test_a_tiny_sample_that_is_perfectly_separated_is_not_certain(rows):
    tiny = pl.DataFrame({"y": [False] * 3 + [True] * 3, "new": np.linspace(0, 1, 6), "site": "tiny"})
    groups = rocpr.evaluate_groups("y", "new", by="site", data=pl.concat([rows.filter(site="a")[tiny.columns], tiny]))
    (found,) = rocpr.compare_samples(groups, "roc_auc").to_dict()["differences"]
    assert found["pairs"][0]["pvalue"] > 0.5
    assert "only 3 positives" in found["note"]
    with pytest.raises(rocpr.InputError, match="Give one a row"):
        rocpr.compare_samples(groups, ids={"case": [1, 2]})


def test_scores_alone_can_be_flagged(tmp_path):
    (tmp_path / "new.csv").write_text("id,score\na,0.2\nb,\nc,0.7\n")
    rocpr.flag_file(tmp_path / "new.csv", tmp_path / "out.csv", {"Score": 0.5})
    assert pl.read_csv(tmp_path / "out.csv")["flagged"].to_list() == [0, None, 1]


def test_folds_may_be_named_by_several_columns(rows):
    folds = rocpr.evaluate_folds("y", "new", folds=["site", "fold"], weights="w", data=rows)
    assert folds.mean.roc_auc() == pytest.approx(slow_mean(rows, "new", ["site", "fold"]))
