"""A table of counts as a list for each row, of the topics that it holds.

A list is a series of lines: WIDTH topics, then their WIDTH counts. A place whose count is 0 is
free. No topic is listed twice, but for `nobody`, which pads the last line.
"""

from typing import NamedTuple

import numpy as np

from custom_steps.fast import lanes
from custom_steps.fast.lanes import WIDTH, Row, pointer
from custom_steps.jit import kernel
from custom_steps.state import Array, list_occupied

LINE = 2 * WIDTH
FIRST, SIZE = range(2)  # the columns of `Lists.rows`


class Lists(NamedTuple):
    """The lists of all rows."""

    rows: Array  # (R, 2) where each list starts in `lines`, and how many places it has used
    lines: Array
    nobody: int  # a topic past the table's last column


def from_table(table: Array, totals: Array) -> Lists:
    """Move the counts out of a table, whose rows sum to ``totals`` at most."""
    width = table.shape[1]
    room = -(-np.minimum(totals, width, dtype=np.int64) // WIDTH) * LINE
    rows = np.zeros((len(table), 2), np.int64)
    rows[:, FIRST] = np.cumsum(room) - room
    lists = Lists(rows, lanes.table(1, room.sum(), np.int32)[0], width)
    _take(table, room, np.empty(width, np.uint32), lists)
    return lists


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


@kernel(allocates=False)
def _take(table: Array, room: Array, topics: Array, lists: Lists) -> None:
    for r in range(len(table)):
        line, cells = start(lists, r), table[r]
        lists.rows[r, SIZE] = size = list_occupied(cells, topics) if room[r] else 0
        for place in range(size):
            k = topics[place]
            line[at(place)], line[at(place) + WIDTH], cells[k] = k, cells[k], 0
        for place in range(size, lines(lists, r) * WIDTH):
            line[at(place)] = lists.nobody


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
        lists.rows[r, SIZE] += 1
        for place in range(size, lines(lists, r) * WIDTH):
            line[at(place)] = lists.nobody
    line[at(free)] = k
    return at(free)
