"""Rows of cells as people lay them out: a title, a header, units, documents and totals."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise

from vslda_ppl.corpus.columns import SAMPLE_ROWS, TEXT_OPTION, canonical, is_prose, listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats import records
from vslda_ppl.corpus.formats.records import from_records, is_number, typed_column
from vslda_ppl.corpus.formats.source import Source

SKIP_OPTION = "skip_rows= (--skip-rows)"
MAX_TITLES = 30
Row = tuple[str, list[str]]
"""A place in the file for messages, such as "line 3", and the cells there."""

_HEADING = r"\b(id|text|label|name|title|body|review|comment|answer|response|feedback|abstract)s?\b"
_CODE = re.compile(r"\S*[\d@/]")  # numbers, dates, prices, ids and addresses start so
_SURVEY_HEADING = re.compile(r"\{.ImportId.:.*|Open-Ended Response")  # Qualtrics, SurveyMonkey
_TOTAL = re.compile(r"(grand |sub-? ?)?(total[se]?|totaal|gesamt|summe|sum):?")


def width(cells: list[str]) -> int:
    """Count the cells up to the last that is not blank."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def unskipped[T](rows: Iterable[T], source: Source) -> Iterator[T]:
    """Yield the rows that the user has not asked to skip."""
    return (row for number, row in enumerate(rows, 1) if number not in (source.skip_rows or ()))


def position(cells: list[str], name: str) -> int | None:
    """Return the position of the cell that holds a column's name, if one does."""
    name = canonical(name)
    return next((i for i, c in enumerate(cells) if len(c) < 1000 and canonical(c) == name), None)


def find_header(head: list[list[str]], source: Source) -> int:
    """Return the position of the first row that names the text or ids, or is as wide as most."""
    if source.skip_rows is not None or not source.header:
        return 0
    widths = Counter(filter(None, map(width, head)))
    usual = max(widths, key=lambda each: (widths[each], each), default=0)
    first = next((i for i, cells in enumerate(head) if width(cells) >= usual), 0)
    for name in (source.text_name, source.id_column or "id"):
        for i, cells in enumerate(head[:MAX_TITLES]):
            if (j := position(cells, name)) is not None:
                # Among single words, "text" or "ID" is a value: a kind of post, or Idaho.
                below = [bool(re.search(r"[\d\s]", cell)) for cell in _column(head[i + 1 :], j)]
                if i <= first or source.text_column == [name] or 2 * sum(below) >= len(below) > 0:
                    return i
    return first


def _column(grid: list[list[str]], j: int) -> list[str]:
    cells = (row[j].strip() for row in grid if j < len(row))
    return [cell for cell in cells if cell.lower() not in records.MISSING]


def _words_over(grid: list[list[str]], kind: Callable) -> list[int]:
    """Return the columns in which every cell but the first is of a kind."""
    words = [j for j in range(len(grid[0])) if _column(grid[:1], j) and not kind(grid[0][j])]
    return [j for j in words if (below := _column(grid[1:], j)) and all(map(kind, below))]


def _values(grid: list[list[str]]) -> list[str]:
    """Return the first row's cells that are data: numbers, and those that recur below."""
    return [c for j, c in enumerate(grid[0]) if is_number(c) or c in _column(grid[1:], j)]


def from_grid(source: Source, rows: Iterable[Row], decimal_comma: bool = False) -> Corpus:
    """Return one document for each row under the header, but for blanks, units and totals."""
    rows = _filled(rows, source)
    head = list(islice(rows, SAMPLE_ROWS))
    grid = [cells for _, cells in head]
    start = find_header(grid, source)
    if len(head) <= start + source.header:
        return Corpus.from_texts([])
    header = grid[start] if source.header else [""] * max(map(len, grid))
    names = [cell.strip() or str(i + 1) for i, cell in enumerate(header)]
    if source.header:
        top = head[start]
        start += 1 if source.skip_rows is not None else 1 + _n_subheads(head[start + 1 :])
        _check_header(*top, grid[start:], source)
    if skipped := [" ".join(c).strip() for c in grid[:start] if c is not header]:
        source.notes.append(f"skipped as titles or units: {listing(skipped)}")
    texts, _ = records.chosen(source, names, [dict(enumerate(cells)) for cells in grid[start:]])
    body = _records(source, chain(head[start:], rows), header, texts)
    corpus = from_records(source, names, body, partial(typed_column, comma=decimal_comma))
    unnamed = {name for name, cell in zip(names, header, strict=True) if not cell.strip()}
    margins = [name for name, c in corpus.metadata.items() if name in unnamed and c.isna().all()]
    return replace(corpus, metadata=corpus.metadata.drop(columns=margins))


