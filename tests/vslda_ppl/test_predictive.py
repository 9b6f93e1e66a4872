import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy.special import logsumexp

import vslda_ppl as vs

CORPUS = vs.Corpus(np.array([0, 0, 1, 2, 1, 3]), np.array([0, 4, 4, 6]), ["a", "b", "c", "d"])
S, Z = np.array([1, 1, 0, 0], np.int8), np.array([1, 1, 2, 0, 2, 0], np.uint8)
N_DK = np.array([[2, 1], [0, 0], [0, 1]])
PHI = np.array([[2.3, 0.3, 0, 0], [0.3, 2.3, 0, 0]]) / 2.6  # posterior means at beta 0.3
PSI = np.array([0, 0, 0.5, 0.5])
PRIORS = [(np.array([0.5, 1.5]), 0.7), (np.array([[0.5, 1.5], [1, 1], [4, 0.2]]), [0.3, 0.5, 0.9])]
QUIET = {"cores": 1, "progressbar": False, "verbose": False, "random_seed": 1}


def repeated(draws, **values):
    """A posterior that holds one state."""
    variables = {
        name: (("chain", "draw", f"{name}_dim"), np.tile(x, (1, draws, 1)))
        for name, x in ({"s": S, "z": Z} | values).items()
    }
    return xr.DataTree.from_dict(
        {"posterior": xr.Dataset(variables, {"chain": [0], "draw": range(draws)})}
    )


def fixed_model(alpha, tau):
    return vs.build_model(CORPUS, 2, alpha=alpha, tau=tau, beta=0.3, gamma=1)


@pytest.mark.parametrize(("alpha", "tau"), PRIORS)
def test_replicates_follow_the_fitted_counts(alpha, tau):
    tree = vs.posterior_predictive(repeated(2000), fixed_model(alpha, tau), random_seed=0)
    seen = (tree["posterior_predictive"]["w"].values[0, :, :, None] == np.arange(4)).mean(axis=0)

    def largest_z_score(n_dk, phi):
        theta = (alpha + n_dk) / (alpha + n_dk).sum(axis=1, keepdims=True)
        t = np.reshape(tau, (-1, 1))
        p = np.repeat(t * theta @ phi + (1 - t) * PSI, CORPUS.lengths, axis=0)
        return np.max(np.abs(seen - p) / np.sqrt(p * (1 - p) / 2000))

    assert largest_z_score(N_DK, PHI) < 4
    assert largest_z_score(0 * N_DK, PHI) > 4
    assert largest_z_score(N_DK, np.tile([0.5, 0.5, 0, 0], (2, 1))) > 4


def test_no_token_falls_in_an_empty_class():
    posterior = repeated(50, s=np.ones(4, np.int8), z=np.ones(6, np.uint8))
    tree = vs.posterior_predictive(posterior, fixed_model(1, 0.5), random_seed=0)
    assert tree["posterior_predictive"]["w"].min() >= 0


@pytest.mark.parametrize(("alpha", "tau"), PRIORS)
def test_log_likelihood_integrates_theta_out(alpha, tau):
    tree = vs.log_likelihood(repeated(1000), fixed_model(alpha, tau), random_seed=0)
    scores = tree["log_likelihood"]["w"].values[0]
    assert (scores[:, 1] == 0).all()
    # The last document has one token of each class, so its mean likelihood factorises.
    a, t = np.broadcast_to(alpha, (3, 2))[2], np.broadcast_to(tau, 3)[2]
    expected = t * (a / a.sum()) @ PHI[:, 1] * (1 - t) * PSI[3]
    error = np.exp(scores[:, 2]).std() / np.sqrt(1000)
    assert np.exp(logsumexp(scores[:, 2])) / 1000 == pytest.approx(expected, abs=4 * error)
    assert error < expected / 20


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_arviz_prefers_the_true_number_of_topics():
    corpus = vs.paper_corpus(0, n_documents=60).corpus
    run = {"chains": 2, "tune": 30, "draws": 60, "sweeps": 2, "keep_z": True, "word_cost": 0}
    fits = {f"K={k}": vs.fit(corpus, k, **run, **QUIET) for k in (2, 10)}
    trees = {name: vs.log_likelihood(fit, random_seed=0) for name, fit in fits.items()}
    assert az.compare(trees).index[0] == "K=10"
    replicates = vs.posterior_predictive(fits["K=10"], draws=3)
    assert replicates["posterior_predictive"]["w"].shape == (2, 3, corpus.n_tokens)
    assert replicates["posterior"]["draw"].values.tolist() == [19, 39, 59]


def test_what_is_missing_is_named():
    with pytest.raises(ValueError, match="keep_z=True"):
        vs.posterior_predictive(vs.fit(CORPUS, 2, chains=1, tune=1, draws=4, **QUIET))
    with pytest.raises(ValueError, match="Pass the model"):
        vs.log_likelihood(repeated(2))
    with pytest.raises(ValueError, match=r"no draws of \['alpha'\]"):
        vs.log_likelihood(repeated(2), fixed_model(None, 0.5))
    with pytest.raises(ValueError, match="from 1 to 2"):
        vs.log_likelihood(repeated(2), fixed_model(1, 0.5), draws=3)


@pytest.mark.filterwarnings("ignore:The following trace variables")
def test_pymcs_own_posterior_predictive_is_refused():
    with pytest.raises(ValueError, match=r"vs\.posterior_predictive"):
        pm.sample_posterior_predictive(repeated(2), fixed_model(1, 0.5), progressbar=False)
