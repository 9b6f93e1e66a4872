"""Read a corpus from a file."""

import gzip
import json
from os import PathLike

import pandas as pd

from vslda_ppl.corpus.container import Corpus


def read_corpus(
    path: str | PathLike[str],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    encoding: str = "utf-8",
    min_count: int = 1,
) -> Corpus:
    """Read a JSON Lines file."""
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rt", encoding=encoding) as lines:
        frame = pd.DataFrame([json.loads(line) for line in lines if line.strip()])
    return Corpus.from_frame(frame, text_column, id_column, min_count=min_count)
