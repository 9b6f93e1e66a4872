"""The processes that run the chains."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

_POLL_SECONDS = 0.1


@contextmanager
def supervised() -> Iterator[None]:
    """End the workers if this process is killed, and explain it if one of them is."""
    _bind_children(os.getpid())
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise ChildProcessError(
            "The process of a chain was killed, perhaps for lack of memory. Try fewer --cores."
        ) from error


@cache
def _bind_children(parent: int) -> None:
    # A forked worker holds both ends of its pipe, so it would wait for ever for a dead parent.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(_watch, parent))


def _watch(parent: int) -> None:
    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=exit_when_orphaned, daemon=True).start()
