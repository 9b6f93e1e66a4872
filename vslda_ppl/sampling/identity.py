"""Telling one run from another, so that a checkpoint is never continued under a changed model."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors

from custom_steps.graph import ModelParts
from vslda_ppl.model import settings_of


def digest(model: pm.Model, parts: ModelParts) -> str:
    """A hash of the data and the priors, and for a hand-written model, of its whole graph."""
    priors = [np.array([x.a, x.b]) for x in parts.learned.values()]
    # Rounded, because the last bits of a computed prior may differ between machines.
    fixed = [x.astype(np.float32) for _, x in sorted(parts.parameters.fixed.items())]
    graph = [] if settings_of(model) else _graph(model)
    hashed = hashlib.sha256(" ".join([*model.named_vars, str(parts.n_topics)]).encode())
    for array in (parts.words, parts.lengths, parts.forced, *priors, *fixed, *graph):
        hashed.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def _graph(model: pm.Model) -> Iterator[np.ndarray]:
    """The operations' names, and the values of the constants and the data."""
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    for variable in ancestors([*model.basic_RVs, *model.potentials, *observed]):
        if variable.owner:
            op = variable.owner.op
            yield np.array(type(getattr(op, "scalar_op", op)).__name__)
        elif isinstance(variable, Constant | SharedVariable):
            value = variable.data if isinstance(variable, Constant) else variable.get_value()
            if isinstance(value, np.ndarray | np.generic):
                yield np.asarray(value)
