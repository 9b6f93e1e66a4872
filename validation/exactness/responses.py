"""A response for each document, regressed on its shares of the topics: a term that depends on z."""

from functools import cache
from math import exp, isnan, log, log1p, pi
from typing import Any, NamedTuple

import numpy as np
from numba import cfunc
from scipy import stats
from scipy.special import expit

from custom_steps.state import Array, Term
from custom_steps.term import SIGNATURE


class Response(NamedTuple):
    """Normal with a standard deviation of 1, or else Bernoulli with a logit link."""

    normal: bool
    effects: Array  # (K,)
    y: Array  # (D,), with NaN for a document that has no response

    def _given(self, n_dk: Array) -> Any:
        mean = n_dk @ self.effects / n_dk.sum(-1).clip(min=1)
        return stats.norm(mean) if self.normal else stats.bernoulli(expit(mean))

    def draw(self, n_dk: Array, rng: np.random.Generator) -> Array:
        """Fresh responses for a batch of counts."""
        return np.where(np.isnan(self.y), np.nan, self._given(n_dk).rvs(random_state=rng))

    def log_density(self, n_dk: Array, y: Array) -> Array:
        """For a batch of counts, by SciPy."""
        given = self._given(n_dk)
        return np.nansum(given.logpdf(y) if self.normal else given.logpmf(y), axis=-1)

    def term(self, y: Array) -> Term:
        """The same density, as the kernels take it."""
        return Term(_compiled().address, np.r_[self.normal, len(self.effects), self.effects, y])


@cache
def _compiled() -> Any:
    @cfunc(SIGNATURE)
    def log_term(d: int, n: Any, x: Any) -> float:
        n_topics, mean, total = int(x[1]), 0.0, 0
        for k in range(n_topics):
            mean, total = mean + x[2 + k] * n[k], total + n[k]
        mean, y = mean / max(total, 1), x[2 + n_topics + d]
        if isnan(y):
            return 0.0
        return -((y - mean) ** 2 + log(2 * pi)) / 2 if x[0] else y * mean - log1p(exp(mean))

    return log_term
