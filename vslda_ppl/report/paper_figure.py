"""The paper's Figure 1: the simulated topics, above those that each model recovered."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.optimize import linear_sum_assignment

from vslda_ppl.fitted import Fit
from vslda_ppl.synthetic import PaperCorpus

_WIDTH, _HEIGHT, _GAP = 5, 7, 1  # A topic's picture, in words.
_ROW = _HEIGHT + 2
_DARKEST = 0.2


def match_truth(truth: PaperCorpus, fit: Fit) -> list[int]:
    """Return the fit's topic for each true one, by the Hungarian algorithm, and then the rest."""
    if not fit.corpus.vocabulary.equals(truth.corpus.vocabulary) or fit.n_topics < 10:
        raise ValueError("Give fits of the paper's corpus, with ten topics or more.")
    similarity = np.sqrt(truth.topics.to_numpy()) @ np.sqrt(fit.topics.to_numpy()).T
    matched = fit.topics.index[linear_sum_assignment(similarity, maximize=True)[1]]
    return [*matched, *fit.topics.index.difference(matched)]


def plot_paper_figure(truth: PaperCorpus, fits: Mapping[str, Fit]) -> Figure:
    """Draw the true topics, and under each the topic that every fit matched to it.

    Parameters
    ----------
    truth : PaperCorpus
        From `paper_corpus`.
    fits : mapping
        Fits of ``truth.corpus``, by the name of their row.
    """
    rows = {name: fit.topics.loc[match_truth(truth, fit)] for name, fit in fits.items()}
    rows = {"True topics": truth.topics, **rows}
    width, height = (_WIDTH + _GAP) * max(map(len, rows.values())), _ROW * len(rows)
    left, bottom = 12, 3
    figure = Figure(((left + width) / 7, (height + bottom + 1) / 7))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-left, width), ylim=(height + bottom, -1))
    axes.set_axis_off()
    for row, (name, topics) in enumerate(rows.items()):
        axes.text(-1, _ROW * row + _HEIGHT / 2, name, ha="right", va="center", size=12)
        _draw_row(axes, topics, _ROW * row, numbered=row > 0)
    caption = (
        "A cell is a word, and black is a probability of 0.2. "
        "The ten words below each orange line are background: no true topic uses them."
    )
    axes.text(0, height + 1, caption, va="center", size=9.5, color="#444444")
    return figure


def _draw_row(axes: Axes, topics: pd.DataFrame, top: int, numbered: bool) -> None:
    step = _WIDTH + _GAP
    pictures = topics.to_numpy().reshape(-1, _HEIGHT, _WIDTH)
    strip = np.hstack(list(np.pad(pictures, [(0, 0), (0, 0), (0, _GAP)])))
    x, y = np.arange(strip.shape[1] + 1), top + np.arange(_HEIGHT + 1)
    axes.pcolormesh(x, y, strip, cmap="Greys", vmin=0, vmax=_DARKEST)
    lefts = step * np.arange(len(topics))
    axes.hlines([top + _WIDTH] * len(lefts), lefts, lefts + _WIDTH, color="#d55e00", linewidth=1)
    for left, topic in zip(lefts.tolist(), topics.index, strict=True):
        axes.add_artist(Rectangle((left, top), _WIDTH, _HEIGHT, fill=False, linewidth=0.6))
        if numbered:
            axes.text(left + _WIDTH / 2, top + _HEIGHT + 0.2, topic, ha="center", va="top", size=7)
