"""Between document-word count matrices and sequences of tokens."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from vslda_ppl.corpus import limits, ragged
from vslda_ppl.corpus.ragged import Ragged


def expand(matrix: Any, n_words: int) -> Ragged:
    """Return the tokens of a documents x words matrix, each document in vocabulary order."""
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
        if matrix.dtype.kind not in "biuf" or matrix.dtype == np.float16:
            matrix = _as_floats(matrix)
    if matrix.ndim != 2 or matrix.shape[1] != n_words:
        raise ValueError(
            f"The counts must be documents x words, with one column for each of the {n_words:,} "
            f"words of the vocabulary, but their shape is {matrix.shape}."
        )
    limits.check_size(0, 0, matrix.shape[0])
    limits.check_memory(0, matrix.shape[0])
    matrix = sparse.csr_array(matrix)
    _check_counts(matrix.data)
    n_tokens = matrix.data.sum(dtype=np.float64)
    limits.check_size(n_tokens, n_words)
    limits.check_memory(n_tokens, matrix.shape[0])
    matrix = matrix.astype(np.int32).sorted_indices()
    words = np.repeat(matrix.indices.astype(np.int32, copy=False), matrix.data)
    return Ragged(words, ragged.offsets_of(matrix.sum(axis=1)))


def _as_floats(matrix: np.ndarray) -> np.ndarray:
    try:
        return matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Counts must be numbers: {error}.") from None


def _check_counts(counts: np.ndarray) -> None:
    bad = counts < 0
    if counts.dtype.kind == "f":
        bad |= ~np.isfinite(counts) | (counts != np.floor(counts))
    if bad.any():
        raise ValueError(
            f"Counts must be whole numbers, zero or more, and {counts[bad][0]} is not. "
            "Give raw counts, not tf-idf or other weights."
        )


def from_pairs(documents: Iterable[Iterable[tuple[int, float]]], n_words: int) -> sparse.csr_array:
    """Return the count matrix of documents given as (word index, count) pairs."""
    indices, counts, offsets = array("i"), array("d"), [0]
    for number, document in enumerate(documents, 1):
        for index, value in document:
            if not 0 <= index < n_words:
                raise ValueError(
                    f"Document {number} uses word index {index}, but the vocabulary has only "
                    f"{n_words:,} words. Give the vocabulary that the counts were made with."
                )
            indices.append(index)
            counts.append(value)
        offsets.append(len(indices))
    return sparse.csr_array((counts, indices, offsets), shape=(len(offsets) - 1, n_words))


def collapse(documents: Ragged, n_words: int) -> sparse.csr_array:
    """Return the documents x words counts of the tokens."""
    ones = np.ones(len(documents.values), np.int32)
    parts = (ones, documents.values.copy(), documents.offsets.astype(np.int32))
    matrix = sparse.csr_array(parts, shape=(len(documents.offsets) - 1, n_words))
    matrix.sum_duplicates()
    return matrix


def document_frequencies(documents: Ragged, n_words: int) -> np.ndarray:
    """Return the number of documents that hold each word."""
    frequencies = np.zeros(n_words, np.int64)
    for block in ragged.in_blocks(documents):
        frequencies += np.bincount(collapse(block, n_words).indices, minlength=n_words)
    return frequencies
