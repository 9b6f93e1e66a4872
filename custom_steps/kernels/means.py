"""Adding one draw's topics and proportions to running sums, under matched labels.

In each function, ``label[k]`` is the draw's label for topic k of the sums.
"""

import numpy as np

from custom_steps.kernels.jit import kernel
from custom_steps.kernels.state import Array, Counts, Priors, row, topic_totals


@kernel(fastmath=True)
def overlap(counts: Counts, phi_sum: Array) -> Array:
    """[l, k]: sum_j sqrt(phi_lj phi_kj), between the draw's topic l and the sums' topic k."""
    n_topics = len(counts.n_k)
    overlaps, root = np.zeros((n_topics, n_topics), np.float32), np.empty(n_topics, np.float32)
    for j in np.flatnonzero(counts.s):
        for k in range(n_topics):
            root[k] = np.sqrt(phi_sum[j, k])
        for label in range(n_topics):
            if counts.n_kj[j, label]:
                weight = np.float32(np.sqrt(counts.n_kj[j, label] / counts.n_k[label]))
                for k in range(n_topics):
                    overlaps[label, k] += weight * root[k]
    return overlaps


@kernel
def add_topics(counts: Counts, priors: Priors, label: Array, phi: Array, square: Array) -> None:
    """Add E[phi_kj] and E[phi_kj^2] given the counts to (V, K) sums."""
    totals = (counts.n_k + topic_totals(counts.s, priors.beta))[label]
    first, second = 1 / totals, 1 / (totals + 1)
    for j in np.flatnonzero(counts.s):
        for k in range(len(label)):
            weight = counts.n_kj[j, label[k]] + priors.beta[row(priors.beta, j), label[k]]
            phi[j, k] += weight * first[k]
            square[j, k] += weight * first[k] * (weight + 1) * second[k]


@kernel
def add_documents(counts: Counts, priors: Priors, label: Array, theta: Array) -> None:
    """Add E[theta_dk] given the counts to (D, K) sums."""
    for d, n in enumerate(counts.n_d):
        share = 1 / (n + priors.alpha_sum[row(priors.alpha_sum, d)])
        for k in range(len(label)):
            alpha = priors.alpha[row(priors.alpha, d), label[k]]
            theta[d, k] += (counts.n_dk[d, label[k]] + alpha) * share
