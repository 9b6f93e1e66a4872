"""Running replicates here, in other processes, or on an executor."""

import threading
import traceback
import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, as_completed

import cloudpickle
import joblib

from vslda_ppl.calibration.replicate import Outcome, Replicator

_worker = threading.local()  # an executor's threads must not share a model


def run_replicates(
    prepare: Callable[[], Replicator], numbers: Sequence[int], cores: int, executor: Executor | None
) -> Generator[tuple[int, Outcome]]:
    """Yield each replicate's number and outcome as it finishes. A worker calls `prepare` once."""
    job = uuid.uuid4().hex, cloudpickle.dumps(prepare)
    if executor is None:
        parallel = joblib.Parallel(cores, return_as="generator_unordered", batch_size=1)
        yield from parallel(joblib.delayed(_run)(*job, number) for number in numbers)
        return
    futures = [executor.submit(_run, *job, number) for number in numbers]
    try:
        yield from (future.result() for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()


def _run(job: str, prepare: bytes, number: int) -> tuple[int, Outcome]:
    if getattr(_worker, "job", None) != job:
        _worker.replicator, _worker.job = cloudpickle.loads(prepare)(), job
    try:
        return number, _worker.replicator(number)
    except Exception:
        return number, {"error": traceback.format_exc()}
