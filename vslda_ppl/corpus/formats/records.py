"""From a stream of records to a corpus with typed metadata, without holding the texts."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from vslda_ppl.corpus import columns
from vslda_ppl.corpus.container import Corpus, from_cells
from vslda_ppl.corpus.documents import joined
from vslda_ppl.corpus.formats.source import Source

Record = dict[int, Any]
"""A document's cells, by the position of their column."""

MISSING = {"", "-", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "#num!"}
# A leading zero, or more digits than a float holds, marks a code and not a quantity.
_NUMBER = (
    r"[-+]?(?:(?:0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{group} ][0-9]{{3}}){{1,4}})"
    r"(?:[{point}][0-9]+)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?"
)
_PATTERNS = {p: re.compile(_NUMBER.format(point=p, group=g)) for p, g in (".,", ",.")}


def typed_column(cells: list[str | None], comma: bool = False) -> pd.Series:
    """Return numbers if there is exactly one way to read all the cells as such, else the text.

    ``1,234`` alone is ambiguous. So is ``1.234`` where `comma` says that the file may come from a
    locale that writes a decimal comma.
    """
    texts = [(cell or "").strip() for cell in cells]
    present = {text for text in set(texts) if text.lower() not in MISSING}
    numbers = _numbers(present, point=".")
    if comma or any("," in text for text in present):
        other = _numbers(present, point=",")
        numbers = None if numbers and other and numbers != other else numbers or other
    if numbers:
        return pd.Series([numbers.get(text) for text in texts])
    return pd.Series([text or None for text in texts], dtype=object)


def _numbers(texts: set[str], point: str) -> dict[str, float] | None:
    numbers = {}
    for text in texts:
        plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
        if not _PATTERNS[point].fullmatch(plain):
            return None
        plain = re.sub(f"[^-+0-9eE{point}]", "", plain).replace(point, ".")
        numbers[text] = int(plain) if plain.lstrip("+-").isdigit() else float(plain)
    return numbers


def exact_column(cells: list[Any]) -> pd.Series:
    """Return numbers, with None for a gap, as floats unless that would round a whole number."""
    large = any(isinstance(cell, int) and abs(cell) > 2**53 for cell in cells)
    return pd.Series(cells, dtype=object if large and None in cells else None)


def is_number(cell: str) -> bool:
    """Tell whether a cell looks like a number, a date or a time."""
    return bool(re.fullmatch(r"\s*[-+]?\d[\d.,:/ TZ+-]*", cell))


def chosen(source: Source, names: list[str], head: list[Record]) -> tuple[list[int], int | None]:
    """Return the positions of the text columns and of the ids, given the first records."""
    sample = pd.DataFrame(head, columns=range(len(names)), dtype=object).set_axis(names, axis=1)
    return columns.choose_columns(sample, source.text_column, source.id_column)


def from_records(
    source: Source, names: list[str], records: Iterator[Record], typed: Callable = typed_column
) -> Corpus:
    """Return one document a record. `names` may grow as the records are read.

    `typed` makes a metadata column of its cells, among which an absent one is None.
    """
    head = list(islice(records, columns.SAMPLE_ROWS))
    if not head:
        return Corpus.from_texts([])
    texts, ids = chosen(source, names, head)
    others: dict[int, list[Any]] = {}
    corpus = from_cells(_texts(chain(head, records), texts, names, others), **source.splitting)
    source.notes.extend(columns.choice_notes(names[texts[0]], source.text_column))
    labels = range(1, corpus.n_texts + 1) if ids is None else others.pop(ids, None)
    metadata = pd.DataFrame({i: typed(column) for i, column in others.items()})
    metadata.columns = pd.Index([names[i] for i in others], dtype=object)
    sample = metadata.head(columns.SAMPLE_ROWS)
    amounts = sample.map(lambda c: type(c) is str and bool(re.fullmatch(r"\W?\d[\d.,]*\s?\W?", c)))
    if odd := [name for name, column in amounts.items() if column.mean() > 0.5]:
        source.notes.append(f"kept as text, not being plain numbers: {columns.listing(odd)}")
    return corpus.labelled(labels, metadata)


def _texts(
    records: Iterable[Record], texts: list[int], names: list[str], others: dict[int, list[Any]]
) -> Iterator[Any]:
    """Yield each record's text, and put its other cells in `others`."""
    for row, record in enumerate(records):
        for i in range(len(names)):
            if i not in texts:
                if i not in others:
                    others[i] = [None] * row
                others[i].append(record.get(i))
        yield joined([record.get(i) for i in texts])
