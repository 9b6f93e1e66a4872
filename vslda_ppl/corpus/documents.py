"""Checks on the texts and token lists that users pass, made as the documents stream by."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from os import PathLike
from typing import Any

import pandas as pd

from vslda_ppl.corpus.columns import as_label, is_missing, is_token_list
from vslda_ppl.corpus.tokenizer import Tokenizer


def check_collection(documents: Any) -> None:
    """Refuse things that can be iterated over, but would not yield documents in an order."""
    if isinstance(documents, str | bytes | PathLike):
        mend = "Read a file with read_corpus(path), or put a single text in a list."
    elif isinstance(documents, pd.DataFrame):
        mend = "Pass one column, or use Corpus.from_frame."
    elif hasattr(documents, "tocsr") or not isinstance(documents, Iterable):
        mend = "Pass texts or token lists; for a count matrix use Corpus.from_counts."
    elif isinstance(documents, Mapping | Set):
        mend = "Pass a list, so that the documents have an order."
    else:
        return
    raise ValueError(f"Expected a sequence of documents, not a {type(documents).__name__}. {mend}")


def checked_texts(texts: Iterable[Any], tokenizer: Tokenizer) -> Iterator[str]:
    """Yield each text as a readable string, and a missing one as empty."""
    check_collection(texts)
    for number, text in enumerate(texts, 1):
        if not (isinstance(text, str | numbers.Number) or is_missing(text)):
            raise ValueError(
                f"Document {number} is a {type(text).__name__}, not a text. Decode bytes first, "
                "and give lists of tokens to Corpus.from_tokens."
            )
        yield tokenizer.readable(as_label(text))


def checked_tokens(documents: Iterable[Any]) -> Iterator[Iterable[str]]:
    """Yield each document's tokens, and none for a missing document."""
    check_collection(documents)
    for number, tokens in enumerate(documents, 1):
        if isinstance(tokens, Iterable) and not isinstance(tokens, str | bytes | Mapping):
            yield tokens
        elif is_missing(tokens):
            yield ()
        else:
            raise ValueError(
                f"Document {number} is a {type(tokens).__name__}, not a list of tokens. "
                "Give texts to Corpus.from_texts, and counts to Corpus.from_counts."
            )


def joined(cells: Sequence[Any]) -> Any:
    """Return the parts of a document as one: texts as paragraphs, or token lists end to end."""
    if len(cells) == 1:
        return cells[0]
    if any(map(is_token_list, cells)):
        lists = (cell if is_token_list(cell) else [cell] for cell in cells if not is_missing(cell))
        return [token for tokens in lists for token in tokens]
    odd = [cell for cell in cells if isinstance(cell, Mapping | bytes)]  # refused later, by number
    return odd[0] if odd else "\n\n".join(map(as_label, cells))
