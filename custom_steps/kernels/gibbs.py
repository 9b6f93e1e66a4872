"""Collapsed Gibbs sampling of the topic labels z: the paper's equation 5,

    p(z_i = k | the rest)  ∝  (n_dk + alpha_dk) (n_kj + beta_kj) / (n_k + B_k),

with token i left out of the counts.

Every token changes n_k, so evaluated naively each draw must wait for the one before. Instead, a
topic is proposed with a lower bound on each denominator, which seldom has to move, and accepted
with probability bound / denominator. That is rejection sampling: the draw is from equation 5
exactly. With tokens of different words taken in turn, the processor then overlaps several draws.
"""

from collections.abc import Sized

import numpy as np

from custom_steps.kernels import lanes
from custom_steps.kernels.jit import kernel
from custom_steps.kernels.lanes import WIDTH, Row, load, pointer
from custom_steps.kernels.state import Array, Counts, Priors, Tokens, row, topic_totals

SEEN = 512
STREAMS = 8  # a block's tokens are cut into this many parts, which take turns


@kernel(inline="always")
def conditional(
    counts: Counts, priors: Priors, B: Array, d: int, j: int, k: int, own: int
) -> float:
    """Equation 5 for topic k, unnormalised. ``own`` is 1 if the counts hold the token in topic k."""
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
def draw_in_lanes(
    n_doc: Row,
    alpha: Row,
    n_word: Row,
    beta: Row,
    scale: Row,
    old: int,
    old_weight: float,
    u: float,
    running: Row,
    vectors: int,
    last: int,
) -> tuple[int, float]:
    """Draw k in proportion to (n_doc + alpha) (n_word + beta) scale, 16 topics at a time.

    Topic ``old`` has ``old_weight`` instead. Returns k, at most ``last``, and the total weight.
    """
    sums = lanes.splat(0)
    for vector in range(vectors):
        k = vector * WIDTH
        document = load(n_doc, k) + load(alpha, k)
        word = (load(n_word, k) + load(beta, k)) * load(scale, k)
        sums = lanes.except_topic(sums + document * word, k, old, sums)
        lanes.store(running, k, sums)

    # First the lane, from the lanes' totals; then the vector, from that lane's running sums.
    ends = lanes.cumsum(sums)
    total = lanes.get(ends, WIDTH - 1) + old_weight
    target = u * total
    lane = lanes.count_at_most(ends, target)
    rest = target - lanes.get(ends - sums, lane % WIDTH)
    k = lane
    for vector in range(vectors - 1):
        k += WIDTH * (running[vector * WIDTH + lane % WIDTH] <= rest)
    return lanes.choose(lane < WIDTH, min(k, last), old), total


@kernel(allocates=False)
def _set_bounds(n_k: Array, B: Array, floor: Array, scale: Array) -> None:
    """Put each topic's floor far enough under n_k to last for a batch, and usually for many."""
    for k in range(len(B)):
        floor[k] = max(n_k[k] - STREAMS - 4 - (n_k[k] >> 10), 0)
        scale[k] = 1 / (floor[k] + B[k])


@kernel(allocates=False)
def _list_block(tokens: Tokens, s: Array, block: int, queue: Array) -> int:
    """List the block's informative tokens with their words, and return how many there are."""
    size, entries = 0, pointer(queue, 0)
    for run in range(tokens.blocks[block], tokens.blocks[block + 1]):
        j, first = tokens.runs[run, 0], tokens.runs[run, 1]
        for i in range(first, first + tokens.runs[run, 2] * s[j]):
            entries[size] = np.int64(j) << 32 | i
            size += 1
    queue[size : size + 2 * STREAMS] = queue[0]
    return size


@kernel(inline="always")
def _uniforms(counter: int) -> tuple[float, float]:
    """Two uniforms from SplitMix64 (Steele, Lea and Flood, 2014), which inlines where NumPy cannot."""
    x = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return np.float32(np.int64(x >> np.uint64(40))) * np.float32(2**-24), np.int64(np.uint32(x))


