"""The largest corpus that is accepted."""

import psutil

MAX_TOKENS = 2**31 - 1
MAX_WORDS = 10_000_000


def check_size(n_tokens: float, n_words: int) -> None:
    """Refuse more tokens than 32-bit counts can hold, or a vocabulary past the limit."""
    if n_tokens > MAX_TOKENS:
        raise ValueError(
            f"The corpus has at least {n_tokens:,.0f} tokens, and the limit is {MAX_TOKENS:,}. "
            "Use a sample of the documents."
        )
    if n_words > MAX_WORDS:
        raise ValueError(
            f"The vocabulary has at least {n_words:,} words, and the limit is {MAX_WORDS:,}. "
            "Remove the rarest words first, or use a sample of the documents."
        )


def check_memory(n_tokens: float, n_documents: int, bytes_per_token: int = 4) -> None:
    """Refuse to build a corpus that the free memory cannot hold."""
    needed = bytes_per_token * n_tokens + 100 * n_documents
    available = psutil.virtual_memory().available
    if needed > available:
        raise ValueError(
            f"{n_tokens:,.0f} tokens in {n_documents:,} documents need {needed / 1e9:,.1f} GB, and "
            f"{available / 1e9:,.1f} GB of memory is free. Use a sample of the documents."
        )
