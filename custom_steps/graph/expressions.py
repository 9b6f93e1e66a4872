"""Questions about PyTensor expressions, answered without compiling machine code."""

from collections.abc import Callable, Iterable

import numpy as np
import pymc as pm
import pytensor
from pymc.logprob.abstract import MeasurableOp
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import explicit_graph_inputs, walk

INTERPRETED = "FAST_COMPILE"
"""The PyTensor mode that runs a graph in NumPy."""


def made_by(variable: Variable, kind: type | tuple[type, ...]) -> bool:
    """Whether the variable is the output of an op of this kind."""
    return variable.owner is not None and isinstance(variable.owner.op, kind)


def sources(
    expressions: Iterable[Variable], stops: type | tuple[type, ...] = MeasurableOp
) -> list[Variable]:
    """The nearest constants, data and outputs of `stops` that the expressions are computed from."""

    def inputs(variable: Variable) -> list[Variable]:
        return [] if variable.owner is None or made_by(variable, stops) else variable.owner.inputs

    return [variable for variable in walk(expressions, inputs) if not inputs(variable)]


def random_parents(expressions: Iterable[Variable]) -> list[Variable]:
    """The nearest random variables that the expressions are computed from."""
    return [variable for variable in sources(expressions) if made_by(variable, MeasurableOp)]


def current_value(expression: Variable) -> np.ndarray:
    """The value of an expression of constants and data. It may share memory with them."""
    if isinstance(expression, Constant):
        return np.asarray(expression.data)
    if isinstance(expression, SharedVariable):
        return np.asarray(expression.get_value(borrow=True))
    return np.asarray(expression.eval(mode=INTERPRETED))


def function_of_draws(
    model: pm.Model, expressions: list[Variable]
) -> tuple[list[str], Callable[..., list[np.ndarray]]]:
    """The free variables that the expressions need, and a function of their plain values."""
    return interpret(replace_rvs_by_values(expressions, rvs_to_values=plain_values(model)))


def plain_values(model: pm.Model) -> dict[Variable, Variable]:
    """For each random variable, its data or a new untransformed input of the same name."""
    values = {rv: rv.type(rv.name) for rv in model.free_RVs}
    return values | {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}


def interpret(outputs: list[Variable]) -> tuple[list[str], Callable[..., list[np.ndarray]]]:
    """The names of a graph's inputs, and a function of them that runs in NumPy."""
    inputs = list(explicit_graph_inputs(outputs))
    function = pytensor.function(inputs, outputs, mode=INTERPRETED, allow_input_downcast=True)
    return [str(variable.name) for variable in inputs], function
