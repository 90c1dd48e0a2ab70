"""Run the named suites, or the usual ones. Exits 1 if a target is missed."""

import compileall
import importlib
import platform
import sys

import rocpr
from benchmarks import harness

USUAL = ["areas", "commands", "inference", "thresholds", "groups", "drop_ins", "pictures"]

print(f"Python {platform.python_version()} on {platform.machine()}, {rocpr.thread_count()} threads")
compileall.compile_dir(rocpr.__path__[0], quiet=1)  # as pip does for an installed package
rocpr.warm_up()
for suite in sys.argv[1:] or USUAL:
    importlib.import_module(f"benchmarks.{suite}").main()
print(f"\nTargets missed: {'; '.join(harness.misses) or 'none'}")
sys.exit(bool(harness.misses))
