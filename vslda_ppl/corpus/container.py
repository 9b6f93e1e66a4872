"""The corpus that users hold: the ways to make one, and to make one from another."""

import json
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vslda_ppl.corpus import columns, counts, display, fields, ragged, splitting, storage
from vslda_ppl.corpus.contents import Contents
from vslda_ppl.corpus.documents import check_collection, joined
from vslda_ppl.corpus.phrases import join as join_phrases
from vslda_ppl.corpus.tokenizer import Tokenizer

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
        phrases: bool = False,
        passage_words: int | None = None,
        count_once: bool = False,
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
        phrases : bool
            Learn which words form phrases, and join them, as in "interest_rate".
        passage_words : int, optional
            Cut each text into documents of about this many words, which keep its metadata.
        count_once : bool
            Count the tokens of equal documents once. Every copy keeps its row in the results.
        like : Corpus, optional
            Find words and phrases as they were found in this corpus.
        """
        options = splitting.Options(
            min_count, pretokenized, token_pattern, phrases, passage_words, count_once, like
        )
        return cls._split(texts, ids, metadata, options, token_lists=False)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        ids: Iterable[Any] | None = None,
        *,
        metadata: Any = None,
        **options: Any,
    ) -> Corpus:
        """Take one list of strings a document, as given, with the options of `from_texts`."""
        return cls._split(
            token_lists, ids, metadata, splitting.Options(**options), token_lists=True
        )

    @classmethod
    def _split(
        cls,
        documents: Iterable[Any],
        ids: Iterable[Any] | None,
        metadata: Any,
        options: splitting.Options,
        token_lists: bool,
    ) -> Corpus:
        corpus = cls(**splitting.split(documents, options, token_lists=token_lists))
        return corpus.labelled(ids, metadata).counted(options.count_once).prune(options.min_count)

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
        text_column: Hashable | Sequence[Hashable] | None = None,
        id_column: Hashable | None = None,
        **options: Any,
    ) -> Corpus:
        """Take one document a row; the other columns become `metadata`.

        Parameters
        ----------
        frame : DataFrame
        text_column : optional
            The column of texts or token lists. By default "text", or the only one that could be.
            Several columns, given as a list, are joined.
        id_column : optional
            By default "id", or else the frame's index.
        **options
            As in `from_texts`.
        """
        texts, named = columns.choose_columns(frame, text_column, id_column)
        ids = frame.index if named is None else frame.iloc[:, named]
        metadata = frame.iloc[:, [i for i in range(frame.shape[1]) if i not in (*texts, named)]]
        rows = frame.iloc[:, texts].itertuples(index=False, name=None)
        corpus = from_cells(map(joined, rows), ids, metadata=metadata, **options)
        notes = columns.choice_notes(frame.columns[texts[0]], text_column)
        return replace(corpus, notes=(*notes, *corpus.notes))

    def coords(self, n_topics: int) -> dict[str, Any]:
        """Return the coordinates of a PyMC model of this corpus; topics are numbered from 1."""
        storage.check_coordinate(self.vocabulary)
        return {
            "document": np.arange(self.n_documents),
            "word": self.vocabulary,
            "topic": np.arange(1, n_topics + 1),
        }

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
        if self.passage_words or self.count_once:
            arrays |= {"rows": ("document", self.rows), "originals": ("document", self.originals)}
        settings = {
            "tokenizer": json.dumps(asdict(self.tokenizer)),
            "passage_words": self.passage_words or 0,
            "count_once": int(self.count_once),
        }
        return xr.Dataset(
            {"words": ("token", self.words), "lengths": ("document", self.lengths), **arrays},
            attrs=settings,
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset | xr.DataTree) -> Corpus:
        """Rebuild a corpus from the result of `to_dataset`."""
        lengths = dataset["lengths"].to_numpy()
        tokenizer = json.loads(dataset.attrs.get("tokenizer", "{}"))
        pairs = tuple(map(tuple, tokenizer.pop("phrases", ())))
        return cls(
            dataset["words"].to_numpy(),
            ragged.offsets_of(lengths),
            storage.unpack(dataset["vocabulary"].to_numpy()),
            storage.unpack(dataset["ids"].to_numpy()),
            storage.unpack_frame(dataset["metadata"].to_numpy(), len(lengths)),
            storage.unpack(dataset["excerpts"].to_numpy()),
            fields.pruned(*storage.unpack(dataset["pruned"].to_numpy())),
            storage.unpack(dataset["notes"].to_numpy()),
            Tokenizer(**tokenizer, phrases=pairs),
            dataset.get("rows"),
            dataset.get("originals"),
            int(dataset.attrs.get("passage_words", 0)) or None,
            bool(dataset.attrs.get("count_once")),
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
        return documents if like is None else _matched(documents, like.tokenizer)
    if isinstance(documents, pd.DataFrame):
        return Corpus.from_frame(documents, like=like, **options)
    check_collection(documents)
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,):
        documents = documents[:, 0] if documents.dtype.kind in "OUT" else documents  # one column
    ids = documents.index if isinstance(documents, pd.Series) else None
    return from_cells(documents, ids, like=like, **options)


def _matched(corpus: Corpus, tokenizer: Tokenizer) -> Corpus:
    """Return a corpus that is already split, with every copy whole and a tokeniser's phrases."""
    corpus = corpus.counted(once=False)
    if corpus.tokenizer == tokenizer:
        return corpus
    if any(corpus.excerpts) and corpus.tokenizer != replace(tokenizer, phrases=()):
        warnings.warn(
            "These texts were not split into words as the fit's were, so some words may not "
            "match. Pass the texts themselves, or read them with like=fit.corpus.",
            stacklevel=3,
        )
    rows = ragged.Ragged(corpus.words, corpus.offsets)
    (words, offsets), vocabulary = join_phrases(rows, corpus.vocabulary, tokenizer.phrases)
    return replace(corpus, words=words, offsets=offsets, vocabulary=vocabulary, tokenizer=tokenizer)


def from_cells(cells: Iterable[Any], ids: Iterable[Any] | None = None, **options: Any) -> Corpus:
    """Return a corpus of texts, token lists or lists of paragraphs, whichever the cells are."""
    cells = iter(cells)
    head: list[Any] = []
    while block := list(islice(cells, columns.SAMPLE_ROWS)):
        head += block
        if not all(map(columns.is_missing, block)):
            break
    cells = chain(head, cells)
    lists = list(filter(columns.is_token_list, head))
    if not lists:
        return Corpus.from_texts(cells, ids, **options)
    if options.get("pretokenized") or not columns.is_prose(chain.from_iterable(lists)):
        return Corpus.from_tokens(cells, ids, **options)
    texts = (joined(cell) if columns.is_token_list(cell) else cell for cell in cells)
    note = "lists read as paragraphs; pretokenized=True (--pretokenized) takes them as tokens"
    return replace(Corpus.from_texts(texts, ids, **options), notes=(note,))
