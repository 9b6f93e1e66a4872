"""The real corpora of the studies, read from a data directory.

The raw corpora keep their stop words and their whole vocabulary ("ap" and "kos" were published
without stop words). The three "paper-" corpora approximate Table 1 of Kim, Chung and Oh (2012).

One tenth of the documents is reserved for scoring fits of the rest. A document's id alone decides
this, so it is reserved in every corpus that contains it.
"""

import gzip
import hashlib
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus, read_corpus

FILES = {
    "20ng": "20ng.jsonl.gz",
    "nips-abstracts": "nips_abstracts.jsonl.gz",
    "nips-full": "nips_full.jsonl.gz",
    "siggraph": "siggraph_abstracts.jsonl.gz",
    "sotu": "sotu_passages.jsonl.gz",
    "bbc": "bbc_news.jsonl.gz",
    "german": "german_news.jsonl.gz",
    "tweets": "airline_tweets.jsonl.gz",
    "survey": "survey_answers.jsonl.gz",
    "ap": "ap",
    "kos": "kos",
}


def load(name: str, data: str | Path) -> Corpus:
    """Return all documents of one of `NAMES`, with any labels and years in its metadata."""
    if name in FILES:
        return read_corpus(Path(data) / FILES[name])
    if name in DERIVED:
        return DERIVED[name](Path(data))
    raise ValueError(f"There is no corpus {name!r}. Choose from {', '.join(NAMES)}.")


def development(name: str, data: str | Path) -> Corpus:
    """Return the nine tenths that are fitted, with the whole corpus's vocabulary."""
    corpus = load(name, data)
    return corpus.take(~is_reserved(corpus.ids))


def reserved(name: str, data: str | Path) -> Corpus:
    """Return the tenth that is scored, with the whole corpus's vocabulary."""
    corpus = load(name, data)
    return corpus.take(is_reserved(corpus.ids))


def is_reserved(ids: Iterable[str]) -> np.ndarray:
    """Return, for each document id, whether it belongs to the reserved tenth."""
    return _hashes(ids, "reserved") % 10 == 0


def _hashes(ids: Iterable[str], purpose: str) -> np.ndarray:
    digests = (hashlib.sha256(f"{purpose}:{name}".encode()).digest() for name in ids)
    return np.array([int.from_bytes(digest[:7]) for digest in digests], np.int64)


def _comp_messages(data: Path) -> pd.DataFrame:
    with gzip.open(data / FILES["20ng"], "rt", encoding="utf-8") as lines:
        return pd.DataFrame(m for m in map(json.loads, lines) if m["label"].startswith("comp."))


def _subject_and_body(message: str) -> str:
    header, _, body = message.partition("\n\n")
    return "\n".join([*re.findall(r"^Subject:(.*)", header, re.MULTILINE), body])


def _without_stop_words(corpus: Corpus, n_words: int) -> Corpus:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return corpus.prune(max_words=n_words, exclude=ENGLISH_STOP_WORDS)


def _paper_20ng(data: Path) -> Corpus:
    # A few longer messages are encoded files, which would hold half of the sample's tokens.
    messages = _comp_messages(data).loc[lambda frame: frame["text"].str.len() <= 10_000]
    sample = messages.iloc[np.sort(np.argsort(_hashes(messages["id"], "sample"))[:2000])]
    corpus = Corpus.from_frame(sample.assign(text=sample["text"].map(_subject_and_body)))
    return _without_stop_words(corpus, 3608)


def _paper_siggraph(data: Path) -> Corpus:
    corpus = load("siggraph", data)
    return _without_stop_words(corpus.take(corpus.metadata["year"] <= 2010), 2808)


DERIVED: dict[str, Callable[[Path], Corpus]] = {
    "20ng-comp": lambda data: Corpus.from_frame(_comp_messages(data)),
    "paper-20ng": _paper_20ng,
    "paper-nips": lambda data: load("nips-abstracts", data).prune(max_words=2613),
    "paper-siggraph": _paper_siggraph,
}
NAMES = (*FILES, *DERIVED)
