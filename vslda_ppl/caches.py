"""Giving PyTensor and matplotlib somewhere to write when the home folder is read-only."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def replace_read_only_home() -> None:
    """Point their caches at a temporary folder. This must come before they are imported.

    PyTensor cannot even be imported without one. A place that the user has chosen is respected.
    """
    home, flags = Path(os.path.expanduser("~")), os.environ.get("PYTENSOR_FLAGS", "")
    usual = home / ".pytensor"
    chosen = "compiledir" in flags or "PYTENSORRC" in os.environ or os.path.exists(f"{usual}rc")
    if chosen or os.access(usual if os.path.exists(usual) else home, os.W_OK):
        return
    folder = tempfile.mkdtemp(prefix="vslda-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={folder},{flags}"
    os.environ.setdefault("MPLCONFIGDIR", folder)
