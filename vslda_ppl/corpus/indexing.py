"""From a stream of documents to word indices, holding only a block of strings at a time."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice

import numpy as np

from vslda_ppl.corpus import limits, ragged
from vslda_ppl.corpus.ragged import Ragged
from vslda_ppl.corpus.tokenizer import tokenize

MAX_CHUNKS = 1 << 20
"""Distinct chunks whose words are remembered."""


def _numbering() -> defaultdict[str, int]:
    """Return a dictionary that gives each new key the next number."""
    return defaultdict(count().__next__)


def index_tokens(documents: Iterable[Iterable[str]]) -> tuple[Ragged, list[str]]:
    """Return the documents as indices into their sorted vocabulary, and that vocabulary."""
    numbers = _numbering()
    return _assemble(_numbered_blocks(documents, numbers), numbers)


def index_texts(texts: Iterable[str]) -> tuple[Ragged, list[str]]:
    """Return what `index_tokens` would for the tokenised texts.

    No word spans white space, so a text is cut there first, which is fast, and only the distinct
    chunks go through the tokeniser.
    """
    numbers = _numbering()
    return _assemble(_tokenized_blocks(texts, numbers), numbers)


def _numbered_blocks(
    documents: Iterable[Iterable[str]], numbers: dict[str, int]
) -> Iterator[Ragged]:
    values: list[int] = []
    offsets = [0]
    for document in documents:
        try:
            values.extend(map(numbers.__getitem__, document))
        except TypeError as error:
            raise ValueError(f"Tokens must be strings: {error}.") from error
        offsets.append(len(values))
        if len(values) >= ragged.BLOCK:
            yield Ragged(np.array(values, np.int32), np.array(offsets))
            values, offsets = [], [0]
    yield Ragged(np.array(values, np.int32), np.array(offsets))


def _tokenized_blocks(texts: Iterable[str], numbers: dict[str, int]) -> Iterator[Ragged]:
    chunks = _numbering()
    words, ends = array("i"), array("q", [0])
    for block in _numbered_blocks(map(str.split, texts), chunks):
        for chunk in islice(chunks, len(ends) - 1, None):
            words.extend(map(numbers.__getitem__, tokenize(chunk)))
            ends.append(len(words))
        expanded = ragged.take_rows(Ragged(np.array(words), np.array(ends)), block.values)
        yield Ragged(expanded.values, expanded.offsets[block.offsets])
        if len(chunks) > MAX_CHUNKS:
            chunks.clear()
            chunks.default_factory = count().__next__
            del words[:], ends[1:]


def _assemble(blocks: Iterable[Ragged], numbers: dict[str, int]) -> tuple[Ragged, list[str]]:
    buffer, lengths = array("i"), []
    for block in blocks:
        buffer.frombytes(block.values.tobytes())
        lengths.append(np.diff(block.offsets))
        limits.check_size(len(buffer), len(numbers))
    for word in numbers:
        if not isinstance(word, str):
            raise ValueError(
                f"Tokens must be strings, and {word!r} is not. For counts of words, use "
                "Corpus.from_counts or Corpus.from_gensim."
            )
    vocabulary = sorted(numbers)
    rank = np.argsort([numbers[word] for word in vocabulary]).astype(np.int32)
    words = np.frombuffer(buffer, np.int32)
    for start in range(0, len(words), ragged.BLOCK):
        words[start : start + ragged.BLOCK] = rank[words[start : start + ragged.BLOCK]]
    return Ragged(words, ragged.offsets_of(np.concatenate(lengths))), vocabulary
