"""From a stream of documents to word indices, holding only a block of strings at a time."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

import numpy as np
import pyarrow
from pyarrow import compute

from vslda_ppl.corpus import limits, ragged
from vslda_ppl.corpus.ragged import Ragged
from vslda_ppl.corpus.tokenizer import DEFAULT, PUNCTUATION, Tokenizer, split_chunk

MAX_CHUNKS = 1 << 19
"""Distinct chunks whose words are remembered."""


def index_tokens(documents: Iterable[Iterable[str]]) -> tuple[Ragged, list[str]]:
    """Return the documents as indices into their sorted vocabulary, and that vocabulary."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    return _assemble(_numbered_blocks(documents, numbers), numbers)


def index_texts(texts: Iterable[str], tokenizer: Tokenizer) -> tuple[Ragged, list[str]]:
    """Return what `index_tokens` would for the words of readable texts.

    By default no word spans white space, so Arrow cuts the texts there and trims the chunks, and
    only the distinct ones go through the tokeniser.
    """
    if tokenizer != DEFAULT:
        return index_tokens(map(tokenizer.split, texts))
    numbers: dict[str, int] = defaultdict(count().__next__)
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
        if len(values) + len(offsets) > ragged.BLOCK:
            yield Ragged(np.array(values, np.int32), np.array(offsets))
            values, offsets = [], [0]
    yield Ragged(np.array(values, np.int32), np.array(offsets))


def _tokenized_blocks(texts: Iterable[str], numbers: dict[str, int]) -> Iterator[Ragged]:
    @lru_cache(MAX_CHUNKS)
    def packed_words(chunk: str) -> bytes:
        return array("i", map(numbers.__getitem__, split_chunk(chunk))).tobytes()

    for block in _encoded_blocks(texts):
        split = compute.ascii_split_whitespace(pyarrow.array(block, pyarrow.large_string()))
        chunks = split.values.dictionary_encode()
        bare = compute.ascii_lower(compute.ascii_trim(chunks.dictionary, PUNCTUATION))
        bare = bare.dictionary_encode()
        packed = list(map(packed_words, bare.dictionary.to_pylist()))
        offsets = ragged.offsets_of(list(map(len, packed))) // 4
        table = Ragged(np.frombuffer(b"".join(packed), np.int32), offsets)
        words = ragged.take_rows(table, bare.indices.to_numpy()[chunks.indices.to_numpy()])
        yield Ragged(words.values, words.offsets[split.offsets.to_numpy()])


def _encoded_blocks(texts: Iterable[str]) -> Iterator[list[bytes]]:
    block: list[bytes] = []
    size = 0
    for text in texts:
        block.append(text.encode(errors="replace"))  # a lone surrogate is no letter either way
        size += len(text) + 1
        if size >= 4 * ragged.BLOCK:
            yield block
            block, size = [], 0
    yield block


def _assemble(blocks: Iterable[Ragged], numbers: dict[str, int]) -> tuple[Ragged, list[str]]:
    buffer, lengths = array("i"), []
    for block in blocks:
        buffer.frombytes(block.values.tobytes())
        lengths.append(np.diff(block.offsets))
        limits.check_size(len(buffer), len(numbers), sum(map(len, lengths)))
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
