"""JSON Lines, and a JSON array of the same records."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from vslda_ppl.corpus.columns import canonical
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.cells import typed_column
from vslda_ppl.corpus.formats.records import Record, from_records
from vslda_ppl.corpus.formats.source import Source

MAX_KEYS = 2000


def read_jsonl(source: Source) -> Corpus:
    """Read one object, or one string, a document."""
    names: list[str] = []
    return from_records(source, names, _records(_values(source), names), _typed)


def _values(source: Source) -> Iterator[tuple[str, Any]]:
    if "".join(source.head(1)).lstrip().startswith("["):
        for number, value in enumerate(_parsed("".join(source.lines()), 1), 1):
            yield f"Item {number}", value
    else:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield f"Line {number}", _parsed(line.rstrip(), number)


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {first_line + error.lineno - 1} is not valid JSON at column {error.colno} "
            f'({error.msg}). Each line must hold one whole object, such as {{"text": "..."}}.'
        ) from None


def _records(values: Iterable[tuple[str, Any]], names: list[str]) -> Iterator[Record]:
    """Yield the objects by column, adding each new key to `names`."""
    positions: dict[str, int] = {}
    for place, value in values:
        if value is None or isinstance(value, str):
            value = {"text": value}
        if not isinstance(value, dict):
            raise ValueError(
                f'{place} holds {value!r:.40}, where an object such as {{"text": "..."}} belongs.'
            )
        for key in value:
            if key not in positions:
                positions[key] = _position(key, value, names)
        yield {positions[key]: cell for key, cell in value.items()}


def _position(key: str, record: dict[str, Any], names: list[str]) -> int:
    """Return a new key's column, which other records may have named in another case."""
    for position, name in enumerate(names):
        if name not in record and canonical(name) == canonical(key):
            return position
    if len(names) >= MAX_KEYS:
        raise ValueError(
            f"The objects have over {MAX_KEYS:,} different keys. Each document must be an object "
            'of its own, such as {"id": "a", "text": "..."}.'
        )
    names.append(key)
    return len(names) - 1


def _typed(cells: list[Any]) -> pd.Series:
    """Return numbers, whether or not they were quoted, and anything else as it is."""
    if all(cell is None or isinstance(cell, int | float) for cell in cells):
        return pd.Series(cells)
    numbers = typed_column([None if cell is None else str(cell) for cell in cells])
    return pd.Series(cells, dtype=object) if numbers.dtype == object else numbers
