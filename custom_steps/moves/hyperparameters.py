"""Gibbs updates of the hyperparameters under Gamma and Beta priors, and Minka's fixed point.

A Dirichlet parameter x enters equation 4 through factors Gamma(x + n) / Gamma(x), and through
Gamma(X) / Gamma(X + n) where X is a sum of such parameters. Both have auxiliary variables:

    Gamma(x + n) / Gamma(x) = prod_{i<n} (x + i)   is a sum over which factors give an x, "tables";
    Gamma(X) / Gamma(X + n) ∝ the integral of exp(-X t) (1 - exp(-t))^(n-1) over a "time" t > 0.

Given them, the likelihood is x^tables exp(-X time), so a Gamma prior is conjugate. The ratio of
their expectations is Minka's fixed-point update; ``expected=True`` gives those.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from scipy.special import betaln, digamma, xlog1py, xlogy

from custom_steps.chain import Chain
from custom_steps.fast import splitmix
from custom_steps.jit import kernel
from custom_steps.state import TINY, Array, list_occupied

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
        for name, (yes, no) in outcomes(chain, priors).items()
    }
    if draws:
        chain.set_parameters(**draws)


def log_gain_of_integrating(chain: Chain, priors: Mapping[str, Prior]) -> float:
    """What integrating out a learned tau and lambda adds to the log joint, less a constant."""
    gain = 0.0
    for name, (yes, no) in outcomes(chain, priors).items():
        x = chain.parameters[name]
        gain += betaln(priors[name].a + yes, priors[name].b + no) - xlogy(yes, x) - xlog1py(no, -x)
    return float(gain)


def outcomes(chain: Chain, priors: Mapping[str, Prior]) -> dict[str, tuple[int, int]]:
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
        tables = count_tables(counts, x, minka, splitmix.stream(rng)[0])
        time = copies * total_time(totals, copies * x.sum() / len(x), minka, rng)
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
        return counts.n_dk, priors.alpha[0], counts.n_d, chain.n_topics
    if name == "beta":
        return counts.n_kj, priors.beta[0], counts.n_k, int(counts.s.sum())
    background = chain.frequency[~counts.s]
    column = background.astype(np.int32)[:, None]
    return column, priors.gamma[0], background.sum(keepdims=True), len(background)


def count_tables(counts: Array, x: Array, expected: bool, state: np.uint64) -> Array:
    """The number of tables in each column of the counts, whose parameters are x."""
    totals = np.zeros(len(x))
    _seat(counts, x, expected, state, np.empty(len(x), np.uint32), totals)
    return totals


@kernel(allocates=False)
def _seat(
    counts: Array, x: Array, expected: bool, state: np.uint64, occupied: Array, totals: Array
) -> None:
    for r in range(len(counts)):
        for place in range(list_occupied(counts[r], occupied)):
            k, seated = occupied[place], 1.0
            for i in range(1, counts[r, k]):
                state += splitmix.STEP
                u = splitmix.uniform(state)
                seated += x[k] / (x[k] + i) if expected else u * (x[k] + i) < x[k]
            totals[k] += seated


def total_time(totals: Array, X: float, expected: bool, rng: np.random.Generator) -> float:
    """The sum of -log Beta(X, n) over the rows' totals n."""
    n = totals[totals > 0]
    if expected or not len(n):
        return (digamma(X + n) - digamma(X)).sum()
    # Beta(X, n) underflows for small X, but is the product of Beta(X, 1) and Beta(X + 1, n - 1).
    odds = rng.standard_gamma(n - 1.0) / rng.standard_gamma(X + 1, len(n))
    return rng.standard_gamma(len(n)) / X + np.log1p(odds).sum()
