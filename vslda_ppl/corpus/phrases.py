"""Words that stand side by side so often that they are better counted as one."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from vslda_ppl.corpus import ragged
from vslda_ppl.corpus.ragged import Ragged

MIN_COUNT = 5
MIN_NPMI = 0.5
ROUNDS = 2
"""Each round can join the phrases of the one before, so a phrase has up to four words."""

Phrases = tuple[tuple[str, str], ...]
"""Pairs of words. Where two overlap in a text, the earlier pair is joined."""

_BREAK = re.compile(r"(?<=[.,;:!?\u0964\u060c\u061f])\s+|\n\s*\n")


def clauses(text: str) -> list[str]:
    """Cut a text where no phrase goes on: after punctuation, and between paragraphs."""
    return _BREAK.split(text)


def learn(rows: Ragged, vocabulary: list[str]) -> Phrases:
    """Return the frequent pairs whose normalised pointwise mutual information is high."""
    found: Phrases = ()
    for _ in range(ROUNDS):
        found += _best_pairs(*join(rows, vocabulary, found))
    return found


def _best_pairs(rows: Ragged, vocabulary: list[str]) -> Phrases:
    size, n_tokens = len(vocabulary), len(rows.values)
    pairs = sparse.csr_array((size, size), dtype=np.int32)
    for block in ragged.in_blocks(rows):
        at = _followed(block)
        neighbours = block.values[at], block.values[at + 1]
        pairs += sparse.csr_array((np.ones(len(at), np.int32), neighbours), shape=pairs.shape)
    left, right, both = sparse.find(pairs)
    each = ragged.count_values(rows.values, size)
    npmi = np.log(both / each[left] / each[right] * n_tokens) / np.log(n_tokens / both)
    kept = np.flatnonzero((both >= MIN_COUNT) & (npmi >= MIN_NPMI) & (left != right))
    kept = kept[np.argsort(-npmi[kept], kind="stable")]
    return tuple((vocabulary[left[i]], vocabulary[right[i]]) for i in kept)


def _followed(rows: Ragged) -> np.ndarray:
    """Return the positions of the values that are not the last of their row."""
    return np.delete(np.arange(len(rows.values)), rows.offsets[rows.offsets > 0] - 1)


def join(rows: Ragged, vocabulary: Sequence[str], phrases: Phrases) -> tuple[Ragged, list[str]]:
    """Return the rows with each phrase as one token, and the sorted words that they then hold."""
    if not phrases or not len(rows.values):
        return rows, list(vocabulary)
    triples = [(left, right, f"{left}_{right}") for left, right in phrases]
    words = sorted({*vocabulary, *(word for triple in triples for word in triple)})
    number = {word: j for j, word in enumerate(words)}
    left, right, joined = np.array([[number[word] for word in triple] for triple in triples]).T
    strength = np.arange(len(phrases), 0, -1)
    table = sparse.csr_array((strength, (left, right)), shape=(len(words), len(words)))
    rows = ragged.renumber(rows, np.array([number[word] for word in vocabulary]))
    rows = ragged.concatenate([_joined(block, table, joined) for block in ragged.in_blocks(rows)])
    used = ragged.count_values(rows.values, len(words)) > 0
    return ragged.renumber(rows, np.cumsum(used) - 1), [words[j] for j in np.flatnonzero(used)]


def _joined(rows: Ragged, table: sparse.csr_array, joined: np.ndarray) -> Ragged:
    """Join each pair that is stronger than those it overlaps, until none is left."""
    while len(at := _followed(rows)):
        strength = np.zeros(len(rows.values), np.int64)
        strength[at] = table[rows.values[at], rows.values[at + 1]]
        at = np.flatnonzero((strength > np.roll(strength, 1)) & (strength > np.roll(strength, -1)))
        if not len(at):
            break
        values = rows.values.copy()
        values[at] = joined[-strength[at]]
        rows = Ragged(np.delete(values, at + 1), rows.offsets - np.searchsorted(at, rows.offsets))
    return rows
