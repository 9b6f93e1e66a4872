"""The folder of a fit, kept in a state that ``vslda resume`` can finish after a kill at any moment.

The order of writing is: the checkpoint, ``fit.nc``, the files derived from it, and last the
checkpoint's removal. So while a checkpoint exists it is the newest thing in the folder, and
otherwise every derived file that exists belongs to ``fit.nc``.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

import vslda_ppl as vs
from vslda_ppl.cli.destinations import check_files, check_writable

if TYPE_CHECKING:
    from vslda_ppl.fitted import Fit

FIT, REPORT = "fit.nc", "report.html"
TABLES = ("topics.csv", "topic_summary.csv", "words.csv", "documents.csv", "background_words.txt")

_PARTIAL = ".partial-" + "[0-9a-f]" * 12 + ".*"
_RUN = ("run.json", "corpus.nc")  # A checkpoint needs both, so removal begins with them.
_CHECKPOINT = (*_RUN, "earlier.nc", "chain-*.npz", _PARTIAL)
_LOCK_SECONDS = 1.0  # Time for a command that was just killed to go.


class Folder:
    """The ``--out`` of ``vslda fit``. It touches no file but those it names."""

    def __init__(self, path: Path) -> None:
        self.path, self.fit, self.checkpoint = path, path / FIT, path / "checkpoint"
        self.derived = [path / name for name in (*TABLES, REPORT)]
        self.resume_command = f"vslda resume {shlex.quote(str(path))}"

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
        """Replace the folder's result by `fit`, and remove the checkpoint."""
        fit.save(self.fit, overwrite=True)
        for stale in self.derived:
            stale.unlink(missing_ok=True)
        self.complete(fit)
        self.discard_checkpoint()

    def complete(self, fit: Fit) -> None:
        """Write the derived files that are missing. Those that exist may have been edited."""
        from vslda_ppl.export import WRITERS

        for name, write in {**WRITERS, REPORT: vs.write_report}.items():
            if not (self.path / name).exists():
                write(fit, self.path / name)

    def discard_checkpoint(self) -> None:
        """Remove the checkpoint, and what killed commands left half written."""
        for file in [*self._checkpoint_files(), *self.path.glob(_PARTIAL)]:
            file.unlink()
        with suppress(OSError):
            self.checkpoint.rmdir()

    def _checkpoint_files(self) -> list[Path]:
        return [file for pattern in _CHECKPOINT for file in self.checkpoint.glob(pattern)]

    def _strangers(self) -> list[Path]:
        found = [] if self.fit.exists() else [file for file in self.derived if file.exists()]
        others = set(self.checkpoint.glob("[!.]*")).difference(self._checkpoint_files())
        if self.checkpoint.is_file() or (others and not self.unfinished):
            found.append(self.checkpoint)
        return found
