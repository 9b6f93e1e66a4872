"""Likelihoods and topic proportions of new documents under fixed topics, on plain arrays."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vslda_ppl.evaluation.kernels.particles import infer
from vslda_ppl.evaluation.kernels.rows import fill_rows
from vslda_ppl.evaluation.kernels.swarm import BLOCK, Particles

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
    tau: float = 1.0,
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
    alpha : float or ndarray of shape (K,)
    background : ndarray of shape (V,), optional
    tau : float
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

    model = _prepare(words, topics, alpha, tau, background)
    with np.errstate(divide="ignore"):
        closed_form = document_sums(np.log(model.scale)[words], offsets)
    estimate, _ = _run(words, offsets, model, weighted, growth, particles, 0, random_seed)
    return closed_form + estimate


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
    model = _prepare(words, topics, alpha)
    _, counts = _run(words, offsets, model, True, _GROWTH, particles, sweeps, random_seed)
    theta = counts[:, : len(topics)] + np.asarray(alpha)
    theta /= theta.sum(axis=1, keepdims=True)
    return theta


def document_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Sum a value of each token over each document; 0 for an empty document."""
    sums = np.zeros(len(offsets) - 1, np.result_type(values, np.int64))
    filled = np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=sums.dtype)
    return sums


class _Model(NamedTuple):
    """Word ``word_ids[i]`` has probability ``rows[i, k]`` times its ``scale`` under topic k."""

    word_ids: np.ndarray  # the words that occur and have mass in some topic
    rows: np.ndarray  # float32, each with a mean of 1, and padded to whole blocks
    scale: np.ndarray  # (V,): for the other words, their whole probability
    alpha: np.ndarray  # float32, padded alike


def _prepare(
    words: np.ndarray,
    topics: np.ndarray,
    alpha: ArrayLike,
    tau: float = 1.0,
    background: np.ndarray | None = None,
) -> _Model:
    n_topics, n_words = topics.shape
    if background is not None and background.shape != (n_words,):
        raise ValueError(f"The background must have one entry for each of the {n_words:,} words.")
    if n_topics > MAX_TOPICS:
        raise ValueError(f"The limit is {MAX_TOPICS:,} topics, and here are {n_topics:,}.")
    occurs = np.zeros(n_words, bool)
    occurs[words] = True
    word_ids = np.flatnonzero(occurs)
    scale = np.zeros(n_words) if background is None else (1 - tau) * background.astype(np.float64)
    padded = -(-n_topics // BLOCK) * BLOCK
    rows = np.zeros((len(word_ids), padded), np.float32)
    n_rows = fill_rows(word_ids, topics.T, float(tau), scale, rows)
    if not rows.min(initial=0) >= 0:
        raise ValueError("Probabilities must be finite and not negative, and tau from 0 to 1.")
    prior = np.zeros(padded, np.float32)
    prior[:n_topics] = _checked_alpha(alpha, n_topics)
    return _Model(word_ids[:n_rows], rows[:n_rows], scale, prior.clip(_LEAST_ALPHA))


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def _checked_alpha(alpha: ArrayLike, n_topics: int) -> np.ndarray:
    alpha = np.asarray(alpha, np.float64)
    if alpha.shape not in ((), (n_topics,)):
        raise ValueError(
            f"alpha must be one number, or one for each of the {n_topics} topics; "
            f"it has shape {alpha.shape}."
        )
    if not np.all((alpha > 0) & (alpha < 1e20)):
        raise ValueError("Every alpha must be above 0 and below 1e20.")
    return alpha


def _run(
    words: np.ndarray,
    offsets: np.ndarray,
    model: _Model,
    weighted: bool,
    growth: float,
    particles: int,
    sweeps: int,
    random_seed: Seed,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each document's log-likelihood under the model's rows, and its mean topic counts."""
    _check_count("particles", particles)
    word_ids, rows, _, alpha = model
    n_documents, n_topics = len(offsets) - 1, len(alpha)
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
    seed = np.random.default_rng(random_seed).integers(2**64, dtype=np.uint64)
    settings = (word_ids, rows, alpha, weighted, growth, int(sweeps), seed)
    estimate = np.zeros(n_documents)
    counts = np.zeros((n_documents, n_topics if sweeps else 0))
    starts = np.flatnonzero(np.diff(offsets[:-1] // _TOKENS_A_CALL, prepend=-1))
    for a, b in pairwise([*starts, n_documents]):
        infer(swarm, tokens, offsets[a : b + 1], *settings, estimate[a:b], counts[a:b])
    return estimate, counts
