"""Cutting a large corpus into cells whose labels can be redrawn at the same time, exactly.

The documents are cut into blocks, and so are the words. Topic k gives word block p the mass m_kp.
Given the labels, m_k is Dirichlet(n_kp + B_kp). Given the masses, a token of block p has the weight

    (n_dk + alpha_dk) (n_kj + beta_kj) m_kp / (n_kp + B_kp),

which reads only its own document and its own word block. So cells that share neither block are
conditionally independent. docs/exactness.md has the derivation.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from custom_steps.fast import lanes
from custom_steps.jit import kernel
from custom_steps.state import TINY, Array, Counts, Priors, Tokens, topic_totals

# By default the words are cut into no more blocks than this, and no word may be over a CROWD-th of
# its block: tokens of one word cannot share a batch.
USUAL_BLOCKS, CROWD = 8, 4
STRIPES = 8  # stretches of the vocabulary in a word block, so that it has common words and rare

# Given a block of documents, a block of words, a number of sweeps and a seed, sweeps that cell.
type Resample = Callable[[int, int, int, np.uint64], None]


class Block(NamedTuple):
    """A block of words. Each array has a place for each topic."""

    n_k: Array  # n_kp, which the kernels update
    B: Array  # B_kp
    mass: Array  # m_kp


class Grid(NamedTuple):
    """All the cells."""

    spans: Array  # [b, p]: the first and the end of each of the cell's stretches of `Tokens.runs`
    blocks: list[Block]


def divide(tokens: Tokens, counts: Counts, priors: Priors, n_blocks: int | None = None) -> Grid:
    """Cut the words into blocks of about as many informative tokens. The cut does not read z."""
    K, s = len(counts.n_k), counts.s
    if len(tokens.blocks) == 2:
        whole = Block(counts.n_k, topic_totals(s, priors.beta), np.ones(K))
        return Grid(tokens.blocks.reshape(1, 1, 1, 2), [whole])
    frequency = np.diff(tokens.start) * s
    through = np.cumsum(frequency)
    most = min(len(tokens.blocks) - 1, USUAL_BLOCKS, through[-1] / (CROWD * frequency.max() + 1))
    P = n_blocks or 2 ** int(np.log2(max(most, 1)))
    edges = np.searchsorted(through, np.linspace(0, through[-1], STRIPES * P + 1), "right")
    edges[0] = 0
    spans, blocks = np.empty((len(tokens.blocks) - 1, P, STRIPES, 2), np.int64), []
    for b, first in enumerate(tokens.blocks[:-1]):
        ends = first + np.searchsorted(tokens.runs[first : tokens.blocks[b + 1], 0], edges)
        spans[b] = np.stack([ends[:-1], ends[1:]]).reshape(2, STRIPES, P).T
    member = np.repeat(np.arange(STRIPES * P) % P, np.diff(edges))
    for p in range(P):
        words, n_k = s & (member == p), lanes.table(1, K, np.int64)[0, :K]  # on its own cache lines
        _count_labels(tokens.start, counts.z, words, n_k)
        blocks.append(Block(n_k, topic_totals(words, priors.beta), np.ones(K)))
    return Grid(spans, blocks)


@kernel(allocates=False)
def _count_labels(start: Array, z: Array, words: Array, n_k: Array) -> None:
    for j in range(len(words)):
        for i in range(start[j], start[j + 1] if words[j] else 0):
            n_k[z[np.uint64(i)]] += 1


def draw_masses(grid: Grid, rng: np.random.Generator) -> None:
    """Draw each topic's masses from their Dirichlet distribution."""
    shape = np.maximum([block.n_k + block.B for block in grid.blocks], TINY)
    # A Gamma(a) variate underflows for small a, but is Gamma(a + 1) times Uniform^(1/a).
    logs = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
    gammas = np.exp(logs - logs.max(axis=0))
    for block, mass in zip(grid.blocks, gammas / gammas.sum(axis=0), strict=True):
        block.mass[:] = mass
