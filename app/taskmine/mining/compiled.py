"""How kernels are compiled, and the few processor instructions that numba does not offer."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Flag: TypeAlias = NDArray[np.uint8]

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that their callers own. Without numba's runtime they count no references, which would
# otherwise cost more than a small function's work each time a named tuple of arrays is passed to it.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It cannot allocate or return arrays."""
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))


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
def is_raised(_typing: Any, flag: Any) -> Any:
    """Read a flag that another thread sets. A plain read could be hoisted out of the loop that polls it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.trunc(builder.load_atomic(data, "monotonic", 1, typ=ir.IntType(8)), ir.IntType(1))

    return numba.boolean(flag), generate


@subroutine
def set_bit(bitsets: Words, row: int, bit: int) -> None:
    bitsets[row, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
