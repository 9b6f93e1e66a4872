"""Strings and tables as arrays of bytes, which netCDF keeps exactly.

Its own strings end at a NUL and cannot hold a lone surrogate, and its variable names are limited.
"""

import json
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

# Values that JSON lacks are stored as {tag: plain value}: (type, to plain, from plain).
_TAGGED: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "na": (type(pd.NA), lambda _: None, lambda _: pd.NA),
    "nat": (type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    "datetime": (datetime, lambda x: x.isoformat(), pd.Timestamp),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda x: str(pd.Timedelta(x)), pd.Timedelta),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "tuple": (tuple, lambda x: _plain(list(x)), tuple),
    "dict": (dict, lambda x: _plain([list(item) for item in x.items()]), dict),
}


def check_coordinate(words: pd.Index) -> None:
    """Refuse words that could not label a saved fit, before any time is spent on fitting."""
    unfit = list(filter(re.compile(r"[\x00\ud800-\udfff]").search, words))
    if unfit:
        raise ValueError(
            f"The word {unfit[0]!r} holds a NUL or half of a surrogate pair, so a fit could not be "
            f"saved. Clean the tokens, or remove such words ({len(unfit):,} in all) with "
            "corpus.prune(exclude=...)."
        )


def pack(values: list[Any]) -> np.ndarray:
    """Return a list as UTF-8 JSON. A value of an unknown type is stored as its text."""
    text = json.dumps(_plain(values), ensure_ascii=False)
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def unpack(data: np.ndarray) -> list[Any]:
    """Invert `pack`."""
    return json.loads(data.tobytes().decode("utf-8", "surrogatepass"), object_hook=_restored)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [item if isinstance(item, str) else _plain(item) for item in value]
    if isinstance(value, np.ndarray | np.bool_ | np.integer | np.float16 | np.float32):
        return _plain(value.tolist())
    for tag, (kind, to_plain, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: to_plain(value)}
    return str(value)


def _restored(tagged: dict[str, Any]) -> Any:
    ((tag, value),) = tagged.items()
    return _TAGGED[tag][2](value)


def pack_frame(frame: pd.DataFrame) -> np.ndarray:
    """Return the names, types and values of a table's columns as bytes."""
    return pack([[name, _described(column)] for name, column in frame.items()])


def unpack_frame(data: np.ndarray, n_rows: int) -> pd.DataFrame:
    """Invert `pack_frame`."""
    columns = unpack(data)
    series = {i: _column(*description) for i, (_, description) in enumerate(columns)}
    frame = pd.DataFrame(series, index=pd.RangeIndex(n_rows))
    frame.columns = pd.Index([name for name, _ in columns], dtype=object, tupleize_cols=False)
    return frame


def _described(column: pd.Series) -> list[Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = _described(column.cat.categories.to_series())
        return ["category", [column.cat.codes.tolist(), categories, column.cat.ordered]]
    return [str(column.dtype), column.tolist()]


def _column(dtype: str, values: list[Any]) -> pd.Series:
    if dtype == "category":
        codes, categories, ordered = values
        return pd.Series(pd.Categorical.from_codes(codes, _column(*categories), ordered))
    column = pd.Series(values, dtype=object)
    try:
        return column.astype(dtype)
    except TypeError, ValueError, NotImplementedError:  # a type that its name does not rebuild
        return column
