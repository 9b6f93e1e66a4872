"""What a word is."""

import string
import unicodedata
import warnings
from collections.abc import Sequence

import numpy as np
import regex

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['\u200c\u200d]+[\p{L}\p{M}]+)*")
_APOSTROPHE = regex.compile(r"[\u2018\u2019\u02bc\uff07]")
# Soft hyphens, direction marks and the like. The zero-width space separates words, and the two
# joiners are part of their spelling.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--[\u200b-\u200d]]", regex.V1)
# The apostrophe and the invisible characters that Unicode classes as letters.
_NOT_LETTERS = frozenset("\u02bc\u115f\u1160\u3164\uffa0")
# Runs longer than nearly any word of the scripts that are written without spaces.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]{5}|\p{Line_Break=Complex_Context}{14}")


def tokenize(text: str) -> list[str]:
    """Split a text into words, as `Corpus.from_texts` does.

    A word is a run of letters of any script, with their combining marks and inner apostrophes,
    in lower case and in Unicode normal form NFKC. Digits and punctuation separate words.

    Examples
    --------
    >>> tokenize("Don't re-use 2 CAFÉS")
    ["don't", 're', 'use', 'cafés']
    """
    bare = text.strip(string.punctuation)
    if text.isascii():
        return [bare.lower()] if bare.isalpha() else _WORD.findall(bare.lower())
    if bare.isalpha() and _NOT_LETTERS.isdisjoint(bare):
        return [_fold(bare)]
    return [_fold(word) for word in _WORD.findall(_APOSTROPHE.sub("'", _INVISIBLE.sub("", text)))]


def _fold(word: str) -> str:
    # str.lower gives a dotted capital I a second dot; Unicode's one-to-one mapping does not.
    lower = unicodedata.normalize("NFKC", word).replace("\u0130", "i").lower()
    return unicodedata.normalize("NFC", lower)


def check_spacing(vocabulary: Sequence[str], counts: np.ndarray) -> None:
    """Refuse text whose "words" are mostly whole clauses, and warn when some are."""
    if not _UNSPACED.search(" ".join(vocabulary)):
        return
    clauses = [j for j, word in enumerate(vocabulary) if _UNSPACED.search(word)]
    letters = counts * np.array([len(word) for word in vocabulary])
    share = letters[clauses].sum() / letters.sum()
    message = (
        f"{share:.0%} of the text is written without spaces between words, such as "
        f"{vocabulary[clauses[0]][:20]!r}, so whole clauses would count as words. Split it with a "
        "word segmenter, then use Corpus.from_tokens, or put spaces between the words and pass "
        "pretokenized=True (--pretokenized)."
    )
    if share > 0.3:
        raise ValueError(message)
    if share > 0.01:
        warnings.warn(message, stacklevel=4)
