"""Geweke's and Gandy and Scott's tests. Each has a false-alarm rate of 1 in 10,000."""

import numpy as np
import pytest
from scipy import stats

from validation.exactness import oracle
from validation.exactness.invariance import GANDY_SCOTT, GEWEKE, MODELS, gandy_scott, geweke
from validation.exactness.model import Model, Prior
from validation.exactness.simulator import simulate
from validation.exactness.statistics import FALSE_ALARM
from validation.exactness.updates import UPDATES


@pytest.mark.parametrize(
    ("test", "model", "update", "replicates"),
    [*((gandy_scott, *trial) for trial in GANDY_SCOTT), *((geweke, *trial) for trial in GEWEKE)],
)
def test_each_update_is_invariant(test, model, update, replicates):
    verdict = test(MODELS[model], UPDATES[update], replicates, np.random.default_rng(1))
    assert verdict.passed, verdict


@pytest.mark.parametrize("test", [gandy_scott, geweke])
def test_equation_7_as_printed_is_not_invariant(test):
    rng = np.random.default_rng(1)
    assert not test(MODELS["learned"], UPDATES["select"], 300, rng, as_printed=True).passed


def test_an_update_that_does_nothing_fails():
    assert not gandy_scott(MODELS["general"], lambda *_: None, 20, np.random.default_rng(1)).passed


def test_the_simulator_draws_from_equation_4_when_classes_are_often_empty():
    model = Model([2], 2, 2, alpha=[0.3, 1.0], tau=Prior(1.0, 1.0), lam=Prior(2.0, 1.0))
    draws, exact, seen = simulate(model, 50_000, np.random.default_rng(1)), [], []
    for words in np.ndindex(2, 2):
        states = oracle.every_state(model, np.array(words))
        exact += list(np.exp(oracle.log_marginal(model, states)))
        for s, z in zip(states.s, states.z, strict=True):
            seen.append(np.hstack([draws.w == words, draws.s == s, draws.z == z]).all(1).sum())
    assert sum(exact) < 0.8
    assert stats.chisquare(seen, np.array(exact) / sum(exact) * 50_000).pvalue > FALSE_ALARM
