"""What PyMC knows when it calls a hook, but does not pass. Nothing else reads the call stack.

A step's `competence` and a variable's starting value depend on the variable's children, which only
the model knows, and no hook is told why it is called. tests/custom_steps/graph/test_caller.py
fails if PyMC renames what is looked up here.
"""

import inspect
import traceback
from collections.abc import Callable
from typing import Any

import pymc as pm


def _locals_of(function: Callable[..., Any]) -> dict[str, Any] | None:
    code = inspect.unwrap(function).__code__
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return next((frame.f_locals for frame in frames if frame.f_code is code), None)


def inside(function: Callable[..., Any]) -> bool:
    """Whether this PyMC function is running."""
    return _locals_of(function) is not None


def model_given_to(function: Callable[..., Any]) -> pm.Model | None:
    """The model of this PyMC function if it is running, and otherwise the model in context."""
    return (_locals_of(function) or {}).get("model", pm.Model.get_context(error_if_none=False))
