"""Parquet files."""

from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source


def read_parquet(source: Source) -> Corpus:
    """Read a table, whose columns keep their types."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with source.open() as stream:
        try:
            frame = ParquetFile(stream).read(use_threads=False).to_pandas(use_threads=False)
        except (pyarrow.ArrowException, KeyError, OSError) as error:
            raise ValueError(
                f"This is not a readable Parquet file ({error}). Copy it again, or give its real "
                f"format with {FORMAT_OPTION}."
            ) from None
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.index.dtype.kind in "iu":
        frame.index = range(1, len(frame) + 1)
    corpus = Corpus.from_frame(frame, source.text_column, source.id_column, **source.splitting)
    source.notes.extend(corpus.notes)
    return corpus
