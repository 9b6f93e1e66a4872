"""A fit as files that spreadsheets and other programs read."""

import csv
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus
from vslda_ppl.fitted import Fit
from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.breakdowns import Columns, breakdowns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOP_WORDS = 50
"""The words of each topic in topics.csv."""

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_DECIMALS = 10


def write_tables(
    fit: Fit,
    folder: str | os.PathLike[str],
    overwrite: bool = False,
    *,
    by: Columns | None = None,
    leave_out: Columns = (),
) -> None:
    """Write the CSV files and the stop list of ``vslda fit`` into a folder, each atomically.

    `by` and `leave_out` choose the columns of prevalence.csv, as in `write_report`.

    Raises
    ------
    FileExistsError
        If one of them exists and `overwrite` is false. Nothing is then written.
    """
    files = writers(fit, by=by, leave_out=leave_out)
    for name in files:
        check_absent(Path(folder, name), overwrite)
    for name, write in files.items():
        write(Path(folder, name))


def writers(
    fit: Fit, *, by: Columns | None = None, leave_out: Columns = ()
) -> dict[str, Callable[[Path], None]]:
    """Return what writes each file of a fit, by the file's name."""
    files: dict[str, Callable[[Path], None]] = {
        "prevalence.csv": lambda path: write_csv(_prevalence_table(fit, by, leave_out), path),
        "topics.csv": lambda path: write_csv(_named(fit.top_words(TOP_WORDS), fit), path),
        "topic_summary.csv": lambda path: write_csv(fit.summary(10).reset_index(), path),
        "words.csv": lambda path: write_csv(word_table(fit), path),
        "documents.csv": lambda path: write_csv(_fitted_table(fit), path),
        "background_words.txt": lambda path: _write_stop_list(fit, path),
    }
    if fit.corpus.passage_words is not None:
        files["whole_texts.csv"] = lambda path: write_csv(_whole_text_table(fit), path)
    return files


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
        "main_topic_name": fit.names.reindex(main).array,
    }
    return pd.DataFrame(columns).sort_values("count", ascending=False, kind="stable")


def document_table(
    corpus: Corpus,
    proportions: pd.DataFrame,
    n_informative: np.ndarray,
    n_unknown: np.ndarray | None = None,
    *,
    names: pd.Series,
) -> pd.DataFrame:
    """Tabulate the documents: their counts and flags, the input's other columns, and the topics."""
    flagged = n_informative == 0
    main = np.where(flagged, 0, proportions.to_numpy().argmax(axis=1) + 1)
    columns = {
        "id": corpus.ids,
        "n_tokens": corpus.lengths[corpus.originals],
        **({} if n_unknown is None else {"n_unknown": n_unknown}),
        "n_informative": n_informative,
        "empty": corpus.empty,
        "no_informative_word": flagged,
        "main_topic": pd.arrays.IntegerArray(main, flagged),
        "main_topic_name": names.reindex(main).array,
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
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.write("\ufeff")  # The utf-8-sig codec would run Python code for every row.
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


def _named(table: pd.DataFrame, fit: Fit) -> pd.DataFrame:
    return table.assign(name=table["topic"].map(fit.names))


def _fitted_table(fit: Fit) -> pd.DataFrame:
    return document_table(fit.corpus, fit.documents, fit.informative_tokens, names=fit.names)


def _whole_text_table(fit: Fit) -> pd.DataFrame:
    informative = pd.Series(fit.informative_tokens).groupby(fit.corpus.rows).sum().to_numpy()
    return document_table(fit.corpus.whole_texts(), fit.texts, informative, names=fit.names)


def _prevalence_table(fit: Fit, by: Columns | None, leave_out: Columns) -> pd.DataFrame:
    rows = [
        (str(found.column), *level, topic, name, *figures)
        for found in breakdowns(fit, by, leave_out)
        for levels in [found.levels[["label", "documents"]].to_numpy(object)]
        for topic, name in fit.names.items()
        for level, *figures in zip(levels, *found.of(topic), strict=True)
    ]
    columns = ["column", "level", "documents", "topic", "name", "share", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns)


def _write_stop_list(fit: Fit, path: Path) -> None:
    counts = fit.diagnose().words["count"][~fit.informative]
    words = counts.sort_values(ascending=False, kind="stable").index
    lines = "".join(" ".join(word.splitlines()) + "\n" for word in words)
    with replacing(path) as temporary:
        temporary.write_text(lines, encoding="utf-8", errors="backslashreplace")
