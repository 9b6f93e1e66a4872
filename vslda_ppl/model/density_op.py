"""The functions of `collapsed` as one PyTensor op each, so that graphs are quick to compile."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from custom_steps.graph.ops import CountsOp
from vslda_ppl.model import collapsed


class _Collapsed(Op):
    """An op that calls the function of `collapsed` that it is named after."""

    __props__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        for storage, value in zip(output_storage, _evaluate(self.name, inputs), strict=True):
            storage[0] = value

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False] * len(node.outputs) for _ in node.inputs]


class CollapsedDensity(_Collapsed):
    """From integer inputs and then two parameters: the log density and its two gradients."""

    default_output = 0

    def make_node(self, *inputs: Any) -> Apply:
        *integers, first, second = map(pt.as_tensor_variable, inputs)
        first = pt.atleast_Nd(first, n=1 if self.name == "selector_density" else 2)
        parameters = [x.astype("float64") for x in (first, pt.atleast_1d(second))]
        return Apply(self, integers + parameters, [pt.dscalar(), *(x.type() for x in parameters)])

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [(), *shapes[-2:]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return super().connection_pattern(node)[:-2] + [[True] * 3] * 2

    def pullback(
        self, inputs: Sequence[Variable], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Variable]:
        if all(isinstance(x.type, DisconnectedType) for x in cotangents[1:]):
            gradients = [cotangents[0] * gradient for gradient in outputs[1:]]
        else:
            gradients = [grad_not_implemented(self, i, inputs[i]) for i in (-2, -1)]
        return [disconnected_type() for _ in inputs[:-2]] + gradients


class DocumentCounts(_Collapsed, CountsOp):
    """n_dk. The tokens are counted again only when z has changed."""

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, list(inputs), [pt.dmatrix()])

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [(shapes[1][0], node.inputs[2])]


def _evaluate(name: str, inputs: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """The results are copied, since they may be remembered and PyTensor may overwrite them."""
    return tuple(np.array(x, np.float64, order="C") for x in getattr(collapsed, name)(*inputs))


@register_funcify_default_op_cache_key(_Collapsed)
def _call_from_numba(op: _Collapsed, node: Any, **_: Any) -> tuple[Callable[..., Any], int]:
    """PyTensor's own fallback would warn, and keep the whole graph out of the disk cache."""
    name = op.name
    types = numba.types.Tuple([numba.types.Array(numba.float64, x.ndim, "C") for x in node.outputs])

    @numba_njit
    def several(*inputs: Any) -> Any:
        with numba.objmode(outputs=types):
            outputs = _evaluate(name, inputs)
        return outputs

    @numba_njit
    def one(*inputs: Any) -> Any:
        return several(*inputs)[0]

    # 4 is the version in PyTensor's cache key: raise it when these functions change.
    return several if len(node.outputs) > 1 else one, 4
