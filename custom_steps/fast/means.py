"""Adding one draw's topics and proportions to running means, under matched labels.

In each function, ``label[k]`` is the draw's label for topic k of the means, and ``share`` is
the draw's weight in them: one over the number of draws.
"""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, list_occupied, row


@kernel(allocates=False, fastmath=True)
def add_overlaps(counts: Counts, phi: Array, overlaps: Array, root: Array, held: Array) -> None:
    """Add sum_j sqrt(phi_lj phi_kj) at [l, k], for the draw's topic l and the means' topic k.

    ``root`` and ``held`` are room for a number a topic.
    """
    for j in range(len(counts.s)):
        if counts.s[j]:
            for k in range(len(root)):
                root[k] = np.sqrt(phi[j, k])
            for place in range(list_occupied(counts.n_kj[j], held)):
                label = held[place]
                weight = np.float32(np.sqrt(counts.n_kj[j, label] / counts.n_k[label]))
                for k in range(len(root)):
                    overlaps[label, k] += weight * root[k]


@kernel(inline="always")
def _weigh(cells: Array, prior: Array, label: Array, weight: Array) -> None:
    for k in range(len(label)):
        weight[k] = cells[label[k]] + prior[label[k]]


@kernel(allocates=False)
def add_topics(
    counts: Counts, beta: Array, label: Array, share: float, phi: Array, square: Array, work: Array
) -> None:
    """Add E[phi_kj] and E[phi_kj^2] given the counts to (V, K) means.

    The rows of ``work`` are 1 / (n_k + B_k) and 1 / (n_k + B_k + 1) in the means' order, and room.
    """
    first, second, weight = work[0], work[1], work[2]
    for j in range(len(counts.s)):
        if counts.s[j]:
            _weigh(counts.n_kj[j], beta[row(beta, j)], label, weight)
        for k in range(len(label)):
            mean = weight[k] * first[k] if counts.s[j] else 0.0
            phi[j, k] += share * (mean - phi[j, k])
            square[j, k] += share * (mean * (weight[k] + 1) * second[k] - square[j, k])


@kernel(allocates=False)
def add_documents(
    n_dk: Array, alpha: Array, totals: Array, label: Array, share: float, theta: Array, room: Array
) -> None:
    """Add E[theta_dk] given the counts to (D, K) means. ``totals`` is n_d + A_d."""
    for d in range(len(totals)):
        _weigh(n_dk[d], alpha[row(alpha, d)], label, room)
        scale = 1 / totals[d]
        for k in range(len(label)):
            theta[d, k] += share * (room[k] * scale - theta[d, k])
