"""Which column of a table holds the texts, and which the ids."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

TEXT_OPTION = "text_column= (--text-column)"
ID_OPTION = "id_column= (--id-column)"
SAMPLE_ROWS = 1000
_SENTENCE = re.compile(r"\S\s+\S+\s+\S+\s+\S|\w{3}[.!?]\s*$")


def canonical(name: Any) -> str:
    """Return a column name without the differences of case and spacing that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def is_missing(value: Any) -> bool:
    """Tell whether a cell holds None, NaN or one of pandas's missing values."""
    return pd.isna(value) is True


def is_token_list(value: Any) -> bool:
    """Tell whether a cell holds a sequence rather than a text."""
    return isinstance(value, list | tuple | np.ndarray)


def is_prose(items: Iterable[Any]) -> bool:
    """Tell whether most of the text is in items that have four words, or end as a sentence does."""
    texts = [item for item in items if isinstance(item, str)]
    return 2 * sum(map(len, filter(_SENTENCE.search, texts))) > sum(map(len, texts))


def listing(names: Sequence[Any]) -> str:
    """Return the first names, quoted, for a message."""
    shown = ", ".join(repr(name)[:50] for name in names[:12])
    return shown + (", ..." if len(names) > 12 else "")


def choose_columns(
    frame: pd.DataFrame, text_column: Any, id_column: Hashable | None
) -> tuple[list[int], int | None]:
    """Return the positions of the text columns and of the id column, if there is one."""
    names = list(frame.columns)
    if not names:
        raise ValueError("The table has no columns. It needs one that holds the texts.")
    ids = _named(names, id_column, "id", ID_OPTION)
    several = isinstance(text_column, list | tuple) and text_column not in names
    asked = text_column if several else [text_column]
    texts = [_named(names, name, "text", TEXT_OPTION) for name in asked]
    return [i for i in texts if i is not None] or [_only_prose(frame, ids)], ids


def choice_notes(name: Any, asked: Any) -> list[str]:
    """Return a note on the text column, unless its name made it the obvious one."""
    return [] if asked or canonical(name) == "text" else [f"text column: {name!r}"]


def _named(names: list[Any], asked: Hashable | None, usual: str, option: str) -> int | None:
    wanted = usual if asked is None else asked
    found = [i for i, name in enumerate(names) if asked is not None and name == asked]
    found = found or [i for i, name in enumerate(names) if canonical(name) == canonical(wanted)]
    if len(found) > 1:
        raise ValueError(
            f"{len(found)} columns are called {wanted!r}: {listing([names[i] for i in found])}. "
            f"Rename one, or give the exact name with {option}."
        )
    if asked is not None and not found:
        raise ValueError(f"There is no column {asked!r}. Set {option} to one of {listing(names)}.")
    return found[0] if found else None


def _only_prose(frame: pd.DataFrame, ids: int | None) -> int:
    """Return the one column that can be the text: the only one with sentences, or phrases."""
    sample = frame.iloc[:: len(frame) // SAMPLE_ROWS + 1]
    sizes = {i: _mean_words(sample.iloc[:, i]) for i in range(frame.shape[1]) if i != ids}
    phrases = [i for i, size in sizes.items() if size > 1]
    candidates = [i for i in phrases if sizes[i] >= 3] or phrases or list(sizes)
    if len(candidates) != 1:
        names = [frame.columns[i] for i in candidates] or list(frame.columns)
        raise ValueError(
            f"The text column is ambiguous: none is called 'text', and it could be any of "
            f"{listing(names)}. Name it, or several to be joined, with {TEXT_OPTION}."
        )
    return candidates[0]


def _mean_words(column: pd.Series) -> float:
    cells = [cell.split() if isinstance(cell, str) else cell for cell in column]
    sizes = [
        sum(map(_has_letter, cell[:50])) for cell in cells if is_token_list(cell) and len(cell)
    ]
    return float(np.mean(sizes)) if sizes else 0.0


def _has_letter(token: Any) -> bool:
    return isinstance(token, str) and any(map(str.isalpha, token))


def as_label(value: Any) -> str:
    """Return an id or a word as a string; 7.0 is how a column with gaps stores 7."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else str(value)
