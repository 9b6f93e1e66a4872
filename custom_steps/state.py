"""What the kernels work on: the tokens, the counts and the priors.

The names are those of the notation table in docs/model.md. Inside the kernels, tokens are sorted by
word and topics count from 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from custom_steps.fast.lanes import STRETCH, lowest_bit, nonzero, pointer
from custom_steps.jit import kernel

Array = NDArray[Any]
TINY = 1e-300  # the least value of a learned hyperparameter: 0 would have no logarithm


class Tokens(NamedTuple):
    """The corpus, sorted by word and then by document. Never changes."""

    doc: Array  # (N,) each token's document
    start: Array  # (V + 1,) word j has tokens start[j] to start[j + 1]
    runs: Array  # (R, 3) word, first token and length of each word's run in a block of documents
    blocks: Array  # block b has runs blocks[b] to blocks[b + 1]


class Counts(NamedTuple):
    """The chain's position, and counts of its informative tokens. Kernels update it in place."""

    s: Array  # (V,)
    z: Array  # (N,) of uint16; meaningless for a background word's tokens
    n_dk: Array  # (D, K), padded
    n_kj: Array  # (V, K), padded: a word's counts are contiguous
    n_d: Array  # (D,)
    n_k: Array  # (K,)


class Term(NamedTuple):
    """A factor of the joint for each document, which depends on its topic counts."""

    address: int  # of a C function with `custom_steps.term.SIGNATURE`, or 0 for no term
    parameters: Array  # what that function reads, besides the counts


class Priors(NamedTuple):
    """The hyperparameters, and any term. An array with one row serves every document, or word."""

    alpha: Array  # (D or 1, K)
    alpha_sum: Array  # (D or 1,)
    beta: Array  # (V or 1, K)
    gamma: Array  # (V or 1, 1): the background is like one more topic
    tau: Array  # (D or 1,)
    logit_p: Array  # (V or 1,) prior log-odds that a word is informative
    alpha32: Array  # alpha and beta as padded float32 tables, clipped to a safe range
    beta32: Array
    clipped: bool  # whether that changed any of them
    term: Term


def label_dtype(n_topics: int) -> np.dtype[Any]:
    """The smallest type that holds the labels 0 to K."""
    return np.min_scalar_type(n_topics)


@kernel(inline="always")
def row(array: Array, index: int) -> int:
    """The row of a prior that serves this document or word."""
    return min(index, len(array) - 1)


@kernel(allocates=False)
def list_occupied(cells: Array, topics: Array) -> int:
    """List the topics that have a count in this row, and return how many."""
    size, whole = 0, len(topics) & -STRETCH
    for first in range(0, whole, STRETCH):
        occupied = nonzero(pointer(cells, first))
        while occupied:
            topics[np.uint64(size)] = first + lowest_bit(occupied)
            size, occupied = size + 1, occupied & occupied - np.uint64(1)
    for k in range(whole, len(topics)):
        topics[np.uint64(size)] = k
        size += cells[k] != 0
    return size


@kernel(inline="always")
def count_token(counts: Counts, d: int, j: int, k: int, change: int) -> None:
    """Add a token of word j in document d to topic k, or take it out if ``change`` is -1."""
    counts.n_dk[d, k] += change
    counts.n_kj[j, k] += change
    counts.n_d[d] += change
    counts.n_k[k] += change


@kernel(inline="always")
def count_word(tokens: Tokens, counts: Counts, j: int, change: int) -> None:
    """Add all of word j's tokens to the counts under their labels, or take them out."""
    for i in range(tokens.start[j], tokens.start[j + 1]):
        count_token(counts, tokens.doc[i], j, counts.z[i], change)


def topic_totals(s: Array, beta: Array) -> Array:
    """B_k, the sum of beta_kj over informative words: the paper's S beta."""
    return beta[0] * np.count_nonzero(s) if len(beta) == 1 else beta.sum(axis=0, where=s[:, None])
