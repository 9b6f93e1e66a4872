"""How kernels are compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit

_HERE = Path(__file__).parent
_CALLED = ("*.py", "fast/*.py", "moves/*.py")  # the files that any kernel may call
_COMPILED = re.compile(rb"@kernel|@operation")


@cache
def _digest(folder: Path) -> str:
    paths = sorted({*folder.glob("*.py"), *(path for part in _CALLED for path in _HERE.glob(part))})
    sources = (text for text in map(Path.read_bytes, paths) if _COMPILED.search(text))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = True,
    inner: bool = False,
    **options: Any,
) -> Any:
    """Compile with numba, and cache the machine code on disk.

    numba notices a change to a function's own file, but not to the files of the functions that it
    calls. The cache entry is therefore named after every file with compiled code in the function's
    folder, and in `_CALLED`.

    ``allocates=False`` spares a function that makes no arrays from counting references to those
    it is given, which would otherwise cost more than a token's arithmetic. numba has only a
    private option for that, `_nrt`, which tests/custom_steps/test_jit.py watches.

    An ``inner`` function is called only by kernels, and allocates nothing. It becomes part of their
    machine code, so it needs no cache and no entry from Python, which saves time in compiling.
    """
    if function is None:
        return partial(kernel, allocates=allocates, inner=inner, **options)
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    options |= {"error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    if inner:
        options |= {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
        return njit(**options)(function)
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba has nowhere to write, so each process compiles for itself
        return njit(**options)(function)
