"""The models that LDA was first compared with, each scored by a probability of new documents.

Each is fitted to expected counts of topics x words, and smoothed by adding one pseudo-count to all
of them. A pilot fit chooses it, on a tenth of the training documents.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation, non_negative_factorization
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import normalize

from validation.paper.folder import Record
from vslda_ppl.corpus import Corpus
from vslda_ppl.evaluation import log_likelihoods

PSEUDO_COUNTS = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0]
ALPHAS = [0.02, 0.05, 0.15, 0.4]
MIXTURE_PSEUDO_COUNT = 0.1  # while fitting
VARIATIONAL_PRIORS = {"doc_topic_prior": 0.1, "topic_word_prior": 0.3}  # while fitting
PLSI_STEPS = 3  # for each iteration of the other models, as its steps are smaller
_GRID = {"pseudo_count": PSEUDO_COUNTS}
_PLSI: dict[str, Any] = {"beta_loss": "kullback-leibler", "solver": "mu", "tol": 0}


class Scorer(NamedTuple):
    """`score(documents, **setting)` is each one's log-likelihood, for a setting of the grid."""

    score: Callable[..., np.ndarray]
    grid: dict[str, list[float]]


def score_rival(
    model: str, train: Corpus, test: Corpus, k: int, iterations: int, seed: int
) -> Record:
    """Each test document's log-likelihood, and the setting chosen, for each way of scoring."""
    fit = FITS[model]
    pilot, validation = train.split(0.1, random_seed=0)
    pilots = fit(_counts(pilot), k, iterations // 2, seed)
    record: Record = {}
    for name, (score, grid) in fit(_counts(train), k, iterations, seed).items():
        settings = list(ParameterGrid(grid))
        best = settings[np.argmax([pilots[name].score(validation, **s).sum() for s in settings])]
        record[f"{name}/log_likelihood"] = score(test, **best)
        record |= {f"{name}/{key}": value for key, value in best.items()}
    return record


def log_components(counts: sparse.csr_array, weights: np.ndarray, words: np.ndarray) -> np.ndarray:
    """log p(document, component), when a document takes all of its words from one component."""
    with np.errstate(divide="ignore"):
        return counts @ np.log(words).T + np.log(weights / weights.sum())


def _counts(corpus: Corpus) -> sparse.csr_array:
    return corpus.to_counts().astype(np.float64)


def _smooth(expected: np.ndarray, pseudo_count: float) -> np.ndarray:
    return normalize(expected + pseudo_count, "l1")


def _mixture_scorer(weights: np.ndarray, words: Callable[[float], np.ndarray]) -> Scorer:
    def score(test: Corpus, pseudo_count: float) -> np.ndarray:
        return logsumexp(log_components(_counts(test), weights, words(pseudo_count)), axis=1)

    return Scorer(score, _GRID)


def _unigram(counts: sparse.csr_array, *_: int) -> dict[str, Scorer]:
    return {"unigram": _mixture_scorer(np.ones(1), lambda c: _smooth(counts.sum(axis=0)[None], c))}


def _mixture(counts: sparse.csr_array, k: int, iterations: int, seed: int) -> dict[str, Scorer]:
    """EM. It barely moves long documents from where they start, so k-means starts it."""
    tfidf = TfidfTransformer().fit_transform(counts)
    membership = np.eye(k)[KMeans(k, max_iter=iterations, random_state=seed).fit_predict(tfidf)]
    for _ in range(iterations):
        words = _smooth(membership.T @ counts, MIXTURE_PSEUDO_COUNT)
        membership = softmax(log_components(counts, membership.sum(axis=0), words), axis=1)
    expected = membership.T @ counts
    return {"mixture": _mixture_scorer(membership.sum(axis=0), lambda c: _smooth(expected, c))}


def _plsi(counts: sparse.csr_array, k: int, iterations: int, seed: int) -> dict[str, Scorer]:
    """Factorisation under the KL divergence maximises pLSI's likelihood."""
    steps = {"max_iter": PLSI_STEPS * iterations, **_PLSI}
    left, right, _ = non_negative_factorization(
        counts, n_components=k, init="random", random_state=seed, **steps
    )
    expected = left.sum(axis=0)[:, None] * right
    theta = normalize(left * right.sum(axis=1), "l1")
    theta = theta[theta.any(axis=1)]

    def fold_in(test: Corpus, pseudo_count: float) -> np.ndarray:
        """Fit proportions to the very words that are scored. This is no probability."""
        new, topics = _counts(test), _smooth(expected, pseudo_count)
        own, *_ = non_negative_factorization(
            new, H=topics, n_components=k, update_H=False, max_iter=30, **_PLSI
        )
        own[test.empty] = 1
        return new.multiply(np.log(normalize(own, "l1") @ topics)).sum(axis=1)

    mixture = _mixture_scorer(np.ones(len(theta)), lambda c: theta @ _smooth(expected, c))
    return {"plsi": mixture, "fold-in": Scorer(fold_in, _GRID)}


def _variational(counts: sparse.csr_array, k: int, iterations: int, seed: int) -> dict[str, Scorer]:
    model = LatentDirichletAllocation(
        k, max_iter=iterations, max_doc_update_iter=20, random_state=seed, **VARIATIONAL_PRIORS
    )
    expected = (model.fit(counts).components_ - model.topic_word_prior_).clip(0)

    def score(test: Corpus, pseudo_count: float, alpha: float) -> np.ndarray:
        return log_likelihoods(test.words, test.offsets, _smooth(expected, pseudo_count), alpha)

    return {"variational": Scorer(score, {"pseudo_count": PSEUDO_COUNTS[1:8], "alpha": ALPHAS})}


FITS: dict[str, Callable[[sparse.csr_array, int, int, int], dict[str, Scorer]]] = {
    "unigram": _unigram,
    "mixture": _mixture,
    "plsi": _plsi,
    "variational": _variational,
}
