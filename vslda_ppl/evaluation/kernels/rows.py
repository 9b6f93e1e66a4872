"""Topics rearranged for the particles: one float32 row a word."""

import numpy as np

from custom_steps.jit import kernel


@kernel(fastmath=True)
def fill_rows(
    word_ids: np.ndarray, phi: np.ndarray, tau: float, scale: np.ndarray, rows: np.ndarray
) -> int:
    """Write a row for each word that has mass in some topic, and return their number.

    ``phi`` is words x topics, and ``scale`` comes in as (1 - tau) * psi. A row is
    tau * phi + (1 - tau) * psi divided by the word's new ``scale``, its mean over the topics, so
    that no word is too rare for float32. These words move to the front of ``word_ids``.
    """
    n_rows, n_topics = 0, phi.shape[1]
    column = np.empty(n_topics)  # since phi is seldom contiguous by word
    for word in word_ids:
        mass, floor = 0.0, scale[word]
        for k in range(n_topics):
            column[k] = phi[word, k]
            mass += column[k]
        if tau * mass > 1e-300:
            scale[word] += tau * mass / n_topics
            slope, floor = tau / scale[word], floor / scale[word]
            for k in range(n_topics):
                rows[n_rows, k] = slope * column[k] + floor
            word_ids[n_rows] = word
            n_rows += 1
    return n_rows
