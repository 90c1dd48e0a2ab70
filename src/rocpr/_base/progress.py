"""Telling someone who waits at a terminal what is happening. Quick jobs, and pipes, see nothing."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

PATIENCE = 1.5
"""Seconds before anything shows."""


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def announce(message: str) -> None:
    if _is_watched():
        print(message, file=sys.stderr)


@contextlib.contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that any thread calls with the amount of work that it has just done."""
    if not _is_watched():
        yield lambda amount: None
        return

    lock, done = threading.Lock(), 0.0
    bar: Any = None

    def show() -> None:
        nonlocal bar
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with lock:
            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(escape(description), total=total, completed=done)
            bar.start()

    def advance(amount: float) -> None:
        nonlocal done
        with lock:
            done += amount
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    timer = threading.Timer(PATIENCE, show)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        if bar is not None:
            bar.stop()
