"""The processes that run the chains."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def supervised() -> Iterator[None]:
    """Name the option that may help when a chain's process on this machine is killed."""
    try:
        yield
    except ChildProcessError as error:
        if isinstance(error.__cause__, EOFError | ConnectionError):
            error.add_note("Try fewer --cores.")
        raise
