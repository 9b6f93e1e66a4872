"""This checkout against another, taking turns. Run as a script, it times whichever is imported."""

import os
import subprocess
import sys
from pathlib import Path
from time import process_time

import vslda_ppl as vs
from validation import corpora
from validation.study import Options, Outcome

CASES = (("siggraph", 10), ("nips-abstracts", 50), ("sotu", 20), ("kos", 20))  # and K
OVER_OTHER = 2.0  # the most that a default fit may cost, beside the release that had no search


def seconds(name: str, n_topics: int, data: str, seed: int) -> float:
    """Processor seconds of one default chain."""
    quiet = {"chains": 1, "cores": 1, "progressbar": False, "verbose": False}
    vs.fit(vs.paper_corpus(0).corpus, 2, tune=10, draws=4, **quiet)
    corpus, started = corpora.development(name, data).prune(1), process_time()
    vs.fit(corpus, n_topics, random_seed=seed, **quiet)
    return process_time() - started


def check_against(options: Options) -> Outcome:
    """Default fits under this checkout, and under the one that `--other` names."""
    roots, outcome = {"other": options.other, "ours": Path(__file__).parents[2]}, Outcome()
    for name, n_topics in CASES:
        arguments, times = map(str, (name, n_topics, options.data.resolve(), options.seed)), {}
        command = [sys.executable, "-P", __file__, *arguments]
        for side, root in roots.items():
            environment = os.environ | {"PYTHONPATH": str(root.resolve())}
            times[side] = float(subprocess.check_output(command, env=environment))
        ratio = times["ours"] / times["other"]
        outcome.rows.append({"corpus": name, "K": n_topics, **times, "ratio": ratio})
        outcome.checks[f"{name}: at most {OVER_OTHER} times the other's time"] = ratio <= OVER_OTHER
    return outcome


if __name__ == "__main__":
    print(seconds(sys.argv[1], int(sys.argv[2]), sys.argv[3], int(sys.argv[4])))
