"""Doing tasks in this process, in other processes, or on a cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import cloudpickle
import psutil
from joblib.externals import loky
from joblib.externals.loky.backend.process import LokyProcess

from vslda_ppl.cluster import Cluster, Prepare, on_cluster
from vslda_ppl.interrupts import interruptible

type Listener = Callable[[Any], None]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_prepared: Any = None  # in a worker process, what it was started for


@contextmanager
def running(
    prepare: Prepare,
    tasks: Iterable[Any],
    cores: int = 1,
    cluster: Cluster | None = None,
    mp_ctx: Any = None,
    listen: Listener | None = None,
) -> Iterator[Iterator[Any]]:
    """Yield an iterator over the tasks' results, in the order in which they finish.

    Parameters
    ----------
    prepare
        Returns the function that does one task. Each worker calls it once.
    tasks
        If this is a deque, more may be appended to it while results arrive.
    cores, cluster, mp_ctx
        As in `sample`.
    listen
        Called here with whatever a task passes to its keyword ``tell``, except from a cluster.
    """
    waiting = tasks if isinstance(tasks, deque) else deque(tasks)
    # Python lets a daemon, such as a worker of `multiprocessing.Pool`, start no processes.
    if cluster is None and (cores == 1 or multiprocessing.current_process().daemon):
        yield map(_telling(prepare, listen), _taken(waiting))
        return
    with ExitStack() as stack:
        if cluster is None:
            submit, news = stack.enter_context(_in_processes(prepare, cores, mp_ctx, bool(listen)))
        else:
            submit, news = stack.enter_context(on_cluster(cluster, prepare)), None
        futures = set(map(submit, _taken(waiting)))  # Forks now, before the caller starts threads.

        def results() -> Iterator[Any]:
            while futures:
                with interruptible():
                    done = wait(futures, 0.1, FIRST_COMPLETED).done
                while listen and news and not news.empty():
                    listen(news.get())
                futures.difference_update(done)
                while done:
                    yield done.pop().result()
                    futures.update(map(submit, _taken(waiting)))

        yield results()


def _taken(waiting: deque[Any]) -> Iterator[Any]:
    while waiting:
        yield waiting.popleft()


def _telling(prepare: Prepare, tell: Listener | None) -> Callable[[Any], Any]:
    return partial(prepare(), tell=tell) if tell else prepare()


@contextmanager
def _in_processes(
    prepare: Prepare, cores: int, mp_ctx: Any, telling: bool
) -> Iterator[tuple[Callable[[Any], Future[Any]], Any]]:
    """Yield a function that submits a task, and the queue of what the tasks tell.

    A fork starts at once, with PyMC imported and the kernels loaded, but could inherit a lock that
    another thread holds. Otherwise loky starts new interpreters, which do not run the main script
    again as Python's own would.
    """
    usual = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    mp_ctx = mp_ctx or multiprocessing.get_start_method(allow_none=True) or usual
    context = mp_ctx if hasattr(mp_ctx, "get_start_method") else multiprocessing.get_context(mp_ctx)
    nested = _prepared or isinstance(multiprocessing.current_process(), LokyProcess)
    if context.get_start_method() != "fork" or nested:  # loky's workers may not fork.
        context = loky.backend.get_context("loky")
        prepare = partial(_unpickled, cloudpickle.dumps(prepare))  # loky cannot pickle a model.
    news = context.SimpleQueue()
    job = os.getpid(), prepare, news if telling else None
    executor = loky.ProcessPoolExecutor(
        cores, context=context, initializer=_become_worker, initargs=job, env=_ONE_THREAD
    )
    try:
        yield partial(executor.submit, _work), news
    except loky.process_executor.TerminatedWorkerError as error:
        raise ChildProcessError(
            "A worker process was killed, perhaps for lack of memory. Try fewer cores (--cores)."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


def _unpickled(prepare: bytes) -> Callable[..., Any]:
    return cloudpickle.loads(prepare)()


def _become_worker(owner: int, prepare: Prepare, news: Any) -> None:
    """Leave Ctrl-C to the owner, and end when it does: a worker would wait for it for ever."""
    global _prepared
    _prepared = cache(partial(_telling, prepare, news and news.put))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # loky collects garbage, which would copy all that a fork shares with its parent.

    def watch() -> None:
        while owner in (parent.pid for parent in psutil.Process().parents()):
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(task: Any) -> Any:
    return _prepared()(task)
