"""The collapsed densities as one PyTensor op each, so that graphs are quick to compile."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from vslda_ppl.model.collapsed import labels_density, words_density

_DENSITIES = {"labels": labels_density, "words": words_density}


class CollapsedDensity(Op):
    """From three integer inputs, a matrix and a vector: the log density and its two gradients."""

    __props__ = ("kind",)

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def make_node(self, *inputs: Any) -> Apply:
        *integers, matrix, vector = map(pt.as_tensor_variable, inputs)
        matrix = pt.atleast_Nd(matrix, n=2).astype("float64")
        vector = pt.atleast_Nd(vector, n=1).astype("float64")
        return Apply(
            self, [*integers, matrix, vector], [pt.dscalar(), matrix.type(), vector.type()]
        )

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        for storage, value in zip(output_storage, _evaluate(self.kind, inputs), strict=True):
            storage[0] = value

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [(), shapes[-2], shapes[-1]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False] * 3] * 3 + [[True] * 3] * 2

    def pullback(
        self, inputs: Sequence[Variable], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Variable]:
        if all(isinstance(x.type, DisconnectedType) for x in cotangents[1:]):
            gradients = [cotangents[0] * gradient for gradient in outputs[1:]]
        else:
            gradients = [grad_not_implemented(self, i, inputs[i]) for i in (3, 4)]
        return [disconnected_type() for _ in range(3)] + gradients


def _evaluate(kind: str, inputs: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    return tuple(np.asarray(x, np.float64, order="C") for x in _DENSITIES[kind](*inputs))


_OUTPUTS = numba.types.Tuple([numba.types.Array(numba.float64, ndim, "C") for ndim in (0, 2, 1)])


@register_funcify_default_op_cache_key(CollapsedDensity)
def _call_from_numba(op: CollapsedDensity, **_: Any) -> tuple[Callable[..., Any], int]:
    """PyTensor's own fallback would warn, and keep the whole graph out of the disk cache."""
    kind = op.kind

    @numba_njit
    def density(first: Any, second: Any, third: Any, matrix: Any, vector: Any) -> Any:
        with numba.objmode(outputs=_OUTPUTS):
            outputs = _evaluate(kind, (first, second, third, matrix, vector))
        return outputs

    return density, 3  # The version in PyTensor's cache key: raise it when `density` changes.
