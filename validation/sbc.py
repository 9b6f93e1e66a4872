"""Simulation-based calibration, on the paper's 35-word setup and on extended models."""

import argparse
import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pymc as pm

import vslda_ppl as vs
from examples import hierarchical, word_features
from vslda_ppl.cli.options import address

ROOT = Path(__file__).parents[1]
SEED = 20270104  # of the replicates in a full study. Quick runs and tests use 0.
DESIGN = 0  # the seed of the documents' lengths, the covariates and the template
FIXED: dict[str, Any] = {"alpha": 0.1, "beta": 0.1, "gamma": 1.0}
UNEVEN = np.linspace(0.1, 0.9, 35)  # P(s_j = 1)
QUICK = {"small": 30, "fixed": 2, "learned": 2, "uneven": 2, "large": 2}


def blank_corpus(n_documents: int, length: int, n_words: int) -> vs.Corpus:
    """A corpus of the given size. Calibration replaces its words."""
    words = np.arange(n_documents * length, dtype=np.int32) % n_words
    vocabulary = pd.Index([f"w{j}" for j in range(n_words)])
    return vs.Corpus(words, length * np.arange(n_documents + 1), vocabulary)


def full_size(selection: str, **priors: Any) -> pm.Model:
    """35 words, 10 topics, and 200 documents of 40 to 50 tokens."""
    corpus = vs.paper_corpus(DESIGN).corpus
    return vs.build_model(corpus, 10, word_cost=0, selection=selection, **priors)


def default_prior(selection: str) -> pm.Model:
    """The default model of a template: 200 words, 5 topics, and 100 documents of 40 tokens.

    As in prose, the template's words follow Zipf's law and the common ones are short. Their costs
    are read from it once, and are then the same in every replicate.
    """
    rng, ranks = np.random.default_rng(DESIGN), np.arange(1, 201)
    words = rng.choice(200, 4000, p=1 / ranks / (1 / ranks).sum()).astype(np.int32)
    letters = 1 + rng.poisson(np.log1p(ranks))
    vocabulary = pd.Index([chr(0x4E00 + j) * n for j, n in enumerate(letters)])
    template = vs.Corpus(words, 40 * np.arange(101), vocabulary)
    costs = vs.word_costs(template)
    return vs.build_model(template, 5, lam=0.5, word_cost=costs, selection=selection)


def small(selection: str) -> pm.Model:
    """A cheap model in which every update runs, and in which s stays in doubt."""
    return vs.build_model(blank_corpus(8, 6, 10), 3, gamma=None, word_cost=0, selection=selection)


def example(name: str, selection: str) -> pm.Model:
    """An example's model, with 3 topics, on a small corpus."""
    corpus, rng = blank_corpus(20, 10, 12), np.random.default_rng(DESIGN)
    if name == "word_features":
        # With less data, s and its complement both fit, and the intercept holds a chain to one.
        features = pd.DataFrame(rng.normal(size=(35, 2)))
        return word_features.model(blank_corpus(100, 20, 35), 3, features, paper_prior=True)
    if name == "prevalence":
        corpus = corpus.labelled(None, {"time": rng.normal(size=20)})
        return vs.build_model(corpus, 3, prevalence="time", word_cost=0)
    return hierarchical.model(corpus, 3, paper_prior=True)


def supervised(kind: str, selection: str) -> pm.Model:
    """Supervised LDA on the small corpus. Its documents are so short that the response weighs as
    much as their words, and some have no informative token. The last has no response.
    """
    with vs.build_model(blank_corpus(8, 6, 10), 3, word_cost=0, selection=selection) as model:
        effect = pm.Normal("effect", 0, 1 if kind == "normal" else 4, dims="topic")
        mean = vs.topic_proportions(model["z"])[:7] @ effect
        if kind == "normal":
            pm.Normal("y", mean, pm.LogNormal("sigma", -0.7, 0.3), observed=np.zeros(7))
        else:
            pm.Bernoulli("y", logit_p=mean, observed=np.zeros(7, int))
    return model


@dataclass(frozen=True)
class Case:
    """A function from `selection` to a model, and how to calibrate it."""

    model: Callable[[str], pm.Model]
    replicates: int
    keywords: dict[str, Any] = field(default_factory=dict)


EXAMPLES = {
    "hierarchical": {"tune": 50, "max_spacing": 30},
    "word_features": {"tune": 30, "sweeps": 75, "max_spacing": 150},
    "prevalence": {"tune": 30, "sweeps": 40, "max_spacing": 80},
}
RESPONSES = ("normal", "bernoulli")
CASES = {
    "fixed": Case(partial(full_size, **FIXED), 1000, {"max_spacing": 100}),
    "learned": Case(full_size, 2000, {"max_spacing": 320}),
    "uneven": Case(partial(full_size, **FIXED, lam=UNEVEN), 1000, {"max_spacing": 100}),
    "large": Case(default_prior, 1000, {"max_spacing": 300, "merge_split": False, "blocks": 2}),
    "small": Case(small, 300, {"tune": 10, "sweeps": 40, "max_spacing": 320}),
}
CASES |= {name: Case(partial(example, name), 300, keywords) for name, keywords in EXAMPLES.items()}
CASES |= {
    kind: Case(partial(supervised, kind), 300, {"tune": 30, "sweeps": 20, "max_spacing": 120})
    for kind in RESPONSES
}


