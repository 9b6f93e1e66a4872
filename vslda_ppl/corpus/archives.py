"""Gzip and zip files, which are refused unread if they would expand past the limits."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from vslda_ppl.corpus import limits

SAMPLE = 1 << 18
"""Compressed bytes from which the size of the whole is estimated."""
REPETITIVE = 100
"""Text shrinks about threefold. Only what shrinks this much is uniform enough to estimate."""


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its name ends in ``.gz``."""
    gzipped = path.suffix.lower() == ".gz"
    opener: Any = gzip.open if gzipped else open
    try:
        if gzipped and (size := path.stat().st_size) > SAMPLE / 8:
            with path.open("rb") as raw:
                start = raw.read(SAMPLE)
            sample = _measure(gzip.GzipFile(fileobj=BytesIO(start)))
            if sample[0] > REPETITIVE * len(start):
                _check_expanded(sample * size / len(start), n_files=1)
        with opener(path, "rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"{path.name} is cut short, damaged or not gzipped ({error}). "
            "Copy it again, or remove .gz from its name if it is not compressed."
        ) from None


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """Extract a zip for a while, and yield the folder that it was made from."""
    with TemporaryDirectory() as temporary:
        try:
            with open_bytes(path) as stream, ZipFile(stream) as archive:
                check_zip(archive)
                archive.extractall(temporary)
                n_files = len([each for each in archive.infolist() if not each.is_dir()])
        except (BadZipFile, RuntimeError) as error:
            raise ValueError(
                f"This is not a readable zip ({error}). Extract it, and give the folder."
            ) from None
        folder = Path(temporary)
        if sum(len(names) for _, _, names in folder.walk()) < n_files:
            raise ValueError("Some files in the zip have the same name. Give each its own.")
        top = [each for each in folder.iterdir() if not is_hidden(each.name)]
        yield top[0] if len(top) == 1 and top[0].is_dir() else folder


def is_hidden(name: str) -> bool:
    """Tell whether a file or a folder is the operating system's, or hidden by a leading dot."""
    return name.startswith((".", "__MACOSX"))


def check_zip(archive: ZipFile) -> None:
    """Refuse a zip that would expand past the limits, judging by its largest file."""
    files = archive.infolist()
    size = sum(each.file_size for each in files)
    if size > REPETITIVE * max(SAMPLE, sum(each.compress_size for each in files)):
        with archive.open(max(files, key=lambda each: each.file_size)) as stream:
            sample = _measure(stream)
        _check_expanded(sample * size / max(sample[0], 1), n_files=len(files))


def _measure(stream: Any) -> np.ndarray:
    """Count the bytes, the runs of letters and the lines at the start of a stream."""
    counts = np.zeros(3)
    with suppress(EOFError):  # the stream is a sample
        while counts[0] < 1024 * SAMPLE and (block := stream.read1(SAMPLE)):
            data = np.frombuffer(block, np.uint8)
            letters = data >= ord("A")
            lines = max(np.count_nonzero(data == ord(end)) for end in "\n\r")
            counts += np.array([len(block), np.count_nonzero(letters[1:] > letters[:-1]), lines])
    return counts


def _check_expanded(counts: np.ndarray, n_files: int) -> None:
    n_bytes, n_tokens, n_lines = counts
    try:
        limits.check_size(n_tokens, 0, n_lines)
        limits.check_memory(n_tokens, n_lines, extra=8 * n_bytes / (n_lines + n_files))
    except ValueError as error:
        raise ValueError(
            f"Judging by its start, it expands to {n_bytes / 1e9:,.1f} GB. {error}"
        ) from None
