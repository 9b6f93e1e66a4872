"""JSON Lines, and a JSON array of the same records."""

import json
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any

import pandas as pd

from vslda_ppl.corpus.columns import canonical, is_prose, listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.records import Record, exact_column, from_records, typed_column
from vslda_ppl.corpus.formats.source import Source
from vslda_ppl.corpus.limits import TOO_DEEP, check_nesting

MAX_KEYS = 2000
_DECODER = json.JSONDecoder(strict=False)


def read_jsonl(source: Source) -> Corpus:
    """Read one object, or one string, a document."""
    head = source.head(2)
    if head and (head[0][0] == "[" or head[0][-1] in "{[," or (head[0][0], len(head)) == ("{", 1)):
        items = _unwrapped(_parsed("".join(source.lines()), 1), source)
        values = ((f"Item {number}", item) for number, item in enumerate(items, 1))
    else:
        lines = enumerate(source.lines(), 1)
        values = ((f"Line {n}", _parsed(line.rstrip(), n)) for n, line in lines if line.strip())
    names: list[str] = []
    return from_records(source, names, _records(values, names), _typed)


def _unwrapped(whole: Any, source: Source) -> list[Any]:
    """Return the documents of a file that is one value: an array, columns, or a wrapped array."""
    if not isinstance(whole, dict):
        return whole
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    held = [key for key, v in lists.items() if is_prose(v) or (v and isinstance(v[0], dict))]
    plain = not any(isinstance(v[0], dict) for v in lists.values() if v)
    if plain and len(lists) == len(whole) > 1 and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if len(held) == 1 and (len(whole) == 1 or "text" not in map(canonical, whole)):
        source.notes.append(f"documents under the key {held[0]!r}")
        return lists[held[0]]
    if held[1:] or (len(whole) > 1 and all(isinstance(v, dict) for v in whole.values())):
        raise ValueError(
            f"It is one object, with the keys {listing(list(whole))}. Save one object a document, "
            "or load the documents with pandas and pass them to Corpus.from_frame."
        )
    return [whole]


def _parsed(text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {first_line + error.lineno - 1} is not valid JSON at column {error.colno} "
            f'({error.msg}). Each line must hold one whole object, such as {{"text": "..."}}.'
        ) from None


def _records(values: Iterable[tuple[str, Any]], names: list[str]) -> Iterator[Record]:
    """Yield the objects by column, adding each new key to `names`."""
    positions: dict[str, int] = {}
    for place, value in values:
        record = {"text": value} if value is None or isinstance(value, str) else value
        if not isinstance(record, dict):
            raise ValueError(f'{place} holds {value!r:.40}, not an object such as {{"text": "a"}}.')
        for key in filterfalse(positions.__contains__, record):
            # Other records may have named the column in another case.
            same = (n for n in names if n not in record and canonical(n) == canonical(key))
            positions[key] = positions.get(next(same, key), len(names))
            if positions[key] == len(names):
                names.append(key)
            if len(names) > MAX_KEYS:
                raise ValueError(f"The limit is {MAX_KEYS:,} keys. Save one object a document.")
        yield {positions[key]: cell for key, cell in record.items()}


def _typed(cells: list[Any]) -> pd.Series:
    """Return numbers, whether or not they were quoted, and anything else as it is."""
    if all(cell is None or isinstance(cell, int | float) for cell in cells):
        return exact_column(cells)
    check_nesting(cells)
    numbers = typed_column([None if cell is None else str(cell) for cell in cells])
    return pd.Series(cells, dtype=object) if numbers.dtype == object else numbers