def run_case(name: str, selection: str = "exact", **keywords: Any) -> vs.Calibration:
    """Calibrate one case. The keywords are those of `vs.calibrate`, and override the case's."""
    case = CASES[name]
    # The paper's Minka updates would hold hyperparameters still, and fail whatever s did.
    usual = {"replicates": case.replicates, "random_seed": 0, "minka": False, **case.keywords}
    # A model, and not the function that builds it: a cluster's workers may lack this checkout.
    return vs.calibrate(case.model(selection), **usual | keywords)


def figures(result: vs.Calibration) -> dict[str, Any]:
    """What the results file holds."""
    runs = result.runs
    quantiles = runs["spacing"].astype(float).quantile([0, 0.5, 0.9, 1])
    return {
        "passed": result.passed,
        "seed": result.random_seed,
        "adjusted_p": result.adjusted_p,
        "replicates": len(runs) + len(result.failures),
        "failures": result.failures,
        "draws": result.draws,
        "false_alarm": result.false_alarm,
        "level": result.level,
        "spacing": dict(zip(("least", "median", "90%", "most"), quantiles, strict=True)),
        "capped": int(runs["capped"].sum()),
        "share_capped": None if np.isnan(result.share_capped) else result.share_capped,
        "cpu_seconds": round(float(runs["seconds"].sum()), 1),
        "quantities": json.loads(result.summary.to_json(orient="index", double_precision=6)),
    }


def _sources_digest() -> str:
    """Names the work folder, so that replicates of an older sampler are never reused."""
    folders = ("custom_steps", "vslda_ppl/chains", "vslda_ppl/sampling", "vslda_ppl/calibration")
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]


def _study(name: str, arguments: argparse.Namespace) -> vs.Calibration:
    seed = arguments.seed if arguments.seed is not None else 0 if arguments.quick else SEED
    label = name if arguments.selection == "exact" else f"{name}-{arguments.selection}"
    replicates = arguments.replicates or (QUICK.get(name, 2) if arguments.quick else None)
    keywords = {"replicates": replicates, "max_spacing": arguments.max_spacing}
    keywords |= {"cores": arguments.cores, "cluster": arguments.cluster, "random_seed": seed}
    if arguments.quick and not arguments.max_spacing:
        keywords["max_spacing"] = max(40, CASES[name].keywords.get("sweeps", 0))
    if arguments.work:
        keywords["checkpoint"] = arguments.work / f"{label}-{seed}-{_sources_digest()}"
    keywords = {key: value for key, value in keywords.items() if value is not None}
    started = time.monotonic()
    result = run_case(name, arguments.selection, **keywords)
    seconds = round(time.monotonic() - started, 1)
    print(f"\n{label}: {result}\n\n{seconds} s; {result.runs['seconds'].mean():.2f} CPU-s each")
    if not arguments.quick and (replicates or np.inf) >= CASES[name].replicates:
        cores = "cluster" if arguments.cluster else arguments.cores
        timing = {"cores": cores, "seconds_of_last_run": seconds}
        text = json.dumps(figures(result) | timing, indent=1) + "\n"
        (ROOT / "validation" / "results" / f"sbc-{label}.json").write_text(text, encoding="utf-8")
        if not result.runs.empty:
            (images := ROOT / "docs" / "images").mkdir(exist_ok=True)
            result.plot().savefig(images / f"sbc-{label}.png", dpi=90)
    return result


def main(argv: list[str]) -> int:
    """Run the cases, and return 1 if any fails."""
    parser = argparse.ArgumentParser(prog="python -m validation sbc", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="a few replicates, and no results written")
    add("--case", action="append", choices=CASES, help="repeatable; by default, all")
    add("--replicates", type=int, help="with fewer than the case's own, no results are written")
    add("--seed", type=int, help=f"by default {SEED}, or 0 with --quick")
    add("--work", type=Path, metavar="DIR", help="keep replicates here, and resume from them")
    add("--selection", choices=("exact", "paper"), default="exact", help='"paper" should fail')
    add("--max-spacing", type=int, help="the most sweeps between two ranked draws")
    add("--cores", type=int, default=joblib.cpu_count())
    add("--cluster", type=address, metavar="ADDRESS", help="a Dask scheduler, in place of --cores")
    arguments = parser.parse_args(argv)
    names = arguments.case or list(QUICK if arguments.quick else CASES)
    if arguments.selection == "paper":
        extended = {*EXAMPLES, *RESPONSES}
        if set(arguments.case or ()) & extended:
            parser.error("the extended models always use the exact move")
        names = [name for name in names if name not in extended]
    results = {name: _study(name, arguments) for name in names}
    table = pd.DataFrame({name: figures(x) for name, x in results.items()}).T.infer_objects()
    shown = table[["seed", "replicates", "adjusted_p", "share_capped", "passed"]]
    print(f"\n{shown.to_string(float_format='{:.2g}'.format)}")
    return int(not table["passed"].all())
