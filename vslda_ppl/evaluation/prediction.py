"""The response of new documents, from their words."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from vslda_ppl.covariates import response_values
from vslda_ppl.evaluation.documents import new_documents
from vslda_ppl.evaluation.inference import Seed, count_draws
from vslda_ppl.evaluation.priors import document_prior
from vslda_ppl.results import Tables

_CELLS_A_BATCH = 2**22  # of documents x topics x particles


def predict(fit: Tables, corpus: Any, *, particles: int = 32, random_seed: Seed = 0) -> pd.Series:
    """Predict the response of new documents, for a fit with `response`.

    In each chain, particles label a document's tokens under that chain's topics, and each particle
    is paired with a draw of the effects. The prediction is the mean over particles and chains.
    The documents' own responses, if they have any, are not read.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus, texts, token lists or DataFrame
        As for `transform`.
    particles : int
        Rounded up to a multiple of 8.
    random_seed : int, Generator or None

    Returns
    -------
    pandas.Series
        The response's mean, or with two classes, the probability of the one that sorts last.
    """
    if (name := (fit.settings["model"] or {}).get("response")) is None:
        raise ValueError("This fit has no response to predict. Fit with response= (--response).")
    _, classes = response_values(fit.corpus, name)
    documents, rng = new_documents(corpus, fit.corpus), np.random.default_rng(random_seed)
    known, _ = documents.align(fit.corpus.vocabulary)
    alphas = document_prior("alpha", fit, documents)
    posterior, total = fit.idata["posterior"], np.zeros(len(known))
    size = max(_CELLS_A_BATCH // (fit.n_topics * max(particles, 1)), 1)
    for chain, alpha in enumerate(alphas):
        informative = posterior["s"].to_numpy()[chain].mean(axis=0) >= 0.5
        topics = fit.idata["estimates"]["phi"].to_numpy()[chain] * informative
        effects, seed = posterior["response_effect"].to_numpy()[chain], int(rng.integers(2**63))
        for start in range(0, len(known), size):
            batch = known.take(rows := slice(start, start + size))
            own = alpha[rows] if alpha.ndim == 2 else alpha
            counts = count_draws(batch.words, batch.offsets, topics, own, particles, seed)
            counts += ~counts.any(axis=1, keepdims=True)  # as `topic_proportions` does
            paired = effects[np.linspace(0, len(effects) - 1, counts.shape[2]).astype(int)]
            linear = np.einsum("dkp,pk->dp", counts, paired) / counts.sum(axis=1)
            total[rows] += (expit(linear) if classes else linear).mean(axis=1)
    return pd.Series(total / len(alphas), known.ids.rename("id"), name=name)
