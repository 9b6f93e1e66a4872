"""The default word cost, read from how the corpus's words are spread over its documents.

One cost for all words cannot serve every corpus. Set high enough to keep pronouns out, it also
drops common topical words; and where some documents hold no prose at all, even "the" earns it, by
being absent from them. docs/model.md gives the formula and the measurements behind it.
"""

from typing import Any

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus, as_corpus

COMMONEST = 30  # function words are looked for among this many words,
EVEN = 0.9  # as those of at least this evenness
PROSE_SHARE = 0.2  # they hold at least this share of the tokens of unfiltered prose
LEAST, MOST = 0.1, 0.5  # the cost of an even word, without and with function words in the corpus
POWER = 4  # how fast the cost falls with evenness
PATCHINESS_WEIGHT, PATCHINESS_MOST = 4.0, 1.0


def word_costs(corpus: Corpus | Any) -> pd.Series:
    """The default cost of each word: nats an occurrence that it must earn to be informative.

    Examples
    --------
    >>> build_model(corpus, 20, word_cost=2 * word_costs(corpus))  # doctest: +SKIP
    """
    corpus = as_corpus(corpus)
    even = evenness(corpus)
    common = np.argsort(-corpus.word_counts, kind="stable")[:COMMONEST]
    function_words = np.isin(np.arange(corpus.n_words), common[even[common] >= EVEN])
    prose = min(corpus.word_counts[function_words].sum() / max(corpus.n_tokens, 1) / PROSE_SHARE, 1)
    surcharge = min(PATCHINESS_WEIGHT * patchiness(corpus, function_words), PATCHINESS_MOST)
    costs = (LEAST + (MOST - LEAST) * prose) * even**POWER + prose * surcharge * even**2
    return pd.Series(costs, corpus.vocabulary.rename("word"), name="word_cost")


def evenness(corpus: Corpus) -> np.ndarray:
    """The documents that hold each word, over those that would if its tokens fell at random."""
    observed = np.bincount(corpus.to_counts().indices, minlength=corpus.n_words)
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
    members = np.add.reduceat(words[corpus.words], starts, dtype=np.int64)
    fellows = (members * (members - 1) / np.maximum(lengths - 1, 1)).sum()
    return max(np.log(fellows * corpus.n_tokens / float(members.sum()) ** 2), 0) if fellows else 0.0
