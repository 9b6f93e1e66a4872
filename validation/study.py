"""What the studies share: named parts, each of which gives rows of figures and checks."""

import argparse
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

import pandas as pd

RESULTS = Path(__file__).parent / "results"
Options = argparse.Namespace


@dataclass
class Outcome:
    """A part's figures, one dict a row, and whether each of its claims held."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    checks: dict[str, bool] = field(default_factory=dict)


def timed[T](function: Callable[[], T], calls: int = 1) -> tuple[T, float]:
    """A result, and the median processor seconds of a call."""
    seconds = []
    for _ in range(calls):
        started = process_time()
        result = function()
        seconds.append(process_time() - started)
    return result, median(seconds)


def new_parser(study: str, about: str | None, parts: Mapping[str, Any]) -> argparse.ArgumentParser:
    """The arguments that every study takes."""
    parser = argparse.ArgumentParser(prog=f"python -m validation {study}", description=about)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder of real corpora")
    parser.add_argument("--quick", action="store_true", help="small, and no results written")
    parser.add_argument("--seed", type=int, default=1)
    return parser


def run_parts(
    study: str, parts: Mapping[str, Callable[[Options], Outcome]], options: Options, write: bool
) -> int:
    """Run the parts asked for, print and perhaps write them, and return 1 if any check fails."""
    if unknown := set(options.parts) - set(parts):
        raise SystemExit(f"There is no part {', '.join(unknown)}. Choose from {', '.join(parts)}.")
    passed = True
    for name in options.parts or parts:
        outcome = parts[name](options)
        table = pd.DataFrame(outcome.rows)
        print(f"\n{name}\n{table.to_string(index=False, float_format='{:.5g}'.format)}")
        for claim, held in outcome.checks.items():
            print(f"{'pass' if held else 'FAIL'}  {claim}", flush=True)
        passed &= all(outcome.checks.values())
        if write:
            rows = json.loads(table.to_json(orient="records", double_precision=6))
            checks = {claim: bool(held) for claim, held in outcome.checks.items()}
            text = json.dumps({"seed": options.seed, "rows": rows, "checks": checks}, indent=1)
            (RESULTS / f"{study}-{name}.json").write_text(text + "\n", encoding="utf-8")
    return int(not passed)
