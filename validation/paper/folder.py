"""The work folder: the protocol that it belongs to, and one file for each finished job."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from validation.paper.protocol import MODELS, Protocol
from vslda_ppl.results.atomic import replacing

Record = dict[str, Any]
MANIFEST = "protocol.json"


@dataclass(frozen=True)
class Folder:
    """Records by name. A record maps names to numbers, strings and arrays."""

    path: Path

    def claim(self, protocol: Protocol, digests: dict[str, str]) -> None:
        """Make the folder this protocol's and these corpora's, or check that it already is."""
        asked = json.loads(json.dumps(asdict(protocol) | {"models": MODELS, "corpora": digests}))
        if (self.path / MANIFEST).exists():
            saved = self._manifest()
            if other := [name for name in saved | asked if saved.get(name) != asked.get(name)]:
                raise SystemExit(
                    f"{self.path} holds a study that differs in: {', '.join(other)}. "
                    "Repeat its settings to continue it, or choose another --work folder."
                )
        elif self.path.exists() and any(self.path.iterdir()):
            raise SystemExit(f"{self.path} holds other files. Choose another --work folder.")
        else:
            with replacing(self.path / MANIFEST) as temporary:
                temporary.write_text(json.dumps(asked), encoding="utf-8")
            (self.path / ".gitignore").write_text("*\n", encoding="utf-8")

    def protocol(self) -> Protocol:
        """The protocol that claimed the folder."""
        if not (self.path / MANIFEST).exists():
            raise SystemExit(f"{self.path} holds no study. Run the step 'fit' first.")
        return Protocol.from_json(self._manifest())

    def has(self, name: str) -> bool:
        """Whether this record has been written."""
        return self._file(name).exists()

    def read(self, name: str) -> Record:
        """The record, with single values as Python's own."""
        with np.load(self._file(name)) as saved:
            return {key: array if array.ndim else array.item() for key, array in saved.items()}

    def write(self, name: str, record: Record) -> None:
        """Write a record whole, or not at all."""
        with replacing(self._file(name)) as temporary:
            np.savez_compressed(temporary, **record)

    def _file(self, name: str) -> Path:
        return self.path / f"{name}.npz"

    def _manifest(self) -> dict[str, Any]:
        return json.loads((self.path / MANIFEST).read_text(encoding="utf-8"))
