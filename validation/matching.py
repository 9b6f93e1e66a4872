"""Check the matching of topics, and the verdict, on chains of the real sampler."""

import argparse
import json
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import vslda_ppl as vs
from validation.corpora import development
from vslda_ppl.fitted import Fit
from vslda_ppl.results import align
from vslda_ppl.results.matching import SAME_TOPIC
from vslda_ppl.synthetic import paper_corpus

RESULTS = Path(__file__).parent / "results" / "matching.json"
TOPICS = {"nips-abstracts": 30, "sotu": 15}
BANDS = [0, 0.5, 0.6, 0.7, SAME_TOPIC, 0.8, 0.9, 1]
RUN: dict[str, Any] = {"random_seed": 1, "cores": 1, "progressbar": False, "verbose": False}


def _select(fit: Fit, chains: list[int]) -> Fit:
    return Fit(align(fit.idata.sel(chain=chains)))


def _top_words(fit: Fit, n: int) -> list[list[set[int]]]:
    """Return the indices of the `n` best words, by chain and topic."""
    best = np.argsort(-fit.idata["estimates"].dataset["phi"].values, axis=2)[:, :, :n]
    return [[set(words) for words in chain] for chain in best]


def matched_pairs(fit: Fit) -> pd.DataFrame:
    """Tabulate, for each two chains and each topic, the similarity and the top ten in common."""
    tables = []
    for chains in combinations(range(fit.n_chains), 2):
        pair = _select(fit, list(chains))
        shared = [len(a & b) for a, b in zip(*_top_words(pair, 10), strict=True)]
        columns = {"similarity": pair.stability, "same": pair.found.all(), "shared": shared}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def threshold(data: Path, quick: bool) -> dict[str, Any]:
    """Compare similarity with the overlap of top words, which the matching does not look at."""
    tables = []
    for name, n_topics in list(TOPICS.items())[: 1 if quick else None]:
        corpus = development(name, data).prune(min_count=3)
        fit = vs.fit(corpus, n_topics, chains=2 if quick else 4, tune=80, draws=60, **RUN)
        tables.append(matched_pairs(fit))
    pairs = pd.concat(tables, ignore_index=True).eval("half = shared >= 5")
    bands = pairs.groupby(pd.cut(pairs["similarity"], BANDS), observed=True).agg(
        pairs=("shared", "size"),
        median_shared=("shared", "median"),
        share_five=("half", "mean"),
        same=("same", "sum"),
    )
    share_five = float(pairs["half"][pairs["same"]].mean())
    return {
        "bands": bands.round(2).rename(index=str).to_dict("index"),
        "same_share_five": round(share_five, 3),
        "passed": share_five >= 0.9,
    }


def odd_chain(quick: bool) -> dict[str, Any]:
    """Put each chain that stuck in a poor mode among three that found the paper's ten topics."""
    truth = paper_corpus(0)
    crippled: dict[str, Any] = {"merge_split": False, "reset": False, "start": "informative"}
    crippled["search"] = 0
    length: dict[str, Any] = {"chains": 12 if quick else 24, "tune": 50, "draws": 60, "sweeps": 5}
    fit = vs.fit(truth.corpus, 10, background=truth.background, **crippled, **length, **RUN)
    planted = {frozenset(np.flatnonzero(row)) for row in truth.topics.to_numpy()}
    lacks = [planted - set(map(frozenset, chain)) for chain in _top_words(fit, 5)]
    # A chain that left a poor mode midway has the right top words but blurred means: it is neither.
    on_planted = fit.idata["estimates"].dataset["phi"].values @ (truth.topics.to_numpy() > 0).T
    good = np.flatnonzero(on_planted.max(axis=1).min(axis=1) > 0.9).tolist()
    poor = [chain for chain, topics in enumerate(lacks) if topics]
    named = 0
    for chain in poor:
        four = _select(fit, [*good[:3], chain])
        verdict = four.diagnose()
        flagged = four.topics.loc[verdict.missed.get(chain, [])].to_numpy()
        words = set(map(frozenset, np.argsort(-flagged, axis=1)[:, :5]))
        named += verdict.odd_chain == chain and lacks[chain] <= words and not verdict.converged
    blamed = _select(fit, good).diagnose().missed
    return {
        "good_chains": len(good),
        "neither": fit.n_chains - len(good) - len(poor),
        "poor_chains": len(poor),
        "named_with_their_topics": named,
        "good_chains_blamed": len(blamed),
        "passed": 0 < named == len(poor) and not blamed,
    }


def main(argv: list[str]) -> int:
    """Fail if a poor chain goes unnamed, or if topics taken as the same share few top words."""
    parser = argparse.ArgumentParser(prog="python -m validation matching", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of corpora, for the threshold")
    parser.add_argument("--quick", action="store_true", help="fewer chains; saves nothing")
    arguments = parser.parse_args(argv)
    results = {"odd_chain": odd_chain(arguments.quick)}
    if arguments.data:
        results["threshold"] = threshold(arguments.data, arguments.quick)
    report = json.dumps(results, indent=1)
    print(report)
    if arguments.data and not arguments.quick:
        RESULTS.write_text(report + "\n")
    return int(not all(check["passed"] for check in results.values()))
