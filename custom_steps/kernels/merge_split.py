"""A Metropolis-Hastings move between modes: merge two topics, and split one.

Gibbs sampling cannot leave a state where one topic covers two themes while two others share one.
For topics (a, b, c), this move merges c into b and then splits a between a and c. The move for
(b, a, c) undoes it. With a = b, it deals the tokens of b and c out afresh.

A split is proposed by sequential allocation: documents come in random order, and each token
chooses by equation 5 given those before it. Its weight is joint(split) / (joint(merged) q(split)),
and the acceptance ratio is the new split's weight over the current one's, times the ratio of the
chances of choosing the pairs to merge.
"""

import numpy as np

from custom_steps.kernels.jit import kernel
from custom_steps.kernels.joint import multiply
from custom_steps.kernels.state import (
    Array,
    Counts,
    Priors,
    Tokens,
    count_token,
    row,
    shuffle,
    topic_totals,
)

EASY_LOSS = 20.0  # nats: pairs that merge for less are all about as likely to be chosen


@kernel
def _pool(tokens: Tokens, counts: Counts, a: int, b: int, rng: np.random.Generator) -> Array:
    """The (token, word, document) of topics a and b, in an order that ignores which is which."""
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
                pool[end, 0], pool[end, 1], pool[end, 2] = pool[place, 0], pool[place, 1], d
                pool[place, 0], pool[place, 1] = i, j
                placed[d] += 1
    return pool


@kernel
def _allocate(
    pool: Array,
    labels: Array,
    replay: bool,
    priors: Priors,
    B: Array,
    a: int,
    c: int,
    n_words: int,
    rng: np.random.Generator,
) -> float:
    """Split the pool between a and c into ``labels``, or replay them. Returns the log weight."""
    n_j = np.zeros((n_words, 2), np.int32)
    n_a = n_c = n_da = n_dc = 0
    log_part, product = 0.0, 1.0
    for t in range(len(pool)):
        j, d = pool[t, 1], pool[t, 2]
        if t and d != pool[t - 1, 2]:
            n_da = n_dc = 0
        by_doc, by_word = row(priors.alpha, d), row(priors.beta, j)
        document_a, word_a = n_da + priors.alpha[by_doc, a], n_j[j, 0] + priors.beta[by_word, a]
        document_c, word_c = n_dc + priors.alpha[by_doc, c], n_j[j, 1] + priors.beta[by_word, c]
        weight_a = document_a * word_a / (n_a + B[a])
        weight_c = document_c * word_c / (n_c + B[c])
        merged = (document_a + n_dc) * (word_a + n_j[j, 1]) / (n_a + n_c + B[a])
        log_part, product = multiply(log_part, product, (weight_a + weight_c) / merged)

        to_c = labels[t] == c if replay else rng.random() * (weight_a + weight_c) < weight_c
        labels[t] = c if to_c else a
        n_j[j, np.uint8(to_c)] += 1
        n_a, n_da, n_c, n_dc = n_a + 1 - to_c, n_da + 1 - to_c, n_c + to_c, n_dc + to_c
    return log_part + np.log(product)


@kernel
def _labels(counts: Counts, pool: Array) -> Array:
    labels = np.empty(len(pool), np.uint16)
    for t in range(len(pool)):
        labels[t] = counts.z[pool[t, 0]]
    return labels


@kernel(allocates=False)
def _choose_pair(chance: Array, u: float) -> tuple[int, int]:
    for b in range(len(chance)):
        for c in range(len(chance)):
            u -= chance[b, c]
            if u < 0:
                return b, c
    return 0, 1


@kernel(allocates=False)
def _relabel(counts: Counts, pool: Array, labels: Array) -> None:
    for t in range(len(pool)):
        i, j, d = pool[t, 0], pool[t, 1], pool[t, 2]
        count_token(counts, d, j, counts.z[i], -1)
        counts.z[i] = labels[t]
        count_token(counts, d, j, counts.z[i], 1)


@kernel
def pair_probabilities(counts: Counts) -> Array:
    """The chance of choosing each ordered pair to merge. It favours like topics, and small ones."""
    n_k, n_topics = counts.n_k, len(counts.n_k)
    shared = np.zeros((n_topics, n_topics))
    present, root = np.empty(n_topics, np.int64), np.empty(n_topics)
    for j in range(len(counts.s)):
        size = 0
        for k in range(n_topics * counts.s[j]):
            if counts.n_kj[j, k]:
                present[size], root[size] = k, np.sqrt(counts.n_kj[j, k])
                for other in range(size):
                    shared[k, present[other]] += root[size] * root[other]
                size += 1

    chance = np.zeros_like(shared)
    for b in range(n_topics):
        for c in range(b):
            # The squared Hellinger distance, weighted to be about the nats that a merge loses.
            both = float(n_k[b]) * n_k[c]
            loss = 2 * (both - np.sqrt(both) * shared[b, c]) / (n_k[b] + n_k[c] + 1)
            chance[b, c] = chance[c, b] = 1 / (EASY_LOSS + loss) ** 2
    return chance / chance.sum()


@kernel
def update(
    tokens: Tokens, counts: Counts, priors: Priors, attempts: int, rng: np.random.Generator
) -> int:
    """Make this many attempts, and return how many were accepted."""
    B, n_topics, n_words = topic_totals(counts.s, priors.beta), len(counts.n_k), len(counts.s)
    chance, accepted = pair_probabilities(counts), 0
    for _ in range(attempts):
        b, c = _choose_pair(chance, rng.random())
        a = (c + 1 + int(rng.random() * (n_topics - 1))) % n_topics
        merging = _pool(tokens, counts, b, c, rng)
        splitting = merging if a == b else _pool(tokens, counts, a, a, rng)
        current, proposed = _labels(counts, merging), _labels(counts, splitting)
        log_ratio = _allocate(splitting, proposed, False, priors, B, a, c, n_words, rng)
        log_ratio -= _allocate(merging, current, True, priors, B, b, c, n_words, rng)
        log_ratio -= np.log(chance[b, c])

        # The reverse move's chance of choosing (a, c) is under 1, and is found only if it matters.
        threshold = -rng.standard_exponential()
        if threshold < log_ratio:
            _relabel(counts, merging, np.full_like(current, b))
            _relabel(counts, splitting, proposed)
            reverse = pair_probabilities(counts)
            if threshold < log_ratio + np.log(reverse[a, c]):
                chance, accepted = reverse, accepted + 1
            else:
                _relabel(counts, splitting, np.full_like(proposed, a))
                _relabel(counts, merging, current)
    return accepted
