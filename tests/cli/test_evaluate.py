"""`rocpr evaluate`, `curve` and `area`."""

import io
import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import rocpr
from tests.support import REFERENCE, ROOT, needs_reference

FRAUD, TICKETS = ROOT / "examples/data/fraud.csv", ROOT / "examples/data/tickets.csv"
NEW = (FRAUD, "--label", "fraud", "--score", "new")


@pytest.fixture(scope="module")
def fraud():
    return pl.read_csv(FRAUD)


@needs_reference
def test_two_markers_of_a_clinical_study(command):
    arguments = (
        REFERENCE / "asah.csv",
        "--label",
        "outcome",
        "--positive",
        "Poor",
        "--score",
        "s100b",
        "--score",
        "ndka",
    )
    done = command("evaluate", *arguments)
    assert (done.status, done.err) == (0, "")
    assert [line.split()[:2] for line in done.out.splitlines()[3:5]] == [["s100b", "0.731"], ["ndka", "0.612"]]


def test_json_has_the_promised_keys(command, fraud):
    found = command("evaluate", *NEW, "--weight", "weight", "--threshold", "2", "--json").json()
    model = found["models"][0]
    facts = {"rows": len(fraud), "dropped": 0, "positives": 500, "negatives": 249_500, "positive_label": 1, "notes": []}
    assert found.items() >= (facts | {"prevalence": 0.002}).items()
    for area, no_skill in (("roc_auc", 0.5), ("average_precision", 0.002)):
        expected = getattr(metrics, f"{area}_score")(fraud["fraud"], fraud["new"], sample_weight=fraud["weight"])
        assert model[area]["low"] < model[area]["value"] == pytest.approx(expected)
        assert (model[area]["high"] > expected, model[area]["no_skill"]) == (True, no_skill)
    assert model["at_threshold"].items() >= {"threshold": 2, "tp": 0, "fn": 500, "precision": None}.items()
    assert found == rocpr.evaluate_file(FRAUD, label="fraud", score="new", weights="weight").to_dict(threshold=2)


def test_parquet_gives_what_csv_gives(command, fraud, tmp_path):
    fraud.write_parquet(tmp_path / "fraud.parquet")
    assert command("evaluate", tmp_path / "fraud.parquet", *NEW[1:]).out == command("evaluate", *NEW).out


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(("1", "2"), "2"), (("1", "-1"), "-1"), (("a", "B c"), "b C"), (("TRUE", "FALSE"), "false")],
)
def test_the_positive_label_is_taken_as_typed(command, tmp_path, labels, positive):
    (tmp_path / "d.csv").write_text("y,p\n" + "".join(f"{labels[k % 2]},{k / 10}\n" for k in range(4)))
    assert (
        command("evaluate", tmp_path / "d.csv", "--positive", positive, "--json").json()["models"][0]["roc_auc"][
            "value"
        ]
        == 0.75
    )


