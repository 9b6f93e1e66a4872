"""What a word is."""

import string
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import regex

from vslda_ppl.corpus import markup, phrases
from vslda_ppl.corpus.phrases import Phrases
from vslda_ppl.corpus.ragged import Ragged, offsets_of

PATTERN_OPTION = "token_pattern= (--token-pattern)"
WORD = (
    r"(?<!\d_?)(?!(?<=')s\b)"  # not in the middle of a number, nor at a final 's
    r"(?:\d++_?)*+\p{L}[\p{L}\p{M}\d]*+"
    # Underscores and joiners stay inside a word. So does an apostrophe, as in "don't", unless it
    # marks a possessive, or an elision, which stands before a vowel or h.
    r"(?:(?:[_\u200c\u200d]++|'(?!s\b|[\daeiouyhà-æè-ïò-öù-ýœ]))[\p{L}\p{M}\d]++)*+"
)
PUNCTUATION = string.punctuation.replace("'", "")
"""Characters that, around a word, make no difference to it."""
_APOSTROPHE = regex.compile(r"[\u2018\u2019\u02bc\uff07]")
# Soft hyphens, direction marks and the like. The zero-width space separates words, and the two
# joiners are part of their spelling.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--[\u200b-\u200d]]", regex.V1)
# The apostrophe and the invisible characters that Unicode classes as letters.
_NOT_LETTERS = frozenset("\u02bc\u115f\u1160\u3164\uffa0")
# Runs longer than nearly any word of the scripts that are written without spaces.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]{5}|\p{Line_Break=Complex_Context}{14}")


@dataclass(frozen=True)
class Tokenizer:
    """How the texts of a corpus were split. Call it on a text to get the words.

    Attributes
    ----------
    pattern : str
        The regular expression of a word, matched in any case. Matches are put in lower case.
    markup : bool
        Whether entities are decoded first, and tags, links and addresses removed.
    pretokenized : bool
        Whether texts are split at white space only, in place of all the above.
    phrases : tuple of pairs of str
        The neighbours that are then joined into one word, the strongest first.
    """

    pattern: str = WORD
    markup: bool = True
    pretokenized: bool = False
    phrases: Phrases = field(default=(), repr=False)

    def __post_init__(self) -> None:
        try:
            groups = self._compiled.groups
        except (regex.error, TypeError) as error:
            raise ValueError(f"{PATTERN_OPTION} is not a regular expression: {error}.") from None
        if groups > 1:
            raise ValueError(
                f"{PATTERN_OPTION} may capture one group, the word, but it captures {groups}. "
                "Write the others as (?:...)."
            )

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern, regex.IGNORECASE)

    def __call__(self, text: str) -> list[str]:
        """Return the words of a text."""
        text = self.readable(text)
        if not self.phrases:
            return self.split(text)
        clauses = list(map(self.split, phrases.clauses(text)))
        words, vocabulary = pd.factorize(pd.Index(chain.from_iterable(clauses), dtype=object))
        rows = Ragged(words, offsets_of(list(map(len, clauses))))
        rows, vocabulary = phrases.join(rows, vocabulary, self.phrases)
        return [vocabulary[j] for j in rows.values]

    def readable(self, text: str) -> str:
        """Return a text as a browser would show it."""
        return markup.without_tags(text) if self.markup and not self.pretokenized else text

    def split(self, text: str) -> list[str]:
        """Return the words of a readable text, before phrases are joined."""
        if self.pretokenized:
            return text.split()
        if self.markup:
            text = markup.without_links(text)
        if text.isascii():
            return [word for word in self._compiled.findall(text.lower()) if word]
        text = _APOSTROPHE.sub("'", _INVISIBLE.sub("", text))
        return [_fold(word) for word in self._compiled.findall(text) if word]

    def changed(self, pretokenized: bool, token_pattern: str | None) -> Tokenizer:
        """Return this tokeniser, but for the options that the user has given."""
        if token_pattern is None:
            return replace(self, pretokenized=pretokenized or self.pretokenized)
        if pretokenized:
            raise ValueError(f"Give {PATTERN_OPTION} or pretokenized=True, not both.")
        return replace(self, pattern=token_pattern, pretokenized=False)


DEFAULT = Tokenizer()


def tokenize(text: str, token_pattern: str | None = None) -> list[str]:
    """Split a text into words, as `Corpus.from_texts` does.

    A word is a run of letters and digits of any script that has a letter in it, in lower case and
    in Unicode normal form NFKC. Underscores join words. A final 's is dropped, and an apostrophe
    before a vowel or h ends an elided word. Tags, links and e-mail addresses are not words.

    Parameters
    ----------
    text : str
    token_pattern : str, optional
        A regular expression for a word, in place of that rule.

    Examples
    --------
    >>> tokenize("Don't re-use 2 of Ann's <b>H1N1</b> tests")
    ["don't", 're', 'use', 'of', 'ann', 'h1n1', 'tests']
    """
    return (DEFAULT if token_pattern is None else Tokenizer(token_pattern))(text)


def split_chunk(chunk: str) -> list[str]:
    """Return what `DEFAULT.split` does, quickly if the text is one plain word."""
    if chunk.isalpha():
        if chunk.isascii():
            return [chunk.lower()]
        if _NOT_LETTERS.isdisjoint(chunk):
            return [_fold(chunk)]
    return DEFAULT.split(chunk)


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
        warnings.warn(message, stacklevel=5)
