"""A table of counts as a list for each row, of the topics that it holds.

A list is a series of lines: WIDTH topics, then their WIDTH counts. A place whose count is 0 is
free. No topic is listed twice, but for `nobody`, which pads the last line.
"""

from typing import NamedTuple

import numpy as np

from custom_steps.fast import lanes
from custom_steps.fast.lanes import WIDTH, Row, pointer
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Tokens

LINE = 2 * WIDTH
FIRST, SIZE = range(2)  # the columns of `Lists.rows`


class Lists(NamedTuple):
    """The lists of all rows."""

    rows: Array  # (R, 2) where each list starts in `lines`, and how many places it has used
    lines: Array
    nobody: int  # a topic past the table's last column


def from_tables(tokens: Tokens, counts: Counts) -> tuple[Lists, Lists]:
    """Move the counts out of n_dk and n_kj. The labels say where they are, at no cost in K."""
    totals = counts.n_d, np.diff(tokens.start) * counts.s
    docs, words = (_empty(x, counts.n_dk.shape[1]) for x in totals)
    _take(tokens, counts, docs, words)
    return docs, words


def _empty(totals: Array, width: int) -> Lists:
    room = -(-np.minimum(totals, width, dtype=np.int64) // WIDTH) * LINE
    rows = np.zeros((len(totals), 2), np.int64)
    rows[:, FIRST] = np.cumsum(room) - room
    return Lists(rows, lanes.table(1, room.sum(), np.int32)[0], width)


@kernel(inline="always")
def at(place: int) -> int:
    """Where a list has its topic number ``place``. The count is WIDTH further on."""
    return place + (place & -WIDTH)


@kernel(inline="always")
def start(lists: Lists, r: int) -> Row:
    """The list of row r."""
    return pointer(lists.lines, pointer(lists.rows, 2 * r)[FIRST])


@kernel(inline="always")
def lines(lists: Lists, r: int) -> int:
    """The lines that row r has in use."""
    return (pointer(lists.rows, 2 * r)[SIZE] + WIDTH - 1) // WIDTH


@kernel(inner=True)
def _append(lists: Lists, r: int, k: int) -> int:
    """Give topic k a new place at the end of row r's list, and return where that is."""
    line, size = start(lists, r), lists.rows[r, SIZE]
    for lane in range(0 if size % WIDTH else WIDTH):
        line[at(size) + lane] = lists.nobody
    line[at(size)], lists.rows[r, SIZE] = k, size + 1
    return at(size)


@kernel(inner=True)
def _move(table: Array, lists: Lists, r: int, k: int) -> None:
    if table[r, k]:
        start(lists, r)[_append(lists, r, k) + WIDTH] = table[r, k]
        table[r, k] = 0


@kernel(allocates=False)
def _take(tokens: Tokens, counts: Counts, docs: Lists, words: Lists) -> None:
    for j in range(len(counts.s)):
        for i in range(tokens.start[j], tokens.start[j + 1] if counts.s[j] else 0):
            _move(counts.n_dk, docs, np.int64(tokens.doc[i]), np.int64(counts.z[i]))
            _move(counts.n_kj, words, j, np.int64(counts.z[i]))


@kernel(allocates=False)
def to_table(lists: Lists, table: Array) -> None:
    """Put the counts back."""
    for r in range(len(table)):
        line = start(lists, r)
        for place in range(lists.rows[r, SIZE]):
            table[r, line[at(place)]] = line[at(place) + WIDTH]


@kernel(inner=True)
def place_for(lists: Lists, r: int, k: int) -> int:
    """Where row r lists topic k. If it does not, k is given the first free place."""
    line, size = start(lists, r), lists.rows[r, SIZE]
    free = size
    for n in range(lines(lists, r)):
        lane, empty = lanes.find(line, n * LINE, k), lanes.find(line, n * LINE + WIDTH, 0)
        if lane < WIDTH:
            return n * LINE + lane
        free = min(free, n * WIDTH + empty if empty < WIDTH else size)
    if free == size:
        return _append(lists, r, k)
    line[at(free)] = k
    return at(free)
