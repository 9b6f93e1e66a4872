"""Collapsed Gibbs sampling of the topic labels z: the paper's equation 5,

    p(z_i = k | the rest)  ∝  (n_dk + alpha_dk) (n_kj + beta_kj) / (n_k + B_k),

with token i left out of the counts.

Every token changes n_k, so evaluated naively each draw must wait for the one before. Instead, a
topic is proposed with floor_k <= n_k in the denominator, which seldom has to move, and accepted
with probability (floor_k + B_k) / (n_k + B_k); a rejected token is drawn directly. That is
rejection sampling, so the draw is from equation 5 exactly. Tokens that share no document and no
word then have independent proposals, which the processor overlaps.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from custom_steps.kernels import lanes, splitmix
from custom_steps.kernels.categorical import accumulate, search
from custom_steps.kernels.jit import kernel
from custom_steps.kernels.lanes import WIDTH, pointer
from custom_steps.kernels.state import Array, Counts, Priors, Tokens, row, topic_totals

BATCH = 8  # the most tokens whose topics are proposed together
MARKS = 512  # documents, and words, that agree modulo this power of 2 do not share a batch
MOST_UNROLLED = 8  # vectors in a row, up to which the sweep is compiled for the exact number


class Work(NamedTuple):
    """A sweep's working memory."""

    B: Array  # (K,)
    floor: Array  # (K,)
    scale: Array  # (1, K), padded: 1 / (floor + B)
    running: Array  # (1, K), padded: running sums of the proposal's weights
    queue: Array  # a block's informative tokens, each as word << 32 | token
    batch: Array  # (5, BATCH) the token, word, document, proposed topic and random bits
    stale: Array  # (2 BATCH,) topics whose floor has become too low, or too high
    marks: Array  # (2, MARKS) the last batch that had this document, or word


@kernel(inline="always")
def conditional(
    counts: Counts, priors: Priors, B: Array, d: int, j: int, k: int, own: int
) -> float:
    """Equation 5 for topic k, unnormalised. ``own`` is 1 if the token is counted in topic k."""
    document = counts.n_dk[d, k] - own + priors.alpha[row(priors.alpha, d), k]
    word = counts.n_kj[j, k] - own + priors.beta[row(priors.beta, j), k]
    return document * word / (counts.n_k[k] - own + B[k])


@kernel(allocates=False)
def draw_directly(
    counts: Counts, priors: Priors, B: Array, d: int, j: int, old: int, u: float
) -> int:
    """Invert equation 5 at the uniform u, in double precision."""
    total = 0.0
    for k in range(len(B)):
        total += conditional(counts, priors, B, d, j, k, k == old)
    rest, last = u * total, old
    for k in range(len(B)):
        weight = conditional(counts, priors, B, d, j, k, k == old)
        if rest < weight:
            return k
        rest -= weight
        last = k if weight > 0 else last
    return last


@kernel(inline="always")
def _set_floor(n_k: Array, work: Work, k: int) -> None:
    """Put a floor far enough under n_k to last for a batch, and usually for many."""
    work.floor[k] = max(n_k[k] - BATCH - 4 - (n_k[k] >> 12), 0)
    work.scale[0, k] = 1 / (work.floor[k] + work.B[k])


@kernel(inline="always")
def _propose(counts: Counts, priors: Priors, work: Work, n: int, vectors: int) -> None:
    """Propose a topic for each of the batch's n tokens, from the top 24 of its random bits."""
    width, scale = vectors * WIDTH, pointer(work.scale, 0)
    alpha_step, beta_step = width * (len(priors.alpha) > 1), width * (len(priors.beta) > 1)
    token, word, doc, topic, bits = _columns(work.batch)
    running = pointer(work.running, 0)
    for t in range(n):
        d, j, old = doc[t], word[t], counts.z[np.uint64(token[t])]
        n_doc, alpha = pointer(counts.n_dk, d * width), pointer(priors.alpha32, d * alpha_step)
        n_word, beta = pointer(counts.n_kj, j * width), pointer(priors.beta32, j * beta_step)

        # The token's own topic is weighed apart, with the token left out.
        stay = (np.float32(n_doc[old] - 1) + alpha[old]) * scale[old]
        stay *= np.float32(n_word[old] - 1) + beta[old]
        sums = accumulate(n_doc, alpha, n_word, beta, scale, old, running, vectors)
        u = np.float32(bits[t] >> 40 & 0xFFFFFF) * np.float32(2**-24)
        topic[t], _ = search(sums, running, vectors, len(work.B), stay, old, u)


