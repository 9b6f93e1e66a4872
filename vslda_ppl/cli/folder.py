"""The folder of a fit, kept in a state that ``vslda resume`` can finish after a kill at any moment.

The order of writing is: the checkpoint, ``fit.nc``, the files derived from it, and last the
checkpoint's removal. So while a checkpoint exists it is the newest thing in the folder, and
otherwise every derived file that exists belongs to ``fit.nc``.
"""

import hashlib
import json
import os
import shlex
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

import vslda_ppl as vs
from vslda_ppl.cli.destinations import check_files, check_writable, unused
from vslda_ppl.cli.layout import read_layout

if TYPE_CHECKING:
    from vslda_ppl.fitted import Fit

FIT, REPORT = "fit.nc", "report.html"
TABLES = (
    *("topics.csv", "topic_summary.csv", "words.csv", "documents.csv", "background_words.txt"),
    *("prevalence.csv", "whole_texts.csv"),
)

_PARTIAL = ".partial-" + "[0-9a-f]" * 12 + ".*"
_RUN = ("run.json", "corpus.nc")  # A checkpoint needs both, so removal begins with them.
_CHECKPOINT = (*_RUN, "earlier.nc", "chain-*.npz", _PARTIAL)
_WRITTEN = ".vslda-written.json"  # The hash of each derived file as it was written.
_LOCK_SECONDS = 1.0  # Time for a command that was just killed to go.


class Folder:
    """The ``--out`` of ``vslda fit``. It touches no file but those it names."""

    def __init__(self, path: Path) -> None:
        self.path, self.fit, self.checkpoint = path, path / FIT, path / "checkpoint"
        self.derived = [path / name for name in (*TABLES, REPORT)]
        quoted = f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))
        self.resume_command = f"vslda resume {quoted}"

    @property
    def unfinished(self) -> bool:
        """Whether there is a checkpoint to continue from."""
        return all((self.checkpoint / name).exists() for name in _RUN)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands out. The system frees the lock if this one is killed."""
        check_writable(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".vslda.lock").acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            raise ValueError(
                f"Another vslda command is working in {self.path}. Wait for it, or stop it."
            ) from None
        with held:
            yield

    def check_free(self, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
        """Refuse a new run that would destroy something unasked, or anything that is not ours."""
        check_files([self.fit, *self.derived], overwrite=True, inputs=inputs)
        if any(self.path.resolve().is_relative_to(source.resolve()) for source in inputs):
            raise ValueError(
                f"{self.path} is in the input, so results would later be read as documents. "
                "Choose another --out."
            )
        if strangers := self._strangers():
            raise FileExistsError(
                f"{strangers[0]} is not part of a vslda result, and has a name that one needs. "
                "Move it, or choose another --out."
            )
        if self.unfinished and not overwrite:
            raise FileExistsError(
                f"{self.path} holds an unfinished fit. Finish it with: {self.resume_command}. "
                "To start again instead, pass --overwrite."
            )
        check_files([self.fit], overwrite)

    def publish(self, fit: Fit) -> None:
        """Replace the folder's result by `fit`, and remove the checkpoint.

        A derived file that may have been edited is kept under another name.
        """
        fit.save(self.fit, overwrite=True)
        written, stale = self._written(), [file for file in self.derived if file.exists()]
        modes = {file.name: file.stat().st_mode for file in stale}
        for file in stale:
            if written.get(file.name) == _hash(file):
                file.unlink()
            else:
                kept = file.rename(unused(file.with_stem(f"{file.stem}-old")))
                print(f"{file} may have been edited, so it is kept as {kept.name}.")
        self.complete(fit, modes)
        self.discard_checkpoint()

    def complete(self, fit: Fit, modes: Mapping[str, int] = {}) -> None:
        """Write the derived files that are missing, with these permissions or those of the fit."""
        from vslda_ppl.export import writers
        from vslda_ppl.results.atomic import replacing

        title, columns = read_layout(self.path, fit)

        def report(path: Path) -> None:
            vs.write_report(fit, path, title=title, **columns)

        for name, write in (writers(fit, **columns) | {REPORT: report}).items():
            if not (file := self.path / name).exists():
                usual = os.umask(0o177 & ~modes.get(name, self.fit.stat().st_mode))
                try:
                    write(file)
                    with replacing(self.path / _WRITTEN) as temporary:
                        temporary.write_text(json.dumps(self._written() | {name: _hash(file)}))
                finally:
                    os.umask(usual)

    def discard_checkpoint(self) -> None:
        """Remove the checkpoint, and what killed commands left half written."""
        for file in [*self._checkpoint_files(), *self.path.glob(_PARTIAL)]:
            file.unlink()
        with suppress(OSError):
            self.checkpoint.rmdir()

    def _written(self) -> dict[str, str]:
        try:
            return json.loads((self.path / _WRITTEN).read_bytes())
        except FileNotFoundError, ValueError:
            return {}

    def _checkpoint_files(self) -> list[Path]:
        return [file for pattern in _CHECKPOINT for file in self.checkpoint.glob(pattern)]

    def _strangers(self) -> list[Path]:
        found = [] if self.fit.exists() else [file for file in self.derived if file.exists()]
        others = set(self.checkpoint.glob("[!.]*")).difference(self._checkpoint_files())
        if self.checkpoint.is_file() or (others and not self.unfinished):
            found.append(self.checkpoint)
        return found


def fit_file(path: Path) -> Path:
    """Return the file that the argument FIT stands for."""
    folder = Folder(path)
    if folder.unfinished:
        state = f"{path} holds an unfinished run. If it has stopped: {folder.resume_command}"
        if not folder.fit.exists():
            raise FileNotFoundError(state)
        warnings.warn(f"Using the earlier fit, as {state}", stacklevel=1)
    file = folder.fit if path.is_dir() else path
    if not file.exists():
        raise FileNotFoundError(f"There is no fit at {file}. Make one with vslda fit.")
    return file


def _hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
