"""What the report says of each topic."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from vslda_ppl.corpus import Corpus
from vslda_ppl.export import informative_tokens
from vslda_ppl.results import Fit

_WORDS, _DOCUMENTS, _CANDIDATES = 10, 3, 20
_SHORT = 10  # A document with this many informative tokens counts half in the ranking.
_LONGEST_EXCERPT = 200


@dataclass(frozen=True)
class Document:
    """A document that is typical of a topic."""

    id: str
    proportion: float
    excerpt: str


@dataclass(frozen=True)
class Topic:
    """One topic.

    `standing` is "trusted", "most", "few", "provisional" or "empty". `label` is the top word with
    the highest product of probability and exclusivity.
    """

    number: int
    share: float
    stability: float
    chains: int
    standing: str
    label: str
    words: list[tuple[str, float]]
    documents: list[Document]


def describe_topics(fit: Fit) -> dict[int, Topic]:
    """Return the topics by their numbers."""
    words: dict[int, list[tuple[str, float]]] = {number: [] for number in fit.shares.index}
    for row in fit.top_words(_WORDS).itertuples():
        words[row.topic].append((row.word, row.probability))
    tokens, in_all_topics = informative_tokens(fit), fit.topics.sum()
    weight, chains, standings = tokens / (tokens + _SHORT), fit.found.sum(), _standings(fit)
    return {
        number: Topic(
            number,
            share,
            fit.stability[number],
            int(chains[number]),
            standings[number],
            max(((p * p / in_all_topics[w], w) for w, p in words[number]), default=(0, ""))[1],
            words[number],
            _typical(fit.corpus, fit.documents[number].to_numpy(), weight) if share else [],
        )
        for number, share in fit.shares.items()
    }


def _standings(fit: Fit) -> dict[int, str]:
    verdict = fit.diagnose()
    if verdict.too_short or fit.n_chains == 1:
        standings = dict.fromkeys(fit.shares.index, "provisional")
    else:
        standings = {k: "most" if most else "few" for k, most in (fit.found.mean() > 0.5).items()}
    standings |= dict.fromkeys(verdict.trusted_topics, "trusted")
    return standings | dict.fromkeys(verdict.empty_topics, "empty")


def _typical(corpus: Corpus, proportions: np.ndarray, weight: np.ndarray) -> list[Document]:
    """Pick the documents most given to a topic, passing over repeats and discounting short ones."""
    scores = proportions * weight
    n = min(_CANDIDATES, scores.size)
    candidates = np.sort(np.argpartition(-scores, n - 1)[:n])
    chosen: dict[str, Document] = {}
    for d in candidates[np.argsort(-scores[candidates], kind="stable")].tolist():
        if scores[d] == 0 or len(chosen) == _DOCUMENTS:
            break
        excerpt = _excerpt(corpus, d)
        chosen.setdefault(excerpt, Document(corpus.ids[d], proportions[d], excerpt))
    return list(chosen.values())


def _excerpt(corpus: Corpus, d: int) -> str:
    """Return the start of a text or, for a bag of words, its commonest words."""
    text = corpus.excerpts[d] or ", ".join(w for w, _ in Counter(corpus.tokens(d)).most_common(30))
    if len(text) < _LONGEST_EXCERPT:
        return text
    return text[:_LONGEST_EXCERPT].rsplit(" ", 1)[0] + "…"
