"""A whole default fit of raw text, against other packages' LDA, with two processors each."""

from dataclasses import replace
from time import perf_counter

import joblib
import numpy as np

import vslda_ppl as vs
from validation import peers
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.study import Options, Outcome

N_TOPICS, CORES = 50, 2
OVER_TOMOTOPY, OVER_PEERS = 3.0, 2.0  # the targets: a whole fit, and the time to the plateau
LENGTHS = (20, 40, 80, 160, 320, 640, 1280)  # sweeps of the runs that trace a curve
PLATEAU = 0.02  # nats a token short of the longest run


def _train(name: str, corpus: vs.Corpus, settings: peers.Settings) -> None:
    peers.PEERS[name](corpus, settings)


def check_fit(options: Options) -> Outcome:
    """Default `vs.fit` with its verdict, and as many tomotopy chains and sweeps, two at a time."""
    warm_up()
    outcome, short = Outcome(), {"tune": 5, "draws": 5} if options.quick else {}
    with joblib.Parallel(CORES) as pool:
        small = vs.paper_corpus(0).corpus, peers.Settings(2, 200)
        pool(joblib.delayed(_train)("tomotopy", *small) for _ in range(2 * CORES))
        for name, corpus in chosen(options, "nips-abstracts", "20ng-comp").items():
            started, run = perf_counter(), {"chains": CORES, "cores": CORES, **short}
            fit, _ = timed_fit(corpus, N_TOPICS, random_seed=options.seed, **run)
            fit.diagnose(), fit.topics, fit.documents
            ours, length = perf_counter() - started, fit.settings["sampler"]

            sweeps = (length["tune"] + length["draws"]) * length["sweeps"]
            settings, started = peers.Settings(N_TOPICS, sweeps, optimise=True), perf_counter()
            seeded = (replace(settings, seed=options.seed + chain) for chain in range(CORES))
            pool(joblib.delayed(_train)("tomotopy", corpus, x) for x in seeded)
            theirs = perf_counter() - started
            row = {"corpus": name, "tokens": corpus.n_tokens, "chains": CORES, "sweeps": sweeps}
            outcome.rows.append(row | {"ours": ours, "tomotopy": theirs, "ratio": theirs / ours})
            claim = f"{name}: {OVER_TOMOTOPY} times as fast as tomotopy"
            outcome.checks[claim] = theirs >= OVER_TOMOTOPY * ours
    return outcome


def _point(
    name: str, train: vs.Corpus, test: vs.Corpus, sweeps: int, seed: int
) -> tuple[float, float]:
    """The seconds and the held-out score of one chain of this many sweeps, priors learned."""
    if name == "ours":
        run = {"chains": 1, "cores": 1, "tune": sweeps // 20, "draws": sweeps // 20, "sweeps": 10}
        fit, seconds = timed_fit(train, N_TOPICS, random_seed=seed, **run)
        return seconds, fit.heldout(test).per_token
    trained = peers.PEERS[name](train, peers.Settings(N_TOPICS, sweeps, optimise=True, seed=seed))
    score = vs.score_topics(
        trained.topics, trained.alpha, test, vocabulary=test.vocabulary, seen=train
    )
    return trained.seconds, score.per_token


def time_to_plateau(seconds: np.ndarray, scores: np.ndarray) -> float:
    """When a curve first comes within `PLATEAU` of its last score, interpolated in log time."""
    best_so_far = np.maximum.accumulate(scores)
    return float(np.exp(np.interp(scores[-1] - PLATEAU, best_so_far, np.log(seconds))))


def check_plateau(options: Options) -> Outcome:
    """Runs of doubling length. Our times are whole calls, and the peers' are their sweeps alone."""
    warm_up()
    outcome, lengths = Outcome(), LENGTHS[:3] if options.quick else LENGTHS
    rivals = [name for name in options.peers if name in ("tomotopy", "mallet")]
    for name, corpus in chosen(options, "paper-nips").items():
        train, test = corpus.split(0.1, random_seed=0)
        reached = {}
        for package in ("ours", *rivals):
            curve = [_point(package, train, test, sweeps, options.seed) for sweeps in lengths]
            seconds, scores = np.transpose(curve)
            reached[package] = time_to_plateau(seconds, scores)
            row = {"corpus": name, "package": package, "seconds": reached[package]}
            outcome.rows.append(row | dict(zip(map(str, lengths), scores, strict=True)))
        for rival in rivals:
            claim = f"{name}: reaches its plateau {OVER_PEERS} times as soon as {rival}"
            outcome.checks[claim] = reached[rival] >= OVER_PEERS * reached["ours"]
    return outcome
