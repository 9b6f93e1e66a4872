"""Corpora with a known truth, drawn directly in NumPy for the examples to recover.

They come from the paper's generative process, so they are fitted with `paper_prior=True`. On real
text, leave that out, and the examples use the default prior on words.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import vslda_ppl as vs


@dataclass(frozen=True)
class Planted:
    """A corpus, the other arguments of the example's model, and what the fit should find."""

    corpus: vs.Corpus
    topics: np.ndarray
    arguments: dict[str, Any] = field(default_factory=dict)
    truth: dict[str, Any] = field(default_factory=dict)

    def order(self, fit: vs.Fit) -> np.ndarray:
        """For each planted topic, the position of the fitted topic that is most like it."""
        return (np.sqrt(self.topics) @ np.sqrt(fit.topics.to_numpy()).T).argmax(axis=1)


def separate_topics(n_topics: int, informative: np.ndarray) -> np.ndarray:
    """Topics that share out the informative words in turn, each uniform over its own."""
    topics = np.zeros((n_topics, informative.size))
    words = np.flatnonzero(informative)
    topics[np.arange(words.size) % n_topics, words] = 1
    return topics / topics.sum(axis=1, keepdims=True)


def draw_corpus(
    rng: np.random.Generator,
    alpha: np.ndarray,
    topics: np.ndarray,
    tau: float | np.ndarray = 0.6,
    length: int = 60,
) -> vs.Corpus:
    """One document for each row of alpha. Words in no topic form a uniform background."""
    unused = topics.sum(axis=0) == 0
    theta = np.array([rng.dirichlet(row) for row in alpha])
    tau = np.reshape(tau, (-1, 1))
    counts = rng.multinomial(length, tau * theta @ topics + (1 - tau) * unused / unused.sum())
    return vs.Corpus.from_counts(counts, pd.Index([f"w{j}" for j in range(unused.size)]))
