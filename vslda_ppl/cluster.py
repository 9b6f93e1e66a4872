"""Sending calls to a Dask cluster. Nothing else imports Dask, which is an optional extra."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import cloudpickle

type Cluster = Any
"""A `distributed.Client`, a cluster object such as `LocalCluster`, or a scheduler's address."""

type Prepare = Callable[[], Callable[..., Any]]
"""Returns the function that does one task. Each worker calls it once."""

_PINNED = ("vslda-ppl", "pymc", "pytensor")  # whose objects travel to the workers
_PREPARING = threading.Lock()  # PyTensor compiles under flags that all threads share


class _Job:
    """A function that each thread builds for itself, once, so that no two share a model."""

    def __init__(self, versions: str, prepare: bytes) -> None:
        self.versions, self.prepare, self._local = versions, prepare, threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.versions, self.prepare)

    def __call__(self, task: Any) -> Any:
        if not hasattr(self._local, "function"):
            if self.versions != _versions():
                raise ValueError(
                    f"A worker has {_versions()}, and this machine has {self.versions}. "
                    "Install the same versions on both."
                )
            with _PREPARING:
                self._local.function = cloudpickle.loads(self.prepare)()
        return self._local.function(task)


def check_cluster(cluster: Cluster) -> None:
    """Refuse what cannot name a cluster, or any cluster if Dask is not installed."""
    if find_spec("distributed") is None:
        raise ModuleNotFoundError("A cluster needs Dask: pip install 'vslda-ppl[dask]'")
    named = isinstance(cluster, str) and cluster.strip()
    if not (named or hasattr(cluster, "scheduler_info")):
        raise ValueError(
            f"cluster must be a Dask client or a scheduler's address, not {cluster!r:.60}"
        )


@contextmanager
def on_cluster(cluster: Cluster, prepare: Prepare) -> Iterator[Callable[[Any], Future[Any]]]:
    """Yield a function that submits a task. Dask repeats one whose worker dies.

    A client that was given stays open.
    """
    check_cluster(cluster)
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    try:
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            client = cluster
            if not isinstance(cluster, Client):
                client = Client(cluster, set_as_default=False)
                stack.callback(client.close)
            # A task and not scattered data, so that the scheduler can send it again after a death.
            job = client.submit(_Job, _versions(), cloudpickle.dumps(prepare), pure=False)
            stack.callback(job.release)
            executor = client.get_executor(pure=False)
            stack.callback(executor.shutdown, wait=False)
            if not client.nthreads():
                warnings.warn("The cluster has no workers yet. Waiting for one.", stacklevel=1)
            yield partial(executor.submit, _Job.__call__, job)
    except KilledWorker as error:
        raise ChildProcessError(
            "Several of the cluster's workers died on the same task, perhaps for lack of "
            "memory. Give each more memory or fewer threads."
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise ConnectionError(
            "The cluster's scheduler was lost, or it cancelled the work."
        ) from error


def _versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in _PINNED)
