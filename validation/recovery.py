"""Recovery of the paper's ten hand-made topics, by vsLDA and by LDA with 10 and 11 topics."""

import argparse
import json
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from rich.progress import track
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import vslda_ppl as vs
from vslda_ppl.synthetic import PaperCorpus

RESULTS = Path(__file__).parent / "results" / "recovery.json"
SEED = 0
RECOVERED = 0.2  # a topic is recovered if its total variation from the truth is under this
TARGETS = {"all_topics": 95, "exact_background": 99}  # chains in a hundred
LDA = {"selection": "none", "minka": True}  # as in the paper: asymmetric alpha, Minka's updates
MODELS: dict[str, dict[str, Any]] = {
    "vsLDA": {"n_topics": 10},
    "LDA10": {"n_topics": 10, **LDA},
    "LDA11": {"n_topics": 11, **LDA},
}


def score(topics: pd.DataFrame, background: set[str], truth: PaperCorpus) -> dict[str, Any]:
    """Compare the true topics with their best one-to-one matches among the fitted ones."""
    distances = cdist(truth.topics, topics[truth.topics.columns], "cityblock") / 2
    rows, matched = linear_sum_assignment(distances)
    variation = distances[rows, matched]
    return {
        "all_topics": bool((variation < RECOVERED).all()),
        "exact_background": background == set(truth.background),
        "topics_recovered": int((variation < RECOVERED).sum()),
        "total_variation": float(variation.mean()),
        "mass_on_background": float(topics[truth.background].sum(axis=1).iloc[matched].mean()),
    }


def run_chain(model: str, number: int) -> dict[str, Any]:
    """Fit one chain, with default settings, to fresh corpus `number`."""
    rng = np.random.default_rng([SEED, number])
    truth = vs.paper_corpus(rng)
    quiet: dict[str, Any] = {"chains": 1, "cores": 1, "progressbar": False, "verbose": False}
    fit = vs.fit(truth.corpus, random_seed=rng, **MODELS[model], **quiet)
    background = set(fit.informative.index[~fit.informative])
    return {"model": model, "corpus": number, **score(fit.topics, background, truth)}


def figures(chains: pd.DataFrame) -> dict[str, Any]:
    """The targets over all of vsLDA's chains, and each model's means on the shared corpora."""
    ours = chains[chains["model"] == "vsLDA"]
    shared = chains[chains["corpus"].isin(chains.loc[chains["model"] != "vsLDA", "corpus"])]
    counts = {name: int(ours[name].sum()) for name in TARGETS}
    means = shared.drop(columns="corpus").groupby("model", sort=False).mean().round(4)
    return {
        "passed": all(100 * counts[name] >= least * len(ours) for name, least in TARGETS.items()),
        "chains": len(ours),
        **counts,
        "missed_on_corpora": ours.loc[~ours[list(TARGETS)].all(axis=1), "corpus"].tolist(),
        "compared_corpora": shared["corpus"].nunique(),
        "comparison": means.to_dict("index"),
    }


def main(argv: list[str]) -> int:
    """Run the study, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m validation recovery", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="3 chains, 1 comparison, and no results written")
    add("--chains", type=int, default=100, help="with under 100, no results are written")
    add("--compare", type=int, default=20, help="the corpora on which LDA runs too")
    add("--cores", type=int, default=joblib.cpu_count())
    arguments = parser.parse_args(argv)
    chains, compare = (3, 1) if arguments.quick else (arguments.chains, arguments.compare)
    if chains < 1:
        parser.error("--chains must be 1 or more")
    jobs = [(m, i) for i in range(chains) for m in MODELS if m == "vsLDA" or i < compare]
    parallel = joblib.Parallel(arguments.cores, return_as="generator")
    rows = parallel(joblib.delayed(run_chain)(*job) for job in jobs)
    found = figures(pd.DataFrame(list(track(rows, "Fitting", total=len(jobs)))))
    print(text := json.dumps(found, indent=1))
    if chains >= 100:
        RESULTS.write_text(text + "\n", encoding="utf-8")
    return int(not found["passed"])
