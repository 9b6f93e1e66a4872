"""The collapsed joint and the exact posterior of a tiny corpus, written from equation 4 alone.

This shares no arithmetic with the kernels or with the PyMC distributions. It integrates
hyperparameters numerically, so it assumes no conjugacy either.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, log_expit, logit, logsumexp, softmax, xlog1py, xlogy

from custom_steps.state import Array
from validation.exactness.model import ROLES, Model, States


class Recount(NamedTuple):
    """Counts of a batch of states. Class 0 is the background, and 1..K are the topics."""

    by_document: Array  # (R, D, K + 1)
    by_word: Array  # (R, K + 1, V)
    s: Array


def recount(model: Model, states: States) -> Recount:
    """Count the tokens from scratch."""
    R, classes = len(states.z), model.n_topics + 1

    def count(rows: Array, columns: Array, *shape: int) -> Array:
        cells = np.ravel_multi_index((np.arange(R)[:, None], rows, columns), (R, *shape))
        return np.bincount(cells.ravel(), minlength=R * shape[0] * shape[1]).reshape(R, *shape)

    return Recount(
        count(model.documents, states.z, len(model.lengths), classes),
        count(states.z, states.w, classes, model.n_words),
        states.s.astype(bool),
    )


def _dirichlet_multinomial(counts: Array, prior: Array) -> Array:
    def rising(x: Array, n: Array) -> Array:
        x = np.where(x > 0, x, 1)  # outside the class, where there are no tokens
        return gammaln(x + n) - gammaln(x)

    return rising(prior, counts).sum(-1) - rising(prior.sum(-1), counts.sum(-1))


def log_factor(model: Model, counts: Recount, role: str, values: Mapping[str, Array]) -> Array:
    """The factor of equation 4 in which this hyperparameter appears."""
    x, (by_document, by_word, s) = model.table(role, values), counts
    if role == "alpha":
        return _dirichlet_multinomial(by_document[..., 1:], x).sum(-1)
    if role == "beta":
        return _dirichlet_multinomial(by_word[:, 1:], x * s[:, None]).sum(-1)
    if role == "gamma":
        return _dirichlet_multinomial(by_word[:, 0], x * ~s)
    if role == "tau":
        return (xlogy(by_document[..., 1:].sum(-1), x) + xlog1py(by_document[..., 0], -x)).sum(-1)
    log_odds = logit(x) + model.logit_offset
    return log_expit(np.where(s, log_odds, -log_odds))[:, model.forced < 0].sum(-1)


def log_response(model: Model, counts: Recount, values: Mapping[str, Array]) -> Array:
    """The log density of any responses."""
    if model.response is None:
        return np.zeros(len(counts.s))
    y = values.get("y", model.response.y)
    return model.response.log_density(counts.by_document[..., 1:], y)


def log_joint(model: Model, states: States) -> Array:
    """log p(w, z, s | the states' hyperparameters)."""
    counts = recount(model, states)
    factors = [log_factor(model, counts, role, states.values) for role in ROLES]
    return np.sum(factors, axis=0) + log_response(model, counts, states.values)


def quadrature(model: Model, role: str, nodes: int) -> tuple[Array, Array]:
    """Values and weights that integrate over a prior, by Gauss and Legendre's rule.

    It is exact for a Beta prior with whole parameters. A Gamma prior goes by its quantiles.
    """
    shape, prior = model.learned[role].shape, model.prior(role)
    x, weights = np.polynomial.legendre.leggauss(nodes)
    grid = np.array(list(product(range(nodes), repeat=int(np.prod(shape)))))
    u, weights = (x[grid] + 1) / 2, (weights[grid] / 2).prod(axis=1)
    if role in ("tau", "lam"):
        return u[:, 0], weights * prior.pdf(u[:, 0])
    return prior.ppf(u).reshape(-1, *shape), weights


def log_marginal(model: Model, states: States, nodes: int = 24) -> Array:
    """log p(w, z, s), with every learned hyperparameter integrated out."""
    counts = recount(model, states)
    total = log_response(model, counts, {})
    for role in ROLES:
        if role in model.learned:
            values, weights = quadrature(model, role, nodes)
            terms = [log_factor(model, counts, role, {role: x[None]}) for x in values]
            total += logsumexp(terms, b=weights[:, None], axis=0)
        else:
            total += log_factor(model, counts, role, {})
    return total


def every_state(model: Model, words: Array) -> States:
    """Every (s, z) in which the labels, the selector and the forced words agree."""
    rows = []
    for s in product(*([0, 1] if x < 0 else [x] for x in model.forced)):
        labels = (range(1, model.n_topics + 1) if s[j] else [0] for j in words)
        rows += [States(words, np.array(s, bool), np.array(z), {}) for z in product(*labels)]
    return States.stack(rows)


def posterior(model: Model, words: Array) -> tuple[States, Array]:
    """Every state, and its posterior probability."""
    states = every_state(model, words)
    return states, softmax(log_marginal(model, states))