def test_missing_values_name_their_row_in_the_file(command, tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("Title\n\ny,p\n0,0.1\n1,NA\n1,0.15\n0,0.2\n")
    refused = command("evaluate", path)
    assert (refused.status, refused.out) == (2, "")
    assert f"column 'p' has 1 missing value (NaN or empty), the first at {path}, row 5" in refused.err
    assert "--missing drop" in refused.err
    assert command("evaluate", path, "--missing", "drop", "--json").json()["dropped"] == 1


def test_a_warning_is_a_note_on_standard_error_and_in_json(command):
    done = command("evaluate", *NEW, "--lower-is-positive", "--json")
    assert done.err.startswith("note: ROC AUC of 'new' is 0.014, below 0.5")
    assert done.json()["notes"] == [done.err.removeprefix("note: ").strip()]


def test_names_cannot_steer_the_terminal(command, tmp_path):
    (tmp_path / "d.csv").write_text('y,"p\x1b[2J",g\n' + "".join(f"\x1b]{k % 2},{k},\x07{k // 4}\n" for k in range(8)))
    for more in ((), ("--positive", "\x1b]1")):
        done = command("evaluate", tmp_path / "d.csv", "--label", "y", "--by", "g", *more)
        assert "\\x1b" in done.out + done.err
        assert not {"\x1b", "\x07"} & set(done.out + done.err)


def test_further_figures_are_the_librarys(command, fraud):
    ev = rocpr.evaluate("fraud", "new", data=fraud)
    asked = ("--metric", "roc_auc", "--fpr", 0, 0.1, "--standardize", "--metric", "f1", "--threshold", 0.1)
    how = ("--method", "bca", "--resamples", 200, "--seed", 3, "--level", 0.9)
    model = command("evaluate", *NEW, *asked, *how, "--skill-test", "--histogram", "--json").json()["models"][0]
    same = {"method": "bca", "resamples": 200, "seed": 3, "level": 0.9}
    expected = ev.interval(fpr=(0, 0.1), standardize=True, **same), ev.interval("f1", threshold=0.1, **same)
    assert [(each["low"], each["high"]) for each in model["metrics"]] == [(each.low, each.high) for each in expected]
    assert model["skill_test"]["roc_auc"] == ev.skill_test(level=0.9).to_dict()
    assert model["histogram"]["positives"] == ev.histogram(10).positives.tolist()
    text = command("evaluate", *NEW, *asked, "--skill-test", "--histogram", "--plot").out
    assert all(part in text for part in ("FPR 0 to 0.1, standardised", "Against no skill", "Negatives"))


def test_slices_are_the_librarys(command, fraud):
    model = command("evaluate", *NEW, "--by", "country", "--threshold", 0.1, "--json").json()["models"][0]
    found = {each["group"]: each for each in model["groups"]}
    brazil = fraud.filter(country="BR")
    assert found["BR"]["roc_auc"]["value"] == pytest.approx(metrics.roc_auc_score(brazil["fraud"], brazil["new"]))
    assert found["BR"]["at_threshold"]["flagged"] == (brazil["new"] >= 0.1).sum()
    assert (found["IS"]["roc_auc"]["value"], found["IS"]["note"], model["weakest"][0]) == (
        None,
        "undefined: no positives",
        "BR",
    )


def test_dates_in_a_file_group_by_month(command, tmp_path):
    (tmp_path / "d.csv").write_text(
        "y,p,day\n" + "".join(f"{k % 2},{k / 9},2026-0{1 + k // 4}-1{k}\n" for k in range(8))
    )
    model = command("evaluate", tmp_path / "d.csv", "--by", "day", "--period", "month", "--json").json()["models"][0]
    assert [(each["group"], each["rows"]) for each in model["groups"]] == [("2026-01-01", 4), ("2026-02-01", 4)]


def test_classes_are_matched_by_name(command):
    tickets = pl.read_csv(TICKETS)
    names = sorted(tickets["topic"].unique())
    marks, scores = tickets["topic"].to_numpy()[:, None] == names, tickets.select(f"new_{name}" for name in names)
    arguments = ("evaluate", TICKETS, "--label", "topic", "--score-prefix", "new_", "--fold", "fold")
    model = command(*arguments, "--json").json()["models"][0]
    assert model["averages"]["macro"]["roc_auc"]["value"] == pytest.approx(metrics.roc_auc_score(marks, scores))
    first = (tickets["fold"] == 1).to_numpy()
    expected = metrics.average_precision_score(marks[first], scores.filter(first))
    assert model["groups"][0]["average_precision"]["value"] == pytest.approx(expected)
    assert "new, hand-till" in command(*arguments).out


def test_a_row_can_have_several_labels(command, tmp_path):
    (tmp_path / "d.csv").write_text("is_a,is_b,p_b,p_a\n1,1,.9,.9\n1,0,.2,.3\n0,1,.8,.4\n0,0,.1,.1\n")
    found = command("evaluate", tmp_path / "d.csv", "--label-prefix", "is_", "--score-prefix", "p_", "--json").json()
    assert {each["class"]: each["roc_auc"]["value"] for each in found["models"][0]["classes"]} == {"a": 0.75, "b": 1}


def test_each_slice_or_class_gets_its_own_threshold(command, fraud):
    done = command("threshold", *NEW, "--by", "country", "--maximize", "f1", "--resamples", 0, "--json")
    expected = rocpr.evaluate_groups("fraud", "new", by="country", data=fraud).best("f1")
    assert {each["group"]: each["threshold"] for each in done.json()["models"]} == {
        k: v.threshold for k, v in expected.items()
    }
    assert "'IS'" in done.err
    text = command("threshold", TICKETS, "--label", "topic", "--score-prefix", "new_", "--resamples", 0).out
    assert text.count("Flag when") == 10


@pytest.mark.parametrize("suffix", ["csv", "parquet", None])
def test_a_curve_is_written_with_all_its_digits(command, fraud, tmp_path, suffix):
    path = tmp_path / f"curve.{suffix}"
    done = command("curve", *NEW, "--kind", "pr", *(["-o", path] if suffix else []))
    found = pl.read_parquet(path) if suffix == "parquet" else pl.read_csv(path if suffix else io.StringIO(done.out))
    assert found.equals(rocpr.evaluate("fraud", "new", data=fraud).pr().table())


def test_a_thinned_curve_states_its_error(command):
    done = command("curve", *NEW, "--score", "old", "--x", "fpr", "--y", "f2", "--points", 20, "--json")
    assert {each["model"] for each in done.json()["points"]} == {"new", "old"}
    assert len(done.json()["points"]) <= 40
    assert "off by at most" in done.err


def test_an_outroc_table_reads_back_as_the_same_counts(command, tmp_path):
    path = tmp_path / "outroc.csv"
    command("curve", *NEW, "--kind", "outroc", "-o", path)
    assert path.read_text().startswith("_PROB_,_POS_,_NEG_,_FALPOS_,_FALNEG_,_SENSIT_,_1MSPEC_\n")
    again, original = (command("evaluate", *each, "--json").json() for each in ([path], NEW))
    assert again["models"][0] | {"name": "new"} == original["models"][0]
    assert again["rows"] == original["rows"]
    table = pl.read_csv(path)
    for damaged, cause in (
        (pl.concat([table, table.with_columns(pl.col("_PROB_") / 2)]), "one model"),
        (table.head(9), "stops before"),
    ):
        damaged.write_csv(path)
        assert cause in command("evaluate", path).err


def test_the_area_under_given_points(command, tmp_path):
    (tmp_path / "p.csv").write_text("recall,precision\n.67,.83\n.12,.9\n.39,.84\n.85,.83\n.9,.5\n")
    arguments = ("area", tmp_path / "p.csv", "--x", "recall", "--y", "precision")
    assert "0.65135" in command(*arguments).out
    assert np.round(json.loads(command(*arguments, "--method", "simpson", "--json").out)["area"], 5) == 0.67749


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evaluate", "absent.csv"), "absent.csv"),
        (("evaluate", FRAUD, "--label", "fraud", "--score", "nwe"), "Did you mean 'new'"),
        (("evaluate", FRAUD, "--label", "fraud"), "could be column"),
        (("evaluate", FRAUD, "--label", "country", "--score", "new"), "more than two label values"),
        (("evaluate", *NEW, "--threshold", "high"), "needs a number"),
        (("evaluate", *NEW, "--prevalence", "2"), "--prevalence 0.002"),
        (("evaluate", *NEW, "--standardize"), "applies to none"),
        (("evaluate", *NEW, "--average", "micro"), "several classes"),
        (("evaluate", *NEW, "--period", "week"), "Add --by"),
        (("evaluate", *NEW, "--bogus"), "--bogus"),
        (("evaluate", TICKETS, "--label", "topic", "--score-prefix", "nw_"), "fewer than two columns"),
        (("curve", *NEW, "-o", FRAUD), "is an input"),
        (("curve", *NEW, "--kind", "outroc", "--weight", "weight"), "cannot carry weights"),
        (("threshold", *NEW, "--by", "country", "--prevalence", "0.002", "--top", "500"), "--per"),
        (("curve", *NEW, "--x", "fpr"), "both --x and --y"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(command, arguments, message):
    done = command(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_figure_that_is_asked_for_is_given_for_each_slice_too(command, fraud):
    model = command("evaluate", *NEW, "--by", "country", "--fpr", 0, 0.1, "--json").json()["models"][0]
    found = {each.get("group"): each["value"] for each in model["metrics"]}
    assert found["BR"] == rocpr.evaluate("fraud", "new", data=fraud.filter(country="BR")).roc_auc(fpr=(0, 0.1))
    assert set(found) == {None, "BR", "DE", "GB", "JP", "US"}


def test_one_weak_slice_does_not_hide_the_others_thresholds(command):
    goal = ("--at-least", "precision=0.9", "--confidence", 0.95, "--resamples", 0)
    done = command("threshold", *NEW, "--by", "country", *goal, "--json")
    assert "No threshold for slice 'BR'" in done.err
    assert "US" in [each["group"] for each in done.json()["models"]]


def test_flagging_nothing_works_above_an_infinite_score(command, tmp_path):
    (tmp_path / "d.csv").write_text("y,s\n0,inf\n0,inf\n1,.9\n0,.2\n1,.8\n")
    done = command("threshold", tmp_path / "d.csv", "--top", 1, "-o", tmp_path / "o.csv")
    assert "Flag nothing" in done.out
    assert pl.read_csv(tmp_path / "o.csv")["flagged"].to_list() == [0] * 5


def test_a_column_name_is_never_a_pattern(command, tmp_path):
    (tmp_path / "d.csv").write_text("y,s,^g$\n" + "".join(f"{k % 2},{k / 10},{'ab'[k // 4]}\n" for k in range(8)))
    model = command("evaluate", tmp_path / "d.csv", "--by", "^g$", "--json").json()["models"][0]
    assert [each["group"] for each in model["groups"]] == ["a", "b"]


def test_a_file_can_be_compared_from_python(fraud):
    found = rocpr.compare_file(FRAUD, label="fraud", scores=["old", "new"], weights="weight")
    assert found.to_dict() == rocpr.compare("fraud", ["old", "new"], weights="weight", data=fraud).to_dict()
    with pytest.raises(TypeError, match=r"'weight'.*weights"):
        rocpr.evaluate_file(FRAUD, weight="weight")
