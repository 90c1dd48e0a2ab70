import json
import math
import re
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

import rocpr
from rocpr._base.display import number, signed
from rocpr.report._stops import FEWEST_ROWS
from tests.plot import cases
from tests.support import binormal


@pytest.fixture
def written(tmp_path):
    """A report's visible markup, and the curves that its script reads."""

    def write(result, **options):
        page = rocpr.report.write(result, tmp_path / "report.html", **options).read_text(encoding="utf-8")
        markup, data = re.search(r'<main>(.*?)<script id="data".*?>(.*?)</script>', page, re.DOTALL).groups()
        return markup.replace("&#39;", "'"), json.loads(data)["curves"]

    return write


def threshold_of(text):
    return int(text) if text.lstrip("-").isdecimal() else float(text)


@pytest.mark.parametrize("case", cases.AWKWARD)
def test_each_stop_has_the_counts_of_its_threshold(case, written):
    ev = cases.AWKWARD[case]()
    _, (curve,) = written(ev)
    stops = [(threshold_of(text), counts) for text, *counts in curve["stops"]]
    for threshold, counts in stops:
        expected = (0, 0, ev.positives, ev.negatives) if math.isnan(threshold) else ev.at(threshold).counts
        assert counts == (pytest.approx(expected, rel=1e-12) if case in ("weights", "prevalence") else list(expected))
    assert not any(low >= high for (low, _), (high, _) in pairwise(stops))
    assert sorted(tp + fp for _, (tp, fp, _, _) in (stops[0], stops[-1])) == pytest.approx([0, sum(stops[0][1])])
    assert curve["cuts"] == sorted(curve["cuts"])
    assert stops[dict(curve["buttons"])["Best F1"]][0] == ev.best("f1").threshold


@pytest.mark.usefixtures("chunks")
@pytest.mark.parametrize("rows", [12, 200, 3000])
def test_the_page_holds_no_rows(rows, written):
    labels, scores = binormal(rows)
    markup, (curve,) = written(rocpr.evaluate(labels, scores))
    buttons = dict(curve["buttons"]).values()
    flagged = [tp + fp for place, (_, tp, fp, *_) in enumerate(curve["stops"]) if place not in buttons]
    assert -np.diff(flagged).max() >= FEWEST_ROWS
    assert len(flagged) >= min(rows / 8, 100)
    page = markup + json.dumps(curve)
    assert sum(str(score)[:12] in page for score in scores.tolist()) <= len(buttons)


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (lambda scores: 0.004 + scores / 5000, "Score (logit scale)"),
        (lambda scores: 0.996 + scores / 5000, "Score (logit scale)"),
        (lambda scores: (scores > 0.5) * (0.4 + scores / 50), "Score"),
    ],
)
def test_a_logit_axis_is_labelled_in_probabilities(change, title, written):
    histogram = written(cases.rescored(change))[1][0]["histogram"]
    assert histogram["title"] == title
    assert (len(histogram["ticks"]) > 1) == (title != "Score")
    np.testing.assert_allclose(expit(histogram["ticks"]), list(map(float, histogram["tickLabels"])), rtol=1e-5)


def test_a_comparison_has_its_figures_differences_and_slices_in_order(written):
    models, groups = cases.comparison(), cases.groups()
    markup, curves = written(models, slices={"new": groups}, level=0.9)
    gap, area = models.difference("new", "old", level=0.9), models["old"].estimate("average_precision", level=0.9)
    in_order = [
        "ranks a positive above a negative",
        f"<b>{number(area.value)}</b>",
        area.span(),
        "Choose a threshold",
        f"<td>{signed(gap.value)}</td><td>{gap.span()}</td>",
        groups["b"].estimate(level=0.9).span(),
        "'c': undefined",
        "Rows dropped for a missing value: 0",
    ]
    places = [markup.index(each) for each in in_order]
    assert places == sorted(places)
    assert [curve["name"] for curve in curves] == ["old", "new"]


def test_folds_and_classes_have_their_averages(written):
    folds, classes = cases.folds(), cases.classes()
    assert f"<td>{number(folds.spread().mean)}</td>" in written(folds)[0]
    markup, curves = written(classes)
    assert f"<b>{number(classes.average_precision())}</b>" in markup
    assert classes["eel"].estimate().span() in markup
    assert [curve["prevalence"] for curve in curves] == [ev.prevalence for ev in classes.values()]


def test_models_that_cannot_be_paired_are_not_tested(written):
    markup, _ = written({"march": cases.model(), "april": cases.model(200)})
    assert "not tested against each other" in markup
    assert "april: 200 rows" in markup
    saved = rocpr.Comparison([cases.without_rows(name="old"), cases.without_rows(name="new")])
    assert "The differences are not tested" in written(saved)[0]


def test_notes_and_dropped_rows_are_shown(written):
    assert "are approximate" in written(cases.without_rows(approximate=True))[0]
    ev = cases.rescored(lambda scores: np.append(scores[:-3], [np.nan] * 3), missing="drop")
    assert "Rows dropped for a missing value: 3" in written(ev)[0]
    assert "no interval" in written(cases.AWKWARD["too few"]())[0]


def test_a_goal_that_one_model_cannot_meet_is_a_note(written):
    def goal(ev):
        return ev.best("recall", at_least={"precision": 0.8})

    models = {"good": cases.model(), "constant": cases.AWKWARD["constant"]()}
    markup, (good, constant) = written(models, thresholds=[goal, 0.3])
    label, stop = good["buttons"][0]
    assert label == "The highest recall with precision at least 0.8"
    assert good["stops"][stop][0] == str(goal(models["good"]).threshold)
    assert constant["buttons"][0][0] == "Threshold 0.3"
    assert "For 'constant', no threshold has precision at least 0.8" in markup


def test_many_large_curves_stay_within_six_megabytes(tmp_path):
    ev = rocpr.evaluate(*binormal(50_000, 0.05), weights=np.random.default_rng(0).lognormal(size=50_000))
    assert rocpr.report.write([ev] * 20, tmp_path / "report.html").stat().st_size < 6e6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "report.txt"}, "End its name with .html"),
        ({"costs": (1, -1)}, "costs are two numbers"),
        ({"thresholds": ["f9x"]}, "no measure 'f9x'"),
        ({"thresholds": lambda ev: ev.look_up("recall", at={"fpr": 0.1}, interpolate=True)}, "no threshold for"),
        ({"slices": ["a", "b"]}, "needs a result"),
        ({"level": 95}, "level"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.report.write(cases.model(), **{"path": "report.html"} | options)
    assert not list(tmp_path.iterdir())
