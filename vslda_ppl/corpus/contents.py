"""What a corpus holds: every token of every document, as an index into the vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from vslda_ppl.corpus import counts, fields, ragged
from vslda_ppl.corpus.tokenizer import DEFAULT, Tokenizer


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Contents:
    """The fields of a `Corpus`, which describes them, and what is counted from them."""

    words: np.ndarray
    offsets: np.ndarray
    vocabulary: pd.Index
    ids: pd.Index
    metadata: pd.DataFrame
    excerpts: pd.Index
    pruned: pd.Series
    notes: tuple[str, ...]
    tokenizer: Tokenizer
    rows: np.ndarray
    originals: np.ndarray
    passage_words: int | None
    count_once: bool

    def __init__(
        self,
        words: ArrayLike,
        offsets: ArrayLike,
        vocabulary: Iterable[str],
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        excerpts: Iterable[str] | None = None,
        pruned: pd.Series | None = None,
        notes: Iterable[str] = (),
        tokenizer: Tokenizer = DEFAULT,
        rows: ArrayLike | None = None,
        originals: ArrayLike | None = None,
        passage_words: int | None = None,
        count_once: bool = False,
    ) -> None:
        index = fields.vocabulary(vocabulary)
        words, offsets = fields.tokens(words, offsets, len(index))
        size = len(offsets) - 1
        vars(self).update(
            words=words,
            offsets=offsets,
            vocabulary=index,
            ids=fields.per_document(range(size) if ids is None else ids, size, "ids"),
            metadata=fields.metadata(metadata, size),
            excerpts=fields.per_document(
                [""] * size if excerpts is None else excerpts, size, "excerpts"
            ),
            pruned=fields.pruned([], []) if pruned is None else pruned,
            notes=tuple(notes),
            tokenizer=tokenizer,
            rows=np.arange(size) if rows is None else np.asarray(rows),
            originals=np.arange(size) if originals is None else np.asarray(originals),
            passage_words=passage_words,
            count_once=count_once,
        )

    @property
    def n_documents(self) -> int:
        """D, with the empty documents."""
        return len(self.offsets) - 1

    @property
    def n_words(self) -> int:
        """V, the size of the vocabulary."""
        return len(self.vocabulary)

    @property
    def n_tokens(self) -> int:
        """N, the total length of the documents."""
        return len(self.words)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each document."""
        return np.diff(self.offsets)

    @cached_property
    def word_counts(self) -> np.ndarray:
        """The number of tokens of each word."""
        return ragged.count_values(self.words, self.n_words)

    @cached_property
    def document_counts(self) -> np.ndarray:
        """The number of documents that hold each word."""
        return counts.document_frequencies(self._ragged, self.n_words)

    @property
    def empty(self) -> np.ndarray:
        """For each document, whether it has no tokens. A copy has those of its original."""
        return self.lengths[self.originals] == 0

    @property
    def clusters(self) -> np.ndarray:
        """A number for each document, shared by the passages of a text and by their copies."""
        return np.unique(self.rows[self.originals], return_inverse=True)[1]

    @property
    def _ragged(self) -> ragged.Ragged:
        return ragged.Ragged(self.words, self.offsets)

    def tokens(self, document: int) -> list[str]:
        """Return the words of the document at a position."""
        d = self.originals[document]
        return list(self.vocabulary[self.words[self.offsets[d] : self.offsets[d + 1]]])

    def to_counts(self) -> sparse.csr_array:
        """Return the documents x words matrix of counts."""
        return counts.collapse(self._ragged, self.n_words)
