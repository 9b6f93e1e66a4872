"""The report: one HTML file that needs no network."""

import base64
import io
import json
import os
import re
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from vslda_ppl import plots
from vslda_ppl.export import check_absent, word_table
from vslda_ppl.report import topic_map
from vslda_ppl.report.topics import describe_topics
from vslda_ppl.results import Fit
from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.display import counted
from vslda_ppl.results.storage import versions

MOST_WORDS = 250_000
"""The report's vocabulary holds this many of the commonest words."""

_LISTED_WORDS = 40
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_report(
    fit: Fit, path: str | os.PathLike[str], *, title: str | None = None, overwrite: bool = False
) -> None:
    """Write the verdict, topics, topic map, vocabulary and chain plots as one HTML file.

    The file holds the vocabulary, and the ids and openings of each topic's typical documents.

    Parameters
    ----------
    fit : Fit
    path : str or path
    title : str, optional
        By default, the numbers of topics and documents.
    overwrite : bool
        Replace `path` if it exists, instead of raising FileExistsError.
    """
    check_absent(Path(path), overwrite)
    words = word_table(fit)
    background = words[~words["informative"]]
    page = _template().render(
        title=title,
        fit=fit,
        corpus=fit.corpus,
        source=dict(note.partition(": ")[::2] for note in fit.corpus.notes).get("source"),
        verdict=fit.diagnose(),
        topics=describe_topics(fit),
        circles=topic_map.topic_map(fit),
        map_size=(topic_map.WIDTH, topic_map.HEIGHT),
        n_background=len(background),
        background_share=background["count"].sum() / fit.corpus.n_tokens,
        commonest_background=background["word"].head(_LISTED_WORDS).tolist(),
        commonest_informative=words["word"][words["informative"]].head(_LISTED_WORDS).tolist(),
        vocabulary=_vocabulary(words.head(MOST_WORDS)),
        traces=_image(plots.plot_traces(fit)),
        inclusion=_image(plots.plot_inclusion(fit, n_labels=0)),
        stability=_image(plots.plot_stability(fit)) if fit.n_chains > 1 else None,
        settings=_settings(fit),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vslda_ppl.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"counted": counted, "as": format}
    return environment.get_template("report.html")


def _vocabulary(words: pd.DataFrame) -> dict[str, list[Any]]:
    """Return the columns that the page's script searches."""
    return {
        "word": words["word"].tolist(),
        "count": words["count"].tolist(),
        # Rounded down, so that a word is informative from 500 exactly as in the tables.
        "permille": (1000 * words["p_informative"] + 1e-9).astype(int).tolist(),
        "topic": words["main_topic"].fillna(0).tolist(),
        "status": words["status"].cat.codes.tolist(),
        "statuses": words["status"].cat.categories.tolist(),
    }


def _image(figure: Figure) -> str:
    """Return a figure as an SVG address. The browser sets its text, so it may be in any script."""
    svg = io.StringIO()
    style = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vslda"})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s)Glyph .* missing|Matplotlib currently does not")
        if layout := figure.get_layout_engine():  # savefig would draw the figure once more for it
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    encoded = base64.b64encode(_NOT_XML.sub("\ufffd", svg.getvalue()).encode())
    return f"data:image/svg+xml;base64,{encoded.decode()}"


def _settings(fit: Fit) -> dict[str, dict[str, str]]:
    """Return what would repeat the run, under short headings."""
    model = fit.settings["model"] or {"model": "built in Python"}
    groups = {
        "Model": {name: "learned" if x is None else x for name, x in model.items()},
        "Sampler": fit.settings["sampler"],
        "Software": json.loads(versions(fit.idata)),
    }
    return {
        heading: {name: _setting(x) for name, x in group.items() if x not in (None, [])}
        for heading, group in groups.items()
        if group
    }


def _setting(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    if len(value) > _LISTED_WORDS or isinstance(value[0], list):
        return f"{len(value):,} entries"
    return ", ".join(map(str, value))
