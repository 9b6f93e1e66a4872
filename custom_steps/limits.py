"""Memory: refusing a job that cannot fit, and warning of a trace that may not."""

import warnings

import psutil

LARGE_TRACE = 500e6  # bytes of labels in one chain


def check_memory(
    n_tokens: int, n_documents: int, n_words: int, n_topics: int, chains: int, extra: float = 0
) -> None:
    """Refuse to run this many chains at once, with ``extra`` bytes more, if they cannot fit."""
    cells = (n_documents + n_words) * (n_topics + 15)
    needed = chains * (12 * n_tokens + 4 * cells + 32 * n_topics**2) + extra
    if needed > (total := psutil.virtual_memory().total):
        raise ValueError(
            f"This fit needs about {needed / 1e9:,.1f} GB of memory and the machine has "
            f"{total / 1e9:,.1f} GB ({n_tokens:,} tokens, {n_documents:,} documents, {n_words:,} "
            f"words, {n_topics:,} topics). Use fewer topics, chains or draws, or prune the "
            "vocabulary with min_count."
        )


def warn_of_large_trace(size: int) -> None:
    """Warn if `pm.sample` would store this many bytes of labels for a chain."""
    if size > LARGE_TRACE:
        warnings.warn(
            f"pm.sample stores z at every draw: {size / 1e9:.1f} GB for each chain, unless "
            "var_names leaves it out. vslda_ppl.sample(model) does not store it.",
            stacklevel=2,
        )
