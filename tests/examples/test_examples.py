"""Each example recovers what its generator planted, to within four posterior deviations."""

import inspect

import numpy as np
import pytest

import vslda_ppl as vs
from examples import document_tau, hierarchical, prevalence, seeded, word_features

RUN = {"cores": 1, "tune": 80, "draws": 60, "sweeps": 10, "random_seed": 1}


def fitted(example, chains=1):
    data = example.generate()
    model = example.model(data.corpus, **data.arguments)
    fit = vs.sample(model, chains=chains, progressbar=False, verbose=False, **RUN)
    assert sorted(data.order(fit)) == [0, 1, 2, 3]
    return data, fit


def recovers(draws, truth, largest_sd):
    """The bound on the deviation is well under the prior's, so that a vague posterior fails."""
    mean, sd = draws.mean(("chain", "draw")).values, draws.std(("chain", "draw")).values
    return np.all(np.abs(mean - truth) < 4 * sd) and sd.mean() < largest_sd


@pytest.mark.parametrize("example", [hierarchical, word_features, prevalence, seeded, document_tau])
def test_a_model_takes_at_most_20_lines(example):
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


def test_prevalence():
    data, fit = fitted(prevalence, chains=2)
    effect = fit.idata["posterior"]["effect"].isel(topic=data.order(fit))
    assert recovers(effect, data.truth["effect"], 0.2) and not recovers(effect, 0, 0.2)


def test_seeded_topics_keep_their_numbers():
    data, fit = fitted(seeded, chains=2)
    assert data.order(fit)[:2].tolist() == [0, 1]


def test_document_tau():
    data, fit = fitted(document_tau)
    posterior = fit.idata["posterior"]
    assert recovers(posterior["tau"], data.truth["tau"], 0.1)
    assert not recovers(posterior["tau"], data.truth["tau"][::-1], 0.1)
    assert recovers(posterior["pooling"], data.truth["pooling"], 1)
