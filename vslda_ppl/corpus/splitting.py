"""From a stream of texts or token lists to documents of word indices: passages, words, phrases."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from vslda_ppl.corpus import indexing, passages, phrases, ragged
from vslda_ppl.corpus.documents import checked_texts, checked_tokens
from vslda_ppl.corpus.ragged import Ragged
from vslda_ppl.corpus.tokenizer import DEFAULT, Tokenizer, check_spacing


def split(
    documents: Iterable[Any],
    tokenizer: Tokenizer,
    *,
    token_lists: bool,
    learn_phrases: bool,
    passage_words: int | None,
    count_once: bool,
) -> dict[str, Any]:
    """Return the fields of a corpus that follow from its texts, or its token lists."""
    stream: Any = checked_tokens(documents) if token_lists else checked_texts(documents, tokenizer)
    n_passages: list[int] = []
    n_clauses: list[int] = []
    excerpts: list[str] = []
    if passage_words is not None:
        if not isinstance(passage_words, Integral) or passage_words < 1:
            raise ValueError(
                f"passage_words must be a whole number, 1 or more, not {passage_words!r}."
            )
        cut: Any = passages.cut if token_lists else passages.cut_text
        stream = map(list, stream) if token_lists else stream
        stream = _parts(stream, lambda each: cut(each, passage_words), n_passages)
    if token_lists:
        units, vocabulary = indexing.index_tokens(stream)
    else:
        stream = _excerpted(stream, excerpts)
        if learn_phrases or tokenizer.phrases:
            stream = _parts(stream, phrases.clauses, n_clauses)
        plain = replace(tokenizer, phrases=())
        units, vocabulary = indexing.index_texts(stream, plain)
        if plain == DEFAULT:
            check_spacing(vocabulary, ragged.count_values(units.values, len(vocabulary)))
    # A unit is a clause where phrases need them, and otherwise a whole document.
    firsts = ragged.offsets_of(n_clauses) if n_clauses else np.arange(len(units.offsets))
    if learn_phrases and not tokenizer.phrases:
        counted = _without_copies(units, firsts) if count_once else units
        tokenizer = replace(tokenizer, phrases=phrases.learn(counted, vocabulary))
    units, vocabulary = phrases.join(units, vocabulary, tokenizer.phrases)
    return {
        "words": units.values,
        "offsets": units.offsets[firsts],
        "vocabulary": vocabulary,
        "excerpts": excerpts or None,
        "tokenizer": tokenizer,
        "rows": np.repeat(np.arange(len(n_passages)), n_passages) if n_passages else None,
        "passage_words": passage_words and int(passage_words),
    }


def _parts(wholes: Iterable[Any], cut: Callable[[Any], list], sizes: list[int]) -> Iterator[Any]:
    for whole in wholes:
        parts = cut(whole)
        sizes.append(len(parts))
        yield from parts


def _excerpted(texts: Iterable[str], excerpts: list[str]) -> Iterator[str]:
    for text in texts:
        excerpts.append(passages.excerpt(text))
        yield text


def _without_copies(units: Ragged, firsts: np.ndarray) -> Ragged:
    originals = ragged.first_copies(Ragged(units.values, units.offsets[firsts]))
    kept = np.repeat(originals == np.arange(len(originals)), np.diff(firsts))
    return ragged.take_rows(units, np.flatnonzero(kept))
