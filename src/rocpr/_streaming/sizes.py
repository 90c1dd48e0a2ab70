"""Sizes of memory: as people write them, and as the machine allows them."""

import contextlib
import os
import re
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path

from rocpr._base.errors import InputError, option, warn

_UNKNOWN_MACHINE = 4 * 10**9


def parse_size(size: object, name: str) -> int:
    """A number of bytes, given as such or as text with a unit.

    >>> parse_size("1.5GB", "memory"), parse_size("16 MiB", "memory"), parse_size(4096, "memory")
    (1500000000, 16777216, 4096)
    """
    amount = int(size) if isinstance(size, Integral) else 0
    if isinstance(size, str) and (typed := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([kmgt])(i?)b?", size.strip().lower())):
        amount = int(float(typed[1]) * (1024 if typed[3] else 1000) ** ("kmgt".index(typed[2]) + 1))
    if amount < 1000:
        raise InputError(f"{name} must be a size of 1kB or more, as in {option(name, '500MB')}, but is {size!r}.")
    return amount


def show_size(amount: float) -> str:
    """
    >>> show_size(16_000_000), show_size(1_234_567_890)
    ('16MB', '1.23GB')
    """
    amount = float(f"{amount:.3g}")
    power = sum(amount >= 1000**power for power in range(1, 5))
    return f"{amount / 1000**power:g}{('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def default_memory(root: Path = Path("/")) -> int:
    """Three quarters of the least of: the machine's memory, what is free of it, and the container's limit."""
    return min(_limits(root), default=_UNKNOWN_MACHINE) * 3 // 4


@contextlib.contextmanager
def watching(memory: int | str | None) -> Iterator[None]:
    """Warn if the block takes the process past the memory allowed, as what a job needs can only be estimated."""
    before = _peak() if memory is not None else 0
    yield
    if memory is not None and before <= (allowed := parse_size(memory, "memory")) < (peak := _peak()):
        sizes = f"{show_size(peak)} of memory, more than the {show_size(allowed)} allowed"
        warn(f"This took {sizes}. Allow that much, or give fewer rows and columns.")


def _peak() -> int:
    """The most bytes that this process has held, or 0 where the system does not say."""
    return 1024 * sum(map(int, re.findall(r"VmHWM:\s*(\d+)", _text(Path("/proc/self/status")))))


def _limits(root: Path) -> Iterator[int]:
    if hasattr(os, "sysconf"):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    yield from (int(free) * 1024 for free in re.findall(r"MemAvailable: *(\d+)", _text(root / "proc/meminfo")))
    # Control groups of version 2, then of version 1. A limit on any group above this one holds too.
    for controller, group in re.findall(r"^\d+:(|memory):/(.*)$", _text(root / "proc/self/cgroup"), re.M):
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (Path(group), *Path(group).parents):
            if (limit := _text(root / "sys/fs/cgroup" / controller / folder / name).strip()).isdecimal():
                yield int(limit)


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text()
    return ""
