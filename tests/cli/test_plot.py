import struct

import pytest

from tests.support import ROOT

DATA = ROOT / "examples" / "data"
CANCER = (DATA / "breast_cancer.csv", "--label", "diagnosis", "--positive", "malignant", "--score", "logistic")
FRAUD = (DATA / "fraud.csv", "--label", "fraud", "--score", "old", "--score", "new", "--weight", "weight")
TICKETS = (DATA / "tickets.csv", "--label", "topic", "--score-prefix", "new_")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*FRAUD, "--log-fpr", "--iso-f1"), ["new: 0.679 (", "No skill: 0.0020", "Equal F1"]),
        ((*FRAUD, "--kind", "slices", "--by", "country"), [">BR<", ">old<", "undefined: one class"]),
        ((*FRAUD, "--kind", "gain", "--by", "country"), [">new, BR<"]),
        ((*FRAUD, "--kind", "confusion", "--fp-cost", "5", "--fn-cost", "amount"), ["the lowest"]),
        ((*CANCER, "--kind", "roc", "--band", "pointwise", "--level", "0.9"), ["90% pointwise band"]),
        ((*CANCER, "--kind", "histogram", "--threshold", "0.3", "--scale", "linear"), ["Score ≥ 0.3", ">Score<"]),
        ((*CANCER, "--kind", "thresholds", "--measure", "mcc", "--maximize", "mcc"), ["Matthews correlation"]),
        ((*TICKETS, "--kind", "pr"), ["billing: 0.882", "Macro average: 0.662"]),
        ((*TICKETS, "--kind", "slices", "--fold", "fold"), ["Macro average", ">5<"]),
    ],
)
def test_options_reach_the_figure(arguments, words, command, tmp_path):
    done = command("plot", *arguments, "-o", path := tmp_path / "figure.svg")
    assert (done.status, done.out) == (0, f"{path}\n")
    assert [each for each in words if each not in path.read_text(encoding="utf-8")] == []


def test_size_and_dpi_fix_the_pixels(command, tmp_path):
    command("plot", *CANCER, "--kind", "roc", "--size", "3.5x4", "--dpi", 100, "-o", tmp_path / "roc.png")
    assert struct.unpack(">II", (tmp_path / "roc.png").read_bytes()[16:24]) == (350, 400)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--kind", "det", "--band", "pointwise"), "--kind det has no use for --band"),
        (("--kind", "cost", "--threshold", "0.5", "--level", "0.9"), "no use for a threshold or goal and --level"),
        (("--kind", "roc", "--iso-f1"), "no use for --iso-f1"),
        (("--threshold", "0.5", "--maximize", "f1"), "either --threshold or a goal"),
        (("--seed", "1"), "Add --band"),
        (("--size", "big"), "as in 7x4"),
        (("--size", "1x1"), "Give a larger --size"),
        (("--dpi", "100000"), "at most 100,000,000 pixels"),
        (("--kind", "confusion", "--score", "radius"), "as in --maximize youden"),
    ],
)
def test_what_cannot_be_drawn_is_refused_and_writes_nothing(arguments, message, command, tmp_path):
    done = command("plot", *CANCER, *arguments, "-o", tmp_path / "figure.png")
    assert done.status == 2
    assert message in done.err
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_replaced(command, tmp_path):
    (tmp_path / "scores.csv").write_text(rows := "y,p\n0,0.1\n1,0.9\n")
    (tmp_path / "figure.svg").symlink_to(tmp_path / "scores.csv")
    assert "is an input" in command("plot", tmp_path / "scores.csv", "--label", "y", "-o", tmp_path / "figure.svg").err
    assert (tmp_path / "scores.csv").read_text() == rows
