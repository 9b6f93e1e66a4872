"""Frequencies against the exact posterior. Each check has a false-alarm rate of 1 in 10,000."""

from contextlib import nullcontext

import numpy as np
import pymc as pm
import pytest

import vslda_ppl as vs
from tests.custom_steps.pymc_models import as_corpus, as_pymc
from validation.exactness import oracle
from validation.exactness.bugs import planted
from validation.exactness.enumeration import CASES, GENERAL, MANY_JUMPS, compare, run
from validation.exactness.model import States
from validation.exactness.updates import KERNELS

RUN = {"chains": 1, "cores": 1, "tune": 50, "random_seed": 1}


def states_of(posterior, words):
    s, z = (posterior[name].to_numpy()[0] for name in "sz")
    return States(np.tile(words, (len(z), 1)), s, z, {})


def test_the_oracle_agrees_with_a_separate_enumeration():
    states, probabilities = oracle.posterior(*CASES["four words"])
    assert probabilities @ states.s == pytest.approx([0.5187, 0.5315, 0.4158, 0.4229], abs=5e-5)


@pytest.mark.parametrize(
    ("name", "particles"),
    [
        *((name, 1) for name in CASES),
        ("four words", 5),
        ("unseen words, empty documents", 3),
        (GENERAL, 3),
    ],
)
def test_frequencies_match_enumeration(name, particles):
    draws = run(CASES[name], 3000, np.random.default_rng(1), particles=particles)
    verdict = compare(CASES[name], draws)
    assert verdict.passed, verdict


@pytest.mark.parametrize("name", ["plain LDA", "unseen words, empty documents"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_the_sweeps_of_large_models_match_enumeration(kernel, name):
    draws = run(CASES[name], 2000, np.random.default_rng(1), sweep=KERNELS[kernel])
    verdict = compare(CASES[name], draws)
    assert verdict.passed, verdict


@pytest.mark.parametrize(
    ("kernel", "bug"),
    [
        ("sweep in blocks", "Masses of the word blocks set to their means, not drawn"),
        ("sparse sweep", "A token left in its topic's size, in the sparse sweep"),
    ],
)
def test_a_bug_in_them_fails_the_same_test(kernel, bug):
    with planted(bug):
        draws = run(CASES["plain LDA"], 2000, np.random.default_rng(1), sweep=KERNELS[kernel])
    assert not compare(CASES["plain LDA"], draws).passed


@pytest.mark.parametrize("particles", [1, 5])
def test_equation_7_as_printed_fails_the_same_test(particles):
    case = CASES["four words"]
    draws = run(case, 3000, np.random.default_rng(1), particles=particles, as_printed=True)
    assert not compare(case, draws).passed
    assert (draws.s.mean(axis=0) < 0.35).all()


@pytest.mark.parametrize("name", ["all learned", GENERAL, "normal", "bernoulli"])
def test_plain_pm_sample_matches_enumeration(name):
    case = CASES[name]
    with as_pymc(*case):
        idata = pm.sample(
            2500, vslda={"sweeps": 5}, quiet=True, compute_convergence_checks=False, **RUN
        )
    assert idata["sample_stats"]["merge_splits"].sum() > 100
    verdict = compare(case, states_of(idata["posterior"], case.words))
    assert verdict.passed, verdict


@pytest.mark.parametrize("selection", ["exact", "paper"])
def test_fit_matches_enumeration_unless_it_follows_the_paper(selection):
    case = CASES["four words"]
    priors = {"alpha": 0.5, "beta": 0.3, "gamma": 1.0, "lam": None, "tau": None, "word_cost": 0}
    quietly = {"progressbar": False, "verbose": False, "keep_z": True}
    fit = vs.fit(
        as_corpus(*case), 2, selection=selection, draws=2000, sweeps=2, **priors, **quietly, **RUN
    )
    # A fit renumbers each draw's topics. This posterior is symmetric, so undo that at random.
    states = states_of(fit.idata["posterior"], case.words)
    swap = np.random.default_rng(1).random((2000, 1)) < 0.5
    verdict = compare(
        case, states._replace(z=np.where(swap & (states.z > 0), 3 - states.z, states.z))
    )
    assert verdict.passed == (selection == "exact"), verdict


@pytest.mark.parametrize("bug", [None, "Choice of word dropped from the jump"])
def test_the_jump_matches_enumeration_unless_its_ratio_is_wrong(bug):
    case = CASES["four words"]
    with planted(bug) if bug else nullcontext():
        verdict = compare(case, run(case, 3000, np.random.default_rng(1), MANY_JUMPS))
    assert verdict.passed == (bug is None), verdict
