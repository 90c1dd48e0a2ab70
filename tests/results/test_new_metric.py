"""A metric that is registered from outside reaches everything that the built-in ones do."""

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from scipy.stats import bootstrap

import rocpr
from rocpr._base.display import number
from rocpr._metrics.registry import METRICS
from tests.support import binormal

ROWS = 600


def credit(fpr):
    return (np.exp(-7 * fpr) - np.exp(-7)) / (1 - np.exp(-7))


def croc(table):
    """The area under the concentrated ROC curve."""
    found = table.sum(lambda chunk: (chunk.positive * credit(chunk.fp / chunk.totals.negative)).sum(axis=0))
    return found / table.totals.positive


def slow(labels, scores):
    labels, scores = np.asarray(labels, bool), np.asarray(scores)
    return np.mean([credit(np.mean(scores[~labels] >= score)) for score in scores[labels]])


@pytest.fixture(autouse=True)
def registered():
    yield rocpr.register_metric(rocpr.Metric("croc", "CROC area", croc, aliases=("early",), in_summary=True))
    del METRICS["croc"]


@pytest.fixture
def rows(tmp_path):
    labels, old = binormal(ROWS, 0.4)
    frame = pl.DataFrame({"y": labels, "old": old, "new": old + labels, "site": np.arange(ROWS) % 3})
    frame.write_csv(tmp_path / "rows.csv")
    return frame


def by_site(rows, score="old"):
    return [slow(part["y"], part[score]) for part in rows.partition_by("site")]


def test_its_interval_is_the_bootstrap_of_its_definition(rows, chunks):
    found = rocpr.evaluate("y", "old", data=rows).interval("early")
    classes = [rows.filter(y=label)["old"].to_numpy() for label in (True, False)]

    def statistic(positives, negatives):
        return credit(1 - np.sort(negatives).searchsorted(positives) / len(negatives)).mean()

    ends = bootstrap(classes, statistic, n_resamples=2000, method="percentile", vectorized=False, random_state=0)
    assert found.value == pytest.approx(slow(rows["y"], rows["old"]))
    assert (found.low, found.high) == pytest.approx(ends.confidence_interval, abs=0.01)


def test_it_is_tested_between_models_and_gated(rows):
    gap = rocpr.compare("y", ["old", "new"], data=rows).difference("new", "old", "croc")
    assert gap.value == pytest.approx(slow(rows["y"], rows["new"]) - slow(rows["y"], rows["old"]))
    assert gap.pvalue < 1e-6
    assert rocpr.check("y", "new", baseline="old", metrics="croc", require="croc.low>=0.5", data=rows).passed
    assert "is worse than" in rocpr.check("y", "old", baseline="new", metrics="croc", data=rows).reason


def test_it_is_found_in_slices_and_folds(rows):
    groups = rocpr.evaluate_groups("y", "old", by="site", data=rows)
    assert groups.estimates("croc")["value"].to_list()[1:] == pytest.approx(by_site(rows))
    assert groups.spread("croc").least == pytest.approx(min(by_site(rows)))
    assert groups.weakest(3, "croc")["croc_high"].is_sorted()
    mean = rocpr.evaluate_folds("y", "old", folds="site", data=rows).mean.interval("croc")
    assert mean.low < mean.value == pytest.approx(np.mean(by_site(rows)))


def test_it_is_averaged_over_classes(rows):
    scores = {site: rows["old"].to_numpy() + (rows["site"] == site).to_numpy() for site in range(3)}
    each = [slow(rows["site"] == site, own) for site, own in scores.items()]
    found = rocpr.evaluate_classes(rows["site"], scores).estimates("croc", resamples=200)
    assert found["value"].to_list() == pytest.approx([np.mean(each), *each])
    assert (found["low"] < found["value"]).all()


def test_it_is_in_json(rows, command, tmp_path):
    line = ["evaluate", tmp_path / "rows.csv", "--label", "y", "--score", "old", "--by", "site", "--json"]
    (model,) = command(*line, "--metric", "croc").json()["models"]
    assert model["croc"] == {"value": pytest.approx(slow(rows["y"], rows["old"])), "no_skill": pytest.approx(0)}
    assert [each["value"] for each in model["metrics"][1:]] == pytest.approx(by_site(rows))


def test_it_is_drawn_and_reported(rows, tmp_path):
    compared = rocpr.compare("y", ["old", "new"], by="site", data=rows)
    ax = rocpr.plot.slices(compared, area="croc")
    points = next(line for line in ax.lines if line.get_label() == "old")
    assert (ax.get_xlabel(), list(points.get_xdata())) == ("CROC area (95% interval)", pytest.approx(by_site(rows)))
    pyplot.close()
    page = rocpr.report.write(compared, tmp_path / "page.html", metrics="croc").read_text(encoding="utf-8")
    assert all(f"<b>{number(value)}</b>" in page for value in by_site(rows, "new"))
    assert compared.difference("new", "old", "croc").span() in page


@pytest.mark.parametrize("name", ["croc", "auc", "recall", "My Metric"])
def test_a_name_that_is_taken_or_cannot_be_typed_is_refused(name):
    with pytest.raises(rocpr.InputError, match=r"already|lower-case"):
        rocpr.register_metric(rocpr.Metric(name, "Other", croc))


def test_a_direction_that_is_misspelt_is_refused():
    with pytest.raises(rocpr.InputError, match="better 'higher' or 'lower'"):
        rocpr.register_metric(rocpr.Metric("other", "Other", croc, better="max"))


def test_a_formula_that_mixes_the_classes_follows_a_stated_prevalence(rows, monkeypatch):
    def mean_precision(table):
        def credit(chunk):
            counts = chunk.confusion()
            return (chunk.positive * counts.tp / np.maximum(counts.tp + counts.fp, 1e-300)).sum(axis=0)

        return table.sum(credit) / table.totals.positive

    monkeypatch.setitem(METRICS, "mine", rocpr.Metric("mine", "$a_$", mean_precision))
    ev = rocpr.evaluate("y", "old", prevalence=0.02, data=rows)
    mine, usual = ev.interval("mine"), ev.interval("average_precision", method="bootstrap")
    assert (mine.value, mine.se) == (pytest.approx(usual.value), pytest.approx(usual.se, rel=0.1))
    rocpr.plot.slices(ev, area="mine").figure.canvas.draw()  # its title is no formula
    pyplot.close()
