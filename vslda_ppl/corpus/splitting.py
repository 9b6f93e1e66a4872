"""From a stream of texts or token lists to documents of word indices: passages, words, phrases."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from vslda_ppl.corpus import indexing, passages, phrases, ragged
from vslda_ppl.corpus.contents import Contents
from vslda_ppl.corpus.documents import checked_texts, checked_tokens
from vslda_ppl.corpus.ragged import Ragged
from vslda_ppl.corpus.tokenizer import DEFAULT, check_spacing


@dataclass(frozen=True)
class Options:
    """The options of `Corpus.from_texts`."""

    min_count: int = 1
    pretokenized: bool = False
    token_pattern: str | None = None
    phrases: bool = False
    passage_words: int | None = None
    count_once: bool = False
    like: Contents | None = None


def split(documents: Iterable[Any], options: Options, *, token_lists: bool) -> dict[str, Any]:
    """Return the fields of a corpus that follow from its texts, or its token lists."""
    tokenizer = DEFAULT if options.like is None else options.like.tokenizer
    tokenizer = tokenizer.changed(options.pretokenized, options.token_pattern)
    passage_words = options.passage_words
    stream: Any = checked_tokens(documents) if token_lists else checked_texts(documents, tokenizer)
    n_passages: list[int] = []
    n_units: list[int] = []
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
        if options.phrases or tokenizer.phrases:
            stream = _parts(stream, phrases.clauses, n_units)
        elif tokenizer.pretokenized or tokenizer == DEFAULT:  # no word spans white space
            stream = _parts(stream, passages.pieces, n_units)
        plain = replace(tokenizer, phrases=())
        units, vocabulary = indexing.index_texts(stream, plain)
        if plain == DEFAULT:
            check_spacing(vocabulary, ragged.count_values(units.values, len(vocabulary)))
    # A unit is a clause where phrases need them, and otherwise a document or a piece of one.
    firsts = ragged.offsets_of(n_units) if n_units else np.arange(len(units.offsets))
    if options.phrases and not tokenizer.phrases:
        counted = _without_copies(units, firsts) if options.count_once else units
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


def _parts(
    wholes: Iterable[Any], cut: Callable[[Any], Iterable], sizes: list[int]
) -> Iterator[Any]:
    for whole in wholes:
        sizes.append(0)
        for part in cut(whole):
            sizes[-1] += 1
            yield part


def _excerpted(texts: Iterable[str], excerpts: list[str]) -> Iterator[str]:
    for text in texts:
        excerpts.append(passages.excerpt(text))
        yield text


def _without_copies(units: Ragged, firsts: np.ndarray) -> Ragged:
    originals = ragged.first_copies(Ragged(units.values, units.offsets[firsts]))
    kept = np.repeat(originals == np.arange(len(originals)), np.diff(firsts))
    return ragged.take_rows(units, np.flatnonzero(kept))
