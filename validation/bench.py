"""Speed beside other packages: the same tokens, priors and threads, taking turns in one run.

Run it on an idle machine, after `uv sync --group bench`. MALLET is found on PATH.
"""

import shutil
from collections.abc import Callable
from importlib.util import find_spec
from time import perf_counter

import numpy as np
import pandas as pd

import vslda_ppl as vs
from validation import corpora, peers
from validation.study import Options, Outcome, new_parser, run_parts

APPROXIMATE = "topica-warp"
OVER_TOMOTOPY, OVER_FASTEST = 1.5, 2.0  # the targets, as ratios of speed


def generated_corpus(n_documents: int, seed: int = 0) -> vs.Corpus:
    """Documents of 200 tokens from 50 topics over 20,000 words of Zipf's frequencies."""
    rng = np.random.default_rng(seed)
    topics = rng.gamma(0.1, size=(50, 20_000)) / np.arange(1, 20_001)
    labels = rng.multinomial(200, rng.dirichlet(np.full(50, 0.1), n_documents))
    z = np.repeat(np.tile(np.arange(50), n_documents), labels.ravel())
    words = np.empty(len(z), np.int32)
    for k, topic in enumerate(topics):
        words[z == k] = rng.choice(20_000, np.count_nonzero(z == k), p=topic / topic.sum())
    vocabulary = pd.Index([f"w{j}" for j in range(20_000)])
    return vs.Corpus(words, 200 * np.arange(n_documents + 1), vocabulary).prune(1)


def our_seconds(corpus: vs.Corpus, settings: peers.Settings) -> float:
    """What the timed sweeps add to a call of `vs.fit`, the keeping of their draws included."""
    seconds = []
    for draws in (1, 1 + settings.sweeps // 10):
        started = perf_counter()
        vs.fit(
            corpus,
            settings.n_topics,
            selection="none",
            alpha=settings.alpha,
            beta=settings.beta,
            chains=1,
            cores=1,
            tune=0,
            draws=draws,
            sweeps=10,
            random_seed=settings.seed,
            progressbar=False,
            verbose=False,
        )
        seconds.append(perf_counter() - started)
    return seconds[1] - seconds[0]


def _runners(names: list[str]) -> dict[str, Callable[[vs.Corpus, peers.Settings], float]]:
    def seconds_of(name: str) -> Callable[[vs.Corpus, peers.Settings], float]:
        return lambda corpus, settings: peers.PEERS[name](corpus, settings).seconds

    for name in names:
        if not (shutil.which(name) if name == "mallet" else find_spec(name.partition("-")[0])):
            raise SystemExit(f"{name} is not installed. {__doc__.splitlines()[-1]}")
    return {"ours": our_seconds} | {name: seconds_of(name) for name in names}


def _corpora(options: Options) -> dict[str, vs.Corpus]:
    if options.data is None:
        return {"generated": generated_corpus(1000 if options.quick else 4000)}
    whole = {name: corpora.load(name, options.data) for name in options.corpora}
    step = 25 if options.quick else options.every
    return {name: x.take(slice(None, None, step)).prune(1) for name, x in whole.items()}


def check_sweep(options: Options) -> Outcome:
    """Nanoseconds a token in a sweep of plain LDA on one thread: medians, after 10 sweeps."""
    runners, outcome = _runners(options.peers), Outcome()
    for name, corpus in _corpora(options).items():
        for n_topics in options.topics:
            vs.fit([["a"]], n_topics, selection="none", tune=0, draws=1, chains=1, **_QUIET)
            times = []
            for repeat in range(options.repeats):
                settings = peers.Settings(n_topics, options.sweeps, warmup=10, seed=1 + repeat)
                times.append({x: run(corpus, settings) for x, run in runners.items()})
            ns = pd.DataFrame(times).median() / options.sweeps / corpus.n_tokens * 1e9
            ratios = ns.drop(["ours", APPROXIMATE], errors="ignore") / ns["ours"]
            row = {"corpus": name, "tokens": corpus.n_tokens, "K": n_topics, **ns.round(1)}
            outcome.rows.append(row | {"over_fastest_exact": ratios.min()})
            case = f"{name}, K = {n_topics}"
            if "tomotopy" in ratios:
                claim = f"{case}: {OVER_TOMOTOPY} times as fast as tomotopy"
                outcome.checks[claim] = ratios["tomotopy"] >= OVER_TOMOTOPY
            if len(ratios) > 1:
                claim = f"{case}: {OVER_FASTEST} times as fast as the fastest exact peer"
                outcome.checks[claim] = ratios.min() >= OVER_FASTEST
    return outcome


_QUIET = {"progressbar": False, "verbose": False}
PARTS = {"sweep": check_sweep}


def main(argv: list[str]) -> int:
    """Run the benchmark, and return 1 if it misses a target."""
    parser = new_parser("bench", __doc__, PARTS)
    add = parser.add_argument
    add("--corpora", nargs="+", default=["20ng", "nips-full"], choices=corpora.NAMES)
    add("--every", type=int, default=1, metavar="N", help="use every Nth document of real corpora")
    add("--topics", nargs="+", type=int, default=[50, 100])
    add("--peers", nargs="+", default=["tomotopy"], choices=peers.PEERS)
    add("--sweeps", type=int, default=30, choices=range(10, 1001, 10), metavar="N")
    add("--repeats", type=int, default=3)
    options = parser.parse_args(argv)
    return run_parts("bench", PARTS, options, write=options.data is not None and not options.quick)
