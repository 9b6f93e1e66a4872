"""Questions about PyTensor expressions, answered without compiling machine code."""

from collections.abc import Iterable

import numpy as np
from pymc.logprob.abstract import MeasurableOp
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import walk

INTERPRETED = "FAST_COMPILE"
"""The PyTensor mode that runs a graph in NumPy."""


def made_by(variable: Variable, kind: type | tuple[type, ...]) -> bool:
    """Whether the variable is the output of an op of this kind."""
    return variable.owner is not None and isinstance(variable.owner.op, kind)


def sources(expressions: Iterable[Variable]) -> list[Variable]:
    """The nearest random variables, constants and data that the expressions are computed from."""

    def inputs(variable: Variable) -> list[Variable]:
        stops = variable.owner is None or made_by(variable, MeasurableOp)
        return [] if stops else variable.owner.inputs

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
