"""What NUTS and its compilation cost, and the gain over stock PyMC, in CPU seconds of one chain."""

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
from validation.study import Options, Outcome, new_parser, run_parts

ROOT = Path(__file__).parents[1]
SWEEPS = 10


def timed_draws(
    model: pm.Model, tune: int, draws: int, seed: int, **keywords: Any
) -> tuple[float, Any]:
    """The mean seconds of a draw after tuning, through `pm.sample`, and the draws."""
    stamps: list[float] = []
    idata = pm.sample(
        model=model,
        tune=tune,
        draws=draws,
        chains=1,
        cores=1,
        random_seed=seed,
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
        s = vs.Selector("s", 0.5, logit_offset=-vs.word_costs(corpus) * corpus.word_counts)
        z = vs.Labels("z", alpha, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, beta, observed=corpus)
    return model


def check_nuts(options: Options) -> Outcome:
    """The fixed chain starts where the other ended, at its means, so both do the same sweeps."""
    if options.quick:
        corpus, n_topics, tune, draws = vs.paper_corpus(0, n_documents=2000).corpus, 10, 40, 10
    else:
        corpus, n_topics, tune, draws = _million_tokens(options.data), 50, 60, 15
    step = {"sweeps": SWEEPS}
    learning, idata = timed_draws(
        nuts_model(corpus, n_topics), tune, draws, options.seed, vslda=step
    )
    chain = idata["posterior"].to_dataset().isel(chain=0)
    means = [chain[name].mean("draw").values for name in ("alpha", "beta")]
    fixed, _ = timed_draws(
        nuts_model(corpus, n_topics, means),
        tune // 3,
        draws,
        options.seed,
        vslda=step | {"start": "point", "reset": False},
        initvals={name: chain[name].values[-1] for name in ("s", "z", "tau")},
    )
    row = {
        "tokens": corpus.n_tokens,
        "words": corpus.n_words,
        "topics": n_topics,
        "sweeps_a_draw": SWEEPS,
        "gradients_a_draw": float(idata["sample_stats"]["n_steps"].mean()),
        "seconds_with_nuts": learning,
        "seconds_fixed": fixed,
        "ratio": learning / fixed,
    }
    return Outcome([row], {"NUTS at most doubles the time of a draw": learning <= 2 * fixed})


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


def check_stock(options: Options) -> Outcome:
    """Both samplers get the steps that `pm.sample` picks, and the same fixed priors."""
    source = vs.paper_corpus(0, n_documents=50).corpus
    words = np.concatenate([source.words[start : start + 30] for start in source.offsets[:-1]])
    corpus = vs.Corpus(words, np.arange(0, 1501, 30), source.vocabulary)
    tune, draws = (3, 3) if options.quick else (15, 10)
    stock, _ = timed_draws(stock_lda(corpus, 10, 0.5, 0.5), tune, draws, options.seed)
    model = vs.build_model(corpus, 10, alpha=0.5, beta=0.5, selection="none")
    ours = timed_draws(model, 50, 500, options.seed, vslda={"sweeps": SWEEPS})[0] / SWEEPS
    row = {
        "tokens": corpus.n_tokens,
        "topics": 10,
        "stock_sweeps_a_second": 1 / stock,
        "our_sweeps_a_second": 1 / ours,
        "ratio": stock / ours,
    }
    return Outcome([row], {"1,000 times the sweeps of stock PyMC": stock >= 1000 * ours})


def first_draws(random_seed: int) -> float:
    """Seconds to build a model with NUTS and make two draws, after our own kernels are loaded."""
    corpus = vs.paper_corpus(random_seed).corpus
    timed_draws(vs.build_model(corpus, 10), 1, 1, random_seed)
    started = process_time()
    timed_draws(nuts_model(corpus, 10), 1, 1, random_seed)
    return process_time() - started


def check_compile(options: Options) -> Outcome:
    """PyTensor's cache starts empty. The second run has another corpus, and should reuse it."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        script = "from validation.extensions import first_draws; print(first_draws({}))"
        commands = ([sys.executable, "-c", script.format(seed)] for seed in (0, 1))
        cold, warm = (
            float(subprocess.check_output(command, env=environment, cwd=ROOT))
            for command in commands
        )
    row = {"cold_seconds": cold, "warm_seconds": warm}
    return Outcome([row], {"another corpus reuses the compiled model": warm < cold / 2})


PARTS = {"nuts": check_nuts, "stock": check_stock, "compile": check_compile}


def main(argv: list[str]) -> int:
    """Run the parts, and return 1 if any misses its target."""
    parser = new_parser("extensions", __doc__, PARTS)
    options = parser.parse_args(argv)
    if "nuts" in (options.parts or PARTS) and not options.quick and options.data is None:
        parser.error("nuts needs --data, or --quick")
    return run_parts("extensions", PARTS, options, write=not options.quick)
