"""What the report says of each topic."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus
from vslda_ppl.diagnostics.answer import standings
from vslda_ppl.fitted import Fit

_WORDS, _DOCUMENTS, _CANDIDATES = 10, 3, 50
_SHORT = 10  # A document with this many informative tokens counts half in the ranking.
_ALIKE = 0.5  # Near-duplicates share more than this of the distinct words that either has.
_LONGEST_HEADLINE = 120


@dataclass(frozen=True)
class Document:
    """A document that is typical of a topic. `headline` is its first line, if that is short."""

    id: str
    proportion: float
    headline: str
    body: str


@dataclass(frozen=True)
class Topic:
    """One topic.

    `standing` is "reliable", "most", "few", "copy", "provisional" or "empty". If the documents are
    passages, `texts` has the ids and proportions of the whole texts most given to the topic.
    """

    number: int
    name: str
    share: float
    lower: float
    upper: float
    chains: int
    standing: str
    words: list[tuple[str, float]]
    documents: list[Document]
    texts: list[tuple[str, float]]


def describe_topics(fit: Fit) -> dict[int, Topic]:
    """Return the topics by their numbers."""
    words: dict[int, list[tuple[str, float]]] = {number: [] for number in fit.shares.index}
    for row in fit.top_words(_WORDS).itertuples():
        words[row.topic].append((row.word, row.probability))
    tokens, standing = fit.informative_tokens, standings(fit.diagnose())
    weight = tokens / (tokens + _SHORT) * (fit.corpus.lengths > 0)  # A copy has no tokens.
    cut = fit.corpus.passage_words is not None
    bag = lru_cache(_CANDIDATES)(partial(_bag, fit.corpus))  # A long text can head every topic.
    return {
        k: Topic(
            k,
            row["name"],
            row["share"],
            row["lower"],
            row["upper"],
            row["chains"],
            standing[k],
            words[k],
            _typical(fit.corpus, fit.documents[k].to_numpy(), weight, bag) if row["share"] else [],
            list(fit.texts[k].nlargest(_DOCUMENTS).items()) if cut and row["share"] else [],
        )
        for k, row in fit.summary().iterrows()
    }


def _bag(corpus: Corpus, d: int) -> Counter[int]:
    """Count a document's words, which keep the order in which they first occur."""
    codes, words = pd.factorize(corpus.words[corpus.offsets[d] : corpus.offsets[d + 1]])
    return Counter(dict(zip(words.tolist(), np.bincount(codes).tolist(), strict=True)))


def _typical(
    corpus: Corpus, proportions: np.ndarray, weight: np.ndarray, bag: Callable[[int], Counter[int]]
) -> list[Document]:
    """Pick the documents most given to a topic, passing over repeats and discounting short ones."""
    scores = proportions * weight
    n = min(_CANDIDATES, scores.size)
    candidates = np.sort(np.argpartition(-scores, n - 1)[:n])
    chosen: dict[int, set[int]] = {}
    for d in candidates[np.argsort(-scores[candidates], kind="stable")].tolist():
        if scores[d] == 0 or len(chosen) == _DOCUMENTS:
            break
        words = set(bag(d))
        if not any(
            len(words & other) > _ALIKE * len(words | other) or _same_start(corpus, d, earlier)
            for earlier, other in chosen.items()
        ):
            chosen[d] = words
    return [Document(corpus.ids[d], proportions[d], *_excerpt(corpus, d, bag(d))) for d in chosen]


def _same_start(corpus: Corpus, a: int, b: int) -> bool:
    return bool(corpus.excerpts[a]) and corpus.excerpts[a][:200] == corpus.excerpts[b][:200]


def _excerpt(corpus: Corpus, d: int, bag: Counter[int]) -> tuple[str, str]:
    """Return the headline and start of a text or, for a bag of words, its commonest words."""
    text = corpus.excerpts[d] or ", ".join(corpus.vocabulary[j] for j, _ in bag.most_common(30))
    first, _, rest = text.partition("\n")
    return (first, rest) if rest and len(first) <= _LONGEST_HEADLINE else ("", text)
