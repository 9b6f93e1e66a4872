"""Doing the jobs that a work folder lacks, in worker processes."""

import platform
import re
import traceback
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import process_time

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from validation.paper import fitting, sources
from validation.paper.folder import Folder
from validation.paper.protocol import Job, Protocol
from vslda_ppl import workers


def run_jobs(
    jobs: Sequence[Job], protocol: Protocol, data: Path | None, folder: Folder, cores: int
) -> None:
    """Do those of the jobs that have no record. One that fails is printed, and leaves none."""
    splits = {name: sources.load(name, protocol, data) for name in sources.NAMES}
    folder.claim_for(protocol, {name: split.digest() for name, split in splits.items()})
    for name, split in splits.items():
        folder.write(f"{name}.npz", fitting.describe(split))
    left = [job for job in jobs if not folder.done(job.name)]
    print(f"{len(left)} of {len(jobs)} jobs to do, in {folder.path}", flush=True)
    attempt = partial(_attempt, protocol=protocol, data=data, folder=folder)
    # Not forks: the OpenMP that scikit-learn uses can hang in one.
    with workers.running(lambda: attempt, left, cores, mp_ctx="spawn") as reports:
        for number, report in enumerate(reports, 1):
            print(f"{number}/{len(left)}  {report}", flush=True)


def _attempt(job: Job, protocol: Protocol, data: Path | None, folder: Folder) -> str:
    start = process_time()
    try:
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Maximum number of iter", ConvergenceWarning)
            record = fitting.perform(job, protocol, data)
    except Exception:
        return f"{job.name} failed:\n{traceback.format_exc()}"
    seconds = process_time() - start
    folder.write(f"{job.name}.npz", record | {"cpu_seconds": seconds, "processor": _processor()})
    return f"{job.name}  {seconds:.1f} s"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text("utf-8"))
    return named[1] if named else platform.processor() or platform.machine()
