"""Polars in a forked process, where its threads are gone and any query waits for them for ever."""

import os
import sys

inherits_polars = False
"""Whether Polars was already loaded when this process was forked."""


def _on_fork() -> None:
    global inherits_polars
    inherits_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_on_fork)
