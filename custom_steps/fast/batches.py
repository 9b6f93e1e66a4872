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
    """A list of tokens, cut into batches."""

    entries: Array  # (tokens, FIELDS), with spare rows for reading ahead
    sizes: Array  # of each batch in turn, then 0


def plan(tokens: Tokens, s: Array, spans: Array, spare: Batches | None = None) -> Batches:
    """The informative tokens of these spans of runs, written over ``spare`` if it has room."""
    size = _size(tokens.runs, s, spans)
    if spare is None or len(spare.sizes) <= size:
        del spare  # so that two plans never take memory at once
        spare = Batches(
            np.empty((size + 2 * BATCH, FIELDS), np.uint32), np.empty(size + 1, np.uint8)
        )
    spare.entries[size : size + 2 * BATCH] = 0
    _deal(tokens, s, spans, size, spare.entries)
    _cut(Batches(spare.entries, spare.sizes[: size + 1]), np.full((2, MARKS), -1, np.int32))
    return spare


@kernel(allocates=False, nogil=True)
def _size(runs: Array, s: Array, spans: Array) -> int:
    size = 0
    for span in range(len(spans)):
        for run in range(spans[span, 0], spans[span, 1]):
            size += runs[run, 2] * s[np.uint32(runs[run, 0])]
    return size


@kernel(allocates=False, nogil=True)
def _deal(tokens: Tokens, s: Array, spans: Array, size: int, entries: Array) -> None:
    """Cut the tokens, sorted by word, into BATCH parts, which give a token each in turn."""
    runs, docs, part, place = tokens.runs, pointer(tokens.doc, 0), 0, 0
    for span in range(len(spans)):
        for run in range(spans[span, 0], spans[span, 1]):
            j, first = np.uint32(runs[run, 0]), runs[run, 1]
            for i in range(first, first + runs[run, 2] * s[j]):
                entry = pointer(entries, place * FIELDS)
                entry[TOKEN], entry[DOC], entry[WORD] = i, docs[i], j
                place += BATCH
                if place >= size:
                    part += 1
                    place = part


@kernel(allocates=False, nogil=True)
def _cut(batches: Batches, last_with: Array) -> None:
    """Fill in the sizes. ``last_with`` has the last batch to hold each document, and each word."""
    sizes, batch, n = pointer(batches.sizes, 0), 0, 0
    for place in range(len(batches.sizes) - 1):
        entry = pointer(batches.entries, place * FIELDS)
        d, j = entry[DOC] & MARKS - 1, entry[WORD] & MARKS - 1
        if (n == BATCH) | (last_with[0, d] == batch) | (last_with[1, j] == batch):
            sizes[batch] = n
            batch, n = batch + 1, 0
        last_with[0, d] = last_with[1, j] = batch
        n += 1
    sizes[batch], sizes[batch + (n > 0)] = n, 0
