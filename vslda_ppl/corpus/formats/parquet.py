"""Parquet files."""

import pyarrow
from pyarrow.parquet import ParquetFile

from vslda_ppl.corpus.archives import open_bytes
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.records import exact_column
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source


def read_parquet(source: Source) -> Corpus:
    """Read a table, whose columns keep their types."""
    with open_bytes(source.path) as stream:
        try:
            table = ParquetFile(stream).read(use_threads=False)
            frame = table.to_pandas(use_threads=False)
        except (pyarrow.ArrowException, KeyError, OSError) as error:
            mend = f"Copy it again, or give its real format with {FORMAT_OPTION}."
            raise ValueError(f"This is not a readable Parquet file ({error}). {mend}") from None
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pyarrow.types.is_integer(column.type) and frame.dtypes.get(name, int) == "float64":
            frame[name] = exact_column(column.to_pylist()).to_numpy()
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.index.dtype.kind in "iu":
        frame.index = range(1, len(frame) + 1)
    return Corpus.from_frame(frame, source.text_column, source.id_column, **source.splitting)
