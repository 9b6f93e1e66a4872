"""Options that several commands share, and the library's keywords that they stand for."""

import math
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

_READER = (
    *("format", "text_column", "id_column", "encoding", "min_count"),
    *("pretokenized", "token_pattern", "header", "sheet", "vocabulary"),
    *("phrases", "passage_words", "count_once", "separator", "quote", "skip_rows"),
)


def whole(least: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `least`."""

    def convert(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number, {least} or more, not {text!r}")
        return int(text)

    return convert


def whole_numbers(text: str) -> list[int]:
    """Read positive numbers between commas."""
    return [whole(1)(part) for part in text.split(",") if part]


def rows(text: str) -> int | list[int]:
    """Read a number of rows, or row numbers and ranges of them between commas."""
    if text.isdecimal():
        return int(text)
    if not re.fullmatch(r"(\d{1,7}(-\d{1,7})?(,|$))+", text):
        raise ArgumentTypeError(f"expected a number, or rows such as 2-3 or 1,4, not {text!r}")
    spans = [sorted(map(int, part.split("-"))) for part in text.split(",") if part]
    return [row for span in spans for row in range(span[0], span[-1] + 1)]


def fraction(text: str) -> float:
    """Read a number strictly between 0 and 1."""
    return _number(text, lambda x: 0 < x < 1, "a number between 0 and 1")


def path(text: str) -> Path:
    """Read a path. An empty one, as from an unset shell variable, would mean the current folder."""
    if not text:
        raise ArgumentTypeError("expected a path, not an empty string")
    return Path(text)


def address(text: str) -> str:
    """Read the address of a Dask scheduler, and check that Dask is there to reach it."""
    from vslda_ppl.cluster import check_cluster

    try:
        check_cluster(text)
    except (ImportError, ValueError) as error:
        raise ArgumentTypeError(str(error)) from error
    return text


def add_input(parser: ArgumentParser, *, pruning: bool) -> None:
    """Add INPUT and the options of `read_corpus`."""
    parser.add_argument(
        "input", metavar="INPUT", type=path, help="a file, or a folder or zip of texts"
    )
    add = parser.add_argument_group("reading INPUT").add_argument
    add(
        "--format",
        metavar="NAME",
        help="csv, tsv, xlsx, parquet, jsonl, lines, mallet, folder, ldac or uci "
        "(default: by the extension)",
    )
    add(
        "--text-column",
        metavar="NAME",
        action="append",
        help="repeat it to join several (default: text, or the only column of prose)",
    )
    add("--id-column", metavar="NAME", help="default: id, or the documents' numbers")
    add("--encoding", metavar="NAME", default="utf-8", help="default: utf-8")
    if pruning:
        add("--min-count", metavar="N", type=whole(1), help="prune words that occur less often")
        add("--phrases", action="store_true", help="learn phrases, such as interest_rate")
        add("--count-once", action="store_true", help="count equal texts once, but keep every row")
    add("--passage-words", metavar="N", type=whole(1), help="cut texts into passages of N words")
    add("--pretokenized", action="store_true", help="split at white space only, and keep case")
    add("--token-pattern", metavar="REGEX", help="the regular expression of a word")
    add("--no-header", dest="header", action="store_false", help="the first row is a document")
    add("--separator", metavar="CHAR", help="between cells, or tab (default: the one that fits)")
    add("--quote", metavar="CHAR", help='around cells, or none (default: ")')
    add("--skip-rows", metavar="ROWS", type=rows, help="N at the top, or by number: 2-3 or 1,4")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--vocabulary", metavar="FILE", type=path, help="the word list of an LDA-C or UCI file")


def add_seed(parser: ArgumentParser, default: int | None) -> None:
    """Add --seed."""
    otherwise = "a new one, which is recorded" if default is None else default
    meaning = f"the random seed (default: {otherwise})"
    parser.add_argument("--seed", metavar="N", type=whole(0), default=default, help=meaning)


def add_running(parser: ArgumentParser, *, checkpoints: bool = False) -> None:
    """Add the options that do not change the draws."""
    add = parser.add_argument_group("running").add_argument
    add("--cores", metavar="N", type=whole(1), help="processors to use (default: all)")
    add(
        "--cluster",
        metavar="ADDRESS",
        type=address,
        help="sample on the Dask cluster whose scheduler is here, such as tcp://127.0.0.1:8786",
    )
    if checkpoints:
        add(
            "--checkpoint-seconds",
            metavar="S",
            type=not_negative,
            help="the time between checkpoints (default: 30)",
        )


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Return those of these options that have a value. The rest keep the library's defaults."""
    values = {name: getattr(arguments, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def reader(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of `read_corpus`."""
    return given(arguments, *_READER)


def running(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of `sample` that do not change the draws."""
    shown = {"progressbar": sys.stdout.isatty(), "verbose": False}
    return shown | given(arguments, "cores", "cluster", "checkpoint_seconds")


def not_negative(text: str) -> float:
    """Read a finite number, 0 or more."""
    return _number(text, lambda x: 0 <= x < math.inf, "a number, 0 or more")


def _number(text: str, allowed: Callable[[float], bool], expected: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not allowed(value):
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")
    return value
