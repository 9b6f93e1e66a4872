"""The default prior on s: a word that is common and short must earn its place in the topics.

    logit P(s_j = 1) = 2 l_j^2 log(1 + f_j) - f_j (0.6 g c_j h_j / l_j^2 + u)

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
SCALE = 5.0  # of the weights that pick out function words
FLAT = 0.002  # the chance that two tokens are one word, under which no word counts as very common


def word_costs(corpus: Corpus | Any) -> pd.Series:
    """The default cost of each word: nats an occurrence that it must earn to be informative.

    Rare and long words have a negative cost: they are informative unless the data object.

    Examples
    --------
    >>> corpus = vs.paper_corpus(random_seed=0, n_documents=50).corpus
    >>> stricter = vs.build_model(corpus, 10, word_cost=vs.word_costs(corpus) + 0.1)
    """
    corpus = as_corpus(corpus)
    costs = np.zeros(corpus.n_words)
    if corpus.n_tokens:
        f, share = corpus.word_counts.clip(1), corpus.document_counts / corpus.document_counts.sum()
        letters = corpus.vocabulary.str.len().to_numpy().clip(1)
        length = letters / np.average(letters, weights=corpus.document_counts)
        common = share**2 / (share**2 + COMMON**2)
        median = np.median(corpus.lengths[~corpus.empty])
        even = evenness(corpus)
        # Where short words do not stand out, as in codes or filtered text, evenness must decide.
        prose = min(function_word_sum(corpus, length, 1.0), 1.0) ** 2
        suspect = common * (prose + (1 - prose) * even**8)
        absence = function_word_sum(corpus, length, 1 - even)  # u
        costs += COST * median / (median + SHORT) * suspect / length**2 + absence
        costs -= CREDIT * length**2 * np.log1p(f) / f
    return pd.Series(costs, corpus.vocabulary.rename("word"), name="word_cost")


def function_word_sum(corpus: Corpus, length: np.ndarray, values: np.ndarray | float) -> float:
    """The sum of the values under weights w_j that pick out very common, short words; at least 0.

    Of 1 - evenness, it is what even "the" gains by being absent from some documents, such as
    those in another language.
    """
    weight = (corpus.word_counts / corpus.n_tokens) ** 2
    return max(SCALE * float(weight @ ((1 - length) * values) / (weight.sum() + FLAT)), 0.0)


def evenness(corpus: Corpus) -> np.ndarray:
    """The documents that hold each word, over those that would if its tokens fell at random."""
    observed = corpus.document_counts
    lengths, documents = np.unique(corpus.lengths, return_counts=True)
    counts, which = np.unique(corpus.word_counts, return_inverse=True)
    missed = 1 - lengths / max(corpus.n_tokens, 1)
    expected = np.array([(1 - missed**count) @ documents for count in counts])[which]
    return np.divide(observed, expected, out=np.ones(corpus.n_words), where=observed > 0).clip(0, 1)
