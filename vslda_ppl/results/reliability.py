"""Two reasons to doubt topics that every chain found: a short run, and topics all alike."""

import numpy as np

from vslda_ppl.results.matching import ALIKE, nearest_other

SHORT_RUN = 50
"""With fewer draws a chain than this, no topic is reliable."""
NEAR, CORRELATED = 0.9, 0.4
"""The prior flattens a small topic, which hides that it is a copy. So two topics are copies too if
their similarity is above the first, and the correlation of their square roots above the second."""


def distinct_topics(topics: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Flag the topics that are neither `empty` nor a near copy of another.

    Fitted to noise, topics average out to the same distribution, in every chain. One of them may
    stand apart by taking nearly all tokens, so one distinct topic among several counts as none.
    """
    root = np.sqrt(topics, dtype=np.float32).compress(topics.any(axis=0), axis=1)
    root[empty] = 0
    similarity, centred = root @ root.T, root - root.sum(axis=1)[:, None] / max(root.shape[1], 1)
    covariance = centred @ centred.T
    correlated = covariance > CORRELATED * np.sqrt(np.outer(*[covariance.diagonal()] * 2))
    distinct = ~empty & ~nearest_other(similarity > np.where(correlated, NEAR, ALIKE))
    return distinct & (distinct.sum() >= min(len(topics), 2))
