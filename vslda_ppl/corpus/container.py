"""The corpus that users hold: the ways to make one, and to make one from another."""

from __future__ import annotations

import json
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vslda_ppl.corpus import columns, counts, display, fields, indexing, ragged, storage
from vslda_ppl.corpus.contents import Contents
from vslda_ppl.corpus.documents import check_collection, checked_texts, checked_tokens
from vslda_ppl.corpus.tokenizer import DEFAULT, Tokenizer, check_spacing

if TYPE_CHECKING:
    import xarray as xr


class Corpus(Contents):
    """Documents in their input order. Build one with `read_corpus` or a ``from_`` method.

    Attributes
    ----------
    words : ndarray of int32, shape (N,)
        The vocabulary index of each token, document after document.
    offsets : ndarray of int64, shape (D + 1,)
        Document ``d`` is ``words[offsets[d]:offsets[d + 1]]``.
    vocabulary : Index of str
        The distinct words.
    ids : Index of str
        The documents' names, which may repeat. By default their positions, from "0".
    metadata : DataFrame
        The input's other columns, one row a document.
    excerpts : Index of str
        The start of each text, or "".
    pruned : Series
        The words removed from the vocabulary, with their counts when they were removed.
    notes : tuple of str
        What the reader chose or skipped, such as a title above the header.
    tokenizer : Tokenizer
        How the texts were split. New texts are split in the same way for a fit of this corpus.
    rows : ndarray of int, shape (D,)
        The input text that each document comes from, numbered from 0. Passages share theirs.
    originals : ndarray of int, shape (D,)
        The document that holds each document's tokens. That is itself, unless it is a later copy
        and `count_once` is set: it then has no tokens in `words`, and takes its original's results.
    passage_words, count_once
        As given to `from_texts`.
    """

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        ids: Iterable[Any] | None = None,
        *,
        metadata: Any = None,
        min_count: int = 1,
        pretokenized: bool = False,
        token_pattern: str | None = None,
        like: Corpus | None = None,
    ) -> Corpus:
        """Tokenise texts as `tokenize` does. The vocabulary is sorted.

        Parameters
        ----------
        texts : iterable of str
            Read once, so a generator will do. None and NaN are empty documents.
        ids : iterable, optional
            A name for each document.
        metadata : DataFrame or dict of columns, optional
            One row a document, matched by position.
        min_count : int
            Prune the words that occur less often than this.
        pretokenized : bool
            Split at white space only, and keep the tokens as they are.
        token_pattern : str, optional
            A regular expression for a word.
        like : Corpus, optional
            Split the texts as those of this corpus were.
        """
        tokenizer = (DEFAULT if like is None else like.tokenizer).changed(
            pretokenized, token_pattern
        )
        excerpts: list[str] = []
        texts = checked_texts(texts, tokenizer, excerpts)
        tokens, vocabulary = indexing.index_texts(texts, tokenizer)
        if tokenizer == DEFAULT:
            check_spacing(vocabulary, ragged.count_values(tokens.values, len(vocabulary)))
        return cls(*tokens, vocabulary, ids, metadata, excerpts, tokenizer=tokenizer).prune(
            min_count
        )

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        ids: Iterable[Any] | None = None,
        *,
        metadata: Any = None,
    ) -> Corpus:
        """Take one list of strings a document, as given. The vocabulary is sorted."""
        tokens, vocabulary = indexing.index_tokens(checked_tokens(token_lists))
        return cls(*tokens, vocabulary, ids, metadata)

    @classmethod
    def from_counts(
        cls,
        matrix: Any,
        vocabulary: Iterable[str] | Mapping[Any, Any],
        ids: Iterable[Any] | None = None,
        *,
        metadata: Any = None,
    ) -> Corpus:
        """Take a dense or sparse documents x words matrix of counts.

        `vocabulary` names the columns, in order or as a mapping between words and column numbers.
        Words that never occur are kept.
        """
        index = fields.vocabulary(vocabulary)
        return cls(*counts.expand(matrix, len(index)), index, ids, metadata)

    @classmethod
    def from_gensim(
        cls,
        corpus: Iterable[Iterable[tuple[int, float]]],
        dictionary: Mapping[int, str],
        ids: Iterable[Any] | None = None,
        *,
        metadata: Any = None,
    ) -> Corpus:
        """Take a gensim bag-of-words corpus and its ``Dictionary``, which maps ids to words."""
        vocabulary = fields.vocabulary(dictionary)
        matrix = counts.from_pairs(corpus, len(vocabulary))
        return cls.from_counts(matrix, vocabulary, ids, metadata=metadata)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        text_column: Hashable | None = None,
        id_column: Hashable | None = None,
        *,
        min_count: int = 1,
        **options: Any,
    ) -> Corpus:
        """Take one document a row; the other columns become `metadata`.

        Parameters
        ----------
        frame : DataFrame
        text_column : optional
            The column of texts or token lists. By default "text", or the only one that could be.
        id_column : optional
            By default "id", or else the frame's index.
        min_count, **options
            As in `from_texts`.
        """
        text, named = columns.choose_columns(frame, text_column, id_column)
        ids = frame.index if named is None else frame.iloc[:, named]
        metadata = frame.iloc[:, [i for i in range(frame.shape[1]) if i not in (text, named)]]
        cells = frame.iloc[:, text]
        if any(map(columns.is_token_list, cells)):
            corpus = cls.from_tokens(cells, ids, metadata=metadata)
        else:
            corpus = cls.from_texts(cells, ids, metadata=metadata, **options)
        notes = columns.choice_notes(frame.columns[text], text_column)
        return replace(corpus, notes=tuple(notes)).prune(min_count)

    def coords(self, n_topics: int) -> dict[str, Any]:
        """Return the coordinates of a PyMC model of this corpus; topics are numbered from 1."""
        storage.check_coordinate(self.vocabulary)
        return {
            "document": np.arange(self.n_documents),
            "word": self.vocabulary,
            "topic": np.arange(1, n_topics + 1),
        }

    def take(self, indices: ArrayLike | slice) -> Corpus:
        """Return the documents at some positions, or under a mask, on the same vocabulary."""
        rows = np.atleast_1d(pd.RangeIndex(self.n_documents)[indices])
        words, offsets = ragged.take_rows(self._ragged, rows)
        return replace(
            self,
            words=words,
            offsets=offsets,
            ids=self.ids[rows],
            metadata=self.metadata.iloc[rows],
            excerpts=self.excerpts[rows],
            rows=None,
            originals=None,
        )

    def join(self, other: Corpus) -> Corpus:
        """Return these documents and then the other's, with its new words after these words.

        A word that was pruned from this corpus stays out, since its tokens here are gone.
        """
        known = other.vocabulary.isin(self.vocabulary) | other.vocabulary.isin(self.pruned.index)
        other, _ = other.align(self.vocabulary.append(other.vocabulary[~known]))
        pruned = pd.concat([self.pruned, other.pruned]).groupby(level=0, sort=False).sum()
        pruned = pruned[~pruned.index.isin(other.vocabulary)]
        return replace(
            self,
            words=np.concatenate([self.words, other.words]),
            offsets=np.concatenate([self.offsets, self.n_tokens + other.offsets[1:]]),
            vocabulary=other.vocabulary,
            ids=self.ids.append(other.ids),
            metadata=pd.concat([self.metadata, other.metadata]),
            excerpts=self.excerpts.append(other.excerpts),
            pruned=fields.pruned(list(pruned.index), list(pruned)),
            rows=np.concatenate([self.rows, self.rows.max(initial=-1) + 1 + other.rows]),
            originals=np.concatenate([self.originals, len(self) + other.originals]),
        )

    def split(self, test_fraction: float = 0.1, random_seed: Any = 0) -> tuple[Corpus, Corpus]:
        """Return random training and test documents, each in input order and never none."""
        if not 0 < test_fraction < 1:
            raise ValueError(f"test_fraction must lie between 0 and 1, not {test_fraction}.")
        if self.n_documents < 2:
            raise ValueError("Splitting a corpus needs at least two documents.")
        n_test = np.clip(round(test_fraction * self.n_documents), 1, self.n_documents - 1)
        test = np.random.default_rng(random_seed).permutation(self.n_documents) < n_test
        return self.take(~test), self.take(test)

    def align(self, vocabulary: Iterable[str]) -> tuple[Corpus, np.ndarray]:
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
    ) -> Corpus:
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

    def to_dataset(self) -> xr.Dataset:
        """Return the corpus as plain arrays that netCDF can store; `from_dataset` inverts it."""
        import xarray as xr

        packed = {
            "vocabulary": storage.pack(list(self.vocabulary)),
            "ids": storage.pack(list(self.ids)),
            "metadata": storage.pack_frame(self.metadata),
            "excerpts": storage.pack(list(self.excerpts)),
            "pruned": storage.pack([list(self.pruned.index), self.pruned.tolist()]),
            "notes": storage.pack(list(self.notes)),
        }
        arrays = {name: (f"{name}_byte", data) for name, data in packed.items()}
        return xr.Dataset(
            {"words": ("token", self.words), "lengths": ("document", self.lengths), **arrays},
            attrs={"tokenizer": json.dumps(asdict(self.tokenizer))},
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset | xr.DataTree) -> Corpus:
        """Rebuild a corpus from the result of `to_dataset`."""
        lengths = dataset["lengths"].to_numpy()
        return cls(
            dataset["words"].to_numpy(),
            ragged.offsets_of(lengths),
            storage.unpack(dataset["vocabulary"].to_numpy()),
            storage.unpack(dataset["ids"].to_numpy()),
            storage.unpack_frame(dataset["metadata"].to_numpy(), len(lengths)),
            storage.unpack(dataset["excerpts"].to_numpy()),
            fields.pruned(*storage.unpack(dataset["pruned"].to_numpy())),
            storage.unpack(dataset["notes"].to_numpy()),
            Tokenizer(**json.loads(dataset.attrs.get("tokenizer", "{}"))),
        )

    def __len__(self) -> int:
        return self.n_documents

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def as_corpus(documents: Any, like: Corpus | None = None, **options: Any) -> Corpus:
    """Return a corpus, a data frame, texts or token lists as a `Corpus`.

    Texts are split as those of `like` were, and with the options of `Corpus.from_texts`.
    """
    if isinstance(documents, Corpus):
        if like is not None and documents.tokenizer != like.tokenizer and any(documents.excerpts):
            warnings.warn(
                "These texts were not split into words as the fit's were, so some words may not "
                "match. Pass the texts themselves, or read them with like=fit.corpus.",
                stacklevel=2,
            )
        return documents
    if isinstance(documents, pd.DataFrame):
        return Corpus.from_frame(documents, like=like, **options)
    check_collection(documents)
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,):
        documents = documents[:, 0] if documents.dtype.kind in "OUT" else documents  # one column
    ids = documents.index if isinstance(documents, pd.Series) else None
    documents = list(documents)
    if any(map(columns.is_token_list, documents)):
        return Corpus.from_tokens(documents, ids)
    return Corpus.from_texts(documents, ids, like=like, **options)
