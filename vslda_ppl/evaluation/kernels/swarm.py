"""A swarm of particles, and drawing a label for each in proportion to row_k * (alpha_k + n_k).

A label is the number of running sums at or below the particle's threshold. The sums are kept for
whole blocks of topics, with a particle in each lane of a vector.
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
    splat,
    store,
    table,
)
from custom_steps.jit import kernel
from vslda_ppl.evaluation.kernels.stream import fill_uniform

BLOCK = WIDTH  # topics; K is padded to whole blocks with topics of probability 0
_FEW_BLOCKS = 16  # up to which a vector's particles often stop in the same block
_UNDER_ONE = np.float32(1 - 2**-20)  # so that rounding never passes a block's last possible topic


class Particles(NamedTuple):
    """P particles, a multiple of WIDTH, with their working space."""

    labels: np.ndarray  # (longest document, P) uint16
    counts: np.ndarray  # (K, P) float32: n_k, kept apart from alpha, which rounding would erase
    weights: np.ndarray  # (P,) float64, summing to 1
    drawn: np.ndarray  # (P,) float32: the last draw's labels
    blocks: np.ndarray  # (P,) float32: their blocks
    running: np.ndarray  # (K / BLOCK, P) float32: the last draw's running sums over blocks
    stream: np.ndarray  # (1,) uint64

    @classmethod
    def allocate(cls, particles: int, n_topics: int, longest: int) -> "Particles":
        """Room for at least that many particles, on documents up to ``longest`` tokens."""
        drawn = table(1, particles, np.float32)[0]
        return cls(
            labels=np.empty((longest, drawn.size), np.uint16),
            counts=table(n_topics, particles, np.float32),
            weights=np.empty(drawn.size),
            drawn=drawn,
            blocks=np.empty_like(drawn),
            running=table(n_topics // BLOCK, particles, np.float32),
            stream=np.empty(1, np.uint64),
        )


@kernel(inline="always")
def _term(row: Row, alpha: Row, counts: Row, k: int, size: int, p: int) -> Any:
    """row_k * (alpha_k + n_k) of the particles from p on."""
    return splat(row[k]) * (splat(alpha[k]) + load(counts, k * size + p))


@kernel(inline="always")
def _accumulate(swarm: Particles, word: Row, prior: Row) -> None:
    """Fill ``running``, for two vectors of particles at once, since they share most loads."""
    n_blocks, size = swarm.running.shape
    counts, running = pointer(swarm.counts, 0), pointer(swarm.running, 0)
    for p in range(0, size, 2 * WIDTH):
        q, total_p, total_q = min(p + WIDTH, size - WIDTH), splat(0.0), splat(0.0)
        for block in range(n_blocks):
            part_p = part_q = splat(0.0)
            for i in range(BLOCK):
                part_p = part_p + _term(word, prior, counts, block * BLOCK + i, size, p)
                part_q = part_q + _term(word, prior, counts, block * BLOCK + i, size, q)
            total_p, total_q = total_p + part_p, total_q + part_q
            store(running, block * size + p, total_p)
            store(running, block * size + q, total_q)


@kernel(inline="always")
def _search_together(swarm: Particles, word: Row, prior: Row) -> None:
    """Search each block in which a particle stops, for its whole vector."""
    n_blocks, size = swarm.running.shape
    counts, running = pointer(swarm.counts, 0), pointer(swarm.running, 0)
    drawn = pointer(swarm.drawn, 0)
    for p in range(0, size, WIDTH):
        threshold = load(drawn, p) * load(running, (n_blocks - 1) * size + p)
        label, before, searching = splat(0.0), splat(0.0), WIDTH
        for block in range(n_blocks):
            after = load(running, block * size + p)
            passed = count_at_most(after - threshold, 0.0)
            if passed == searching:
                label = label + splat(BLOCK) * at_most(after, threshold)
            else:
                label = label + at_most(after, threshold)
                part = splat(0.0)
                for i in range(BLOCK - 1):
                    part = part + _term(word, prior, counts, block * BLOCK + i, size, p)
                    label = label + at_most(before + part, threshold)
            before, searching = after, passed
        store(drawn, p, label)


@kernel(inline="always")
def _search_apart(swarm: Particles, word: Row, prior: Row) -> None:
    """Find each particle's block, then search it for that one alone, a topic in each lane."""
    n_blocks, size = swarm.running.shape
    counts, running = pointer(swarm.counts, 0), pointer(swarm.running, 0)
    drawn, blocks = pointer(swarm.drawn, 0), pointer(swarm.blocks, 0)
    for p in range(0, size, WIDTH):
        threshold, passed = load(drawn, p) * load(running, (n_blocks - 1) * size + p), splat(0.0)
        for block in range(n_blocks - 1):
            passed = passed + at_most(load(running, block * size + p), threshold)
        store(drawn, p, threshold)
        store(blocks, p, passed)
    for p in range(size):
        block = int(blocks[p])
        first, before = block * BLOCK, running[max(block - 1, 0) * size + p] * np.float32(block > 0)
        n_k = gather(counts, first * size + p, size)
        sums = cumsum(load(word, first) * (load(prior, first) + n_k))
        rest = min(drawn[p] - before, get(sums, WIDTH - 1) * _UNDER_ONE)
        drawn[p] = first + count_at_most(sums, rest)


@kernel(allocates=False)
def draw(swarm: Particles, row: np.ndarray, alpha: np.ndarray) -> None:
    """Leave the labels in ``drawn``, and each particle's total weight in ``running[-1]``."""
    word, prior = pointer(row, 0), pointer(alpha, 0)
    fill_uniform(swarm.stream, swarm.drawn)
    _accumulate(swarm, word, prior)
    if len(swarm.running) <= _FEW_BLOCKS:
        _search_together(swarm, word, prior)
    else:
        _search_apart(swarm, word, prior)
