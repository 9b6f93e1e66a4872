"""A whole default fit of raw text, against other packages' LDA with a stop list."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import joblib
import numpy as np

import vslda_ppl as vs
from validation import peers
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.quality.runs import without_stop_words
from validation.study import Options, Outcome

CORES, PLATEAU_TOPICS = 2, 50
# By K, the corpora that are fitted. The German news did not choose the defaults.
FITS = {20: ("sotu", "german"), 100: ("sotu", "german"), 400: ("siggraph",)}
OVER_TOMOTOPY, OVER_PEERS = 2.5, 5.0
LENGTHS = (20, 40, 80, 160, 320, 640, 1280)  # sweeps of the runs that trace a curve


def _train(corpus: vs.Corpus, settings: peers.Settings) -> None:
    peers.tomotopy(corpus, settings)


def _whole_fit(corpus: vs.Corpus, n_topics: int, **keywords: Any) -> tuple[vs.Fit, float]:
    started = perf_counter()
    fit, _ = timed_fit(corpus, n_topics, **keywords)
    fit.diagnose(), fit.topics, fit.documents
    return fit, perf_counter() - started


def check_fit(options: Options) -> Outcome:
    """Default `vs.fit` with its verdict, and as many tomotopy chains, two at a time.

    tomotopy gets the sweeps of our tuning and kept draws, and nothing for our search.
    """
    warm_up()
    outcome, short = Outcome(), {"tune": 5, "draws": 5} if options.quick else {}
    run = {"chains": CORES, "cores": CORES, "random_seed": options.seed, "mp_ctx": "fork", **short}
    with joblib.Parallel(CORES) as pool:  # Its threads would stop us forking, as a script does.
        small = vs.paper_corpus(0).corpus, peers.Settings(2, 200)
        pool(joblib.delayed(_train)(*small) for _ in range(2 * CORES))
        for n_topics, usual in FITS.items():
            for name, raw in chosen(options, dict.fromkeys(usual, 1)).items():
                unsearched = _whole_fit(raw, n_topics, search=0, **run)[1]
                fit, ours = _whole_fit(raw, n_topics, **run)
                length = fit.settings["sampler"]

                sweeps = (length["tune"] + length["draws"]) * length["sweeps"]
                corpus, settings = without_stop_words(raw, name), peers.Settings(n_topics, sweeps)
                settings, started = replace(settings, optimise=True), perf_counter()
                seeded = (replace(settings, seed=options.seed + chain) for chain in range(CORES))
                pool(joblib.delayed(_train)(corpus, x) for x in seeded)
                theirs = perf_counter() - started

                resampled = fit.idata["sample_stats"]["informative_tokens"].mean().item()
                row = {"corpus": name, "K": n_topics, "sweeps": sweeps, "tokens": raw.n_tokens}
                row |= {"our_tokens": round(resampled), "their_tokens": corpus.n_tokens}
                row |= {"ours": ours, "tomotopy": theirs, "ratio": theirs / ours}
                outcome.rows.append(row | {"ratio_without_search": theirs / unsearched})
                claim = f"{name}, K = {n_topics}: {OVER_TOMOTOPY} times as fast as tomotopy"
                outcome.checks[claim] = theirs >= OVER_TOMOTOPY * ours
    return outcome


def _point(
    name: str, train: vs.Corpus, test: vs.Corpus, sweeps: int, seed: int
) -> tuple[float, float]:
    """The seconds and the held-out score of one chain of this many sweeps, priors learned."""
    if name not in peers.PEERS:
        run = {"chains": 1, "cores": 1, "tune": sweeps // 20, "draws": sweeps // 20, "sweeps": 10}
        selection = {"vslda": "exact", "lda": "none"}[name]
        fit, seconds = timed_fit(
            train, PLATEAU_TOPICS, selection=selection, random_seed=seed, **run
        )
        return seconds, fit.heldout(test).per_token
    settings = peers.Settings(PLATEAU_TOPICS, sweeps, optimise=True, seed=seed)
    trained = peers.PEERS[name](train, settings)
    score = vs.score_topics(
        trained.topics, trained.alpha, test, vocabulary=test.vocabulary, seen=train
    )
    return trained.seconds, score.per_token


def time_to_reach(goal: float, seconds: np.ndarray, scores: np.ndarray) -> float:
    """When a curve first reaches a score, interpolated in log time; infinite if it never does."""
    first = np.argmax(scores >= goal)
    around = slice(max(first - 1, 0), first + 1)
    reached = np.exp(np.interp(goal, scores[around], np.log(seconds[around])))
    return float(reached) if scores[first] >= goal else np.inf


def check_plateau(options: Options) -> Outcome:
    """Runs of doubling length. Our times are whole calls, and the peers' are their sweeps alone.

    Scores compare only on the same tokens, so here every package gets the stop list.
    """
    warm_up()
    outcome, lengths = Outcome(), LENGTHS[:3] if options.quick else LENGTHS
    rivals = [name for name in options.peers if name in ("tomotopy", "mallet")]
    for name, raw in chosen(options, {"siggraph": 1}).items():
        train, test = without_stop_words(raw, name).split(0.1, random_seed=0)
        curves = {
            package: np.transpose([_point(package, train, test, x, options.seed) for x in lengths])
            for package in ("vslda", "lda", *rivals)
        }
        goal = max(curves[rival][1].max() for rival in rivals)
        reached = {package: time_to_reach(goal, *curve) for package, curve in curves.items()}
        for package, (seconds, scores) in curves.items():
            row = {"corpus": name, "package": package, "best": scores.max()}
            row |= {"seconds_to_best": seconds[scores.argmax()], "seconds": reached[package]}
            outcome.rows.append(row)
        theirs = min(reached[rival] for rival in rivals)
        claim = f"{name}: reaches the peers' best score {OVER_PEERS} times as soon"
        outcome.checks[claim] = theirs >= OVER_PEERS * reached["vslda"]
    return outcome
