"""The corpora that are timed, and our timed fit."""

from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

import vslda_ppl as vs
from validation import corpora
from validation.study import Options

WORDS, TOPICS, LENGTH = 20_000, 50, 200
_CHUNK = 5000  # documents generated at once


def generated_corpus(n_documents: int, seed: int = 0) -> vs.Corpus:
    """Documents of 200 tokens from 50 topics over 20,000 words of Zipf's frequencies."""
    rng = np.random.default_rng(seed)
    topics = rng.gamma(0.1, size=(TOPICS, WORDS)) / np.arange(1, WORDS + 1)
    words = np.empty(n_documents * LENGTH, np.int32)
    for chunk in np.split(words, range(_CHUNK * LENGTH, len(words), _CHUNK * LENGTH)):
        labels = rng.multinomial(LENGTH, rng.dirichlet(np.full(TOPICS, 0.1), len(chunk) // LENGTH))
        z = np.repeat(np.tile(np.arange(TOPICS), len(labels)), labels.ravel())
        for k, topic in enumerate(topics):
            chunk[z == k] = rng.choice(WORDS, np.count_nonzero(z == k), p=topic / topic.sum())
    return corpus_from(words)


def corpus_from(words: np.ndarray) -> vs.Corpus:
    """The generated corpus that has these tokens."""
    vocabulary = pd.Index([f"w{j}" for j in range(WORDS)])
    return vs.Corpus(words, np.arange(0, len(words) + 1, LENGTH), vocabulary)


def chosen(options: Options, usual: dict[str, int]) -> dict[str, vs.Corpus]:
    """Every Nth development document of the corpora asked for, or else a generated corpus."""
    if options.data is None:
        return {"generated": generated_corpus(300 if options.quick else 6000).prune(1)}
    asked, found = dict.fromkeys(options.corpora, 1) if options.corpora else usual, {}
    for name, every in asked.items():
        step = 25 if options.quick else options.every or every
        found[name] = corpora.development(name, options.data).take(slice(None, None, step)).prune(1)
    return found


def timed_fit(corpus: vs.Corpus, n_topics: int, **keywords: Any) -> tuple[vs.Fit, float]:
    """A fit, and the wall-clock seconds of the whole call."""
    started = perf_counter()
    fit = vs.fit(corpus, n_topics, progressbar=False, verbose=False, **keywords)
    return fit, perf_counter() - started


def warm_up() -> None:
    """Import and load all that a first fit would."""
    fit, _ = timed_fit(vs.paper_corpus(0).corpus, 2, tune=1, draws=4, chains=2, cores=1)
    fit.diagnose()
