"""One draw of the particles, against inverting the cumulative weights."""

import numpy as np
import pytest

from vslda_ppl.evaluation.kernels.stream import fill_uniform
from vslda_ppl.evaluation.kernels.swarm import Particles, draw


@pytest.mark.parametrize("n_topics", [8, 56, 400])
@pytest.mark.parametrize("size", [8, 24, 1000])
def test_each_particle_draws_the_topic_at_its_uniform(n_topics, size):
    rng, swarm = np.random.default_rng(0), Particles.allocate(size, n_topics, 1)
    row, alpha = rng.gamma(0.5, size=(2, n_topics)).astype(np.float32)
    row[-3:], swarm.counts[:], swarm.stream[0] = 0, rng.poisson(0.3, swarm.counts.shape), 1
    fill_uniform(swarm.stream.copy(), uniforms := np.empty(size, np.float32))
    draw(swarm, row, alpha)
    ends = np.cumsum(row[:, None] * (alpha[:, None] + swarm.counts), axis=0, dtype=float)
    least, most = ((ends <= (uniforms + x) * ends[-1]).sum(axis=0) for x in (-1e-6, 1e-6))
    assert ((least <= swarm.drawn) & (swarm.drawn <= most)).all()
    assert swarm.running[-1] == pytest.approx(ends[-1], rel=1e-5)
