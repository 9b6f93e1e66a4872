"""Intervals that include the spread between chains, on plain arrays.

Chains settle in slightly different places, so one chain's interval is too narrow. The remedy is
that of Gelman and Rubin (1992, section 2.2): add the variance between the chains' means to the
variance within them, and allow for how few the chains are by Student's t.
"""

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from vslda_ppl.results.matching import pool

INTERVAL = 0.9
"""The probability between every ``lower`` and ``upper``."""

_TAIL = (1 - INTERVAL) / 2
_LEAST_SHAPE = 0.1  # Below this, more variance makes a Beta's interval narrower.


def spread(
    means: np.ndarray, variances: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pool (chain, topic, ...) `means` and `variances` over the chains that `found` each topic.

    Returns the mean, and the variance of a normal distribution with the same interval as the t.
    """
    mean = pool(means, found)
    chains = found.sum(axis=0).reshape(-1, *[1] * (mean.ndim - 1))
    others = np.maximum(chains - 1, 1)
    between = pool((means - mean) ** 2, found) * (chains + 1) / others
    total = pool(variances, found) + between
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        freedom = np.where(between > 0, others * (total / between) ** 2, np.inf)
    return mean, total * (stdtrit(freedom, _TAIL) / ndtri(_TAIL)) ** 2


def bounds(mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the interval of a probability, from the Beta that has this mean and variance."""
    p = mean.clip(1e-30, 1 - 1e-7)
    variance = np.maximum(variance, 1e-7 * p**2)  # float32 resolves no less
    size = np.maximum(p * (1 - p) / variance - 1, _LEAST_SHAPE / np.minimum(p, 1 - p))
    lower, upper = (betaincinv(p * size, (1 - p) * size, q) for q in (_TAIL, 1 - _TAIL))
    return np.minimum(lower, mean), np.where(mean > 0, np.maximum(upper, mean), 0.0)
