"""Every Python and console block in the manual runs, and prints what the manual says. `...` stands for anything."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.M | re.S)


def by_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_in_shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": os.environ | {"PATH": path}}
    return subprocess.run(["bash", "-c", command], text=True, **shell)


def commands_in(block):
    """Each command of a console block, with the output that follows it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


@by_page([page for page in PAGES if BLOCK.search(page.read_text())])
def test_snippets_run_as_shown(page, tmp_path, monkeypatch):
    text = page.read_text()
    if "rocpr.spark" in "".join(code for _, code in BLOCK.findall(text)) and not shutil.which("java"):
        pytest.skip("this page starts Spark, which needs Java")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    program = ""
    for language, block in BLOCK.findall(text):
        if language == "python":
            program += block
            continue
        for command, shown in commands_in(block):
            done = run_in_shell(command)
            assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), (
                f"{command}\n{done.stdout}"
            )
            assert done.returncode == (2 if "error: " in shown else 1 if "FAIL" in shown else 0), command
    (tmp_path / "snippets.py").write_text(program)
    done = run_in_shell("SPARK_LOCAL_IP=127.0.0.1 python -W error::UserWarning snippets.py")
    assert done.returncode == 0, done.stdout


@by_page(PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    ):
        found = page.parent / target if target else page
        assert found.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", found.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text() == generate.PAGES[name](), "run: make docs"
