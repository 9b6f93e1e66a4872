"""The generative process of the paper's section 2, in NumPy."""

import numpy as np
from scipy.special import expit, logit, softmax

NO_WORD = -1
"""Marks a token that fell in a class with no words, where the process is undefined."""


def draw_dirichlet(rng: np.random.Generator, concentration: np.ndarray) -> np.ndarray:
    """Dirichlet draws along the last axis, made in logs so that tiny concentrations work."""
    shape = concentration.shape
    log_uniform = -rng.standard_exponential(shape)
    return softmax(np.log(rng.gamma(concentration + 1)) + log_uniform / concentration, axis=-1)


def draw_selector(
    rng: np.random.Generator, lam: np.ndarray, logit_offset: np.ndarray, forced: np.ndarray
) -> np.ndarray:
    """Step 1."""
    drawn = rng.random(forced.size) < expit(logit(lam) + logit_offset)
    return np.where(forced < 0, drawn, forced)


def draw_labels(
    rng: np.random.Generator, alpha: np.ndarray, tau: np.ndarray, lengths: np.ndarray, n_topics: int
) -> np.ndarray:
    """Step 4 without the words: theta, then each token's topic, or 0 for the background."""
    theta = draw_dirichlet(rng, np.broadcast_to(alpha, (lengths.size, int(n_topics))))
    informative = rng.binomial(lengths, tau)
    counts = np.column_stack([lengths - informative, rng.multinomial(informative, theta)])
    documents, labels = np.nonzero(counts)
    documents, labels = np.repeat([documents, labels], counts[documents, labels], axis=1)
    return labels[np.lexsort((rng.random(labels.size), documents))]


def draw_words(
    rng: np.random.Generator,
    z: np.ndarray,
    s: np.ndarray,
    beta: np.ndarray,
    gamma: np.ndarray,
) -> np.ndarray:
    """Steps 2 and 3, then each token's word from phi or psi."""
    words = np.full(z.size, NO_WORD, dtype=np.int32)
    beta = np.atleast_2d(beta)
    labels, sizes = np.unique(z, return_counts=True)
    tokens = np.split(np.argsort(z, kind="stable"), np.cumsum(sizes)[:-1])
    for label, members in zip(labels.tolist(), tokens, strict=True):
        vocabulary = np.flatnonzero(s == (label > 0))
        if vocabulary.size:
            prior = beta[label - 1 if len(beta) > 1 else 0] if label else gamma
            p = draw_dirichlet(rng, np.broadcast_to(prior, s.shape)[vocabulary])
            words[members] = rng.choice(vocabulary, size=members.size, p=p)
    return words
