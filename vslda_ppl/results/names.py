"""The names of topics: by default their most distinctive words, or else those that a user gave."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

_WORDS = 3


def topic_names(topics: pd.DataFrame, empty: pd.Series, given: Mapping[int, str]) -> pd.Series:
    """Name each topic, and no two alike.

    A word's score is its probability in the topic, times the topic's part of the word's
    probabilities in all topics.
    """
    total = topics.to_numpy().sum(axis=0).clip(1e-300)
    chosen = []
    for number, row in zip(topics.index, topics.to_numpy(), strict=True):
        best = largest(row**2 / total, _WORDS)
        words = ", ".join(topics.columns[best[row[best] > 0]])
        chosen.append(given.get(number, "empty" if empty[number] else words))
    names = pd.Series(chosen, topics.index, dtype=str, name="name")
    repeated = names.duplicated(keep=False) & ~names.index.isin(list(given))
    return names.mask(repeated, names + " (" + names.index.astype(str) + ")")


def chosen_names(
    chosen: Mapping[Any, str] | pd.Series | Iterable[str], names: pd.Series, given: dict[int, str]
) -> dict[int, str]:
    """Add the `chosen` names to those `given` before, by number. `names` are the present ones."""
    if not isinstance(chosen, Mapping | pd.Series):
        listed = [chosen] if isinstance(chosen, str) else list(chosen)
        if len(listed) != len(names):
            raise ValueError(
                f"Give a list of {len(names)} names, not {len(listed)}, or name some of the "
                'topics with a dictionary such as {1: "Sport"}.'
            )
        chosen = dict(zip(names.index, listed, strict=True))
    numbers = {key: number for number, name in names.items() for key in (number, name)}
    given = dict(given)
    for key, name in chosen.items():
        if key not in numbers:
            raise ValueError(
                f"There is no topic {key!r}. Use a number from 1 to {len(names)}, or the "
                "topic's present name."
            )
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"The name of topic {key!r} must be some text, not {name!r}.")
        given[numbers[key]] = " ".join(name.split())
    if (taken := pd.Series(given)).duplicated().any():
        raise ValueError(f"Two topics cannot both be named {taken[taken.duplicated()].iloc[0]!r}.")
    return given


def largest(values: np.ndarray, n: int) -> np.ndarray:
    """Return the indices of the `n` largest values, largest first and ties in order."""
    n = min(n, values.size)
    # Partitioning the whole of a topic would be slow, as most of its entries are equal.
    peaks = np.maximum.reduceat(values, np.arange(0, values.size, max(values.size // (4 * n), 1)))
    candidates = np.flatnonzero(values >= np.sort(peaks)[-n])
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]
