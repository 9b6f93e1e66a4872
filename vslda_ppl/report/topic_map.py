"""Lay topics out as circles, so that those with words in common lie near each other."""

import textwrap
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from vslda_ppl.fitted import Fit

WIDTH, HEIGHT = 640, 540
MOST_TOPICS = 150
"""The map shows this many of the largest topics."""

_COVERED = {True: 0.25, False: 0.15}  # The circles' share of the map, with names and without.
_SMALLEST, _LARGEST, _LABEL_ROOM = 10.0, 70.0, 46.0
_MOST_LABELLED, _LABEL_LETTERS, _LABEL_LINES = 30, 15, 3
_STEPS = 200


@dataclass(frozen=True)
class Circle:
    """A topic's place on the map, and the lines of its name if there is room for names."""

    topic: int
    x: float
    y: float
    radius: float
    lines: list[str]


def topic_map(fit: Fit) -> list[Circle]:
    """Place the largest topics by classical scaling of the ranks of their Hellinger distances.

    Most pairs of topics share almost no word, so the distances themselves are nearly all equal,
    and would draw one clump. A circle's area follows the topic's share.
    """
    shares = fit.shares.nlargest(MOST_TOPICS)
    roots = np.sqrt(fit.topics.loc[shares.index, fit.informative].to_numpy())
    labelled = len(shares) <= _MOST_LABELLED
    areas = _COVERED[labelled] * WIDTH * HEIGHT * shares.to_numpy() / shares.sum()
    radii = np.sqrt(areas / np.pi).clip(_SMALLEST, _LARGEST)
    points = _separate(_scale(roots @ roots.T), radii.clip(_LABEL_ROOM * labelled) + 1)
    places = np.column_stack([points, radii]).round(1).tolist()
    return [
        Circle(topic, x, y, radius, _lines(fit.names[topic]) if labelled else [])
        for topic, (x, y, radius) in zip(shares.index, places, strict=True)
    ]


def _lines(name: str) -> list[str]:
    letters = max([_LABEL_LETTERS, *(len(word) for word in name.split() if len(word) < 25)])
    return textwrap.wrap(name, letters, max_lines=_LABEL_LINES, placeholder="…")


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
    jitter = np.random.default_rng(0).random(unit.shape)  # Parts identical topics, in corners too.
    low = radii[:, None] + jitter
    high = np.array([WIDTH, HEIGHT]) - low
    points = low + unit * (high - low) + jitter / 2
    for _ in range(_STEPS):
        distances = squareform(pdist(points))
        np.fill_diagonal(distances, np.inf)
        overlap = (radii[:, None] + radii - distances).clip(0)
        if overlap.max() < 0.5:
            break
        push = overlap / distances.clip(1e-6) / 2
        points = (points + push.sum(axis=1)[:, None] * points - push @ points).clip(low, high)
    return points
