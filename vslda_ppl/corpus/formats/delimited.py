"""CSV and TSV files."""

import csv
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from operator import not_
from typing import Any

from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.grid import HEAD_ROWS, Row, filled, find_header, from_grid, names_text
from vslda_ppl.corpus.formats.source import Source

SEPARATORS = ",;\t|"


def read_csv(source: Source, separators: str = SEPARATORS) -> Corpus:
    """Read a table with whichever of the separators fits it best; a tie goes to the first."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        lines = list(islice(_lines(source), 5 * HEAD_ROWS))
        separator = max(separators, key=lambda each: _fit(_head(lines, each), source))
        unquoted = separator == "\t" and _quotes_are_text(source)
        rows = _rows(_lines(source), separator, csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL)
        return from_grid(source, _checked_short(rows), decimal_comma=separator == ";")
    finally:
        csv.field_size_limit(limit)


def read_tsv(source: Source) -> Corpus:
    """Read a table that is expected to have tabs."""
    return read_csv(source, "\t,;|")


def _lines(source: Source) -> Iterator[str]:
    """Yield the lines, with Excel's ``sep=;`` hint as a blank one."""
    lines = source.lines()
    first = next(lines, "")
    return chain(["\n" if first.lower().startswith("sep=") and len(first) <= 6 else first], lines)


def _head(lines: list[str], separator: str) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(islice(filter(filled, rows), HEAD_ROWS))


def _fit(head: list[list[str]], source: Source) -> tuple[bool, bool, float, int]:
    """Rank a way of splitting: it finds the text column, several columns, rows of equal length."""
    if not head:
        return False, False, 0, 0
    header, *body = head[find_header(head, source) :]
    regular = sum(len(cells) == len(header) for cells in body) / len(body) if body else 1
    several = len(header) > 1 and regular >= 0.5
    return source.header and names_text(header, source), several, regular, len(header)


def _rows(lines: Iterable[str], separator: str, quoting: Any = csv.QUOTE_MINIMAL) -> Iterator[Row]:
    reader = csv.reader(
        (line if line.strip() else "\n" for line in lines),
        delimiter=separator,
        quoting=quoting,
        skipinitialspace=True,
        strict=True,
    )
    start = 1
    try:
        for cells in reader:
            yield Row(f"line {start}", cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"The quotes do not pair up in the row that starts on line {start} ({error}). Close "
            'the quoted cell, and write a quote inside it as "". The file may also be cut short.'
        ) from None


def _quotes_are_text(source: Source) -> bool:
    """Tell whether every line of a tab-separated file is a row that quoting would break or merge.

    Spreadsheets quote the cells of such files, while most scripts do not.
    """
    tabs = [line.count("\t") for line in _lines(source) if line.strip()]
    if len(set(dropwhile(not_, tabs))) > 1:  # a title has no tabs
        return False
    try:
        n_rows = sum(bool(filled(row.cells)) for row in _rows(_lines(source), "\t"))
    except ValueError:
        return True
    return any(tabs) and n_rows < len(tabs)


def _checked_short(rows: Iterable[Row]) -> Iterator[Row]:
    """Pass the rows on, and warn if some are shorter than one above them."""
    widest, short = 0, []
    for row in rows:
        if len(row.cells) < widest and filled(row.cells):
            short.append(row.place)
        widest = max(widest, len(row.cells) if row.cells and row.cells[-1] else 0)
        yield row
    if short:
        warnings.warn(
            f"Some rows lack cells ({len(short):,}, first on {short[0]}), and were read as "
            "documents with those cells empty. If a text has a line break, put double quotes "
            "around it.",
            stacklevel=2,
        )
