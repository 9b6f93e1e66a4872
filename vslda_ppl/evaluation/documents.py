"""Topic proportions of documents that a fit has not seen."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vslda_ppl.corpus import Corpus, as_corpus
from vslda_ppl.evaluation.inference import Seed, document_sums, proportions
from vslda_ppl.results import Tables


def on_vocabulary(documents: Any, vocabulary: pd.Index) -> tuple[Corpus, np.ndarray]:
    """Return new documents on a model's vocabulary, and each one's count of unknown tokens."""
    if sparse.issparse(documents) or (isinstance(documents, np.ndarray) and documents.ndim == 2):
        raise ValueError(
            "A bare matrix does not say which word each column counts. "
            "Pass vs.Corpus.from_counts(matrix, vocabulary); the columns may be in any order."
        )
    if isinstance(documents, pd.DataFrame) and _holds_counts(documents):
        documents = Corpus.from_counts(documents, documents.columns, documents.index)
    return as_corpus(documents).align(vocabulary)


def _holds_counts(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > 0 and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))


def transform(
    fit: Tables,
    corpus: Any,
    *,
    details: bool = False,
    particles: int = 16,
    sweeps: int = 5,
    random_seed: Seed = 0,
) -> pd.DataFrame:
    """Infer the topic proportions of new documents, under ``fit.topics`` and ``fit.alpha``.

    Background words and unknown words are passed over. A document with nothing else gets the
    prior mean. A document's result does not depend on the documents given with it.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus, texts, token lists or DataFrame
        Words are matched by name. A data frame of numbers is read as counts, a column a word.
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
    known, unknown = on_vocabulary(corpus, fit.topics.columns)
    theta = proportions(
        known.words,
        known.offsets,
        fit.topics.to_numpy(),
        fit.alpha.to_numpy(),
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
