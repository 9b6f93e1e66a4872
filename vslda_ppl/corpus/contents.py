"""What a corpus holds: every token of every document, as an index into the vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from vslda_ppl.corpus import counts, fields, ragged
from vslda_ppl.corpus.tokenizer import DEFAULT, Tokenizer


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Contents:
    """The fields of a `Corpus`, which describes them, and what follows from them."""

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
    def n_texts(self) -> int:
        """The number of input texts, which is D unless they were cut into passages."""
        return int(self.rows.max(initial=-1)) + 1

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

    def take(self, indices: ArrayLike | slice) -> Self:
        """Return the documents at some positions, or under a mask, on the same vocabulary."""
        taken = np.atleast_1d(pd.RangeIndex(self.n_documents)[indices])
        words, offsets = ragged.take_rows(self._ragged, self.originals[taken])
        return replace(
            self,
            words=words,
            offsets=offsets,
            ids=self.ids[taken],
            metadata=self.metadata.iloc[taken],
            excerpts=self.excerpts[taken],
            rows=pd.factorize(self.rows[taken])[0],
            originals=np.arange(len(taken)),
        ).counted(once=self.count_once)

    def counted(self, once: bool, settled: int = 0) -> Self:
        """Return the corpus with the tokens of equal documents counted once, or in every copy.

        The first `settled` documents stay as they are counted now.
        """
        if not once and not self.count_once:
            return self
        every = ragged.take_rows(self._ragged, self.originals)
        positions = np.arange(self.n_documents)
        originals = ragged.first_copies(every) if once else positions
        originals[:settled] = self.originals[:settled]
        first = originals == positions
        return replace(
            self,
            words=ragged.take_rows(every, np.flatnonzero(first)).values,
            offsets=ragged.offsets_of(np.diff(every.offsets) * first),
            originals=originals,
            count_once=bool(once),
        )

    def whole_texts(self) -> Self:
        """Return a corpus with one document for each input text, its passages put together."""
        if self.passage_words is None:
            return self.counted(once=False)
        parts = self.counted(once=False).take(np.argsort(self.rows, kind="stable"))
        bounds = ragged.offsets_of(np.bincount(self.rows))
        return replace(
            parts,
            offsets=parts.offsets[bounds],
            ids=parts.ids[bounds[:-1]].str.replace(r"#\d+$", "", regex=True),
            metadata=parts.metadata.iloc[bounds[:-1]],
            excerpts=parts.excerpts[bounds[:-1]],
            rows=np.arange(self.n_texts),
            originals=np.arange(self.n_texts),
            passage_words=None,
        )

    def labelled(self, ids: Iterable[Any] | None, metadata: Any) -> Self:
        """Return the corpus with an id and a row of metadata for each input text."""
        n_texts = self.n_texts
        names = fields.per_document(range(n_texts) if ids is None else ids, n_texts, "ids")
        table = fields.metadata(metadata, n_texts)
        if self.passage_words is not None:
            numbers = pd.Series(self.rows).groupby(self.rows).cumcount() + 1
            names = [f"{name}#{n}" for name, n in zip(names[self.rows], numbers, strict=True)]
            table = table.iloc[self.rows]
        return replace(self, ids=names, metadata=table)

    def join(self, other: Self) -> Self:
        """Return these documents and then the other's, with its new words after these words.

        A word that was pruned from this corpus stays out, since its tokens here are gone.
        """
        known = other.vocabulary.isin(self.vocabulary) | other.vocabulary.isin(self.pruned.index)
        other, _ = other.counted(once=False).align(self.vocabulary.append(other.vocabulary[~known]))
        pruned = pd.concat([self.pruned, other.pruned]).groupby(level=0, sort=False).sum()
        pruned = pruned[~pruned.index.isin(other.vocabulary)]
        words, offsets = ragged.concatenate([self._ragged, other._ragged])
        return replace(
            self,
            words=words,
            offsets=offsets,
            vocabulary=other.vocabulary,
            ids=self.ids.append(other.ids),
            metadata=pd.concat([self.metadata, other.metadata]),
            excerpts=self.excerpts.append(other.excerpts),
            pruned=fields.pruned(list(pruned.index), list(pruned)),
            rows=np.concatenate([self.rows, self.n_texts + other.rows]),
            originals=np.concatenate([self.originals, self.n_documents + other.originals]),
            passage_words=self.passage_words or other.passage_words,
        ).counted(self.count_once, settled=self.n_documents)

    def split(self, test_fraction: float = 0.1, random_seed: Any = 0) -> tuple[Self, Self]:
        """Return random training and test documents, each in input order and never none.

        The passages of a text, and copies that are counted once, stay on one side.
        """
        if not 0 < test_fraction < 1:
            raise ValueError(f"test_fraction must lie between 0 and 1, not {test_fraction}.")
        units = self.clusters if self.clusters.any() else self.originals  # of one long text
        clusters = pd.factorize(units)[0]
        n = clusters.max(initial=0) + 1
        if n < 2:
            raise ValueError("Splitting a corpus needs at least two documents.")
        n_test = np.clip(round(test_fraction * n), 1, n - 1)
        test = np.random.default_rng(random_seed).permutation(n)[clusters] < n_test
        return self.take(~test), self.take(test)

    def align(self, vocabulary: Iterable[str]) -> tuple[Self, np.ndarray]:
        """Return the corpus on another vocabulary, and each document's count of unknown tokens.

        Unknown tokens are left out, and their words are added to `pruned`.
        """
        index = fields.vocabulary(vocabulary)
        numbers = index.get_indexer(self.vocabulary)
        words, offsets = ragged.renumber(self._ragged, numbers)
        lost = numbers < 0
        pruned = fields.pruned(
            [*self.pruned.index, *self.vocabulary[lost]], [*self.pruned, *self.word_counts[lost]]
        )
        aligned = replace(self, words=words, offsets=offsets, vocabulary=index, pruned=pruned)
        return aligned, self.lengths - aligned.lengths

    def prune(
        self, min_count: int = 1, *, max_words: int | None = None, exclude: Iterable[str] = ()
    ) -> Self:
        """Return the corpus with a smaller vocabulary. Every document keeps its row.

        Parameters
        ----------
        min_count : int
            Remove the words that occur less often than this.
        max_words : int, optional
            Of the rest, keep this many of the commonest; ties go to the earlier word.
        exclude : iterable of str
            Words to remove whatever their count.
        """
        if min_count < 0:
            raise ValueError(f"min_count (--min-count) must be zero or more, not {min_count}.")
        if max_words is not None and max_words < 1:
            raise ValueError(f"max_words must be at least 1, not {max_words}.")
        excluded = self.vocabulary.isin(fields.labels(exclude, "exclude"))
        kept = np.flatnonzero((self.word_counts >= min_count) & ~excluded)
        kept = kept[np.argsort(-self.word_counts[kept], kind="stable")[:max_words]]
        return self if len(kept) == self.n_words else self.align(self.vocabulary[np.sort(kept)])[0]
