"""Which hyperparameters the step can update itself, and their priors."""

from dataclasses import dataclass

import numpy as np
from pymc.logprob.transforms import IntervalTransform, LogOddsTransform, LogTransform
from pytensor.graph.basic import Variable
from pytensor.tensor.random.basic import BetaRV, ExponentialRV, GammaRV, UniformRV
from pytensor.tensor.type_other import NoneTypeT
from scipy.special import expit, logit

from custom_steps.graph.block import Block
from custom_steps.graph.expressions import current_value, made_by, random_parents

_TRANSFORMS = {"log": (np.log, np.exp), "logit": (logit, expit), "none": (np.array, np.array)}


@dataclass(frozen=True)
class Learned:
    """A hyperparameter that the step updates.

    Attributes
    ----------
    name, value_name
        The random variable, and the transformed variable that stands for it in a point.
    a, b
        Shape and rate of a Gamma prior, or the two parameters of a Beta prior.
    shape
        (), or (K,) for an asymmetric alpha; then `a` and `b` have that shape too.
    """

    name: str
    value_name: str
    a: float | np.ndarray
    b: float | np.ndarray
    shape: tuple[int, ...]
    transform: str

    def to_value(self, x: float | np.ndarray) -> np.ndarray:
        """What a point holds when the hyperparameter is x."""
        return np.asarray(_TRANSFORMS[self.transform][0](x), dtype=np.float64)

    def from_value(self, value: float | np.ndarray) -> np.ndarray:
        """The hyperparameter, given what a point holds."""
        return np.asarray(_TRANSFORMS[self.transform][1](value), dtype=np.float64)


def learnable(block: Block) -> dict[str, Learned]:
    """By role, the free variables with a prior that we recognise and that nothing else reads."""
    found = {role: _recognise(block, role, rv) for role, rv in block.roles.items()}
    return {role: learned for role, learned in found.items() if learned is not None}


def _recognise(block: Block, role: str, rv: Variable) -> Learned | None:
    if role == "logit_offset" or rv not in block.model.free_RVs or random_parents(rv.owner.inputs):
        return None
    if block.readers(rv) != [role] or (role == "lam" and _has_offset(block)):
        return None
    prior = _beta_prior(rv) if role in ("lam", "tau") else _gamma_prior(rv)
    transform = _transform_name(block, rv)
    if prior is None or transform is None:
        return None
    size = rv.owner.op.size_param(rv.owner)
    given = () if isinstance(size.type, NoneTypeT) else tuple(current_value(size))
    shape = np.broadcast_shapes(given, *map(np.shape, prior))
    if shape != () and (role, shape) != ("alpha", (block.n_topics,)):
        return None
    if not all(np.all(np.isfinite(x) & (x > 0)) for x in prior):
        raise ValueError(f"The prior of {rv.name!r} needs positive, finite parameters.")
    a, b = (np.full(shape, x, dtype=np.float64) if shape else float(x) for x in prior)
    return Learned(str(rv.name), block.model.rvs_to_values[rv].name, a, b, shape, transform)


def _has_offset(block: Block) -> bool:
    offset = block.roles["logit_offset"]
    return bool(random_parents([offset]) or current_value(offset).any())


def _arguments(rv: Variable) -> list[np.ndarray]:
    return [current_value(x).astype(np.float64) for x in rv.owner.op.dist_params(rv.owner)]


def _gamma_prior(rv: Variable) -> tuple[np.ndarray, np.ndarray] | None:
    if not made_by(rv, (GammaRV, ExponentialRV)):
        return None
    *shape, scale = _arguments(rv)
    return shape[0] if shape else np.ones(()), 1 / scale


def _beta_prior(rv: Variable) -> tuple[np.ndarray, np.ndarray] | None:
    if not made_by(rv, (BetaRV, UniformRV)):
        return None
    first, second = _arguments(rv)
    if made_by(rv, BetaRV):
        return first, second
    return (second, second) if np.all(first == 0) and np.all(second == 1) else None


def _transform_name(block: Block, rv: Variable) -> str | None:
    """The variable's transform, if it is one that covers the prior's whole support."""
    transform = block.model.rvs_to_transforms[rv]
    if transform is None:
        return "none"
    if made_by(rv, (GammaRV, ExponentialRV)):
        return "log" if isinstance(transform, LogTransform) else None
    if isinstance(transform, IntervalTransform):
        *bounds, has_lower, has_upper = transform.get_a_and_b(rv.owner.inputs)
        if not (has_lower and has_upper) or random_parents(bounds):
            return None
        lower, upper = map(current_value, bounds)
        return "logit" if np.all(lower == 0) and np.all(upper == 1) else None
    return "logit" if isinstance(transform, LogOddsTransform) else None
