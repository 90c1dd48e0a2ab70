"""Numba's cache on disk, made safe against damage: an entry that is not as it was written is compiled again."""

import contextlib
import pickle
import zlib
from collections.abc import Sequence

from numba.core import caching, serialize


class _Checked(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """One changed bit in machine code would crash the process, or give a wrong number."""

    def reduce(self, compiled: object) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: object, entry: tuple[int, bytes]) -> object:
        if zlib.crc32(entry[1]) != entry[0]:
            raise ValueError("a cached kernel fails its checksum")
        return super().rebuild(context, pickle.loads(entry[1]))


class SafeCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache whose failures cost time, and nothing else."""

    _impl_class = _Checked

    def load_overload(self, signature: Sequence[object], context: object) -> object:
        with contextlib.suppress(Exception):
            found = super().load_overload(signature, context)
            if found is None or found.signature.args == tuple(signature):  # a damaged index may name another's file
                return found
        with contextlib.suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Sequence[object], compiled: object) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)
