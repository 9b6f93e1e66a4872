"""Which topics may trade labels without changing the posterior.

Two topics are exchangeable when swapping them in every variable on the "topic" dim swaps them in
alpha and beta, and leaves the other parameters and the rest of the log density as they were.
Fixed and learned parameters are compared directly. Expressions are tried at a random point.
"""

import warnings
from collections.abc import Iterable

import numpy as np
import pymc as pm
from pymc.distributions.transforms import ZeroSumTransform
from pymc.initial_point import make_initial_point_fn
from pymc.logprob.basic import conditional_logp
from pymc.logprob.transforms import (
    IntervalTransform,
    LogOddsTransform,
    LogTransform,
    SimplexTransform,
)
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.graph.basic import Variable

from custom_steps.graph.block import Block
from custom_steps.graph.expressions import interpret, plain_values
from custom_steps.graph.parameters import Parameters

_TOPIC_AXIS = {"alpha": -1, "beta": -2}
_SYMMETRIC_TRANSFORMS = (
    IntervalTransform,
    LogOddsTransform,
    LogTransform,
    SimplexTransform,
    ZeroSumTransform,
)


def exchangeable_groups(block: Block, parameters: Parameters) -> np.ndarray:
    """A number for each topic, equal only for topics shown to be exchangeable."""
    n_topics = block.n_topics
    profiles = list(parameters.fixed.items())
    if (alpha := parameters.learned.get("alpha")) is not None:
        profiles += [("alpha", np.asarray(alpha.a)), ("alpha", np.asarray(alpha.b))]
    on_topics = [rv for rv in block.model.free_RVs if _topic_axes(block.model, rv)]
    if _lacks_topic_dim(block, parameters) or any(_defies_trial(block, rv) for rv in on_topics):
        return np.arange(n_topics)
    others = [rv for rv in on_topics if alpha is None or rv.name != alpha.name]
    if not parameters.varying and not others:
        return _group_equal(profiles, n_topics)
    return _split(_group_equal(profiles, n_topics), _Trial(block, parameters.varying))


def _topic_axes(model: pm.Model, rv: Variable) -> list[int]:
    dims = model.named_vars_to_dims.get(rv.name, ())
    return [axis for axis, dim in enumerate(dims) if dim == "topic"]


def _lacks_topic_dim(block: Block, parameters: Parameters) -> bool:
    """Whether alpha is learned per topic, but results could not know to relabel it."""
    alpha = parameters.learned.get("alpha")
    if alpha is None or not alpha.shape or _topic_axes(block.model, block.roles["alpha"]):
        return False
    warnings.warn(
        f'Give {alpha.name!r} dims="topic": without it, topics are not matched across chains.',
        stacklevel=2,
    )
    return True


def _defies_trial(block: Block, rv: Variable) -> bool:
    """Whether a trial could miss an asymmetry in this variable.

    A discrete variable gets no random start, and a transform can hold a constraint, such as an
    order, that the log density does not show.
    """
    transform = block.model.rvs_to_transforms[rv]
    known = transform is None or isinstance(transform, _SYMMETRIC_TRANSFORMS)
    return not (known and rv.type.dtype.startswith("float"))


def _by_topic(role: str, values: np.ndarray, n_topics: int) -> np.ndarray | None:
    """The values with topics on the first axis, or None if all topics share them."""
    axis = _TOPIC_AXIS.get(role)
    if axis is None or values.ndim < -axis or values.shape[axis] != n_topics:
        return None
    return np.moveaxis(values, axis, 0)


def _group_equal(profiles: Iterable[tuple[str, np.ndarray]], n_topics: int) -> np.ndarray:
    tables = [_by_topic(role, values, n_topics) for role, values in profiles]
    groups: dict[bytes, int] = {}
    present = [table for table in tables if table is not None]
    keys = (b"".join(table[k].tobytes() for table in present) for k in range(n_topics))
    return np.array([groups.setdefault(key, len(groups)) for key in keys])


class _Trial:
    """The varying parameters and the other terms' log density, around one random point."""

    def __init__(self, block: Block, varying: tuple[str, ...]) -> None:
        model = block.model
        self.varying, self.n_topics = varying, block.n_topics
        terms, values = block.other_terms(), plain_values(model)
        densities = conditional_logp(values)
        outputs = [block.roles[role] for role in varying]
        outputs += [densities[values[term]] if term in values else term for term in terms]
        names, self.function = interpret(replace_rvs_by_values(outputs, rvs_to_values=values))
        jittered = {rv for rv in model.free_RVs if rv.dtype.startswith("float")}
        point = make_initial_point_fn(model=model, jitter_rvs=jittered, return_transformed=False)(0)
        self.point = [(point[name], _topic_axes(model, model[name])) for name in names]
        self.parameters, self.density = self._at(np.arange(self.n_topics))

    def _at(self, order: np.ndarray) -> tuple[list[np.ndarray], float]:
        outputs = self.function(*(_reorder(value, axes, order) for value, axes in self.point))
        split = len(self.varying)
        return outputs[:split], float(sum(np.sum(term) for term in outputs[split:]))

    def allows_swap(self, first: int, second: int) -> bool:
        order = np.arange(self.n_topics)
        order[[first, second]] = second, first
        parameters, density = self._at(order)
        for role, before, after in zip(self.varying, self.parameters, parameters, strict=True):
            if _by_topic(role, before, self.n_topics) is not None:
                before = before.take(order, _TOPIC_AXIS[role])
            if not np.allclose(before, after, rtol=1e-9, atol=0):
                return False
        same = np.isfinite(density) and np.isclose(density, self.density, rtol=1e-11, atol=1e-9)
        return bool(same)


def _reorder(value: np.ndarray, axes: list[int], order: np.ndarray) -> np.ndarray:
    for axis in axes:
        value = value.take(order, axis)
    return value


def _split(candidates: np.ndarray, trial: _Trial) -> np.ndarray:
    """Split candidate groups until each topic can swap with the first of its group."""
    leaders: list[int] = []
    groups = np.empty_like(candidates)
    for k, candidate in enumerate(candidates):
        alike = (j for j in reversed(leaders) if candidates[j] == candidate)
        leader = next((j for j in alike if trial.allows_swap(j, k)), k)
        if leader == k:
            leaders.append(k)
        groups[k] = leaders.index(leader)
    return groups
