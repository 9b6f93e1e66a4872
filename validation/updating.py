"""Updating a fit of four fifths of a corpus with the rest, against a fresh fit of the whole."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

import vslda_ppl as vs
from validation.study import Options, Outcome, new_parser, run_parts
from vslda_ppl.results.matching import SAME_TOPIC

BBC, N_TOPICS = "bbc_news.jsonl.gz", 20
MOST_LOSS, MOST_TIME = 0.01, 1 / 3  # the targets: nats a token, and a share of the fresh fit's time
SHORT = {"chains": 2, "cores": 1, "tune": 20, "draws": 50, "sweeps": 2}


def _elapsed(run: Callable[[], vs.Fit]) -> tuple[vs.Fit, float]:
    started = perf_counter()
    return run(), perf_counter() - started


def check_update(options: Options) -> Outcome:
    """Default fits, timed by the clock, and scored on a tenth of the documents that none saw."""
    real = options.data is not None and not options.quick
    corpus = vs.read_corpus(options.data / BBC) if real else vs.paper_corpus(options.seed).corpus
    train, test = corpus.split(0.1, options.seed)
    old, more = (part.prune() for part in train.split(0.2, options.seed))
    n_topics = N_TOPICS if real else 10
    run: dict[str, Any] = {"progressbar": False, "verbose": False} | ({} if real else SHORT)

    first = vs.fit(old, n_topics, random_seed=options.seed, **run)
    updated, spent = _elapsed(partial(vs.update, first, more, random_seed=options.seed + 1, **run))
    fresh, usual = _elapsed(
        partial(vs.fit, updated.corpus, n_topics, random_seed=options.seed + 2, **run)
    )
    similarity = np.sqrt(first.topics * updated.topics).sum(axis=1)[first.reliable]
    fits = {"update": (updated, spent), "fresh fit": (fresh, usual)}
    scores = {name: fit.heldout(test, random_seed=options.seed) for name, (fit, _) in fits.items()}
    rows = [
        {
            "run": name,
            "seconds": seconds,
            "nats a token": scores[name].per_token,
            "spread of chains": scores[name].chains.std(),
            "informative words": int(fit.informative.sum()),
            "reliable topics": int(fit.reliable.sum()),
        }
        for name, (fit, seconds) in fits.items()
    ]
    rows[0] |= {"reliable before": len(similarity), "their least similarity": similarity.min()}
    loss = scores["fresh fit"].per_token - scores["update"].per_token
    checks = {
        "every reliable topic keeps its number": similarity.min() >= SAME_TOPIC,
        f"the update scores within {MOST_LOSS} nats a token of the fresh fit": loss <= MOST_LOSS,
        "the update takes at most a third of the time": spent <= MOST_TIME * usual,
    }
    return Outcome(rows, checks if real else {})


def main(argv: list[str]) -> int:
    """Run the study, and return 1 if a check fails."""
    parts = {"bbc": check_update}
    options = new_parser("updating", __doc__, parts).parse_args(argv)
    return run_parts("updating", parts, options, options.data is not None and not options.quick)
