"""A Metropolis-Hastings move between modes: merge two topics, and split one.

Gibbs sampling cannot leave a state where one topic covers two themes while two others share one.
For topics (a, b, c), this move merges c into b and then splits a between a and c. The move for
(b, a, c) undoes it. With a = b, it deals the tokens of b and c out afresh.

The acceptance ratio is the new split's weight over the current one's, times the ratio of the
chances of choosing the pairs to merge. Where each topic learns its own alpha, that is merged and
split too, or it would hold the topics to their present sizes.
"""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.kernels.allocation import DOC, TOKEN, WORD, Split, allocate, gather
from custom_steps.state import (
    TINY,
    Array,
    Counts,
    Priors,
    Tokens,
    count_token,
    topic_totals,
)

EASY_LOSS = 20.0  # nats: pairs that merge for less are all about as likely to be chosen


@kernel
def _labels(counts: Counts, pool: Array) -> Array:
    labels = np.empty(len(pool), np.uint16)
    for t in range(len(pool)):
        labels[t] = counts.z[pool[t, TOKEN]]
    return labels


@kernel(allocates=False)
def _choose_pair(chance: Array, u: float) -> tuple[int, int]:
    for b in range(len(chance)):
        for c in range(len(chance)):
            u -= chance[b, c]
            if u < 0:
                return b, c
    return 0, 1


@kernel(allocates=False)
def _relabel(counts: Counts, pool: Array, labels: Array) -> None:
    for t in range(len(pool)):
        i, j, d = pool[t, TOKEN], pool[t, WORD], pool[t, DOC]
        count_token(counts, d, j, counts.z[i], -1)
        counts.z[i] = labels[t]
        count_token(counts, d, j, counts.z[i], 1)


@kernel
def pair_probabilities(counts: Counts) -> Array:
    """The chance of choosing each ordered pair to merge. It favours like topics, and small ones."""
    n_k, n_topics = counts.n_k, len(counts.n_k)
    shared = np.zeros((n_topics, n_topics))
    present, root = np.empty(n_topics, np.int64), np.empty(n_topics)
    for j in range(len(counts.s)):
        size = 0
        for k in range(n_topics * counts.s[j]):
            if counts.n_kj[j, k]:
                present[size], root[size] = k, np.sqrt(counts.n_kj[j, k])
                for other in range(size):
                    shared[k, present[other]] += root[size] * root[other]
                size += 1

    chance = np.zeros_like(shared)
    for b in range(n_topics):
        for c in range(b):
            # The squared Hellinger distance, weighted to be about the nats that a merge loses.
            both = float(n_k[b]) * n_k[c]
            loss = 2 * (both - np.sqrt(both) * shared[b, c]) / (n_k[b] + n_k[c] + 1)
            chance[b, c] = chance[c, b] = 1 / (EASY_LOSS + loss) ** 2
    return chance / chance.sum()


@kernel(allocates=False)
def _move_alpha(alpha: Array, prior: Array, a: int, b: int, c: int, share: float) -> float:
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


@kernel
def update(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    alpha_prior: Array,
    attempts: int,
    rng: np.random.Generator,
) -> tuple[int, Array]:
    """Make this many attempts. Returns how many were accepted, and the table of alpha.

    ``alpha_prior`` has the shapes and the rates of alpha's Gamma priors, or no rows to hold alpha.
    """
    B, n_topics, n_words = topic_totals(counts.s, priors.beta), len(counts.n_k), len(counts.s)
    alpha, pools_alpha = priors.alpha, len(alpha_prior) > 0
    chance, accepted = pair_probabilities(counts), 0
    for _ in range(attempts):
        b, c = _choose_pair(chance, rng.random())
        step, share = divmod(rng.random() * (n_topics - 1), 1.0)  # both uniform, and independent
        a = (c + 1 + int(step)) % n_topics
        new_alpha, log_ratio = alpha, -np.log(chance[b, c])
        if pools_alpha:
            new_alpha = alpha.copy()
            log_ratio += _move_alpha(new_alpha[0], alpha_prior, a, b, c, share)

        merging = gather(tokens, counts, b, c, rng)
        splitting = merging if a == b else gather(tokens, counts, a, a, rng)
        current, proposed = _labels(counts, merging), _labels(counts, splitting)
        new = Split(a, c, new_alpha, priors.beta, B, pools_alpha)
        old = Split(b, c, alpha, priors.beta, B, pools_alpha)
        log_ratio += allocate(splitting, proposed, False, new, n_words, rng)
        log_ratio -= allocate(merging, current, True, old, n_words, rng)

        # The reverse move's chance of choosing (a, c) is under 1, and is found only if it matters.
        threshold = -rng.standard_exponential()
        if threshold < log_ratio < np.inf:  # a weight that underflows forbids both directions
            _relabel(counts, merging, np.full_like(current, b))
            _relabel(counts, splitting, proposed)
            reverse = pair_probabilities(counts)
            if threshold < log_ratio + np.log(reverse[a, c]):
                alpha, chance, accepted = new_alpha, reverse, accepted + 1
            else:
                _relabel(counts, splitting, np.full_like(proposed, a))
                _relabel(counts, merging, current)
    return accepted, alpha
