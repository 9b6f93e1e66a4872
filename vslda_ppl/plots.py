"""Plots of a fit. Each returns a matplotlib Figure, and none touches pyplot's state."""

import io
import math
import textwrap
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vslda_ppl.diagnostics.statistics import monitored
from vslda_ppl.fitted import Fit
from vslda_ppl.results.intervals import INTERVAL
from vslda_ppl.results.matching import SAME_TOPIC
from vslda_ppl.results.prevalence import prevalence

_BLUE, _ORANGE, _RED, _GREY, _BLACK = "#0072b2", "#e69f00", "#d55e00", "#999999", "#222222"
_STATUS_STYLES = {
    "constant": (_BLUE, "o"),
    "mixing": (_ORANGE, "o"),
    "stuck apart": (_RED, "x"),
    "never tried": (_BLACK, "+"),
    "forced": (_GREY, "s"),
}
_MOST_TRACES, _DEFAULT_TOPICS, _MOST_TOPICS, _MOST_LABELLED_TOPICS = 12, 12, 100, 60
_LONGEST_WORD, _TITLE_LETTERS = 18, 34


class Trace(NamedTuple):
    """The (chain, draw) values of a variable, or of its entry with the highest R-hat."""

    variable: str
    entry: str
    draws: np.ndarray


