"""The order of a sweep: batches of tokens that share no document and no word.

It depends on the corpus and on s, and never on z.
"""

from typing import NamedTuple

import numpy as np

from custom_steps.fast.lanes import pointer
from custom_steps.jit import kernel
from custom_steps.state import Array, Tokens

BATCH = 8  # the most tokens in a batch
TOKEN, DOC, WORD, FIELDS = range(4)  # the columns of an entry
MARKS = 2048  # documents, and words, that agree modulo this power of 2 do not share a batch


class Batches(NamedTuple):
    """Room for a list of tokens, cut into batches."""

    entries: Array  # (tokens, FIELDS), with spare rows for reading ahead
    sizes: Array  # of each batch in turn, then 0


@kernel
def allocate(n_tokens: int) -> Batches:
    """Room for this many tokens."""
    entries = np.zeros((n_tokens + 2 * BATCH, FIELDS), np.uint32)
    return Batches(entries, np.empty(n_tokens + 1, np.uint8))


@kernel(allocates=False)
def _deal(tokens: Tokens, s: Array, block: int, entries: Array) -> int:
    """List a block's informative tokens, and return how many there are.

    Sorted by word, they are cut into BATCH parts, which give a token each in turn.
    """
    runs, size = tokens.runs[tokens.blocks[block] : tokens.blocks[block + 1]], 0
    for run in range(len(runs)):
        size += runs[run, 2] * s[np.uint32(runs[run, 0])]
    docs, part, place = pointer(tokens.doc, 0), 0, 0
    for run in range(len(runs)):
        j, first = np.uint32(runs[run, 0]), runs[run, 1]
        for i in range(first, first + runs[run, 2] * s[j]):
            entry = pointer(entries, place * FIELDS)
            entry[TOKEN], entry[DOC], entry[WORD] = i, docs[i], j
            place += BATCH
            if place >= size:
                part += 1
                place = part
    return size


@kernel
def plan(tokens: Tokens, s: Array, first_block: int, last_block: int, batches: Batches) -> None:
    """Fill ``batches`` with the informative tokens of these blocks of documents."""
    size = 0
    for block in range(first_block, last_block + 1):
        size += _deal(tokens, s, block, batches.entries[size:])

    last_with = np.full((2, MARKS), -1, np.int32)  # the last batch to hold a document, or a word
    sizes, batch, n = pointer(batches.sizes, 0), 0, 0
    for place in range(size):
        entry = pointer(batches.entries, place * FIELDS)
        d, j = entry[DOC] & MARKS - 1, entry[WORD] & MARKS - 1
        if (n == BATCH) | (last_with[0, d] == batch) | (last_with[1, j] == batch):
            sizes[batch] = n
            batch, n = batch + 1, 0
        last_with[0, d] = last_with[1, j] = batch
        n += 1
    sizes[batch], sizes[batch + (n > 0)] = n, 0
