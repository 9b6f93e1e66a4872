"""Do fits converge by the strict rule: on the paper's corpus, and on a real one?"""

from typing import Any

import arviz as az

import vslda_ppl as vs
from validation.quality.runs import Job, training
from validation.study import Options, Outcome, timed

REAL, REAL_LENGTH = Job("siggraph", 5), {"draws": 500, "sweeps": 40}


def check_convergence(options: Options) -> Outcome:
    """Default fits of the paper's 35-word corpus and, with --data, a long one of real text."""
    seeds = range(options.seed, options.seed + (1 if options.quick else 5))
    outcome = Outcome([_row("paper", vs.paper_corpus(x).corpus, 10, random_seed=x) for x in seeds])
    if options.data and not options.quick:
        corpus, keywords = training(REAL, options), REAL_LENGTH | {"random_seed": options.seed}
        outcome.rows.append(_row(REAL.corpus, corpus, REAL.n_topics, **keywords))
    for row in outcome.rows:
        strict = row["converged"] and row["rhat"] < 1.01 and row["ess"] > 400
        outcome.checks[f"{row['corpus']}, seed {row['seed']}: converged"] = strict
    return outcome


def _row(name: str, corpus: vs.Corpus, n_topics: int, **keywords: Any) -> dict[str, Any]:
    keywords |= {"progressbar": False, "verbose": False, "cores": 1}
    fit, seconds = timed(lambda: vs.fit(corpus, n_topics, **keywords))
    draws = fit.idata["posterior"].to_dataset()[["alpha", "beta", "tau", "topic_share"]]
    draws["log_joint"] = fit.idata["sample_stats"]["log_joint"]
    return {
        "corpus": name,
        "seed": keywords["random_seed"],
        "rhat": max(float(x.max()) for x in az.rhat(draws).data_vars.values()),
        "ess": min(float(x.min()) for x in az.ess(draws).data_vars.values()),
        "converged": fit.diagnose().converged,
        "seconds": seconds,
    }
