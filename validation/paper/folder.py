"""The work folder: the protocol that it belongs to, and one file for each finished job."""

from dataclasses import asdict
from typing import Any

from validation.paper.protocol import MODELS, Protocol
from vslda_ppl.store import Store

Record = dict[str, Any]


class Folder(Store):
    """Records by name. A record maps names to numbers, strings and arrays."""

    manifest = "protocol.json"
    patterns = ("*",)

    def claim_for(self, protocol: Protocol, digests: dict[str, str]) -> None:
        """Make the folder this protocol's and these corpora's, or check that it already is."""
        try:
            self.claim(asdict(protocol) | {"models": MODELS, "corpora": digests})
        except FileExistsError as refusal:
            raise SystemExit(str(refusal)) from None
        (self.path / ".gitignore").write_text("*\n", encoding="utf-8")

    def protocol(self) -> Protocol:
        """The protocol that claimed the folder."""
        if not (settings := self.settings()):
            raise SystemExit(f"{self.path} holds no study. Run the step 'fit' first.")
        return Protocol.from_json(settings)

    def record(self, name: str) -> Record:
        """The record, with single values as Python's own."""
        return {key: x if x.ndim else x.item() for key, x in self.read(f"{name}.npz").items()}

    def done(self, name: str) -> bool:
        """Whether this record has been written."""
        return self.has(f"{name}.npz")
