"""The page's figures. Each says how many runs it rests on."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter

import vslda_ppl as vs
from validation.paper import protocol as plan
from validation.paper import published
from validation.paper.protocol import CORPORA, LABELS, SELECTING
from validation.paper.results import Results

STYLES = {  # colour and marker, from Okabe and Ito's palette
    "symLDA": ("#56b4e9", "v"),
    "asymLDA": ("#0072b2", "^"),
    "printed": ("#d55e00", "s"),
    "flat": ("#e69f00", "D"),
    "default": ("#009e73", "o"),
    "lsi": ("#cc79a7", "P"),
    "tfidf": ("#000000", ""),
    "unigram": ("#000000", ""),
    "mixture": ("#e69f00", "D"),
    "plsi": ("#cc79a7", "P"),
    "fold-in": ("#cc79a7", "x"),
    "variational": ("#d55e00", "s"),
}
CLASSES = {"Informative (I)": "#d55e00", "Background (NI)": "#0072b2"}


def simulation(results: Results) -> Figure:
    """Figure 1, from each model's first run."""
    truth = vs.paper_corpus(0, n_documents=1)  # the true topics are the same for any seed
    models = {LABELS[model]: (model, 10) for model in SELECTING}
    models |= {f"LDA{k}": ("asymLDA", k) for k in (10, 11)}
    fits: dict[str, Any] = {}
    for name, (model, k) in models.items():
        if row := results.row("examples", model=model, k=k, run=1):
            topics = pd.DataFrame(row["topics"], range(1, k + 1), truth.corpus.vocabulary)
            fits[name] = SimpleNamespace(corpus=truth.corpus, n_topics=k, topics=topics)
    return vs.plot_paper_figure(truth, fits)


def background(results: Results) -> Figure:
    """Figure 2."""
    figure, counts = Figure((10, 3.8), layout="constrained"), []
    panels = figure.subplots(1, len(CORPORA))
    for axes, corpus in zip(panels, CORPORA, strict=True):
        size = results.row("corpora", corpus=corpus)["words"]
        counts += _against_k(axes, results, "background", corpus, SELECTING)
        theirs = published.BACKGROUND_SHARE[corpus] * size
        axes.axhline(theirs, color="#555555", linestyle=":", label="The paper's mean share")
        axes.set(title=f"{corpus}, {size:,} words", ylim=(0, size))
    panels[0].set_ylabel("Background words")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"Mean and standard deviation of {_runs(counts)}", size="medium")
    return figure


def words(results: Results) -> Figure:
    """Figure 3, on logarithmic axes in place of the paper's close-up."""
    figure = Figure((10, 8.5), layout="constrained")
    panels = figure.subplots(len(SELECTING), len(CORPORA), sharex="col", sharey="col")
    for row, model in zip(panels, SELECTING, strict=True):
        for axes, corpus in zip(row, CORPORA, strict=True):
            _scatter(axes, results, corpus, model)
    keys = [Line2D([], [], ls="", marker="o", color=colour) for colour in CLASSES.values()]
    figure.legend(keys, CLASSES, loc="outside upper center", ncols=2)
    figure.supxlabel(
        "rdf: the share of documents that hold the word, jittered by under half a document"
    )
    figure.supylabel("ctf-idf: occurrences in a document that holds it")
    return figure


def classification(results: Results) -> Figure:
    """Figure 4."""
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, models = figure.subplots(), ("symLDA", "asymLDA", *SELECTING, "lsi")
    counts = _against_k(axes, results, "accuracy", plan.LABELLED, models)
    for level in results.runs("accuracy", plan.LABELLED, "tfidf", 0):
        axes.axhline(level, linestyle="--", label=LABELS["tfidf"], **_style("tfidf"))
    axes.set_ylabel("Ten-fold accuracy")
    axes.set_title(f"20NG: mean and standard deviation of {_runs(counts)}", size="medium")
    figure.legend(loc="outside right center")
    return figure


def perplexity(results: Results) -> Figure:
    """Held-out perplexity against K on AP."""
    figure, topics = Figure((8.5, 4.2), layout="constrained"), results.protocol.ap_topics
    axes = figure.subplots()
    for model in plan.AP_SCORES:
        scores = [
            results.row("newswire", model=model, k=k).get("per_token", np.nan) for k in topics
        ]
        line = {"unigram": "--", "fold-in": ":"}.get(model, "-")
        axes.plot(topics, np.exp(-np.array(scores)), ls=line, label=LABELS[model], **_style(model))
    axes.set(xlabel="K", xticks=topics, ylabel="Held-out perplexity (lower is better)")
    axes.set_title("AP: 1 run a point", size="medium")
    figure.legend(loc="outside right center")
    return figure


def _style(model: str) -> dict[str, Any]:
    return dict(zip(("color", "marker"), STYLES[model], strict=True))


def _runs(counts: Sequence[int]) -> str:
    least, most = min(counts), max(counts)
    return f"{f'{least} to ' * (least < most)}{most} run{'s' * (most != 1)}"


def _against_k(
    axes: Axes, results: Results, figure: str, corpus: str, models: Sequence[str]
) -> list[int]:
    """Draw a line for each model, and return the runs behind each point."""
    topics, counts = results.protocol.topics, []
    for place, model in enumerate(models):
        x = np.add(topics, 0.8 * (place - (len(models) - 1) / 2))  # so that the bars stand apart
        runs = [pd.Series(results.runs(figure, corpus, model, k)) for k in topics]
        means, deviations = [r.mean() for r in runs], np.nan_to_num([r.std() for r in runs])
        axes.errorbar(x, means, deviations, capsize=3, label=LABELS[model], **_style(model))
        counts += [len(r) for r in runs]
    axes.set(xlabel="K", xticks=topics)
    return counts


def _scatter(axes: Axes, results: Results, corpus: str, model: str) -> None:
    ours, (votes, runs) = results.row("corpora", corpus=corpus), results.votes(corpus, model)
    freq, df = np.array(ours["freq"]), np.array(ours["df"])
    documents = ours["documents"] - ours["test_documents"]
    if runs:  # in random order and jittered, as many words share a point
        rng = np.random.default_rng(0)
        shown = rng.permutation(np.flatnonzero(df))
        rdf = (df[shown] + rng.uniform(-0.4, 0.4, len(shown))) / documents
        colours = np.where(2 * votes[shown] >= runs, *CLASSES.values())
        axes.scatter(rdf, freq[shown] / df[shown], 6, colours, alpha=0.6, linewidths=0)
    axes.set(xlim=(0.5 / documents, 1.3), ylim=(0.9, 1.3 * np.max(freq / df.clip(1))))
    axes.set(xscale="log", yscale="log")
    axes.set_title(f"{corpus}, {LABELS[model]}: {_runs([runs])}", size="medium")
    wide = axes.get_ylim()[1] > 30
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    if not wide:
        axes.set_yticks([tick for tick in (1, 2, 3, 5, 10, 20) if tick < axes.get_ylim()[1]])


FIGURES = {
    "simulation": simulation,
    "background": background,
    "words": words,
    "classification": classification,
    "perplexity": perplexity,
}
