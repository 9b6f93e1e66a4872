"""Adding one draw's topics and proportions to running means, under matched labels.

In each function, ``label[k]`` is the draw's label for topic k of the means, and ``share`` is
the draw's weight in them: one over the number of draws.
"""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, row, topic_totals


@kernel(fastmath=True)
def overlap(counts: Counts, phi: Array) -> Array:
    """[l, k]: sum_j sqrt(phi_lj phi_kj), between the draw's topic l and the means' topic k."""
    n_topics = len(counts.n_k)
    overlaps, root = np.zeros((n_topics, n_topics), np.float32), np.empty(n_topics, np.float32)
    for j in np.flatnonzero(counts.s):
        for k in range(n_topics):
            root[k] = np.sqrt(phi[j, k])
        for label in range(n_topics):
            if counts.n_kj[j, label]:
                weight = np.float32(np.sqrt(counts.n_kj[j, label] / counts.n_k[label]))
                for k in range(n_topics):
                    overlaps[label, k] += weight * root[k]
    return overlaps


@kernel
def add_topics(
    counts: Counts, priors: Priors, label: Array, share: float, phi: Array, square: Array
) -> None:
    """Add E[phi_kj] and E[phi_kj^2] given the counts to (V, K) means."""
    totals = (counts.n_k + topic_totals(counts.s, priors.beta))[label]
    first, second = 1 / totals, 1 / (totals + 1)
    for j in range(len(counts.s)):
        if counts.s[j]:
            for k in range(len(label)):
                weight = counts.n_kj[j, label[k]] + priors.beta[row(priors.beta, j), label[k]]
                phi[j, k] += share * (weight * first[k] - phi[j, k])
                square[j, k] += share * (
                    weight * first[k] * (weight + 1) * second[k] - square[j, k]
                )
        else:
            for k in range(len(label)):
                phi[j, k] -= share * phi[j, k]
                square[j, k] -= share * square[j, k]


@kernel
def add_documents(counts: Counts, priors: Priors, label: Array, share: float, theta: Array) -> None:
    """Add E[theta_dk] given the counts to (D, K) means."""
    for d, n in enumerate(counts.n_d):
        scale = 1 / (n + priors.alpha_sum[row(priors.alpha_sum, d)])
        for k in range(len(label)):
            alpha = priors.alpha[row(priors.alpha, d), label[k]]
            theta[d, k] += share * ((counts.n_dk[d, label[k]] + alpha) * scale - theta[d, k])
