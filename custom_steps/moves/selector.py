"""Monte-Carlo-integrated Metropolis for the word selector s: the paper's step 2, made exact.

With word j out of the counts, L0 is the joint at s_j = 0, in closed form, and L1 is the mean weight
of U particles, which estimates the joint at s_j = 1 with the word's labels summed out.

    Switch on:  accept with min(1, L1 / L0), and keep one particle in proportion to its weight.
    Switch off: the current labels are one of the U particles. Accept with min(1, L0 / L1).
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from custom_steps import state
from custom_steps.conditional import conditional
from custom_steps.fast import forecast
from custom_steps.fast.splitmix import random, shuffle
from custom_steps.fast.stirling import log_widening
from custom_steps.jit import kernel
from custom_steps.joint import log_rising, multiply
from custom_steps.state import Array, Counts, Priors, Tokens, count_token, row, topic_totals
from custom_steps.term import log_terms_with_word


class Settings(NamedTuple):
    """How the move is made. A learned tau or lambda is integrated out of it."""

    particles: int  # U
    as_printed: bool  # equation 7 as the paper prints it, which is biased
    tau_prior: tuple[float, float]  # of the Beta distribution; (0, 0) conditions on tau instead
    lam_prior: tuple[float, float]


class Work(NamedTuple):
    """Totals over the words that are in the counts, and room for the word that is out."""

    B: Array  # (K,) the sum of beta over informative words
    G: Array  # (1,) the sum of gamma over background words
    free: Array  # (2,) how many free words are off, and on
    B_on: Array  # B, were the word on
    order: Array  # the word's tokens, shuffled
    docs: Array  # their documents
    labels: Array  # and one particle's labels for them
    q: Array  # for `forecast`


@kernel(inline="always")
def flip(
    tokens: Tokens, counts: Counts, priors: Priors, how: Settings, work: Work, j: int, stream: Array
) -> float:
    """Try to flip s_j, by equation 6. Returns the log acceptance ratio."""
    was_on = counts.s[j]
    _count(tokens, counts, priors, work, j, np.int64(-1))
    docs = work.docs[: _list_tokens(tokens, counts, priors, work, j, stream)]
    forecast.make(docs, counts, priors, work.B_on, j, how.as_printed, work.q)

    log_sum = -np.inf
    for u in range(how.particles):
        replay = was_on and u == 0
        # `propose` adds the particle to the counts, and `log_labels` takes it out again.
        log_q = forecast.propose(docs, work.labels, replay, counts, priors, j, work.q, stream)
        log_p = log_terms_with_word(priors.term, tokens, counts, j)
        log_p += log_labels(docs, work.labels, counts, priors, work.B_on, j)
        log_weight = log_p if how.as_printed else log_p - log_q
        log_sum = np.logaddexp(log_sum, log_weight)
        if not was_on and (u == 0 or random(stream) < exp(log_weight - log_sum)):
            for t in range(len(docs)):  # a background word's z is free to hold the kept particle
                counts.z[work.order[t]] = work.labels[t]

    log_odds = log_ratio(tokens, counts, priors, how, work, j, log_sum - log(how.particles))
    log_acceptance = -log_odds if was_on else log_odds
    if log(random(stream)) < log_acceptance:
        counts.s[j] = not was_on
    _count(tokens, counts, priors, work, j, np.int64(1))
    return log_acceptance


@kernel(inline="always")
def log_labels(
    docs: Array, labels: Array, counts: Counts, priors: Priors, B: Array, j: int
) -> float:
    """Take a particle out of the counts, and return the log of its tokens' factors in the joint."""
    log_part, product = 0.0, 1.0
    for t, d in enumerate(docs):
        count_token(counts, d, j, labels[t], -1)
        factor = conditional(counts, priors, B, d, j, labels[t])
        log_part, product = multiply(log_part, product, factor)
    return log_part + log(product)


@kernel(inner=True)
def log_ratio(
    tokens: Tokens, counts: Counts, priors: Priors, how: Settings, work: Work, j: int, log_w: float
) -> float:
    """log L1 / L0, where log_w is the log of the particles' mean weight."""
    docs = tokens.doc[tokens.start[j] : tokens.start[j + 1]]
    beta, gamma = priors.beta[row(priors.beta, j)], priors.gamma[row(priors.gamma, j), 0]
    f, n, G = len(docs), counts.n_k.sum(), work.G[0]
    m = len(counts.z) - n - f
    in_topics = log_w + log_widening(counts.n_k, work.B, beta)
    in_background = log_rising(gamma, f) + log_rising(G, m) - log_rising(G + gamma, m + f)
    in_background += log_terms_with_word(priors.term, tokens, counts, j)
    return in_topics - in_background + log_prior_odds(docs, priors, how, work.free, j, n, m)


