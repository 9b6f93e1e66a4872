"""Showing that a log density is a sum over documents, each part reading one row of the counts.

The graph is first reduced to three kinds of operation: elementwise ones, reductions along axes,
and rearrangements such as indexing. Each element of each array is then traced to the one document
whose counts it reads. An element that reads two documents, or an operation of another kind, is
refused.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.traversal import ancestors, toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.basic import Alloc, Join, MakeVector, ScalarFromTensor
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.math import All, Dot, Sum
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor

from custom_steps.graph.expressions import made_by, sources

REARRANGEMENTS = (DimShuffle, Subtensor, AdvancedSubtensor, Reshape, Alloc, SpecifyShape)
_KNOWN = (Constant, SharedVariable)
_MIXED = "it combines the counts of several documents before the final sum"


class Unsupported(Exception):
    """Why a term cannot be compiled."""


def reads(expression: Variable, counts: Variable) -> bool:
    """Whether the expression depends on the counts, and not just on their shape."""
    return counts in sources([expression], (Shape, Shape_i))


def summands(density: Variable, counts: Variable) -> tuple[list[Variable], list[Variable]]:
    """Arrays whose elements add up to the density, less any part that is free of the counts.

    A check of a parameter, such as 0 <= p <= 1, becomes one more: 0 where it holds, else -inf.
    The second list has the arrays whose shapes are taken to be fixed. They must pass
    `trace_documents` too, which refuses one such as `counts[counts > 0]`.
    """
    conditions: list[Variable] = []
    density = _simplified(density, counts, conditions)
    parts = list(_addends(density, counts))
    parts += [pt.switch(x, 0.0, -np.inf) for c in conditions for x in _conjuncts(c, counts)]
    shapes = [x for x in ancestors([density, *conditions]) if made_by(x, (Shape, Shape_i))]
    return parts, [x.owner.inputs[0] for x in shapes]


def _simplified(output: Variable, counts: Variable, conditions: list[Variable]) -> Variable:
    """The same graph in simpler operations, with its checks moved to `conditions`."""
    new: dict[Variable, Variable] = {}
    for node in toposort([output]):
        inputs: Any = [new.get(x, x) for x in node.inputs]
        outputs: Any
        if not any(counts in ancestors([x]) for x in inputs):
            continue
        if isinstance(node.op, CheckAndRaise):
            outputs = inputs[:1]
            conditions += inputs[1:]
        elif isinstance(node.op, OpFromGraph):  # softmax and its like
            outputs = [_simplified(x, counts, conditions) for x in node.op.fgraph.bind(inputs)]
        elif isinstance(node.op.core_op if isinstance(node.op, Blockwise) else node.op, Dot):
            outputs = [(inputs[0][..., None] * inputs[1][..., None, :, :]).sum(axis=-2)]
        elif isinstance(node.op, Join):
            outputs = [_joined(inputs, node.op.axis)]
        else:
            outputs = node.clone_with_new_inputs(inputs, strict=False).outputs
        new |= zip(node.outputs, outputs, strict=True)
    return new.get(output, output)


def _joined(pieces: list[Any], axis: int) -> Variable:
    """A concatenation, as a choice among the pieces, each stretched to the full length."""
    position, joined = pt.arange(sum(piece.shape[axis] for piece in pieces)), 0
    for piece in pieces:
        stretched = piece.take(position.clip(0, piece.shape[axis] - 1), axis)
        reached = pt.shape_padright(position >= 0, piece.ndim - axis - 1)
        joined, position = pt.switch(reached, stretched, joined), position - piece.shape[axis]
    return joined  # type: ignore[return-value]


def _addends(x: Any, counts: Variable) -> Iterator[Variable]:
    """Undo the final sums, through any addition and scaling of their totals."""
    if not reads(x, counts):
        return
    scalar_op = x.owner.op.scalar_op if x.ndim == 0 and made_by(x, Elemwise) else None
    inputs = x.owner.inputs if x.owner else []
    moving = [y for y in inputs if reads(y, counts)]
    if made_by(x, Sum) or scalar_op == ps.add:
        yield from (part for y in inputs for part in _addends(y, counts))
    elif scalar_op == ps.sub:
        yield from _addends(inputs[0], counts)
        yield from (-part for part in _addends(inputs[1], counts))  # type: ignore[operator]
    elif (scalar_op == ps.mul and len(moving) == 1) or (
        scalar_op in (ps.neg, ps.true_div) and moving == inputs[:1]
    ):
        for part in _addends(moving[0], counts):
            yield x.owner.op(*(part if y is moving[0] else y for y in inputs))
    else:
        yield x


def _conjuncts(x: Variable, counts: Variable) -> Iterator[Variable]:
    """The conditions on the counts that must all hold. NUTS sees to the others."""
    if not reads(x, counts):
        return
    both = x.type.ndim == 0 and made_by(x, Elemwise) and x.owner.op.scalar_op == ps.and_
    if both or made_by(x, (All, MakeVector, ScalarFromTensor)):
        yield from (part for y in x.owner.inputs for part in _conjuncts(y, counts))
    else:
        yield x


def trace_documents(
    outputs: Iterable[Variable], counts: Variable, values: Mapping[Variable, np.ndarray]
) -> dict[Variable, np.ndarray]:
    """For each array that reads the counts, the document of each element, as `compact` gives it.

    `values` holds every variable's value at some point, for the shapes and the indices.
    """
    documents = {counts: np.arange(len(values[counts]))[:, None]}
    for node in toposort(outputs):
        op, given = node.op, [documents[x] for x in node.inputs if x in documents]
        if not given or isinstance(op, Shape | Shape_i):
            continue
        if isinstance(op, Elemwise) and len(node.outputs) == 1:
            found = reduce(_agreed, given)
        elif isinstance(op, CAReduce):
            axes = reduced_axes(node)
            if any(given[0].shape[axis] > 1 for axis in axes):
                raise Unsupported(_MIXED)
            found = given[0].squeeze(axes)
        elif isinstance(op, REARRANGEMENTS):
            arguments = sources(node.inputs[1:], (Shape, Shape_i))
            if counts in arguments or any(
                not isinstance(x, _KNOWN) for x in arguments if not x.owner
            ):
                raise Unsupported(
                    "it takes an index or a shape from the counts or a random variable"
                )
            found = rearranged(node, given[0], values)
        else:
            raise Unsupported(f"it passes them through {op}, which is not supported")
        documents[node.outputs[0]] = found
    return documents


def _agreed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if (first != second).any():
        raise Unsupported(_MIXED)
    return first


def reduced_axes(node: Apply) -> tuple[int, ...]:
    """The axes along which a sum, a maximum or the like is taken."""
    return tuple(range(node.inputs[0].type.ndim)) if node.op.axis is None else node.op.axis


def rearranged(node: Apply, table: np.ndarray, values: Mapping[Variable, np.ndarray]) -> np.ndarray:
    """What the node makes of a table that stands in for its first input."""
    first, *rest = (values[x] for x in node.inputs)
    storage: list[list[Any]] = [[None]]
    node.op.perform(node, [np.broadcast_to(table, first.shape), *rest], storage)
    return compact(np.asarray(storage[0][0]))


def compact(table: np.ndarray) -> np.ndarray:
    """The table, cut to length 1 on each axis along which it does not change."""
    for axis in range(table.ndim):
        if table.size and (table == (first := table.take([0], axis))).all():
            table = first
    return table
