"""Each example recovers what its generator planted, to within four posterior deviations."""

import inspect

import numpy as np
import pytest

import vslda_ppl as vs
from custom_steps.graph import read_model
from examples import document_tau, hierarchical, word_features

RUN = {"cores": 1, "tune": 80, "draws": 60, "sweeps": 10, "random_seed": 1}


def fitted(example):
    data = example.generate()
    model = example.model(data.corpus, paper_prior=True, **data.arguments)
    fit = vs.sample(model, chains=1, progressbar=False, verbose=False, **RUN)
    assert sorted(data.order(fit)) == [0, 1, 2, 3]
    return data, fit


def recovers(draws, truth, largest_sd):
    """The bound on the deviation is well under the prior's, so that a vague posterior fails."""
    mean, sd = draws.mean(("chain", "draw")).values, draws.std(("chain", "draw")).values
    return np.all(np.abs(mean - truth) < 4 * sd) and sd.mean() < largest_sd


@pytest.mark.parametrize("example", [hierarchical, word_features, document_tau])
def test_a_model_is_short_and_has_the_default_word_costs(example):
    data = example.generate()
    models = example.model(data.corpus, **data.arguments), vs.build_model(data.corpus, 4)
    own, default = (read_model(x).parameters(x.initial_point())["logit_offset"] for x in models)
    assert own == pytest.approx(default)
    assert len(inspect.getsourcelines(example.model)[0]) <= 20


def test_hierarchical():
    data, fit = fitted(hierarchical)
    posterior = fit.idata["posterior"]
    base = posterior["base"].isel(topic=data.order(fit))
    assert recovers(base, data.truth["base"], 0.04) and not recovers(base, 0.25, 0.04)
    assert recovers(posterior["concentration"], data.truth["concentration"], 0.15)


def test_word_features():
    data, fit = fitted(word_features)
    effect = fit.idata["posterior"]["effect"]
    assert recovers(effect, data.truth["effect"], 0.5) and not recovers(effect, 0, 0.5)


def test_document_tau():
    data, fit = fitted(document_tau)
    posterior = fit.idata["posterior"]
    assert recovers(posterior["tau"], data.truth["tau"], 0.1)
    assert not recovers(posterior["tau"], data.truth["tau"][::-1], 0.1)
    assert recovers(posterior["pooling"], data.truth["pooling"], 1)
