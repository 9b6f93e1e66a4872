"""Does another seed give the same topics, and do the intervals allow for it?"""

import json
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from validation.quality.runs import Job, Run, run_all, training
from validation.study import RESULTS, Options, Outcome
from vslda_ppl.sampling.length import run_length

CORPORA = ("nips-abstracts", "sotu", "siggraph", "german", "tweets", "bbc")
# By K: the least share of topics that another seed repeats, and that every chain finds.
TARGETS = {10: (0.85, 0.75), 20: (0.85, 0.75), 50: (0.7, 0.55)}
PEERS = ("tomotopy", "mallet", "topica-spectral", "topica-ensemble")
TOPICA_AT = 20  # the one K at which topica is run, since that alone takes an hour
SMALLEST = CORPORA[:3]  # on which the long runs without a search are made
SHARED_WORDS = 7
SEARCH_DRAWS = 2.7  # the search's passes over the corpus, over the sweeps of the tuning draws


def matches(first: Iterable[Any], second: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Given two runs' top ten words, each topic's partner and whether the two share seven."""
    shared = np.array([[len({*a} & {*b}) for b in second] for a in first])
    rows, partner = linear_sum_assignment(shared, maximize=True)
    return partner, shared[rows, partner] >= SHARED_WORDS


def repeated(runs: list[Run]) -> float:
    """The share of topics that another run repeats, over all pairs of runs."""
    return float(np.mean([matches(a.top, b.top)[1].mean() for a, b in combinations(runs, 2)]))


def check_stability(options: Options) -> Outcome:
    """Several seeds of each package, on each corpus at each K.

    A peer that `--peers` leaves out keeps its recorded figures, which our sampler does not affect.
    """
    seeds = range(options.seed, options.seed + options.seeds)
    cases = [(name, k) for k in TARGETS for name in CORPORA]
    peers = {k: [x for x in options.peers if k == TOPICA_AT or "topica" not in x] for k in TARGETS}
    jobs = [Job(name, k, x, i) for name, k in cases for x in ("vslda", *peers[k]) for i in seeds]
    recorded = json.loads((RESULTS / "quality-stability.json").read_text("utf-8"))["rows"]
    before = {(row["corpus"], row["K"]): row for row in recorded}
    runs, outcome, intervals = run_all(jobs, options), Outcome(), []
    for name, k in cases:
        ours = [runs[Job(name, k, "vslda", seed)] for seed in seeds]
        intervals.append(held := pd.concat(_intervals(a, b) for a, b in permutations(ours, 2)))
        row: dict[str, Any] = {"corpus": name, "K": k}
        row |= {"repeated": repeated(ours), "found": np.mean([x.ours["found"] for x in ours])}
        row |= {x: before.get((name, k), {}).get(x) for x in PEERS}
        row |= {x: repeated([runs[Job(name, k, x, seed)] for seed in seeds]) for x in peers[k]}
        row |= {"reliable": np.mean([x.ours["summary"]["reliable"] for x in ours])}
        row["covered"] = held["covered"].mean()
        row |= {"width": held["width"].median(), "seconds": np.mean([x.seconds for x in ours])}
        outcome.rows.append(row)
    means = pd.DataFrame(outcome.rows).groupby("K")[["repeated", "found"]].mean()
    for k, (again, found) in TARGETS.items():
        outcome.checks[f"K = {k}: {again:.0%} are repeated"] = means["repeated"][k] >= again
        outcome.checks[f"K = {k}: every chain finds {found:.0%}"] = means["found"][k] >= found
    held = pd.concat(intervals)
    covered, width = held["covered"].mean(), held["width"].median()
    outcome.rows.append({"corpus": "all", "covered": covered, "width": width})
    outcome.checks["intervals hold another seed's share 80% of the time"] = covered >= 0.8
    outcome.checks["their median width is under half of the share"] = width < 0.5
    return outcome


def _intervals(first: Run, second: Run) -> pd.DataFrame:
    """For each reliable topic: is its partner's share in its interval, and how wide is that?"""
    mine, other = first.ours["summary"], second.ours["summary"]["share"].to_numpy()
    other = other[matches(first.top, second.top)[0]]
    covered = (mine["lower"] <= other) & (other <= mine["upper"])
    width = (mine["upper"] - mine["lower"]) / mine["share"]
    return pd.DataFrame({"covered": covered, "width": width})[mine["reliable"]]


def check_search(options: Options) -> Outcome:
    """At K = 20: shuffled documents, and one chain with no search and five times the sweeps."""
    groups = []
    for name in SMALLEST:
        job = Job(name, 20, seed=options.seed)
        length = run_length(training(job, options).n_tokens, None, None, None)
        draws = (1 + SEARCH_DRAWS) * length["tune"] + length["draws"]
        longer = replace(job, method="no search", tune=round(5 * draws) - length["draws"])
        seeds = [replace(job, seed=options.seed + i, shuffled=i >= 3) for i in range(5)]
        groups.append([longer, *seeds])
    runs, outcome = run_all((job for group in groups for job in group), options), Outcome()
    for group in groups:
        plain, *fits = (runs[job] for job in group)
        ours, shuffled = fits[:3], fits[3:]
        row: dict[str, Any] = {"corpus": group[0].corpus, "new_seed": repeated(ours)}
        row["shuffled"] = np.mean([repeated([x, y]) for x in shuffled for y in ours])
        for name in ("log_joint", "heldout"):
            row[f"{name}_lead"] = np.mean([x.ours[name] for x in ours]) - plain.ours[name]
        outcome.rows.append(row)
    table = pd.DataFrame(outcome.rows)
    change = table["shuffled"] - table["new_seed"]
    outcome.checks = {
        "shuffling changes no more than a seed, within two standard errors": (
            change.mean() >= -2 * change.sem()
        ),
        "the mean log joint is higher than without the search": table["log_joint_lead"].mean() > 0,
        "held-out likelihood does not fall": table["heldout_lead"].mean() >= 0,
    }
    return outcome
