"""The collapsed joint (equation 4) and its gradient.

It shares no arithmetic with the sampling kernels, so each checks the other. NUTS asks for many
gradients at one z, so the tokens are counted once and kept as histograms.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logit, xlog1py, xlogy

from custom_steps.graph.ops import FREE
from custom_steps.jit import kernel

type Density = tuple[float, np.ndarray, np.ndarray]
"""A log density, and its gradients for its two continuous parameters."""


def _snapshot(value: Any) -> np.ndarray:
    """A copy, unless the array is read-only, as a corpus's words are."""
    frozen = isinstance(value, np.ndarray) and not value.flags.writeable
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
        if entry is None or not all(map(_same, entry[0], arguments, strict=False)):
            entry = last = [_snapshot(x) for x in arguments], function(*arguments)
        return entry[1]

    return remembered


@_remember_last
def selector_density(
    s: np.ndarray, forced: np.ndarray, lam: np.ndarray, logit_offset: np.ndarray
) -> Density:
    """log p(s | lam, logit_offset). Both broadcast to (V,)."""
    free = forced == FREE
    possible = np.where(free, (s == 0) | (s == 1), s == forced)
    if not possible.all() or not np.all((lam > 0) & (lam < 1)):
        return _impossible(lam, logit_offset)
    logit_p = logit(lam) + logit_offset
    slopes = (s - expit(logit_p)) * free
    d_logit, d_offset = (slopes if x.size > 1 else slopes.sum() for x in (lam, logit_offset))
    value = log_expit(np.where(s, logit_p, -logit_p))[free].sum()
    return float(value), d_logit / (lam * (1 - lam)), np.reshape(d_offset, logit_offset.shape)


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


@_remember_last
def document_counts(z: np.ndarray, lengths: np.ndarray, n_topics: np.ndarray) -> tuple[np.ndarray]:
    """n_dk, in floats."""
    if z.min() < 0 or z.max() > n_topics:
        raise ValueError(f"The labels must be from 0 to {n_topics}.")
    return (_by_document(z, lengths, n_topics).astype(np.float64),)


def _positive(values: np.ndarray) -> bool:
    return bool(values.min() > 0 and values.max() < np.inf)


def _impossible(first: np.ndarray, second: np.ndarray) -> Density:
    return -np.inf, np.zeros(first.shape), np.zeros(second.shape)


@kernel
def _tally(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair of a row and a column occurs."""
    if len(rows) != len(columns):
        raise ValueError("There must be one label for each token.")
    table = np.zeros((n_rows, n_columns), np.int32)
    for i in range(len(rows)):
        table[rows[i], columns[i]] += 1
    return table


def _by_document(z: np.ndarray, lengths: np.ndarray, n_topics: np.ndarray) -> np.ndarray:
    documents = np.repeat(np.arange(lengths.size, dtype=np.int32), lengths)
    return _tally(documents, z, lengths.size, int(n_topics) + 1)[:, 1:]


@kernel
def _stirling(x: float) -> tuple[float, float]:
    """log G(x) - (x - 1/2) log x + x - log(2 pi) / 2, and psi(x) - log x. From 10, within 1e-13."""
    r = 1 / x
    q = r * r
    return (
        r * (1 / 12 - q * (1 / 360 - q * (1 / 1260 - q * (1 / 1680 - q / 1188)))),
        -r / 2 - q * (1 / 12 - q * (1 / 120 - q * (1 / 252 - q * (1 / 240 - q / 132)))),
    )


@kernel
def log_rising(a: float, n: int) -> tuple[float, float]:
    """log G(a + n) - log G(a) and its derivative in a, accurate for a huge or a tiny a too.

    It is the log of a (a + 1) ... (a + n - 1). Factors under 10 are multiplied out.
    """
    product, slope = 1.0, 0.0
    while n > 0 and a < 10:
        product, slope = product * a, slope * a + product
        a, n = a + 1, n - 1
    value, slope = math.log(product), slope / product
    if n > 0:
        low, high, log_ratio = _stirling(a), _stirling(a + n), math.log1p(n / a)
        value += (a - 0.5) * log_ratio + n * (math.log(a + n) - 1) + high[0] - low[0]
        slope += log_ratio + high[1] - low[1]
    return value, slope


@kernel
def _sum_log_rising(histogram: np.ndarray, parameter: np.ndarray) -> tuple[float, np.ndarray]:
    total, gradient = 0.0, np.zeros(len(parameter))
    for i in range(histogram.shape[1]):
        index, count, times = histogram[0, i], histogram[1, i], histogram[2, i]
        value, slope = log_rising(parameter[index], count)
        total += times * value
        gradient[index] += times * slope
    return total, gradient


def _histogram(counts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Three rows: an index into a parameter of this shape, a positive count, and how often the
    two go together. They are in order of count, which makes `log_rising`'s loop predictable.
    """
    rows, columns = np.nonzero(counts)
    size = math.prod(shape)
    index = np.ravel_multi_index((rows * (shape[0] > 1), columns * (shape[1] > 1)), shape)
    pairs, times = np.unique(counts[rows, columns] * np.int64(size) + index, return_counts=True)
    return np.array([pairs % size, pairs // size, times])


@dataclass(frozen=True)
class _Table:
    """A table of counts whose rows are Dirichlet-multinomial over the columns in `support`."""

    cells: np.ndarray
    totals: np.ndarray
    support: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, support: np.ndarray, shape: tuple[int, ...]) -> _Table:
        """Reduce the counts to what a concentration of the given compact shape needs."""
        return cls(
            _histogram(counts, shape),
            _histogram(counts.sum(axis=1, keepdims=True), (shape[0], 1)),
            support.astype(np.float64) if shape[1] > 1 else np.array([float(support.sum())]),
        )

    def density(self, concentration: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(over="ignore", invalid="ignore"):
            cells, gradient = _sum_log_rising(self.cells, concentration.ravel())
            totals, d_totals = _sum_log_rising(self.totals, concentration @ self.support)
            gradient = gradient.reshape(concentration.shape)
            gradient -= d_totals[:, None] * self.support
        return cells - totals, gradient


@_remember_last
def _count_labels(
    z: np.ndarray, lengths: np.ndarray, n_topics: Any, alpha_shape: tuple[int, int], tau_size: int
) -> tuple[_Table, np.ndarray, np.ndarray] | None:
    """n_dk, and the informative and background tokens under each tau; None for an invalid z."""
    if z.min() < 0 or z.max() > n_topics:
        return None
    n_dk = _by_document(z, lengths, n_topics)
    table, n = _Table.of(n_dk, np.ones(int(n_topics)), alpha_shape), n_dk.sum(axis=1)
    m = lengths - n
    return (table, n, m) if tau_size > 1 else (table, n.sum(keepdims=True), m.sum(keepdims=True))


@_remember_last
def _count_words(
    w: np.ndarray, z: np.ndarray, s: np.ndarray, beta_shape: tuple[int, int], gamma_size: int
) -> tuple[_Table, _Table] | None:
    """n_kj and the background's counts; None where z and s disagree."""
    if w.min() < 0 or w.max() >= s.size or z.min() < 0 or 1 < beta_shape[0] < z.max():
        return None
    counts = _tally(z, w, int(z.max()) + 1, s.size)
    if counts[0, s != 0].any() or counts[1:].any(axis=0)[s != 1].any():
        return None
    return _Table.of(counts[1:], s == 1, beta_shape), _Table.of(counts[:1], s == 0, (1, gamma_size))
