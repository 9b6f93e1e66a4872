"""Labelling every informative token afresh, in a random order, each given those before it."""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.kernels.gibbs import conditional, draw_directly
from custom_steps.state import (
    Counts,
    Priors,
    Tokens,
    count_token,
    count_word,
    shuffle,
    topic_totals,
)


@kernel
def relabel(
    tokens: Tokens, counts: Counts, priors: Priors, replay: bool, rng: np.random.Generator
) -> float:
    """Draw new labels by equation 5, or replay the present ones. Returns their log probability."""
    order, size = np.empty(counts.n_k.sum(), np.int64), 0
    for j in range(len(counts.s)):
        if counts.s[j]:
            count_word(tokens, counts, j, -1)
            for i in range(tokens.start[j], tokens.start[j + 1]):
                order[size], size = j << 32 | i, size + 1
    shuffle(order, rng)

    B, running, log_q = topic_totals(counts.s, priors.beta), np.empty(len(counts.n_k)), 0.0
    for entry in order:
        j, i = entry >> 32, entry & 0xFFFFFFFF
        d = np.int64(tokens.doc[i])
        n_d = np.int64(counts.n_d[d])
        k = draw_directly(counts, priors, B, d, j, n_d, rng.random(), running)
        if not replay:
            counts.z[i] = k
        log_q += np.log(conditional(counts, priors, B, d, j, counts.z[i], n_d) / running[-1])
        count_token(counts, d, j, counts.z[i], 1)
    return log_q
