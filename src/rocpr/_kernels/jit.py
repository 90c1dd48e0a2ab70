"""How kernels are compiled, and the few low-level operations that they need."""

import contextlib
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import event
from numba.core.base import BaseContext
from numba.core.types import Type
from numba.core.typing import Signature
from numba.extending import intrinsic, overload

from rocpr._base.progress import announce
from rocpr._base.types import Array
from rocpr._kernels.cache import SafeCache

Function = TypeVar("Function", bound=Callable[..., object])
Argument = TypeVar("Argument")
_Intrinsic = tuple[Signature, Callable[..., object]]
"""An intrinsic's signature, and the function that emits its code."""

# Numba notices a change only in the file that defines a kernel, not in the files that it calls into.
_EDITION = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_KERNELS: set[object] = set()


def kernel(function: Function) -> Function:
    """Compile, on first use, a loop that Python calls. The machine code is kept on disk."""
    function.__qualname__ += f"_{_EDITION:08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so each process compiles its own
        compiled._cache = SafeCache(function)
    _KERNELS.add(compiled)
    return cast(Function, compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells a terminal, once, why the first large job ever takes a few seconds."""

    has_spoken = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_spoken and started.data["dispatcher"] in _KERNELS:
            self.has_spoken = True
            announce("Compiling rocpr's fast loops for this machine. This takes a few seconds, once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def _unless_none(function: Callable[[Array, Argument], Array]) -> Callable[[Array | None, Argument], Array | None]:
    """Extend a function of an array and one more argument to give None for None, in kernels as in Python.

    Written as a condition in a kernel, Numba would test and count references for each row.
    """

    def either(array: Array | None, other: Argument) -> Array | None:
        return None if array is None else function(array, other)

    def nothing(array: Array, other: Argument) -> None:
        return None

    def compiled(array: Array, other: Argument) -> Callable[[Array, Argument], Array | None]:
        return nothing if array is numba.types.none else function

    for each in (compiled, nothing, function):  # Numba requires one signature of all three, annotations included
        each.__annotations__ = {}
    overload(either)(compiled)
    return either


@_unless_none
def part(array: Array, other: slice) -> Array:
    """`array[other]`."""
    return array[other]


@_unless_none
def empty_like(array: Array, other: int) -> Array:
    """A new array of the same type, with `other` elements."""
    return np.empty(other, array.dtype)


def _prefetch(context: object, array: Type, index: Type) -> _Intrinsic:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        for_reading, keep_close, data_cache = word(0), word(3), word(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, for_reading, keep_close, data_cache])

    return numba.void(array, index), emit


def _choose(context: object, condition: Type, if_true: Type, if_false: Type) -> _Intrinsic:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        choice = builder.select(*arguments)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return numba.uint64(numba.boolean, numba.uint64, numba.uint64), emit


prefetch: Callable[[Array, int | np.uint64], None] = intrinsic(_prefetch)
"""Start to fetch `array[index]`. An index past the end is harmless."""

choose: Callable[[bool | np.bool_, np.uint64, np.uint64], np.uint64] = intrinsic(_choose)
"""One of two keys, without a branch that the processor could guess wrongly."""
