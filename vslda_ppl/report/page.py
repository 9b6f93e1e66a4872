"""The report: one HTML file that needs no network."""

import json
import os
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from vslda_ppl import plots
from vslda_ppl.export import check_absent, word_table
from vslda_ppl.fitted import Fit
from vslda_ppl.report import charts, topic_map
from vslda_ppl.report.topics import describe_topics
from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.breakdowns import Columns, breakdowns
from vslda_ppl.results.display import counted
from vslda_ppl.results.matching import SAME_TOPIC
from vslda_ppl.results.prevalence import Prevalence
from vslda_ppl.results.storage import versions

MOST_WORDS = 250_000
"""The report's vocabulary holds this many of the commonest words."""

MOST_CHARTED = 60
"""This many of the largest topics are charted by group, over time and by chain."""

_LISTED_WORDS, _STANDING_OUT = 40, 3


def write_report(
    fit: Fit,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    by: Columns | None = None,
    leave_out: Columns = (),
    overwrite: bool = False,
) -> None:
    """Write the topics, their shares by group and over time, and the checks as one HTML file.

    The file holds the vocabulary, the ids and openings of each topic's typical documents, and the
    names and levels of the metadata columns that it shows.

    Parameters
    ----------
    fit : Fit
    path : str or path
    title : str, optional
        By default, the numbers of topics and documents.
    by : list of column names, optional
        Show the topics by these metadata columns, with all their levels. By default, by those
        that hold dates, years or a few short values, without the levels of one or two texts.
    leave_out : list of column names
        Columns not to show.
    overwrite : bool
        Replace `path` if it exists, instead of raising FileExistsError.
    """
    check_absent(Path(path), overwrite)
    words = word_table(fit)
    page = _template().render(
        title=title,
        fit=fit,
        corpus=fit.corpus,
        n_texts=len(np.unique(fit.corpus.rows)),
        source=dict(note.partition(": ")[::2] for note in fit.corpus.notes).get("source"),
        verdict=fit.diagnose(),
        topics=describe_topics(fit),
        charted=sorted(fit.shares[fit.shares > 0].nlargest(MOST_CHARTED).index),
        circles=topic_map.topic_map(fit),
        map_size=(topic_map.WIDTH, topic_map.HEIGHT),
        breakdowns=breakdowns(fit, by, leave_out),
        background=words[~words["informative"]],
        informative=words[words["informative"]],
        vocabulary=_vocabulary(fit, words.head(MOST_WORDS)),
        traces=plots.traces(fit),
        same_topic=SAME_TOPIC,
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
    environment.globals |= {"charts": charts, "standing_out": _standing_out, "zip": zip}
    return environment.get_template("report.html")


def _standing_out(found: Prevalence, level: int) -> list[int]:
    """Return the topics whose interval in a level lies farthest above those in the other levels."""
    others = np.arange(len(found.levels)) != level
    if not others.any():
        return []
    usual = np.average(found.upper[others], axis=0, weights=found.levels["documents"][others])
    margin = found.lower[level] - usual
    return [k + 1 for k in np.argsort(-margin)[:_STANDING_OUT].tolist() if margin[k] > 0]


def _vocabulary(fit: Fit, words: pd.DataFrame) -> dict[str, Any]:
    """Return what the page's script searches. Pruned words may be private, and are only counted."""
    return {
        "word": words["word"].tolist(),
        "count": words["count"].tolist(),
        # Rounded down, so that a word is informative from 500 exactly as in the tables.
        "permille": (1000 * words["p_informative"] + 1e-9).astype(int).tolist(),
        "topic": words["main_topic"].fillna(0).tolist(),
        "status": words["status"].cat.codes.tolist(),
        "statuses": words["status"].cat.categories.tolist(),
        "names": fit.names.tolist(),
        "pruned": len(fit.corpus.pruned),
        "split": not fit.corpus.tokenizer.pretokenized,
    }


def _settings(fit: Fit) -> dict[str, dict[str, str]]:
    """Return what would repeat the run, under short headings."""
    model = fit.settings["model"] or {"model": "built in Python"}
    groups = {
        "Model": {
            name: "learned" if x is None else x for name, x in model.items() if name != "defaulted"
        },
        "Sampler": fit.settings["sampler"],
        "Software": json.loads(versions(fit.idata)),
    }
    return {
        heading: {name: _setting(x) for name, x in group.items() if x not in (None, [], {})}
        for heading, group in groups.items()
        if group
    }


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_setting(x)}" for name, x in value.items())
    if not isinstance(value, list):
        return str(value)
    if len(value) > _LISTED_WORDS or isinstance(value[0], list):
        return f"{len(value):,} entries"
    return ", ".join(map(str, value))
