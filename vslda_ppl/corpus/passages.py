"""Long texts cut into passages, and the excerpt that stands for a text in a report."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise

EXCERPT_LENGTH = 600
PIECE_LENGTH = 1 << 20
_SPACE = re.compile(r"[ \t\n]\s*")
_WORD = re.compile(r"\S+\s*")
_SENTENCE_END = re.compile(r"[.!?\u0964\u061f\u3002]\W*$|\n\s*\n")


def excerpt(text: str) -> str:
    """Return the start of a text with its line breaks, ending in an ellipsis if there is more."""
    text = text.strip()
    start = text[:EXCERPT_LENGTH]
    if "\n" in start or "\r" in start:
        start = "\n".join(filter(None, map(str.strip, start.splitlines())))
    return start if len(text) <= EXCERPT_LENGTH else f"{start.rsplit(' ', 1)[0]}\u2026"


def cut_text(text: str, size: int) -> Iterator[str]:
    """Yield the passages of a text, each of about `size` words."""
    text = text.lstrip()
    words = chain.from_iterable(map(_WORD.findall, pieces(text)))
    starts = array("q", accumulate(map(len, words), initial=0))
    for first, end in _runs(len(starts) - 1, size, lambda i: text[starts[i] : starts[i + 1]]):
        yield text[starts[first] : starts[end]]


def cut(words: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    """Yield the passages of a list of words."""
    return (words[first:end] for first, end in _runs(len(words), size, words.__getitem__))


def _runs(n_words: int, size: int, word: Callable[[int], str]) -> Iterator[tuple[int, int]]:
    """Cut words into nearly equal runs, at the end of a sentence if one is within a third."""
    n_passages = max(1, round(n_words / size))
    reach = n_words // n_passages // 3
    shifts = sorted(range(-reach, reach + 1), key=abs)
    cuts = [0]
    for number in range(1, n_passages):
        even = number * n_words // n_passages
        ends = (even + shift for shift in shifts if _SENTENCE_END.search(word(even + shift - 1)))
        cuts.append(next(ends, even))
    return pairwise([*cuts, n_words])


def pieces(text: str) -> Iterator[str]:
    """Yield a text in parts that are small enough to be split at once, cut after white space."""
    start = 0
    while space := _SPACE.search(text, start + PIECE_LENGTH):
        yield text[start : space.end()]
        start = space.end()
    yield text[start:]
