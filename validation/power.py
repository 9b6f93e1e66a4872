"""Which check catches which planted bug. Each bug is planted in a temporary copy of the package."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from validation.exactness.battery import CHECKS
from validation.exactness.bugs import BUGS, PACKAGE, copy_package, forget_compiled, plant

ROOT = Path(__file__).parents[1]
CONTROL, PAPER = "No bug", "Equation 7 as printed"


def run_checks(package: Path, checks: Sequence[str], selection: str = "exact") -> dict[str, Any]:
    """Run the checks in a process that imports this copy of the package."""
    environment = {name: x for name, x in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    process = subprocess.run(
        [sys.executable, "-m", "validation.exactness.battery", selection, *checks],
        cwd=package.parent,
        env=environment | {"PYTHONPATH": os.pathsep.join([str(package.parent), str(ROOT)])},
        stdout=subprocess.PIPE,
        check=True,
    )
    result = json.loads(process.stdout.splitlines()[-1])
    if not Path(result["package"]).parent.samefile(package):
        raise RuntimeError(f"The checks imported {result['package']}, not the copy in {package}.")
    return {"caught": result["caught"], "cpu_seconds": round(result["seconds"], 1)}


def rows(bugs: Sequence[str], checks: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The results with no bug, with equation 7 as printed, and with each bug."""
    for name in bugs:
        BUGS[name].applied(PACKAGE)  # fail now, and not after minutes
    with tempfile.TemporaryDirectory() as folder:
        clean = copy_package(Path(folder, "clean"))
        yield CONTROL, run_checks(clean, checks)
        yield PAPER, run_checks(clean, checks, "paper")
        for number, name in enumerate(bugs):
            package = Path(shutil.copytree(clean, Path(folder, str(number), clean.name)))
            plant(BUGS[name], package)
            forget_compiled(Path(BUGS[name].file).stem, package)
            yield name, run_checks(package, checks)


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
        (ROOT / "validation" / "results" / "power.json").write_text(text, encoding="utf-8")
    unexpected = [name for name, row in results.items() if not as_expected(name, row)]
    if unexpected:
        print("Failed:", "; ".join(unexpected))
    return int(bool(unexpected))
