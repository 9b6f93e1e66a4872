"""Merge-split's proposals: the choice of a pair, and the division of a pool of tokens between two.

Documents come in random order, and each token chooses by equation 5 given those before it, with
two corrections for the tokens still to come. Neither looks at the present labels.

- A forecast gives both topics a few pseudo-counts of the pool's words. Without it, the topic of the
  first document explains the pool far better than the empty one, and takes everything.
- A token looks ahead to the rest of its document, which it will draw into its own topic.

Where the two topics' alpha is divided too, it follows their tables (see
`custom_steps.moves.hyperparameters`): those so far during the division, and all of them after it.
"""

from math import exp, log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from custom_steps.fast.splitmix import random, shuffle
from custom_steps.jit import kernel
from custom_steps.joint import multiply
from custom_steps.state import Array, Counts, Tokens, list_occupied, row

TOKEN, WORD, DOC = range(3)  # the columns of a pool
TRUST = 0.025  # the pseudo-counts in each topic, for each token still to come
HORIZON = 32  # the most tokens of a document that look ahead together
TABLES = 2.0  # that each topic is credited with before it has a token
EASY_LOSS = 20.0  # nats: pairs that merge for less are all about as likely to be chosen


class Room(NamedTuple):
    """Working memory. Kernels that allocate none compile in a fraction of the time."""

    documents: Array  # (3, D) their order, where each starts in the pool, and its tokens so far
    found: Array  # (N + 1,) one word's tokens
    n_j: Array  # (V, 3) each word's tokens in the two topics, and in the whole pool
    guess: Array  # for `_look_ahead`
    ahead: Array
    tables: Array  # (2,) the expected number in each topic of the last division


def make_room(counts: Counts) -> Room:
    """Room for any pool of this corpus."""
    return Room(
        documents=np.empty((3, len(counts.n_d)), np.int32),
        found=np.empty(len(counts.z) + 1, np.uint32),
        n_j=np.empty((len(counts.s), 3), np.int32),
        guess=np.empty((HORIZON, 2)),
        ahead=np.empty((HORIZON + 1, HORIZON + 1)),
        tables=np.empty(2),
    )


def pair_probabilities(counts: Counts) -> Array:
    """The chance of choosing each ordered pair to merge. It favours like topics, and small ones."""
    n_topics = len(counts.n_k)
    chance = np.empty((n_topics, n_topics))
    weigh_pairs(counts, np.empty(n_topics, np.int64), chance)
    return chance


@kernel(allocates=False)
def weigh_pairs(counts: Counts, present: Array, chance: Array) -> None:
    """Write `pair_probabilities` to ``chance``. ``present`` is room for K topics."""
    n_k, n_kj, total = counts.n_k, counts.n_kj, 0.0
    for b in range(len(n_k)):
        for c in range(b + 1):
            chance[b, c] = 0
    for j in range(len(counts.s)):
        for place in range(list_occupied(n_kj[j], present) if counts.s[j] else 0):
            b = present[place]
            chance[0, b] = root = sqrt(n_kj[j, b])  # the overlaps use only the lower triangle
            for other in range(place):
                chance[b, present[other]] += root * chance[0, present[other]]
    chance[0, 0] = 0

    for b in range(len(n_k)):
        for c in range(b):
            # The squared Hellinger distance, weighted to be about the nats that a merge loses.
            both = float(n_k[b]) * n_k[c]
            loss = 2 * (both - sqrt(both) * chance[b, c]) / (n_k[b] + n_k[c] + 1)
            chance[b, c] = 1 / (EASY_LOSS + loss) ** 2
            total += 2 * chance[b, c]
    for b in range(len(n_k)):
        for c in range(b):
            chance[b, c] = chance[c, b] = chance[b, c] / total


@kernel(inner=True)
def choose_pair(chance: Array, u: float) -> tuple[int, int]:
    """The pair at the uniform u."""
    for b in range(len(chance)):
        for c in range(len(chance)):
            u -= chance[b, c]
            if u < 0:
                return b, c
    return len(chance) - 1, len(chance) - 2  # the chances' sum was rounded down


