"""The counts always equal a recount of the labels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from custom_steps.fast import dense
from validation.exactness import oracle
from validation.exactness.enumeration import case
from validation.exactness.model import ROLES, Model, Prior, States, position
from validation.exactness.updates import UPDATES

MOVES = UPDATES | {
    "reselect": lambda x, rng: x.chain.reselect(rng.random(x.chain.n_words) < 0.5, rng),
    "scatter": lambda x, rng: x.chain.scatter(rng.random(x.chain.n_words) < 0.5, rng),
}


@st.composite
def samplers(draw):
    V, K = draw(st.integers(1, 8)), draw(st.sampled_from([1, 2, 3, 16, 17, 32]))
    document = st.lists(st.integers(0, V - 1), max_size=12)
    documents = draw(st.lists(document, min_size=1, max_size=6).filter(any_tokens))
    D, rng = len(documents), np.random.default_rng(draw(st.integers(0, 2**32)))
    documents = [words * draw(st.sampled_from([1, 20])) for words in documents]
    spread = draw(st.sampled_from([1, 20]))
    shapes = {"alpha": [(K,), (D, K)], "beta": [(V,), (K, V)], "gamma": [(V,)]}
    priors = {
        role: 10 ** rng.uniform(-spread, spread, draw(st.sampled_from([(), *options])))
        for role, options in shapes.items()
    }
    priors["tau"] = rng.uniform(0.1, 0.9, draw(st.sampled_from([(), (D,)])))
    priors |= dict.fromkeys(draw(st.lists(st.sampled_from(ROLES))), Prior(1.0, 1.0))
    forced = draw(st.dictionaries(st.integers(0, V - 1), st.integers(0, 1)))
    model, words = case(documents, V, K, forced_words=forced, **priors)
    s = np.where(model.forced < 0, rng.random(V) < 0.7, model.forced > 0)
    z = rng.integers(1, K + 1, len(words)) * s[words]
    state = States(words, s, z, dict.fromkeys(model.learned, 0.5))
    return model, model.sampler(state, particles=draw(st.integers(1, 3)), sweeps=2), rng


def any_tokens(documents):
    return any(map(len, documents))


def recounted(model, sampler):
    states = States.stack([position(sampler)])
    by_document, by_word, _ = oracle.recount(model, states)
    n_dk, n_kj = by_document[0, :, 1:], by_word[0, 1:]
    padding = (0, 0), (0, sampler.chain.counts.n_dk.shape[1] - model.n_topics)
    tables = {"n_dk": np.pad(n_dk, padding), "n_kj": np.pad(n_kj.T, padding)}
    return tables | {"n_d": n_dk.sum(1), "n_k": n_kj.sum(1)}


def assert_counted(model, sampler, extra=0):
    for name, expected in recounted(model, sampler).items():
        counts = getattr(sampler.chain.counts, name)
        np.testing.assert_array_equal(counts - (extra and extra[name]), expected, err_msg=name)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(samplers(), st.permutations(list(MOVES)))
def test_after_every_kind_of_update(drawn, moves):
    model, sampler, rng = drawn
    for name in moves:
        MOVES[name](sampler, rng)
        assert_counted(model, sampler)
        sampler.chain.check_position(sampler.chain.counts.s, sampler.chain.labels())
        assert np.isfinite(sampler.chain.log_joint())


@pytest.mark.parametrize("planned", [0, dense.PLANNED], ids=["plans made afresh", "plans kept"])
def test_a_sweep_reaches_every_token_of_a_corpus_of_many_blocks(monkeypatch, planned):
    monkeypatch.setattr(dense, "PLANNED", planned)
    rng, alpha = np.random.default_rng(1), [1e-11, 1e8, 1e8]
    model = Model(rng.integers(0, 4, 12_000).tolist(), 1500, 3, alpha=alpha, beta=1.0)
    words, s = rng.integers(0, 1500, sum(model.lengths)), rng.random(1500) < 0.8
    sampler = model.sampler(States(words, s, s[words], {}), blocks=4)
    sampler.sweep(1, rng)
    assert len(sampler.chain.tokens.blocks) == 5
    assert sampler.chain.counts.n_k[0] == 0
    sampler.draw(rng)
    assert_counted(model, sampler)


@pytest.mark.parametrize("offset", [2**24 + 1, 2**29 + 1])
def test_counts_that_float32_cannot_hold_stay_exact(offset):
    model, words = case([[0, 1, 2] * 30, [1, 2] * 20], 3, 3, forced_words={0: 1})
    rng = np.random.default_rng(1)
    sampler = model.sampler(States(words, np.ones(3, bool), np.ones_like(words), {}))
    counts = sampler.chain.counts
    extra = {name: np.zeros_like(x) for name, x in recounted(model, sampler).items()}
    extra["n_dk"][0, :3] = extra["n_kj"][0, :3] = extra["n_k"][:] = offset
    extra["n_d"][0] = 3 * offset
    for name, more in extra.items():
        getattr(counts, name)[:] += more.astype(np.int32)
    sampler.sweep(20, rng)
    assert len(set(sampler.chain.labels())) == 3
    assert_counted(model, sampler, extra)
    sampler.select(1, rng)
    assert sampler.tally["flips"]
    assert_counted(model, sampler, extra)
