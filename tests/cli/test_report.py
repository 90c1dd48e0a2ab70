import html
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT


@pytest.fixture(autouse=True)
def _in_a_folder_of_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def own_part():
    """The page up to the charting library."""
    return html.unescape(Path("report.html").read_text(encoding="utf-8").partition("<script>")[0])


def test_one_page_has_models_goals_differences_and_slices_and_its_command_makes_it_again(command, tmp_path):
    typed = (
        "report fraud.csv --label fraud --score old --score new --weight weight --by country --at-least precision=0.8 "
        "--top 500 --per 200000 --fp-cost 1 --fn-cost 20 --threshold -1 --title 'A & B' -o report.html"
    )
    done = command(*shlex.split(typed))
    assert (done.status, done.out) == (0, "report.html\n")
    page = own_part()
    for words in ("new - old", "new by country", "precision at least 0.8", "500 in every 200,000", "Threshold -1"):
        assert words in page
    assert '"costs":[1.0,20.0]' in page
    assert "amount" not in page
    assert str(tmp_path) not in page
    Path("report.html").unlink()
    assert command(*shlex.split(re.search('id="command">(.*)</pre>', page)[1])[1:]).status == 0
    assert own_part() == page


def test_classes_are_reported_by_class_and_fold(command):
    options = "--label topic --score-prefix old_ --score-prefix new_ --fold fold --cluster customer"
    assert command("report", "tickets.csv", *options.split(), "-o", "report.html").status == 0
    for words in (
        "Average precision (macro, mean of 5 folds)",
        "new by class",
        "new by fold, macro average",
        "allow for clusters",
    ):
        assert words in own_part()


def test_doubts_about_the_data_reach_the_page(command):
    options = "--label diagnosis --positive benign --score radius -o report.html"
    assert "below 0.5" in command("report", "breast_cancer.csv", *options.split()).err
    assert "below 0.5" in own_part()


def test_an_input_is_never_replaced(command):
    Path("report.html").symlink_to("fraud.csv")
    done = command("report", "fraud.csv", "--label", "fraud", "--score", "new", "-o", "report.html")
    assert (done.status, "is an input" in done.err) == (2, True)
    assert Path("fraud.csv").read_text().startswith("fraud,")


@pytest.mark.parametrize(
    ("other", "verdict"), [("texture", "more than chance explains"), ("forest", "within what chance")]
)
def test_the_opening_says_whether_the_best_model_really_leads(command, tmp_path, other, verdict):
    data = (ROOT / "examples/data/breast_cancer.csv", "--label", "diagnosis", "--positive", "malignant")
    command("report", *data, "--score", "logistic", "--score", other, "-o", tmp_path / "r.html")
    assert f"in average precision is {verdict}" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(("level", "leads"), [("0.95", False), ("0.9", True)])
def test_the_opening_and_the_differences_agree_at_any_level(command, level, leads):
    options = "--label diagnosis --positive malignant --score forest --score logistic -o report.html"
    command("report", "breast_cancer.csv", *options.split(), "--level", level)
    assert ("in average precision is more than chance explains" in own_part()) == leads
    assert ("than 'forest' by more than chance explains" in own_part()) == leads


def test_a_report_tells_neither_where_its_author_works_nor_who_is_positive(command, tmp_path):
    folder = tmp_path / "secret-project"
    folder.mkdir()
    names = ["Oslo"] * 20 + ["ann", "bob", *["cyd"] * 6, "dee", "dee"]
    labels = [0, 1] * 10 + [1, 0, *[1] * 6, 1, 0]
    lines = [
        f"{name},{y},{0.01 * k + 0.2 * y},{1 - 0.01 * k - 0.2 * y}\n"
        for k, (name, y) in enumerate(zip(names, labels, strict=True))
    ]
    (folder / "a.csv").write_text("".join(lines))
    options = ("--no-header", "--label", "column 2", "--score", "column 3", "--by", "column 1")
    assert command("report", folder / "a.csv", *options, "-o", folder / "a.html").status == 0
    page = (folder / "a.html").read_text().partition("<script")[0]
    assert ("Oslo" in page, "Left out: 4 slices" in page, "rocpr report a.csv " in page, "--no-header" in page) == (
        True,
    ) * 4
    assert not re.search(r"secret-project|\b(ann|bob|cyd|dee)\b", page)
