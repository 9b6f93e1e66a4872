"""One fit of one corpus, by us or by a peer, reduced to what the studies judge."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import vslda_ppl as vs
from validation import corpora, peers
from validation.study import Options, timed

PEER_SWEEPS = 1000
PEERS = peers.PEERS | {"topica-spectral": partial(peers.topica, init="spectral")}
ENSEMBLE = 4  # runs, as we have chains
MOST_SCORED = 100_000  # held-out tokens
MIXED = 1800  # documents in a corpus of two languages
OURS: dict[str, dict[str, Any]] = {  # what each changes in the defaults
    "vslda": {},
    "lda": {"selection": "none", "chains": 1},
    "no search": {"search": 0, "chains": 1},
}


@dataclass(frozen=True)
class Job:
    """A fit to be made."""

    corpus: str
    n_topics: int
    method: str = "vslda"  # a key of OURS, or a peer
    seed: int = 1
    documents: int | None = None  # a sample of this many
    german: float = 0.0  # the share of documents taken from the German news
    shuffled: bool = False
    tune: int | None = None


@dataclass(frozen=True)
class Run:
    """What came of it."""

    top: list[list[str]]  # each topic's ten likeliest words
    npmi: float
    seconds: float  # of this process
    documents: np.ndarray  # (D, K) proportions; empty for peers other than tomotopy
    ours: dict[str, Any]  # what only our fits give


def run_all(jobs: Iterable[Job], options: Options) -> dict[Job, Run]:
    """Make the fits that `--work` does not hold."""
    if options.data is None:
        raise SystemExit("This part needs --data DIR: see docs/validation.md.")
    jobs, kept = list(jobs), joblib.Memory(options.work, verbose=0).cache(run, ignore=["data"])
    calls = (joblib.delayed(kept)(_sized(job, options), options.data) for job in jobs)
    return dict(zip(jobs, joblib.Parallel(options.cores, batch_size=1)(calls), strict=True))


def run(job: Job, data: Path) -> Run:
    """Make one fit."""
    return _ours(job, data) if job.method in OURS else _peer(job, data)


def training(job: Job, options: Options) -> vs.Corpus:
    """The documents that the job fits."""
    return _training(_sized(job, options), options.data)


def nltk_list(corpus: str) -> set[str]:
    """NLTK's stop words for the corpus's language."""
    from nltk.corpus import stopwords

    return set(stopwords.words("german" if corpus == "german" else "english"))


def without_stop_words(corpus: vs.Corpus, name: str) -> vs.Corpus:
    """The corpus as the users of other packages would prepare it."""
    if name == "generated":
        return corpus
    return corpus.prune(exclude=nltk_list(name) | ENGLISH_STOP_WORDS)


def _sized(job: Job, options: Options) -> Job:
    return replace(job, documents=200, tune=20) if options.quick else job


@lru_cache(2)
def _load(name: str, data: Path) -> vs.Corpus:
    return corpora.load(name, data)


def _training(job: Job, data: Path) -> vs.Corpus:
    def sample(name: str, size: int | None) -> vs.Corpus:
        corpus = _load(name, data)
        order = np.random.default_rng(0).permutation(
            np.flatnonzero(~corpora.is_reserved(corpus.ids))
        )
        return corpus.take(order[:size] if job.shuffled else np.sort(order[:size])).prune(1)

    if not job.german:
        return sample(job.corpus, job.documents)
    german = round(job.german * (size := job.documents or MIXED))
    return sample(job.corpus, size - german).join(sample("german", german))


def _ours(job: Job, data: Path) -> Run:
    corpus, whole = _training(job, data), _load(job.corpus, data)
    quiet = {"cores": 1, "progressbar": False, "verbose": False}
    keywords = OURS[job.method] | quiet | {"random_seed": job.seed, "tune": job.tune}
    fit, seconds = timed(lambda: vs.fit(corpus, job.n_topics, **keywords))
    test = whole.take(corpora.is_reserved(whole.ids))
    test = test.take(np.arange(0, test.n_documents, -(-test.n_tokens // MOST_SCORED)))
    ours = {
        "summary": fit.summary(),
        "found": float(fit.found.all().mean()),
        "informative": fit.informative,
        "with_informative_word": float((fit.informative_tokens > 0).mean()),
        "log_joint": float(fit.idata["sample_stats"]["log_joint"].mean()) / corpus.n_tokens,
        "heldout": fit.heldout(test).per_token,
    }
    npmi = vs.coherence(fit).mean()
    return Run(_top(fit.topics), npmi, seconds, fit.documents.to_numpy(np.float32), ours)


def _peer(job: Job, data: Path) -> Run:
    """Train a peer as its users would: with stop lists, and learning its priors."""
    whole = _training(job, data)
    corpus = without_stop_words(whole, job.corpus)
    settings = peers.Settings(job.n_topics, PEER_SWEEPS, optimise=True, seed=job.seed)
    documents = np.empty(0)
    if job.method == "topica-ensemble":
        weights, seconds = timed(lambda: peers.topica_ensemble(corpus, settings, ENSEMBLE))
    else:
        trained, seconds = timed(lambda: PEERS[job.method](corpus, settings))
        weights = trained.topics
    if job.method == "tomotopy":
        documents = np.tile(trained.alpha / trained.alpha.sum(), (corpus.n_documents, 1))
        documents[~corpus.empty] = [document.get_topic_dist() for document in trained.model.docs]
    topics = pd.DataFrame(weights, columns=corpus.vocabulary)
    return Run(_top(topics), vs.coherence(topics, whole).mean(), seconds, documents, {})


def _top(topics: pd.DataFrame) -> list[list[str]]:
    return [list(row[row > 0].nlargest(10).index) for _, row in topics.iterrows()]
