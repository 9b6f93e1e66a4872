"""Smoothed EM for LDA: the cheap fits that the search makes many of.

It climbs sum_dj c_dj log sum_k theta_dk phi_kj + sum alpha log theta + sum beta log phi, where c
counts each word in each document. Expected counts take the place of labels, so there is no noise,
and momentum can carry it along the valleys in which Gibbs sampling only diffuses.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from custom_steps.fast import lanes
from custom_steps.fast.lanes import WIDTH, Row, load, pointer, splat, store
from custom_steps.jit import kernel
from custom_steps.state import Array

MOMENTUM = 0.9
GROUP = 4  # cells of a word that are worked on together


def fit(cells: csr_array, first: Array, prior: Array, passes: int) -> Array:
    """The expected counts after this many passes over ``cells``, which is words x documents.

    Like the ``first`` counts and the ``prior``, they have a column for each topic, and a row for
    each word and then for each document.
    """
    (n_words, _), (rows, n_topics) = cells.shape, first.shape
    x, last, slope, floor = (lanes.table(rows, n_topics, np.float32) for _ in range(4))
    floor[:, :n_topics] = prior
    last[:, :n_topics] = x[:, :n_topics] = first + prior
    in_groups, ones = _in_groups(cells), np.ones(n_words, np.float32)
    scale, phi = np.zeros((2, x.shape[1]), np.float32)
    for done in range(passes):
        scale[:n_topics] = 1 / (ones @ x[:n_words])[:n_topics]
        _differentiate(*in_groups, x, scale, phi, slope)
        momentum = np.float32(MOMENTUM if 0 < done < passes - 2 else 0)
        _climb(x.ravel(), last.ravel(), slope.ravel(), floor.ravel(), momentum)
    return (x - floor)[:, :n_topics]


def _in_groups(cells: csr_array) -> tuple[Array, Array, Array]:
    """Where each word's cells start, their rows, and their counts. Zeros fill its last group."""
    spare = -np.diff(cells.indptr) % GROUP
    places = np.repeat(cells.indptr[1:], spare)
    row = np.insert(cells.indices, places, cells.indices[places - 1]) + cells.shape[0]
    start = cells.indptr + np.concatenate([[0], np.cumsum(spare)])
    return start, row.astype(np.int32), np.insert(cells.data, places, 0)


@kernel(inline="always")
def _spread(x: Row, to: Row, at: int, phi: Any, weight: Any) -> Any:
    """Add a cell's part to its document's slope, and return its part in its word's."""
    store(to, at, load(to, at) + phi * weight)
    return load(x, at) * weight


@kernel(allocates=False)
def _differentiate(
    start: Array, row: Array, c: Array, x: Array, scale: Array, phi: Array, to: Array
) -> None:
    """The E step: fill ``to``, which holds zeros, so that ``x * to`` are the expected counts."""
    width, xs, tos = x.shape[1], pointer(x, 0), pointer(to, 0)
    phi_j, scales = pointer(phi, 0), pointer(scale, 0)
    for j in range(len(start) - 1):
        word = pointer(to, j * width)
        for k in range(0, width, WIDTH):
            store(phi_j, k, load(xs, j * width + k) * load(scales, k))
        for first in range(start[j], start[j + 1], GROUP):
            d, n = pointer(row, first), pointer(c, first)
            d0, d1, d2, d3 = d[0] * width, d[1] * width, d[2] * width, d[3] * width
            w0 = w1 = w2 = w3 = splat(0)
            for k in range(0, width, WIDTH):
                part = load(phi_j, k)
                w0, w1 = w0 + load(xs, d0 + k) * part, w1 + load(xs, d1 + k) * part
                w2, w3 = w2 + load(xs, d2 + k) * part, w3 + load(xs, d3 + k) * part
            w0, w1 = splat(n[0]) / lanes.total(w0), splat(n[1]) / lanes.total(w1)
            w2, w3 = splat(n[2]) / lanes.total(w2), splat(n[3]) / lanes.total(w3)
            for k in range(0, width, WIDTH):
                part = load(phi_j, k)
                sums = _spread(xs, tos, d0 + k, part, w0) + _spread(xs, tos, d1 + k, part, w1)
                more = _spread(xs, tos, d2 + k, part, w2) + _spread(xs, tos, d3 + k, part, w3)
                store(word, k, load(word, k) + (sums + more) * load(scales, k))


@kernel(allocates=False)
def _climb(x: Array, last: Array, slope: Array, prior: Array, momentum: np.float32) -> None:
    """The M step, and then a share of the change since the last one. It clears ``slope``."""
    for i in range(len(x)):
        new = x[i] * slope[i] + prior[i]
        x[i] = max(new + momentum * (new - last[i]), prior[i])
        last[i], slope[i] = new, 0
