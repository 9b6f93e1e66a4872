"""CSV and TSV files."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from operator import not_
from typing import Any

from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.grid import Row, find_header, from_grid, position, unskipped, width
from vslda_ppl.corpus.formats.source import Source

SEPARATOR_OPTION = "separator= (--separator)"
QUOTE_OPTION = "quote= (--quote)"


def read_csv(source: Source, separators: str = ",;\t|") -> Corpus:
    """Read a table with the one separator that fits it. A table of one column has the first."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        lines = list(islice(_lines(source), 1000))
        fits = {each: _fit(lines, each, source) for each in source.separator or separators}
        separator, *rivals = [each for each in fits if fits[each] == max(fits.values())]
        if rivals and fits[separator][1]:
            raise ValueError(
                f"Both {separator!r} and {rivals[0]!r} split the rows. Set {SEPARATOR_OPTION}."
            )
        quote = '"' if source.quote is None else source.quote
        if separator == "\t" and source.quote is None and _quotes_are_text(source):
            quote = ""
        rows = unskipped(_rows(_lines(source), separator, quote), source)
        return from_grid(source, _checked(rows, separator, source), decimal_comma=separator == ";")
    finally:
        csv.field_size_limit(limit)


def _lines(source: Source) -> Iterator[str]:
    """Yield the lines, with Excel's ``sep=;`` hint as a blank one."""
    lines = source.lines()
    first = next(lines, "")
    return chain(["\n" if first.lower().startswith("sep=") and len(first) <= 6 else first], lines)


def _fit(lines: list[str], separator: str, source: Source) -> tuple[float, ...]:
    """Rank a separator: it finds the text column, several columns, equal rows, few titles."""
    rows = unskipped(_rows(lines, separator, source.quote or '"', strict=False), source)
    head = [cells for _, cells in rows if width(cells)][:200] or [[]]
    start = find_header(head, source)
    sizes = list(map(len, head[start:]))
    several = sizes[0] > 1 and 2 * sum(size > 1 for size in sizes) > len(sizes)
    named = source.header and position(head[start], source.text_name) is not None
    return named, several, sizes.count(sizes[0]) / len(sizes), -start, sizes[0]


def _rows(lines: Iterable[str], separator: str, quote: str, strict: bool = True) -> Iterator[Row]:
    lines = (line if line.strip() not in ("", "```") else "\n" for line in lines)
    dialect: dict[str, Any] = {"delimiter": separator, "quotechar": quote or None, "strict": strict}
    reader = csv.reader(lines, skipinitialspace=True, **dialect)
    start = 1
    try:
        for cells in reader:
            yield f"line {start}", cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"The quotes do not pair up in the row that starts on line {start} ({error}). Close "
            f"the quoted cell and double any quote in it, or set {QUOTE_OPTION} to none if quotes "
            "are only text. The file may also be cut short."
        ) from None


def _quotes_are_text(source: Source) -> bool:
    """Tell whether every line of a TSV file is a row that quoting would break or merge."""
    tabs = [line.count("\t") for line in _lines(source) if line.strip()]
    if len(set(dropwhile(not_, tabs))) > 1:  # a title has no tabs
        return False
    try:
        n_rows = sum(bool(width(cells)) for _, cells in _rows(_lines(source), "\t", '"'))
    except ValueError:
        return True
    return any(tabs) and n_rows < len(tabs)


def _checked(rows: Iterable[Row], separator: str, source: Source) -> Iterator[Row]:
    """Pass the rows on, and tell of those that lack cells or seem to hold other rows."""
    # In prose, a space follows a separator, or it stands in a number.
    joins = re.compile(r"(?!\d{0}\d)\S{0}\S".format(re.escape(separator))).search
    widest, short, merged = 0, [], []
    for place, cells in rows:
        if len(cells) < widest and width(cells):
            short.append(place)
        widest = max(widest, len(cells) if cells and cells[-1] else 0)
        for j, cell in enumerate(cells):
            if "\n" in cell and 2 * cell.count(separator) > cell.count("\n") * (widest - 1) > 0:
                lines = cell.split("\n")[1:] if j else cell.split("\n")[:-1]
                merged += [place] if any(lines) and all(map(joins, filter(None, lines))) else []
        yield place, cells
    if merged and source.quote is None:
        message = (
            f"A quoted cell on {merged[0]} swallowed what look like rows. Set {QUOTE_OPTION} to "
            'none if quotes are only text, or to " if the cell is right.'
        )
        if separator == "\t":  # spreadsheets quote such files, and most scripts do not
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)
    if short:
        message = (
            f"Some rows have fewer cells than others ({len(short):,}, first on {short[0]}). Quote "
            f"texts with line breaks or separators, or set {QUOTE_OPTION} or {SEPARATOR_OPTION}."
        )
        if not source.header and source.separator is None:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)
