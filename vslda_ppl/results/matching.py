"""Match the topics of several chains, on plain arrays.

The similarity of two topics is their Bhattacharyya coefficient, ``sum_j sqrt(p_j q_j)``: 1 for
equal distributions over words, and 0 for two that share no word.
"""

from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

SAME_TOPIC = 0.75
"""The least similarity at which two chains can count as having found the same topic."""
NEARER = 2 / 3
"""The same topic is at most this far, in 1 - similarity, compared with the nearest other topic."""
ALIKE = 0.95
"""Two topics of one chain or fit are copies of each other if their similarity is above this."""
MERGE_GAIN = 0.05
"""A topic is a merger if it is more like a blend of two than like its partner, by this much."""

_WORDS_PER_BLOCK = 4096


class Matching(NamedTuple):
    """One numbering of the topics of all chains."""

    order: np.ndarray
    """(chain, topic): each chain's own index of the common topic."""
    similarity: np.ndarray
    """(chain, topic): the similarity of that topic to the reference chain's."""
    found: np.ndarray
    """(chain, topic): whether the two are the same topic."""
    reference: int
    """The chain that is most like the others."""


def match_chains(
    phi: np.ndarray,
    share: np.ndarray,
    group: np.ndarray,
    log_joint: np.ndarray,
    reference: int | None = None,
) -> Matching:
    """Match every chain's topics to those of the most central chain, and number them by share.

    Parameters
    ----------
    phi : (chain, topic, word) array
        Each chain's mean topics.
    share : (chain, topic) array
        Their mean shares of the informative tokens.
    group : (topic,) array
        Topics trade places only with those that have the same number here.
    log_joint : (chain,) array
        Decides between chains that are equally central, as two chains always are.
    reference : int, optional
        Use this chain in place of the most central.
    """
    classes = _classes(group)
    # Sorting first keeps the sampler's arbitrary labels out of every tie and rounding below.
    start = np.array([_by_share(row, classes) for row in share])
    table = _similarities(phi, start)
    partner, similarity = _match_pairs(table, classes)
    if reference is None:
        reference = int(np.lexsort((log_joint, similarity.sum(axis=(1, 2)).round(9)))[-1])
    order = np.take_along_axis(start, partner[reference], axis=1)
    found = similarity[reference] >= _least_similarity(table[reference, reference])
    for chain in range(len(phi)):
        found[chain] &= ~_mergers(table, partner, reference, chain)
        found[chain] &= ~_mergers(table, partner, chain, reference)[partner[reference, chain]]
    found[reference] = True
    final = _by_share(pool(np.take_along_axis(share, order, axis=1), found), classes)
    return Matching(order[:, final], similarity[reference][:, final], found[:, final], reference)


def counterparts(earlier: np.ndarray, phi: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return, for each of the (topic, word) `earlier` topics, the index of its partner in `phi`."""
    order = np.tile(np.arange(len(phi)), (2, 1))
    return _match_pairs(_similarities(np.stack([earlier, phi]), order), _classes(group))[0][0, 1]


def pool(values: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Average (chain, topic, ...) `values`, for each topic over the chains that `found` it."""
    return np.einsum("ck,ck...->k...", found / found.sum(axis=0), values)


def _classes(group: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(group == number) for number in np.unique(group)]


def _by_share(share: np.ndarray, classes: list[np.ndarray]) -> np.ndarray:
    """Return the permutation that puts each class of topics in order of falling share."""
    order = np.empty(share.size, np.intp)
    for members in classes:
        order[members] = members[np.argsort(-share[members], kind="stable")]
    return order


def _similarities(phi: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return all similarities, as (chain a, chain b, topic of a, topic of b)."""
    n_chains, n_topics, _ = phi.shape
    table = np.zeros((n_chains, n_chains, n_topics, n_topics))
    mass = np.zeros((n_chains, n_topics))
    chains = np.arange(n_chains)[:, None]
    words = np.flatnonzero(phi.any(axis=(0, 1)))
    for first in range(0, words.size, _WORDS_PER_BLOCK):
        block = phi.take(words[first : first + _WORDS_PER_BLOCK], axis=2)[chains, order]
        mass += block.sum(axis=2, dtype=float)
        root = np.sqrt(block, out=block)
        for a, b in combinations_with_replacement(range(n_chains), 2):
            table[a, b] += root[a] @ root[b].T
            table[b, a] = table[a, b].T
    # A mean topic has a mass under 1 if some draws had no informative word.
    norm = np.sqrt(np.where(mass > 0, mass, 1.0))
    table /= norm[:, None, :, None]
    table /= norm[None, :, None, :]
    empty = mass == 0
    table[empty[:, None, :, None] & empty[None, :, None, :]] = 1.0
    return np.minimum(table, 1.0, out=table)


def _match_pairs(table: np.ndarray, classes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return, at [a, b, k], chain b's partner for topic k of chain a, and their similarity."""
    n_chains, _, n_topics, _ = table.shape
    topics = np.arange(n_topics)
    partner = np.tile(topics, (n_chains, n_chains, 1))
    similarity = np.ones(partner.shape)
    for a, b in combinations(range(n_chains), 2):
        match = partner[a, b]
        for members in classes:
            _, columns = linear_sum_assignment(table[a, b][np.ix_(members, members)], maximize=True)
            match[members] = members[columns]
        partner[b, a, match] = topics
        similarity[a, b] = similarity[b, a, match] = table[a, b, topics, match]
    return partner, similarity


def nearest_other(similarities: np.ndarray) -> np.ndarray:
    """Return each topic's greatest similarity to another, from a (topic, topic) table."""
    return (similarities * ~np.eye(len(similarities), dtype=bool)).max(axis=1)


def _least_similarity(within: np.ndarray) -> np.ndarray:
    """Return what each topic of a chain asks of its partner, given the chain's own similarities.

    In a small corpus the prior makes all topics resemble each other, so `SAME_TOPIC` alone would
    pass any pair. Copies have no nearer partner than each other, and are not held to that.
    """
    nearest = nearest_other(within)
    return np.where(nearest > ALIKE, 0, 1 - NEARER * (1 - nearest)).clip(SAME_TOPIC)


def _mergers(table: np.ndarray, partner: np.ndarray, a: int, b: int) -> np.ndarray:
    """Flag the topics of chain `a` that merge their partner in chain `b` with another of b's.

    An even merger of two topics is 0.71 or more like each, which a threshold would let pass. The
    square roots of topics are unit vectors, and the blend of two is their normalised sum.
    """
    across, match = table[a, b], partner[a, b]
    own = np.take_along_axis(across, match[:, None], axis=1)
    blends = (own + across) / np.sqrt(2 + 2 * table[b, b][match])
    return (blends - own).max(axis=1) > MERGE_GAIN