@kernel(allocates=False)
def _resample(
    doc: Array,
    counts: Counts,
    priors: Priors,
    B: Array,
    queue: Array,
    size: int,
    floor: Array,
    scale: Array,
    running: Array,
    scratch: Array,
    vectors: Sized,
    rng: np.random.Generator,
) -> None:
    """Redraw the label of every token in the queue."""
    width = len(vectors) * WIDTH
    alpha_step, beta_step = width * (len(priors.alpha) > 1), width * (len(priors.beta) > 1)
    n_k, z, entries = pointer(counts.n_k, 0), pointer(counts.z, 0), pointer(queue, 0)
    batch, seen = pointer(scratch, 0), pointer(scratch, 4 * STREAMS)
    scratch[:] = -1
    seed = np.int64(rng.random() * 2.0**53) << 10
    turns = -(-size // STREAMS)
    turn = place = 0
    while turn < turns:
        # Propose topics for a batch of tokens that share no document and no word.
        stamp, n = place, 0
        while n < STREAMS and turn < turns:
            i, j = np.uint32(entries[place]), entries[place] >> 32
            d, old = np.int64(doc[i]), z[i]
            if seen[d & (SEEN - 1)] == stamp or seen[SEEN + (j & (SEEN - 1))] == stamp:
                break
            seen[d & (SEEN - 1)] = seen[SEEN + (j & (SEEN - 1))] = stamp

            lanes.prefetch(pointer(doc, 0), np.uint32(entries[place + 8]))
            lanes.prefetch(z, np.uint32(entries[place + 8]))
            next_doc = pointer(counts.n_dk, doc[np.uint32(entries[place + 1])] * width)
            next_word = pointer(counts.n_kj, (entries[place + 2] >> 32) * width)
            for vector in range(min(len(vectors), 8)):
                lanes.prefetch(next_doc, vector * WIDTH)
                lanes.prefetch(next_word, vector * WIDTH)

            n_doc, alpha = pointer(counts.n_dk, d * width), pointer(priors.alpha32, d * alpha_step)
            n_word, beta = pointer(counts.n_kj, j * width), pointer(priors.beta32, j * beta_step)
            old_weight = (np.float32(n_doc[old] - 1) + alpha[old]) * scale[old]
            old_weight *= np.float32(n_word[old] - 1) + beta[old]
            u, v = _uniforms(seed + place)
            k, _ = draw_in_lanes(
                n_doc, alpha, n_word, beta, pointer(scale, 0), old, old_weight, u,
                pointer(running, 0), len(vectors), len(B) - 1,
            )  # fmt: skip
            batch[4 * n], batch[4 * n + 1], batch[4 * n + 2], batch[4 * n + 3] = (
                entries[place],
                d,
                k,
                v,
            )
            n += 1
            place += turns
            if place >= size:
                turn += 1
                place = turn

        loose = False
        for t in range(n):
            i, j = np.uint32(batch[4 * t]), batch[4 * t] >> 32
            d, old, new, v = (
                batch[4 * t + 1],
                z[i],
                np.uint64(batch[4 * t + 2]),
                batch[4 * t + 3] * 2.0**-32,
            )
            if v * (n_k[new] - (new == old) + B[new]) >= floor[new] + B[new] or priors.clipped:
                loose = True
                new = np.uint64(draw_directly(counts, priors, B, d, j, old, rng.random()))
            n_doc, n_word = pointer(counts.n_dk, d * width), pointer(counts.n_kj, j * width)
            z[i] = new
            n_doc[old] -= 1
            n_word[old] -= 1
            n_k[old] -= 1
            n_doc[new] += 1
            n_word[new] += 1
            n_k[new] += 1
            loose |= n_k[old] - STREAMS < floor[old]
        if loose:
            _set_bounds(counts.n_k, B, floor, scale)


def sweep(
    tokens: Tokens, counts: Counts, priors: Priors, sweeps: int, rng: np.random.Generator
) -> None:
    """Redraw the label of every informative token, ``sweeps`` times."""
    # A tuple's length is part of its type, so the loops over vectors are compiled for this K.
    vectors = np.zeros(counts.n_dk.shape[1] // WIDTH, np.int8)
    work = lanes.table(2, counts.n_dk.shape[1], np.float32)
    _sweep(
        tokens, counts, priors, sweeps, tuple(vectors) if len(vectors) <= 32 else vectors, work, rng
    )


@kernel
def _sweep(
    tokens: Tokens,
    counts: Counts,
    priors: Priors,
    sweeps: int,
    vectors: Sized,
    work: Array,
    rng: np.random.Generator,
) -> None:
    B = topic_totals(counts.s, priors.beta)
    queue = np.empty(tokens.block_size + 2 * STREAMS, np.int64)
    floor, scale, running = np.empty(len(B), np.int64), work[0], work[1]
    scratch = np.empty(4 * STREAMS + 2 * SEEN, np.int64)
    for _ in range(sweeps):
        _set_bounds(counts.n_k, B, floor, scale)
        for block in range(len(tokens.blocks) - 1):
            size = _list_block(tokens, counts.s, block, queue)
            _resample(
                tokens.doc,
                counts,
                priors,
                B,
                queue,
                size,
                floor,
                scale,
                running,
                scratch,
                vectors,
                rng,
            )
