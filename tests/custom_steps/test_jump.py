"""The jump's reach. Its invariance is tested with the other updates."""

from itertools import product

import numpy as np
import pytest

from custom_steps.moves import jump
from validation.exactness.model import Model, Prior, States

FLAT = Prior(1.0, 1.0)


def sampler_at(frequency, s):
    """Words in a random order, which have no topical structure."""
    rng = np.random.default_rng(0)
    words = rng.permutation(np.repeat(np.arange(len(s)), frequency))
    model = Model([len(words) // 200] * 200, len(s), 10, alpha=0.1, beta=0.5, tau=FLAT, lam=FLAT)
    sampler = model.sampler(States(words, s, s[words], {"tau": 0.5, "lam": 0.5}))
    sampler.chain.scatter(s, rng)
    sampler.sweep(100, rng)
    return sampler, rng


def test_the_proposals_sum_to_one():
    chances, rarest, lone = (
        np.array([0.1, 0.2, 0.3, 0.4]),
        np.array([2, 0, 3]),
        np.eye(4, dtype=bool),
    )
    others = [np.array(s) for s in product([False, True], repeat=4) if sum(s) != 1]
    sets, words = (
        sum(np.exp(jump.log_proposal(s, lone[1], chances, rarest)) for s in x)
        for x in (others, lone)
    )
    rng, drawn = np.random.default_rng(0), []
    for _ in range(20_000):
        drawn.append(jump.draw_set(4, rarest, rng).sum() != 1)
    assert words == pytest.approx(1 - jump.TO_SET)
    assert sets / jump.TO_SET == pytest.approx(np.mean(drawn), abs=4 * 0.5 / 20_000**0.5)


def test_a_lone_word_gives_way_to_words_too_rare_for_the_background():
    sampler, rng = sampler_at([1] * 10 + [399] * 10, np.arange(20) == 19)
    sampler.jump(2000, rng)
    assert sampler.chain.counts.s[:10].sum() >= 8
    assert not sampler.chain.counts.s[10:].any()


@pytest.mark.parametrize("tuning", [True, False])
def test_only_tuning_leaves_the_complement_of_a_word_with_most_of_the_tokens(tuning):
    sampler, rng = sampler_at([7600, *range(6, 93, 3), 8], np.arange(31) > 0)
    sampler.jump(400, rng, tuning)
    assert sampler.chain.counts.s[0] == tuning
