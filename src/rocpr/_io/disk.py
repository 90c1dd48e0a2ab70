"""Input files as plain bytes that can be read more than once."""

import os
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

from rocpr._base.errors import InputError, option

LONGEST_LINE = 16 << 20
_STEP = 1 << 20


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report the system's refusals as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}.") from error


def not_text(name: str, encoding: str | None = None) -> InputError:
    """The error for bytes that do not decode."""
    return InputError(
        f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, "
        f"for example {option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
    )


def _line_too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a line longer than {LONGEST_LINE >> 20} MB, which is the limit. "
        "Check that it is a table with one row on each line."
    )


class File:
    """An uncompressed, seekable file: the user's own, or a temporary copy that goes with this object."""

    def __init__(self, name: str) -> None:
        self.name = "standard input" if name == "-" else name
        self.path = Path(name).absolute()
        suffixes = [suffix.lower() for suffix in self.path.suffixes]
        self.suffix = next((each for each in suffixes[::-1] if each not in (".gz", ".zst", ".zstd")), "")
        self._edition: tuple[int, ...] | None = None
        with reading(self.name):
            if name == "-":
                if sys.stdin is None or sys.stdin.isatty():
                    raise InputError("nothing is piped to standard input. Pipe a table in, or name a file.")
                self._copy(sys.stdin.buffer)
            elif not self.path.is_file():
                with self.path.open("rb") as pipe:
                    self._copy(pipe)
            else:
                self._edition = _edition_of(self.path)
            self._unpack()

    def check_unchanged(self) -> None:
        """Refuse a file that was written to or replaced since it was opened: its rows could be a blend of two."""
        with reading(self.name):
            is_same = self._edition is None or self._edition == _edition_of(self.path)
        if not is_same:
            raise InputError(f"{self.name} changed while it was being read. Wait until it is finished, or read a copy.")

    def head(self, size: int) -> bytes:
        """The first bytes."""
        with self.path.open("rb") as stream:
            return stream.read(size)

    def tail(self, size: int) -> bytes:
        """The last bytes."""
        with self.path.open("rb") as stream:
            stream.seek(max(0, self.size() - size))
            return stream.read()

    def size(self) -> int:
        """The number of bytes."""
        return self.path.stat().st_size

    def recode(self, encoding: str) -> None:
        """Make this UTF-8, with lines that end in a line feed."""
        try:
            with self.path.open("rb") as stream, TextIOWrapper(stream, encoding) as text:
                self.replace_with(iter(lambda: text.read(_STEP).encode(), b""))
        except LookupError:
            raise InputError(f"there is no text encoding {encoding!r}. Try utf-8, cp1252, latin-1 or utf-16.") from None
        except UnicodeError:
            raise not_text(self.name, encoding) from None

    def check_lines(self) -> None:
        """See that lines end in a line feed and are within the limit."""
        if re.search(rb"\r[^\n]", self.head(1 << 16)):
            self.recode("UTF-8")
        # A line far past the limit covers one of these probes, so the file need not be read to find it.
        with self.path.open("rb") as stream:
            for offset in range(0, self.size() - LONGEST_LINE, LONGEST_LINE // 2):
                stream.seek(offset)
                if len(stream.readline(LONGEST_LINE + 1)) > LONGEST_LINE:
                    raise _line_too_long(self.name)

    def blocks(self, start: int, size: int, *, quoted: bool = False) -> Iterator[bytes]:
        """Whole lines from byte `start` on, about `size` bytes at a time.

        With `quoted`, a block does not end inside a quoted cell.
        """
        with self.path.open("rb") as stream:
            while True:
                stream.seek(start + size)
                length = size + len(stream.readline())
                stream.seek(start)
                if not (block := stream.read(length)):
                    return
                if quoted and b'"' in block and block.count(b'"') % 2:
                    block += _rest_of_cell(stream)
                start += len(block)
                yield block

    def _unpack(self) -> None:
        magic = self.head(4)
        if magic.startswith(b"\x1f\x8b"):
            import gzip
            import zlib

            self._decompress(gzip.open, EOFError, gzip.BadGzipFile, zlib.error)
        elif re.fullmatch(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", magic):  # a frame, or one to be skipped
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd

            window = zstd.DecompressionParameter.window_log_max  # zstd --long goes past what is allowed by default
            self._decompress(partial(zstd.open, options={window: window.bounds()[1]}), EOFError, zstd.ZstdError)

    def _decompress(self, opener: Callable[[Path], Any], *errors: type[Exception]) -> None:
        try:
            with opener(self.path) as stream:
                self._copy(stream)
        except errors as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Make a new copy.") from error

    def _copy(self, stream: IO[bytes]) -> None:
        self.replace_with(iter(partial(stream.read, _STEP), b""))

    def replace_with(self, chunks: Iterator[bytes]) -> None:
        """From now on, read a temporary file of these bytes."""
        handle, name = tempfile.mkstemp(prefix="rocpr-")
        weakref.finalize(self, _remove, Path(name), os.getpid())
        line, binary = 0, None
        try:
            with os.fdopen(handle, "wb") as copy:
                for chunk in chunks:
                    if binary is None:
                        binary = b"\0" in chunk or chunk.startswith(b"HEADER RECORD")
                    line = 0 if binary or b"\n" in chunk or b"\r" in chunk else line + len(chunk)
                    if line > LONGEST_LINE:
                        raise _line_too_long(self.name)
                    copy.write(chunk)
        except OSError as error:
            if error.errno is None:
                raise
            raise InputError(
                f"cannot copy {self.name} to the folder for temporary files: {error.strerror}. "
                "Set TMPDIR to a folder with room for it."
            ) from error
        self.check_unchanged()
        self.path, self._edition = Path(name), None


def _edition_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _remove(path: Path, owner: int) -> None:
    # A forked child inherits the object, but the copy is still its parent's.
    if os.getpid() == owner:
        path.unlink(missing_ok=True)


def _rest_of_cell(stream: IO[bytes]) -> bytes:
    """The lines up to the one that closes a quote, or none if the quote was only a stray one."""
    lines = bytearray()
    while len(lines) < LONGEST_LINE and (line := stream.readline()):
        lines += line
        if line.count(b'"') % 2:
            return bytes(lines)
    return b""
