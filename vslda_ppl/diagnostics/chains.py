"""Whether chains still climb, and where they differ: in log joint, and on single documents."""

import numpy as np
import pandas as pd

from vslda_ppl.results import Tables

_APART = 3.0  # standard deviations of the log joint within a chain
DISPUTED = 0.5
"""Chains disagree on a document if they differ by more than this on its share of a topic."""


def is_drifting(log_joint: np.ndarray) -> bool:
    """Whether the (chain, draw) log joint rises, in most chains, by more than it fluctuates."""
    early, late = np.array_split(log_joint, 2, axis=1)
    rising = late.mean(axis=1) - early.mean(axis=1) > 1.5 * late.std(axis=1)
    return bool(rising.mean() > 0.5)


def levels_differ(log_joint: np.ndarray) -> bool:
    """Whether two chains keep to levels of the log joint that hardly overlap."""
    return bool(np.ptp(log_joint.mean(axis=1)) > _APART * _noise(log_joint))


def odd_chain(found: pd.DataFrame, log_joint: np.ndarray) -> int | None:
    """Name the one chain that stands apart from the rest, if there are three or more.

    It lacks over twice as many topics as any other chain; failing that, its log joint is far
    from the others', compared with their spread.
    """
    if len(found) < 3:
        return None
    lacking = (~found).sum(axis=1).sort_values()
    if lacking.iloc[-1] > 2 * lacking.iloc[-2]:
        return int(lacking.index[-1])
    level = log_joint.mean(axis=1)
    farthest = np.abs(level - np.median(level)).argmax()
    others = np.delete(level, farthest)
    gap = np.abs(others - level[farthest]).min()
    if gap > _APART * max(np.ptp(others), _noise(log_joint)):
        return int(found.index[farthest])
    return None


def disputed_documents(fit: Tables) -> pd.DataFrame:
    """List the documents that chains put in different topics, by falling tokens at stake.

    ``topic`` is the reliable topic on which they differ most, and ``lowest`` and ``highest`` are
    the extremes of the chains' estimates of the document's share of it.
    """
    theta = fit.idata["estimates"].variables["theta"].values
    lowest, highest = theta.min(axis=0), theta.max(axis=0)
    gaps = (highest - lowest) * fit.reliable.to_numpy()
    rows = np.flatnonzero((gaps.max(axis=1) > DISPUTED) & (fit.corpus.lengths > 0))
    topic = gaps[rows].argmax(axis=1)
    columns = {
        "topic": topic + 1,
        "lowest": lowest[rows, topic],
        "highest": highest[rows, topic],
        "tokens": gaps[rows, topic] * fit.informative_tokens[rows],
    }
    table = pd.DataFrame(columns, fit.corpus.ids[rows].rename("id"))
    return table.sort_values("tokens", ascending=False, kind="stable")


def _noise(log_joint: np.ndarray) -> float:
    """Return the spread within a chain, and no less than rounding could explain."""
    return max(np.sqrt(log_joint.var(axis=1).mean()), 1e-9 * np.abs(log_joint).max())
