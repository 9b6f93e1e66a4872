"""From a stream of records to a corpus, without holding the texts."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from vslda_ppl.corpus import columns
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.cells import nearly_numeric
from vslda_ppl.corpus.formats.source import Source

Record = dict[int, Any]
"""A document's cells, by the position of their column."""


def from_records(
    source: Source,
    names: list[str],
    records: Iterable[Record],
    typed: Callable[[list[Any]], pd.Series],
) -> Corpus:
    """Return one document a record. `names` may grow as the records are read.

    `typed` makes a metadata column of its cells, among which an absent one is None.
    """
    records = iter(records)
    head = list(islice(records, columns.SAMPLE_ROWS))
    if not head:
        return Corpus.from_texts([])
    sample = pd.DataFrame([[r.get(i) for i in range(len(names))] for r in head], dtype=object)
    sample.columns = pd.Index(names, dtype=object)
    (text,), ids = columns.choose_columns(sample, source.text_column, source.id_column)
    others: dict[int, list[Any]] = {}
    cells = _text_cells(chain(head, records), text, names, others)
    if any(columns.is_token_list(record.get(text)) for record in head):
        corpus = Corpus.from_tokens(cells)
    else:
        corpus = Corpus.from_texts(cells, **source.splitting)
    source.notes.extend(columns.choice_notes(names[text], source.text_column))
    labels = range(1, corpus.rows[-1] + 2) if ids is None else others.pop(ids)
    metadata = pd.DataFrame({i: typed(column) for i, column in others.items()})
    metadata.columns = pd.Index([names[i] for i in others], dtype=object)
    _note_untyped(source, metadata)
    return corpus.labelled(labels, metadata)


def _note_untyped(source: Source, metadata: pd.DataFrame) -> None:
    head = metadata.head(columns.SAMPLE_ROWS)
    names = [
        name for name, cells in head.items() if cells.dtype == object and nearly_numeric(cells)
    ]
    if names:
        source.notes.append(
            f"kept as text, since not every cell is plainly a number: {columns.listing(names)}"
        )


def _text_cells(
    records: Iterable[Record], text: int, names: list[str], others: dict[int, list[Any]]
) -> Iterator[Any]:
    """Yield each record's text, and put its other cells in `others`."""
    for row, record in enumerate(records):
        for i in range(len(names)):
            if i != text:
                if i not in others:
                    others[i] = [None] * row
                others[i].append(record.get(i))
        yield record.get(text)
