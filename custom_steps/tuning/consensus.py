"""The topics that many fits have in common."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from custom_steps.state import Array

LINKED = 1600  # the most topics in Ward's tree, whose cost is quadratic
REFINEMENTS = 6


def consensus(fits: Array) -> Array:
    """From (fit, topic, word) counts, the mean (topic, word) counts of as many clusters of topics.

    The clusters are refined as in k-means, but with each fit giving one topic to each of them.
    """
    n_fits, n_topics, n_words = fits.shape
    if n_fits == 1 or n_topics == 1:
        return fits.mean(axis=0)
    counts = fits.reshape(-1, n_words)
    roots = _unit(np.sqrt(counts))
    cluster = clusters(counts[: max(LINKED, n_topics + 1)], n_topics)
    for _ in range(REFINEMENTS):
        likeness = roots @ _unit(sums(roots, cluster, n_topics)).T
        matches = [linear_sum_assignment(-x)[1] for x in np.split(likeness, n_fits)]
        cluster = np.concatenate(matches)
    return sums(counts, cluster, n_topics) / n_fits


def clusters(counts: Array, n_clusters: int) -> Array:
    """A cluster for each topic of (topic, word) counts: Ward's method on Hellinger distances."""
    roots = _unit(np.sqrt(counts))
    distances = np.sqrt(1 - squareform(roots @ roots.T, checks=False).clip(max=1))
    return fcluster(linkage(distances, "ward"), n_clusters, "maxclust") - 1


def sums(rows: Array, cluster: Array, n_clusters: int) -> Array:
    """The sum of each cluster's rows. Those past the end of ``cluster`` are in none."""
    members = np.ones(len(cluster), np.float32), (cluster, np.arange(len(cluster)))
    return csr_array(members, (n_clusters, len(rows))) @ rows


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
