"""A fit as files that spreadsheets and other programs read."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus
from vslda_ppl.results import Fit
from vslda_ppl.results.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOP_WORDS = 50
"""The words of each topic in topics.csv."""

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_DECIMALS = 10


def write_tables(fit: Fit, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write the CSV files and the stop list of ``vslda fit`` into a folder, each atomically.

    Raises
    ------
    FileExistsError
        If one of them exists and `overwrite` is false. Nothing is then written.
    """
    for name in WRITERS:
        check_absent(Path(folder, name), overwrite)
    for name, write in WRITERS.items():
        write(fit, Path(folder, name))


def check_absent(path: Path, overwrite: bool) -> None:
    """Refuse to replace a folder, or a file unless asked."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or pass overwrite=True.")


def word_table(fit: Fit) -> pd.DataFrame:
    """Tabulate the words, commonest first. ``main_topic`` takes most of a word's tokens."""
    most, main = np.zeros(fit.corpus.n_words), np.zeros(fit.corpus.n_words, int)
    for (topic, share), phi in zip(fit.shares.items(), fit.topics.to_numpy(), strict=True):
        main[share * phi > most] = topic
        np.maximum(most, share * phi, out=most)
    columns = {
        "word": fit.corpus.vocabulary,
        "count": fit.corpus.word_counts,
        "p_informative": fit.inclusion.to_numpy(),
        "informative": fit.informative.to_numpy(),
        "selected": fit.selection.to_numpy(),
        "status": fit.diagnose().words["status"].array,
        "main_topic": pd.arrays.IntegerArray(main, main == 0),
    }
    return pd.DataFrame(columns).sort_values("count", ascending=False, kind="stable")


def informative_tokens(fit: Fit) -> np.ndarray:
    """Count each fitted document's tokens of informative words."""
    return fit.corpus.to_counts() @ fit.informative.to_numpy(np.int64)


def document_table(
    corpus: Corpus,
    proportions: pd.DataFrame,
    n_informative: np.ndarray,
    n_unknown: np.ndarray | None = None,
) -> pd.DataFrame:
    """Tabulate the documents: their counts and flags, the input's other columns, and the topics."""
    flagged = n_informative == 0
    columns = {
        "id": corpus.ids,
        "n_tokens": corpus.lengths,
        **({} if n_unknown is None else {"n_unknown": n_unknown}),
        "n_informative": n_informative,
        "empty": corpus.empty,
        "no_informative_word": flagged,
        "main_topic": pd.arrays.IntegerArray(proportions.to_numpy().argmax(axis=1) + 1, flagged),
    }
    for label, values in corpus.metadata.items():
        name = str(label)
        while name in columns or name.startswith("topic"):
            name = f"input_{name}"
        columns[name] = values.array
    topics = proportions.add_prefix("topic_").reset_index(drop=True).round(_DECIMALS)
    return pd.concat([pd.DataFrame(columns), topics], axis=1)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table atomically, with the byte-order mark by which Excel knows UTF-8."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        stream_csv(table, file)


def stream_csv(table: pd.DataFrame, file: TextIO) -> None:
    """Write a table with its text quoted, and an apostrophe before what could be a formula."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy(deep=False)
    for name, values in texts.items():
        safe[name] = values.map(_as_text)
    safe = safe.rename(columns=_as_text)
    safe.to_csv(file, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def write_figure(figure: Figure, path: Path) -> None:
    """Write a picture atomically."""
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=150)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _write_topics(fit: Fit, path: Path) -> None:
    write_csv(fit.top_words(TOP_WORDS), path)


def _write_summary(fit: Fit, path: Path) -> None:
    write_csv(fit.summary(10).reset_index(), path)


def _write_words(fit: Fit, path: Path) -> None:
    write_csv(word_table(fit), path)


def _write_documents(fit: Fit, path: Path) -> None:
    write_csv(document_table(fit.corpus, fit.documents, informative_tokens(fit)), path)


def _write_stop_list(fit: Fit, path: Path) -> None:
    counts = fit.diagnose().words["count"][~fit.informative]
    words = counts.sort_values(ascending=False, kind="stable").index
    lines = "".join(" ".join(word.splitlines()) + "\n" for word in words)
    with replacing(path) as temporary:
        temporary.write_text(lines, encoding="utf-8", errors="backslashreplace")


WRITERS: dict[str, Callable[[Fit, Path], None]] = {
    "topics.csv": _write_topics,
    "topic_summary.csv": _write_summary,
    "words.csv": _write_words,
    "documents.csv": _write_documents,
    "background_words.txt": _write_stop_list,
}
"""What writes each file."""
