"""Checks on where a command will write, made before it does any work."""

import itertools
import os
import secrets
from collections.abc import Iterable
from pathlib import Path


def unused(name: str | Path) -> Path:
    """Return the first of ``name``, ``name-2``, ``name-3``... that does not exist."""
    first = Path(name)
    others = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([first], others) if not os.path.lexists(path))


def check_files(targets: Iterable[Path], overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse files that cannot be written, or that exist and may not be replaced."""
    inputs = [source for source in inputs if source.exists()]
    for target in targets:
        check_writable(target.parent)
        if target.is_dir():
            raise ValueError(f"{target} is a folder, where a file must go. Choose another --out.")
        if not target.exists():
            continue
        if not target.is_file():
            raise ValueError(f"{target} is a pipe or a device. Give --out the name of a file.")
        if any(map(target.samefile, inputs)):
            raise ValueError(f"{target} is an input, and would be replaced. Choose another --out.")
        if not overwrite:
            raise FileExistsError(f"{target} exists. Choose another --out, or pass --overwrite.")


def check_writable(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made. Nothing is left behind."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is not a folder. Choose another --out.")
    # Not tempfile, which on Windows answers a refusal by trying billions of other names.
    trial = nearest / f".partial-{secrets.token_hex(6)}.trial"
    try:
        trial.touch()
        trial.unlink(missing_ok=True)
    except OSError as error:
        raise PermissionError(
            f"Cannot write in {nearest}: {error.strerror}. Choose another folder."
        ) from error
