"""What is fitted: the models, the run lengths, and the list of jobs."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

CORPORA = {"20NG": "paper-20ng", "NIPS": "paper-nips", "SigGraph": "paper-siggraph"}
LABELLED, WITH_STOP_WORDS = "20NG", "NIPS"
AP, SIMULATION, LOW_TAU_SIMULATION = "AP", "simulation", "simulation-low-tau"
LOW_TAU = 0.25  # the paper says only "under 0.3"
LONG = 1000  # tokens: above this, the quadratic left-to-right estimator is too slow

_LDA = {"selection": "none", "minka": True}
MODELS: dict[str, dict[str, Any]] = {
    "symLDA": {**_LDA, "symmetric_alpha": True},
    "asymLDA": _LDA,
    "stopword": {**_LDA, "background": sorted(ENGLISH_STOP_WORDS)},
    "printed": {"selection": "paper"},
    "flat": {"word_cost": 0},
    "default": {},
}
SELECTING = ("printed", "flat", "default")
FEATURES = ("tfidf", "lsi")
RIVALS = ("unigram", "mixture", "plsi", "variational")
ON_AP = ("asymLDA", "default")
AP_SCORES = ("unigram", "mixture", "plsi", "fold-in", "variational", *ON_AP)
LABELS = {
    "symLDA": "symLDA",
    "asymLDA": "asymLDA",
    "stopword": "stopword-vsLDA",
    "printed": "vsLDA, printed",
    "flat": "vsLDA, flat",
    "default": "vsLDA, default",
    "tfidf": "TF-IDF",
    "lsi": "LSI",
    "unigram": "Unigram",
    "mixture": "Mixture of unigrams",
    "plsi": "pLSI",
    "fold-in": "pLSI, folded in (peeks)",
    "variational": "Variational LDA",
}


class Job(NamedTuple):
    """One fit. `k` is 0 for a model without topics, and runs count from 1."""

    corpus: str
    model: str
    k: int
    run: int

    @property
    def name(self) -> str:
        """The stem of the job's file."""
        return f"{self.corpus}-{self.model}-k{self.k}-run{self.run}"


@dataclass(frozen=True)
class Protocol:
    """All that decides the results. The defaults are the paper's, where it has them."""

    runs: int = 5
    topics: tuple[int, ...] = (25, 50, 75, 100)
    tune: int = 30
    draws: int = 20
    sweeps: int = 100
    ap_topics: tuple[int, ...] = (10, 25, 50, 100)
    ap_draws: int = 100  # of ten sweeps, after as many tuning draws
    ap_iterations: int = 50
    trial_documents: int = 0  # if not 0, train and score on this many development documents
    seed: int = 1

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Protocol:
        """Rebuild a protocol from its fields as JSON holds them, and pass over other keys."""
        own: dict[str, Any] = {field.name: saved[field.name] for field in fields(cls)}
        own["topics"], own["ap_topics"] = tuple(own["topics"]), tuple(own["ap_topics"])
        return cls(**own)

    def jobs(self) -> list[Job]:
        """Every job: all of run 1 first, so that any prefix is of use."""
        return [job for run in range(1, self.runs + 1) for job in self._run(run)]

    def seed_of(self, name: str) -> int:
        """A seed that depends on the name, and on no other job."""
        return int.from_bytes(hashlib.sha256(f"{self.seed}:{name}".encode()).digest()[:4])

    def _run(self, run: int) -> Iterator[Job]:
        yield from (Job(SIMULATION, model, 10, run) for model in (*SELECTING, "asymLDA"))
        yield from (Job(name, "asymLDA", 11, run) for name in (SIMULATION, LOW_TAU_SIMULATION))
        for k, corpus, model in product(self.topics, CORPORA, MODELS):
            if model != "stopword" or corpus == WITH_STOP_WORDS:  # elsewhere it is asymLDA
                yield Job(corpus, model, k, run)
        yield from (Job(LABELLED, "lsi", k, run) for k in self.topics)
        if run == 1:
            yield from (Job(LABELLED, "tfidf", 0, 1), Job(AP, "unigram", 0, 1))
            for k, model in product(self.ap_topics, (*RIVALS[1:], *ON_AP)):
                yield Job(AP, model, k, 1)


QUICK: dict[str, Any] = {
    "runs": 2,
    "topics": (25, 50),
    "tune": 4,
    "draws": 3,
    "sweeps": 10,
    "ap_topics": (5, 10),
    "ap_draws": 4,
    "ap_iterations": 4,
    "trial_documents": 150,
}
