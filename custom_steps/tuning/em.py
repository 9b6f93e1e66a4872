"""Smoothed EM for LDA: the cheap fits that the search makes many of.

It climbs sum_dj c_dj log sum_k theta_dk phi_kj + sum alpha log theta + sum beta log phi, where c
counts each word in each document. Expected counts take the place of labels, so there is no noise,
and momentum can carry it along the valleys in which Gibbs sampling only diffuses.
"""

import numpy as np
from scipy.sparse import csr_array

from custom_steps.fast import lanes
from custom_steps.fast.lanes import WIDTH, load, pointer, splat, store
from custom_steps.jit import kernel
from custom_steps.state import Array

MOMENTUM = 0.9
RUN = 32  # documents of a word that are worked on together, while their rows are in the cache


def fit(cells: csr_array, first: Array, prior: Array, passes: int) -> Array:
    """The expected counts after this many passes over ``cells``, which is words x documents.

    Like the ``first`` counts and the ``prior``, they have a column for each topic, and a row for
    each word and then for each document.
    """
    (n_words, _), (rows, n_topics) = cells.shape, first.shape
    x, last, slope, floor = (lanes.table(rows, n_topics, np.float32) for _ in range(4))
    floor[:, :n_topics] = prior
    last[:, :n_topics] = x[:, :n_topics] = first + prior
    start, row = cells.indptr.astype(np.int64), cells.indices.astype(np.int32) + n_words
    ones, ratio = np.ones(n_words, np.float32), np.empty_like(cells.data)
    scale, phi = np.zeros((2, x.shape[1]), np.float32)
    for done in range(passes):
        scale[:n_topics] = 1 / (ones @ x[:n_words])[:n_topics]
        _differentiate(start, row, cells.data, x, scale, phi, ratio, slope)
        momentum = np.float32(MOMENTUM if 0 < done < passes - 2 else 0)
        _climb(x.ravel(), last.ravel(), slope.ravel(), floor.ravel(), momentum)
    return (x - floor)[:, :n_topics]


@kernel(allocates=False)
def _differentiate(
    start: Array, row: Array, c: Array, x: Array, scale: Array, phi: Array, ratio: Array, to: Array
) -> None:
    """The E step: fill ``to``, which holds zeros, so that ``x * to`` are the expected counts."""
    width, rows, ratios = x.shape[1], pointer(row, 0), pointer(ratio, 0)
    phi_j, scales = pointer(phi, 0), pointer(scale, 0)
    for j in range(len(start) - 1):
        word = pointer(to, j * width)
        for k in range(0, width, WIDTH):
            store(phi_j, k, load(pointer(x, j * width), k) * load(scales, k))
        for first in range(start[j], start[j + 1], RUN):
            run = range(first, min(first + RUN, start[j + 1]))
            for i in run:
                theta, total = pointer(x, rows[i] * width), splat(0)
                for k in range(0, width, WIDTH):
                    total = total + load(theta, k) * load(phi_j, k)
                ratios[i] = pointer(c, 0)[i] / lanes.get(lanes.cumsum(total), WIDTH - 1)
            for k in range(0, width, WIDTH):
                thetas, docs = pointer(x, k), pointer(to, k)
                part, total = load(phi_j, k), load(word, k)
                for i in run:
                    d, weight = rows[i] * width, splat(ratios[i])
                    total = total + load(thetas, d) * weight
                    store(docs, d, load(docs, d) + part * weight)
                store(word, k, total)
        for k in range(0, width, WIDTH):
            store(word, k, load(word, k) * load(scales, k))


@kernel(allocates=False)
def _climb(x: Array, last: Array, slope: Array, prior: Array, momentum: np.float32) -> None:
    """The M step, and then a share of the change since the last one. It clears ``slope``."""
    for i in range(len(x)):
        new = x[i] * slope[i] + prior[i]
        x[i] = max(new + momentum * (new - last[i]), prior[i])
        last[i], slope[i] = new, 0
