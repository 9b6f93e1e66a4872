"""One job: fit a model, and keep what the tables and figures need of it."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import vslda_ppl as vs
from validation import recovery
from validation.evaluate import svm_accuracy
from validation.paper import protocol as plan
from validation.paper import sources
from validation.paper.folder import Record
from validation.paper.protocol import Job, Protocol
from validation.paper.rivals import score_rival
from validation.paper.sources import Split
from vslda_ppl.corpus import Corpus

PARTICLES = 16  # of the left-to-right estimator


def perform(job: Job, protocol: Protocol, data: Path | None) -> Record:
    """Do any job of the protocol."""
    if job.corpus in (plan.SIMULATION, plan.LOW_TAU_SIMULATION):
        return _simulation(job, protocol)
    split = sources.load(job.corpus, protocol, data)
    if job.corpus == plan.AP:
        return _newswire(job, protocol, split)
    if job.model in plan.FEATURES:
        return _features(job, protocol, split.train)
    return _topic_model(job, protocol, split)


def describe(split: Split) -> Record:
    """The sizes of a corpus, and the statistics of its words in the training documents."""
    statistics = vs.word_statistics(split.train)
    return {
        "words": statistics.index.to_numpy(str),
        **{name: column.to_numpy() for name, column in statistics.items()},
        "train_lengths": split.train.lengths,
        "test_lengths": split.test.lengths,
    }


def left_to_right(fit: vs.Fit, test: Corpus, seed: int) -> np.ndarray:
    """The paper's estimate for each document. Only long ones go without its resampling."""
    scores, long = np.zeros(len(test)), test.lengths > plan.LONG
    for chosen, resample in ((~long, True), (long, False)):
        if test.lengths[chosen].any():
            options = {"method": "left-to-right", "particles": PARTICLES, "resample": resample}
            scores[chosen] = _scores(fit, test.take(chosen), seed, **options)
    return scores


def _scores(fit: vs.Fit, test: Corpus, seed: int, **options: Any) -> np.ndarray:
    """The paper's protocol, in which words that training never saw count too."""
    scores = fit.heldout(test, random_seed=seed, unseen=True, **options)
    return scores.documents["log_likelihood"].to_numpy()


def _fit(job: Job, protocol: Protocol, corpus: Corpus, **lengths: int) -> vs.Fit:
    keywords = {"tune": protocol.tune, "draws": protocol.draws, "sweeps": protocol.sweeps}
    keywords |= lengths | plan.MODELS[job.model]
    listed = corpus.vocabulary.isin(plan.MODELS[job.model].get("background", []))
    keywords |= {"background": corpus.vocabulary[listed]}
    keywords |= {"search": 0}  # The paper's samplers have none, and it compares their consistency.
    quiet = {"chains": 1, "cores": 1, "progressbar": False, "verbose": False}
    return vs.fit(corpus, job.k, random_seed=protocol.seed_of(job.name), **keywords, **quiet)


def _topic_model(job: Job, protocol: Protocol, split: Split) -> Record:
    fit, seed = _fit(job, protocol, split.train), protocol.seed_of(job.name)
    record = {
        "topics": fit.topics.to_numpy(np.float32),
        "selection": fit.selection.to_numpy(),
        "informative": fit.informative.to_numpy(),
        "top_five_share": fit.shares.nlargest(5).sum(),
        "left_to_right": left_to_right(fit, split.test, seed),
        "weighted": _scores(fit, split.test, seed),
    }
    if job.corpus == plan.LABELLED:
        record["accuracy"] = svm_accuracy(fit.documents.to_numpy(), split.train)
    return record


def _features(job: Job, protocol: Protocol, corpus: Corpus) -> Record:
    features = TfidfTransformer().fit_transform(corpus.to_counts())
    if job.model == "lsi":
        svd = TruncatedSVD(min(job.k, *features.shape), random_state=protocol.seed_of(job.name))
        features = normalize(svd.fit_transform(features))
    return {"accuracy": svm_accuracy(features, corpus)}


def _newswire(job: Job, protocol: Protocol, split: Split) -> Record:
    seed = protocol.seed_of(job.name)
    if job.model in plan.RIVALS:
        return score_rival(job.model, *split, job.k, protocol.ap_iterations, seed)
    fit = _fit(
        job, protocol, split.train, tune=protocol.ap_draws, draws=protocol.ap_draws, sweeps=10
    )
    return {f"{job.model}/log_likelihood": _scores(fit, split.test, seed)}


def _simulation(job: Job, protocol: Protocol) -> Record:
    """All models of a run get the same corpus."""
    seed = protocol.seed_of(f"{plan.SIMULATION}-{job.run}")
    truth = vs.paper_corpus(seed)
    low = job.corpus == plan.LOW_TAU_SIMULATION
    fit = _fit(job, protocol, sources.with_tau(truth, plan.LOW_TAU, seed) if low else truth.corpus)
    tops = set(fit.top_words(5).groupby("topic")["word"].agg(frozenset))
    true_tops = {frozenset(row.index[row > 0]) for _, row in truth.topics.iterrows()}
    held = fit.shares * fit.topics[truth.background].sum(axis=1)
    return recovery.score(fit.topics, set(fit.selection.index[~fit.selection]), truth) | {
        "top_words_right": len(tops & true_tops),
        "background_in_one_topic": held.max() / (held.sum() or 1),
        "topics": fit.topics.to_numpy(np.float32),
    }
