"""The default settings on real text, beside other packages. Stop lists only judge our fits."""

from pathlib import Path

from validation.quality import convergence, stability, topics
from validation.study import new_parser, run_parts

PARTS = {
    "prose": topics.check_prose,
    "short": topics.check_short,
    "languages": topics.check_languages,
    "filtered": topics.check_filtered,
    "stability": stability.check_stability,
    "search": stability.check_search,
    "convergence": convergence.check_convergence,
}


def main(argv: list[str]) -> int:
    """Run the parts, and return 1 if any check fails."""
    parser = new_parser("quality", __doc__, PARTS)
    parser.add_argument("--cores", type=int, default=-1, help="fits at once")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep finished fits here")
    parser.add_argument("--seeds", type=int, default=3, help="for stability")
    parser.add_argument("--peers", nargs="*", choices=stability.PEERS, default=stability.PEERS)
    options = parser.parse_args(argv)
    return run_parts("quality", PARTS, options, write=not options.quick)
