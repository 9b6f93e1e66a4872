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
    pairs = (_pairs(line, n) for n, line in enumerate(source.lines(), 1) if line.strip())
    matrix = counts.from_pairs(pairs, len(vocabulary))
    return Corpus.from_counts(matrix, vocabulary, range(1, matrix.shape[0] + 1))


def _pairs(line: str, number: int) -> Iterator[tuple[int, int]]:
    values = [*map(int, line.replace(":", " ").split())] if LDAC_LINE.fullmatch(line) else [-1]
    if len(values) != 1 + 2 * values[0]:
        raise ValueError(
            f"Line {number} is not LDA-C, which is a number M and then M pairs index:count "
            f"of whole numbers: {line!r:.60}. The file may be cut short."
        )
    return zip(values[1::2], values[2::2], strict=True)


def read_uci(source: Source) -> Corpus:
    """Read three lines of sizes, then lines of ``document word count``, numbered from 1."""
    lines = filter(str.strip, source.lines())
    sizes = "\n".join(line.strip() for line in islice(lines, 3))
    if not re.fullmatch("[0-9]{1,18}(\n[0-9]{1,18}){2}", sizes):
        raise ValueError("A UCI file starts with three lines: its documents, words and entries.")
    n_documents, n_words, n_entries = map(int, sizes.split())
    limits.check_size(n_entries, n_words, n_documents)
    limits.check_memory(n_entries, n_documents, extra=44 * n_entries)
    vocabulary = _read_vocabulary(source)
    if len(vocabulary) != n_words:
        raise ValueError(
            f"The counts are of {n_words:,} words, but the vocabulary has {len(vocabulary):,}. "
            f"Give the right file with {VOCABULARY_OPTION}."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # about a file with no entries
            entries = np.loadtxt(lines, np.int64, ndmin=2)
        documents, words, values = entries.reshape(n_entries, 3).T
        matrix = sparse.coo_array((values, (documents - 1, words - 1)), (n_documents, n_words))
    except ValueError as error:
        raise ValueError(
            f"After its sizes, it must have {n_entries:,} lines of 'document word count', numbered "
            f"from 1 up to those sizes ({error}). The file may be cut short."
        ) from None
    return Corpus.from_counts(matrix, vocabulary, range(1, n_documents + 1))


def _read_vocabulary(source: Source) -> list[str]:
    name = bare_name(source.path)
    stem = Path(name).stem
    usual = [f"{name}.vocab", f"{stem}.vocab", f"vocab.{stem.removeprefix('docword.')}.txt"]
    beside = [source.path.with_name(n + gz) for n in [*usual, "vocab.txt"] for gz in ("", ".gz")]
    for path in filter(Path.is_file, [source.vocabulary] if source.vocabulary else beside):
        return [line.strip() for line in without_blank_end(replace(source, path=path).lines())]
    raise FileNotFoundError(
        f"{name} holds word numbers, and there is no {source.vocabulary or 'vocab.txt beside it'}. "
        f"Give a file of one word a line with {VOCABULARY_OPTION}."
    )
