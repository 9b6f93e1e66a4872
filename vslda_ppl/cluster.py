"""Running calls on a Dask cluster. Nothing else imports Dask, which is an optional extra."""

import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import cloudpickle

type Cluster = Any
"""A `distributed.Client`, a cluster object such as `LocalCluster`, or a scheduler's address."""

_PINNED = ("vslda-ppl", "pymc", "pytensor")  # whose objects travel to the workers
_PREPARING = threading.Lock()  # PyTensor compiles under flags that all threads share


class Job:
    """A function that each thread builds for itself, once, so that no two share a model.

    Parameters
    ----------
    payload
        The result of `pack`.
    """

    def __init__(self, payload: tuple[str, bytes]) -> None:
        self.payload, self._local = payload, threading.local()

    @staticmethod
    def pack(prepare: Callable[[], Callable[..., Any]]) -> tuple[str, bytes]:
        """Freeze a function of no arguments that returns the function to call."""
        return _versions(), cloudpickle.dumps(prepare)

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.payload,)

    def __call__(self, *arguments: Any) -> Any:
        if not hasattr(self._local, "function"):
            versions, prepare = self.payload
            if versions != _versions():
                raise ValueError(
                    f"A worker has {_versions()}, and this machine has {versions}. "
                    "Install the same versions on both."
                )
            with _PREPARING:
                self._local.function = cloudpickle.loads(prepare)()
        return self._local.function(*arguments)


class Pool:
    """Calls of one job on a cluster. Iterating gives their results as they finish.

    More calls may be submitted meanwhile. Dask repeats a call whose worker dies.
    """

    def __init__(self, client: Any, payload: tuple[str, bytes]) -> None:
        from distributed import as_completed

        self._client, self._futures = client, set[Any]()
        self._finished = as_completed(loop=client.loop)
        # A task and not scattered data, so that the scheduler can send it again after a death.
        self._job = self._submit(Job, payload)

    def submit(self, *arguments: Any) -> None:
        """Ask for one call."""
        self._finished.add(self._submit(Job.__call__, self._job, *arguments))

    def __iter__(self) -> Iterator[Any]:
        for future in self._finished:
            self._futures.remove(future)
            yield future.result()

    def cancel(self) -> None:
        """Withdraw the calls that have not begun, and free the workers' memory."""
        for future in self._futures:
            future.release()

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(function, *arguments, pure=False)
        self._futures.add(future)
        return future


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
def pool_on(cluster: Cluster, prepare: Callable[[], Callable[..., Any]]) -> Iterator[Pool]:
    """A pool that calls what `prepare` returns. A client that was given stays open."""
    check_cluster(cluster)
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, Client):
            client = Client(cluster, set_as_default=False)
            stack.callback(client.close)
        try:
            pool = Pool(client, Job.pack(prepare))
            stack.callback(pool.cancel)
            if not client.nthreads():
                warnings.warn("The cluster has no workers yet. Waiting for one.", stacklevel=1)
            yield pool
        except KilledWorker as error:
            raise ChildProcessError(
                "Several of the cluster's workers died on the same task, perhaps for lack of "
                "memory. Give each more memory or fewer threads."
            ) from error
        except (CancelledError, ClosedClientError) as error:
            raise ConnectionError(
                "The cluster's scheduler was lost, or it cancelled the work."
            ) from error


def results_on(
    cluster: Cluster, prepare: Callable[[], Callable[[Any], Any]], items: list[Any]
) -> Generator[Any]:
    """Yield the result for each item, in the order in which they finish."""
    with pool_on(cluster, prepare) as pool:
        for item in items:
            pool.submit(item)
        yield from pool


def _versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in _PINNED)
