"""Running replicates here, in other processes, or on a cluster."""

import traceback
import uuid
from collections.abc import Callable, Generator
from functools import lru_cache, partial

import joblib

from vslda_ppl.calibration.replicate import Outcome, Replicator
from vslda_ppl.cluster import Cluster, Job, results_on


def run_replicates(
    prepare: Callable[[], Replicator], numbers: list[int], cores: int, cluster: Cluster | None
) -> Generator[tuple[int, Outcome]]:
    """Yield each replicate's number and outcome as it finishes. A worker calls `prepare` once."""

    def prepare_guarded() -> Callable[[int], tuple[int, Outcome]]:
        return partial(_guarded, prepare())

    if cluster is not None:
        yield from results_on(cluster, prepare_guarded, numbers)
        return
    job = uuid.uuid4().hex, Job.pack(prepare_guarded)
    parallel = joblib.Parallel(cores, return_as="generator_unordered", batch_size=1)
    yield from parallel(joblib.delayed(_run_here)(*job, number) for number in numbers)


def _guarded(replicator: Replicator, number: int) -> tuple[int, Outcome]:
    try:
        return number, replicator(number)
    except Exception:
        return number, {"error": traceback.format_exc()}


def _run_here(study: str, payload: tuple[str, bytes], number: int) -> tuple[int, Outcome]:
    return _job(study, payload)(number)


@lru_cache(maxsize=1)
def _job(study: str, payload: tuple[str, bytes]) -> Job:
    """This process's job, kept from one replicate of a study to the next."""
    return Job(payload)
