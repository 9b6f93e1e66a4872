"""Collapsed Gibbs sampling of the topic labels z: the paper's step 1."""

import numpy as np

from custom_steps.conditional import draw_label
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, Tokens, count_token, topic_totals
from custom_steps.term import accepts_label, by_document


def sweep(tokens: Tokens, counts: Counts, priors: Priors, sweeps: int, stream: Array) -> None:
    """Redraw the label of every informative token by equation 5, ``sweeps`` times.

    Under a term that depends on z, equation 5 proposes the label and the term may refuse it.
    This serves any priors. The faster sweeps of `custom_steps.sweeping` are tested against it.
    """
    B, terms = topic_totals(counts.s, priors.beta), by_document(priors.term, counts)
    for _ in range(sweeps):
        _sweep(tokens, counts, priors, B, terms, np.empty(len(B)), stream)


@kernel(allocates=False)
def _sweep(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    B: Array,
    terms: Array,
    running: Array,
    stream: Array,
) -> None:
    term = priors.term
    for j in range(len(counts.s)):
        if not counts.s[j]:
            continue
        for i in range(tokens.start[j], tokens.start[j + 1]):
            d, old = np.int64(tokens.doc[i]), counts.z[i]
            count_token(counts, d, j, old, -1)
            new = draw_label(counts, priors, B, d, j, random(stream), running)
            if term.address and new != old:
                new = new if accepts_label(term, counts, terms, d, new, random(stream)) else old
            count_token(counts, d, j, new, 1)
            counts.z[i] = new
