"""How a corpus describes itself in a terminal and in a notebook."""

from collections.abc import Iterator
from html import escape

import numpy as np
import pandas as pd

from vslda_ppl.corpus import ragged
from vslda_ppl.corpus.columns import listing
from vslda_ppl.corpus.contents import Contents

PREVIEW_ROWS = 5


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_text(corpus: Contents) -> str:
    """Return the sizes of a corpus, then a line for each further thing worth knowing."""
    lines = [
        f"Corpus: {_counted(corpus.n_documents, 'document')}, "
        f"{_counted(corpus.n_tokens, 'token')}, {_counted(corpus.n_words, 'word')}"
    ]
    if corpus.n_tokens:
        commonest = np.argsort(-corpus.word_counts, kind="stable")[:8]
        lines.append(f"commonest words: {listing(list(corpus.vocabulary[commonest]))}")
    if corpus.empty.any():
        ids = corpus.ids[corpus.empty]
        lines.append(f"{_counted(len(ids), 'empty document')}, kept: {listing(list(ids))}")
    lines += _repeats(corpus)
    if corpus.passage_words:
        n_texts = _counted(corpus.n_texts, "text")
        lines.append(f"passages of about {corpus.passage_words:,} words, from {n_texts}")
    if corpus.tokenizer.phrases:
        counts = pd.Series(corpus.word_counts, corpus.vocabulary)
        found = counts[counts.index.isin(list(map("_".join, corpus.tokenizer.phrases)))]
        lines.append(f"{_counted(len(found), 'phrase')}: {listing(list(found.nlargest(6).index))}")
    if len(corpus.pruned):
        lines.append(
            f"pruned: {_counted(len(corpus.pruned), 'word')}, "
            f"{_counted(corpus.pruned.sum(), 'token')}"
        )
    if len(corpus.metadata.columns):
        lines.append(f"metadata: {listing(list(corpus.metadata.columns))}")
    return "\n  ".join([*lines, *corpus.notes])


def _repeats(corpus: Contents) -> Iterator[str]:
    ids = corpus.ids[corpus.ids.duplicated()].unique()
    if len(ids):
        yield f"warning: {_counted(len(ids), 'duplicate id')}: {listing(list(ids))}"
    originals = corpus.originals
    if not corpus.count_once:
        originals = ragged.first_copies(ragged.Ragged(corpus.words, corpus.offsets))
    if n_copies := len(originals) - len(np.unique(originals)):
        copies = np.bincount(originals)
        yield (
            f"{_counted(n_copies, 'duplicate text')} ({corpus.ids[copies.argmax()]!r:.50} occurs "
            f"{copies.max():,} times); "
            + ("each" if corpus.count_once else "with count_once=True (--count-once), each")
            + " text counts once"
        )


def as_html(corpus: Contents) -> str:
    """Return `as_text` and a table of the first documents."""
    rows = [_row("th", "id", "tokens", "start")]
    for d in range(min(PREVIEW_ROWS, corpus.n_documents)):
        start = corpus.excerpts[d] or " ".join(corpus.tokens(d)[:20])
        rows.append(_row("td", corpus.ids[d], f"{corpus.lengths[d]:,}", start[:100]))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><pre>{escape(as_text(corpus))}</pre>'
        f"<table>{''.join(rows)}</table></div>"
    )


def _row(tag: str, *cells: str) -> str:
    texts = (escape(cell).encode("utf-8", "backslashreplace").decode() for cell in cells)
    return f"<tr>{''.join(f'<{tag} style=text-align:left>{text}</{tag}>' for text in texts)}</tr>"
