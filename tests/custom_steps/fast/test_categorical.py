"""Drawing a topic from a uniform, at the ends of its range too."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from custom_steps.conditional import draw_label
from custom_steps.fast import categorical, lanes
from custom_steps.fast.lanes import WIDTH, pointer
from custom_steps.layout import FLOAT32_SAFE
from custom_steps.state import count_token, topic_totals
from validation.exactness.model import Model, States

SEEDS = st.integers(0, 2**32)
EXAMPLES = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@njit
def invert(n, x, n_topics, uniforms):
    topics, room = np.empty(len(uniforms), np.int64), np.zeros(2 * WIDTH, np.float32)
    running, sums = pointer(x[3], 0), lanes.splat(0)
    doc, word = pointer(n[0], 0), pointer(n[1], 0)
    alpha, beta, scale = pointer(x[0], 0), pointer(x[1], 0), pointer(x[2], 0)
    for k in range(0, n.shape[1], WIDTH):
        sums = sums + categorical.weights(doc, alpha, word, beta, scale, k)
        lanes.store(running, k, sums)
    for t, u in enumerate(uniforms):
        topics[t] = categorical.search(
            running, n.shape[1] // WIDTH, n_topics, pointer(room, WIDTH), u
        )
    return topics, room  # a pointer does not keep its array alive


def rows(n_topics, low, high, rng):
    """Counts; alpha, beta, the scale and room for the sums; and the weights that they give."""
    n, x = lanes.table(2, n_topics, np.int32), lanes.table(4, n_topics, np.float32)
    n[:, :n_topics] = rng.geometric(0.7, (2, n_topics)) - 1
    x[:2, :n_topics] = np.exp(rng.uniform(np.log(low), np.log(high), (2, n_topics)))
    x[2, :n_topics] = 1 / (n[1] + x[1] + 100)[:n_topics]
    return n, x, ((n + x[:2]).prod(axis=0) * x[2])[:n_topics]


@EXAMPLES
@given(st.integers(1, 200), st.sampled_from([FLOAT32_SAFE, (0.01, 1)]), SEEDS)
def test_extreme_uniforms_never_reach_the_padding(n_topics, limits, seed):
    rng = np.random.default_rng(seed)
    n, x, weights = rows(n_topics, *limits, rng)
    uniforms = np.array([0, 2**-24, 1 - 2**-23, 1 - 2**-24], np.float32)
    topics, _ = invert(n, x, n_topics, uniforms)
    assert ((topics >= 0) & (topics < n_topics)).all()
    assert (weights[topics] > 0).all()


@pytest.mark.parametrize("n_topics", [1, 3, 8, 9, 17, 40, 100, 1000])
def test_each_topic_gets_its_share_of_the_uniforms(n_topics):
    n, x, weights = rows(n_topics, 0.01, 1, np.random.default_rng(n_topics))
    topics, _ = invert(n, x, n_topics, np.arange(2**20, dtype=np.float32) / 2**20)
    assert np.bincount(topics, minlength=n_topics) / 2**20 == pytest.approx(
        weights / weights.sum(), abs=2 * 2**-20
    )


@EXAMPLES
@given(st.lists(st.booleans(), min_size=1, max_size=20).filter(any), SEEDS)
def test_the_direct_draw_never_gives_a_topic_of_zero_weight(possible, seed):
    rng, n_topics = np.random.default_rng(seed), len(possible)
    prior = np.where(possible, 10 ** rng.uniform(-9, 9, n_topics), 1e-200)  # its square is 0
    model, old = Model([1], 2, n_topics, alpha=prior, beta=np.c_[prior, np.ones(n_topics)]), 0
    chain = model.sampler(States(np.array([0]), np.ones(2), np.array([old + 1]), {})).chain
    B = topic_totals(chain.counts.s, chain.priors.beta)
    count_token(chain.counts, 0, 0, old, -1)
    for u in (0.0, 1 - 2**-53):
        k = draw_label(chain.counts, chain.priors, B, 0, 0, u, np.empty(n_topics))
        assert k in np.flatnonzero(possible)


def test_priors_whose_product_underflows_still_give_each_topic_its_share():
    model = Model([1, 1, 1], 2, 2, alpha=1e-200, beta=1e-200)
    chain = model.sampler(States(np.array([0, 1, 1]), np.ones(2), np.array([1, 1, 2]), {})).chain
    B = topic_totals(chain.counts.s, chain.priors.beta)
    count_token(chain.counts, 0, 0, 0, -1)
    token = chain.counts, chain.priors, B, 0, 0
    assert [draw_label(*token, u, np.empty(2)) for u in (0.49, 0.51)] == [0, 1]
    with pytest.raises(ValueError, match="beta has the wrong shape"):
        chain.set_parameters(beta=np.ones(3))
