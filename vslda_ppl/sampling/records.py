"""The chains' records: flat arrays by name, kept in memory or in a folder, and never pickled."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from vslda_ppl.results.atomic import replacing

Record = dict[str, np.ndarray]


class Records:
    """The latest record of each chain: in a folder that processes share, or else in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._held: dict[int, Record] = {}

    def write(self, chain: int, record: Record) -> None:
        """Replace a chain's record in one step."""
        if self.folder is None:
            self._held[chain] = record
            return
        with replacing(self.folder / f"chain-{chain}.npz") as temporary:
            np.savez(temporary, allow_pickle=False, **record)

    def read(self, chain: int) -> Record:
        """A chain's record, which is empty if it has written none."""
        if self.folder is None:
            return self._held.get(chain, {})
        path = self.folder / f"chain-{chain}.npz"
        try:
            return _load(path) if path.exists() else {}
        except (BadZipFile, EOFError, ValueError) as error:
            raise ValueError(f"{path} is damaged. Delete it to run that chain again.") from error

    def take(self, chain: int) -> Record:
        """Read a chain's record for the last time, so that its memory can be freed."""
        return self._held.pop(chain, None) or self.read(chain)


def section(record: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The entries named ``prefix.*``, without the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): x for name, x in record.items() if name.startswith(start)}


def iterations(record: Record) -> int:
    """The draws that the chain had made, tuning draws included."""
    return int(record.get("iterations", 0))


def pack(record: Record) -> bytes:
    """A record as the bytes of an npz file."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **record)
    return file.getvalue()


def unpack(packed: bytes) -> Record:
    """The inverse of `pack`."""
    return _load(io.BytesIO(packed))


def _load(file: Path | io.BytesIO) -> Record:
    with np.load(file) as arrays:
        return dict(arrays)
