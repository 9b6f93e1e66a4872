"""Write a file so that a reader finds the old content or the new, never a part of either."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and move what was written there to `path` in one step.

    The temporary file is hidden, lies in the same folder and has the same suffix. If the block
    raises, it is removed and `path` stays as it was. A file that is replaced keeps its permissions.
    Missing folders are created.

    Examples
    --------
    >>> with replacing("words.txt") as temporary:
    ...     temporary.write_text("the")
    3
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        if target.is_file():
            temporary.touch(0o600)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
