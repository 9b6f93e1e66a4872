"""The ECDF plot."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from vslda_ppl.plots import _BLUE, _GREY, _RED, _grid


def plot_ecdfs(expected: np.ndarray, curves: Mapping[str, np.ndarray], band: np.ndarray) -> Figure:
    """One panel for each ECDF, less the `expected` one. `band` holds its lower and upper bounds."""
    figure, panels = _grid(len(curves), columns=4, size=(2.7, 1.7))
    for axes, (name, curve) in zip(panels, curves.items(), strict=True):
        inside = ((band[0] <= curve) & (curve <= band[1])).all()
        axes.fill_between(expected, *(band - expected), color=_GREY, alpha=0.25, linewidth=0)
        axes.axhline(0, color=_GREY, linewidth=0.5)
        axes.plot(expected, curve - expected, color=_BLUE if inside else _RED, linewidth=1.2)
        axes.set_title(name if inside else f"{name} (fails)", fontsize=9, parse_math=False)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.tick_params(labelsize=8)
    figure.supxlabel("Rank of the truth, as a fraction", fontsize=10)
    figure.supylabel("ECDF minus uniform", fontsize=10)
    return figure
