"""A Metropolis-Hastings move between modes: merge two topics, and split one.

Gibbs sampling cannot leave a state where one topic covers two themes while two others share one.
For topics (a, b, c), this move merges c into b and then splits a between a and c. The move for
(b, a, c) undoes it. With a = b, it deals the tokens of b and c out afresh. The ratio is

    p(new) q(old division of b and c) rho'(a, c) / (p(old) q(new division of a and c) rho(b, c)),

and holds for any proposals: `custom_steps.fast.allocation` has q, and rho, the choice of a pair.
Where each topic learns its own alpha, that is merged and split too, or it would hold the topics to
their present sizes.
"""

import numpy as np

from custom_steps.fast.allocation import allocate, choose_pair, gather, pair_probabilities
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from custom_steps.joint import log_topics
from custom_steps.state import TINY, Array, Counts, Priors, Tokens, count_token, topic_totals
from custom_steps.term import log_terms


@kernel
def update(
    tokens: Tokens, counts: Counts, priors: Priors, alpha_prior: Array, attempts: int, stream: Array
) -> tuple[int, Array]:
    """Make this many attempts. Returns how many were accepted, and the table of alpha.

    ``alpha_prior`` has the shapes and the rates of alpha's Gamma priors, or no rows to hold alpha.
    """
    alpha, beta, B = priors.alpha, priors.beta, topic_totals(counts.s, priors.beta)
    rho, accepted = pair_probabilities(counts), 0
    for _ in range(attempts):
        b, c = choose_pair(rho, random(stream))
        a = (c + 1 + int(random(stream) * (len(B) - 1))) % len(B)
        topics = np.array([c, b, a])[: 2 + (a != b)]
        new_alpha, log_ratio = alpha, -np.log(rho[b, c])
        if len(alpha_prior):
            new_alpha = alpha.copy()
            log_ratio += move_alpha(new_alpha[0], alpha_prior, a, b, c, random(stream))

        merging, old = gather(tokens, counts, b, c, stream)
        splitting, new = (merging, old.copy()) if a == b else gather(tokens, counts, a, a, stream)
        log_ratio += allocate(merging, old, True, b, c, alpha, beta, B, len(counts.s), stream)
        log_ratio -= allocate(
            splitting, new, False, a, c, new_alpha, beta, B, len(counts.s), stream
        )
        log_ratio -= log_topics(counts, alpha, beta, B, topics) + log_terms(priors.term, counts)
        _relabel(counts, merging, np.full_like(old, b))
        _relabel(counts, splitting, new)
        log_ratio += log_topics(counts, new_alpha, beta, B, topics) + log_terms(priors.term, counts)

        threshold = np.log(random(stream))
        if threshold < log_ratio:  # rho' is under 1, so it is found only if it matters
            new_rho = pair_probabilities(counts)
            if threshold < log_ratio + np.log(new_rho[a, c]):
                alpha, rho, accepted = new_alpha, new_rho, accepted + 1
                continue
        _relabel(counts, splitting, np.full_like(new, a))
        _relabel(counts, merging, old)
    return accepted, alpha


@kernel(allocates=False)
def move_alpha(alpha: Array, prior: Array, a: int, b: int, c: int, share: float) -> float:
    """Add alpha_c to alpha_b, then give c this share of alpha_a, in place.

    Returns the log of the priors' ratio times the Jacobian.
    """
    log_ratio = -_log_prior(alpha, prior) - np.log(alpha[b] + alpha[c])
    least = min(alpha[b], alpha[c])
    alpha[b] += alpha[c]
    whole = alpha[a]
    alpha[a], alpha[c] = whole * (1 - share), whole * share
    if min(least, alpha[a], alpha[c]) < 2 * TINY:  # TINY stands for all smaller values, too
        return -np.inf
    return log_ratio + _log_prior(alpha, prior) + np.log(whole)


@kernel(allocates=False)
def _log_prior(alpha: Array, prior: Array) -> float:
    total = 0.0
    for k in range(len(alpha)):
        total += (prior[0, k] - 1) * np.log(alpha[k]) - prior[1, k] * alpha[k]
    return total


@kernel(allocates=False)
def _relabel(counts: Counts, pool: Array, labels: Array) -> None:
    for t in range(len(pool)):
        i, j, d = pool[t]
        if counts.z[i] != labels[t]:
            count_token(counts, d, j, counts.z[i], -1)
            count_token(counts, d, j, labels[t], 1)
            counts.z[i] = labels[t]
