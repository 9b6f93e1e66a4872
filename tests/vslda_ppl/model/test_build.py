import json

import numpy as np
import pymc as pm
import pytest

import vslda_ppl as vs
from custom_steps.graph import read_model
from vslda_ppl.model import build, corpus_of, defaults, settings_of
from vslda_ppl.model.costs import word_costs
from vslda_ppl.model.provenance import without_defaults

CORPUS = vs.Corpus.from_tokens([["the", "cat", "the"], [], ["dog", "the"]], ids=["x", "y", "z"])
OPTIONS = [
    ({}, {"alpha", "beta", "tau", "s", "z"}),
    ({"word_cost": 0, "gamma": None}, {"alpha", "beta", "gamma", "tau", "lam", "s", "z"}),
    ({"selection": "paper"}, {"alpha", "beta", "tau", "lam", "s", "z"}),
    ({"selection": "none", "symmetric_alpha": True}, {"alpha", "beta", "z"}),
    ({"selection": "none", "background": ["the"]}, {"alpha", "beta", "tau", "z"}),
    ({"alpha": np.array([1, 2]), "beta": 0.1, "tau": 0.2, "background": "the"}, {"s", "z"}),
]


@pytest.mark.parametrize(("options", "free"), OPTIONS)
def test_settings_rebuild_the_model_whatever_the_defaults_become(options, free, monkeypatch):
    model = vs.build_model(CORPUS, 2, **options)
    assert {rv.name for rv in model.free_RVs} == free
    assert read_model(model).value_vars == model.value_vars
    for name in ("ALPHA", "BETA", "GAMMA", "LAM", "TAU"):
        monkeypatch.setattr(defaults, f"{name}_PRIOR", (7.0, 3.0))
    monkeypatch.setattr(build, "word_costs", lambda corpus: word_costs(corpus) + 1)
    monkeypatch.setattr(build.defaults, "LAM", 0.123)
    again = vs.build_model(CORPUS, **json.loads(json.dumps(settings_of(model))))
    assert settings_of(again) == settings_of(model)
    first, second = (x.compile_logp(mode="FAST_COMPILE")(x.initial_point()) for x in (model, again))
    assert np.isfinite(first) and first == second


def test_only_what_was_a_default_is_read_afresh_from_another_corpus():
    chosen = {"lam": 0.3, "priors": {"beta": (1, 5)}}
    kept = without_defaults(settings_of(vs.build_model(CORPUS, 2, **chosen)))
    other = vs.Corpus.from_tokens([["a", "b", "a"], ["c", "d", "a"]])
    settings = settings_of(vs.build_model(other, **kept))
    assert settings == settings_of(vs.build_model(other, 2, **chosen))
    assert (settings["lam"], settings["priors"]["beta"]) == (0.3, [1, 5])


def test_word_cost_is_charged_by_the_occurrence_except_under_the_papers_rule():
    def offset(**options):
        model = vs.build_model(CORPUS, 2, **options)
        return read_model(model).parameters(model.initial_point())["logit_offset"]

    assert offset() == pytest.approx(-word_costs(CORPUS).to_numpy() * CORPUS.word_counts)
    assert offset(selection="paper") == 0
    assert offset(selection="paper", word_cost=2) == pytest.approx(-2 * CORPUS.word_counts)


@pytest.mark.parametrize(("n_topics", "dtype"), [(255, "uint8"), (256, "uint16")])
def test_labels_take_the_smallest_type(n_topics, dtype):
    point = vs.build_model(CORPUS, n_topics).initial_point()
    assert (point["z"].dtype, point["s"].dtype) == (dtype, "int8")


def test_a_changed_model_loses_its_settings_and_keeps_its_corpus():
    model = vs.build_model(CORPUS, 2)
    intervened = pm.do(model, {"tau": 0.3})
    assert settings_of(intervened) is None
    assert corpus_of(intervened).ids.tolist() == ["x", "y", "z"]
    swapped = corpus_of(pm.observe(model, {"w": CORPUS.words[::-1]}))
    assert swapped.words.tolist() == CORPUS.words[::-1].tolist()
    assert swapped.vocabulary.equals(CORPUS.vocabulary)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: pm.Normal("extra"),
        lambda model: pm.set_data({"s": np.int8([1, 0, 1])}),
        lambda model: model.set_initval(model["beta"], 0.5),
    ],
)
def test_a_model_changed_in_place_loses_its_settings(change):
    with vs.build_model(CORPUS, 2, selection="none") as model:
        assert settings_of(model)["selection"] == "none"
        change(model)
    assert settings_of(model) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"n_topics": k}, "positive integer") for k in (0, -1, 2.0, "2", True, None)],
        ({"n_topics": 10_001}, "limit of 10,000"),
        *[({"alpha": x}, "alpha must be") for x in (0, -1, np.nan, np.inf, "auto")],
        ({"alpha": [1, 2, 3]}, "alpha has shape"),
        ({"beta": 0}, "beta must be"),
        ({"gamma": -1}, "gamma must be"),
        ({"lam": 1}, "strictly between"),
        ({"tau": 1.5}, "tau must be"),
        ({"tau": 1}, 'selection="none"'),
        ({"tau": 0}, "every token must be background"),
        ({"tau": 1, "selection": "none", "background": ["the"]}, "must be informative"),
        *[({"word_cost": x}, "word_cost") for x in (np.inf, np.nan, None)],
        ({"priors": {"theta": (1, 1)}}, "but not 'theta'"),
        *[({"priors": {"tau": x}}, "two numbers") for x in (1, (0, 1), ("a", "b"))],
        ({"selection": "all"}, "selection must be"),
        ({"informative": ["Cat"]}, "'Cat', not in the vocabulary"),
        ({"informative": ["cat"], "background": ["cat"]}, "Both .* 'cat'"),
        ({"background": ["the", "cat", "dog"]}, "none for topics"),
        ({"corpus": [[], []]}, "empty|no words"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        vs.build_model(**{"corpus": CORPUS, "n_topics": 2} | options)
