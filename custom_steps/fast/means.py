"""Adding one draw's topics and proportions to running means, under matched labels.

In each function, ``label[k]`` is the draw's label for topic k of the means, and ``share`` is
the draw's weight in them: one over the number of draws.
"""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, list_occupied, row

type Means = tuple[Array, Array]
type Room = tuple[Array, Array, Array]  # the inverse of `label`, a row of topics, two of float32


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


@kernel(allocates=False)
def add_topics(
    counts: Counts, beta: Array, B: Array, label: Array, share: float, means: Means, room: Room
) -> None:
    """Add E[phi_kj] and E[phi_kj^2] given the counts to their (V, K) means.

    Every topic first gets the value for a count of 0, and those that hold the word are put right.
    """
    (phi, square), (place, held, unseen), kept = means, room, np.float32(1 - share)
    for j in range(len(counts.s)):
        prior = beta[row(beta, j)]
        for k in range(len(label) if j < len(beta) else 0):
            b, total = prior[label[k]], counts.n_k[label[k]] + B[label[k]]
            unseen[0, k] = part = share * min(b / total, 1)  # a background word is not in B
            unseen[1, k] = part * min((b + 1) / (total + 1), 1)
        on = np.float32(counts.s[j])
        for k in range(len(label)):
            phi[j, k] = kept * phi[j, k] + on * unseen[0, k]
            square[j, k] = kept * square[j, k] + on * unseen[1, k]
        for t in range(list_occupied(counts.n_kj[j], held) if on else 0):
            n, total = counts.n_kj[j, held[t]], counts.n_k[held[t]] + B[held[t]]
            phi[j, place[held[t]]] += share * n / total
            more = n / total * (n + 2 * prior[held[t]] + 1) / (total + 1)
            square[j, place[held[t]]] += share * more


@kernel(allocates=False)
def add_documents(counts: Counts, priors: Priors, label: Array, share: float, theta: Array) -> None:
    """Add E[theta_dk] given the counts to (D, K) means."""
    for d in range(len(theta)):
        alpha = priors.alpha[row(priors.alpha, d)]
        scale = 1 / (counts.n_d[d] + priors.alpha_sum[row(priors.alpha_sum, d)])
        for k in range(len(label)):
            mean = (counts.n_dk[d, label[k]] + alpha[label[k]]) * scale
            theta[d, k] += share * (mean - theta[d, k])
