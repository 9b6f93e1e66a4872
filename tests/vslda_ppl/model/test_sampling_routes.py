"""`pm.sample` and `vs.sample` give the exact posterior, whichever step takes alpha and beta."""

import itertools
from collections import Counter

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats

import vslda_ppl as vs
from vslda_ppl.model.collapsed import labels_density, words_density

CORPUS = vs.Corpus(np.repeat([0, 1], 4), np.array([0, 4, 8]), ["a", "b"])
RUN = {
    "chains": 1,
    "cores": 1,
    "random_seed": 1,
    "quiet": True,
    "compute_convergence_checks": False,
}


def exact_means():
    """E[alpha] and E[beta] under Exponential(1) priors: s and z enumerated, the rest on a grid."""
    grid = stats.expon.ppf((np.arange(60) + 0.5) / 60)
    joint, tau = np.zeros((60, 60)), np.array([0.9])
    # A document repeats one word, so every order of its labels has the same probability.
    orders = Counter(tuple(sorted(labels)) for labels in itertools.product(range(3), repeat=4))
    for first, second in itertools.product(orders, repeat=2):
        z = np.array(first + second)
        s = np.bincount(CORPUS.words, z) > 0
        if np.array_equal(s[CORPUS.words], z > 0):
            points = grid.reshape(-1, 1, 1)
            by_alpha = [labels_density(z, CORPUS.lengths, 2, x, tau)[0] for x in points]
            by_beta = [words_density(CORPUS.words, z, s, x, np.ones(1))[0] for x in points]
            joint += orders[first] * orders[second] * np.exp(np.add.outer(by_alpha, by_beta))
    return {"alpha": joint.sum(1) @ grid / joint.sum(), "beta": joint.sum(0) @ grid / joint.sum()}


@pytest.fixture(scope="module")
def exact():
    return exact_means()


@pytest.mark.parametrize("by_nuts", [False, True])
@pytest.mark.parametrize("route", ["pm.sample", "vs.sample"])
def test_both_routes_match_enumeration(exact, by_nuts, route):
    with pm.Model(coords=CORPUS.coords(2)):
        alpha, beta = pm.Exponential("alpha", 1), pm.Exponential("beta", 1)
        if by_nuts:
            alpha, beta = pm.Deterministic("a", alpha), pm.Deterministic("b", beta)
        z = vs.Labels("z", alpha, 0.9, CORPUS.lengths)
        vs.Words("w", z, vs.Selector("s", 0.5), beta, observed=CORPUS)
        if route == "pm.sample":
            idata = pm.sample(2500, tune=200, vslda={"sweeps": 1}, **RUN)
        else:
            run = {"chains": 1, "random_seed": 2, "progressbar": False, "verbose": False}
            idata = vs.sample(draws=2500, tune=200, sweeps=1, **run).idata
    assert ("n_steps" in idata["sample_stats"]) == by_nuts
    error = az.mcse(idata, var_names=list(exact))
    for name, mean in exact.items():
        assert float(idata["posterior"][name].mean()) == pytest.approx(
            mean, abs=4 * float(error[name])
        )
        assert abs(mean - 1) > 4 * error[name], "the prior alone must not pass"


def test_pm_sample_gives_the_same_draws_in_workers_that_are_not_forks():
    run = RUN | {"chains": 2, "tune": 30, "mp_ctx": "forkserver"}
    with vs.build_model(CORPUS, 2):
        here, there = (pm.sample(10, **run | {"cores": n})["posterior"]["beta"] for n in (1, 2))
    np.testing.assert_array_equal(here, there)


def test_a_selector_fixed_by_do_is_respected():
    s = np.array([1, 0], np.int8)
    with pm.do(vs.build_model(CORPUS, 2), {"s": s}):
        idata = pm.sample(20, tune=5, **RUN)
    assert ((idata["posterior"]["z"] > 0) == s[CORPUS.words]).all()
    assert "n_steps" not in idata["sample_stats"]


def test_a_potential_on_z_stops_sampling():
    with vs.build_model(CORPUS, 2) as model, pytest.raises(ValueError, match="'bonus' depends"):
        pm.Potential("bonus", model["z"].sum() * 0.1)
        pm.sample(5, tune=5, **RUN)
