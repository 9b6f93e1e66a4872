"""Putting tokens, labels and priors in the form that the kernels take, and back."""

import numpy as np

from custom_steps.fast.lanes import WIDTH
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Tokens, count_word

# A block of documents is swept word by word. Its rows of n_dk should stay in the cache.
BLOCK_BYTES = 3_000_000
BLOCK_TOKENS = 500_000
FLOAT32_SAFE = (1e-12, 1e9)  # products of priors in this range neither underflow nor overflow


def sort_tokens(words: Array, lengths: Array, n_words: int, n_topics: int) -> Tokens:
    """Lay out a corpus, given as its words in document order and its documents' lengths."""
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    most_documents = max(1, BLOCK_BYTES // (4 * (n_topics + WIDTH)))
    edges = [0]
    while edges[-1] < len(lengths):
        fitting = np.searchsorted(offsets, offsets[edges[-1]] + BLOCK_TOKENS)
        edges.append(min(int(fitting), edges[-1] + most_documents, len(lengths)))

    block_words = [words[a:b] for a, b in zip(offsets[edges], offsets[edges[1:]], strict=False)]
    runs, start = [], np.zeros(n_words + 1, np.int64)
    for block in block_words:
        word, length = np.unique(block, return_counts=True)
        runs.append(np.column_stack([word, start[word + 1], length]).astype(np.int32))
        start[word + 1] += length
    start = np.cumsum(start)
    for run in runs:
        run[:, 1] += start[run[:, 0]]
    return Tokens(
        doc=_documents_by_word(words, offsets, start),
        start=start,
        runs=np.concatenate(runs),
        blocks=np.cumsum([0, *map(len, runs)]),
        block_size=max(map(len, block_words)),
    )


@kernel
def _documents_by_word(words: Array, offsets: Array, start: Array) -> Array:
    doc, cursor = np.empty(len(words), np.int32), start.copy()
    for d in range(len(offsets) - 1):
        for i in range(offsets[d], offsets[d + 1]):
            doc[cursor[words[i]]] = d
            cursor[words[i]] += 1
    return doc


@kernel
def read_labels(words: Array, tokens: Tokens, counts: Counts, labels: Array) -> None:
    """Take z from the model's labels: corpus order, 0 for background and 1..K for topics."""
    cursor = tokens.start.copy()
    for i in range(len(words)):
        counts.z[cursor[words[i]]] = max(np.int64(labels[i]) - 1, 0)
        cursor[words[i]] += 1


@kernel
def write_labels(words: Array, tokens: Tokens, counts: Counts, labels: Array) -> None:
    """The inverse of `read_labels`."""
    cursor = tokens.start.copy()
    for i in range(len(words)):
        j = np.uint32(words[i])
        labels[i] = (counts.z[np.uint64(cursor[j])] + 1) * counts.s[j]
        cursor[j] += 1


@kernel(allocates=False)
def count_informative(tokens: Tokens, counts: Counts) -> None:
    """Add every informative word to counts that start from zero."""
    for j in range(len(counts.s)):
        if counts.s[j]:
            count_word(tokens, counts, j, 1)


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
