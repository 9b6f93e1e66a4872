"""Which topics may trade labels without changing the posterior.

Two topics are exchangeable when swapping them in the counts and in every variable on the "topic"
dim swaps them in alpha and beta, and leaves the other parameters and terms as they were. Fixed and
learned parameters are compared directly. Expressions are tried at a random point.

Some variables hold topics in a way that a swap cannot follow, such as a packed Cholesky factor.
A term that reads one and fails the trial is no sign that the topics differ. It leaves them in one
group, and the variable is reported as unmatched.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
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
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import explicit_graph_inputs

from custom_steps.graph.block import Block, counts_in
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


def find_symmetry(block: Block, parameters: Parameters) -> tuple[np.ndarray, tuple[str, ...]]:
    """A number for each topic, equal where the model treats them alike; and unmatched variables."""
    model, profiles = block.model, list(parameters.fixed.items())
    on_topics = {str(rv.name): rv for rv in model.free_RVs if _topic_axes(model, rv)}
    unmatched = {name for name, rv in on_topics.items() if _defies_trial(model, rv)}
    if (alpha := parameters.learned.get("alpha")) is not None:
        profiles += [("alpha", np.asarray(alpha.a)), ("alpha", np.asarray(alpha.b))]
        if on_topics.pop(alpha.name, None) is None and alpha.shape:
            unmatched.add(alpha.name)
    groups = _group_equal(profiles, block.n_topics)
    if parameters.varying or on_topics or counts_in(block.other_terms()):
        trial = _Trial(block, parameters.varying)
        groups = _split(groups, trial)
        unmatched |= trial.blamed
    return groups, tuple(sorted(unmatched)) if len(set(groups)) < len(groups) else ()


def _topic_axes(model: pm.Model, rv: Variable) -> list[int]:
    dims = model.named_vars_to_dims.get(rv.name, ())
    return [axis for axis, dim in enumerate(dims) if dim == "topic"]


def _is_opaque(model: pm.Model, rv: Any) -> bool:
    """Whether the variable may hold a value for each topic in a way that a swap cannot follow."""
    if _topic_axes(model, rv):
        return _defies_trial(model, rv)
    dims = model.named_vars_to_dims.get(rv.name, [None] * rv.ndim)
    return not set(dims) <= {"document", "word"}


def _defies_trial(model: pm.Model, rv: Variable) -> bool:
    """Whether a trial could miss an asymmetry in this variable.

    A discrete variable gets no random start, and a transform can hold a constraint, such as an
    order, that the log density does not show.
    """
    transform = model.rvs_to_transforms[rv]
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
    """The varying parameters and the other terms' log densities, around one random point.

    Attributes
    ----------
    blamed
        The opaque variables that were read by whatever has failed a swap.
    """

    def __init__(self, block: Block, varying: tuple[str, ...]) -> None:
        model, self.n_topics = block.model, block.n_topics
        terms, values = block.other_terms(), plain_values(model)
        self.roles = [*varying, *[""] * len(terms)]
        densities = conditional_logp(values)
        outputs: Any = [block.roles[role] for role in varying]
        outputs += [pt.sum(densities[values[x]] if x in values else x) for x in terms]
        outputs = replace_rvs_by_values(outputs, rvs_to_values=values)
        counts = pt.dmatrix("topic counts__")
        outputs = graph_replace(outputs, dict.fromkeys(counts_in(outputs), counts), strict=False)
        names, self.function = interpret(outputs)
        opaque = {str(rv.name) for rv in model.free_RVs if _is_opaque(model, rv)}
        self.suspects = [opaque & {x.name for x in explicit_graph_inputs([y])} for y in outputs]
        self.blamed: set[str] = set()
        jittered = {rv for rv in model.free_RVs if rv.dtype.startswith("float")}
        point = make_initial_point_fn(model=model, jitter_rvs=jittered, return_transformed=False)(0)
        self.point = [
            (np.random.default_rng(0).lognormal(size=(block.lengths.size, self.n_topics)), [1])
            if name == counts.name
            else (point[name], _topic_axes(model, model[name]))
            for name in names
        ]
        self.before = self._at(np.arange(self.n_topics))

    def _at(self, order: np.ndarray) -> list[np.ndarray]:
        with np.errstate(all="ignore"):
            return self.function(*(_reorder(value, axes, order) for value, axes in self.point))

    def allows_swap(self, first: int, second: int) -> bool:
        order = np.arange(self.n_topics)
        order[[first, second]] = second, first
        failures = []
        for i, (role, after) in enumerate(zip(self.roles, self._at(order), strict=True)):
            before = self.before[i]
            if _by_topic(role, before, self.n_topics) is not None:
                before = before.take(order, _TOPIC_AXIS[role])
            close = np.isclose(
                before, after, rtol=1e-9 if role else 1e-11, atol=0 if role else 1e-9
            )
            if not np.all(close & np.isfinite(after)):
                failures.append(self.suspects[i])
        if all(failures):
            self.blamed.update(*failures)
        return all(failures)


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
