"""Read a corpus from a file or a folder."""

import codecs
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from vslda_ppl.corpus.archives import unzipped
from vslda_ppl.corpus.columns import ID_OPTION, TEXT_OPTION
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats import bags, delimited, jsonl, naming, parquet, plain, xlsx
from vslda_ppl.corpus.formats.grid import SKIP_OPTION
from vslda_ppl.corpus.formats.source import ENCODING_OPTION, FORMAT_OPTION, Source

READERS: dict[str, Callable[[Source], Corpus]] = {
    "csv": delimited.read_csv,
    "tsv": partial(delimited.read_csv, separators="\t,;|"),
    "xlsx": xlsx.read_xlsx,
    "parquet": parquet.read_parquet,
    "jsonl": jsonl.read_jsonl,
    "lines": plain.read_lines,
    "mallet": plain.read_mallet,
    "folder": plain.read_folder,
    "ldac": bags.read_ldac,
    "uci": bags.read_uci,
}
FORMATS = tuple(READERS)
_BINARY = ("xlsx", "parquet")


def read_corpus(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    text_column: str | list[str] | None = None,
    id_column: str | None = None,
    encoding: str = "utf-8",
    min_count: int = 1,
    pretokenized: bool = False,
    token_pattern: str | None = None,
    phrases: bool = False,
    passage_words: int | None = None,
    count_once: bool = False,
    like: Corpus | None = None,
    header: bool = True,
    separator: str | None = None,
    quote: str | None = None,
    skip_rows: int | Iterable[int] | None = None,
    sheet: str | None = None,
    vocabulary: str | PathLike[str] | None = None,
) -> Corpus:
    """Read documents from a file, which may be gzipped, or from a folder or its zip.

    Documents keep their order, and empty ones their row. Without ids they are numbered from 1.

    Parameters
    ----------
    path : str or path
    format : str, optional
        "csv", "tsv", "xlsx", "parquet", "jsonl", "lines", "mallet", "folder", "ldac" or "uci".
        By default it follows from the extension.
    text_column : str or list of str, optional
        In any case; several are joined. By default "text", or the only column of prose.
    id_column : str, optional
        By default "id", if there is one. All other columns become `Corpus.metadata`.
    encoding : str
        Of a text file. It is never guessed.
    min_count : int
        Prune the words that occur less often than this. By default nothing is pruned.
    pretokenized, token_pattern, phrases, passage_words, count_once, like
        As in `Corpus.from_texts`.
    header : bool
        False for a table without a header, whose columns are then "1", "2" and so on.
    separator, quote : str, optional
        One character each, or "tab" and "none". By default the separator that fits, and ``"``.
    skip_rows : int or list of int, optional
        So many rows at the top of a table, or those with these numbers, from 1. The header is
        then the first row left.
    sheet : str, optional
        The sheet of a workbook in which several could hold the documents.
    vocabulary : str or path, optional
        The word list of an LDA-C or UCI file. By default it is looked for beside that file.

    Raises
    ------
    ValueError
        If the file is ambiguous, malformed or without words. The message names the mend.
    FileNotFoundError
        If the path, or a vocabulary that it needs, does not exist.
    """
    _check_encoding(encoding)
    source = Source(
        path=_existing(path),
        encoding=encoding,
        text_column=_names(text_column),
        id_column=id_column,
        header=header,
        separator=_character(separator, delimited.SEPARATOR_OPTION, {"tab": "\t", "\\t": "\t"}),
        quote=_character(quote, delimited.QUOTE_OPTION, {"none": "", "": ""}),
        skip_rows=_row_numbers(skip_rows),
        sheet=sheet,
        vocabulary=None if vocabulary is None else Path(vocabulary).expanduser(),
        splitting={
            "pretokenized": pretokenized,
            "token_pattern": token_pattern,
            "like": like,
            "phrases": phrases,
            "passage_words": passage_words,
            "count_once": count_once,
        },
    )
    try:
        corpus = _read(source, format)
        if count_once and not corpus.count_once:  # a bag of words
            corpus = corpus.counted(once=True)
        if min_count != 1:
            corpus = corpus.prune(min_count)
        _check_not_empty(corpus, min_count)
    except ValueError as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
    except MemoryError:
        raise ValueError(
            f"Cannot read {path}. It is past the limit of the free memory. "
            "Use a sample of the documents."
        ) from None
    return replace(corpus, notes=(*source.notes, *corpus.notes))


def _names(text_column: Any) -> list[Any] | None:
    if text_column is None:
        return None
    return list(text_column) if isinstance(text_column, list | tuple) else [text_column]


