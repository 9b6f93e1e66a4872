import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import vslda_ppl as vs
from vslda_ppl.results.alignment import not_renumbered

RUN = {"chains": 3, "cores": 1, "progressbar": False, "verbose": False, "random_seed": 0}
WORDS = np.array(list("abcdefghijkl")).reshape(3, 4)
TOPIC_OF = np.repeat([0, 1, 2], [15, 10, 5])
TOKENS = [np.random.default_rng(d).choice(WORDS[k], 20).tolist() for d, k in enumerate(TOPIC_OF)]
CORPUS = vs.Corpus.from_tokens(TOKENS)


def block(alpha):
    z = vs.Labels("z", alpha, 0.9, CORPUS.lengths)
    vs.Words("w", z, vs.Selector("s", 0.9), 0.1, 1.0, observed=CORPUS)
    return z


@pytest.fixture(scope="module")
def model():
    with pm.Model(coords=CORPUS.coords(3) | {"other": [1, 2, 3]}) as model:
        alpha = pm.Gamma("alpha", 1, 1, dims="topic")
        z = block(alpha)
        pm.Deterministic("contrast", alpha[0] - alpha[1])
        pm.Deterministic("differences", alpha[:, None] - alpha, dims=("topic", "other"))
        sizes = pm.Deterministic("sizes", pt.eq(z, np.c_[1:4]).sum(axis=1), dims="topic")
        pm.Deterministic("first", sizes[0])
    return model


@pytest.mark.parametrize("keep_z", [False, True])
def test_deterministics_agree_with_the_renumbered_draws(model, keep_z):
    fit = vs.sample(model, tune=10, draws=10, sweeps=2, keep_z=keep_z, **RUN)
    assert (fit.idata["estimates"]["label"] != np.arange(3)).any()
    draws = {name: x.values for name, x in fit.idata["posterior"].variables.items()}
    alpha, sizes = draws["alpha"], draws["sizes"]
    np.testing.assert_allclose(draws["contrast"], alpha[..., 0] - alpha[..., 1])
    np.testing.assert_allclose(draws["differences"], alpha[..., None] - alpha[..., None, :])
    np.testing.assert_allclose(sizes / sizes.sum(axis=2, keepdims=True), draws["topic_share"])
    assert (draws["first"] == sizes[..., 0]).all() == keep_z
    assert fit.diagnose().not_renumbered == ([] if keep_z else ["first"])
    if keep_z:
        options = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
        pm.compute_log_likelihood(fit.idata, model=model, **options)
        assert np.isfinite(fit.idata["log_likelihood"]["w"]).all()


def test_topics_are_matched_though_a_variable_cannot_be():
    with pm.Model(coords=CORPUS.coords(3)):
        block(pm.Gamma("unlabelled", 1, 1, shape=3))
        fit = vs.sample(tune=20, draws=50, sweeps=2, keep_z=True, **RUN)
    assert fit.reliable.all()
    assert not_renumbered(fit.idata["posterior"]) == ["unlabelled", "z"]
    assert "Could not be renumbered: unlabelled, z." in fit.diagnose().sections["Checks"]
    z = fit.idata["posterior"]["z"].values[fit.reference_chain, 0].reshape(len(CORPUS), -1)
    np.testing.assert_array_equal(z.max(axis=1), fit.documents.idxmax(axis=1))


def test_expected_counts_leave_out_each_documents_own_prior():
    alpha = np.linspace(0.1, 5, len(CORPUS))[:, None] * np.ones(3)
    with pm.Model(coords=CORPUS.coords(3)):
        block(alpha)
        fit = vs.sample(tune=10, draws=10, sweeps=2, keep_z=True, **RUN)
    z = fit.idata["posterior"]["z"].values.reshape(3, 10, len(CORPUS), 20, 1)
    counted = (z == [1, 2, 3]).sum(axis=3).mean(axis=1)
    np.testing.assert_allclose(fit.expected_counts(), counted, atol=1e-3)