@kernel(inner=True)
def gather(
    tokens: Tokens, counts: Counts, a: int, b: int, room: Room, pool: Array, stream: Array
) -> int:
    """Pool the tokens of a and b, in a random order that ignores which is which, and count them."""
    docs, first, placed = room.documents[0], room.documents[1], room.documents[2]
    for d in range(len(docs)):
        docs[d], placed[d] = d, 0
    shuffle(docs, stream)
    found, size = room.found, 0
    for place in range(len(docs)):
        d = docs[place]
        first[d] = size
        size += counts.n_dk[d, a] + (counts.n_dk[d, b] if b != a else 0)

    for j in range(len(counts.s)):
        if counts.n_kj[j, a] or counts.n_kj[j, b]:
            n_found = 0
            for i in range(tokens.start[j], tokens.start[j + 1]):
                found[np.uint64(n_found)] = i
                n_found += (counts.z[np.uint64(i)] == a) | (counts.z[np.uint64(i)] == b)
            for t in range(n_found):
                # Shuffle within the document as its tokens arrive.
                d = tokens.doc[found[t]]
                end, place = first[d] + placed[d], first[d] + int(random(stream) * (placed[d] + 1))
                pool[end, TOKEN], pool[end, WORD] = pool[place, TOKEN], pool[place, WORD]
                pool[place, TOKEN], pool[place, WORD], pool[end, DOC] = found[t], j, d
                placed[d] += 1
    return size


@kernel(inner=True)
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


@kernel(allocates=False)
def allocate(
    pool: Array,
    labels: Array,
    replay: bool,
    a: int,
    c: int,
    alpha: Array,
    whole: float,
    beta: Array,
    B: Array,
    room: Room,
    stream: Array,
) -> float:
    """Divide the pool between a and c in ``labels``, or replay those there. Returns their log q.

    ``whole`` is the alpha that the two topics are to share, or 0 if each keeps its own.
    """
    n_j, guess, ahead, tables = room.n_j, room.guess, room.ahead, room.tables
    tables[0] = tables[1] = TABLES
    for j in range(len(n_j)):
        n_j[j, 0] = n_j[j, 1] = n_j[j, 2] = 0
    for t in range(len(pool)):
        n_j[pool[t, WORD], 2] += 1
    n_a = n_c = n_da = n_dc = first = 0
    log_part, product = 0.0, 1.0
    while first < len(pool):
        d, n, m = pool[first, DOC], 0, 0
        if first and d != pool[first - 1, DOC]:
            n_da = n_dc = 0
        alpha_a, alpha_c = alpha[row(alpha, d), a], alpha[row(alpha, d), c]
        if whole:
            each = whole / (tables[0] + tables[1])
            alpha_a, alpha_c = each * tables[0], each * tables[1]
        forecast = TRUST * (len(pool) - first)
        scale_a, scale_c = 1 / (n_a + B[a] + forecast), 1 / (n_c + B[c] + forecast)
        while n < HORIZON and first + n < len(pool) and pool[first + n, DOC] == d:
            j = pool[first + n, WORD]
            pseudo = forecast / len(pool) * n_j[j, 2]
            guess[n, 0] = (n_j[j, 0] + beta[row(beta, j), a] + pseudo) * scale_a
            guess[n, 1] = (n_j[j, 1] + beta[row(beta, j), c] + pseudo) * scale_c
            n += 1
        _look_ahead(guess, np.int64(n), n_da + alpha_a, n_dc + alpha_c, ahead)

        for t in range(n):
            q_a = (n_da + alpha_a) * guess[t, 0] * ahead[t + 1, m]
            q_c = (n_dc + alpha_c) * guess[t, 1] * ahead[t + 1, m + 1]
            to_c = labels[first + t] == c if replay else random(stream) * (q_a + q_c) < q_c
            log_part, product = multiply(log_part, product, (q_c if to_c else q_a) / (q_a + q_c))
            labels[first + t] = c if to_c else a
            n_j[pool[first + t, WORD], np.uint8(to_c)] += 1
            own, seated = (alpha_c, n_dc) if to_c else (alpha_a, n_da)
            tables[np.uint8(to_c)] += own / (own + seated)
            n_a, n_da, n_c, n_dc = n_a + 1 - to_c, n_da + 1 - to_c, n_c + to_c, n_dc + to_c
            m += to_c
        first += n
    return log_part + log(product)


@kernel(inner=True)
def _spread(tables: Array) -> float:
    """The scale of a logistic distribution a little wider than the log odds of Beta(tables)."""
    return 0.6 * sqrt(1 / tables[0] + 1 / tables[1])


@kernel(inner=True)
def draw_share(tables: Array, u: float) -> float:
    """The second topic's share of alpha at the uniform u. Its log odds are logistic."""
    return 1 / (1 + tables[0] / tables[1] * (1 / u - 1) ** _spread(tables))


@kernel(inner=True)
def log_share(tables: Array, first: float, second: float) -> float:
    """The log density with which `draw_share` divides alpha into these two parts."""
    x = abs(log(second * tables[0]) - log(first * tables[1])) / _spread(tables)
    of_log_odds = -x - 2 * log1p(exp(-x)) - log(_spread(tables))
    return of_log_odds + 2 * log(first + second) - log(first) - log(second)
