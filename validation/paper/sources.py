"""The documents that each job trains on and scores."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import vslda_ppl as vs
from validation import corpora
from validation.paper.protocol import AP, CORPORA, Protocol
from vslda_ppl.corpus import Corpus
from vslda_ppl.synthetic import PaperCorpus

NAMES = CORPORA | {AP: "ap"}


class Split(NamedTuple):
    """Training and test documents, on one vocabulary."""

    train: Corpus
    test: Corpus

    def digest(self) -> str:
        """A fingerprint of the tokens."""
        arrays = (array for part in self for array in (part.words, part.offsets))
        return hashlib.sha256(b"".join(a.astype("<i8").tobytes() for a in arrays)).hexdigest()[:16]


@cache
def load(name: str, protocol: Protocol, data: Path | None) -> Split:
    """The development and reserved documents. A trial reads none of the reserved ones."""
    if data is None:
        corpus = _stand_in(protocol.seed_of(name), protocol.trial_documents)
    else:
        corpus = corpora.development(NAMES[name], data)
        if not protocol.trial_documents:
            return Split(corpus, corpora.reserved(NAMES[name], data))
    chosen = np.random.default_rng(0).permutation(len(corpus))[: protocol.trial_documents]
    return Split(*corpus.take(np.sort(chosen)).split(0.1, random_seed=0))


def with_tau(truth: PaperCorpus, tau: float, seed: int) -> Corpus:
    """Redraw the simulated documents, with another share of informative tokens."""
    words = truth.corpus.vocabulary
    topical = truth.documents.to_numpy() @ truth.topics.to_numpy()
    mixtures = tau * topical + (1 - tau) * words.isin(truth.background) / len(truth.background)
    counts = np.random.default_rng(seed).multinomial(truth.corpus.lengths, mixtures)
    return Corpus.from_counts(counts, words)


def _stand_in(seed: int, n_documents: int) -> Corpus:
    """The paper's simulation, with stop words as background and two classes of document."""
    truth = vs.paper_corpus(seed, n_documents=n_documents)
    renamed = dict(zip(truth.background, sorted(ENGLISH_STOP_WORDS), strict=False))
    words = [renamed.get(word, word) for word in truth.corpus.vocabulary]
    labels = np.where(truth.documents.idxmax(axis=1) <= 5, "row", "column")
    corpus = with_tau(truth, 0.4, seed)  # at the paper's tau, all words are about as common
    return Corpus(corpus.words, corpus.offsets, words, metadata={"label": labels})
