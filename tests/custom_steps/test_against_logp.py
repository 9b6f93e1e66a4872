"""The kernels' conditionals, acceptance ratios and log joint, against PyMC's own logp."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from custom_steps.conditional import draw_label
from custom_steps.state import count_token, topic_totals
from custom_steps.step import VsLDAStep
from tests.custom_steps.pymc_models import as_pymc, pymc_density
from validation.exactness import conditionals, oracle
from validation.exactness.conditionals import RATIO_TOLERANCE, relabellings, selector_error
from validation.exactness.enumeration import CASES, GENERAL, run
from validation.exactness.invariance import MODELS
from validation.exactness.model import States
from validation.exactness.simulator import simulate
from validation.exactness.statistics import FALSE_ALARM
from validation.exactness.updates import general_sweep


def simulated(model):
    return simulate(model, 1, np.random.default_rng(1)).take(0)


@pytest.mark.parametrize(
    "name", [name for name, (x, _) in CASES.items() if not (x.learned or x.response)]
)
def test_the_oracle_and_the_chain_have_the_log_joint_of_pymc(name):
    model, words = CASES[name]
    states = run(CASES[name], 30, np.random.default_rng(1))
    expected = pymc_density(model, words)(states)
    assert np.isfinite(expected).all()
    assert oracle.log_joint(model, states) == pytest.approx(expected, abs=1e-9)
    chains = [model.sampler(states.take(r)).chain for r in range(30)]
    assert [chain.log_joint() for chain in chains] == pytest.approx(expected, abs=1e-9)


def test_the_statistics_describe_the_point_that_the_step_returns():
    with as_pymc(*CASES["all learned"]) as model:
        step, point = VsLDAStep(rng=1), model.initial_point()
        logp = model.compile_logp([model[name] for name in "szw"], mode="FAST_COMPILE")
    for _ in range(20):
        point, (statistics,) = step.step(point)
        assert statistics["log_joint"] == pytest.approx(logp(point), abs=1e-9)
        assert statistics["informative_words"] == point["s"].sum()
        assert statistics["informative_tokens"] == np.count_nonzero(point["z"])


def test_the_direct_draw_inverts_the_conditional():
    model = MODELS["general"]
    state = simulated(model)
    chain, density = model.sampler(state).chain, pymc_density(model, state.w)
    B = topic_totals(chain.counts.s, chain.priors.beta)
    assert state.z.any()
    for i in np.flatnonzero(state.z):
        ends = softmax(density(relabellings(state, [i], [1, 2, 3]))).cumsum()
        d, j, old = model.documents[i], state.w[i], state.z[i] - 1
        count_token(chain.counts, d, j, old, -1)
        token, room = (chain.counts, chain.priors, B, d, j), np.empty(3)
        for k, end in enumerate(ends[:-1]):
            drawn = [draw_label(*token, end + e, room) for e in (-1e-9, 1e-9)]
            assert drawn == [k, k + 1]
        chain.set_position(state.s, state.z)


@pytest.mark.parametrize("name", ["large", "20 topics"])
def test_the_vectorised_sweep_draws_from_the_conditional(name):
    model, rng = MODELS[name], np.random.default_rng(1)
    state = simulated(model)
    verdict = conditionals.label_frequencies(
        model, state, pymc_density(model, state.w), 10_000, rng
    )
    assert verdict.passed, verdict


def test_the_fast_sweep_draws_as_the_general_one_does():
    model, rng = MODELS["20 topics"], np.random.default_rng(1)
    state = simulated(model)
    sweeps = (lambda x: x.sweep(1, rng)), (lambda x: general_sweep(x, rng, 1))
    i = np.flatnonzero(state.z)[0]
    drawn = [conditionals.redraws(model, state, i, sweep, 10_000)[0] for sweep in sweeps]
    table = np.array([np.bincount(labels, minlength=20) for labels in drawn])
    table = table[:, table.sum(axis=0) >= 20]
    assert table.shape[1] > 5
    assert stats.chi2_contingency(table).pvalue > FALSE_ALARM


@pytest.mark.parametrize(
    "name",
    ["four words", "unseen words, empty documents", "one topic", "forced words", GENERAL],
)
def test_selector_ratios(name):
    model, words = CASES[name]
    density, everything = pymc_density(model, words), model.forced != 0
    middle = run(CASES[name], 1, np.random.default_rng(1)).take(0)
    for s in (everything, model.forced == 1):  # so that each class is emptied
        state = middle._replace(s=s, z=np.maximum(middle.z, 1) * s[words])
        for j in np.flatnonzero(model.forced < 0):
            assert selector_error(model, state, j, density) < RATIO_TOLERANCE


@pytest.mark.parametrize(
    "priors",
    [
        {"beta": 40.0},
        {"alpha": 1e-20, "beta": 1e-15, "gamma": 1e-30},
        {"alpha": 1e12, "beta": 1e15, "gamma": 1e15},
        {"beta": [1e9, 1e-9, 1e-9, 1e-9], "gamma": [1e9, 1e-9, 1e-9, 1e-9]},
    ],
    ids=["broad", "tiny", "huge", "uneven"],
)
def test_selector_ratios_under_extreme_priors(priors):
    model, words = CASES[GENERAL]
    model = replace(model, **priors)
    density = pymc_density(model, words)
    for s in np.array([[1, 1, 0, 1], [0, 0, 1, 1]], bool):
        state = States(words, s, s[words] * 2, {})
        assert selector_error(model, state, 0, density) < RATIO_TOLERANCE


def test_a_sweep_keeps_up_with_a_shrinking_topic():
    assert conditionals.lopsided_sweep(10_000, np.random.default_rng(1)).passed


def test_merge_split_weights():
    model, words = CASES[GENERAL]
    state = States(words, np.ones(4, bool), np.array([1, 2, 3, 1, 2, 3]), {})
    density = pymc_density(model, words)
    for a, c in permutations([1, 2, 3], 2):
        assert conditionals.split_error(model, state, a, c, density) < 1e-10


@pytest.mark.parametrize("beta", [0.02, 0.9, 3.0])
def test_selector_ratios_in_a_large_vocabulary(beta):
    """Here the topics' normalisers come from Stirling's series."""
    model = replace(MODELS["large"], n_words=3000, beta=beta)
    state = simulated(model)
    j = np.flatnonzero(np.bincount(state.w) == 2)[0]
    assert selector_error(model, state, j, pymc_density(model, state.w)) < RATIO_TOLERANCE