class _NotebookFigure(Figure):
    """A figure that shows itself in a notebook, which otherwise needs pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot_traces(fit: Fit) -> Figure:
    """Draw each chain's log joint, informative words and tokens, and other variables.

    A variable with many entries is shown by the one with the highest R-hat. Converged chains
    overlap and are level. For any other entry, use ``arviz.plot_trace(fit.idata, ...)``.
    """
    shown = traces(fit)
    figure, panels = _grid(len(shown), columns=2, size=(4.5, 1.8))
    for axes, (name, entry, draws) in zip(panels, shown, strict=True):
        title = f"{name}[{entry}], highest R-hat" if entry else name.replace("_", " ")
        marker = "." if fit.n_draws == 1 else ""
        lines = axes.plot(draws.T, linewidth=0.7, alpha=0.8, marker=marker)
        axes.set_title(title, fontsize="medium", loc="left", parse_math=False)
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    for axes in panels[-2:]:
        axes.set_xlabel("draw")
    names = [f"chain {chain}" for chain in fit.found.index]
    legend = figure.legend(lines, names, loc="outside upper center", ncols=6, frameon=False)
    for line in legend.get_lines():
        line.set_linewidth(2)
    return figure


def plot_inclusion(fit: Fit, n_labels: int = 12) -> Figure:
    """Draw each word's inclusion probability against its count, marked by how it was sampled.

    The `n_labels` most frequent words of each class are listed beside the plot.
    """
    words = fit.diagnose().words.assign(inclusion=fit.inclusion, informative=fit.informative)
    figure, (axes,) = _grid(1, columns=1, size=(8, 4.8))
    for status, rows in words.groupby("status", observed=True):
        colour, marker = _STATUS_STYLES[status]
        x, y = rows[["count", "inclusion"]].drop_duplicates().to_numpy().T
        label = f"{status} ({len(rows):,})"
        axes.scatter(x, y, s=14, c=colour, marker=marker, alpha=0.6, label=label, rasterized=True)
    for informative, height, side in ((True, 1.0, "top"), (False, 0.0, "bottom")):
        common = words["count"][words["informative"] == informative].nlargest(n_labels).index
        if len(common):
            heading = "Commonest informative:" if informative else "Commonest background:"
            text = "\n".join([heading, *map(_shorten, common)])
            axes.text(
                1.02, height, text, va=side, size=8, parse_math=False, transform=axes.transAxes
            )
    axes.axhline(0.5, color=_GREY, linewidth=0.8, linestyle="--")
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="occurrences in the corpus", ylabel="P(informative)", ylim=(-0.04, 1.04))
    axes.set_xlim(0.8 * words["count"].min() - 0.1, 1.5 * words["count"].max() + 1)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure


def plot_stability(fit: Fit) -> Figure:
    """Draw, for each topic, how like the reference chain's version each other chain's is.

    A hollow point is a chain that did not find the topic: its version is left of the line, or one
    of the two merges topics that the other chain keeps apart.
    """
    labelled = fit.n_topics <= _MOST_LABELLED_TOPICS
    height = 1.4 + 0.2 * min(fit.n_topics, _MOST_LABELLED_TOPICS)
    figure, (axes,) = _grid(1, columns=1, size=(8, height))
    topics = fit.stability.index
    for position, (chain, similarity) in enumerate(fit.similarity.iterrows()):
        if chain != fit.reference_chain:
            colour, marker = f"C{position}", "osD^v"[position % 5]
            faces = [colour if found else "none" for found in fit.found.loc[chain]]
            axes.scatter(similarity, topics, 22, faces, marker=marker, edgecolors=colour)
            axes.plot([], [], marker, color=colour, markersize=5, label=f"chain {chain}")
    if labelled:
        labels = [f"{name}  {topic}" for topic, name in fit.names.items()]
        axes.set_yticks(topics, labels, fontsize="small", parse_math=False)
        axes.grid(axis="y", linewidth=0.4, alpha=0.5)
    else:
        axes.set_ylabel("topic")
    axes.axvline(SAME_TOPIC, color=_GREY, linewidth=0.8, linestyle="--")
    axes.set(xlim=(-0.02, 1.02), ylim=(fit.n_topics + 0.7, 0.3), axisbelow=True)
    axes.set_xlabel(f"similarity to chain {fit.reference_chain} (hollow: not the same topic)")
    if fit.n_chains > 1:
        figure.legend(loc="outside upper center", ncols=6, frameon=False)
    else:
        axes.set_title("One chain: there is no other to compare with", fontsize="medium")
    return figure


def plot_top_words(fit: Fit, topics: Sequence[int] | None = None, n: int = 10) -> Figure:
    """Draw the `n` most probable words of some topics, with 90% intervals.

    Parameters
    ----------
    topics : sequence of int, optional
        Topic numbers, from 1; at most 100. The default is the first twelve. Topics that only
        some chains found are grey.
    """
    chosen = _chosen(fit, topics)
    table = fit.top_words(n)
    rows = int(table["rank"].to_numpy().max(initial=1))
    figure, panels = _grid(len(chosen), columns=4, size=(2.7, 1.1 + 0.18 * rows))
    for axes, topic in zip(panels, chosen, strict=True):
        top, chains = table[table["topic"] == topic], fit.found[topic].sum()
        colour = _BLUE if chains == fit.n_chains else _GREY
        axes.barh(top["rank"], top["probability"], color=colour, alpha=0.6)
        axes.hlines(top["rank"], top["lower"], top["upper"], color=_BLACK, linewidth=1)
        axes.set_yticks(top["rank"], list(map(_shorten, top["word"])), parse_math=False)
        axes.set_ylim(rows + 0.6, 0.4)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        note = "" if chains == fit.n_chains else f", {chains} of {fit.n_chains} chains"
        _set_title(axes, fit, topic, f"\n{fit.shares[topic]:.1%}{note}")
    figure.supxlabel(f"probability, with {INTERVAL:.0%} interval", fontsize="medium")
    return figure


def plot_prevalence(
    fit: Fit, column: Hashable, topics: Sequence[int] | None = None, bins: int | None = None
) -> Figure:
    """Draw ``fit.prevalence(column, bins)``: bars for groups, and a curve for numbers or dates.

    `topics` is as in `plot_top_words`.
    """
    found, chosen = prevalence(fit, column, bins), _chosen(fit, topics)
    grouped, labels = found.kind == "group", list(map(_shorten, found.levels["label"]))
    if grouped and len(labels) > _MOST_TOPICS:
        raise ValueError(f"{column!r} has {len(labels):,} values; a plot has room for 100.")
    figure, panels = _grid(len(chosen), 3, size=(3.4, 0.9 + 0.2 * len(labels) if grouped else 2))
    for axes, topic in zip(panels, chosen, strict=True):
        share, lower, upper = found.of(topic)
        colour = _BLUE if fit.found[topic].all() else _GREY
        if grouped:
            rows = -np.arange(len(labels))
            axes.barh(rows, share, color=colour, alpha=0.6)
            axes.hlines(rows, lower, upper, color=_BLACK, linewidth=1)
            axes.set_yticks(rows, labels, parse_math=False)
        else:
            axes.fill_between(found.levels.index, lower, upper, color=colour, alpha=0.2, lw=0)
            axes.plot(found.levels.index, share, ".-", color=colour)
            axes.set_ylim(bottom=0)
            axes.tick_params(axis="x", labelrotation=30)
        (axes.xaxis if grouped else axes.yaxis).set_major_formatter(PercentFormatter(1))
        _set_title(axes, fit, topic)
    caption = f"share by {found.column}, with {INTERVAL:.0%} interval"
    figure.supxlabel(caption, fontsize="medium", parse_math=False)
    return figure


def traces(fit: Fit) -> list[Trace]:
    """Return what `plot_traces` draws."""
    stats = fit.idata["sample_stats"].dataset
    names = ("log_joint", "informative_words", "informative_tokens")
    found = [Trace(name, "", stats[name].values) for name in names]
    table = fit.diagnose().statistics
    for name, variable in monitored(fit.idata).items():
        rows = table[table["variable"] == name]
        if name in names or rows.empty or name.startswith("scaled_"):  # These repeat others.
            continue
        worst = rows.loc[rows["r_hat"].idxmax()]
        draws = variable.transpose("chain", "draw", ...).values
        draws = draws.reshape(*draws.shape[:2], -1)[:, :, worst["position"]]
        found.append(Trace(name, worst["entry"], draws))
    return found[:_MOST_TRACES]


def _chosen(fit: Fit, topics: Sequence[int] | None) -> list[int]:
    numbers = range(1, fit.n_topics + 1)
    chosen = list(numbers[:_DEFAULT_TOPICS] if topics is None else topics)
    if not 0 < len(chosen) <= _MOST_TOPICS or not set(chosen) <= set(numbers):
        raise ValueError(f"topics must be 1 to {_MOST_TOPICS} numbers from 1 to {fit.n_topics}.")
    return chosen


def _set_title(axes: Axes, fit: Fit, topic: int, note: str = "") -> None:
    name = textwrap.fill(f"{topic}  {fit.names[topic]}", _TITLE_LETTERS, max_lines=2)
    axes.set_title(name + note, fontsize="small", parse_math=False)


def _grid(n: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Make a figure of `n` panels, each of `size` inches."""
    columns = min(columns, n)
    rows = math.ceil(n / columns)
    figure = _NotebookFigure((size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    panels = [figure.add_subplot(rows, columns, i + 1) for i in range(n)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize="small")
    return figure, panels


def _shorten(word: str) -> str:
    return word if len(word) <= _LONGEST_WORD else word[: _LONGEST_WORD - 1] + "…"
