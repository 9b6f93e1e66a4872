"""Which check catches which planted bug."""

import argparse
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from validation.exactness.battery import CHECKS, first_failure
from validation.exactness.bugs import BUGS, planted
from validation.study import RESULTS, timed

CONTROL, PAPER = "No bug", "Equation 7 as printed"


def run_checks(checks: Sequence[str], as_printed: bool = False) -> dict[str, Any]:
    """For each check, the first trial that fails, or None."""
    failure = partial(first_failure, as_printed=as_printed)
    caught, seconds = timed(lambda: {name: failure(name) for name in checks})
    return {"caught": caught, "cpu_seconds": round(seconds, 1)}


def rows(bugs: Sequence[str], checks: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The results with no bug, with equation 7 as printed, and with each bug."""
    yield CONTROL, run_checks(checks)
    yield PAPER, run_checks(checks, as_printed=True)
    for name in bugs:
        with planted(name):
            row = run_checks(checks)
        yield name, row


def as_expected(name: str, row: dict[str, Any]) -> bool:
    """Whether the control passed every check, or a bug failed at least one."""
    return any(row["caught"].values()) != (name == CONTROL)


def main(argv: list[str]) -> int:
    """Print the table, and return 1 if a bug escapes or the control fails."""
    parser = argparse.ArgumentParser(prog="python -m validation power", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one bug, three checks, no results")
    parser.add_argument("--bug", action="append", choices=BUGS, metavar="NAME", help="repeatable")
    parser.add_argument("--check", action="append", choices=CHECKS, help="repeatable")
    arguments = parser.parse_args(argv)
    quick = arguments.quick
    bugs = arguments.bug or list(BUGS)[-1 if quick else 0 :]
    checks = arguments.check or (["Enumeration", "Ratios", "Quadrature"] if quick else list(CHECKS))

    print("| Bug |", " | ".join(checks), "|\n" + "|---" * (len(checks) + 1) + "|")
    results = {}
    for name, row in rows(bugs, checks):
        results[name] = row
        cells = ("caught" if trial else "-" for trial in row["caught"].values())
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print(f"\n{sum(row['cpu_seconds'] for row in results.values()):.0f} CPU-seconds")
    if (bugs, checks) == (list(BUGS), list(CHECKS)):
        text = json.dumps(results, indent=1) + "\n"
        (RESULTS / "power.json").write_text(text, encoding="utf-8")
    unexpected = [name for name, row in results.items() if not as_expected(name, row)]
    if unexpected:
        print("Failed:", "; ".join(unexpected))
    return int(bool(unexpected))
