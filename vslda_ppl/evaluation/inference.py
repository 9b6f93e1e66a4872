"""Likelihoods and topic proportions of new documents under fixed topics, on plain arrays."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from custom_steps.fast.lanes import table
from vslda_ppl.evaluation.kernels.particles import infer
from vslda_ppl.evaluation.kernels.rows import fill_rows
from vslda_ppl.evaluation.kernels.swarm import PADDING, Particles

Method = Literal["weighted", "left-to-right"]
Seed = int | np.random.Generator | None

MAX_TOKENS = 2**24  # of one document: its float32 counts are exact up to here
MAX_TOPICS = 2**16
_LEAST_ALPHA = 1e-20  # keeps float32 sums above 0
_GROWTH = 1.25  # the weighted filter sweeps whenever the tokens read have grown by this factor
_TOKENS_A_CALL = 200_000  # Ctrl-C is heard between calls


def log_likelihoods(
    words: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    alpha: ArrayLike,
    *,
    background: np.ndarray | None = None,
    tau: ArrayLike = 1.0,
    method: Method = "weighted",
    particles: int = 64,
    resample: bool = False,
    random_seed: Seed = 0,
) -> np.ndarray:
    """Estimate each document's log-likelihood, with its topic proportions integrated out.

    A token has probability ``tau * theta @ topics + (1 - tau) * background``. As theta sums to 1,
    that is LDA with the topics ``tau * topics + (1 - tau) * background``. A word that no topic
    holds says nothing of theta, and is scored in closed form.

    Parameters
    ----------
    words, offsets : ndarray
        Document d is ``words[offsets[d]:offsets[d + 1]]``.
    topics : ndarray of shape (K, V)
    alpha : float or ndarray of shape (K,) or (D, K)
    background : ndarray of shape (V,), optional
    tau : float or ndarray of shape (D,)
    method, particles, resample, random_seed
        As for `vslda_ppl.heldout`.

    Returns
    -------
    ndarray of shape (D,)
        Minus infinity for a document with a word of probability 0.
    """
    if method not in ("weighted", "left-to-right"):
        raise ValueError(f"method must be 'weighted' or 'left-to-right', not {method!r}.")
    weighted = method == "weighted"
    if weighted and resample:
        raise ValueError("resample=True is a setting of method='left-to-right'; pass that too.")
    growth = _GROWTH if weighted else 1.0 if resample else np.inf

    alpha, tau = _checked_alpha(alpha, len(offsets) - 1, len(topics)), np.asarray(tau, np.float64)
    if background is not None and background.shape != topics.shape[1:]:
        raise ValueError(
            f"The background must have an entry for each of {topics.shape[1]:,} words."
        )
    seed = _seed(random_seed)

    def score(words: np.ndarray, offsets: np.ndarray, model: _Model) -> np.ndarray:
        with np.errstate(divide="ignore"):
            closed_form = document_sums(np.log(model.scale)[words], offsets)
        return closed_form + _run(words, offsets, model, weighted, growth, particles, 0, seed)[0]

    if tau.ndim == 0:
        return score(words, offsets, _prepare(words, topics, alpha, float(tau), background))
    scores = np.zeros(len(offsets) - 1)
    if tau.shape != scores.shape:
        raise ValueError(f"tau must be one number, or one for each of {scores.size:,} documents.")
    for d in np.flatnonzero(np.diff(offsets)):  # each has topics of its own, on its own words
        used, own = np.unique(words[offsets[d] : offsets[d + 1]], return_inverse=True)
        psi = None if background is None else background[used]
        model = _prepare(own, topics[:, used], alpha[d % len(alpha), None], tau[d], psi)
        scores[d] = score(own, np.array([0, own.size]), model)[0]
    return scores


def proportions(
    words: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    alpha: ArrayLike,
    *,
    particles: int = 16,
    sweeps: int = 5,
    random_seed: Seed = 0,
) -> np.ndarray:
    """Posterior mean of each document's topic proportions, as a (D, K) array.

    Words that no topic holds are passed over. The arguments are those of `log_likelihoods`
    and `vslda_ppl.transform`.
    """
    _check_count("sweeps", sweeps)
    alpha = _checked_alpha(alpha, len(offsets) - 1, len(topics))
    model = _prepare(words, topics, alpha)
    counts = _run(words, offsets, model, True, _GROWTH, particles, sweeps, _seed(random_seed))[1]
    theta = counts[:, : len(topics)] + alpha
    theta /= theta.sum(axis=1, keepdims=True)
    return theta


def count_draws(
    words: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    alpha: ArrayLike,
    particles: int,
    random_seed: Seed,
) -> np.ndarray:
    """Posterior draws of each document's tokens in each topic: (D, K, particles)."""
    model = _prepare(words, topics, _checked_alpha(alpha, len(offsets) - 1, len(topics)))
    draws = _run(words, offsets, model, True, _GROWTH, particles, 0, _seed(random_seed), True)[2]
    return draws[:, : len(topics)]


