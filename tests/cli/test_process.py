"""How the command ends when its surroundings fail, and what it shows at a terminal."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rocpr.cli import COMMANDS
from tests.support import ROOT

pty = pytest.importorskip("pty", reason="these need a Unix system")
ROCPR = [sys.executable, "-m", "rocpr"]
NEW = [str(ROOT / "examples/data/fraud.csv"), "--label", "fraud", "--score", "new"]


def at_a_terminal(*command, interrupt_at=None, **environment):
    ours, theirs = pty.openpty()
    settings = os.environ | {"TERM": "xterm"} | environment
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=settings) as process:
        os.close(theirs)
        shown = b""
        try:
            while more := os.read(ours, 4096):
                shown += more
                if interrupt_at and interrupt_at in shown:
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
        except OSError:  # how a terminal says that its other end has closed
            pass
    os.close(ours)
    return process.returncode, shown.decode()


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*ROCPR, "curve", *NEW], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"threshold,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_closed_pipe_never_turns_a_failed_check_into_a_pass():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*ROCPR, "check", *NEW, "--require", "roc_auc>0.999"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 2
    assert done.stderr == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
@pytest.mark.parametrize("name", ["evaluate", "curve"])
def test_a_full_disk_is_a_message(name):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*ROCPR, name, *NEW], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


def test_a_long_bootstrap_shows_progress_and_stops_at_ctrl_c():
    slow = ["--method", "bootstrap", "--resamples", "10000000"]
    status, shown = at_a_terminal(*ROCPR, "evaluate", *NEW, *slow, interrupt_at=b"Resampling")
    assert status == 130
    assert "Traceback" not in shown


def test_a_terminal_is_told_of_compiling(tmp_path):
    code = "import rocpr; rocpr.warm_up()"
    _, shown = at_a_terminal(sys.executable, "-c", code, interrupt_at=b"Compiling", NUMBA_CACHE_DIR=str(tmp_path))
    assert "Compiling" in shown


def test_a_curve_at_a_terminal_is_a_short_table():
    status, shown = at_a_terminal(*ROCPR, "curve", *NEW, "--kind", "roc")
    assert (status, shown.split()[:3]) == (0, ["threshold", "fpr", "recall"])
    assert shown.count("\n") < 50


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(command, name):
    assert name in command("--help").out
    assert f"Usage: rocpr {name}" in command(name, "--help").out


@pytest.mark.parametrize("fault", ["1 / 0", "panic()"])
def test_an_internal_error_is_one_message_and_never_a_failed_check(fault):
    code = f"""
import os, sys, polars as pl, rocpr.cli
def panic():
    os.write(2, b"thread panicked, stack backtrace:")
    raise pl.exceptions.PanicException("unwrap")
rocpr.cli.run = lambda arguments: {fault}
sys.exit(rocpr.cli.main())"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:26]) == (2, 1, "error: rocpr itself failed")
    debugging = subprocess.run([sys.executable, "-c", code], capture_output=True, env=os.environ | {"ROCPR_DEBUG": "1"})
    assert (debugging.returncode, b"Traceback" in debugging.stderr) == (2, True)


def test_csv_on_standard_output_is_utf_8_in_any_locale(tmp_path):
    (tmp_path / "a.csv").write_bytes("y,p,site\n1,0.9,Malmö東\n0,0.1,Malmö東\n".encode())
    line = [*ROCPR, "curve", tmp_path / "a.csv", "--label", "y", "--by", "site"]
    done = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.stdout.decode().splitlines()[1].startswith("Malmö東,")


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
def test_taking_more_memory_than_allowed_is_said():
    said = [
        subprocess.run([*ROCPR, "evaluate", *NEW, "--memory", size], capture_output=True).stderr
        for size in ("55MB", "2GB")
    ]
    assert [b"more than the 55MB allowed" in each for each in said] == [True, False]
