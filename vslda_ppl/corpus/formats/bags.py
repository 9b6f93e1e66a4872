"""Bags of words: the LDA-C and UCI formats, each with a vocabulary file."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse

from vslda_ppl.corpus import counts, limits
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.naming import LDAC_LINE, bare_name
from vslda_ppl.corpus.formats.plain import without_blank_end
from vslda_ppl.corpus.formats.source import Source

VOCABULARY_OPTION = "vocabulary= (--vocabulary)"


def read_ldac(source: Source) -> Corpus:
    """Read lines of ``M index:count ...``, where M counts the pairs and indices start at 0."""
    vocabulary = _read_vocabulary(source)
    return _numbered(counts.from_pairs(_ldac_documents(source), len(vocabulary)), vocabulary)


def _ldac_documents(source: Source) -> Iterator[Iterator[tuple[int, int]]]:
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        values = [*map(int, line.replace(":", " ").split())] if LDAC_LINE.fullmatch(line) else [-1]
        if len(values) != 1 + 2 * values[0]:
            raise ValueError(
                f"Line {number} is not LDA-C, which is a number M and then M pairs index:count "
                f"of whole numbers: {line!r:.60}. The file may be cut short."
            )
        yield zip(values[1::2], values[2::2], strict=True)


def read_uci(source: Source) -> Corpus:
    """Read three lines of sizes, then lines of ``document word count``, numbered from 1."""
    lines = filter(str.strip, source.lines())
    sizes = [line.strip() for line in islice(lines, 3)]
    if len(sizes) < 3 or not all(re.fullmatch("[0-9]{1,18}", size) for size in sizes):
        raise ValueError(
            "A UCI bag of words starts with three lines: the numbers of documents, of words and "
            f"of entries. This file starts with {sizes!r:.60}."
        )
    n_documents, n_words, n_entries = map(int, sizes)
    limits.check_size(n_entries, n_words)
    limits.check_memory(n_entries, n_documents, bytes_per_token=48)
    vocabulary = _read_vocabulary(source)
    if len(vocabulary) != n_words:
        raise ValueError(
            f"The counts are of {n_words:,} words, but the vocabulary has {len(vocabulary):,}. "
            f"Give the right file with {VOCABULARY_OPTION}."
        )
    entries = _uci_entries(lines, n_entries)
    entries[:, :2] -= 1
    if ((entries[:, :2] < 0) | (entries[:, :2] >= [n_documents, n_words])).any():
        raise ValueError(
            f"Documents must be numbered from 1 to {n_documents}, and words from 1 to {n_words}."
        )
    documents, words, values = entries.T
    matrix = sparse.coo_array((values, (documents, words)), shape=(n_documents, n_words))
    return _numbered(matrix, vocabulary)


def _uci_entries(lines: Iterator[str], n_entries: int) -> np.ndarray:
    problem = "After its three sizes, each line of a UCI file must be 'document word count'"
    try:
        with warnings.catch_warnings(action="ignore"):  # about a file with no entries
            entries = np.loadtxt(lines, np.int64, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{problem}: {error}") from None
    if entries.size and entries.shape[1] != 3:
        raise ValueError(f"{problem}.")
    if len(entries) != n_entries:
        raise ValueError(
            f"The third line promises {n_entries:,} entries, but there are {len(entries):,}. "
            "The file may be cut short."
        )
    return entries.reshape(-1, 3)


def _numbered(matrix: sparse.sparray, vocabulary: list[str]) -> Corpus:
    return Corpus.from_counts(matrix, vocabulary, range(1, matrix.shape[0] + 1))


def _read_vocabulary(source: Source) -> list[str]:
    path = source.vocabulary or _vocabulary_beside(source.path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no vocabulary file {path}. Check {VOCABULARY_OPTION}.")
    return [line.strip() for line in without_blank_end(replace(source, path=path).lines())]


def _vocabulary_beside(path: Path) -> Path:
    name = bare_name(path)
    stem = Path(name).stem
    usual = [f"{name}.vocab", f"{stem}.vocab", f"vocab.{stem.removeprefix('docword.')}.txt"]
    for each in [*usual, "vocab.txt"]:
        for candidate in (path.with_name(each), path.with_name(f"{each}.gz")):
            if candidate.is_file():
                return candidate
    raise FileNotFoundError(
        f"{path} holds word numbers, and no vocabulary such as vocab.txt stands beside it. "
        f"Give a file of one word a line with {VOCABULARY_OPTION}."
    )
