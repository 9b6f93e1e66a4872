"""Time and memory as the corpus grows. Each measurement has a process of its own."""

import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import psutil

import vslda_ppl as vs
from validation import corpora, peers
from validation.bench.inputs import (
    LENGTH,
    TOPICS,
    corpus_from,
    generated_corpus,
    timed_fit,
    warm_up,
)
from validation.study import Options, Outcome

SIZES, QUICK_SIZES = (5_000_000, 50_000_000), (500_000, 2_000_000)
BYTES_A_TOKEN, BYTES_A_PROCESS = 16, 1.5e9  # the targets
SLACK = 1.1  # on the time a token, for noise and the caches


def _peak(who: int = resource.RUSAGE_SELF) -> int:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process. A fork server's children inherit no peak of ours."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def _generate(n_tokens: int, path: Path) -> None:
    """Apart from the measurements, which would otherwise count or reuse its scratch memory."""
    np.save(path, generated_corpus(n_tokens // LENGTH).words)


def _ours(path: Path) -> dict[str, float]:
    """One default chain, with results. The corpus, 4 bytes a token, is counted too."""
    warm_up()
    libraries = psutil.Process().memory_info().rss
    corpus = corpus_from(np.load(path))
    _, seconds = timed_fit(corpus, TOPICS, chains=1, cores=1, tune=0, draws=2, start="informative")
    # n_dk and n_kj, and their running means: theta, phi and its square.
    tables = 4 * TOPICS * (2 * corpus.n_documents + 3 * corpus.n_words)
    used = _peak() - libraries
    return {"seconds": seconds, "bytes": used, "beyond_tables": (used - tables) / corpus.n_tokens}


def _tomotopy(path: Path) -> int:
    """The bytes that the model adds to a process that already holds the corpus."""
    corpus = corpus_from(np.load(path))
    before = psutil.Process().memory_info().rss
    trained = peers.tomotopy(corpus, peers.Settings(TOPICS, 1))
    return psutil.Process().memory_info().rss - before if trained else 0


def check_scale(options: Options) -> Outcome:
    """Twenty sweeps with the selector, at K = 50, on generated corpora."""
    sizes = QUICK_SIZES if options.quick else SIZES
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for n in sizes:
            _apart(_generate, n, path := Path(folder, "words.npy"))
            ours, theirs = _apart(_ours, path), _apart(_tomotopy, path)
            rows.append({"tokens": n, **ours, "tomotopy_bytes": theirs})
    small, large = (pd.Series(row) for row in rows)
    growth = large / small
    checks = {
        "time grows no faster than the tokens": growth["seconds"] <= SLACK * growth["tokens"],
        "memory grows no faster than the tokens": growth["bytes"] <= growth["tokens"],
        f"{BYTES_A_TOKEN} bytes a token beyond the tables": large["beyond_tables"] <= BYTES_A_TOKEN,
        "less memory than tomotopy": np.all([x["bytes"] < x["tomotopy_bytes"] for x in rows]),
    }
    return Outcome(rows, {claim: bool(held) for claim, held in checks.items()})


def _command(*arguments: str) -> dict[str, float]:
    from vslda_ppl.cli import main

    started = perf_counter()
    if main(arguments):
        raise RuntimeError(f"vslda {' '.join(arguments)} failed.")
    peaks = {"main_bytes": _peak(), "worker_bytes": _peak(resource.RUSAGE_CHILDREN)}
    return {"seconds": perf_counter() - started, **peaks}


def check_memory(options: Options) -> Outcome:
    """The peak of each process in `vslda fit --topics 50`, with defaults, report and all."""
    outcome = Outcome()
    limits = {} if options.data is None else {"nips-abstracts": 1e9, "20ng": BYTES_A_PROCESS}
    for name, limit in limits.items():
        with tempfile.TemporaryDirectory() as folder:
            source = str(Path(options.data, corpora.FILES[name]))
            arguments = (
                "fit",
                source,
                "--topics",
                "50",
                "--out",
                folder,
                "--seed",
                str(options.seed),
            )
            short = ("--tune", "2", "--draws", "4") if options.quick else ()
            row = _apart(_command, *arguments, *short)
            background = vs.load(Path(folder, "fit.nc")).inclusion[["the", "of"]].max() < 0.5
        outcome.rows.append({"corpus": name, **row})
        peak = max(row["main_bytes"], row["worker_bytes"])
        outcome.checks[f"{name}: under {limit / 1e9} GB a process"] = peak < limit
        outcome.checks[f'{name}: "the" and "of" are background'] = background
    return outcome