def document_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Sum a value of each token over each document; 0 for an empty document."""
    sums = np.zeros(len(offsets) - 1, np.result_type(values, np.int64))
    filled = np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=sums.dtype)
    return sums


class _Model(NamedTuple):
    """Word ``word_ids[i]`` has probability ``rows[i, k]`` times its ``scale`` under topic k."""

    word_ids: np.ndarray  # the words that occur and have mass in some topic
    rows: np.ndarray  # float32, each with a mean of 1, and padded with zeros
    scale: np.ndarray  # (V,): for the other words, their whole probability
    alpha: np.ndarray  # float32, padded alike: one row, or one a document


def _prepare(
    words: np.ndarray,
    topics: np.ndarray,
    alpha: np.ndarray,
    tau: float = 1.0,
    background: np.ndarray | None = None,
) -> _Model:
    n_topics, n_words = topics.shape
    if n_topics > MAX_TOPICS:
        raise ValueError(f"The limit is {MAX_TOPICS:,} topics, and here are {n_topics:,}.")
    occurs = np.zeros(n_words, bool)
    occurs[words] = True
    word_ids = np.flatnonzero(occurs)
    scale = np.zeros(n_words) if background is None else (1 - tau) * background.astype(np.float64)
    padded = -(-n_topics // PADDING) * PADDING
    rows = table(len(word_ids), padded, np.float32)
    n_rows = fill_rows(word_ids, topics.T, float(tau), scale, rows)
    if not rows.min(initial=0) >= 0:
        raise ValueError("Probabilities must be finite and not negative, and tau from 0 to 1.")
    prior = np.zeros((len(alpha), padded), np.float32)
    prior[:, :n_topics] = alpha
    return _Model(word_ids[:n_rows], rows[:n_rows], scale, prior.clip(_LEAST_ALPHA))


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def _seed(random_seed: Seed) -> np.uint64:
    return np.random.default_rng(random_seed).integers(2**64, dtype=np.uint64)


def _checked_alpha(alpha: ArrayLike, n_documents: int, n_topics: int) -> np.ndarray:
    """alpha with one row, or one a document."""
    alpha = np.asarray(alpha, np.float64)
    if alpha.shape not in ((), (n_topics,), (n_documents, n_topics)):
        raise ValueError(
            f"alpha must be one number, one for each of the {n_topics} topics, or a row of them "
            f"for each of the {n_documents:,} documents; it has shape {alpha.shape}."
        )
    if not np.all((alpha > 0) & (alpha < 1e20)):
        raise ValueError("Every alpha must be above 0 and below 1e20.")
    return np.atleast_2d(alpha)


def _run(
    words: np.ndarray,
    offsets: np.ndarray,
    model: _Model,
    weighted: bool,
    growth: float,
    particles: int,
    sweeps: int,
    seed: np.uint64,
    keep_draws: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each document's log-likelihood under the model's rows, and its counts' mean and draws."""
    _check_count("particles", particles)
    word_ids, rows, _, alpha = model
    n_documents, n_topics = len(offsets) - 1, alpha.shape[1]
    row_of = np.full(words.max(initial=0) + 1, -1, np.int32)
    row_of[word_ids] = np.arange(len(word_ids))
    tokens = row_of[words]
    lengths = document_sums(tokens >= 0, offsets)
    tokens, offsets = tokens[tokens >= 0], np.append(0, lengths.cumsum())
    longest = lengths.max(initial=0)
    if longest > MAX_TOKENS:
        raise ValueError(
            f"The limit is {MAX_TOKENS:,} informative tokens a document, and one has {longest:,}. "
            "Split the longest documents."
        )
    if weighted:  # so that a text and its counts, in any column order, give the same result
        for start, end in pairwise(offsets.tolist()):
            tokens[start:end].sort()
    swarm = Particles.allocate(particles, n_topics, longest)
    estimate = np.zeros(n_documents)
    counts = np.zeros((n_documents, n_topics if sweeps else 0))
    draws = np.zeros((n_documents, n_topics if keep_draws else 0, swarm.weights.size), np.float32)
    starts = np.flatnonzero(np.diff(offsets[:-1] // _TOKENS_A_CALL, prepend=-1))
    for a, b in pairwise([*starts, n_documents]):
        alphas = alpha[a:b] if len(alpha) > 1 else alpha
        settings = (word_ids, rows, alphas, weighted, growth, int(sweeps), seed)
        infer(swarm, tokens, offsets[a : b + 1], *settings, estimate[a:b], counts[a:b], draws[a:b])
    return estimate, counts, draws
