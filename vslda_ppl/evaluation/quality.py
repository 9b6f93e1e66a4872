"""What the topics and words look like: coherence, exclusivity and the paper's word statistics."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from vslda_ppl.corpus import as_corpus
from vslda_ppl.evaluation.documents import new_documents
from vslda_ppl.results import Tables

_EPSILON = 1e-12  # added to a pair's probability, as gensim does


def topics_of(model: Tables | pd.DataFrame) -> pd.DataFrame:
    """Return a fit's topics, or a topics x words frame of probabilities as it is."""
    topics = model if isinstance(model, pd.DataFrame) else getattr(model, "topics", None)
    if not isinstance(topics, pd.DataFrame):
        raise ValueError("Give a fit, or a data frame of topics x words with the words as columns.")
    sums = topics.to_numpy().sum(axis=1)
    if not (np.all((abs(sums - 1) < 1e-3) | (sums == 0)) and topics.to_numpy().min() >= 0):
        raise ValueError("Each topic must be a row of probabilities. Divide counts by their sum.")
    return topics


def coherence(model: Tables | pd.DataFrame, reference: Any = None, n_words: int = 10) -> pd.Series:
    """Each topic's mean normalised pointwise mutual information (NPMI) over pairs of top words.

    Two words co-occur when they are in the same document. Scores run from -1 (never together)
    through 0 (independent) to 1 (always together). A pair scores 0 when the reference says nothing
    of it: it lacks one of the words, or has both in every document. So does a topic of one word.

    Parameters
    ----------
    model : Fit or DataFrame of topics x words
    reference : Corpus, texts or token lists, optional
        The documents to count in. By default, the fitted corpus.
    n_words : int
        Top words a topic.
    """
    topics = topics_of(model)
    if reference is None:
        if isinstance(model, pd.DataFrame):
            raise ValueError("Topics without a fit need a reference corpus to count words in.")
        reference = model.corpus
    if n_words < 2:
        raise ValueError(f"Coherence needs pairs of words: n_words is {n_words}, and under 2.")
    tops = _top_words(topics.to_numpy(), n_words)
    wanted = np.unique(np.concatenate(tops))
    if wanted.size == 0:
        return pd.Series(0.0, topics.index, name="coherence")
    like = None if isinstance(model, pd.DataFrame) else model.corpus
    known, _ = new_documents(reference, like).align(topics.columns[wanted])
    if (absent := known.vocabulary[known.word_counts == 0]).size:
        warnings.warn(
            f"The reference corpus lacks {absent.size} of the top words, such as {absent[0]!r}; "
            "their pairs score 0.",
            stacklevel=2,
        )
    present = (known.to_counts() > 0).astype(np.float64).tocsc()
    columns = (present[:, np.searchsorted(wanted, top)] for top in tops)
    scores = [_mean_npmi((c.T @ c).toarray() / max(known.n_documents, 1)) for c in columns]
    return pd.Series(scores, topics.index, name="coherence")


def _mean_npmi(together: np.ndarray) -> float:
    """Average over pairs, given the share of documents that hold each two words."""
    i, j = np.triu_indices(len(together), 1)
    joint, apart = together[i, j] + _EPSILON, together[i, i] * together[j, j]
    told = (apart > 0) & (apart < 1)
    return float(np.sum(np.log(joint[told] / apart[told]) / -np.log(joint[told])) / max(i.size, 1))


def exclusivity(model: Tables | pd.DataFrame, n_words: int = 10) -> pd.Series:
    """Each topic's mean share of its top words: ``phi[k, w] / phi[:, w].sum()``.

    It is 1 when no other topic uses them, and 1 / K when all topics use them alike.
    """
    topics = topics_of(model)
    if n_words < 1:
        raise ValueError(f"n_words must be at least 1, not {n_words}.")
    phi = topics.to_numpy()
    totals = phi.sum(axis=0)
    scores = [
        np.sum(row[top] / totals[top]) / max(top.size, 1)
        for row, top in zip(phi, _top_words(phi, n_words), strict=True)
    ]
    return pd.Series(scores, topics.index, name="exclusivity")


def _top_words(phi: np.ndarray, n: int) -> list[np.ndarray]:
    """Each topic's n most probable words, of those that it has; ties go to the earlier word."""
    tops = (pd.Series(row).nlargest(n) for row in phi)
    return [top.index[top > 0].to_numpy() for top in tops]


def word_statistics(corpus: Any) -> pd.DataFrame:
    """The statistics of the paper's Table 2 and Figure 3, one row a word.

    Returns
    -------
    pandas.DataFrame
        ``freq`` (tokens), ``df`` (documents that hold the word), ``rdf`` (their share of all
        documents) and ``ctf_idf`` (``freq / df``; 0 for a word that never occurs).
    """
    corpus = as_corpus(corpus)
    freq = corpus.word_counts
    df = corpus.document_counts
    columns = {
        "freq": freq,
        "df": df,
        "rdf": df / max(corpus.n_documents, 1),
        "ctf_idf": freq / np.maximum(df, 1),
    }
    return pd.DataFrame(columns, corpus.vocabulary.rename("word"))
