"""Rows of cells as people lay them out: a title, a header, documents and blank rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from vslda_ppl.corpus.columns import TEXT_OPTION, canonical, listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.cells import typed_column
from vslda_ppl.corpus.formats.records import Record, from_records
from vslda_ppl.corpus.formats.source import Source

HEAD_ROWS = 200
MAX_TITLE_ROWS = 30
_SENTENCE = re.compile(r"\S\s+\S+\s+\S+\s+\S|\w{3}[.!?]\s*$")


class Row(NamedTuple):
    """A row's cells, and its place in the file for messages, such as "line 3"."""

    place: str
    cells: list[str]


def filled(cells: list[str]) -> int:
    """Count the cells that are not blank."""
    return sum(bool(cell.strip()) for cell in cells)


def names_text(cells: list[str], source: Source) -> bool:
    """Tell whether one of the cells is the name of the text column."""
    return _holds(cells, source.text_column or "text")


def _holds(cells: list[str], name: str) -> bool:
    return any(len(cell) < 1000 and canonical(cell) == canonical(name) for cell in cells)


def find_header(head: list[list[str]], source: Source) -> int:
    """Return the position of the header among the first rows.

    It is the first row that names the text or the ids, or else the first as wide as most rows.
    """
    widths = Counter(_width(cells) for cells in head if filled(cells))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    widest = next((i for i, cells in enumerate(head) if _width(cells) >= usual), 0)
    for name in (source.text_column or "text", source.id_column or "id"):
        for i, cells in enumerate(head[:MAX_TITLE_ROWS]):
            # "text" may also be a value, in a column of media types for instance.
            if _holds(cells, name) and (
                i <= widest or name == source.text_column or not _data_cell(head, i)
            ):
                return i
    return widest


def _width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def _data_cell(head: list[list[str]], position: int) -> str | None:
    """Return a cell that makes a row look like a document: a number, or a value that recurs."""
    row = head[position]
    below = [cells for cells in head[position + 1 :] if cells != row]
    for i, cell in enumerate(row):
        recurs = cell.strip() and any(cells[i : i + 1] == [cell] for cells in below)
        if recurs or re.fullmatch(r"[-+]?\d[\d.,:/ -]*", cell.strip()):
            return cell
    return None


def from_grid(source: Source, rows: Iterable[Row], decimal_comma: bool = False) -> Corpus:
    """Return one document for each row under the header that is not blank."""
    rows = dropwhile(lambda row: not filled(row.cells), rows)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return Corpus.from_texts([])
    if source.header:
        position = _checked_header(head, source)
        header = head[position].cells
    else:
        position, header = -1, [""] * max(len(row.cells) for row in head)
    names = [cell.strip() or str(i + 1) for i, cell in enumerate(header)]
    records = _records(source, chain(head[position + 1 :], rows), header)
    corpus = from_records(source, names, records, partial(typed_column, comma=decimal_comma))
    unnamed = {name for name, cell in zip(names, header, strict=True) if not cell.strip()}
    margins = [name for name, c in corpus.metadata.items() if name in unnamed and c.isna().all()]
    return replace(corpus, metadata=corpus.metadata.drop(columns=margins))


def _checked_header(head: list[Row], source: Source) -> int:
    grid = [row.cells for row in head]
    position = find_header(grid, source)
    place, header = head[position]
    if not source.text_column and not names_text(header, source):
        suspect = _data_cell(grid, position) or next(filter(_SENTENCE.search, header), None)
        if suspect:
            raise ValueError(
                f"The header is missing or unclear: {place} holds {suspect[:60]!r}, which does not "
                f"look like a column name. If there is a header, name the text column with "
                f"{TEXT_OPTION}. If there is none, pass header=False (--no-header)."
            )
    titles = [" ".join(cells).strip() for cells in grid[:position] if filled(cells)]
    if titles:
        source.notes.append(f"skipped above the header: {listing(titles)}")
    return position


def _records(source: Source, rows: Iterable[Row], header: list[str]) -> Iterator[Record]:
    """Yield the rows that are documents.

    A row with nothing in it is spacing. The exception is the lone quoted cell by which a CSV
    writer marks an empty text in a table of one column.
    """
    spacing = pending = repeats = 0
    for place, cells in rows:
        if not any(map(str.strip, cells)) and not len(cells) == len(header) == 1:
            pending += 1
        elif cells == header and filled(header) > 1:
            repeats += 1
        elif filled(cells[len(header) :]):
            raise ValueError(
                f"There are {_width(cells)} cells in {place}, but only {len(header)} columns. "
                "Give every column a name; in a CSV file, put double quotes around any text that "
                "holds the separator."
            )
        else:
            spacing, pending = spacing + pending, 0
            yield dict(enumerate(cells))
    if spacing:
        source.notes.append(f"blank rows skipped: {spacing:,}")
    if repeats:
        source.notes.append(f"repeated headers skipped: {repeats:,}")
