"""Options together, on every command: each has the effect of an equivalent file, and none is ignored."""

import itertools
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.support import binormal

ROWS = 240
COMMANDS = {
    "evaluate": "evaluate --score a --metric f1 --threshold 1 --json",
    "slices": "evaluate --score a --by site --json",
    "folds": "evaluate --score a --fold site --json",
    "classes": "evaluate --score-prefix p_ --json",
    "curve": "curve --score a --json",
    "threshold": "threshold --score a --maximize f1 --json",
    "compare": "compare --score a --score b --json",
    "check": "check --score a --baseline b --require roc_auc.low>0.5 --json",
    "compare by slice": "compare --score a --score b --by site --json",
    "check by fold": "check --score a --baseline b --fold site --json",
    "check classes by fold": "check --score-prefix p_ --require ap.low>0.5 --fold site --json",
    "fit": "fit --feature a --feature b --in-sample --json",
    "report": "report --score a --score b --by site -o {}/page.html",
    "plot": "plot --score a --score b --maximize f1 -o {}/figure.svg",
}
OPTIONS = {"weight": "--weight w", "count": "--count n", "prevalence": "--prevalence 0.05", "cluster": "--cluster who"}
REFUSED = {
    ("classes", "prevalence"),
    ("check classes by fold", "prevalence"),
    ("fit", "prevalence"),
    ("curve", "cluster"),
}
MIXES = [mix for size in (0, 1, 3) for mix in itertools.combinations(("weight", "prevalence", "cluster"), size)]
OF_THE_FILE = {"rows", "dropped", "notes", "reading"}

every_command = pytest.mark.parametrize("name", COMMANDS)
every_mix = pytest.mark.parametrize("mix", MIXES, ids=lambda mix: "+".join(mix) or "plain")


@pytest.fixture(scope="module")
def rows():
    labels, scores = binormal(ROWS, 0.4)
    generator, row = np.random.default_rng(1), np.arange(ROWS)
    other = scores + generator.normal(size=ROWS)
    columns = {"y": labels.astype(int), "a": scores.round(1) + 0.01, "b": other, "p_1": scores, "p_0": -other}
    return pl.DataFrame(columns | {"w": row % 4 + 0.5, "n": row % 3 + 1, "who": row // 4, "site": row // 80})


@pytest.fixture
def run(command, tmp_path):
    """The figures that a command gives for a frame, by their place in its JSON; None if it rightly refuses."""

    def flat(value, place=()):
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return {k: v for key, item in items if key not in OF_THE_FILE for k, v in flat(item, (*place, key)).items()}
        return {place: value}

    def figures(name, frame, mix, *more):
        if isinstance(frame, pl.DataFrame):
            frame.write_csv(tmp_path / "rows.csv")
            frame, more = tmp_path / "rows.csv", ("--label", "y", *more)
        first, *rest = COMMANDS[name].format(tmp_path).split()
        rest += ["--resamples", "0"] if name == "threshold" and "--resamples" not in more else []
        done = command(first, frame, *rest, *(word for each in mix for word in OPTIONS[each].split()), *more)
        is_refused = any((name, each) in REFUSED for each in mix)
        assert (done.status == 2) == is_refused, done.err
        if is_refused:
            return None
        return flat(done.json() if "--json" in rest else numbers_shown(Path(done.out.strip()).read_text()))

    return figures


def numbers_shown(picture):
    """The decimals in a figure's legend or a page's tables."""
    texts = re.findall(r"<(?:text|td)\b.*?</(?:text|td)>", re.sub(r"(?s)<script.*?</script>", "", picture), re.S)
    found = re.findall(r"\d\.\d{3,}", re.sub(r"<[^>]*>", " ", " ".join(texts)))
    assert len(found) > 10
    return found


def assert_same(found, expected):
    def roughly(value):
        return pytest.approx(value, rel=1e-7, abs=1e-12) if isinstance(value, float) else value

    assert found == (expected and {place: roughly(value) for place, value in expected.items()})


@every_command
@every_mix
def test_counts_are_repeated_rows(run, rows, name, mix):
    repeated = rows[np.arange(ROWS).repeat(rows["n"])]
    assert_same(run(name, rows, (*mix, "count")), run(name, repeated, mix))


@every_command
@every_mix
def test_dropped_rows_are_absent_rows(run, rows, name, mix):
    gaps = pl.concat([rows.head(5).with_columns(y=None), rows], how="vertical_relaxed")
    assert_same(run(name, gaps, mix, "--missing", "drop"), run(name, rows, mix))


@pytest.mark.parametrize("name", ["slices", "folds", "classes", "compare", "check"])
@every_mix
def test_lower_is_positive_undoes_negated_scores(run, rows, name, mix):
    negated = rows.with_columns(-pl.col("a", "b", "p_0", "p_1"))
    assert_same(run(name, negated, mix, "--lower-is-positive"), run(name, rows, mix))


@pytest.mark.parametrize("name", ["evaluate", "curve", "threshold"])
@pytest.mark.parametrize("mix", [(), ("weight",), ("weight", "count")])
def test_saved_counts_are_their_rows(run, command, rows, tmp_path, name, mix):
    expected = run(name, rows, (*mix, "prevalence"))
    options = (word for each in mix for word in OPTIONS[each].split())
    command("count", tmp_path / "rows.csv", "--label", "y", "--score", "a", *options, "-o", tmp_path / "a.rocpr")
    assert_same(run(name, tmp_path / "a.rocpr", ["prevalence"]), expected)


@every_command
@pytest.mark.parametrize(("option", "beside"), list(itertools.permutations(OPTIONS, 2)))
def test_no_option_is_ignored_beside_another(run, rows, name, option, beside):
    more = ("--resamples", 30) if name == "threshold" else ()  # clusters change only the figures for new data
    found = run(name, rows, [beside, option], *more)
    assert found is None or found != run(name, rows, [beside], *more)
