"""Plain text: one document a line, MALLET's lines, or one document a file."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, repeat

from vslda_ppl.corpus.columns import listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.naming import TEXT_SUFFIXES, suffix, visible_files
from vslda_ppl.corpus.formats.records import Record, from_records
from vslda_ppl.corpus.formats.source import Source, kind

_ABOUT = r"(read[-_]?me|licen[cs]e|copying)(\.\w+)*"


def read_lines(source: Source) -> Corpus:
    """Read one document a line. A blank line is an empty document, so ids are line numbers."""
    corpus = Corpus.from_texts(without_blank_end(source.lines()), **source.splitting)
    return corpus.labelled(range(1, corpus.n_texts + 1), None)


def without_blank_end(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines up to the last that is not blank."""
    blanks = 0
    for line in lines:
        if line.strip():
            yield from repeat("", blanks)
            yield line
            blanks = 0
        else:
            blanks += 1


def read_mallet(source: Source) -> Corpus:
    """Read lines of id, label and text, separated by tabs or else by spaces."""
    return from_records(source, ["id", "label", "text"], _mallet_records(source))


def _mallet_records(source: Source) -> Iterator[Record]:
    head = islice(filter(str.strip, source.lines()), 20)
    separator = "\t" if all(line.count("\t") >= 2 for line in head) else None
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            if len(cells := line.rstrip("\n").split(separator, 2)) < 2:
                raise ValueError(f"Line {number} must have an id, a label and a text: {line!r:.60}")
            yield dict(enumerate(cells))


def read_folder(source: Source) -> Corpus:
    """Read one document a text file, in the order of their paths, which are the ids."""
    files = {path.relative_to(source.path).as_posix(): path for path in visible_files(source.path)}
    texts = [name for name, path in files.items() if suffix(path) in TEXT_SUFFIXES]
    others = [name for name, path in files.items() if suffix(path) not in TEXT_SUFFIXES]
    about = [name for name in texts if re.fullmatch(_ABOUT, name, re.IGNORECASE)]
    texts = [name for name in texts if name not in about]
    if files and not texts:
        raise ValueError(
            f"It has no text files to read as documents, only {listing([*others, *about])}. "
            "Give the path of one table, or save each document as a .txt file."
        )
    if others or about:
        source.notes.append(f"files skipped: {listing([*about, *others])}")
    if others:
        warnings.warn(f"Skipped files that are not .txt or .md: {listing(others)}.", stacklevel=3)
    folders = [name.rpartition("/")[0] or "." for name in texts]
    metadata = {"folder": folders} if set(folders) - {"."} else None
    contents = ("".join(replace(source, path=files[name]).lines()) for name in texts)
    try:
        return Corpus.from_texts(contents, texts, metadata=metadata, **source.splitting)
    except UnicodeError:
        kinds = {name: kind(files[name]) for name in texts}
        utf8, rest = ([name for name in texts if kinds[name] == k] for k in ("UTF-8", "other"))
        if not (utf8 and rest):
            raise
        raise ValueError(
            f"Its files differ in encoding: some are UTF-8, such as {utf8[0]}. Save the others as "
            f"UTF-8 too, and name no encoding. They are ({len(rest):,}): {', '.join(rest[:50])}"
        ) from None
