"""A file to be read, with the user's options, as bytes or as lines of text."""

import codecs
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

from vslda_ppl.corpus.archives import open_bytes

ENCODING_OPTION = "encoding= (--encoding)"
FORMAT_OPTION = "format= (--format)"


@dataclass(frozen=True)
class Source:
    """The arguments of `read_corpus`, and notes on what the reader decided."""

    path: Path
    encoding: str
    text_column: list[str] | None
    id_column: str | None
    header: bool
    separator: str | None
    quote: str | None
    skip_rows: Container[int] | None
    sheet: str | None
    vocabulary: Path | None
    splitting: dict[str, Any]
    notes: list[str] = field(default_factory=list)

    @property
    def text_name(self) -> str:
        """The name to look for in a header."""
        return self.text_column[0] if self.text_column else "text"

    def lines(self) -> Iterator[str]:
        """Yield the lines, each ending in a line feed if it ends at all, without a BOM."""
        # One-byte encodings decode anything, but their text is almost never valid UTF-8.
        if not codecs.lookup(self.encoding).name.startswith("utf-8") and kind(self.path) == "UTF-8":
            raise UnicodeError(
                f"{self.path.name} is UTF-8 text, which {self.encoding} would garble. "
                f"Leave out {ENCODING_OPTION}."
            )
        try:
            with open_bytes(self.path) as stream, TextIOWrapper(stream, self.encoding) as text:
                lines = (line.removeprefix("\ufeff") for line in text)
                head = list(islice(lines, 20))
                start = "".join(line[:200] for line in head)
                if len(re.findall(r"[\x00-\x08\x0e-\x1b]", start)) > max(1, len(start) / 5):
                    raise UnicodeError("it is full of control characters, as UTF-16 would be")
                yield from head
                yield from lines
        except UnicodeError as error:
            raise UnicodeError(
                f"{self.path.name} is not {self.encoding} text: {error}. Save it as "
                f"UTF-8, or give its encoding with {ENCODING_OPTION}: often cp1252 for Western "
                "European files from Windows, and utf-16 for Excel's 'Unicode Text'."
            ) from None

    def head(self, n_lines: int) -> list[str]:
        """Return the first lines that are not blank, without the space around them."""
        return list(islice(filter(None, map(str.strip, self.lines())), n_lines))


def kind(path: Path) -> str:
    """Return "ASCII", "UTF-8" or "other", for a file's bytes."""
    try:
        with open_bytes(path) as stream:
            return "ASCII" if all([line.decode().isascii() for line in stream]) else "UTF-8"
    except UnicodeDecodeError:
        return "other"
