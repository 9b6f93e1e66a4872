"""One draw of the particles, against the conditional distribution of every topic."""

import numpy as np
import pytest
from scipy.stats import chisquare

from vslda_ppl.evaluation.kernels.swarm import BLOCK, Particles, assign, draw, release, set_prior


def used_swarm(rng, size, alpha):
    """A swarm whose topics have come and gone, and its (topic, particle) counts."""
    swarm = Particles.allocate(size, alpha.size, 1)
    swarm.stream[0] = 1
    set_prior(swarm, alpha)
    counts, particles = np.zeros((alpha.size, size)), np.arange(size)
    for _ in range(3):
        for _ in range(6):
            swarm.drawn[:] = rng.choice(rng.integers(alpha.size, size=alpha.size // 16), size)
            assign(swarm, 0)
            counts[swarm.drawn, particles] += 1
        gone = rng.random(alpha.size) < 0.3
        swarm.counts[swarm.slot[gone]] = counts[gone] = 0
        release(swarm)
    return swarm, counts


@pytest.mark.parametrize("n_topics", [16, 400])
def test_just_the_topics_in_use_have_slots(n_topics):
    rng = np.random.default_rng(0)
    alpha = rng.gamma(0.5, size=n_topics).astype(np.float32)
    swarm, counts = used_swarm(rng, 24, alpha)
    assert sorted(swarm.topic[BLOCK : swarm.end[0]]) == np.flatnonzero(counts.any(axis=1)).tolist()
    np.testing.assert_array_equal(swarm.counts[swarm.slot], counts)
    np.testing.assert_array_equal(swarm.idle + swarm.alpha[swarm.slot] * (swarm.slot > 0), alpha)


@pytest.mark.parametrize("n_topics", [16, 64, 400])
@pytest.mark.parametrize("size", [8, 24])
def test_each_particle_draws_from_its_conditional(n_topics, size):
    rng, n = np.random.default_rng(0), 5000
    row, alpha = rng.uniform(0.3, 1, size=(2, n_topics)).astype(np.float32)
    row[-3:] = 0
    swarm, counts = used_swarm(rng, size, alpha)
    drawn, arguments = np.zeros_like(counts), (row[None], np.zeros(1, np.int32), 0)
    for _ in range(n):
        draw(swarm, *arguments)
        drawn[swarm.drawn, np.arange(size)] += 1

    def p_value(weights):
        expected = n * weights[:-3] / weights.sum(axis=0)
        return chisquare(drawn[:-3], expected, ddof=size - 1, axis=None).pvalue

    weights = row[:, None] * (alpha[:, None] + counts)
    assert swarm.totals == pytest.approx(weights.sum(axis=0), rel=1e-5)
    assert not drawn[-3:].any()
    too_idle = weights * np.where(counts.any(axis=1), 1, 1.5)[:, None]
    assert p_value(weights) > 1e-4 > p_value(too_idle)
