"""The trace that `vs.sample` gives to PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.backends import NDArray
from pymc.backends.arviz import coords_and_dims_for_inferencedata

from custom_steps.graph.expressions import INTERPRETED


class Trace(NDArray):
    """PyMC's own trace, but it skips tuning draws, and takes its shapes from the first kept one.

    It may hold no variable at all, as for LDA with fixed priors.
    """

    def __len__(self) -> int:
        return self.draw_idx

    def __copy__(self) -> "Trace":
        return Trace(model=self.model, vars=self.vars, fn=self.fn, var_shapes={}, var_dtypes={})

    def record(self, point: Any, sampler_stats: Any = None, *, in_warmup: bool) -> None:
        if in_warmup:
            self.draw_idx += 1
            return
        if not self.samples:
            for name, x in zip(self.varnames, self.fn(*point.values()), strict=True):
                self.samples[name] = np.empty((self.draws, *x.shape), x.dtype)
        super().record(point, sampler_stats, in_warmup=False)


def new_trace(model: pm.Model, outputs: list[Any]) -> Trace:
    """A trace of these functions of the value variables. They run once a draw, so uncompiled."""
    inputs: list[Any] = [pytensor.In(variable, borrow=True) for variable in model.value_vars]
    borrowed: list[Any] = [pytensor.Out(variable, borrow=True) for variable in outputs]
    function = pytensor.function(
        inputs, borrowed, mode=INTERPRETED, on_unused_input="ignore", trust_input=True
    )
    return Trace(model=model, vars=outputs, fn=function, var_shapes={}, var_dtypes={})


def draws_only(model: pm.Model) -> dict[str, Any]:
    """`idata_kwargs` that label the draws and add no data: the words would cost 28 bytes each."""
    coords, dims = coords_and_dims_for_inferencedata(model)
    return {"model": pm.Model(model=None), "coords": coords, "dims": dims}
