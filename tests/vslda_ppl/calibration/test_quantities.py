import numpy as np
import pymc as pm
import pytest
from scipy import stats

import vslda_ppl as vs
from validation.sbc import blank_corpus, example, small, supervised
from vslda_ppl.calibration.replicate import Simulator


def prior_draw(model):
    simulator, rng = Simulator(model, {}), np.random.default_rng(0)
    corpus, values = simulator.observe_prior_draw(rng)
    return simulator, corpus, values


def test_no_quantity_depends_on_the_labels():
    simulator, corpus, values = prior_draw(example("prevalence", "exact"))
    order = np.array([2, 0, 1])
    swapped = values | {name: values[name][..., order] for name in ("baseline", "scaled_effect")}
    swapped["z"] = np.append(0, order.argsort() + 1)[values["z"]]
    rng = np.random.default_rng(0)
    before, after = (simulator.quantities(corpus, x, rng) for x in (values, swapped))
    assert {"sum of alpha", "scaled_effect[0, topic 1]", "tau", "beta"} <= before.keys()
    assert after == pytest.approx(before)


def test_seeded_topics_keep_their_numbers():
    corpus = blank_corpus(8, 6, 10)
    beta = np.array([[1.0], [2.0], [3.0]]) * np.ones(10)
    simulator, corpus, values = prior_draw(vs.build_model(corpus, 3, beta=beta, word_cost=0))
    found = simulator.quantities(corpus, values, np.random.default_rng(0))
    assert [found[f"alpha[topic {k}]"] for k in (1, 2, 3)] == values["alpha"].tolist()


def test_the_log_joint_is_the_models_and_predictions_sum_to_one():
    simulator, corpus, values = prior_draw(small("exact"))
    model = simulator.model
    given = {model[name]: x for name, x in values.items()}
    terms = [pm.logp(model[name], x) for name, x in (values | {"w": corpus.words}).items()]
    names = [*values, "w"]
    total = sum(terms[names.index(name)] for name in "szw")
    expected = total.eval(given, mode="FAST_COMPILE", on_unused_input="ignore")
    found = simulator.quantities(corpus, values, np.random.default_rng(0))
    assert found["log joint"] == pytest.approx(expected)
    draw = simulator.quantities._draw(corpus, values)
    assert sum(draw.predictive(1, word) for word in range(10)) == pytest.approx(1)


def test_the_callers_model_keeps_its_words():
    model = small("exact")
    _, corpus, _ = prior_draw(model)
    kept = model.rvs_to_values[model["w"]].get_value()
    assert np.array_equal(kept, blank_corpus(8, 6, 10).words)
    assert not np.array_equal(kept, corpus.words)


def test_a_response_is_simulated_with_the_words_and_its_likelihood_is_ranked():
    simulator, corpus, values = prior_draw(supervised("normal", "exact"))
    y = simulator.model.rvs_to_values[simulator.model["y"]].get_value()
    shares = np.array([np.bincount(z, minlength=4)[1:] for z in values["z"].reshape(8, 6)[:7]])
    shares = shares + (shares.sum(axis=1, keepdims=True) == 0)
    mean = shares @ values["effect"] / shares.sum(axis=1)
    found = simulator.quantities(corpus, values, np.random.default_rng(0))["log-likelihood of y"]
    assert y.all() and found == pytest.approx(stats.norm(mean, values["sigma"]).logpdf(y).sum())