def _character(given: str | None, option: str, names: dict[str, str]) -> str | None:
    if given is None or given in names:
        return given and names[given]
    if not isinstance(given, str) or len(given) != 1 or given in "\r\n":
        raise ValueError(f"{option} must be one character or {next(iter(names))}, not {given!r}.")
    return given


def _row_numbers(skip_rows: Any) -> Container[int] | None:
    if skip_rows is None:
        return None
    if isinstance(skip_rows, Integral) and int(skip_rows) >= 0:
        return range(1, int(skip_rows) + 1)
    numbers = set(skip_rows) if isinstance(skip_rows, Iterable) else {0}
    if not all(isinstance(number, Integral) and int(number) >= 1 for number in numbers):
        raise ValueError(
            f"{SKIP_OPTION} must be a number of rows at the top, or a list of row numbers from 1, "
            f"not {skip_rows!r:.60}."
        )
    return numbers


def _existing(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike):
        raise ValueError(
            f"read_corpus takes a path, not a {type(path).__name__}. For documents in memory, "
            "use Corpus.from_texts or Corpus.from_frame."
        )
    found = Path(path).expanduser()
    if path == "" or not found.exists():
        raise FileNotFoundError(f"There is no file or folder {str(path)!r}.")
    if not (found.is_file() or found.is_dir()):
        raise ValueError(f"{path} is a pipe or a device. Save its content to a file first.")
    return found


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(codecs.lookup(encoding).name)
    except LookupError:
        raise ValueError(
            f"{encoding!r} is not an encoding. Set {ENCODING_OPTION} to a name such as utf-8, "
            "cp1252 or utf-16."
        ) from None


def _read(source: Source, format: str | None) -> Corpus:
    if format is not None and format not in READERS:
        raise ValueError(f"{FORMAT_OPTION} must be one of {', '.join(FORMATS)}, not {format!r}.")
    if source.path.is_file() and naming.suffix(source.path) == "zip" and format not in _BINARY:
        with unzipped(source.path) as folder:
            return _read(replace(source, path=folder), format)
    if source.path.is_dir() and format in (None, "ldac", "uci"):
        source = replace(source, path=naming.counts_file(source.path) or source.path)
    named = format or naming.SUFFIXES.get(naming.suffix(source.path))
    if source.path.is_file() and format in (None, "mallet") and named not in _BINARY:
        naming.check_signature(source.path)
    format = format or ("folder" if source.path.is_dir() else naming.infer_format(source))
    if source.path.is_dir() != (format == "folder"):
        kind = "folder" if source.path.is_dir() else "file"
        raise ValueError(f"It is a {kind}, so {FORMAT_OPTION} cannot be {format}.")
    _check_options(source, format)
    return READERS[format](source)


def _check_options(source: Source, format: str) -> None:
    """Refuse an option that the format would ignore."""
    grids = ["csv", "tsv", "xlsx"]
    tables = [*grids, "parquet", "jsonl"]
    ordered = [*tables, "lines", "mallet", "folder"]
    for option, given, formats in [
        (TEXT_OPTION, source.text_column is not None, tables),
        (ID_OPTION, source.id_column is not None, tables),
        ("header=False (--no-header)", not source.header, grids),
        (delimited.SEPARATOR_OPTION, source.separator is not None, ["csv", "tsv"]),
        (delimited.QUOTE_OPTION, source.quote is not None, ["csv", "tsv"]),
        (SKIP_OPTION, source.skip_rows is not None, grids),
        ("phrases=True (--phrases)", source.splitting["phrases"], ordered),
        ("passage_words= (--passage-words)", source.splitting["passage_words"], ordered),
        (xlsx.SHEET_OPTION, source.sheet is not None, ["xlsx"]),
        (bags.VOCABULARY_OPTION, source.vocabulary is not None, ["ldac", "uci"]),
    ]:
        if given and format not in formats:
            raise ValueError(
                f"{option} applies to {', '.join(formats)}, not to the format {format}. "
                f"Leave it out, or set {FORMAT_OPTION}."
            )


def _check_not_empty(corpus: Corpus, min_count: int) -> None:
    if not corpus.n_documents:
        raise ValueError("It is empty: there are no documents.")
    if not corpus.n_tokens and corpus.pruned.any():
        raise ValueError(f"No word occurs {min_count} times. Lower min_count= (--min-count).")
    if not corpus.n_tokens:
        raise ValueError(
            f"Every document is empty of words, which need letters. Check {TEXT_OPTION}, "
            "or pass pretokenized=True (--pretokenized) if the tokens are numbers or symbols."
        )
