"""The collapsed joint (equation 4) and its gradient, in NumPy and SciPy.

It shares no arithmetic with the sampling kernels, so each checks the other. NUTS asks for many
gradients at one z, so the tokens are counted once and kept as histograms.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from scipy.special import betaln, digamma, gammaln, xlog1py, xlogy

type Density = tuple[float, np.ndarray, np.ndarray]
"""A log density, and its gradients for a matrix parameter and a vector parameter."""


def labels_density(
    z: np.ndarray, lengths: np.ndarray, n_topics: np.ndarray, alpha: np.ndarray, tau: np.ndarray
) -> Density:
    """log p(z | alpha, tau). `alpha` broadcasts to (D, K) and `tau` to (D,)."""
    counted = _count_labels(z, lengths, n_topics, alpha.shape, tau.size)
    if counted is None or not _positive(alpha) or not np.all((tau >= 0) & (tau <= 1)):
        return _impossible(alpha, tau)
    documents, n, m = counted
    value, d_alpha = documents.density(alpha)
    value += np.sum(xlogy(n, tau) + xlog1py(m, -tau))
    if not np.isfinite(value):
        return _impossible(alpha, tau)
    return float(value), d_alpha, n / np.where(n, tau, 1) - m / np.where(m, 1 - tau, 1)


def words_density(
    w: np.ndarray, z: np.ndarray, s: np.ndarray, beta: np.ndarray, gamma: np.ndarray
) -> Density:
    """log p(w | z, s, beta, gamma). `beta` broadcasts to (K, V) and `gamma` to (V,)."""
    counted = _count_words(w, z, s, beta.shape, gamma.size)
    if counted is None or not _positive(beta) or not _positive(gamma):
        return _impossible(beta, gamma)
    topics, d_beta = counted[0].density(beta)
    background, d_gamma = counted[1].density(gamma[None])
    if not np.isfinite(topics + background):
        return _impossible(beta, gamma)
    return topics + background, d_beta, d_gamma[0]


def _positive(values: np.ndarray) -> bool:
    return bool(values.min() > 0 and values.max() < np.inf)


def _impossible(matrix: np.ndarray, vector: np.ndarray) -> Density:
    return -np.inf, np.zeros(matrix.shape), np.zeros(vector.shape)


def _tally(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys and how often each occurs, in memory that is linear in their number."""
    if keys.size and keys.max() < 4 * keys.size:
        counts = np.bincount(keys)
        distinct = np.flatnonzero(counts)
        return distinct, counts[distinct]
    return np.unique(keys, return_counts=True)


@dataclass(frozen=True)
class _Histogram:
    """Positive counts, each with the index of its parameter, and how often that pair occurs."""

    index: np.ndarray
    count: np.ndarray
    times: np.ndarray
    log_gamma: float

    @classmethod
    def of(cls, index: np.ndarray, count: np.ndarray) -> "_Histogram":
        base = count.max(initial=0) + 1
        pairs, times = _tally(index * base + count)
        index, count = np.divmod(pairs, base)
        return cls(index, count.astype(np.float64), times, float(np.sum(times * gammaln(count))))

    def log_rising(self, parameter: np.ndarray) -> tuple[float, np.ndarray]:
        """The sum of log G(a + count) - log G(a), which betaln keeps accurate for a large a."""
        a = parameter[self.index]
        slopes = self.times * (digamma(a + self.count) - digamma(a))
        value = self.log_gamma - np.sum(self.times * betaln(a, self.count))
        return float(value), np.bincount(self.index, slopes, parameter.size)


@dataclass(frozen=True)
class _Table:
    """A table of counts whose rows are Dirichlet-multinomial over the columns in `support`."""

    cells: _Histogram
    totals: _Histogram
    support: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, columns: np.ndarray, support: np.ndarray, shape: tuple[int, ...]
    ) -> "_Table":
        """Count tokens by row and column, for a concentration of the given compact shape."""
        cells, counts = _tally(rows.astype(np.int64, copy=False) * support.size + columns)
        rows, columns = np.divmod(cells, support.size)
        totals = np.bincount(rows, counts).astype(np.int64)
        used = np.flatnonzero(totals)
        by_row, by_column = shape[0] > 1, shape[1] > 1
        return cls(
            _Histogram.of(rows * (by_row * shape[1]) + columns * by_column, counts),
            _Histogram.of(used * by_row, totals[used]),
            support.astype(np.float64) if by_column else np.array([float(support.sum())]),
        )

    def density(self, concentration: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(over="ignore", invalid="ignore"):
            cells, d_cells = self.cells.log_rising(concentration.ravel())
            totals, d_totals = self.totals.log_rising((concentration * self.support).sum(axis=1))
            gradient = d_cells.reshape(concentration.shape) - np.outer(d_totals, self.support)
        return cells - totals, gradient


def _snapshot(value: Any) -> np.ndarray:
    """A copy, unless nothing can write to the array."""
    frozen = isinstance(value, np.ndarray) and value.flags.owndata and not value.flags.writeable
    return value if frozen else np.array(value)


def _same(snapshot: np.ndarray, value: Any) -> bool:
    return snapshot is value or np.array_equal(snapshot, value)


def _remember_last[T](function: Callable[..., T]) -> Callable[..., T]:
    """Memoise one call by the content of its arguments, since PyMC overwrites its buffers."""
    last: tuple[list[np.ndarray], T] | None = None

    @wraps(function)
    def remembered(*arguments: Any) -> T:
        nonlocal last
        entry = last
        if entry is None or not all(map(_same, entry[0], arguments)):
            entry = last = [_snapshot(x) for x in arguments], function(*arguments)
        return entry[1]

    return remembered


@_remember_last
def _count_labels(
    z: np.ndarray, lengths: np.ndarray, n_topics: int, alpha_shape: tuple[int, int], tau_size: int
) -> tuple[_Table, np.ndarray, np.ndarray] | None:
    """n_dk, and the informative and background tokens under each tau; None for an invalid z."""
    if z.min() < 0 or z.max() > n_topics:
        return None
    informative = np.flatnonzero(z)
    n = np.diff(np.searchsorted(informative, np.cumsum(lengths)), prepend=0)
    documents = np.repeat(np.arange(lengths.size), n)
    table = _Table.of(documents, z[informative] - 1, np.ones(int(n_topics)), alpha_shape)
    m = lengths - n
    return (table, n, m) if tau_size > 1 else (table, n.sum(keepdims=True), m.sum(keepdims=True))


@_remember_last
def _count_words(
    w: np.ndarray, z: np.ndarray, s: np.ndarray, beta_shape: tuple[int, int], gamma_size: int
) -> tuple[_Table, _Table] | None:
    """n_kj and the background's counts; None where z and s disagree."""
    informative = z > 0
    if w.min() < 0 or w.max() >= s.size or not np.array_equal(s.take(w), informative):
        return None
    if beta_shape[0] > 1 and z.max() > beta_shape[0]:
        return None
    inside, rest = np.flatnonzero(informative), w.compress(~informative)
    return (
        _Table.of(z[inside] - 1, w[inside], s == 1, beta_shape),
        _Table.of(np.zeros(rest.size, np.int64), rest, s == 0, (1, gamma_size)),
    )
