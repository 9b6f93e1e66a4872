"""The fields of a corpus, checked and put in their standard form.

Strings are held as Python objects, since pandas's own string type rejects lone surrogates.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vslda_ppl.corpus import limits
from vslda_ppl.corpus.columns import as_label, listing


def labels(values: Iterable[Any], name: str) -> pd.Index:
    """Return values as an index of strings."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of strings, not {values!r:.60}.")
    if isinstance(values, pd.Index) and values.inferred_type == "string":
        return pd.Index(values.to_numpy(object), dtype=object)
    return pd.Index([v if type(v) is str else as_label(v) for v in values], dtype=object)


def vocabulary(words: Iterable[Any]) -> pd.Index:
    """Return distinct words, given in order or as a mapping to or from their numbers."""
    index = labels(_in_order(words) if isinstance(words, Mapping) else words, "vocabulary")
    limits.check_size(0, len(index))
    if not index.is_unique:
        repeated = listing(list(index[index.duplicated()]))
        raise ValueError(f"The vocabulary repeats {repeated}. Give each word once.")
    return index.rename("word")


def _in_order(mapping: Mapping[Any, Any]) -> list[str]:
    numbered = dict((b, a) if isinstance(a, str) else (a, b) for a, b in mapping.items())
    if set(numbered) != set(range(len(mapping))):
        raise ValueError(f"The vocabulary must number its words from 0 to {len(mapping) - 1}.")
    return [numbered[j] for j in range(len(mapping))]


def tokens(words: ArrayLike, offsets: ArrayLike, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    """Return word indices and document offsets that agree with each other and the vocabulary."""
    words, offsets = _integers(words, "words"), _integers(offsets, "offsets").astype(np.int64)
    limits.check_size(len(words), n_words)
    if len(words) and not 0 <= words.min() <= words.max() < n_words:
        raise ValueError(f"words must be indices into the vocabulary, from 0 to {n_words - 1}.")
    if not len(offsets) or offsets[0] or offsets[-1] != len(words) or (np.diff(offsets) < 0).any():
        raise ValueError(f"offsets must rise from 0 to the number of tokens, {len(words)}.")
    words = np.ascontiguousarray(words, np.int32).view()
    words.flags.writeable = False  # so that models can share it
    return words, offsets


def _integers(values: ArrayLike, name: str) -> np.ndarray:
    values = np.asarray(values)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a one-dimensional array of integers.")
    return values


def per_document(values: Iterable[Any], n_documents: int, name: str) -> pd.Index:
    """Return one string a document."""
    index = labels(values, name)
    if len(index) != n_documents:
        raise ValueError(f"There are {len(index):,} {name} for {n_documents:,} documents.")
    return index


def metadata(table: Any, n_documents: int) -> pd.DataFrame:
    """Return a table with one row a document, indexed by position."""
    frame = pd.DataFrame(table).reset_index(drop=True)
    if not len(frame.columns):
        return pd.DataFrame(index=pd.RangeIndex(n_documents))
    if len(frame) != n_documents:
        raise ValueError(f"metadata has {len(frame):,} rows for {n_documents:,} documents.")
    return frame


def pruned(words: list[str], counts: list[int]) -> pd.Series:
    """Return the counts of removed words."""
    return pd.Series(counts, pd.Index(words, dtype=object, name="word"), np.int64, name="count")
