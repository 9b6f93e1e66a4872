"""Eight float32 numbers as one numba value. All of the sampler's SIMD is in this file.

The operations are on LLVM's portable vector types, which it maps to AVX or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import DTypeLike, NDArray

intrinsic: Any = extending.intrinsic  # callers do not pass its first argument

WIDTH = 8
Row = Any  # a bare pointer to the start of a table's row
_BYTES = 64  # in a cache line
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
# The lane that each lane adds in each step of a running sum. Only the last crosses the middle.
_SCAN = ((-1, 0, 1, 2, -1, 4, 5, 6), (-1, -1, 0, 1, -1, -1, 4, 5), (-1, -1, -1, -1, 3, 3, 3, 3))


def table(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, with rows padded to whole vectors."""
    padded = -(-columns // WIDTH) * WIDTH
    memory = np.zeros(rows * padded + _BYTES, dtype)
    skip = -memory.__array_interface__["data"][0] % _BYTES // memory.itemsize
    return memory[skip : skip + rows * padded].reshape(rows, padded)


class Lanes(types.Type):
    """The numba type of one vector."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_lanes = Lanes()


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, _INTS([0] * WIDTH))


def _at(builder: Any, start: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


@intrinsic
def pointer(typing: Any, array: Any, offset: Any) -> Any:
    """``array.ravel()[offset:]`` of a C-ordered array, as a bare pointer with no index checks."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])

    return types.CPointer(array.dtype)(array, types.intp), generate


@intrinsic
def advance(typing: Any, start: Any, offset: Any) -> Any:
    """``start[offset:]``, of a pointer."""
    return start(start, types.intp), lambda _, builder, __, args: builder.gep(args[0], [args[1]])


@intrinsic
def load(typing: Any, start: Any, k: Any) -> Any:
    """``start[k : k + WIDTH]``, from a pointer to float32 or signed integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(context.get_value_type(start.dtype), WIDTH)
        values = builder.load(_at(builder, args[0], args[1], kind), align=1)
        return values if kind == _FLOATS else builder.sitofp(values, _FLOATS)

    return _lanes(start, types.intp), generate


@intrinsic
def gather(typing: Any, start: Any, k: Any, step: Any) -> Any:
    """``start[k::step][:WIDTH]``, from a pointer to float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, at = _FLOATS(None), builder.gep(args[0], [args[1]])
        for lane in range(WIDTH):
            values = builder.insert_element(values, builder.load(at), _INT(lane))
            at = builder.gep(at, [args[2]])
        return values

    return _lanes(start, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, start: Any, k: Any, values: Any) -> Any:
    """``start[k : k + WIDTH] = values``, for a pointer to float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _at(builder, args[0], args[1], _FLOATS), align=4)

    return types.void(start, types.intp, _lanes), generate


@intrinsic
def prefetch(typing: Any, start: Any, k: Any) -> Any:
    """Ask for ``start[k]`` to be brought into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _at(builder, args[0], args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(start, types.intp), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The value in every lane."""
    return _lanes(types.float32), lambda context, builder, signature, args: _splat(builder, args[0])


@intrinsic
def get(typing: Any, values: Any, lane: Any) -> Any:
    """``values[lane]``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return types.float32(_lanes, types.int32), generate


@intrinsic
def cumsum(typing: Any, values: Any) -> Any:
    """Running sums over the lanes, in three shifted additions."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for sources in _SCAN:
            shift = _INTS([WIDTH + lane if lane >= 0 else 0 for lane in sources])
            sums = builder.fadd(sums, builder.shuffle_vector(_FLOATS(None), sums, shift))
        return sums

    return _lanes(_lanes), generate


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """1 in the lanes where ``left <= right``, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("<=", *args), _FLOATS)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def count_at_most(typing: Any, values: Any, limit: Any) -> Any:
    """``(values <= limit).sum()``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        below = builder.fcmp_ordered("<=", args[0], _splat(builder, args[1]))
        bits = builder.bitcast(below, ir.IntType(WIDTH))
        return builder.ctpop(builder.zext(bits, cgutils.intp_t))

    return types.intp(_lanes, types.float32), generate


@intrinsic
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """``yes if condition else no`` for integers, as a coin toss that never branches."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.intp(types.boolean, types.intp, types.intp), generate


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _lanes(_lanes, _lanes), generate

    @overload(python_operator)
    def resolve(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
