"""How kernels are compiled, and the few processor instructions that numba does not offer."""

import math
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Indexes: TypeAlias = NDArray[np.uint32]  # Unsigned, so that numba spares the test for a negative index.
Words: TypeAlias = NDArray[np.uint64]
Flag: TypeAlias = NDArray[np.uint8]

Function = TypeVar("Function", bound=Callable[..., Any])
Number = TypeVar("Number", bound=np.generic)

_LINE_BYTES = 128

# Kernels work in arrays that their callers own. Without numba's runtime they count no references, which would
# otherwise cost more than a small function's work each time a named tuple of arrays is passed to it.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


_SUBROUTINES: set[Callable[..., Any]] = set()


class _Cache(FunctionCache):
    """numba's cache on disk (`cache=True`), made quicker to load and safe across upgrades."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # numba watches only the kernel's own file, and would keep old code from its subroutines' files.
        stamps = [Path(file).stat().st_mtime for file in sorted(_files_used_by(function))]
        self._cache_file._source_stamp = (self._cache_file._source_stamp, *stamps)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, and SciPy, which takes longer than most searches.
        with self._guard_against_spurious_io_errors():
            if self._is_filled():
                return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        return None

    def _is_filled(self) -> bool:
        try:
            return bool(self._cache_file._load_index())  # type: ignore[no-untyped-call]
        except (AttributeError, ImportError):  # After an upgrade, the index may name a type that has gone.
            self.flush()  # type: ignore[no-untyped-call]
            return False


def _files_used_by(function: Callable[..., Any]) -> set[str]:
    """The other files that hold subroutines which the function's file imports, directly or not."""
    imported = [value for value in function.__globals__.values() if isinstance(value, FunctionType)]
    used = [other for other in _SUBROUTINES.intersection(imported) if other.__module__ != function.__module__]
    return {other.__code__.co_filename for other in used}.union(*map(_files_used_by, used))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It cannot allocate or return arrays."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    _SUBROUTINES.add(function)
    return numba.extending.register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A subroutine of an innermost loop, for which a call would cost as much as its work."""
    _SUBROUTINES.add(function)
    return numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)


def unshared(shape: int | tuple[int, ...], dtype: type[Number]) -> NDArray[Number]:
    """An empty array on cache lines of its own. Threads that write to one line slow each other."""
    size = math.prod(shape if isinstance(shape, tuple) else [shape]) * np.dtype(dtype).itemsize
    memory = np.empty(size + 2 * _LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _LINE_BYTES)


def _instruction(generate: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(generate))


@_instruction
def count_bits(_typing: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@_instruction
def lowest_bit(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return numba.int64(numba.uint64), generate


@_instruction
def highest_bit(_typing: Any, word: Any) -> Any:
    """The position of the highest set bit, or -1."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], ir.Constant(ir.IntType(1), 0)))

    return numba.int64(numba.uint64), generate


@_instruction
def least(_typing: Any, one: Any, other: Any) -> Any:
    """As `min`, which the compiler may turn into a branch even where that cannot be predicted."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        excess = builder.sub(*args)
        # The sign passes through empty assembly, so the compiler cannot see that it only selects.
        unchanged, sign = ir.FunctionType(excess.type, [excess.type]), builder.ashr(excess, excess.type(63))
        return builder.add(args[1], builder.and_(excess, builder.asm(unchanged, "", "=r,0", [sign], False)))

    return numba.int64(numba.int64, numba.int64), generate


@_instruction
def is_raised(_typing: Any, flag: Any) -> Any:
    """Read a flag that another thread sets. A plain read could be hoisted out of the loop that polls it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.trunc(builder.load_atomic(data, "monotonic", 1, typ=ir.IntType(8)), ir.IntType(1))

    return numba.boolean(flag), generate


def _prefetcher(to_write: bool) -> Callable[..., Any]:
    """Start fetching an item of a flat array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        item = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
        address, flag = builder.bitcast(item, ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        keep_close, as_data = flag(3), flag(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(int(to_write)), keep_close, as_data])

    return _instruction(lambda _typing, array, place: (numba.void(array, numba.int64), generate))


prefetch, prefetch_to_write = _prefetcher(to_write=False), _prefetcher(to_write=True)


@subroutine
def prefetch_ahead(items: Indexes | Ints, offsets: Ints | Longs, sessions: Ints, place: int) -> None:
    """Scattered sessions are read in turn. Fetch the start of one that is some way after this place."""
    last = len(sessions) - 1
    prefetch(offsets, sessions[min(place + 16, last)])
    start = offsets[sessions[min(place + 8, last)]]
    for item in range(start, start + 48, 16):
        prefetch(items, item)


@subroutine
def bit_at(position: int | np.uint32) -> np.uint64:
    """The bit that stands for a position, in word `position >> 6` of a bitset."""
    return np.uint64(1) << np.uint64(position & 63)


@subroutine
def set_bit(bitsets: Words, row: int, position: int) -> None:
    bitsets[row, position >> 6] |= bit_at(position)