@kernel(inline="always")
def log_prior_odds(
    docs: Array, priors: Priors, how: Settings, free: Array, j: int, n: int, m: int
) -> float:
    """The log-odds of s_j = 1 from lambda and tau, given n informative and m background tokens."""
    a, b = how.lam_prior
    log_odds = log((a + free[1]) / (b + free[0])) if a else priors.logit_p[row(priors.logit_p, j)]
    a, b = how.tau_prior
    if a:
        return log_odds + log_rising(a + n, len(docs)) - log_rising(b + m, len(docs))
    if len(priors.tau) == 1 and len(docs):
        return log_odds + len(docs) * (np.log(priors.tau[0]) - np.log1p(-priors.tau[0]))
    for d in docs:
        log_odds += np.log(priors.tau[d]) - np.log1p(-priors.tau[d])
    return log_odds


@kernel(inner=True)
def _count(tokens: Tokens, counts: Counts, priors: Priors, work: Work, j: int, change: int) -> None:
    """Add word j to the class that s_j names, or take it out."""
    on, cancelled = counts.s[j], False
    work.free[np.uint8(on)] += change
    if on:
        state.count_word(tokens, counts, j, change)
    prior, totals = (priors.beta, work.B) if on else (priors.gamma, work.G)
    own = prior[row(prior, j)]
    for k in range(len(totals)):
        totals[k] += change * own[k]
        cancelled |= totals[k] < 1e-3 * own[k]
    if cancelled:  # the word was most of a total, whose rounding errors would now be large
        _add_up(prior, counts.s, on, j, totals)


@kernel(inner=True)
def _add_up(prior: Array, s: Array, side: bool, but: int, totals: Array) -> None:
    """Set ``totals`` to the sum of a prior's rows over the words of one side, but for one word."""
    for k in range(len(totals)):
        totals[k] = 0
    for j in range(len(s)):
        for k in range(len(totals) if s[j] == side and j != but else 0):
            totals[k] += prior[row(prior, j), k]


@kernel(inline="always")
def _list_tokens(
    tokens: Tokens, counts: Counts, priors: Priors, work: Work, j: int, stream: Array
) -> int:
    """Fill in the work's room for word j, and return its number of tokens."""
    f = tokens.start[j + 1] - tokens.start[j]
    for t in range(f):
        work.order[t] = tokens.start[j] + t
    shuffle(work.order[:f], stream)
    for t in range(f):
        work.docs[t], work.labels[t] = tokens.doc[work.order[t]], counts.z[work.order[t]]
    beta = priors.beta[row(priors.beta, j)]
    for k in range(len(work.B)):
        work.B_on[k] = work.B[k] + beta[k]
    return f


def update(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    how: Settings,
    free: Array,
    words: Array,
    stream: Array,
) -> Array:
    """Try to flip each of these words in turn. Returns the log acceptance ratios."""
    K, on = len(counts.n_k), np.count_nonzero(counts.s & free)
    longest = (tokens.start[words + 1] - tokens.start[words]).max(initial=0)
    work = Work(
        B=topic_totals(counts.s, priors.beta),
        G=topic_totals(~counts.s, priors.gamma),
        free=np.array([np.count_nonzero(free) - on, on]),
        B_on=np.empty(K),
        order=np.empty(longest, np.int32),
        docs=np.empty(longest, np.int32),
        labels=np.empty(longest, np.uint16),
        q=np.empty((forecast.ROWS, counts.n_dk.shape[1]), np.float32),
    )
    log_ratios = np.empty(len(words))
    _flip_each(tokens, counts, priors, how, work, words, stream, log_ratios)
    return log_ratios


@kernel(allocates=False)
def _flip_each(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    how: Settings,
    work: Work,
    words: Array,
    stream: Array,
    log_ratios: Array,
) -> None:
    for visit in range(len(words)):
        log_ratios[visit] = flip(tokens, counts, priors, how, work, words[visit], stream)
