"""Writing one document's share of a log density as loops over scalars, for numba to compile.

Only the elements that are asked for are computed, so no array is made. Whatever is free of the
counts is read from `p`, a flat array. For `Normal("y", counts @ effect, sigma)` the result is like

    def log_term(d, row, p):
        total = 0.0
        for i in <the responses of document d>:
            mean = 0.0
            for k in range(K):
                mean += row[k] * p[<effect> + k]
            total += -0.5 * ((p[<y> + i] - mean) / p[<sigma>]) ** 2 - p[<log sigma>] - ...
        return total
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.tensor.elemwise import CAReduce, Elemwise

from custom_steps.graph.separation import rearranged, reduced_axes


@dataclass(eq=False)
class _Scope:
    """The body of the function or of a loop."""

    depth: int
    lines: list[str] = field(default_factory=list)

    def close(self, header: str, body: _Scope) -> None:
        self.lines += [header, *(f"    {line}" for line in body.lines)]


class _Symbol(NamedTuple):
    """A scalar in the code, and the outermost scope in which it is known."""

    code: str
    scope: _Scope


class Program:
    """The source of `log_term(d, row, p)`, for summands that `trace_documents` has passed.

    Attributes
    ----------
    operations
        The scalar nodes that the source calls `op0`, `op1` and so on.
    offsets
        The arrays that make up `p`, in order, and where each starts.
    """

    def __init__(
        self,
        summands: Sequence[Variable],
        counts: Variable,
        documents: Mapping[Variable, np.ndarray],
        values: Mapping[Variable, np.ndarray],
    ) -> None:
        self.counts, self.documents, self.values = counts, documents, dict(values)
        self.operations: list[Apply] = []
        self.offsets: dict[Variable, int] = {}
        self._size, self._names, self._top = 0, (f"x{i}" for i in count()), _Scope(0)
        self._known: dict[tuple[Variable, tuple[_Symbol, ...]], _Symbol] = {}
        alike: dict[bytes, list[Variable]] = {}  # These share a loop, and what is computed in it.
        for x in summands:
            alike.setdefault(documents[x].tobytes(), []).append(x)
        for group in alike.values():
            self._add_own_entries(group)
        lines = ["total = 0.0", *self._top.lines, "return -np.inf if np.isnan(total) else total"]
        self.source = "\n    ".join(["def log_term(d, row, p):", *lines])

    def _add_own_entries(self, group: list[Variable]) -> None:
        """Add to the total those elements of each summand that belong to document d."""
        owners = self.documents[group[0]].ravel()
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(len(self.values[self.counts]) + 1))
        first, last = (self._look_up(starts, [_Symbol(d, self._top)]) for d in ("d", "d + 1"))
        entry = _Symbol(next(self._names), _Scope(1))
        places: dict[bytes, _Symbol] = {}
        for x in group:
            shape, index = self.documents[x].shape, {}
            for axis, table in enumerate(np.unravel_index(order, shape) if shape else ()):
                if shape[axis] > 1:
                    if table.tobytes() not in places:
                        places[table.tobytes()] = self._look_up(table, [entry])
                    index[axis] = places[table.tobytes()]
            entry.scope.lines.append(f"total += {self._reduce(ps.add, x, index, entry.scope).code}")
        self._top.close(f"for {entry.code} in range({first.code}, {last.code}):", entry.scope)

    def _element(self, x: Variable, index: Sequence[_Symbol]) -> _Symbol:
        """One element of an array. An axis of length 1 broadcasts."""
        sizes = zip(index, self.values[x].shape, strict=True)
        key = x, tuple(_Symbol("0", self._top) if size == 1 else i for i, size in sizes)
        if key not in self._known:
            self._known[key] = self._compute(*key)
        return self._known[key]

    def _compute(self, x: Any, index: tuple[_Symbol, ...]) -> _Symbol:
        scope, node = self._innermost(index), x.owner
        if x is self.counts:
            return self._assign(f"np.float64(row[{index[1].code}])", scope)
        if x not in self.documents:
            return self._read(x, index)
        if isinstance(node.op, Elemwise):
            inputs = [self._element(y, index).code for y in node.inputs]
            call = self._call(node.op.scalar_op, [y.dtype for y in node.inputs], inputs)
            return self._assign(call, scope)
        inner = node.inputs[0]
        if isinstance(node.op, CAReduce):
            kept = [axis for axis in range(inner.ndim) if axis not in reduced_axes(node)]
            places = dict(zip(kept, index, strict=True))
            result = self._reduce(node.op.scalar_op, inner, places, scope)
            return self._assign(f"np.{x.dtype}({result.code})", scope)
        axes = _positions(self.values[inner])
        origin = [self._look_up(rearranged(node, axis, self.values), index) for axis in axes]
        return self._element(inner, origin)

    def _reduce(self, op: Any, x: Variable, index: dict[int, _Symbol], scope: _Scope) -> _Symbol:
        """Combine an array's elements along the axes that the index lacks."""
        shape = self.values[x].shape
        axis = next((axis for axis in range(len(shape)) if axis not in index), None)
        if axis is None:
            return self._element(x, [index[axis] for axis in range(len(shape))])
        logical = isinstance(op, ps.AND | ps.OR)
        start = {ps.maximum: -np.inf, ps.minimum: np.inf}.get(op, getattr(op, "identity", 0))
        dtype = "bool" if logical else "float64"
        i = _Symbol(next(self._names), _Scope(scope.depth + 1))
        element = self._reduce(op, x, index | {axis: i}, i.scope)
        result = self._assign(_literal(start, dtype), scope)
        step = self._call(op, [dtype] * 2, [result.code, f"np.{dtype}({element.code})"])
        i.scope.lines.append(f"{result.code} = {step}")
        scope.close(f"for {i.code} in range({shape[axis]}):", i.scope)
        return result

    def _read(self, x: Any, index: Sequence[_Symbol]) -> _Symbol:
        """An element of an array that is free of the counts."""
        value, dtype = self.values[x], x.dtype
        if isinstance(x, Constant) and value.size == 1:
            return _Symbol(_literal(value.item(), dtype), self._top)
        if x not in self.offsets:
            self.offsets[x], self._size = self._size, self._size + value.size
        place = [
            f"{i.code} * {np.prod(value.shape[a + 1 :], dtype=int)}" for a, i in enumerate(index)
        ]
        code = f"np.{dtype}(p[{' + '.join([str(self.offsets[x]), *place])}])"
        return self._assign(code, self._innermost(index))

    def _look_up(self, table: np.ndarray, index: Sequence[_Symbol]) -> _Symbol:
        """An entry of a table of integers. One that merely counts along an axis costs nothing."""
        for i, counting in zip(index, _positions(table), strict=True):
            if table.size > 1 and np.array_equal(table, counting):
                return i
        constant = pt.constant(table)
        self.values[constant] = table
        return self._element(constant, index)

    def _call(self, op: Any, dtypes: list[str], arguments: list[str]) -> str:
        self.operations.append(op.make_node(*(ps.get_scalar_type(dtype)() for dtype in dtypes)))
        return f"op{len(self.operations) - 1}({', '.join(arguments)})"

    def _assign(self, code: str, scope: _Scope) -> _Symbol:
        name = next(self._names)
        scope.lines.append(f"{name} = {code}")
        return _Symbol(name, scope)

    def _innermost(self, index: Sequence[_Symbol]) -> _Scope:
        """Where an element is computed: outside every loop on which it does not depend."""
        return max((i.scope for i in index), key=lambda scope: scope.depth, default=self._top)


def _positions(array: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each axis, the positions along it, shaped to broadcast against the array."""
    return np.indices(array.shape, sparse=True)


def _literal(value: float, dtype: str) -> str:
    return f"np.{dtype}({value!r})".replace("inf", "np.inf").replace("nan", "np.nan")
