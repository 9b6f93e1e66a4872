"""Merge-split's proposals: the choice of a pair, and the division of a pool of tokens between two.

Documents come in random order, and each token chooses by equation 5 given those before it, with
two corrections for the tokens still to come. Neither looks at the present labels.

- A forecast gives both topics a few pseudo-counts of the pool's words. Without it, the topic of the
  first document explains the pool far better than the empty one, and takes everything.
- A token looks ahead to the rest of its document, which it will draw into its own topic.
"""

import numpy as np

from custom_steps.fast.splitmix import random, shuffle
from custom_steps.jit import kernel
from custom_steps.joint import multiply
from custom_steps.state import Array, Counts, Tokens, list_occupied, row

TOKEN, WORD, DOC = range(3)  # the columns of a pool
TRUST = 0.025  # the pseudo-counts in each topic, for each token still to come
HORIZON = 32  # the most tokens of a document that look ahead together
EASY_LOSS = 20.0  # nats: pairs that merge for less are all about as likely to be chosen


@kernel
def pair_probabilities(counts: Counts) -> Array:
    """The chance of choosing each ordered pair to merge. It favours like topics, and small ones."""
    n_k, n_topics = counts.n_k, len(counts.n_k)
    shared = np.zeros((n_topics, n_topics))
    present, root = np.empty(n_topics, np.int64), np.empty(n_topics)
    for j in range(len(counts.s)):
        for place in range(list_occupied(counts.n_kj[j], present) if counts.s[j] else 0):
            root[place] = np.sqrt(counts.n_kj[j, present[place]])
            for other in range(place):
                shared[present[place], present[other]] += root[place] * root[other]

    chance = np.zeros_like(shared)
    for b in range(n_topics):
        for c in range(b):
            # The squared Hellinger distance, weighted to be about the nats that a merge loses.
            both = float(n_k[b]) * n_k[c]
            loss = 2 * (both - np.sqrt(both) * shared[b, c]) / (n_k[b] + n_k[c] + 1)
            chance[b, c] = chance[c, b] = 1 / (EASY_LOSS + loss) ** 2
    return chance / chance.sum()


@kernel
def choose_pair(chance: Array, u: float) -> tuple[int, int]:
    """The pair at the uniform u."""
    ends = chance.cumsum()
    return divmod(int(np.count_nonzero(ends <= u * ends[-1])), len(chance))


@kernel
def gather(tokens: Tokens, counts: Counts, a: int, b: int, stream: Array) -> tuple[Array, Array]:
    """The pool of topics a and b, in a random order that ignores which is which, and its labels."""
    docs = np.arange(len(counts.n_d))
    shuffle(docs, stream)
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
                end, place = first[d] + placed[d], first[d] + int(random(stream) * (placed[d] + 1))
                pool[end, TOKEN], pool[end, WORD] = pool[place, TOKEN], pool[place, WORD]
                pool[place, TOKEN], pool[place, WORD], pool[end, DOC] = i, j, d
                placed[d] += 1
    labels = np.empty(size, np.uint16)
    for t in range(size):
        labels[t] = counts.z[pool[t, TOKEN]]
    return pool, labels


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
    pool: Array,
    labels: Array,
    replay: bool,
    a: int,
    c: int,
    alpha: Array,
    beta: Array,
    B: Array,
    n_words: int,
    stream: Array,
) -> float:
    """Divide the pool between a and c in ``labels``, or replay those there. Returns their log q."""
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
            q_a = (n_da + alpha_a) * guess[t, 0] * ahead[t + 1, m]
            q_c = (n_dc + alpha_c) * guess[t, 1] * ahead[t + 1, m + 1]
            to_c = labels[first + t] == c if replay else random(stream) * (q_a + q_c) < q_c
            log_part, product = multiply(log_part, product, (q_c if to_c else q_a) / (q_a + q_c))
            labels[first + t] = c if to_c else a
            n_j[pool[first + t, WORD], np.uint8(to_c)] += 1
            n_a, n_da, n_c, n_dc = n_a + 1 - to_c, n_da + 1 - to_c, n_c + to_c, n_dc + to_c
            m += to_c
        first += n
    return log_part + np.log(product)
