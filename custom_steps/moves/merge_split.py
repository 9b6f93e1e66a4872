"""A Metropolis-Hastings move between modes: merge two topics, and split one.

Gibbs sampling cannot leave a state where one topic covers two themes while two others share one.
For topics (a, b, c), this move merges c into b and then splits a between a and c. The move for
(b, a, c) undoes it. With a = b, it deals the tokens of b and c out afresh. The ratio is

    p(new) q(old division of b and c) rho'(a, c) / (p(old) q(new division of a and c) rho(b, c)),

and holds for any proposals: `custom_steps.fast.allocation` has q, and rho, the choice of a pair.
Where each topic learns its own alpha, that is merged and split too, or it would hold the topics to
their present sizes. A division then includes the share of alpha, which is drawn after the labels.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np

from custom_steps.fast.allocation import (
    DOC,
    TOKEN,
    WORD,
    Room,
    allocate,
    choose_pair,
    draw_share,
    gather,
    log_share,
    make_room,
    weigh_pairs,
)
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from custom_steps.joint import log_topics
from custom_steps.state import TINY, Array, Counts, Priors, Term, Tokens, count_token, topic_totals
from custom_steps.term import log_terms


class Work(NamedTuple):
    """The present state's part in the ratio, and room for the proposed one's."""

    B: Array  # (K,) the sum of beta over informative words
    alpha: Array
    new_alpha: Array
    rho: Array  # (2, K, K) the pairs' chances: present and proposed
    pool: Array  # the tokens of b and c, then those of a
    labels: Array  # (2, N) their labels: present and proposed
    topics: Array  # (3,) c, b and a
    spare: Array  # (K,) for `weigh_pairs`


def update(
    tokens: Tokens, counts: Counts, priors: Priors, alpha_prior: Array, attempts: int, stream: Array
) -> tuple[int, Array]:
    """Make this many attempts. Returns how many were accepted, and the table of alpha.

    ``alpha_prior`` has the shapes and the rates of alpha's Gamma priors, or no rows to hold alpha.
    """
    N, K = len(counts.z), len(counts.n_k)
    work = Work(
        B=topic_totals(counts.s, priors.beta),
        alpha=priors.alpha.copy(),
        new_alpha=priors.alpha.copy(),
        rho=np.empty((2, K, K)),
        pool=np.empty((N, 3), np.uint32),
        labels=np.empty((2, N), np.uint16),
        topics=np.empty(3, np.int64),
        spare=np.empty(K, np.int64),
    )
    weigh_pairs(counts, work.spare, work.rho[0])
    given = tokens, counts, priors.beta, priors.term, alpha_prior, work, make_room(counts), stream
    accepted = 0
    for _ in range(attempts):
        if attempt(*given):
            accepted += 1
            work.rho[0], work.alpha[0] = work.rho[1], work.new_alpha[0]
    return accepted, work.alpha


@kernel(allocates=False)
def attempt(
    tokens: Tokens,
    counts: Counts,
    beta: Array,
    term: Term,
    alpha_prior: Array,
    work: Work,
    room: Room,
    stream: Array,
) -> bool:
    """Propose one move, and make it if it is accepted."""
    B, alpha, new_alpha, rho, pool = work.B, work.alpha, work.new_alpha, work.rho, work.pool
    b, c = choose_pair(rho[0], random(stream))
    a = (c + 1 + int(random(stream) * (len(B) - 1))) % len(B)
    work.topics[0], work.topics[1], work.topics[2] = c, b, a
    topics, log_ratio = work.topics[: 2 + (a != b)], -log(rho[0, b, c])

    merged = gather(tokens, counts, b, c, room, pool, stream)  # pool[:merged] goes to b,
    split = 0 if a == b else merged  # and then pool[split:end] to a and c
    end = merged + (0 if a == b else gather(tokens, counts, a, a, room, pool[merged:], stream))
    old, new, replay = work.labels[0], work.labels[1], np.bool_(True)
    for t in range(end):
        old[t], new[t] = counts.z[pool[t, TOKEN]], b
    whole = alpha[0, b] + alpha[0, c] if len(alpha_prior) else 0.0
    log_ratio += allocate(pool[:merged], old, replay, b, c, alpha, whole, beta, B, room, stream)
    if whole:
        log_ratio += log_share(room.tables, alpha[0, b], alpha[0, c])
        whole = whole if a == b else alpha[0, a]
    log_ratio -= allocate(
        pool[split:end], new[split:], not replay, a, c, alpha, whole, beta, B, room, stream
    )
    if whole:
        for k in range(len(B)):
            new_alpha[0, k] = alpha[0, k]
        share = draw_share(room.tables, random(stream))
        log_ratio += move_alpha(new_alpha[0], alpha_prior, a, b, c, share)
        log_ratio -= log_share(room.tables, new_alpha[0, a], new_alpha[0, c])
    log_ratio -= log_topics(counts, alpha, beta, B, topics) + log_terms(term, counts)
    _relabel(counts, pool[:end], new)
    log_ratio += log_topics(counts, new_alpha, beta, B, topics) + log_terms(term, counts)

    threshold = log(random(stream))
    if threshold < log_ratio:  # rho' is under 1, so it is found only if it matters
        weigh_pairs(counts, work.spare, rho[1])
        if threshold < log_ratio + log(rho[1, a, c]):
            return True
    _relabel(counts, pool[:end], old)
    return False


@kernel(inner=True)
def move_alpha(alpha: Array, prior: Array, a: int, b: int, c: int, share: float) -> float:
    """Add alpha_c to alpha_b, then give c this share of alpha_a, in place.

    Returns the log of the priors' ratio times the Jacobian.
    """
    log_ratio = -_log_prior(alpha, prior) - log(alpha[b] + alpha[c])
    least = min(alpha[b], alpha[c])
    alpha[b] += alpha[c]
    whole = alpha[a]
    alpha[a], alpha[c] = whole * (1 - share), whole * share
    if min(least, alpha[a], alpha[c]) < 2 * TINY:  # TINY stands for all smaller values, too
        return -inf
    return log_ratio + _log_prior(alpha, prior) + log(whole)


@kernel(inner=True)
def _log_prior(alpha: Array, prior: Array) -> float:
    total = 0.0
    for k in range(len(alpha)):
        total += (prior[0, k] - 1) * log(alpha[k]) - prior[1, k] * alpha[k]
    return total


@kernel(inner=True)
def _relabel(counts: Counts, pool: Array, labels: Array) -> None:
    for t in range(len(pool)):
        i, j, d = pool[t, TOKEN], pool[t, WORD], pool[t, DOC]
        if counts.z[i] != labels[t]:
            count_token(counts, d, j, counts.z[i], -1)
            count_token(counts, d, j, labels[t], 1)
            counts.z[i] = labels[t]
