"""scikit-learn's own tests of the six functions, run on ours."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT

sklearn = pytest.importorskip("sklearn")


def test_scikit_learns_ranking_tests_pass_without_handing_work_back(tmp_path):
    settings = tmp_path / "pytest.ini"
    settings.write_text(f'[pytest]\npythonpath = "{ROOT.as_posix()}"\n')
    options = [
        "-q",
        "-c",
        settings,
        "-p",
        "tests.drop_ins.substitute",
        "--pyargs",
        "sklearn.metrics.tests.test_ranking",
    ]
    done = subprocess.run([sys.executable, "-m", "pytest", *options], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not re.search(r"\d+ (skipped|xfailed|deselected)", done.stdout)
    reached, calls = map(int, re.search(r"(\d+) cases reached rocpr, which made (\d+) calls", done.stdout).groups())
    assert calls == 0
    assert reached == 152 if sklearn.__version__ == "1.9.1" else reached > 100


def test_the_six_functions_work_where_scikit_learn_is_absent():
    script = """
import sys, warnings
sys.modules["sklearn"] = None
import rocpr.sklearn as ours
y, s = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
print(ours.roc_auc_score(y, s), ours.auc(*ours.roc_curve(y, s)[:2]), round(ours.average_precision_score(y, s), 3))
print(len(ours.det_curve(y, s)[2]), len(ours.precision_recall_curve(y, s)[2]), ours.roc_auc_score([1, 1], [0, 1]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["0.75", "0.75", "0.833", "3", "4", "nan"]
    assert "UserWarning: Only one class" in done.stderr
