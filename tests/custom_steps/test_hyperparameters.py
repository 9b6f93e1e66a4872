from dataclasses import replace

import numpy as np
import pytest
from scipy.special import digamma

from custom_steps.moves.hyperparameters import update_concentrations
from validation.exactness import oracle
from validation.exactness.conditionals import hyperparameter_moments
from validation.exactness.invariance import MODELS
from validation.exactness.model import Model, Prior, States
from validation.exactness.simulator import simulate

LEARNED = replace(MODELS["learned"], lengths=[20, 0, 35, 10, 25], n_words=12)
SYMMETRIC = replace(LEARNED, alpha=Prior(2.0, 3.0))
UNEQUAL = replace(LEARNED, alpha=Prior(np.array([1.0, 2, 4]), np.array([3.0, 1, 2]), (3,)))


@pytest.mark.parametrize("model", [SYMMETRIC, UNEQUAL], ids=["one alpha", "alpha_k"])
def test_draws_match_quadrature(model):
    rng = np.random.default_rng(1)
    verdict = hyperparameter_moments(model, simulate(model, 1, rng).take(0), 4000, rng)
    assert verdict.passed, verdict


@pytest.mark.parametrize("informative", [False, True])
def test_an_empty_class_leaves_its_parameters_at_their_priors(informative):
    model, rng = replace(SYMMETRIC, forced_words={}), np.random.default_rng(1)
    state = simulate(model, 1, rng).take(0)
    state = state._replace(s=np.full(12, informative), z=np.maximum(state.z, 1) * informative)
    verdict = hyperparameter_moments(model, state, 2000, rng)
    assert verdict.passed, verdict


def fixed_point(counts, x):
    """The numerators for each column, and the denominator, of Minka's update."""
    X = np.broadcast_to(x, counts.shape[1]).sum()
    return x * (digamma(counts + x) - digamma(x)).sum(0), sum(
        digamma(counts.sum(1) + X) - digamma(X)
    )


@pytest.mark.parametrize("model", [SYMMETRIC, LEARNED], ids=["one alpha", "alpha_k"])
def test_minka_is_the_digamma_formula(model):
    rng = np.random.default_rng(1)
    states = simulate(model, 1, rng)
    state, (by_document, by_word, _) = states.take(0), oracle.recount(model, states)
    tables = {
        "alpha": by_document[0, :, 1:],
        "beta": by_word[0, 1:][:, state.s],
        "gamma": by_word[0, :1][:, ~state.s],
    }
    chain = model.sampler(state).chain
    update_concentrations(chain, model.learned, rng, minka=True)
    for role, counts in tables.items():
        above, below = fixed_point(counts, state.values[role])
        expected = (above if model.learned[role].shape else above.mean()) / below
        assert chain.parameters[role] == pytest.approx(expected, rel=1e-10, abs=1e-6)


def test_vague_priors_never_give_an_impossible_state():
    vague, rng = Prior(1e-3, 1e-3), np.random.default_rng(1)
    priors = dict.fromkeys(["beta", "gamma", "tau", "lam"], vague)
    model = Model([2, 1], 3, 3, alpha=Prior(1e-3, 1e-3, (3,)), **priors)
    values = {role: np.full(prior.shape, 0.5) for role, prior in model.learned.items()}
    sampler = model.sampler(States(np.array([0, 0, 1]), np.ones(3), np.ones(3), values), sweeps=1)
    smallest = 1.0
    for _ in range(500):
        sampler.draw(rng)
        assert np.isfinite(sampler.chain.log_joint())
        smallest = min(smallest, sampler.chain.parameters["alpha"].min())
    assert 0 < smallest < 1e-100
