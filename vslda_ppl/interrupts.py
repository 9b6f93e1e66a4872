"""Making Ctrl-C end in a KeyboardInterrupt, wherever it arrives.

Python drops one that is raised in a callback or a finaliser, and numba turns it into a SystemError.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Handler:
    presses, patient = 0, False

    def __call__(self, *_: Any) -> None:
        self.presses += 1
        if self.presses > self.patient:
            raise KeyboardInterrupt


@contextmanager
def interruptible(patient: bool = False) -> Iterator[None]:
    """End in a KeyboardInterrupt if Ctrl-C was pressed in this block, or in one around it.

    A `patient` block runs to its end first, unless Ctrl-C is pressed twice.
    """
    before = signal.getsignal(signal.SIGINT)
    handler: Any = _Handler() if before is signal.default_int_handler else before
    if not isinstance(handler, _Handler) or threading.current_thread() != threading.main_thread():
        yield
        return
    handler.patient = patient
    if handler is not before:
        signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        handler.patient = False
        if handler is not before:
            signal.signal(signal.SIGINT, before)
        if handler.presses and not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt from None
