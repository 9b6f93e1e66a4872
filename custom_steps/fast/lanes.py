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
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

intrinsic: Any = extending.intrinsic  # callers do not pass its first argument

WIDTH = 8
STRETCH = 64  # counts that are tested for zero at once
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


def operation(typer: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function that writes LLVM code. They leave out its first argument.

    ``typer`` gives the call's numba signature from the types of its arguments.
    """

    def define(emit: Callable[..., Any]) -> Any:
        type_callable(emit)(lambda _: typer)
        lower_builtin(emit, types.VarArg(types.Any))(lambda _, code, __, args: emit(code, *args))
        return emit

    return define


def _at(code: Any, start: Any, offset: Any, kind: Any) -> Any:
    return code.bitcast(code.gep(start, [offset]), kind.as_pointer())


def _all(code: Any, value: Any) -> Any:
    zeros = ir.VectorType(value.type, WIDTH)(None)
    return code.shuffle_vector(code.insert_element(zeros, value, _INT(0)), zeros, _INTS(None))


@operation(lambda start, offset: start(start, types.intp))
def advance(code: Any, start: Any, offset: Any) -> Any:
    """``start[offset:]``, of a pointer."""
    return code.gep(start, [offset])


@intrinsic
def pointer(typing: Any, array: Any, offset: Any) -> Any:
    """``array.ravel()[offset:]`` of a C-ordered array, as a bare pointer with no index checks."""

    def generate(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.gep(context.make_array(array)(context, code, args[0]).data, [args[1]])

    return types.CPointer(array.dtype)(array, types.intp), generate


@operation(lambda start, k: _lanes(start, types.intp))
def load(code: Any, start: Any, k: Any) -> Any:
    """``start[k : k + WIDTH]``, from a pointer to float32 or signed integers."""
    values = code.load(_at(code, start, k, ir.VectorType(start.type.pointee, WIDTH)), align=1)
    return values if values.type == _FLOATS else code.sitofp(values, _FLOATS)


@operation(lambda start, k, step: _lanes(start, types.intp, types.intp))
def gather(code: Any, start: Any, k: Any, step: Any) -> Any:
    """``start[k::step][:WIDTH]``, from a pointer to float32."""
    values, at = _FLOATS(None), code.gep(start, [k])
    for lane in range(WIDTH):
        values = code.insert_element(values, code.load(at), _INT(lane))
        at = code.gep(at, [step])
    return values


@operation(lambda start, places: _lanes(start, places))
def take(code: Any, start: Any, places: Any) -> Any:
    """``start[places[:WIDTH]]``, from pointers to float32 and to int32."""
    values = _FLOATS(None)
    for lane in map(_INT, range(WIDTH)):
        place = code.zext(code.load(code.gep(places, [lane])), cgutils.intp_t)
        values = code.insert_element(values, code.load(code.gep(start, [place])), lane)
    return values


def _equal(code: Any, start: Any, k: Any, value: Any) -> Any:
    return code.icmp_signed("==", code.load(_at(code, start, k, _INTS), align=4), _all(code, value))


@operation(lambda bits: types.intp(types.uint64))
def lowest_bit(code: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""
    return code.cttz(bits, cgutils.false_bit)


@operation(lambda start, k, value: types.intp(start, types.intp, types.int32))
def find(code: Any, start: Any, k: Any, value: Any) -> Any:
    """The first lane of ``start[k : k + WIDTH]``, of int32, that has the value, or 64."""
    bits = code.bitcast(_equal(code, start, k, value), ir.IntType(WIDTH))
    return lowest_bit(code, code.zext(bits, cgutils.intp_t))


@operation(lambda start: types.uint64(start))
def nonzero(code: Any, start: Any) -> Any:
    """A bit for each integer of ``start[:STRETCH]`` that is not 0."""
    kind = ir.VectorType(start.type.pointee, STRETCH)
    values = code.load(_at(code, start, _INT(0), kind), align=4)
    return code.bitcast(code.icmp_signed("!=", values, kind(None)), ir.IntType(STRETCH))


@operation(lambda start, value, values: _lanes(start, types.int32, _lanes))
def unless(code: Any, start: Any, value: Any, values: Any) -> Any:
    """The values, but 0 in the lanes where ``start[:WIDTH]``, of int32, has the value."""
    return code.select(_equal(code, start, _INT(0), value), _FLOATS(None), values)


@operation(lambda start, k, values: types.void(start, types.intp, _lanes))
def store(code: Any, start: Any, k: Any, values: Any) -> None:
    """``start[k : k + WIDTH] = values``, for a pointer to float32."""
    code.store(values, _at(code, start, k, _FLOATS), align=4)


@operation(lambda start, k: types.void(start, types.intp))
def prefetch(code: Any, start: Any, k: Any) -> None:
    """Ask for ``start[k]`` to be brought into the cache."""
    address = _at(code, start, k, ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    hint = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
    code.call(hint, [address, _INT(0), _INT(3), _INT(1)])


@operation(lambda value: _lanes(types.float32))
def splat(code: Any, value: Any) -> Any:
    """The value in every lane."""
    return _all(code, value)


@operation(lambda values, lane: types.float32(_lanes, types.int32))
def get(code: Any, values: Any, lane: Any) -> Any:
    """``values[lane]``."""
    return code.extract_element(values, lane)


@operation(lambda sums: _lanes(_lanes))
def cumsum(code: Any, sums: Any) -> Any:
    """Running sums over the lanes, in three shifted additions."""
    for sources in _SCAN:
        shift = _INTS([WIDTH + lane if lane >= 0 else 0 for lane in sources])
        sums = code.fadd(sums, code.shuffle_vector(_FLOATS(None), sums, shift))
    return sums


@operation(lambda sums: _lanes(_lanes))
def total(code: Any, sums: Any) -> Any:
    """The sum of the lanes, in every lane."""
    for apart in (1, 2, 4):
        partners = _INTS([lane ^ apart for lane in range(WIDTH)])
        sums = code.fadd(sums, code.shuffle_vector(sums, sums, partners))
    return sums


@operation(lambda left, right: _lanes(_lanes, _lanes))
def at_most(code: Any, left: Any, right: Any) -> Any:
    """1 in the lanes where ``left <= right``, and 0 in the others."""
    return code.uitofp(code.fcmp_ordered("<=", left, right), _FLOATS)


@operation(lambda values, limit: types.intp(_lanes, types.float32))
def count_at_most(code: Any, values: Any, limit: Any) -> Any:
    """``(values <= limit).sum()``."""
    bits = code.bitcast(code.fcmp_ordered("<=", values, splat(code, limit)), ir.IntType(WIDTH))
    return code.ctpop(code.zext(bits, cgutils.intp_t))


@operation(lambda condition, yes, no: types.intp(types.boolean, types.intp, types.intp))
def choose(code: Any, condition: Any, yes: Any, no: Any) -> Any:
    """``yes if condition else no`` for integers, as a coin toss that never branches."""
    chosen = code.select(condition, yes, no)
    chosen.set_metadata("unpredictable", code.module.add_metadata([]))
    return chosen


def _define(sign: Callable[..., Any], instruction: str) -> None:
    type_callable(sign)(lambda _: lambda left, right: _lanes if left == right == _lanes else None)
    lower_builtin(sign, Lanes, Lanes)(
        lambda _, code, __, args: getattr(code, instruction)(*args, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
