"""Sequential allocation: dividing a pool of tokens between two topics, with an importance weight.

Documents come in random order, and each token chooses by equation 5 given those before it, with
two corrections for the tokens still to come. Neither looks at the present labels.

- A forecast gives both topics a few pseudo-counts of the pool's words. Without it, the topic of the
  first document explains the pool far better than the empty one, and takes everything.
- A token looks ahead to the rest of its document, which it will draw into its own topic.
"""

from typing import NamedTuple

import numpy as np

from custom_steps.jit import kernel
from custom_steps.kernels.joint import multiply
from custom_steps.state import Array, Counts, Tokens, row, shuffle

TOKEN, WORD, DOC = range(3)  # the columns of a pool
TRUST = 0.025  # the pseudo-counts in each topic, for each token still to come
HORIZON = 32  # the most tokens of a document that look ahead together


class Split(NamedTuple):
    """The two topics, and the priors under which a pool is divided between them."""

    a: int  # holds the whole pool when the two are merged
    c: int
    alpha: Array
    beta: Array
    B: Array
    pools_alpha: bool  # whether the merged topic has alpha_a + alpha_c, or alpha_a alone


@kernel
def gather(tokens: Tokens, counts: Counts, a: int, b: int, rng: np.random.Generator) -> Array:
    """The pool of topics a and b, in a random order that ignores which is which."""
    docs = np.arange(len(counts.n_d))
    shuffle(docs, rng)
    first, placed, size = np.empty_like(docs), np.zeros_like(docs), 0
    for d in docs:
        first[d] = size
        size += counts.n_dk[d, a] + (counts.n_dk[d, b] if b != a else 0)

    pool = np.empty((size, 3), np.uint32)
    found = np.empty(size + 1, np.uint32)
    for j in range(len(counts.s)):
        if counts.n_kj[j, a] or counts.n_kj[j, b]:
            n_found = 0
            for i in range(tokens.start[j], tokens.start[j + 1]):
                found[np.uint64(n_found)] = i
                n_found += (counts.z[np.uint64(i)] == a) | (counts.z[np.uint64(i)] == b)
            for i in found[:n_found]:
                # Shuffle within the document as its tokens arrive.
                d = tokens.doc[i]
                end, place = first[d] + placed[d], first[d] + int(rng.random() * (placed[d] + 1))
                pool[end, TOKEN], pool[end, WORD] = pool[place, TOKEN], pool[place, WORD]
                pool[place, TOKEN], pool[place, WORD], pool[end, DOC] = i, j, d
                placed[d] += 1
    return pool


@kernel(inline="always")
def _look_ahead(guess: Array, n: int, document_a: float, document_c: float, ahead: Array) -> None:
    """[t, m]: the chance of a run's words from t on, if m of the tokens before t went to c.

    ``guess[t]`` has word t's chance in each topic. Only ratios within a row matter.
    """
    for m in range(n + 1):
        ahead[n, m] = 1.0
    for t in range(n - 1, 0, -1):
        scale = 1 / ((guess[t, 0] + guess[t, 1]) * (document_a + document_c + t))
        word_a, word_c = guess[t, 0] * scale, guess[t, 1] * scale
        for m in range(t + 1):
            ahead[t, m] = (document_a + (t - m)) * word_a * ahead[t + 1, m]
            ahead[t, m] += (document_c + m) * word_c * ahead[t + 1, m + 1]


@kernel
def allocate(
    pool: Array, labels: Array, replay: bool, split: Split, n_words: int, rng: np.random.Generator
) -> float:
    """Divide the pool into ``labels``, or replay those that are there.

    Returns the log of the weight, joint(split) / (joint(merged) q(split)).
    """
    a, c, alpha, beta, B, pools_alpha = split
    n_j = np.zeros((n_words, 3), np.int32)  # in a, in c, and in the whole pool
    for t in range(len(pool)):
        n_j[pool[t, WORD], 2] += 1
    guess, ahead = np.empty((HORIZON, 2)), np.empty((HORIZON + 1, HORIZON + 1))
    n_a = n_c = n_da = n_dc = first = 0
    log_part, product = 0.0, 1.0
    while first < len(pool):
        d, n, m = pool[first, DOC], 0, 0
        if first and d != pool[first - 1, DOC]:
            n_da = n_dc = 0
        alpha_a, alpha_c = alpha[row(alpha, d), a], alpha[row(alpha, d), c]
        forecast = TRUST * (len(pool) - first)
        scale_a, scale_c = 1 / (n_a + B[a] + forecast), 1 / (n_c + B[c] + forecast)
        while n < HORIZON and first + n < len(pool) and pool[first + n, DOC] == d:
            j = pool[first + n, WORD]
            pseudo = forecast / len(pool) * n_j[j, 2]
            guess[n, 0] = (n_j[j, 0] + beta[row(beta, j), a] + pseudo) * scale_a
            guess[n, 1] = (n_j[j, 1] + beta[row(beta, j), c] + pseudo) * scale_c
            n += 1
        _look_ahead(guess, n, n_da + alpha_a, n_dc + alpha_c, ahead)

        for t in range(n):
            j, document_a, document_c = pool[first + t, WORD], n_da + alpha_a, n_dc + alpha_c
            q_a, q_c = guess[t, 0] * ahead[t + 1, m], guess[t, 1] * ahead[t + 1, m + 1]
            total = document_a * q_a + document_c * q_c
            to_c = labels[first + t] == c if replay else rng.random() * total < document_c * q_c
            k, n_k, q = (c, n_c, q_c) if to_c else (a, n_a, q_a)

            # Equation 5 over q, in which the document's factor cancels; and equation 5 if merged.
            divided = (n_j[j, np.uint8(to_c)] + beta[row(beta, j), k]) * total / ((n_k + B[k]) * q)
            merged = (n_j[j, 0] + n_j[j, 1] + beta[row(beta, j), a]) / (n_a + n_c + B[a])
            merged *= document_a + (document_c if pools_alpha else n_dc)
            log_part, product = multiply(log_part, product, divided / merged)

            labels[first + t] = k
            n_j[j, np.uint8(to_c)] += 1
            n_a, n_da, n_c, n_dc = n_a + 1 - to_c, n_da + 1 - to_c, n_c + to_c, n_dc + to_c
            m += to_c
        first += n
    return log_part + np.log(product)
