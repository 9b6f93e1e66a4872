"""Which check catches which planted bug. The quickest that does is reported."""

import argparse
import json
from collections.abc import Iterator, Sequence
from time import process_time
from typing import Any

from validation.exactness.battery import CHECKS, first_failure
from validation.exactness.bugs import BUGS, planted
from validation.study import RESULTS

CONTROL, PAPER = "No bug", "Equation 7 as printed"


def run_checks(checks: Sequence[str], every: bool, as_printed: bool = False) -> dict[str, Any]:
    """The checks that fail, each with its first failing trial: every one, or only the first."""
    caught: dict[str, str] = {}
    started = process_time()
    for name in checks:
        if (every or not caught) and (trial := first_failure(name, as_printed)):
            caught[name] = trial
    return {"caught": caught, "cpu_seconds": round(process_time() - started, 1)}


def rows(
    bugs: Sequence[str], checks: Sequence[str], every: bool
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The results with no bug, with equation 7 as printed, and with each bug."""
    yield CONTROL, run_checks(checks, every=True)
    yield PAPER, run_checks(checks, every=True, as_printed=True)
    for name in bugs:
        with planted(name):
            row = run_checks(checks, every)
        yield name, row


def as_expected(name: str, row: dict[str, Any]) -> bool:
    """Whether the control passed every check, or a bug failed at least one."""
    return bool(row["caught"]) != (name == CONTROL)


def main(argv: list[str]) -> int:
    """Print the table, and return 1 if a bug escapes or the control fails."""
    parser = argparse.ArgumentParser(prog="python -m validation power", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one bug, three checks, no results")
    parser.add_argument("--bug", action="append", choices=BUGS, metavar="NAME", help="repeatable")
    parser.add_argument("--check", action="append", choices=CHECKS, help="repeatable")
    parser.add_argument("--every", action="store_true", help="go on after a bug is caught")
    arguments = parser.parse_args(argv)
    quick = arguments.quick
    bugs = arguments.bug or list(BUGS)[-1 if quick else 0 :]
    checks = arguments.check or list(CHECKS)[: 3 if quick else None]

    print("| Bug | Caught by |\n|---|---|")
    results = {}
    for name, row in rows(bugs, checks, arguments.every):
        results[name] = row
        print(f"| {name} | {', '.join(row['caught']) or 'none'} |", flush=True)
    print(f"\n{sum(row['cpu_seconds'] for row in results.values()):.0f} CPU-seconds")
    if (bugs, checks) == (list(BUGS), list(CHECKS)):
        text = json.dumps(results, indent=1) + "\n"
        (RESULTS / "power.json").write_text(text, encoding="utf-8")
    unexpected = [name for name, row in results.items() if not as_expected(name, row)]
    if unexpected:
        print("Failed:", "; ".join(unexpected))
    return int(bool(unexpected))
