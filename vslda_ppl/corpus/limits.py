"""The largest corpus that is accepted."""

from typing import Any

import psutil

MAX_TOKENS = 2**31 - 1
MAX_WORDS = 10_000_000
MAX_DOCUMENTS = 50_000_000
MAX_NESTING = 100
TOO_DEEP = f"Lists and objects are nested too deeply: the limit is {MAX_NESTING} levels."


def check_size(n_tokens: float, n_words: int, n_documents: float = 0) -> None:
    """Refuse more tokens than 32-bit counts can hold, or too many words or documents."""
    for number, limit, noun in [
        (n_tokens, MAX_TOKENS, "tokens"),
        (n_words, MAX_WORDS, "distinct words"),
        (n_documents, MAX_DOCUMENTS, "documents or lines"),
    ]:
        if number > limit:
            raise ValueError(
                f"The corpus has at least {number:,.0f} {noun}, and the limit is {limit:,}. "
                "Use a sample of the documents."
            )


def check_memory(n_tokens: float, n_documents: float, extra: float = 0) -> None:
    """Refuse to build a corpus, with `extra` bytes for the work, that memory cannot hold."""
    needed, free = 4 * n_tokens + 200 * n_documents + extra, _free_memory()
    if needed > free:
        raise ValueError(
            f"The corpus needs {needed / 1e9:,.1f} GB (documents: {n_documents:,.0f}, tokens: "
            f"{n_tokens:,.0f}), and the limit is the {free / 1e9:,.1f} GB of memory that is free. "
            "Use a sample of the documents."
        )


def check_nesting(values: list[Any]) -> None:
    """Refuse metadata that is nested too deeply to be saved with a fit."""
    for _ in range(MAX_NESTING):
        nested = [v.values() if type(v) is dict else v for v in values if type(v) in (dict, list)]
        values = [item for items in nested for item in items]
    if values:
        raise ValueError(TOO_DEEP)


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):  # as set by ulimit -v
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return min(free, cap - process.memory_info().vms)
    return free
