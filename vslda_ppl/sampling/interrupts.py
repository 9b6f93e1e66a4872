"""Making Ctrl-C stop a run."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Interrupted(BaseException):
    """Not a KeyboardInterrupt, so that PyMC does not catch it."""


@contextmanager
def interrupts_raised() -> Iterator[None]:
    """Carry Ctrl-C past `pm.sample`, which would start the next chain or return a partial trace."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    owner = threading.get_native_id()

    def interrupt(*_: Any) -> None:
        # Forked workers inherit this handler, and do stop quietly on a KeyboardInterrupt.
        raise _Interrupted if threading.get_native_id() == owner else KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except _Interrupted:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
