"""Other packages' LDA on a `Corpus`: tomotopy, MALLET and topica.

Each runner takes a corpus and `Settings`, and returns topics over the corpus's whole vocabulary.
tomotopy and topica come with ``uv sync --group bench``; conda-forge's ``mallet`` must be on PATH.
"""

import json
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from vslda_ppl.corpus import Corpus

OPTIMISE_EVERY = 10


@dataclass(frozen=True)
class Settings:
    """A run: `warmup` sweeps that are not timed, then `sweeps` that are.

    `alpha` is per topic. With `optimise`, the priors are only starting values: every peer learns
    an asymmetric alpha, and all but tomotopy learn beta.
    """

    n_topics: int
    sweeps: int
    alpha: float = 0.1
    beta: float = 0.01
    optimise: bool = False
    warmup: int = 0
    seed: int = 1
    threads: int = 1

    @property
    def interval(self) -> int:
        """Sweeps between updates of the priors; 0 for none."""
        return OPTIMISE_EVERY if self.optimise else 0


@dataclass(frozen=True)
class Trained:
    """A peer's last state, and the wall-clock seconds of its timed sweeps alone."""

    topics: np.ndarray  # (K, V)
    alpha: np.ndarray  # (K,)
    beta: float
    seconds: float
    model: Any  # the peer's own object; for MALLET, the (K, V) counts


def tomotopy(corpus: Corpus, settings: Settings) -> Trained:
    """Train tomotopy's collapsed Gibbs sampler."""
    from tomotopy import LDAModel

    model = LDAModel(
        k=settings.n_topics, alpha=settings.alpha, eta=settings.beta, seed=settings.seed
    )
    model.optim_interval = settings.interval
    for tokens in token_lists(corpus):
        model.add_doc(tokens)
    model.train(settings.warmup, workers=settings.threads)
    start = perf_counter()
    model.train(settings.sweeps, workers=settings.threads)
    seconds = perf_counter() - start
    # tomotopy knows only the words that occur. The others get their prior weight.
    weights = np.full((settings.n_topics, corpus.n_words), settings.beta)
    weights[:, corpus.vocabulary.get_indexer(list(model.used_vocabs))] = [
        model.get_topic_word_dist(k, normalize=False) for k in range(settings.n_topics)
    ]
    return Trained(_normalised(weights), model.alpha.astype(float), settings.beta, seconds, model)


def topica(corpus: Corpus, settings: Settings, init: str = "random") -> Trained:
    """Train topica's exact sampler. It cannot continue a run, so its progress reports are timed."""
    import topica as package

    documents = list(token_lists(corpus))
    data = package.Corpus.from_documents(documents, vocabulary=list(corpus.vocabulary))
    model = package.LDA(
        settings.n_topics,
        alpha_sum=settings.alpha * settings.n_topics,
        beta=settings.beta,
        optimize_interval=settings.interval,
        burn_in=settings.interval,
        seed=settings.seed,
        num_threads=settings.threads,
        sampler="sparse",
        init=init,
    )
    stamps, total = {0: perf_counter()}, settings.warmup + settings.sweeps
    model.fit(
        data,
        iters=total,
        num_samples=1,
        sample_interval=1,
        keep_theta_draws=False,
        check_every=0,
        progress=lambda sweep, *_: stamps.update({sweep: perf_counter()}),
        progress_interval=math.gcd(settings.warmup, settings.sweeps),
    )
    seconds = stamps[total] - stamps[settings.warmup]
    return Trained(model.topic_word, model.alpha, model.beta, seconds, model)


def topica_ensemble(corpus: Corpus, settings: Settings, runs: int) -> np.ndarray:
    """The topics of topica's default consensus of several runs."""
    from topica import ensemble

    seeds = range(runs * settings.seed, runs * (settings.seed + 1))
    return ensemble([topica(corpus, replace(settings, seed=x)).model for x in seeds]).topic_word


def gensim_npmi(tops: list[list[str]], texts: list[list[str]]) -> list[float]:
    """gensim's coherence of each list of words, from an environment that uv makes for it."""
    command = ["uv", "run", "--quiet", "--script", str(Path(__file__).with_name("gensim_npmi.py"))]
    return json.loads(subprocess.check_output(command, input=json.dumps([tops, texts]), text=True))


def mallet(corpus: Corpus, settings: Settings) -> Trained:
    """Train MALLET's sparse sampler. A warm-up also lets Java compile it."""
    s, k = settings, settings.n_topics
    numbers = (k, s.alpha, s.beta, s.interval, s.warmup, s.sweeps, s.seed, s.threads)
    result = _run_mallet("train", corpus, numbers)
    seconds, beta = result[:2].tolist()
    counts = result[2 + k :].reshape(corpus.n_words, k).T
    return Trained(_normalised(counts + beta), result[2 : 2 + k], beta, seconds, counts)


def mallet_left_to_right(
    trained: Trained, corpus: Corpus, particles: int, resample: bool, repeats: int, seed: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Run MALLET's evaluator on a result of `mallet`: each repeat's total and processor seconds."""
    numbers = (len(trained.alpha), trained.beta, particles, int(resample), repeats, seed)
    arrays = {"alpha": trained.alpha.astype(">f8"), "counts": trained.model.T.astype(">i4")}
    result = _run_mallet("evaluate", corpus, numbers, **arrays)
    return result[1::2], result[::2]


PEERS: dict[str, Callable[[Corpus, Settings], Trained]] = {
    "tomotopy": tomotopy,
    "mallet": mallet,
    "topica": topica,
}


def token_lists(corpus: Corpus) -> Iterator[list[str]]:
    """The words of each document that has any."""
    vocabulary = corpus.vocabulary.to_numpy(object)
    documents = np.split(corpus.words, corpus.offsets[1:-1])
    return (vocabulary[words].tolist() for words in documents if len(words))


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _run_mallet(
    job: str, corpus: Corpus, numbers: tuple[float, ...], **arrays: np.ndarray
) -> np.ndarray:
    script = shutil.which("mallet")
    if script is None:
        raise FileNotFoundError("There is no mallet on PATH. Install conda-forge's mallet.")
    home = Path(script).resolve().parents[1]
    classes = os.pathsep.join([str(home / "class"), str(home / "lib" / "mallet-deps.jar")])
    arrays["words"] = corpus.words.astype(">i4")
    arrays["lengths"] = corpus.lengths[~corpus.empty].astype(">i4")
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            array.tofile(Path(folder, name))
        source = str(Path(__file__).with_name("MalletRunner.java"))
        arguments = [job, folder, *map(str, (corpus.n_words, *numbers))]
        command = ["java", "-cp", classes, source, *arguments]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"MALLET failed:\n{run.stderr}")
        return np.fromfile(Path(folder, "result"), ">f8").astype(float)
