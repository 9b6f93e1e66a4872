"""Particles that read a document token by token, under fixed topics.

``rows[w, k]`` is proportional to the probability of word w under topic k. A particle is one
labelling of the tokens read so far, and with theta summed out the next token has

    p(z = k, w | labels so far) = rows[w, k] * (alpha_k + n_k) / (A + tokens so far).

The sum over k is the particle's prediction of the token. The product, over tokens, of the
particles' mean prediction estimates the document's likelihood. With weights, this is a fully
adapted particle filter, and unbiased. Without, it is the left-to-right estimator. Either may
refresh its particles by Gibbs sweeps, which leave the posterior of the labels so far invariant.

The weighted filter also looks ahead, or it would miss a rare topic that only later tokens confirm.
It adds to alpha a share of the counts that the unread tokens are expected to bring, and takes them
away again, with the matching weights, as it reads. The last stage has the true alpha, so a poor
guess costs variance and never bias.

Nothing here uses ``fastmath``: its sums differed between a fresh compilation and a cached one.
"""

import numpy as np

from custom_steps.fast.lanes import WIDTH, cumsum, get, pointer
from custom_steps.fast.splitmix import random, shuffle
from custom_steps.jit import kernel
from vslda_ppl.evaluation.kernels.stream import restart
from vslda_ppl.evaluation.kernels.swarm import (
    BLOCK,
    Particles,
    assign,
    dot,
    draw,
    release,
    set_prior,
)

_EM_STEPS = 10
_LOOK_AHEAD = 0.15  # less than 1, because the expected counts are only a guess
_RELEASE_EVERY = 32  # tokens of a sweep; a release costs about as much as a draw


@kernel(allocates=False)
def _sweep(swarm: Particles, words: np.ndarray, rows: np.ndarray) -> None:
    """One Gibbs sweep of every particle over ``words``."""
    for token in range(words.size):
        if token % _RELEASE_EVERY == 0:
            release(swarm)
        for p in range(swarm.drawn.size):
            swarm.counts[swarm.slot[swarm.labels[token, p]], p] -= np.float32(1)
        draw(swarm, rows, words, token)
        assign(swarm, token)


@kernel
def _resample(swarm: Particles, n_read: int) -> None:
    """Systematic resampling, in place: spare copies overwrite the particles that die."""
    size = swarm.weights.size
    copies = np.zeros(size, np.int64)
    parent, reached, offset = 0, swarm.weights[0], random(swarm.stream)
    for p in range(size):
        while reached * size <= p + offset and parent < size - 1:
            parent += 1
            reached += swarm.weights[parent]
        copies[parent] += 1
    parent = 0
    for p in range(size):
        if copies[p] == 0:
            while copies[parent] < 2:
                parent += 1
            copies[parent] -= 1
            for j in range(BLOCK, swarm.end[0]):
                swarm.counts[j, p] = swarm.counts[j, parent]
            for token in range(n_read):
                swarm.labels[token, p] = swarm.labels[token, parent]
        swarm.weights[p] = 1.0 / size


@kernel(allocates=False, forceinline=True)
def _weigh(swarm: Particles, weighted: bool) -> tuple[float, bool]:
    """Average the ``totals`` and, if ``weighted``, multiply the weights by them.

    Also tell whether the effective number of particles has fallen below half.
    """
    weights, totals, mean, squares = swarm.weights, swarm.totals, 0.0, 0.0
    for p in range(weights.size):
        mean += weights[p] * totals[p]
    if not weighted:
        return mean, False
    for p in range(weights.size):
        weights[p] *= totals[p] * (1 / mean)
        squares += weights[p] ** 2
    return mean, squares * weights.size > 2


@kernel
def _change_prior(swarm: Particles, new: np.ndarray, n_read: int) -> float:
    """Reweight the particles for a new alpha, and return the log of the mean factor.

    A particle's factor is the product over k of (new_k + i) / (old_k + i) for i below n_k.
    """
    log_factors, by_count = np.zeros(swarm.weights.size), np.zeros(n_read + 1)
    for j in range(BLOCK, swarm.end[0]):
        known, old_k, new_k = 0, np.float64(swarm.alpha[j]), np.float64(new[swarm.topic[j]])
        for p in range(log_factors.size):
            count = int(swarm.counts[j, p])
            while known < count:
                ratio = (new_k + known) / (old_k + known)
                by_count[known + 1] = by_count[known] + np.log(ratio)
                known += 1
            log_factors[p] += by_count[count]
    set_prior(swarm, new)
    largest = -np.inf
    for p in range(log_factors.size):
        log_factors[p] += np.log(swarm.weights[p])
        largest = max(largest, log_factors[p])
    for p in range(log_factors.size):
        swarm.totals[p] = np.exp(log_factors[p] - largest)
        swarm.weights[p] = 1.0
    mean, uneven = _weigh(swarm, True)
    if uneven:
        _resample(swarm, n_read)
    return largest + np.log(mean)


