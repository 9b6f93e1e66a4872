"""Putting tokens, labels and priors in the form that the kernels take, and back."""

import numpy as np
from scipy.sparse import csr_array

from custom_steps.fast.lanes import WIDTH
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Tokens, count_token

# A block of documents is swept word by word. Its rows of n_dk should stay in the cache.
BLOCK_BYTES = 3_000_000
BLOCK_TOKENS = 500_000
FLOAT32_SAFE = (1e-12, 1e9)  # products of priors in this range neither underflow nor overflow


def sort_tokens(words: Array, lengths: Array, n_words: int, n_topics: int) -> Tokens:
    """Lay out a corpus, given as its words in document order and its documents' lengths."""
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    by_word = csr_array(
        (np.ones(len(words), bool), words, offsets), (len(lengths), n_words)
    ).tocsc()
    most_documents = max(1, BLOCK_BYTES // (4 * (n_topics + WIDTH)))
    edges = [0]
    while edges[-1] < len(lengths):
        fitting = np.searchsorted(offsets, int(offsets[edges[-1]]) + BLOCK_TOKENS)
        edges.append(min(int(fitting), edges[-1] + most_documents, len(lengths)))

    block_words = [words[a:b] for a, b in zip(offsets[edges], offsets[edges[1:]], strict=False)]
    runs, cursor = [], by_word.indptr.copy()
    for block in block_words:
        word, length = np.unique(block, return_counts=True)
        runs.append(np.column_stack([word, cursor[word], length]).astype(np.int32))
        cursor[word] += length
    return Tokens(
        doc=by_word.indices.astype(np.int32, copy=False),
        start=by_word.indptr.astype(np.int64),
        runs=np.concatenate(runs),
        blocks=np.cumsum([0, *map(len, runs)]),
        block_size=max(map(len, block_words)),
    )


@kernel
def read_labels(words: Array, tokens: Tokens, counts: Counts, labels: Array) -> None:
    """Take z from the model's labels, which are in corpus order, and add it to empty counts."""
    cursor = tokens.start.copy()
    for i, j in enumerate(words):
        counts.z[cursor[j]] = k = max(np.int64(labels[i]) - 1, 0)
        count_token(counts, tokens.doc[cursor[j]], j, k, counts.s[j])
        cursor[j] += 1


@kernel
def write_labels(words: Array, tokens: Tokens, counts: Counts, labels: Array) -> None:
    """The model's labels: 0 for background and 1..K for topics."""
    cursor = tokens.start.copy()
    for i in range(len(words)):
        j = np.uint32(words[i])
        labels[i] = (counts.z[np.uint64(cursor[j])] + 1) * counts.s[j]
        cursor[j] += 1


@kernel
def by_topic(prior: Array, n_topics: int) -> tuple[Array, Array, bool]:
    """A prior with a column a topic; its padded float32 copy; and whether that is clipped."""
    exact = np.empty((len(prior), n_topics))
    safe, clipped = np.zeros((len(prior), -(-n_topics // WIDTH) * WIDTH), np.float32), False
    for r in range(len(prior)):
        for k in range(n_topics):
            exact[r, k] = x = prior[r, min(k, prior.shape[1] - 1)]
            safe[r, k] = min(max(x, FLOAT32_SAFE[0]), FLOAT32_SAFE[1])
            clipped |= not FLOAT32_SAFE[0] <= x <= FLOAT32_SAFE[1]
    return exact, safe, clipped
