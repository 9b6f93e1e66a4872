"""Collapsed Gibbs sampling of the topic labels z: the paper's step 1."""

import numpy as np

from custom_steps.conditional import draw_label
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, Tokens, count_token, topic_totals


@kernel
def sweep(tokens: Tokens, counts: Counts, priors: Priors, sweeps: int, stream: Array) -> None:
    """Redraw the label of every informative token by equation 5, ``sweeps`` times.

    This serves any priors. `custom_steps.fast.sweep` does the same for those that float32 holds.
    """
    B = topic_totals(counts.s, priors.beta)
    running = np.empty(len(B))
    for _ in range(sweeps):
        for j in range(len(counts.s)):
            if not counts.s[j]:
                continue
            for i in range(tokens.start[j], tokens.start[j + 1]):
                d, old = np.int64(tokens.doc[i]), counts.z[i]
                count_token(counts, d, j, old, -1)
                new = draw_label(counts, priors, B, d, j, random(stream), running)
                count_token(counts, d, j, new, 1)
                counts.z[i] = new
