"""Putting tokens, labels and priors in the form that the kernels take, and back."""

import numpy as np
from scipy.sparse import csr_array

from custom_steps.fast.lanes import WIDTH
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Tokens, count_token

# The documents are cut into 1, 2, 4, ... blocks of at least this many tokens, for the cache and for
# threads. See `custom_steps.fast.cells`.
BLOCK_TOKENS = 500_000
FLOAT32_SAFE = (1e-12, 1e9)  # products of priors in this range neither underflow nor overflow


def sort_tokens(words: Array, lengths: Array, n_words: int, n_blocks: int = 0) -> Tokens:
    """Lay out a corpus, given as its words in document order and its documents' lengths."""
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    by_word = csr_array(
        (np.ones(len(words), bool), words, offsets), (len(lengths), n_words)
    ).tocsc()
    n_blocks = n_blocks or 2 ** int(np.log2(max(len(words) / BLOCK_TOKENS, 1)))
    edges = np.searchsorted(offsets, np.linspace(0, len(words), n_blocks + 1))
    block_words = [words[a:b] for a, b in zip(offsets[edges], offsets[edges[1:]], strict=False)]
    runs, cursor = [], by_word.indptr[:-1].copy()
    for block in block_words:
        length = np.zeros(n_words, np.int32)
        np.add.at(length, block, np.int32(1))  # np.bincount would copy the block, at twice its size
        word = np.flatnonzero(length)
        runs.append(np.column_stack([word, cursor[word], length[word]]).astype(np.int32))
        cursor += length
    return Tokens(
        doc=by_word.indices.astype(np.int32, copy=False),
        start=by_word.indptr.astype(np.int64),
        runs=np.concatenate(runs),
        blocks=np.cumsum([0, *map(len, runs)]),
    )


@kernel(allocates=False)
def read_labels(words: Array, tokens: Tokens, counts: Counts, labels: Array, cursor: Array) -> None:
    """Take z from the model's labels, which are in corpus order, and add it to empty counts.

    ``cursor`` is a copy of `Tokens.start`, which is used up.
    """
    for i in range(len(words)):
        j = np.uint32(words[i])
        counts.z[cursor[j]] = k = np.int64(labels[i]) - (labels[i] > 0)
        count_token(counts, tokens.doc[cursor[j]], j, k, counts.s[j])
        cursor[j] += 1


@kernel(allocates=False)
def write_labels(words: Array, s: Array, z: Array, labels: Array, cursor: Array) -> None:
    """The model's labels: 0 for background and 1..K for topics."""
    for i in range(len(words)):
        j = np.uint32(words[i])
        labels[i] = (z[np.uint64(cursor[j])] + 1) * s[j]
        cursor[j] += 1


def by_topic(prior: Array, n_topics: int) -> tuple[Array, Array, bool]:
    """A prior with a column a topic; its padded float32 copy; and whether that is clipped."""
    exact = np.empty((len(prior), n_topics))
    safe = np.zeros((len(prior), -(-n_topics // WIDTH) * WIDTH), np.float32)
    exact[:], (low, high) = prior, FLOAT32_SAFE
    clipped = not low <= prior.min() <= prior.max() <= high
    safe[:, :n_topics] = prior.clip(low, high) if clipped else prior
    return exact, safe, clipped
