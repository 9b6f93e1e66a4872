"""Merge-split's reach. Its exactness is tested with the other updates."""

import numpy as np
import pytest

from validation.exactness.model import Model, Prior, States


@pytest.mark.parametrize("alpha", [0.1, Prior(2.0, 20.0, (3,))])
def test_two_like_topics_that_were_merged_come_apart(alpha):
    """They share nine tenths of their mass, and the third topic is held twice."""
    rng = np.random.default_rng(0)
    topics = np.zeros((3, 30))
    topics[:2, :3], topics[0, 3], topics[1, 4], topics[2, 5:8] = 0.3, 0.1, 0.1, 1 / 3
    subjects = np.arange(150) % 3
    words = np.concatenate([rng.choice(30, 20, p=topics[k]) for k in subjects])
    merged = np.where(subjects < 2, 1, 2 + np.arange(150) % 2).repeat(20)
    model = Model([20] * 150, 30, 3, alpha=alpha, beta=0.1)
    values = dict.fromkeys(model.learned, np.array([0.2, 0.05, 0.05]))
    sampler = model.sampler(States(words, np.ones(30, bool), merged, values))
    sampler.sweep(20, rng)
    assert sampler.chain.counts.n_k.max() > 1800
    sampler.merge_split(60, rng)
    n_kj = sampler.chain.n_kj
    assert len({n_kj[:, j].argmax() for j in (3, 4, 5)}) == 3
    assert n_kj[:, 5].max() > 0.9 * n_kj[:, 5].sum()
