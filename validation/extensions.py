"""Measure what extending the model in PyMC costs.

    python -m validation extensions [nuts] [stock] [compile] --data DIR [--quick]

nuts     A draw with NUTS on alpha and beta, against a draw with them fixed: at most twice as slow.
stock    Sweeps a second on a 1,500-token LDA, against stock PyMC: at least 1,000 times as many.
compile  The first and the second run of a model with NUTS, each in a new process.

Times are CPU seconds of one chain.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pymc as pm

import vslda_ppl as vs
from validation import corpora

RESULTS = Path(__file__).parent / "results"
SWEEPS = 10
Figures = dict[str, Any]


def timed_draws(model: pm.Model, tune: int, draws: int, **keywords: Any) -> tuple[float, Any]:
    """The mean seconds of a draw after tuning, through `pm.sample`, and the draws."""
    stamps: list[float] = []
    idata = pm.sample(
        model=model,
        tune=tune,
        draws=draws,
        chains=1,
        cores=1,
        random_seed=1,
        quiet=True,
        compute_convergence_checks=False,
        callback=lambda **_: stamps.append(process_time()),
        **keywords,
    )
    return (stamps[-1] - stamps[tune - 1]) / draws, idata


def nuts_model(corpus: vs.Corpus, n_topics: int, fixed: Any = None) -> pm.Model:
    """The default model with log-normal priors, which NUTS takes, or with alpha and beta fixed."""
    with pm.Model(coords=corpus.coords(n_topics)) as model:
        alpha, beta = fixed or (pm.LogNormal("alpha", -2, dims="topic"), pm.LogNormal("beta", -3))
        s = vs.Selector("s", 0.5, logit_offset=-0.3 * corpus.word_counts)
        z = vs.Labels("z", alpha, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, beta, observed=corpus)
    return model


def check_nuts(options: argparse.Namespace) -> Figures:
    """The fixed chain starts where the other ended, at its means, so both do the same sweeps."""
    if options.quick:
        corpus, n_topics, tune, draws = vs.paper_corpus(0, n_documents=2000).corpus, 10, 40, 10
    else:
        corpus, n_topics, tune, draws = _million_tokens(options.data), 50, 60, 15
    step = {"sweeps": SWEEPS}
    learning, idata = timed_draws(nuts_model(corpus, n_topics), tune, draws, vslda=step)
    chain = idata["posterior"].to_dataset().isel(chain=0)
    means = [chain[name].mean("draw").values for name in ("alpha", "beta")]
    fixed, _ = timed_draws(
        nuts_model(corpus, n_topics, means),
        tune // 3,
        draws,
        vslda=step | {"start": "point", "reset": False},
        initvals={name: chain[name].values[-1] for name in ("s", "z", "tau")},
    )
    return {
        "tokens": corpus.n_tokens,
        "words": corpus.n_words,
        "topics": n_topics,
        "sweeps_a_draw": SWEEPS,
        "gradients_a_draw": float(idata["sample_stats"]["n_steps"].mean()),
        "seconds_with_nuts": learning,
        "seconds_fixed": fixed,
        "ratio": learning / fixed,
        "passed": learning <= 2 * fixed,
    }


def _million_tokens(data: Path) -> vs.Corpus:
    corpus = corpora.development("20ng", data)
    order = np.random.default_rng(0).permutation(corpus.n_documents)
    return corpus.take(np.sort(order[corpus.lengths[order].cumsum() <= 10**6])).prune(1)


def stock_lda(corpus: vs.Corpus, n_topics: int, alpha: float, beta: float) -> pm.Model:
    """LDA in PyMC's own distributions. One draw is one sweep."""
    documents = np.repeat(np.arange(corpus.n_documents), corpus.lengths)
    with pm.Model(coords=corpus.coords(n_topics)) as model:
        theta = pm.Dirichlet("theta", np.full(n_topics, alpha), dims=("document", "topic"))
        phi = pm.Dirichlet("phi", np.full(corpus.n_words, beta), dims=("topic", "word"))
        z = pm.Categorical("z", theta[documents])
        pm.Categorical("w", phi[z], observed=corpus.words)
    return model


def check_stock(options: argparse.Namespace) -> Figures:
    """Both samplers get the steps that `pm.sample` picks, and the same fixed priors."""
    source = vs.paper_corpus(0, n_documents=50).corpus
    words = np.concatenate([source.words[start : start + 30] for start in source.offsets[:-1]])
    corpus = vs.Corpus(words, np.arange(0, 1501, 30), source.vocabulary)
    stock, _ = timed_draws(
        stock_lda(corpus, 10, 0.5, 0.5), *((3, 3) if options.quick else (15, 10))
    )
    model = vs.build_model(corpus, 10, alpha=0.5, beta=0.5, selection="none")
    ours = timed_draws(model, 50, 500, vslda={"sweeps": SWEEPS})[0] / SWEEPS
    return {
        "tokens": corpus.n_tokens,
        "topics": 10,
        "stock_sweeps_a_second": 1 / stock,
        "our_sweeps_a_second": 1 / ours,
        "ratio": stock / ours,
        "passed": stock >= 1000 * ours,
    }


def first_draws(random_seed: int) -> float:
    """Seconds to build a model with NUTS and make two draws, after our own kernels are loaded."""
    corpus = vs.paper_corpus(random_seed).corpus
    timed_draws(vs.build_model(corpus, 10), 1, 1)
    started = process_time()
    timed_draws(nuts_model(corpus, 10), 1, 1)
    return process_time() - started


def check_compile(options: argparse.Namespace) -> Figures:
    """PyTensor's cache starts empty. The second run has another corpus, and should reuse it."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        script = "from validation.extensions import first_draws; print(first_draws({}))"
        commands = ([sys.executable, "-c", script.format(seed)] for seed in (0, 1))
        cold, warm = (
            float(subprocess.check_output(command, env=environment, cwd=RESULTS.parents[1]))
            for command in commands
        )
    return {"cold_seconds": cold, "warm_seconds": warm, "passed": warm < cold / 2}


PARTS = {"nuts": check_nuts, "stock": check_stock, "compile": check_compile}


def main(argv: list[str]) -> int:
    """Run the parts, print their figures, and return 1 if any missed its target."""
    parser = argparse.ArgumentParser(
        prog="python -m validation extensions",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="by default, all")
    parser.add_argument("--data", type=Path, help="the folder of corpora")
    parser.add_argument("--quick", action="store_true", help="small runs, which are not saved")
    options = parser.parse_args(argv)
    parts = options.parts or list(PARTS)
    if "nuts" in parts and not options.quick and options.data is None:
        parser.error("nuts needs --data, or --quick")
    passed = True
    for name in parts:
        figures = {
            key: round(x, 3) if isinstance(x, float) else x
            for key, x in PARTS[name](options).items()
        }
        text = json.dumps(figures, indent=1)
        print(name, text, flush=True)
        passed &= figures["passed"]
        if not options.quick:
            (RESULTS / f"extensions-{name}.json").write_text(text + "\n")
    return int(not passed)
