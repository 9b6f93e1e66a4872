"""A settled sweep of plain LDA on one thread, beside other packages."""

import shutil
from importlib.util import find_spec
from time import perf_counter
from typing import Any

import pandas as pd

import vslda_ppl as vs
from validation import peers
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.bench.startup import clocked
from validation.quality.runs import without_stop_words
from validation.study import Options, Outcome
from vslda_ppl.chains import Runner

SWEEPS = 10  # in a draw
CORPORA = {"bbc": 1, "nips-full": 12, "tweets": 1, "german": 1}  # and every how-manyth document
TUNED = ("bbc", "nips-full", "tweets")
OUTRUN = 1.5  # A peer this many times slower than the fastest at one K is not run at larger ones.


def installed_peers() -> list[str]:
    """The peers that can run here. The others are named."""
    found = {x: shutil.which(x) if x == "mallet" else find_spec(x) for x in peers.PEERS}
    if missing := [name for name in found if not found[name]]:
        advice = f"Not installed: {', '.join(missing)}. docs/validation.md says how to get them."
        if "tomotopy" in missing:
            raise SystemExit(advice)
        print(advice)
    return [name for name in found if found[name]]


def settled(n_topics: int, options: Options, threads: int = 1) -> peers.Settings:
    """A run with MALLET's default priors, but for an alpha of at most 0.1."""
    length = {"sweeps": options.sweeps, "warmup": options.warmup, "threads": threads}
    return peers.Settings(n_topics, alpha=min(0.1, 5 / n_topics), seed=options.seed, **length)


def our_seconds(corpus: vs.Corpus, settings: peers.Settings, **keywords: Any) -> float:
    """The kept draws of a `vs.fit` that follow the warm-up, with their means and statistics."""
    model = {"selection": "none", "alpha": settings.alpha, "beta": settings.beta}
    run = {"chains": 1, "cores": settings.threads, "sweeps": SWEEPS, "search": 0}
    # The warm-up's last draw is kept too, since the first to be kept has nothing to match.
    tune, timed = settings.warmup // SWEEPS - 1, settings.sweeps // SWEEPS
    run |= {"tune": tune, "draws": 1 + timed, "random_seed": settings.seed}
    with clocked(Runner, "draw", perf_counter) as draws:
        timed_fit(corpus, settings.n_topics, **model | run | keywords)
    return sum(draws[-timed:])


def race(corpus: vs.Corpus, settings: peers.Settings, rivals: list[str]) -> pd.Series:
    """Nanoseconds a token, for us and for these peers."""
    seconds = {"ours": our_seconds(corpus, settings)}
    seconds |= {name: peers.PEERS[name](corpus, settings).seconds for name in rivals}
    return pd.Series(seconds) / settings.sweeps / corpus.n_tokens * 1e9


def still_in(ns: pd.Series) -> list[str]:
    """The peers to run at the next K. MALLET always is, since it gains on the others."""
    theirs = ns.drop("ours")
    return [name for name, x in theirs.items() if name == "mallet" or x < OUTRUN * theirs.min()]


def check_sweep(options: Options) -> Outcome:
    """Every package resamples the same tokens, under the same priors."""
    warm_up()
    outcome = Outcome()
    for name, raw in chosen(options, CORPORA).items():
        corpus, rivals = without_stop_words(raw, name), options.peers
        for n_topics in options.topics:
            ns = race(corpus, settled(n_topics, options), rivals)
            ratio, least = ns.drop("ours").min() / ns["ours"], 3 if n_topics <= 100 else 2
            row = {"corpus": name, "tuned": name in TUNED, "tokens": corpus.n_tokens, "K": n_topics}
            outcome.rows.append(row | {**ns.round(1), "over_fastest": ratio})
            outcome.checks[f"{name}, K = {n_topics}: {least} times the fastest"] = ratio >= least
            rivals = still_in(ns) if n_topics >= 100 else rivals
    return outcome
