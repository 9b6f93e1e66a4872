"""When the process of a chain dies, or the one that started it."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def end_with_parent() -> None:
    """Make this worker exit when the process that started it does.

    A forked worker holds both ends of its pipe, so it would wait for ever for a dead parent.
    """

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def deaths_explained() -> Iterator[None]:
    """Name the cause of the broken pipe that `pm.sample` meets when a worker is killed."""
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise ChildProcessError(
            "The process of a chain was killed, perhaps for lack of memory."
        ) from error
