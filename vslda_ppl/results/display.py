"""How a fit shows itself in a terminal and in a notebook."""

from html import escape

import pandas as pd

from vslda_ppl.results.tables import Tables

_TOPICS_AS_TEXT, _TOPICS_AS_HTML = 10, 50
_POINTERS = "See .topics, .documents, .inclusion, .summary() and .diagnose()."


def as_text(fit: Tables) -> str:
    """Describe the fit and its first topics."""
    shown = fit.summary().head(_TOPICS_AS_TEXT)
    width = max(4, *shown["name"].str.len())
    rows = [
        f"{row.Index:>5}  {row.name:<{width}}  {row.share:>6.1%}  "
        f"{'yes' if row.reliable else 'no':<8}  {row.words}"
        for row in shown.itertuples()
    ]
    header = f"topic  {'name':<{width}}   share  reliable  words"
    return "\n".join([*_overview(fit), header, *rows, _footer(fit, _TOPICS_AS_TEXT)])


def as_html(fit: Tables) -> str:
    """Describe the fit and its first topics, with the corpus's words escaped."""
    formats = dict.fromkeys(["share", "lower", "upper"], "{:.1%}".format)
    formats["stability"] = "{:.2f}".format
    with pd.option_context("display.max_colwidth", None):
        table = fit.summary().head(_TOPICS_AS_HTML).to_html(formatters=formats, border=0)
    overview = "<br>".join(map(escape, _overview(fit)))
    footer = escape(_footer(fit, _TOPICS_AS_HTML))
    return verbatim_html(f"<p>{overview}</p>{table}<p>{footer}</p>")


def verbatim_html(content: str) -> str:
    """Wrap markup so that a notebook does not typeset the words between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def counted(number: int, noun: str) -> str:
    """Write "1 chain" or "1,200 draws"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _overview(fit: Tables) -> list[str]:
    corpus = fit.corpus
    return [
        f"vsLDA fit: {counted(fit.n_topics, 'topic')}, {counted(corpus.n_documents, 'document')}, "
        f"{counted(corpus.n_tokens, 'token')}; "
        f"{counted(fit.n_chains, 'chain')} of {counted(fit.n_draws, 'draw')}",
        f"Informative: {fit.informative.sum():,} of {counted(corpus.n_words, 'word')}, "
        f"{corpus.word_counts[fit.informative.to_numpy()].sum() / max(corpus.n_tokens, 1):.0%} "
        "of the tokens",
    ]


def _footer(fit: Tables, shown: int) -> str:
    hidden = fit.n_topics - shown
    return f"... and {hidden:,} more. {_POINTERS}" if hidden > 0 else _POINTERS