@kernel(allocates=False)
def _add_expected(
    counts: np.ndarray, words: np.ndarray, rows: np.ndarray, theta: np.ndarray, sign: float
) -> None:
    """Add ``sign`` times the topic counts that ``words`` are expected to have, given theta."""
    first = 0
    for end in range(1, words.size + 1):
        if end == words.size or words[end] != words[first]:  # a run of one word counts at once
            row = pointer(rows, words[first] * theta.size)
            total = get(cumsum(dot(row, pointer(theta, 0), theta.size)), WIDTH - 1)
            scale, first = np.float32(sign * (end - first)) / total, end
            for k in range(theta.size):
                counts[k] += row[k] * theta[k] * scale


@kernel
def _guess(words: np.ndarray, rows: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A rough, unnormalised theta by a few EM steps, and the topic counts expected under it.

    Each count loses about a half, as in variational Bayes, so that unneeded topics die out soon.
    """
    theta, counts = np.empty_like(alpha), np.ones_like(alpha)
    for _ in range(_EM_STEPS):
        for k in range(alpha.size):
            theta[k], counts[k] = alpha[k] + max(counts[k] - 0.5, 0.1 * counts[k]), 0
        _add_expected(counts, words, rows, theta, 1.0)
    return theta, counts


@kernel
def _read(
    swarm: Particles,
    words: np.ndarray,
    rows: np.ndarray,
    alpha: np.ndarray,
    weighted: bool,
    growth: float,
) -> float:
    """Read one document, and return the log of its estimated likelihood.

    The document is read in stages that each begin with a sweep, and multiply the tokens read by
    ``growth``. Above 1, that costs at most growth / (growth - 1) sweeps of the whole document.
    """
    swarm.counts[: swarm.end[0]] = 0
    release(swarm)
    set_prior(swarm, alpha)
    swarm.weights[:] = 1.0 / swarm.weights.size
    theta, to_come = alpha, alpha
    if weighted:
        theta, to_come = _guess(words, rows, alpha)
        shuffle(words, swarm.stream)
    concentration = 0.0
    for k in range(alpha.size):
        concentration += alpha[k]
    log_likelihood, start = 0.0, 0
    while start < words.size:
        end = max(start + 1, int(min(words.size, growth * max(start, 1))))
        if weighted:
            _add_expected(to_come, words[start:end], rows, theta, -1.0)
            prior = alpha.copy()
            for k in range(alpha.size if end < words.size else 0):
                prior[k] += _LOOK_AHEAD * max(to_come[k], 0)
            log_likelihood += _change_prior(swarm, prior, start)
        _sweep(swarm, words[:start], rows)
        for token in range(start, end):
            draw(swarm, rows, words, token)
            mean, uneven = _weigh(swarm, weighted)
            log_likelihood += np.log(mean / (concentration + token))
            if uneven:
                _resample(swarm, token)
                draw(swarm, rows, words, token)  # so that copies part at once
            assign(swarm, token)
        start = end
    return log_likelihood


@kernel
def infer(
    swarm: Particles,
    words: np.ndarray,
    offsets: np.ndarray,
    word_ids: np.ndarray,
    rows: np.ndarray,
    alphas: np.ndarray,
    weighted: bool,
    growth: float,
    sweeps: int,
    seed: np.uint64,
    log_likelihood: np.ndarray,
    topic_counts: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Fill in each document's log-likelihood, and its mean n_k over ``sweeps`` further sweeps.

    ``alphas`` has one row, or one a document. If ``draws`` is not empty, it gets the n_k of equally
    weighted particles, as documents x topics x particles.

    ``words`` index ``rows``, and ``word_ids`` names each row in the whole vocabulary. The weighted
    filter shuffles ``words`` in place: any order is unbiased, and a random one has no change of
    subject halfway for the particles to be caught out by.
    """
    for d in range(offsets.size - 1):
        document, alpha = words[offsets[d] : offsets[d + 1]], alphas[d % len(alphas)]
        restart(swarm.stream, seed, word_ids[document])
        log_likelihood[d] = _read(swarm, document, rows, alpha, weighted, growth)
        for _ in range(sweeps):
            _sweep(swarm, document, rows)
            for j in range(BLOCK, swarm.end[0]):
                mean = 0.0
                for p in range(swarm.weights.size):
                    mean += swarm.weights[p] * swarm.counts[j, p]
                topic_counts[d, swarm.topic[j]] += mean / sweeps
        if draws.size:
            _resample(swarm, document.size)
            _sweep(swarm, document, rows)
            for j in range(BLOCK, swarm.end[0]):
                for p in range(swarm.weights.size):
                    draws[d, swarm.topic[j], p] = swarm.counts[j, p]
