"""One chain on several threads: its speed, its mixing, and an estimate for more cores."""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import arviz as az
import joblib
import numpy as np
from scipy import stats

from custom_steps.fast import batches, dense
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.bench.startup import clocked
from validation.bench.sweep import SWEEPS, our_seconds, race, settled
from validation.quality.runs import without_stop_words
from validation.study import Options, Outcome
from vslda_ppl.chains import Runner

CASES = ((20, "nips-full", 2), (100, "20ng", 1), (400, "20ng", 2))  # K, and every how-manyth
OVER_ONE, OVER_PEERS = 1.7, 2.0
CORES = (8, 16, 64)
FREE = ((batches, "_deal"), (batches, "_cut"), (dense, "_resample"))  # kernels that release the GIL


def check_threads(options: Options) -> Outcome:
    """Settled sweeps of plain LDA on one thread and on two, and then of the default model.

    ``apart`` is the gain from two chains in two processes: the most that the machine gives.
    """
    warm_up()
    outcome = Outcome()
    for n_topics, usual, every in CASES:
        name, raw = chosen(options, {usual: every}).popitem()
        corpus, two = without_stop_words(raw, name), settled(n_topics, options, threads=2)
        rivals = [x for x in options.peers if x == "mallet" or (x == "tomotopy" and n_topics < 400)]
        one = race(corpus, replace(two, threads=1), [])["ours"]
        ns = race(corpus, two, rivals).rename({"ours": "two"})
        alone = joblib.delayed(race)(corpus, replace(two, threads=1), [])
        apart = sum(one / x["ours"] for x in joblib.Parallel(2)([alone] * 2))
        gain, lead = one / ns["two"], ns.drop("two").min() / ns["two"]
        row = {"corpus": name, "model": "LDA", "tokens": corpus.n_tokens, "K": n_topics, "one": one}
        outcome.rows.append(row | {**ns, "gain": gain, "apart": apart, "over_fastest": lead})
        outcome.checks[f"{name}, K = {n_topics}: {OVER_ONE} times one thread"] = gain >= OVER_ONE
        outcome.checks[f"{name}, K = {n_topics}: {OVER_PEERS} times the peers"] = lead >= OVER_PEERS
    default = {"selection": "exact", "alpha": None, "beta": None}
    name, raw = chosen(options, {"20ng": 1}).popitem()
    one, two_threads = (
        our_seconds(raw, settled(20, options, threads), **default) / options.sweeps / raw.n_tokens
        for threads in (1, 2)
    )
    row = {"corpus": name, "model": "vsLDA", "tokens": raw.n_tokens, "K": 20, "one": one * 1e9}
    outcome.rows.append(row | {"two": two_threads * 1e9, "gain": one / two_threads})
    return outcome


def critical_path(cells: np.ndarray, blocks: int) -> float:
    """The seconds with a core for each block, if each diagonal awaits its slowest cell."""
    return float(cells.reshape(-1, blocks).max(axis=1).sum())


def check_cores(options: Options) -> Outcome:
    """An estimate from one thread. All of a draw but the `FREE` kernels counts as serial."""
    warm_up()
    name, raw = chosen(options, {"20ng": 1}).popitem()
    corpus, outcome, usual = without_stop_words(raw, name), Outcome(), 0.0
    model = {"selection": "none", "alpha": 0.05, "beta": 0.01, "random_seed": options.seed}
    run = {"chains": 1, "cores": 1, "tune": 0, "draws": 3, "sweeps": SWEEPS}
    for blocks in (None, *CORES):
        with ExitStack() as stack:
            stack.enter_context(patch.object(dense, "PLANNED", 0))  # as in any large corpus
            draws, *kernels = (stack.enter_context(clocked(*x)) for x in ((Runner, "draw"), *FREE))
            timed_fit(corpus, 100, blocks=blocks, **model, **run)
        if blocks is None:
            usual = draws[-1]
            continue
        cells = np.sum([seconds[-SWEEPS * blocks**2 :] for seconds in kernels], axis=0)
        serial, parallel = draws[-1] - cells.sum(), critical_path(cells, blocks)
        row = {"corpus": name, "tokens": corpus.n_tokens, "cores": blocks, "one_thread": usual}
        estimate = usual / (serial + parallel)
        outcome.rows.append(row | {"serial": serial, "parallel": parallel, "estimate": estimate})
    return outcome


def check_blocks(options: Options) -> Outcome:
    """Threads do not change the draws, but blocks do. Do two, or eight, mix as well as one?"""
    name, raw = chosen(options, {"siggraph": 1}).popitem()
    corpus, outcome, sizes = without_stop_words(raw, name), Outcome(), []
    run = {"selection": "none", "alpha": 0.1, "beta": 0.01, "chains": 1, "cores": 1, "search": 0}
    tune, draws = (2, 10) if options.quick else (50, 100)
    for blocks in (1, 2, 8):
        fits = (
            timed_fit(corpus, 20, blocks=blocks, tune=tune, draws=draws, random_seed=seed, **run)[0]
            for seed in range(options.seed, options.seed + 16)
        )
        ess = [az.ess(x.idata["posterior"].to_dataset())["topic_share"].mean() for x in fits]
        sizes.append(np.array(ess) / draws / SWEEPS * 1000)
        row = {"corpus": name, "blocks": blocks, "ess_in_1000_sweeps": sizes[-1].mean()}
        outcome.rows.append(row | {"standard_error": stats.sem(sizes[-1])})
        if blocks > 1:
            fewer = stats.ttest_ind(sizes[0], sizes[-1], alternative="greater").pvalue < 0.025
            outcome.checks[f"{blocks} blocks lose no more ESS than noise allows"] = not fewer
    return outcome
