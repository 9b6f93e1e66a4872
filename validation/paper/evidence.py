"""The rules that turn the spread over runs into a verdict.

A case is True if it supports its claim, False if it contradicts it, and None if it is open.
"""

from collections.abc import Sequence
from math import inf

import numpy as np
import pandas as pd
from scipy import stats

Case = bool | None
Interval = tuple[float, float]
LEVEL = 0.95


def interval(a: np.ndarray, b: np.ndarray | None = None) -> Interval:
    """Student's interval for the mean of `a`, or Welch's for that less the mean of `b`."""
    samples = [a] if b is None else [a, -b]
    if min(map(len, samples)) < 2:
        return -inf, inf
    mean = sum(sample.mean() for sample in samples)
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if not variances.any():
        return mean, mean
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(s) - 1 for s in samples])
    return stats.t.interval(LEVEL, freedom, mean, np.sqrt(variances.sum()))


def jackknife(pairs: pd.Series) -> np.ndarray:
    """One pseudo-value a run, from a figure for each two runs: pairs are not independent."""
    first, second = (pairs.index.get_level_values(level) for level in (0, 1))
    runs = first.union(second).unique()
    if len(runs) < 3:
        return pairs.to_numpy(float)
    without = np.array([pairs[(first != run) & (second != run)].mean() for run in runs])
    return len(runs) * pairs.mean() - (len(runs) - 1) * without


def within(found: Interval, low: float = -inf, high: float = inf) -> Case:
    """Whether an interval lies inside the claimed range, or outside it; None if it straddles."""
    if low < found[0] and found[1] < high:
        return True
    return False if found[1] <= low or high <= found[0] else None


def verdict(cases: Sequence[Case]) -> str:
    """Held if every case supports the claim, and did not hold if any contradicts it."""
    counts = [sum(case is kind for case in cases) for kind in (True, False, None)]
    word = "did not hold" if counts[1] else "undecided" if counts[2] or not cases else "held"
    return f"**{word}** ({'/'.join(map(str, counts))})"
