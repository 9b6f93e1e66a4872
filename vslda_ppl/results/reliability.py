"""Two reasons to doubt topics that every chain found: an unsettled run, and topics all alike."""

import numpy as np

from vslda_ppl.results.matching import ALIKE, nearest_other

SHORT_RUN = 50
"""With fewer draws a chain than this, no topic is reliable."""
NEAR, CORRELATED = 0.9, 0.4
"""The prior flattens a small topic, which hides that it is a copy. So two topics are copies too if
their similarity is above the first, and the correlation of their square roots above the second."""


def is_drifting(log_joint: np.ndarray) -> bool:
    """Whether the (chain, draw) log joint rises, in most chains, by more than it fluctuates."""
    early, late = np.array_split(log_joint, 2, axis=1)
    rising = late.mean(axis=1) - early.mean(axis=1) > 1.5 * late.std(axis=1)
    return bool(rising.mean() > 0.5)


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
