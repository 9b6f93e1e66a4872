"""Run one command, and turn whatever stops it into a line and an exit status."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from vslda_ppl.cli.parser import build_parser
from vslda_ppl.interrupts import interruptible

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run ``vslda`` with these arguments, by default the process's, and return its exit status."""
    if argv is None:
        _prepare_process()
    arguments = build_parser().parse_args(argv)
    try:
        with interruptible(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments.run(arguments)
    except KeyboardInterrupt as stop:
        _complain("interrupted.", stop)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        return PIPE_CLOSED
    except MemoryError as error:
        _complain("error: Out of memory. Use fewer --cores, or prune with --min-count.", error)
        return FAILED
    except (ValueError, OSError) as error:
        _complain(f"error: {_reason(error)}", error)
        return FAILED
    return 0


def _prepare_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    # The objects that PyMC and numba make on import last. Scanning them again and again, and once
    # more at exit, would add seconds to every command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _complain(message: str, cause: BaseException | None = None) -> None:
    line = " ".join([*message.splitlines(), *getattr(cause, "__notes__", ())])
    print(f"vslda: {line}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _complain(f"warning: {message}")