def _filled(rows: Iterable[Row], source: Source) -> Iterator[Row]:
    """Leave out blank rows, but for the ``""`` that is an empty text in a table of one column."""
    skipped = pending = widest = 0
    for place, cells in rows:
        if any(map(str.strip, cells)) or len(cells) == widest == 1:
            skipped, pending, widest = skipped + pending * bool(widest), 0, max(widest, len(cells))
            yield place, cells
        else:
            pending += 1
    if skipped:
        source.notes.append(f"blank rows skipped: {skipped:,}")


def _check_header(place: str, header: list[str], body: list[list[str]], source: Source) -> None:
    """Refuse a header that could as well be the first document."""
    if source.text_column or position(header, "text") is not None:
        return
    grid = [header, *(cells for cells in body if cells != header)]
    below = [_column(grid[1:], j) for j in range(len(header))]
    if not (odd := _values(grid)) and not _words_over(grid, _CODE.match):
        odd = [cell for cell in header if is_prose([cell])]
        named = re.search(_HEADING, canonical(" ".join(header)))
        if not named and len(header) > 1 and all(map(_could_lead, header, below, strict=False)):
            odd += [cell for cell in header if " " in cell.strip()]
    if odd:
        raise ValueError(
            f"The header is missing or unclear: {place} holds {odd[0][:60]!r}, which may not be a "
            f"column's name. If there is a header, name the text column with {TEXT_OPTION}. "
            "If there is none, pass header=False (--no-header)."
        )


def _could_lead(cell: str, below: list[str]) -> bool:
    """Tell whether a column has no repeats, and one in 20 of its cells is as short as the first."""
    as_short = sum(len(other.split()) <= len(cell.split()) for other in below)
    return len(set(below)) == len(below) < 20 * (as_short + 1)


def _n_subheads(body: list[Row]) -> int:
    """Count the rows under the header that describe the columns."""
    grid = [cells for _, cells in body] or [[]]
    for number in (2, 1):
        if any(map(_SURVEY_HEADING.fullmatch, chain(*grid[number - 1 : number]))):
            return number
    words = _words_over(grid, is_number)
    if not (words or set(grid[0]) == {"", "-"}) or _values(grid):  # "-" is the unit of a ratio
        return 0
    if all(re.fullmatch(r"\W*|[(\[].*[)\]]", c) for j, c in enumerate(grid[0]) if j not in words):
        return 1
    message = (
        f"There is {grid[0][words[0]][:60]!r} in {body[0][0]}, above numbers: is it a second "
        f"header? Give the rows to leave out with {SKIP_OPTION}, or 0 if it is a document."
    )
    if len({grid[0][j] for j in words}) > 1:
        raise ValueError(message)
    warnings.warn(message, stacklevel=2)
    return 0


def _records(
    source: Source, rows: Iterable[Row], header: list[str], texts: list[int]
) -> Iterator[records.Record]:
    """Yield the rows that are documents."""
    skipped = []
    above: list[list[str]] = []
    for (place, cells), (following, _) in pairwise(chain(rows, [("", [])])):
        if len(cells) > len(header) and width(cells) > len(header):
            raise ValueError(
                f"There are {width(cells)} cells in {place}, but only {len(header)} columns. Give "
                "every column a name; in a CSV file, put quotes around any text that holds the "
                "separator, or set separator= (--separator) and quote= (--quote)."
            )
        if (cells == header and width(header) > 1) or _is_total(cells, above, texts, not following):
            skipped.append(place)
        else:
            above.append([cell if len(cell) < 25 else "" for cell in cells])  # not the texts
            yield dict(enumerate(cells))
    if skipped:
        source.notes.append(f"skipped as totals or headers ({len(skipped):,}): {listing(skipped)}")


def _is_total(cells: list[str], above: list[list[str]], texts: list[int], last: bool) -> bool:
    """Tell whether a row is "Total" and numbers, or is last and only sums of 3 numbers or more."""
    if not last and any([cells[j].strip() for j in texts if j < len(cells)]):
        return False
    label, *rest = [cell.strip().lower() for cell in cells if cell.strip()] or [""]
    if last and all(map(is_number, [label, *rest])):
        sums = [typed_column([*_column(above, j), c]) for j, c in enumerate(cells) if c.strip()]
        numeric = all(each.dtype != object and (each != 0).sum() > 3 for each in sums)
        return numeric and all(abs(each.sum() - 2 * each.iloc[-1]) < 1e-6 for each in sums)
    return bool(_TOTAL.fullmatch(label) and rest) and all(re.search(r"\d", c) for c in rest)
