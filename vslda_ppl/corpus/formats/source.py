"""A file to be read, with the user's options, as bytes or as lines of text."""

import codecs
import gzip
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any

ENCODING_OPTION = "encoding= (--encoding)"
FORMAT_OPTION = "format= (--format)"


@dataclass(frozen=True)
class Source:
    """The arguments of `read_corpus`, and notes on what the reader decided."""

    path: Path
    encoding: str = "utf-8"
    text_column: str | None = None
    id_column: str | None = None
    header: bool = True
    sheet: str | None = None
    vocabulary: Path | None = None
    splitting: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file, decompressing it if its name ends in ``.gz``."""
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            with opener(self.path, "rb") as stream:
                yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(
                f"{self.path.name} is cut short, damaged or not gzipped ({error}). "
                "Copy it again, or remove .gz from its name if it is not compressed."
            ) from None

    def lines(self) -> Iterator[str]:
        """Yield the lines, each ending in a line feed if it ends at all, without a BOM."""
        self._check_not_utf8()
        try:
            with self.open() as stream, TextIOWrapper(stream, self.encoding) as text:
                lines = (line.removeprefix("\ufeff") for line in text)
                head = list(islice(lines, 20))
                self._check_printable("".join(line[:200] for line in head))
                yield from head
                yield from lines
        except UnicodeError as error:
            raise self._wrong_encoding(_described(error)) from None

    def head(self, n_lines: int) -> list[str]:
        """Return the first lines that are not blank."""
        return list(islice(filter(str.strip, self.lines()), n_lines))

    def _check_printable(self, text: str) -> None:
        # UTF-16 without a byte-order mark often decodes as UTF-8, with every other byte a control.
        controls = sum(unicodedata.category(c) == "Cc" and not c.isspace() for c in text)
        if controls > max(1, len(text) / 5):
            raise self._wrong_encoding("it is full of control characters, as UTF-16 would be")

    def _check_not_utf8(self) -> None:
        # One-byte encodings decode anything, but their text is almost never valid UTF-8.
        if codecs.lookup(self.encoding).name.startswith("utf-8"):
            return
        try:
            with self.open() as stream:
                plain = [line.isascii() for line in codecs.iterdecode(stream, "utf-8")]
        except UnicodeDecodeError:
            return
        if not all(plain):
            raise ValueError(
                f"{self.path.name} is UTF-8 text, which {self.encoding} would garble. "
                f"Leave out {ENCODING_OPTION}."
            )

    def _wrong_encoding(self, reason: str) -> ValueError:
        return ValueError(
            f"{self.path.name} is not {self.encoding} text: {reason}. Save it as UTF-8, or give "
            f"its encoding with {ENCODING_OPTION}: often cp1252 for Western European files from "
            "Windows, and utf-16 for Excel's 'Unicode Text'."
        )


def _described(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"{error.reason} in {error.object[max(error.start - 15, 0) : error.end + 15]!r}"
