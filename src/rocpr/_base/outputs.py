"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from rocpr._base.errors import InputError, listing

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl")


def check_output(
    path: str | PathLike[str], *, inputs: Collection[Path] = (), suffixes: Collection[str] = TABLE_SUFFIXES
) -> None:
    """Refuse an output that could not or should not be written, before the work is done."""
    if Path(path).suffix.lower() not in suffixes:
        endings = listing(list(suffixes), last="or")
        raise InputError(f"cannot tell which format to write to {path}. End its name with {endings}.")
    with writing(path):
        _writable_target(path, inputs)


@contextmanager
def atomic(path: str | PathLike[str], *, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """A temporary path, with the same extension, that takes the place of `path` if the block succeeds."""
    with writing(path):
        target = _writable_target(path, inputs)
        # Not mkstemp, whose files only their owner can read.
        temporary = target.with_name(f".rocpr-{os.urandom(8).hex()}{Path(path).suffix}")
        try:
            temporary.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[None]:
    """Report the system's refusals as bad input."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}. Choose a place that is writable and has room."
        ) from error


def _writable_target(path: str | PathLike[str], inputs: Collection[Path]) -> Path:
    """The file that `path` leads to, so that a link is written through and not replaced."""
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path raises on ~nobody)
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}. Create it first.")
    if target.exists():
        if not target.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device. Name a file.")
        if any(each.exists() and target.samefile(each) for each in map(Path, inputs)):
            raise InputError(f"{path} is an input, and writing to it would destroy it. Choose another name.")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise InputError(f"cannot write {path}: permission denied. Choose another place.")
    return target
