"""Topic proportions of documents that a fit has not seen."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vslda_ppl.corpus import Corpus, as_corpus
from vslda_ppl.evaluation.inference import Seed, document_sums, proportions
from vslda_ppl.evaluation.priors import document_prior
from vslda_ppl.results import Tables
from vslda_ppl.results.matching import pool


def new_documents(documents: Any, like: Corpus | None = None) -> Corpus:
    """Return new documents as a corpus, with texts split as those of `like` were."""
    if sparse.issparse(documents) or (isinstance(documents, np.ndarray) and documents.ndim == 2):
        raise ValueError(
            "A bare matrix does not say which word each column counts. "
            "Pass vs.Corpus.from_counts(matrix, vocabulary); the columns may be in any order."
        )
    if isinstance(documents, pd.DataFrame) and _holds_counts(documents):
        documents = Corpus.from_counts(documents, documents.columns, documents.index)
    return as_corpus(documents, like=like)


def _holds_counts(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > 0 and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))


def transform(
    fit: Tables,
    corpus: Any,
    *,
    model: Any = None,
    details: bool = False,
    particles: int = 16,
    sweeps: int = 5,
    random_seed: Seed = 0,
) -> pd.DataFrame:
    """Infer the topic proportions of new documents, under ``fit.topics`` and their alpha.

    Background words and unknown words are passed over. A document with nothing else gets the
    prior mean. A document's result does not depend on the documents given with it.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus, texts, token lists or DataFrame
        Words are matched by name. A data frame of numbers is read as counts, a column a word.
        If the fit has `prevalence`, the metadata must hold the formula's columns.
    model : pymc.Model, optional
        For a model of your own in which alpha differs by document: the same on the new documents.
    details : bool
        Put four columns before the topics: ``n_tokens``, of which ``n_unknown`` are outside the
        fit's vocabulary and ``n_informative`` are informative, and the flag
        ``no_informative_word``. Without them, flagged documents raise a warning.
    particles : int
        Samplers a document, rounded up to a multiple of 8.
    sweeps : int
        Gibbs sweeps to average, after the particles have read the document.
    random_seed : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        Like ``fit.documents``: posterior means, one row a document, in input order.
    """
    documents = new_documents(corpus, fit.corpus)
    known, unknown = documents.align(fit.corpus.vocabulary)
    alpha = document_prior("alpha", fit, documents, model)
    theta = proportions(
        known.words,
        known.offsets,
        fit.topics.to_numpy(),
        pool(alpha.swapaxes(1, -1), fit.found.to_numpy()).T,
        particles=particles,
        sweeps=sweeps,
        random_seed=random_seed,
    )
    table = pd.DataFrame(theta, known.ids.rename("id"), fit.topics.index, copy=False)
    informative = document_sums(fit.informative.to_numpy()[known.words], known.offsets)
    flagged = informative == 0
    if details:
        columns = {
            "n_tokens": known.lengths + unknown,
            "n_unknown": unknown,
            "n_informative": informative,
            "no_informative_word": flagged,
        }
        return pd.concat([pd.DataFrame(columns, table.index), table], axis=1)
    if flagged.any():
        warnings.warn(
            f"{flagged.sum():,} of {flagged.size:,} documents have no known informative word, and "
            "get the prior mean. transform(..., details=True) flags them and counts unknown words.",
            stacklevel=3,
        )
    return table
