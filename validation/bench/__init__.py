"""Speed and memory, beside other packages: the same tokens, priors and threads, in one run.

Run it on an idle machine, after `uv sync --group bench`. MALLET is found on PATH.
"""

from pathlib import Path
from typing import Any


def main(argv: list[str]) -> int:
    """Run the benchmark, and return 1 if it misses a target."""
    # Not at the top: `startup` runs in a process whose imports are being timed.
    from validation import corpora, peers
    from validation.bench import (
        against,
        features,
        mixing,
        scale,
        stages,
        startup,
        sweep,
        threads,
        whole,
    )
    from validation.study import new_parser, run_parts

    parts = {
        "sweep": sweep.check_sweep,
        "threads": threads.check_threads,
        "cores": threads.check_cores,
        "blocks": threads.check_blocks,
        "fit": whole.check_fit,
        "plateau": whole.check_plateau,
        "mixing": mixing.check_mixing,
        "startup": startup.check_startup,
        "scale": scale.check_scale,
        "memory": scale.check_memory,
        "stages": stages.check_stages,
        "features": features.check_features,
    }
    parser = new_parser("bench", __doc__, parts)
    add = parser.add_argument
    tens: dict[str, Any] = {"type": int, "choices": range(10, 1001, 10), "metavar": "N"}
    add("--corpora", nargs="+", choices=corpora.NAMES, help="in place of a part's own")
    add("--every", type=int, metavar="N", help="use every Nth document of real corpora")
    add("--peers", nargs="+", choices=peers.PEERS, help="by default, all that are installed")
    add("--topics", nargs="+", type=int, default=[20, 100, 400, 1000, 2000], help="for sweep")
    add("--warmup", default=200, help="sweeps before the timed ones; a multiple of 10", **tens)
    add("--sweeps", default=60, help="timed sweeps; a multiple of 10", **tens)
    add("--other", type=Path, metavar="DIR", help="time this checkout against another, and stop")
    options = parser.parse_args(argv)
    if options.other:
        if options.data is None:
            parser.error("--other needs --data DIR")
        return run_parts("bench", {"against": against.check_against}, options, write=True)
    options.peers = options.peers or sweep.installed_peers()
    if options.quick:
        options.parts = options.parts or ["sweep"]
        options.topics, options.warmup, options.sweeps = [20, 400], 10, 10
    standard = options.data and not (options.quick or options.corpora)
    return run_parts("bench", parts, options, write=bool(standard))
