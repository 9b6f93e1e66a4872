"""The trace that `vs.sample` gives to PyMC."""

from typing import Any

import pymc as pm
import pytensor
from pymc.backends import NDArray

from custom_steps.graph.expressions import INTERPRETED


class Trace(NDArray):
    """PyMC's own trace, but it may hold no variable at all, as for LDA with fixed priors."""

    def __len__(self) -> int:
        return self.draw_idx

    def __copy__(self) -> "Trace":
        shapes = {"var_shapes": self.var_shapes, "var_dtypes": self.var_dtypes}
        return Trace(model=self.model, vars=self.vars, fn=self.fn, **shapes)


def new_trace(model: pm.Model, outputs: list[Any], point: dict[str, Any]) -> Trace:
    """A trace of these functions of the value variables. They run once a draw, so uncompiled."""
    inputs: list[Any] = [pytensor.In(variable, borrow=True) for variable in model.value_vars]
    function = pytensor.function(inputs, outputs, mode=INTERPRETED, on_unused_input="ignore")
    return Trace(model=model, vars=outputs, test_point=point, fn=function)
