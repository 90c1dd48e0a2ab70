"""The kernels as a process meets them: loading, threads, forks, bounds checks and read-only installs."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rocpr
from rocpr._kernels import threads
from tests.support import ROOT, binormal

LARGE = "import numpy as np, rocpr; s = np.arange(3_000_000.0); y = s % 3 == 2; "


def python(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, cwd=cwd, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split()


def test_a_small_job_loads_nothing_heavy():
    code = "import rocpr, sys; str(rocpr.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9])); print(*sys.modules)"
    assert not {"numba", "polars", "scipy", "pandas", "matplotlib", "rich", "narwhals"} & set(python(code))


def test_the_command_line_compiles_nothing_for_a_small_file():
    arguments = ["evaluate", str(ROOT / "examples/data/fraud.csv"), "--label", "fraud", "--score", "new"]
    loaded = python(f"import sys; from rocpr.cli import run; run({arguments!r}); print(*sys.modules)")
    assert not {"numba", "scipy", "pandas", "matplotlib"} & set(loaded)


def test_a_large_job_runs_on_the_kernels_and_on_threads():
    code = LARGE + "rocpr.roc_auc(y, s); import sys, threading; print('numba' in sys.modules, threading.active_count())"
    assert python(code, ROCPR_THREADS="3") == ["True", "3"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_gets_its_own_threads():
    code = LARGE + (
        "import os, threading; first = rocpr.roc_auc(y, s)\n"
        "if os.fork() == 0: os._exit(0 if rocpr.roc_auc(y, s) == first and threading.active_count() == 2 else 1)\n"
        "print(os.wait()[1])"
    )
    assert python(code, ROCPR_THREADS="2") == ["0"]


def test_large_calls_from_several_threads_do_not_disturb_each_other():
    rocpr.warm_up()
    samples = [binormal(400_000, seed=seed) for seed in range(4)] * 2
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda sample: rocpr.average_precision(*sample), samples))
    assert together == [rocpr.average_precision(*sample) for sample in samples]


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    rocpr.warm_up()
    labels, scores = binormal(600_000)
    found = set()
    for count in (1, 3):
        monkeypatch.setenv("ROCPR_THREADS", str(count))
        small = rocpr.evaluate(labels[:500], scores[:500])
        found.add((rocpr.average_precision(labels, scores, weights=abs(scores)), small.interval(method="bca")))
    assert len(found) == 1


def test_no_kernel_reads_or_writes_out_of_bounds(tmp_path):
    arguments = [
        "-q",
        "-p",
        "no:cacheprovider",
        "tests/kernels/test_ordering.py",
        "-k",
        "cells or ranks or shape or (brute and rare)",
    ]
    code = f"import pytest, sys; sys.exit(pytest.main({arguments!r}))"
    assert "passed," in python(code, ROOT, NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path))


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    package = shutil.copytree(
        Path(rocpr.__file__).parent, tmp_path / "rocpr", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "_kernels" / "__pycache__").touch()  # a file where each folder should be stops even root
    (tmp_path / "home").touch()
    places = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}
    area, used = python(LARGE + "print(rocpr.roc_auc(y, s), rocpr.__file__)", PYTHONPATH=str(tmp_path), **places)
    assert float(area) == pytest.approx(0.5 + 0.5e-6, abs=1e-12)
    assert Path(used).parent == package
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_the_thread_count_follows_the_cpus_allowed():
    code = "import os, rocpr; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(rocpr.thread_count())"
    assert python(code, ROCPR_THREADS="") == ["1"]


@pytest.mark.parametrize(("quota", "cpus"), [("150000 100000", 2), ("max 100000", None)])
def test_a_container_quota_is_read(tmp_path, quota, cpus):
    (tmp_path / "cpu.max").write_text(quota)
    assert threads._container_cpus(tmp_path) == cpus


def test_the_thread_count_can_be_set(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", None)
    monkeypatch.setenv("ROCPR_THREADS", "many")
    with pytest.raises(rocpr.InputError, match="ROCPR_THREADS"):
        rocpr.thread_count()
    rocpr.set_threads(5)
    assert rocpr.thread_count() == 5
    with pytest.raises(rocpr.InputError, match="from 1 up"):
        rocpr.set_threads(0)


def test_an_error_on_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.run(lambda number: 1 / (number - 7), range(20))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_reads_files_after_its_parent_has(tmp_path):
    code = f"""
import multiprocessing, rocpr
PATH, COLUMNS = {str(ROOT / "examples/data/fraud.csv")!r}, {{"label": "fraud", "score": "new"}}
def work(what):
    if what == "compare":
        return rocpr.compare_file(PATH, label="fraud", scores=["old", "new"]).difference("new", "old").pvalue
    try:
        return str(rocpr.evaluate_file(what, **COLUMNS, memory="1kB" if what == "large.csv" else None).roc_auc())
    except rocpr.InputError as error:
        return str(error)
header, *lines = open(PATH).readlines()
open("large.csv", "w").writelines([header, *lines * 3])
jobs = [PATH, "large.csv", "absent.csv", "compare"]
here = list(map(work, jobs))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, jobs).get(60) == here)"""
    assert python(code, tmp_path) == ["True"]


def test_a_large_job_needs_no_compiler():
    (area,) = python(LARGE + "print(rocpr.evaluate(y, s).roc_auc()); rocpr.warm_up()", NUMBA_DISABLE_JIT="1")
    assert float(area) == pytest.approx(0.5 + 0.5e-6, abs=1e-12)


def test_a_damaged_cache_is_compiled_again(tmp_path):
    code = "import numpy, rocpr._kernels.compiled as k; print(k.running_sums(numpy.ones(3), 1.0, False)[-1])"
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == ["4.0"]
    for pattern, damage in (
        ("*.nbi", lambda content: content[: len(content) // 2]),
        ("*.nbc", lambda content: b""),
        ("*.nbc", lambda content: content[:300] + bytes(900) + content[1_200:]),
    ):
        path = next(tmp_path.rglob(pattern))
        path.write_bytes(damaged := damage(path.read_bytes()))
        assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == ["4.0"]
        assert path.read_bytes() != damaged
