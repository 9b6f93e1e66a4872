"""A swarm of particles, and drawing a label for each in proportion to row_k * (alpha_k + n_k).

Only the topics that some particle uses have counts, each in a slot. The other, idle topics weigh
row_k * alpha_k in every particle, so they are summed once for the whole swarm. The first block of
slots stands for them: slot j for all idle topics k with k % BLOCK == j.

A particle's slot is the number of running sums at or below its threshold. The sums are kept for
whole blocks of slots, with a particle in each lane of a vector.

What runs for every token is inlined: passing the swarm to a function costs as much as a draw.
"""

from typing import Any, NamedTuple

import numpy as np

from custom_steps.fast.lanes import (
    WIDTH,
    Row,
    at_most,
    count_at_most,
    cumsum,
    gather,
    get,
    load,
    pointer,
    prefetch,
    splat,
    store,
    table,
)
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from vslda_ppl.evaluation.kernels.stream import fill_uniform

BLOCK = WIDTH  # slots
PADDING = 2 * WIDTH  # K is padded to a multiple of this, with topics of probability 0
_UNDER_ONE = np.float32(1 - 2**-20)  # so that rounding never passes a block's last possible topic


class Particles(NamedTuple):
    """P particles, a multiple of WIDTH, and S = BLOCK + K slots, with their working space."""

    labels: np.ndarray  # (longest document, P) uint16
    weights: np.ndarray  # (P,) float64, summing to 1
    end: np.ndarray  # (1,): the slots from BLOCK up to this one hold topics
    topic: np.ndarray  # (S,) uint16: each slot's
    slot: np.ndarray  # (K,) uint32: each topic's, or 0 if it is idle
    counts: np.ndarray  # (S, P) float32: n_k, kept apart from alpha, which rounding would erase
    alpha: np.ndarray  # (S,) float32: 1 in the first block, and 0 in a free slot
    idle: np.ndarray  # (K,) float32: the alpha of idle topics, and 0 for the others
    drawn: np.ndarray  # (P,) uint32: the last draw's labels
    totals: np.ndarray  # (P,) float32: its total weights
    row: np.ndarray  # (S,) float32: its row, by slot
    thresholds: np.ndarray  # (P,) float32
    blocks: np.ndarray  # (P,) float32: where the thresholds fell
    running: np.ndarray  # (1 + S / BLOCK, P) float32: the sums of the blocks before each
    stream: np.ndarray  # (1,) uint64

    @classmethod
    def allocate(cls, particles: int, n_topics: int, longest: int) -> Particles:
        """Room for at least that many particles, on documents up to ``longest`` tokens."""
        totals, thresholds, blocks = table(3, particles, np.float32)
        alpha, row = table(2, BLOCK + n_topics, np.float32)
        alpha[:BLOCK] = 1
        return cls(
            labels=np.empty((longest, totals.size), np.uint16),
            weights=np.empty(totals.size),
            end=np.array([BLOCK]),
            topic=np.zeros(alpha.size, np.uint16),
            slot=np.zeros(n_topics, np.uint32),
            counts=table(alpha.size, particles, np.float32),
            alpha=alpha,
            idle=table(1, n_topics, np.float32)[0],
            drawn=np.empty(totals.size, np.uint32),
            totals=totals,
            row=row,
            thresholds=thresholds,
            blocks=blocks,
            running=table(1 + alpha.size // BLOCK, particles, np.float32),
            stream=np.empty(1, np.uint64),
        )


@kernel(allocates=False)
def set_prior(swarm: Particles, alpha: np.ndarray) -> None:
    """Draw under this alpha from now on."""
    for k in range(alpha.size):
        swarm.idle[k] = alpha[k]
    for j in range(BLOCK, swarm.end[0]):
        swarm.alpha[j], swarm.idle[swarm.topic[j]] = alpha[swarm.topic[j]], 0


@kernel(allocates=False, forceinline=True)
def assign(swarm: Particles, token: int) -> None:
    """Give a token the labels last drawn, and a slot to any that was idle."""
    for p in range(swarm.drawn.size):
        k = swarm.drawn[p]
        if swarm.slot[k] == 0:
            j = swarm.end[0]
            swarm.slot[k], swarm.topic[j], swarm.end[0] = j, k, j + 1
            swarm.alpha[j], swarm.idle[k] = swarm.idle[k], 0
        swarm.labels[token, p] = k
        swarm.counts[swarm.slot[k], p] += np.float32(1)


@kernel(allocates=False)
def release(swarm: Particles) -> None:
    """Make idle the topics that no particle uses. The last slot fills each gap."""
    size, counts = swarm.drawn.size, pointer(swarm.counts, 0)
    for j in range(swarm.end[0] - 1, BLOCK - 1, -1):
        held = splat(0.0)
        for p in range(0, size, WIDTH):
            held = held + load(counts, j * size + p)
        if count_at_most(held, 0.0) == WIDTH:
            k, last = swarm.topic[j], swarm.end[0] - 1
            swarm.idle[k] = swarm.alpha[j]
            swarm.topic[j], swarm.alpha[j] = swarm.topic[last], swarm.alpha[last]
            swarm.slot[swarm.topic[last]] = j
            swarm.slot[k], swarm.alpha[last], swarm.end[0] = 0, 0, last
            for p in range(0, size, WIDTH):
                store(counts, j * size + p, load(counts, last * size + p))
                store(counts, last * size + p, splat(0.0))


@kernel(inline="always")
def dot(left: Row, right: Row, n_topics: int) -> Any:
    """The sums of left_k * right_k, with k in lane k % WIDTH."""
    even = odd = splat(0.0)
    for k in range(0, n_topics, PADDING):
        even = even + load(left, k) * load(right, k)
        odd = odd + load(left, k + WIDTH) * load(right, k + WIDTH)
    return even + odd


@kernel(inline="always")
def _accumulate(swarm: Particles, n_blocks: int) -> None:
    """Fill ``running``. The prior's part of a block is the same for all particles."""
    size, counts, running = swarm.drawn.size, pointer(swarm.counts, 0), pointer(swarm.running, 0)
    for block in range(n_blocks):
        first = block * BLOCK
        row = load(pointer(swarm.row, 0), first)
        prior = splat(get(cumsum(row * load(pointer(swarm.alpha, 0), first)), WIDTH - 1))
        for p in range(0, size, WIDTH):
            even = odd = splat(0.0)
            for i in range(0, BLOCK, 2):
                even = even + splat(get(row, i)) * load(counts, (first + i) * size + p)
                odd = odd + splat(get(row, i + 1)) * load(counts, (first + i + 1) * size + p)
            before = load(running, block * size + p)
            store(running, (block + 1) * size + p, before + (even + odd + prior))


@kernel(inline="always")
def _find_blocks(swarm: Particles, n_blocks: int) -> None:
    """Turn the uniforms in ``thresholds`` into thresholds, and find the block of each."""
    size, running = swarm.drawn.size, pointer(swarm.running, 0)
    for p in range(0, size, WIDTH):
        total = load(running, n_blocks * size + p)
        threshold, passed = load(pointer(swarm.thresholds, 0), p) * total, splat(0.0)
        for block in range(1, n_blocks):
            passed = passed + at_most(load(running, block * size + p), threshold)
        store(pointer(swarm.totals, 0), p, total)
        store(pointer(swarm.thresholds, 0), p, threshold)
        store(pointer(swarm.blocks, 0), p, passed)


@kernel(inline="always")
def _find_slots(swarm: Particles) -> None:
    """Search each particle's block, with a slot in each lane."""
    size, counts, running = swarm.drawn.size, pointer(swarm.counts, 0), pointer(swarm.running, 0)
    row, alpha = pointer(swarm.row, 0), pointer(swarm.alpha, 0)
    for p in range(size):
        block = int(swarm.blocks[p])
        first = block * BLOCK
        n_k = gather(counts, first * size + p, size)
        sums = cumsum(load(row, first) * (load(alpha, first) + n_k))
        rest = swarm.thresholds[p] - running[block * size + p]
        swarm.drawn[p] = first + count_at_most(sums, min(rest, get(sums, WIDTH - 1) * _UNDER_ONE))


@kernel(inline="always")
def _idle_topic(swarm: Particles, row: Row, j: int) -> int:
    """Draw one of the idle topics that slot j stands for."""
    rest, idle, topic = random(swarm.stream) * swarm.row[j], pointer(swarm.idle, 0), j
    for k in range(j, swarm.idle.size, BLOCK):
        weight = row[k] * idle[k]
        topic = k if weight > 0 else topic
        rest -= weight
        if rest < 0:
            break
    return topic


@kernel(allocates=False, forceinline=True)
def draw(swarm: Particles, rows: np.ndarray, words: np.ndarray, token: int) -> None:
    """Leave labels for a token in ``drawn``, and each particle's total weight in ``totals``."""
    n_topics, n_blocks = swarm.idle.size, -(-swarm.end[0] // BLOCK)
    row, by_slot = pointer(rows, words[token] * n_topics), pointer(swarm.row, 0)
    store(by_slot, 0, dot(row, pointer(swarm.idle, 0), n_topics))
    following = pointer(rows, words[min(token + 1, words.size - 1)] * n_topics)
    for k in range(0, n_topics, PADDING):
        prefetch(following, k)
    for j in range(BLOCK, n_blocks * BLOCK):
        by_slot[j] = row[pointer(swarm.topic, 0)[j]]
    fill_uniform(swarm.stream, swarm.thresholds)
    _accumulate(swarm, n_blocks)
    _find_blocks(swarm, n_blocks)
    _find_slots(swarm)
    for p in range(swarm.drawn.size):
        slot = swarm.drawn[p]
        swarm.drawn[p] = swarm.topic[slot] if slot >= BLOCK else _idle_topic(swarm, row, int(slot))
