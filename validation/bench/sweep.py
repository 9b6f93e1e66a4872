"""A sweep of plain LDA on one thread, beside other packages."""

import shutil
from importlib.util import find_spec

import pandas as pd

import vslda_ppl as vs
from validation import peers
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.bench.startup import clocked
from validation.study import Options, Outcome
from vslda_ppl.chains import Runner

OURS, APPROXIMATE = "ours", "topica-warp"
OVER_TOMOTOPY, OVER_FASTEST = 1.5, 2.0  # the targets, as ratios of speed
SWEEPS = 10  # in a draw


def installed_peers() -> list[str]:
    """The peers that can run here. The others are named."""
    found = {
        name: shutil.which(name) if name == "mallet" else find_spec(name.partition("-")[0])
        for name in peers.PEERS
    }
    if missing := [name for name in found if not found[name]]:
        advice = f"Not installed: {', '.join(missing)}. docs/performance.md says how to get them."
        if "tomotopy" in missing:
            raise SystemExit(advice)
        print(advice)
    return [name for name in found if found[name]]


def our_seconds(corpus: vs.Corpus, settings: peers.Settings) -> float:
    """The draws of a `vs.fit` after the warm-up, with all their other moves and their keeping."""
    skipped, timed = settings.warmup // SWEEPS, settings.sweeps // SWEEPS
    model = {"selection": "none", "alpha": settings.alpha, "beta": settings.beta}
    run = {"chains": 1, "cores": 1, "tune": 0, "draws": skipped + timed, "sweeps": SWEEPS}
    with clocked(Runner, "draw") as draws:
        timed_fit(corpus, settings.n_topics, random_seed=settings.seed, **model, **run)
    return sum(draws[skipped:])


def _seconds(name: str, corpus: vs.Corpus, settings: peers.Settings) -> float:
    if name == OURS:
        return our_seconds(corpus, settings)
    return peers.PEERS[name](corpus, settings).seconds


def _race(corpus: vs.Corpus, n_topics: int, options: Options) -> pd.Series:
    """Median nanoseconds a token. After a round of all, only the fastest exact peer goes on."""
    names, rounds = [OURS, *options.peers], []
    for seed in range(options.seed, options.seed + options.repeats):
        settings = peers.Settings(n_topics, options.sweeps, warmup=options.warmup, seed=seed)
        rounds.append(pd.Series({name: _seconds(name, corpus, settings) for name in names}))
        names = [OURS, *rounds[0].drop([OURS, APPROXIMATE], errors="ignore").nsmallest(1).index]
    return pd.DataFrame(rounds).median() / options.sweeps / corpus.n_tokens * 1e9


def check_sweep(options: Options) -> Outcome:
    """Nanoseconds a token, with the same tokens and priors, taking turns."""
    warm_up()
    outcome = Outcome()
    for name, corpus in chosen(options, "20ng", "nips-full").items():
        for n_topics in options.topics:
            ns = _race(corpus, n_topics, options)
            ratios = ns.drop([OURS, APPROXIMATE], errors="ignore") / ns[OURS]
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
