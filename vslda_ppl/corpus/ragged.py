"""Rows of unequal length, held as one flat array and the offsets at which the rows start."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

BLOCK = 1 << 20
"""Values handled at a time, which bounds the size of temporary arrays."""


class Ragged(NamedTuple):
    """Row ``i`` is ``values[offsets[i]:offsets[i + 1]]``."""

    values: np.ndarray
    offsets: np.ndarray


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    """Return the offsets of rows with the given lengths."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def blocks(offsets: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield ranges of consecutive rows that hold about ``BLOCK`` values each."""
    first = 0
    while first < len(offsets) - 1:
        last = max(int(np.searchsorted(offsets, offsets[first] + BLOCK, "right")) - 1, first + 1)
        yield first, last
        first = last


def in_blocks(table: Ragged) -> Iterator[Ragged]:
    """Yield the rows of each of `blocks`."""
    for first, last in blocks(table.offsets):
        bounds = table.offsets[first : last + 1]
        yield Ragged(table.values[bounds[0] : bounds[-1]], bounds - bounds[0])


def concatenate(tables: Sequence[Ragged]) -> Ragged:
    """Return the rows of each table in turn."""
    lengths = np.concatenate([np.diff(table.offsets) for table in tables])
    return Ragged(np.concatenate([table.values for table in tables]), offsets_of(lengths))


def first_copies(table: Ragged) -> np.ndarray:
    """Return for each row the first that equals it. An empty row is no copy of another."""
    seen: dict[bytes, int] = {}
    firsts = [
        seen.setdefault(blake2b(table.values[a:b].data, digest_size=16).digest(), i) if a < b else i
        for i, (a, b) in enumerate(pairwise(table.offsets.tolist()))
    ]
    return np.array(firsts, np.int64)


def take_rows(table: Ragged, rows: np.ndarray) -> Ragged:
    """Return the given rows, in the given order."""
    starts = table.offsets[rows]
    lengths = table.offsets[rows + 1] - starts
    offsets = offsets_of(lengths)
    values = np.empty(offsets[-1], table.values.dtype)
    for first, last in blocks(offsets):
        shift = np.repeat(starts[first:last] - offsets[first:last], lengths[first:last])
        begin, end = offsets[first], offsets[last]
        values[begin:end] = table.values[np.arange(begin, end) + shift]
    return Ragged(values, offsets)


def renumber(table: Ragged, numbers: np.ndarray) -> Ragged:
    """Replace each value ``v`` by ``numbers[v]``, leaving it out where that is negative."""
    values = np.empty(len(table.values), np.int32)
    offsets = np.zeros_like(table.offsets)
    for first, last in blocks(table.offsets):
        bounds = table.offsets[first : last + 1]
        renumbered = numbers[table.values[bounds[0] : bounds[-1]]]
        kept = renumbered >= 0
        offsets[first : last + 1] = offsets[first] + offsets_of(kept)[bounds - bounds[0]]
        values[offsets[first] : offsets[last]] = renumbered[kept]
    return Ragged(values[: offsets[-1]], offsets)


def count_values(values: np.ndarray, size: int) -> np.ndarray:
    """Return how often each of ``0 .. size - 1`` occurs."""
    counts = np.zeros(size, np.int64)
    for start in range(0, len(values), BLOCK):
        counts += np.bincount(values[start : start + BLOCK], minlength=size)
    return counts
