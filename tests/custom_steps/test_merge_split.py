"""Merge-split's reach, and its extremes. Its invariance is tested with the other updates."""

import numpy as np
import pytest

from custom_steps.state import TINY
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


@pytest.mark.parametrize("prior", [1e-170, 1e-300])
def test_weights_that_underflow_are_not_accepted(prior):
    words, labels = np.repeat([0, 2, 1, 2], [60, 1, 30, 30]), np.repeat([1, 2], [61, 60])
    model = Model([61, 60], 3, 3, alpha=prior, beta=prior)
    sampler = model.sampler(States(words, np.ones(3, bool), labels, {}))
    rng, first = np.random.default_rng(0), sampler.chain.log_joint()
    for _ in range(1000):
        sampler.merge_split(2, rng)
        assert sampler.chain.log_joint() > first - 40


def test_an_alpha_at_its_floor_is_not_taken_for_a_density():
    """Half of this prior lies under the floor, where a topic can hold no token."""
    model = Model([1, 1], 1, 3, alpha=Prior(np.array([2, 0.001, 0.001]), 1.0, (3,)))
    alpha, rng = np.array([1, TINY, TINY]), np.random.default_rng(0)
    state = States(np.zeros(2, int), np.ones(1, bool), np.ones(2, int), {"alpha": alpha})
    sampler = model.sampler(state)
    sampler.merge_split(2000, rng)
    assert (sampler.chain.parameters["alpha"] == alpha).all()
