"""The folder of a calibration: its settings, and one file for each finished replicate."""

import json
from pathlib import Path
from typing import Any

from vslda_ppl.results.atomic import replacing

SETTINGS = "calibration.json"


def saved_settings(folder: Path) -> dict[str, Any]:
    """The settings of the calibration in this folder, which are empty if there is none."""
    return _read(folder / SETTINGS) if (folder / SETTINGS).exists() else {}


def claim(folder: Path, settings: dict[str, Any]) -> None:
    """Make the folder this calibration's, or check that it already is."""
    asked = json.loads(json.dumps(settings, default=_describe))
    if saved := saved_settings(folder):
        if other := [name for name in saved | asked if saved.get(name) != asked.get(name)]:
            raise FileExistsError(
                f"{folder} holds a calibration that differs in: {', '.join(other)}. "
                "Repeat its settings to continue it, or choose another folder."
            )
    elif any(folder.glob("replicate-*.json")):
        raise FileExistsError(f"{folder} holds replicates but no {SETTINGS}. Choose another.")
    else:
        _write(folder / SETTINGS, asked)


def read_outcomes(folder: Path, replicates: int) -> dict[int, dict[str, Any]]:
    """Those of the first `replicates` that have finished, by number."""
    paths = {number: folder / f"replicate-{number}.json" for number in range(replicates)}
    return {number: _read(path) for number, path in paths.items() if path.exists()}


def write_outcome(folder: Path, number: int, outcome: dict[str, Any]) -> None:
    """Record a finished replicate."""
    _write(folder / f"replicate-{number}.json", outcome)


def _describe(value: Any) -> Any:
    """A NumPy value as JSON, and a move by its name."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return getattr(value, "__qualname__", type(value).__qualname__)


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(f"{path} is damaged. Delete it, and calibrate again.") from error


def _write(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content), encoding="utf-8")
