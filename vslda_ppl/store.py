"""A folder of work in progress: the settings that it belongs to, and its files, never pickled."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar
from zipfile import BadZipFile

import numpy as np

from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.storage import read_netcdf, write_netcdf


@dataclass(frozen=True)
class Store:
    """Files that appear whole or not at all.

    A name's suffix gives its content: ``.json``, ``.npz`` for arrays by name, ``.nc`` for a tree.
    """

    path: Path
    manifest: ClassVar[str]  # the file of settings
    patterns: ClassVar[tuple[str, ...]]  # the names of the other files

    def settings(self) -> dict[str, Any]:
        """The settings that claimed the folder, which are empty if none has."""
        return self.read(self.manifest) if self.has(self.manifest) else {}

    def claim(self, settings: dict[str, Any], overwrite: bool = False) -> None:
        """Give the folder to the work that has these settings, unless it belongs to other work."""
        for file in [*self.files(), self.path / self.manifest] if overwrite else ():
            file.unlink(missing_ok=True)
        asked, saved = json.loads(json.dumps(settings, default=for_json)), self.settings()
        if saved and (other := self.differences(saved, asked)):
            raise FileExistsError(
                f"{self.path} holds work that differs in: {', '.join(other)}. Continue it with "
                "the settings that it had, or choose another folder."
            )
        if not saved and self.files():
            raise FileExistsError(f"{self.path} holds other files. Choose another folder.")
        self.write(self.manifest, asked)

    def differences(self, saved: dict[str, Any], asked: dict[str, Any]) -> list[str]:
        """The names of the settings that keep the work asked for from continuing the saved work."""
        return [name for name in saved | asked if saved.get(name) != asked.get(name)]

    def files(self) -> list[Path]:
        """The files that are named like the store's own, but for the manifest."""
        return [file for pattern in self.patterns for file in self.path.glob(pattern)]

    def has(self, name: str) -> bool:
        """Whether this file has been written."""
        return (self.path / name).exists()

    def read(self, name: str) -> Any:
        """The content of a file."""
        path = self.path / name
        try:
            if path.suffix == ".json":
                return json.loads(path.read_bytes())
            if path.suffix == ".nc":
                return read_netcdf(path)
            with path.open("rb") as file:
                return dict(np.load(file))
        except FileNotFoundError, PermissionError:
            raise
        except (BadZipFile, EOFError, OSError, ValueError) as error:
            lost = self.path if name == self.manifest or path.suffix == ".nc" else "it"
            raise ValueError(f"{path} is damaged. Delete {lost} to do that work again.") from error

    def write(self, name: str, content: Any) -> None:
        """Write or replace a file."""
        if name.endswith(".nc"):
            write_netcdf(content, self.path / name)
            return
        with replacing(self.path / name) as temporary:
            if name.endswith(".json"):
                temporary.write_text(json.dumps(content), encoding="utf-8")
            else:
                np.savez(temporary, allow_pickle=False, **content)


def for_json(value: Any) -> Any:
    """A NumPy value as JSON, and a function by its name."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return getattr(value, "__qualname__", type(value).__qualname__)
