"""The default prior on s: a word that is common and short must earn its place in the topics.

    logit P(s_j = 1) = 2 l_j^2 log(1 + f_j) - f_j (0.6 g c_j / l_j^2 + u)

docs/model.md defines each factor, and gives the reason for it.
"""

from typing import Any

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus, as_corpus

COST = 0.6  # nats an occurrence, for a common word of average length in long documents
COMMON = 6e-4  # the share of all (document, word) pairs at which a word counts as half common
SHORT = 50  # the median document length at which the cost is halved
CREDIT = 2.0  # pays for the parameters that a word needs in the topics
ABSENCE = 5.0  # turns the unevenness of function words into nats
FLAT = 0.002  # the chance that two tokens are one word, under which no word counts as very common


def word_costs(corpus: Corpus | Any) -> pd.Series:
    """The default cost of each word: nats an occurrence that it must earn to be informative.

    Rare and long words have a negative cost: they are informative unless the data object.

    Examples
    --------
    >>> build_model(corpus, 20, word_cost=word_costs(corpus) + 0.1)  # doctest: +SKIP
    """
    corpus = as_corpus(corpus)
    costs = np.zeros(corpus.n_words)
    if corpus.n_tokens:
        f, share = corpus.word_counts.clip(1), corpus.document_counts / corpus.document_counts.sum()
        length, common = relative_lengths(corpus), share**2 / (share**2 + COMMON**2)
        median = np.median(corpus.lengths[~corpus.empty])
        costs += COST * median / (median + SHORT) * common / length**2 + absence_gain(corpus)
        costs -= CREDIT * length**2 * np.log1p(f) / f
    return pd.Series(costs, corpus.vocabulary.rename("word"), name="word_cost")


def relative_lengths(corpus: Corpus) -> np.ndarray:
    """l: each word's letters, over their mean in all (document, word) pairs."""
    letters = corpus.vocabulary.str.len().to_numpy().clip(1)
    return letters / np.average(letters, weights=corpus.document_counts)


def absence_gain(corpus: Corpus) -> float:
    """u: what even "the" gains by being absent from some documents, as those in another language.

    It is read from the words that are very common and short, and is near 0 where there are none.
    """
    weight = (corpus.word_counts / corpus.n_tokens) ** 2
    absence = weight @ ((1 - relative_lengths(corpus)) * (1 - evenness(corpus)))
    return max(ABSENCE * float(absence / (weight.sum() + FLAT)), 0.0)


def evenness(corpus: Corpus) -> np.ndarray:
    """The documents that hold each word, over those that would if its tokens fell at random."""
    observed = corpus.document_counts
    lengths, documents = np.unique(corpus.lengths, return_counts=True)
    counts, which = np.unique(corpus.word_counts, return_inverse=True)
    missed = 1 - lengths / max(corpus.n_tokens, 1)
    expected = np.array([(1 - missed**count) @ documents for count in counts])[which]
    return np.divide(observed, expected, out=np.ones(corpus.n_words), where=observed > 0).clip(0, 1)
