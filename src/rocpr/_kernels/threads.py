"""One pool of threads for loops that release the GIL. It is safe to share, to nest and to fork."""

import contextlib
import functools
import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import TypeVar

from rocpr._base.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_chosen: int | None = None
_local = threading.local()


def set_threads(count: int | None) -> None:
    """Use `count` threads from now on; None returns to the default.

    The default is the environment variable ``ROCPR_THREADS``, or else the CPUs that this process may use.
    """
    global _chosen
    if count is not None and (not isinstance(count, int) or count < 1):
        raise InputError(f"the number of threads must be a whole number from 1 up, not {count!r}.")
    _chosen = count


def thread_count() -> int:
    """The number of threads that a large job uses."""
    if _chosen is not None:
        return _chosen
    setting = os.environ.get("ROCPR_THREADS", "").strip()
    if not setting:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(allowed, _container_cpus() or allowed)
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"ROCPR_THREADS is {setting!r}. Set it to a whole number from 1 up, or unset it.")
    return int(setting)


@functools.cache
def _container_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The CPU quota of a Linux control group (version 2, then version 1), if there is one."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            return math.ceil(quota / period) if quota > 0 else None
    return None


@functools.lru_cache(maxsize=1)
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="rocpr")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads


def available() -> int:
    """How many threads `run` would use here: one, within work that is already shared out."""
    return 1 if getattr(_local, "working", False) else thread_count()


def run(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, shared between the calling thread and the pool."""
    if len(items) < 2 or (threads := available()) == 1:
        return [work(item) for item in items]

    results: dict[int, Result] = {}
    waiting = list(range(len(items)))[::-1]

    def take_items() -> None:
        _local.working = True
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = work(items[index])
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too
            _local.working = False

    pool = _pool(threads - 1)
    helpers = [pool.submit(copy_context().run, take_items) for _ in range(min(threads, len(items)) - 1)]
    take_items()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


def slices(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into pieces of `size`. The cuts, and so all sums, ignore the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def all_slices(holds: Callable[[slice], bool], length: int, size: int) -> bool:
    """Whether `holds` is true of each of the `slices`."""
    return holds(slice(None)) if length <= size else all(run(holds, slices(length, size)))
