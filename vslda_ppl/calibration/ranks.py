"""Ranks, autocorrelation times, and an exact test that ranks are uniform."""

from bisect import bisect_right
from functools import cached_property

import numpy as np
from arviz_stats.base import array_stats
from scipy.stats import binom, poisson

ROUNDING = 1e-11
"""Values this close are tied: a sum over topics changes by rounding when they trade labels."""


def rank(truth: np.ndarray, draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How many of each column's draws lie below its truth, with ties broken at random."""
    tied = np.isclose(draws, truth, rtol=ROUNDING, atol=0)
    return ((draws < truth) & ~tied).sum(axis=0) + rng.integers(tied.sum(axis=0) + 1)


def autocorrelation_times(draws: np.ndarray) -> np.ndarray:
    """Draws for each effective draw (bulk ESS), by column. A constant column has none, and is 0."""
    moves = ~np.isclose(draws, draws[0], rtol=ROUNDING, atol=0).all(axis=0)
    times = np.zeros(draws.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        times[moves] = [len(draws) / array_stats.ess(x[None]) for x in draws.T[moves]]
    return np.nan_to_num(times)  # NaN: only the middle draw differs, and splitting drops it


class Uniformity:
    """The simultaneous ECDF test, for `replicates` ranks that run from 0 to `draws`.

    Under uniformity the ECDF at each rank is binomial. The statistic is the smallest tail
    probability over all ranks, and its distribution is computed exactly.
    """

    def __init__(self, replicates: int, draws: int) -> None:
        self.replicates, self.draws = replicates, draws
        self.expected = np.arange(1, draws + 1) / (draws + 1)

    def counts(self, ranks: np.ndarray) -> np.ndarray:
        """How many ranks are at most 0, at most 1, and so on to `draws - 1`."""
        return np.bincount(ranks, minlength=self.draws + 1).cumsum()[:-1]

    def p_value(self, ranks: np.ndarray) -> float:
        """The chance that uniform ranks stray as far. Rounding hides values under about 1e-12."""
        return self._chance(self._tails[np.arange(self.draws), self.counts(ranks)].min())

    def band(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on `counts`, which ranks leave exactly when their p-value is at most `level`."""
        candidates = np.unique(self._tails)
        first = bisect_right(candidates, level, key=self._chance)
        inside = self._tails >= candidates[first]
        return inside.argmax(axis=1), self.replicates - inside[:, ::-1].argmax(axis=1)

    @cached_property
    def _tails(self) -> np.ndarray:
        """The nearer tail's probability, by rank and count."""
        count, n, p = np.arange(self.replicates + 1), self.replicates, self.expected[:, None]
        return np.minimum(binom.cdf(count, n, p), binom.sf(count - 1, n, p))

    def _chance(self, tail: float) -> float:
        """The chance that some tail probability is at most this.

        Uniform ranks are independent Poisson counts, given their total. So follow the running
        total, keep the paths that stay inside, and condition on its end.
        """
        n = self.replicates
        step = np.trim_zeros(poisson.pmf(np.arange(n + 1), n / (self.draws + 1)), "b")
        paths = np.ones(1)
        for inside in self._tails > tail:
            paths = np.convolve(paths, step)[: n + 1]
            paths *= inside[: len(paths)]
        stays = np.convolve(paths, step)[n : n + 1].sum() / poisson.pmf(n, n)
        return float(np.clip(1 - stays, 0, 1))
