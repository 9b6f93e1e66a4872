"""Lay topics out as circles, so that those with words in common lie near each other."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from vslda_ppl.results import Fit

WIDTH, HEIGHT = 640, 540
MOST_TOPICS = 150
"""The map shows this many of the largest topics."""

_COVERED = 0.15  # The share of the map that the circles fill.
_SMALLEST, _LARGEST, _LABEL_ROOM = 9.0, 60.0, 17.0
_MOST_LABELLED = 50
_STEPS = 200


@dataclass(frozen=True)
class Circle:
    """A topic's place on the map."""

    topic: int
    x: float
    y: float
    radius: float
    labelled: bool


def topic_map(fit: Fit) -> list[Circle]:
    """Place the largest topics by classical scaling of the ranks of their Hellinger distances.

    Most pairs of topics share almost no word, so the distances themselves are nearly all equal,
    and would draw one clump. A circle's area follows the topic's share.
    """
    shares = fit.shares.nlargest(MOST_TOPICS)
    roots = np.sqrt(fit.topics.loc[shares.index, fit.informative].to_numpy())
    radii = np.sqrt(_COVERED * WIDTH * HEIGHT * shares.to_numpy() / shares.sum() / np.pi)
    radii = radii.clip(_SMALLEST, _LARGEST)
    labelled = len(shares) <= _MOST_LABELLED
    points = _separate(_scale(roots @ roots.T), radii + (_LABEL_ROOM if labelled else 1))
    return [
        Circle(topic, round(x, 1), round(y, 1), round(radius, 1), labelled)
        for topic, (x, y), radius in zip(shares.index, points.tolist(), radii.tolist(), strict=True)
    ]


def _scale(similarity: np.ndarray) -> np.ndarray:
    """Return points in the unit square."""
    n = len(similarity)
    if n < 3:
        return np.column_stack([np.arange(1, n + 1) / (n + 1), np.full(n, 0.5)])
    squared = squareform(rankdata(-squareform(similarity, checks=False))) ** 2
    centring = np.eye(n) - 1 / n
    points = np.linalg.eigh(-centring @ squared @ centring)[1][:, :-3:-1]
    return (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-9)


def _separate(unit: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Stretch the points over the map, and push apart the circles that overlap."""
    low = radii[:, None] + np.array([_LABEL_ROOM, 0])
    high = np.array([WIDTH, HEIGHT]) - low
    jitter = np.random.default_rng(0).normal(0, 0.1, unit.shape)  # Parts identical topics.
    points = low + unit * (high - low) + jitter
    for _ in range(_STEPS):
        distances = squareform(pdist(points))
        np.fill_diagonal(distances, np.inf)
        overlap = (radii[:, None] + radii - distances).clip(0)
        if overlap.max() < 0.5:
            break
        push = overlap / distances.clip(1e-6) / 2
        points = (points + push.sum(axis=1)[:, None] * points - push @ points).clip(low, high)
    return points
