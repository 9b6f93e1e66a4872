"""Reproduce the paper's tables and figures, and compare with older models on AP.

The steps, by default all three: 'fit' does the jobs that the work folder lacks, and can be stopped
and started again; 'summarise' turns that folder into validation/results/paper.json; 'render' turns
that file into docs/paper.md and its figures. A missing run fails the study. A claim of the paper
that does not hold is a finding, and does not.
"""

import argparse
import tempfile
from pathlib import Path

import joblib

from validation.paper import protocol as plan
from validation.paper.folder import Folder
from validation.paper.page import render
from validation.paper.protocol import Protocol
from validation.paper.results import Results
from validation.paper.running import run_jobs
from validation.paper.summary import summarise
from validation.study import Options, new_parser

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = Path("validation/results/paper.json"), Path("docs/paper.md")
STEPS = dict.fromkeys(("fit", "summarise", "render"))
MODELS = (*plan.MODELS, *plan.FEATURES, *plan.RIVALS)


def main(argv: list[str]) -> int:
    """Run the steps asked for, and return 1 if any check fails."""
    options = _parse(argv)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(options.work or Path(scratch if options.quick else "paper-work"))
        checks = _run_steps(options, folder)
    for check, passed in checks.items():
        print(f"{'pass' if passed else 'FAIL'}  {check}")
    return int(not all(checks.values()))


def _run_steps(options: Options, folder: Folder) -> dict[str, bool]:
    checks = {}
    if "fit" in options.parts:
        protocol = Protocol(seed=options.seed, **(plan.QUICK if options.quick else {}))
        jobs = [j for j in protocol.jobs() if j.model in options.models and j.run <= options.runs]
        run_jobs(jobs, protocol, options.data, folder, options.cores)
        checks["every job asked for has finished"] = all(folder.done(job.name) for job in jobs)
    out, results = options.out or (folder.path if options.quick else ROOT), None
    if "summarise" in options.parts:
        if folder.protocol().trial_documents and out == ROOT:
            raise SystemExit(f"{folder.path} holds a trial. Pass --quick or --out to summarise it.")
        (results := summarise(folder)).write(out / RESULTS)
        print(f"Wrote {out / RESULTS}")
    if "render" in options.parts:
        render(results := results or Results.read(out / RESULTS), out / PAGE)
        print(f"Wrote {out / PAGE}")
    return checks | (results.checks() if results else {})


def _parse(argv: list[str]) -> Options:
    parser = new_parser("paper", __doc__, STEPS)
    add = parser.add_argument
    add("--work", type=Path, metavar="DIR", help="keeps finished jobs (default: paper-work)")
    add("--out", type=Path, metavar="DIR", help="write under this folder, not the repository")
    add("--cores", type=_positive, default=joblib.cpu_count(), help="worker processes")
    add("--models", nargs="+", choices=MODELS, default=MODELS, help="fit only these")
    add("--runs", type=_positive, default=Protocol.runs, help="fit only the first so many runs")
    options = parser.parse_args(argv)
    options.parts = options.parts or list(STEPS)
    if unknown := set(options.parts) - set(STEPS):
        parser.error(f"there is no step {', '.join(unknown)}; choose from {', '.join(STEPS)}")
    if "fit" in options.parts and options.data is None and not options.quick:
        parser.error("fitting needs --data, or --quick")
    return options


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)
