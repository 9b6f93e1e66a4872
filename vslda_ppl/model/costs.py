"""The default prior on s, read from how the corpus's words are spread over its documents.

One cost for all words cannot serve every corpus. Set high enough to keep pronouns out, it also
drops topical words; and where some documents hold no prose at all, even "the" earns it, by being
absent from them. docs/model.md gives the formula and the measurements behind it.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from vslda_ppl.corpus import Corpus, as_corpus

COMMONEST = 30  # function words are looked for among this many words,
EVEN = 0.9  # as those of at least this evenness
PROSE_SHARES = (0.05, 0.15)  # their share of the tokens in filtered text, and in prose
LAMBDAS = (0.95, 0.1)  # lambda for filtered text, and for prose
LEAST, MOST = 0.1, 0.55  # the cost of an even word that is rare, and of one that is common
COMMON = 1e-3  # the share of the tokens at which a word counts as half common
STYLES = (0.02, 0.05)  # the commonest words' unevenness where documents have one voice, and many
PATCHINESS_WEIGHT, PATCHINESS_MOST = 4.0, 1.0


def word_costs(corpus: Corpus | Any) -> pd.Series:
    """The default cost of each word: nats an occurrence that it must earn to be informative.

    Examples
    --------
    >>> build_model(corpus, 20, word_cost=2 * word_costs(corpus))  # doctest: +SKIP
    """
    corpus = as_corpus(corpus)
    even = evenness(corpus)
    unevenness = 1 - np.median(even[_commonest(corpus)[: COMMONEST // 2]])
    style = np.interp(unevenness, STYLES, (0, 1))
    # In a small vocabulary every word has a large share, which must not make them all common.
    seen = max(int(np.count_nonzero(corpus.word_counts)), 1)
    half = max(corpus.n_tokens, 1) * max(COMMON, 2 / seen)
    common = 1 - 1 / (1 + (corpus.word_counts / half) ** 2)
    suspect = (1 - style) * common * even**4 + style * np.maximum(common, even**4)
    usual = LEAST * even**4 + (MOST - LEAST) * suspect
    members = function_words(corpus, even)
    surcharge = min(PATCHINESS_WEIGHT * patchiness(corpus, members), PATCHINESS_MOST) * even**2
    costs = prose(corpus, members) * (usual + surcharge)
    return pd.Series(costs, corpus.vocabulary.rename("word"), name="word_cost")


def default_lam(corpus: Corpus) -> float:
    """lambda under a word cost: most words of prose are background, and few of filtered text.

    It decides the words that are too rare for the data to. Learning it could cancel the cost.
    """
    share = prose(corpus, function_words(corpus, evenness(corpus)))
    return float(expit(np.interp(share, (0, 1), logit(LAMBDAS))).round(6))


def function_words(corpus: Corpus, even: np.ndarray) -> np.ndarray:
    """A mask of the words that are both very common and evenly spread."""
    return np.isin(np.arange(corpus.n_words), _commonest(corpus)) & (even >= EVEN)


def prose(corpus: Corpus, members: np.ndarray) -> float:
    """1 for raw text and 0 once stop words are removed, by the function words' share of tokens."""
    share = corpus.word_counts[members].sum() / max(corpus.n_tokens, 1)
    return float(np.interp(share, PROSE_SHARES, (0, 1)))


def _commonest(corpus: Corpus) -> np.ndarray:
    return np.argsort(-corpus.word_counts, kind="stable")[:COMMONEST]


def evenness(corpus: Corpus) -> np.ndarray:
    """The documents that hold each word, over those that would if its tokens fell at random."""
    observed = corpus.document_counts
    lengths, documents = np.unique(corpus.lengths, return_counts=True)
    counts, which = np.unique(corpus.word_counts, return_inverse=True)
    missed = 1 - lengths / max(corpus.n_tokens, 1)
    expected = np.array([(1 - missed**count) @ documents for count in counts])[which]
    return np.divide(observed, expected, out=np.ones(corpus.n_words), where=observed > 0).clip(0, 1)


def patchiness(corpus: Corpus, words: np.ndarray) -> float:
    """Nats a token that this mask of words gains because some documents are short of them.

    It is the log of their share among a member's fellow tokens, over their share of the corpus.
    """
    lengths = corpus.lengths[corpus.lengths > 0]
    starts = np.cumsum(lengths) - lengths
    members = np.add.reduceat(words[corpus.words], starts, dtype=np.int32).astype(float)
    fellows = (members * (members - 1) / np.maximum(lengths - 1, 1)).sum()
    return max(np.log(fellows * corpus.n_tokens / float(members.sum()) ** 2), 0) if fellows else 0.0
