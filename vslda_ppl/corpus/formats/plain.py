"""Plain text: one document a line, MALLET's lines, or one document a file."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from vslda_ppl.corpus.columns import listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.cells import typed_column
from vslda_ppl.corpus.formats.naming import TEXT_SUFFIXES, suffix, visible_files
from vslda_ppl.corpus.formats.records import Record, from_records
from vslda_ppl.corpus.formats.source import Source


def read_lines(source: Source) -> Corpus:
    """Read one document a line. A blank line is an empty document, so ids are line numbers."""
    records = ({0: line} for line in without_blank_end(source.lines()))
    return from_records(source, ["text"], records, typed_column)


def without_blank_end(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines up to the last that is not blank."""
    blanks = 0
    for line in lines:
        if line.strip():
            yield from [""] * blanks + [line]
            blanks = 0
        else:
            blanks += 1


def read_mallet(source: Source) -> Corpus:
    """Read lines of id, label and text, separated by tabs or else by spaces."""
    return from_records(source, ["id", "label", "text"], _mallet_records(source), typed_column)


def _mallet_records(source: Source) -> Iterator[Record]:
    separator = "\t" if all(line.count("\t") >= 2 for line in source.head(20)) else None
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            cells = line.rstrip("\n").split(separator, 2)
            if len(cells) < 2:
                raise ValueError(f"Line {number} must have an id, a label and a text: {line!r:.60}")
            yield dict(enumerate(cells))


def read_folder(source: Source) -> Corpus:
    """Read one document a text file, in the order of their paths, which are the ids."""
    files = visible_files(source.path)
    texts = [path for path in files if suffix(path) in TEXT_SUFFIXES]
    others = [path.name for path in files if suffix(path) not in TEXT_SUFFIXES]
    if others and not texts:
        raise ValueError(
            f"The folder has no text files (.txt, .md or no extension), only {listing(others)}. "
            "Give the path of one table, or save each document as a .txt file."
        )
    if others:
        source.notes.append(f"files skipped as not text: {len(others):,}")
        warnings.warn(f"Skipped files that are not .txt or .md: {listing(others)}.", stacklevel=3)
    relative = [path.relative_to(source.path) for path in texts]
    folders = [path.parent.as_posix() for path in relative]
    return Corpus.from_texts(
        ("".join(replace(source, path=path).lines()) for path in texts),
        map(Path.as_posix, relative),
        metadata={"folder": folders} if set(folders) - {"."} else None,
        **source.splitting,
    )
