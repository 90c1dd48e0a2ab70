"""What every suite shares: data, timing, peak memory, and the table of ratios."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROCPR = str(Path(sys.executable).with_name("rocpr"))
misses = []

_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
seconds = time.perf_counter() - start
if done.returncode:
    sys.exit(done.stderr or done.stdout)
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, done.stdout)
"""


def scored(rows, prevalence=0.01, dtype=np.float64, seed=0):
    """0/1 labels, and probabilities from a model with a ROC AUC near 0.85."""
    generator = np.random.default_rng(seed)
    labels = (generator.random(rows) < prevalence).astype(np.int64)
    log_odds = 1.5 * generator.normal(size=rows) + 2.25 * (labels - 0.5) + np.log(prevalence / (1 - prevalence))
    return labels, (1 / (1 + np.exp(-log_odds))).astype(dtype)


def timed(work, budget=0.6):
    """The best time of repeated calls, and the result.

    A virtual machine takes back idle memory, which makes the first two calls slow, so there are at least three.
    """
    start = time.perf_counter()
    result = work()
    times = [time.perf_counter() - start]
    deadline = time.perf_counter() + budget
    while len(times) < (5 if times[-1] < 1 else 3) or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(*command, repeats=3, env=None):
    """The best time of a whole process, its peak resident bytes, and what it printed."""
    runs = []
    for _ in range(repeats):
        # A small parent in between, since a child starts out with its parent's peak.
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, command)], stdout=subprocess.PIPE, text=True, check=True, env=env
        )
        seconds, peak, printed = done.stdout.split(" ", 2)
        runs.append((float(seconds), int(peak), printed))
    return min(runs)


def duration(seconds):
    unit, factor = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{seconds * factor:.3g} {unit}"


def section(title, *columns):
    """Start a Markdown table."""
    columns = columns or ("rocpr", "against", "ratio", "target")
    print(f"\n| {' | '.join((title, *columns))} |\n|{' --- |' * (len(columns) + 1)}", flush=True)


def row(work, *cells, met=True):
    if not met:
        misses.append(work)
    print(f"| {' | '.join((work, *map(str, cells)))}{'' if met else ' **missed**'} |", flush=True)


def faster(work, ours, peers, target=None):
    """A row for being `target` times as fast as the fastest of `peers`, which maps names to seconds."""
    ratio = min(peers.values()) / ours
    against = ", ".join(f"{name} {duration(seconds)}" for name, seconds in sorted(peers.items(), key=lambda p: p[1]))
    row(work, duration(ours), against, f"{ratio:.1f}x", f"{target}x" if target else "", met=ratio >= (target or 0))


def within(work, ours, name, baseline, limit):
    """A row for taking at most `limit` times as long as a baseline."""
    cells = duration(ours), f"{name} {duration(baseline)}", f"{ours / baseline:.2f} of it", f"at most {limit}"
    row(work, *cells, met=ours <= limit * baseline)


def agree(ours, theirs, tolerance=1e-9):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
