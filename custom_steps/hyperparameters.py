"""Gibbs updates of the hyperparameters under Gamma and Beta priors, and Minka's fixed point."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from custom_steps.chain import Chain
from custom_steps.fast import splitmix
from custom_steps.kernels import concentration
from custom_steps.state import TINY, Array

CONCENTRATIONS = ("alpha", "beta", "gamma")
_MINKA_RANGE = (1e-6, 1e4)  # the fixed point is 0 for an empty topic, and may be infinite


class Prior(Protocol):
    """Gamma(a, rate b) for alpha, beta and gamma, and Beta(a, b) for lam and tau."""

    @property
    def a(self) -> Any: ...
    @property
    def b(self) -> Any: ...
    @property
    def shape(self) -> tuple[int, ...]: ...


def update_probabilities(
    chain: Chain, priors: Mapping[str, Prior], rng: np.random.Generator
) -> None:
    """Draw tau and lambda, if they are among the priors, from their conditionals."""
    draws = {
        name: min(max(rng.beta(priors[name].a + yes, priors[name].b + no), TINY), 1 - 2**-53)
        for name, (yes, no) in _outcomes(chain, priors).items()
    }
    if draws:
        chain.set_parameters(**draws)


def log_gain_of_integrating(chain: Chain, priors: Mapping[str, Prior]) -> float:
    """What integrating out a learned tau and lambda adds to the log joint, less a constant."""
    gain = 0.0
    for name, (yes, no) in _outcomes(chain, priors).items():
        x = chain.parameters[name]
        gain += betaln(priors[name].a + yes, priors[name].b + no) - xlogy(yes, x) - xlog1py(no, -x)
    return float(gain)


def _outcomes(chain: Chain, priors: Mapping[str, Prior]) -> dict[str, tuple[int, int]]:
    """The successes and failures that a learned tau and lambda have had."""
    n, on = chain.counts.n_k.sum(), np.count_nonzero(chain.counts.s & chain.free)
    both: dict[str, Any] = {"tau": (n, len(chain.words) - n)}
    both["lam"] = on, np.count_nonzero(chain.free) - on
    return {name: pair for name, pair in both.items() if name in priors}


def update_concentrations(
    chain: Chain, priors: Mapping[str, Prior], rng: np.random.Generator, *, minka: bool = False
) -> None:
    """Draw alpha, beta and gamma, if they are among the priors, or take one step of Minka's."""
    draws = {}
    for name in CONCENTRATIONS:
        if name not in priors:
            continue
        prior = priors[name]
        counts, x, totals, copies = _dirichlet(chain, name)
        tables = concentration.tables(counts, x, minka, splitmix.seed(rng))
        time = copies * concentration.time(totals, copies * x.sum() / len(x), minka, rng)
        # A parameter with its own value for each topic is one of the copies in the total.
        tables, time = (tables, time / copies) if prior.shape else (tables.sum(), time)
        if not minka:
            draws[name] = np.maximum(rng.standard_gamma(prior.a + tables) / (prior.b + time), TINY)
        elif time:
            draws[name] = np.clip(tables / time, *_MINKA_RANGE)
    chain.set_parameters(**draws)


def _dirichlet(chain: Chain, name: str) -> tuple[Array, Array, Array, int]:
    """A parameter's counts, its value for each of their columns, the totals, and the dimension."""
    counts, priors = chain.counts, chain.priors
    if name == "alpha":
        return counts.n_dk, priors.alpha[0], counts.n_d.astype(np.int64), chain.n_topics
    if name == "beta":
        return counts.n_kj, priors.beta[0], counts.n_k, int(counts.s.sum())
    background = chain.frequency[~counts.s]
    column = background.astype(np.int32)[:, None]
    return column, priors.gamma, background.sum(keepdims=True), len(background)
