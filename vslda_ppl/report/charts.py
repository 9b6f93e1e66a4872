"""The report's charts, as paths in a square of side 100 that the page stretches to fit.

The browser sets the labels beside the square, so they keep their size on any screen.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from vslda_ppl.fitted import Fit
from vslda_ppl.results.prevalence import Prevalence

_MOST_DRAWS = 250


@dataclass(frozen=True)
class Chart:
    """Paths with their CSS classes, and the labels that are spread evenly along each axis."""

    paths: list[tuple[str, str]]
    x_ticks: list[str]
    y_ticks: list[str]


def trace(draws: np.ndarray) -> Chart:
    """Draw a line for each chain of (chain, draw) values."""
    n_draws = draws.shape[1]
    kept = np.unique(np.linspace(0, n_draws - 1, _MOST_DRAWS).round().astype(int))
    ticks = _ticks(draws.min(), draws.max())
    x, y = _place(kept, kept), _place(draws[:, kept], ticks)
    paths = [(f"line chain-{c % 6}", _line(x, row)) for c, row in enumerate(y)]
    return Chart(paths, ["draw 1", f"{n_draws:,}"], [f"{tick:,.10g}" for tick in ticks])


def curve(found: Prevalence, topic: int) -> Chart:
    """Draw a topic's share over the bins of a number or a date, in its interval."""
    share, lower, upper = found.of(topic)
    along = found.levels.index.to_numpy().astype(float)
    ticks = _ticks(0, upper.max())
    x, y = _place(along, along), _place(share, ticks)
    band = _line(np.r_[x, x[::-1]], _place(np.r_[lower, upper[::-1]], ticks))
    paths = [("band", band), ("line", _line(x, y)), ("dots", _dots(x, y))]
    middle = np.abs(x - 50).argmin()
    named = found.levels["label"].iloc[[0, middle, -1] if abs(x[middle] - 50) < 5 else [0, -1]]
    starts = [label.removeprefix("week of ").partition(" to ")[0] for label in named]
    return Chart(paths, starts, [f"{100 * tick:g}%" for tick in ticks])


def inclusion(fit: Fit) -> Chart:
    """Draw each word's chance of being informative against its count."""
    words = fit.diagnose().words
    decades = np.arange(max(np.ceil(np.log10(words["count"].max())), 1) + 1)
    x = _place(np.log10(words["count"].clip(1)), decades)
    y = 100 * fit.inclusion.to_numpy()
    stuck = (words["status"] == "stuck apart").to_numpy()
    paths = [("dots faint", _dots(x[~stuck], y[~stuck])), ("dots stuck", _dots(x[stuck], y[stuck]))]
    counts = [f"{10**n:,.0f}" for n in decades]
    return Chart([*paths, ("dashed", "M0 50H100")], counts, ["0%", "50%", "100%"])


def _ticks(low: float, high: float) -> np.ndarray:
    return np.asarray(MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low, high))


def _place(values: ArrayLike, ends: np.ndarray) -> np.ndarray:
    return (np.asarray(values) - ends[0]) / (ends[-1] - ends[0] or 1) * 100


def _line(x: np.ndarray, y: np.ndarray) -> str:
    return "M" + " ".join(f"{a:.1f} {100 - b:.1f}" for a, b in zip(x, y, strict=True)) + "h0"


def _dots(x: np.ndarray, y: np.ndarray) -> str:
    points = np.sort(pd.unique(np.round(2 * (x + 1j * (100 - y))) / 2))
    return "".join(f"M{point.real:g} {point.imag:g}h0" for point in points)