@kernel(inline="always")
def _accept(
    counts: Counts, priors: Priors, work: Work, n: int, width: int, rng: np.random.Generator
) -> None:
    """Accept or replace each proposal in turn, by the low 32 of its random bits, and count it."""
    n_k, B, floor = counts.n_k, work.B, work.floor
    token, word, doc, topic, bits = _columns(work.batch)
    stale, n_stale = pointer(work.stale, 0), 0
    for t in range(n):
        i, d, j, new = np.uint64(token[t]), doc[t], word[t], np.uint64(topic[t])
        old, u = counts.z[i], bits[t] & 0xFFFFFFFF
        excess = n_k[new] - floor[new]
        doubtful = u * floor[new] < excess << 32  # a quick bound on the test that follows
        own = new == old
        if priors.clipped or (doubtful and u * 2.0**-32 * (n_k[new] - own + B[new]) < excess - own):
            stale[n_stale], n_stale = new, n_stale + 1
            new = np.uint64(draw_directly(counts, priors, B, d, j, old, rng.random()))

        n_doc, n_word = pointer(counts.n_dk, d * width), pointer(counts.n_kj, j * width)
        counts.z[i] = new
        n_doc[old] -= 1
        n_word[old] -= 1
        n_k[old] -= 1
        n_doc[new] += 1
        n_word[new] += 1
        n_k[new] += 1
        if n_k[old] - BATCH < floor[old]:
            stale[n_stale], n_stale = old, n_stale + 1
    # Floors move only between batches, since this batch's proposals were made with them.
    for t in range(n_stale):
        _set_floor(n_k, work, stale[t])


@kernel(inline="always")
def _columns(batch: Array) -> tuple[lanes.Row, ...]:
    return (
        pointer(batch, 0),
        pointer(batch, BATCH),
        pointer(batch, 2 * BATCH),
        pointer(batch, 3 * BATCH),
        pointer(batch, 4 * BATCH),
    )


@kernel(allocates=False)
def _resample(
    docs: Array,
    counts: Counts,
    priors: Priors,
    work: Work,
    size: int,
    vectors: Sized,
    rng: np.random.Generator,
) -> None:
    """Redraw the queue's labels. It is cut into BATCH parts, which give a token each in turn."""
    width, queue = len(vectors) * WIDTH, pointer(work.queue, 0)
    token, word, doc, _, bits = _columns(work.batch)
    doc_mark, word_mark = pointer(work.marks, 0), pointer(work.marks, MARKS)
    work.marks[:] = -1
    seed, turns = np.int64(rng.random() * 2.0**53) << 10, -(-size // BATCH)
    turn = place = 0
    while turn < turns:
        mark, n = place, 0
        while n < BATCH and turn < turns:
            i, j = np.uint32(queue[place]), queue[place] >> 32
            d = np.int64(docs[i])
            if doc_mark[d & MARKS - 1] == mark or word_mark[j & MARKS - 1] == mark:
                break
            doc_mark[d & MARKS - 1] = word_mark[j & MARKS - 1] = mark
            token[n], word[n], doc[n] = i, j, d
            lanes.prefetch(pointer(docs, 0), np.uint32(queue[place + 4]))
            lanes.prefetch(pointer(counts.z, 0), np.uint32(queue[place + 4]))
            for vector in range(min(len(vectors), MOST_UNROLLED)):
                lanes.prefetch(pointer(counts.n_dk, d * width), vector * WIDTH)
                lanes.prefetch(
                    pointer(counts.n_kj, (queue[place + 2] >> 32) * width), vector * WIDTH
                )
            n, place = n + 1, place + turns
            if place >= size:
                turn += 1
                place = turn
        for t in range(BATCH):
            bits[t] = splitmix.mix(np.uint64(seed + t) * splitmix.STEP)
        seed += BATCH
        _propose(counts, priors, work, n, len(vectors))
        _accept(counts, priors, work, n, width, rng)


@kernel(allocates=False)
def _fill_queue(tokens: Tokens, s: Array, block: int, work: Work) -> int:
    """List the block's informative tokens, and return how many there are."""
    size, queue = 0, pointer(work.queue, 0)
    for run in range(tokens.blocks[block], tokens.blocks[block + 1]):
        j, first = tokens.runs[run, 0], tokens.runs[run, 1]
        for i in range(first, first + tokens.runs[run, 2] * s[j]):
            queue[size] = np.int64(j) << 32 | i
            size += 1
    return size


@kernel(allocates=False)
def _sweep(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    work: Work,
    sweeps: int,
    vectors: Sized,
    rng: np.random.Generator,
) -> None:
    for k in range(len(work.B)):
        _set_floor(counts.n_k, work, k)
    n_blocks, size = len(tokens.blocks) - 1, 0
    for done in range(sweeps):
        for block in range(n_blocks):
            if n_blocks > 1 or not done:
                size = _fill_queue(tokens, counts.s, block, work)
            _resample(tokens.doc, counts, priors, work, size, vectors, rng)


def sweep(
    tokens: Tokens, counts: Counts, priors: Priors, sweeps: int, rng: np.random.Generator
) -> None:
    """Redraw the label of every informative token, ``sweeps`` times."""
    n_topics, width = len(counts.n_k), counts.n_dk.shape[1]
    rows = lanes.table(2, width, np.float32)
    work = Work(
        B=topic_totals(counts.s, priors.beta),
        floor=np.empty(n_topics, np.int64),
        scale=rows[:1],
        running=rows[1:],
        queue=np.empty(tokens.block_size + 4, np.int64),  # prefetching reads past the end
        batch=np.empty((5, BATCH), np.int64),
        stale=np.empty(2 * BATCH, np.int64),
        marks=np.empty((2, MARKS), np.int64),
    )
    # A tuple's length is part of its type, which lets the compiler unroll the loops over a row.
    vectors = np.zeros(width // WIDTH, np.int8)
    unrolled = tuple(vectors) if len(vectors) <= MOST_UNROLLED else vectors
    _sweep(tokens, counts, priors, work, sweeps, unrolled, rng)
