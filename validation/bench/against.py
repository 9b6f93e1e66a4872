"""This checkout against another, taking turns. Run as a script, it times whichever is imported."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import vslda_ppl as vs
from custom_steps import Chain, Options, Sampler
from validation import study
from validation.bench.inputs import chosen

NOISE = 1.05


def _fit(corpus: vs.Corpus, n_topics: int, **keywords: Any) -> float:
    """Processor seconds of one chain, with no search while tuning: not every version has one."""
    keywords |= {"search": 0} if hasattr(Options, "search") else {}
    started = process_time()
    vs.fit(corpus, n_topics, chains=1, cores=1, progressbar=False, verbose=False, **keywords)
    return process_time() - started


def measure(path: str) -> dict[str, float]:
    """Nanoseconds a token of settled sweeps and moves of s, and seconds of default fits."""
    words, offsets = np.load(path).values()
    corpus = vs.Corpus(words, offsets, [f"w{j}" for j in range(words.max() + 1)])
    small, rng = vs.paper_corpus(0).corpus, np.random.default_rng(0)
    _fit(small, 2, tune=1, draws=4)
    times = {"fit, the paper's corpus": _fit(small, 10, random_seed=1)}
    times["fit, K = 20"] = _fit(corpus, 20, random_seed=1)
    for n_topics in (20, 100):
        chain = Chain(corpus.words, corpus.lengths, np.full(corpus.n_words, -1), n_topics)
        chain.set_parameters(alpha=0.1, beta=0.01, gamma=1, tau=0.5, lam=0.5, logit_offset=0)
        chain.scatter(corpus.word_counts < corpus.n_documents / 4, rng)
        sampler = Sampler(chain, {}, Options())
        sampler.sweep(40, rng)
        for name, move in {"sweep": sampler.sweep, "move of s": sampler.select}.items():
            least = min(study.timed(partial(move, 10, rng))[1] for _ in range(6))
            times[f"{name}, K = {n_topics}"] = least / 10 / corpus.n_tokens * 1e9
    return times


def check_against(options: study.Options) -> study.Outcome:
    """The least of each time, under this checkout and under the one that `--other` names."""
    roots, runs = {"other": options.other, "ours": Path(__file__).parents[2]}, []
    corpus, *_ = chosen(options, {"nips-abstracts": 1}).values()
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "corpus.npz"), corpus.words, corpus.offsets)
        for name in [*roots] * options.repeats:
            environment = os.environ | {"PYTHONPATH": str(roots[name].resolve())}
            output = subprocess.check_output(
                [sys.executable, "-P", __file__, path], env=environment
            )
            runs.append(pd.Series(json.loads(output), name=name))
    table = pd.DataFrame(runs).groupby(level=0).min().T.eval("ratio = ours / other")
    checks = {f"{what}: no slower": ratio <= NOISE for what, ratio in table["ratio"].items()}
    return study.Outcome(table.reset_index(names="what").to_dict("records"), checks)


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
