"""Long texts cut into passages, and the excerpt that stands for a text in a report."""

import re
from collections.abc import Sequence
from itertools import pairwise

EXCERPT_LENGTH = 600
_WORD = re.compile(r"\S+\s*")
_SENTENCE_END = re.compile(r"[.!?\u0964\u061f\u3002]\W*$|\n\s*\n")


def excerpt(text: str) -> str:
    """Return the start of a text with its line breaks, ending in an ellipsis if there is more."""
    text = text.strip()
    start = text[:EXCERPT_LENGTH]
    if "\n" in start or "\r" in start:
        start = "\n".join(filter(None, map(str.strip, start.splitlines())))
    return start if len(text) <= EXCERPT_LENGTH else f"{start.rsplit(' ', 1)[0]}\u2026"


def cut_text(text: str, size: int) -> list[str]:
    """Return the passages of a text, each of about `size` words."""
    return ["".join(words) for words in cut(_WORD.findall(text), size)]


def cut(words: Sequence[str], size: int) -> list[Sequence[str]]:
    """Cut words into nearly equal runs, at the end of a sentence if one is within a third."""
    n_passages = max(1, round(len(words) / size))
    reach = len(words) // n_passages // 3
    shifts = sorted(range(-reach, reach + 1), key=abs)
    cuts = [0]
    for number in range(1, n_passages):
        even = number * len(words) // n_passages
        ends = (even + shift for shift in shifts if _SENTENCE_END.search(words[even + shift - 1]))
        cuts.append(next(ends, even))
    return [words[start:end] for start, end in pairwise([*cuts, len(words)])]
