"""Monte-Carlo-integrated Metropolis for the word selector s: the paper's step 2, made exact.

With word j out of the counts, L0 is the joint at s_j = 0, in closed form, and L1 is the mean weight
of U particles, which estimates the joint at s_j = 1 with the word's labels summed out.

    Switch on:  accept with min(1, L1 / L0), and keep one particle in proportion to its weight.
    Switch off: the current labels are one of the U particles. Accept with min(1, L0 / L1).

docs/exactness.md shows that this leaves the posterior invariant for any U.
"""

from math import log
from typing import NamedTuple

import numpy as np

from custom_steps.jit import kernel
from custom_steps.kernels.joint import log_rising, multiply
from custom_steps.kernels.particles import ROWS, forecast, log_weight
from custom_steps.state import (
    Array,
    Counts,
    Priors,
    Tokens,
    background_totals,
    count_word,
    row,
    shuffle,
    topic_totals,
)


class Settings(NamedTuple):
    """How the move is made. A learned tau or lambda is integrated out of it."""

    particles: int  # U
    passes: int  # of the forecast
    as_printed: bool  # equation 7 as the paper prints it, which is biased
    tau_prior: tuple[float, float]  # of the Beta distribution; (0, 0) conditions on tau instead
    lam_prior: tuple[float, float]


@kernel(inline="always")
def _stirling(r: float, b: float) -> float:
    """log Gamma(x + b) / Gamma(x) - b log x at x = 1 / r, within 2e-9 for x > 16 max(1, b^2)."""
    c, e = b * (b - 1), 2 * b - 1
    return c * r * (0.5 - r * (e - r * (c - r * e * (3 * c - 1) * 0.1)) * (1 / 12))


@kernel(allocates=False)
def log_widening(n_k: Array, B: Array, beta: Array, spare: Array) -> float:
    """What the topics' factors Gamma(B_k) / Gamma(B_k + n_k) lose as each B_k grows by beta_k."""
    for k in range(len(B)):  # apart from the sums below, so that it is vectorised
        before, after = 1 / B[k], 1 / (B[k] + n_k[k])
        spare[0, k] = _stirling(before, beta[0]) - _stirling(after, beta[0])
        spare[1, k] = B[k] * after
    total, log_part, product, least = 0.0, 0.0, 1.0, 16 * max(1, beta[0] ** 2)
    for k in range(len(B)):
        if beta[k] == beta[0] and B[k] > least:
            total += spare[0, k]
            log_part, product = multiply(log_part, product, spare[1, k])
        else:
            total += log_rising(B[k], n_k[k]) - log_rising(B[k] + beta[k], n_k[k])
    return total + beta[0] * (log_part + log(product))


@kernel(allocates=False)
def _log_odds_of_switches(
    docs: Array, priors: Priors, settings: Settings, j: int, n: int, m: int, on: int, off: int
) -> float:
    """The log-odds of s_j = 1 from tau and lambda, given the other words.

    They have n informative and m background tokens; ``on`` and ``off`` count the free ones.
    """
    a, b = settings.lam_prior
    log_odds = log((a + on) / (b + off)) if a else priors.logit_p[row(priors.logit_p, j)]
    a, b = settings.tau_prior
    if a:
        return log_odds + log_rising(a + n, len(docs)) - log_rising(b + m, len(docs))
    if len(priors.tau) == 1 and len(docs):
        return log_odds + len(docs) * (np.log(priors.tau[0]) - np.log1p(-priors.tau[0]))
    for d in docs:
        log_odds += np.log(priors.tau[d]) - np.log1p(-priors.tau[d])
    return log_odds


@kernel(allocates=False)
def _gather(
    tokens: Tokens,
    z: Array,
    j: int,
    order: Array,
    docs: Array,
    labels: Array,
    kept: Array,
    rng: np.random.Generator,
) -> None:
    """List word j's tokens in a random order, with their documents, and their labels twice."""
    for t in range(len(order)):
        order[t] = tokens.start[j] + t
    shuffle(order, rng)
    for t, i in enumerate(order):
        docs[t], labels[t], kept[t] = tokens.doc[i], z[i], z[i]


@kernel
def update(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    settings: Settings,
    free: Array,
    visits: Array,
    rng: np.random.Generator,
) -> Array:
    """Try to flip s_j for each word in ``visits``. Returns the log acceptance ratios."""
    s, z = counts.s, counts.z
    B = topic_totals(s, priors.beta)
    G, m = background_totals(tokens, s, priors.gamma)
    n_free, free_on = np.count_nonzero(free), np.count_nonzero(s & free)
    work, B_on = np.empty((ROWS, counts.n_dk.shape[1]), np.float32), np.empty_like(B)
    log_ratios, spare, longest = np.empty(len(visits)), np.empty((2, len(B))), 0
    for j in visits:
        longest = max(longest, tokens.start[j + 1] - tokens.start[j])
    places, topics = np.empty((2, longest), np.int32), np.empty((2, longest), z.dtype)

    for visit, j in enumerate(visits):
        was_on = s[j]
        beta, gamma = priors.beta[row(priors.beta, j)], priors.gamma[row(priors.gamma, j)]
        f = tokens.start[j + 1] - tokens.start[j]
        order, docs, labels, kept = places[0, :f], places[1, :f], topics[0, :f], topics[1, :f]
        _gather(tokens, z, j, order, docs, labels, kept, rng)

        # Take the word out of both classes. Where that cancels most of a total, add it up afresh.
        if was_on:
            count_word(tokens, counts, j, -1)
            s[j], free_on, cancelled = False, free_on - 1, False
            for k in range(len(B)):
                B[k] -= beta[k]
                cancelled |= B[k] < 1e-3 * beta[k]
            if cancelled:
                B = topic_totals(s, priors.beta)
        else:
            G, m = G - gamma, m - f
            if 1e-3 * gamma > G:
                s[j] = True
                G, m = background_totals(tokens, s, priors.gamma)
        for k in range(len(B)):
            B_on[k] = B[k] + beta[k]

        forecast(docs, counts, priors, B_on, j, settings.passes if f > 2 else 0, work)
        log_sum = -np.inf
        for u in range(settings.particles):
            replay = was_on and u == 0
            log_w = log_weight(
                docs, labels, replay, counts, priors, B_on, j, work, settings.as_printed, rng
            )
            log_sum = np.logaddexp(log_sum, log_w)
            if not was_on and (u == 0 or rng.random() < np.exp(log_w - log_sum)):
                kept, labels = labels, kept

        log_L1 = log_sum - log(settings.particles) + log_widening(counts.n_k, B, beta, spare)
        log_L0 = log_rising(gamma, f) + log_rising(G, m) - log_rising(G + gamma, m + f)
        n, free_off = len(z) - m - f, n_free - 1 - free_on
        log_odds = log_L1 - log_L0
        log_odds += _log_odds_of_switches(docs, priors, settings, j, n, m, free_on, free_off)
        log_ratios[visit] = -log_odds if was_on else log_odds
        s[j] = was_on != (-rng.standard_exponential() < log_ratios[visit])

        if s[j]:
            for t, i in enumerate(order):
                z[i] = kept[t]
            count_word(tokens, counts, j, 1)
            free_on += 1
            B, B_on = B_on, B
        else:
            G, m = G + gamma, m + f
    return log_ratios
