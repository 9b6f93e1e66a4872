"""The keywords prevalence, keywords and response, from the model to a saved fit's predictions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytensor
import pytest
import xarray as xr
from scipy.special import expit
from scipy.stats import norm

import vslda_ppl as vs
from custom_steps.graph import read_model
from tests.command_line import vslda
from tests.synthetic_fits import fit_of, matched_tree
from vslda_ppl.model import settings_of
from vslda_ppl.model.extensions import response_discount

SUBJECTS = ["cat dog fur paw", "sun rain wind fog", "bread salt oil rice"]
QUIET = {"cores": 1, "progressbar": False, "verbose": False}
RUN = {"chains": 2, "tune": 60, "draws": 30, "sweeps": 3, "random_seed": 1} | QUIET
RUN |= {"search": 0, "nuts": {"max_treedepth": 3}}
KEYWORDS = {"food": ["bread"], "pets": ["cat", "dog"]}
EFFECT = np.array([0.0, 0.05, -0.05])
"""Of a year, on the log alpha of food, pets and weather."""


def documents(n, seed=0):
    rng = np.random.default_rng(seed)
    year = rng.integers(1960, 2020, n)
    theta = np.array([rng.dirichlet(np.exp(-1 + (y - 1990) * EFFECT[[1, 2, 0]])) for y in year])
    words = " ".join([*SUBJECTS, "the and"]).split()
    texts = [" ".join(rng.choice(words, 30, p=[*0.15 * np.repeat(p, 4), 0.2, 0.2])) for p in theta]
    return pd.DataFrame({"text": texts, "year": year, "pets": theta[:, 0]})


@pytest.fixture(scope="module", autouse=True)
def interpreted():
    """Compiling these models for NUTS would take longer than sampling them."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("prevalence") / "fit.nc"
    model = {"prevalence": "year", "keywords": KEYWORDS, "background": ["the", "and"]}
    vs.fit(documents(200), 3, word_cost=0, **model, **RUN).save(path)
    return path


def test_keywords_number_the_topics_and_effects_are_in_the_covariates_units(saved):
    fit = vs.load(saved)
    tops = fit.top_words(4).groupby("topic")["word"].agg(set)
    assert tops.tolist() == [set(SUBJECTS[k].split()) for k in (2, 0, 1)]
    effect = fit.idata["posterior"]["effect"].sel(covariate="year")
    mean, sd = effect.mean(("chain", "draw")), effect.std(("chain", "draw"))
    assert (abs(mean - EFFECT) < 4 * sd).all() and sd.max() < 0.02  # the prior's is 0.06


def test_new_documents_are_read_with_their_own_covariates(saved):
    fit, new = vs.load(saved), documents(200, seed=1)
    lead, se = fit.heldout(new).difference(fit.heldout(new.assign(year=1990)))
    assert lead > 4 * se
    blank = fit.transform(pd.DataFrame({"text": "the", "year": [1960, 2019]}), details=True)
    assert blank[2].iloc[0] < 0.1 and blank[2].iloc[1] > 0.6
    with pytest.raises(ValueError, match="column called 'year'"):
        fit.transform(["cat dog"])
    with pytest.raises(ValueError, match="no response"):
        fit.predict(new)


def test_a_saved_fit_extends_with_no_model(saved):
    fit = vs.load(saved)
    longer = vs.extend(fit, 2, **QUIET)
    assert longer.n_draws == 32 and longer.settings["model"] == fit.settings["model"]


def test_a_class_is_predicted_from_the_command_line_though_some_documents_lack_it(tmp_path):
    train, new = documents(150), documents(100, seed=1)
    train["liked"] = np.where(train["pets"] > 0.4, "yes", "no")
    train.loc[::4, "liked"] = ""
    vs.fit(train, 3, response="liked", **RUN | {"chains": 1}).save(fit := tmp_path / "fit.nc")
    new[["text"]].to_csv(texts := tmp_path / "new.csv", index=False)
    assert vslda("predict", fit, texts, "--out", tmp_path / "out.csv") == 0
    chance = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert chance[new["pets"] > 0.7].min() > 0.5 > chance[new["pets"] < 0.1].max()
    np.testing.assert_allclose(vs.load(fit).predict(new["text"][:5]), chance[:5], atol=1e-6)


@pytest.mark.parametrize("classes", [False, True])
def test_predictions_are_the_regression_on_a_documents_proportions(classes):
    tree, effect = matched_tree(chains=2, draws=3), np.linspace(-3, 3, 10)
    corpus = vs.Corpus.from_dataset(tree["corpus"])
    y = pd.DataFrame({"y": np.arange(6) % (2 if classes else 6)})
    tree["corpus"] = replace(corpus, metadata=y).to_dataset()
    draws = xr.Variable(("chain", "draw", "topic"), np.tile(effect, (2, 3, 1)))
    tree["posterior"]["response_effect"] = draws
    tree.attrs["settings"] = json.dumps({"model": {"response": "y"}})
    row = [f"w{j}" for j in range(5)] * 40
    link = expit if classes else np.asarray
    predicted = fit_of(tree).predict([[*row, "w30"], ["w30", "new"]])
    assert predicted.to_numpy() == pytest.approx(link([effect[0], effect.mean()]), abs=0.02)


@pytest.mark.parametrize("weight", [1, 4])
def test_the_likelihood_of_numbers_is_as_documented(weight):
    frame = documents(11).assign(y=[5, 1, 2, np.nan, 3, 4, 6, 7, 8, 9, 10])
    model = vs.build_model(frame, 3, response="y", response_weight=weight, selection="none")
    scaled = np.array([1.0, -2, 0.5])
    point = model.initial_point() | {
        "scaled_response_effect": scaled,
        "response_slope": np.array(0.6),
    }
    point = {x.name: point[x.name] for x in model.value_vars} | {
        "response_noise_log__": np.log(0.7)
    }
    y, sd = frame["y"], frame["y"].std(ddof=0)
    shift = sd * scaled[point["z"][::30] - 1] / np.sqrt(weight)  # a document starts in one topic
    once = y.isin([3, 8]) | (weight == 1)
    plain = norm.logpdf(y, y.mean() + shift * (0.6 if weight > 1 else 1), 0.7 * sd)
    expected = np.nansum(np.where(once, plain, weight * norm.logpdf(y, y.mean() + shift, sd)))
    density = model.compile_logp([model["response"], *model.potentials])
    assert density(point) == pytest.approx(expected)


def test_only_words_that_tell_the_response_are_spared_their_cost():
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.5
    often = rng.random((1000, 2)) < np.c_[np.where(y, 0.1, 0.4), np.full(1000, 0.25)]
    counts = np.c_[often, np.ones(1000), np.arange(1000) < 2].astype(int)
    corpus = vs.Corpus.from_counts(counts, ["bad", "also", "the", "rare"])
    kept = response_discount(replace(corpus, metadata=pd.DataFrame({"y": y})), "y")
    assert kept[0] < 0.1 and (kept[1:] > 0.9).all()


def test_the_keywords_keep_the_default_prior_on_words():
    corpus = vs.Corpus.from_frame(documents(20))
    plain = settings_of(vs.build_model(corpus, 3))
    model = vs.build_model(corpus, 3, prevalence="year", keywords=KEYWORDS)
    assert all(settings_of(model)[name] == plain[name] for name in ("word_cost", "lam"))
    assert set(corpus.vocabulary[read_model(model).forced == 1]) == {"bread", "cat", "dog"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": "year", "alpha": 0.1}, "leave out alpha"),
        ({"prevalence": ["year"]}, "is a formula"),
        ({"response": "liked"}, "column called 'liked'. Their columns are 'year', 'pets'"),
        ({"response": "pets", "response_weight": 0.5}, "1 or more"),
        ({"keywords": ["cat"]}, "maps names to words"),
        ({"keywords": dict.fromkeys("abcd", "cat")}, "names 4 topics"),
        ({"keywords": {"pets": []}}, "no keywords"),
        ({"keywords": {"pets": ["Cat"]}}, "lacks 'Cat', of the keywords of 'pets'"),
        ({"keywords": KEYWORDS, "background": ["cat"]}, "both a keyword"),
    ],
)
def test_bad_keywords_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        vs.build_model(documents(20), 3, **options)


def test_the_command_line_passes_the_keywords_on(tmp_path, monkeypatch, capsys):
    def check(corpus, grid, **keywords):
        assert (keywords["prevalence"], keywords["keywords"]) == ("bs(year, df=4)", KEYWORDS)
        raise ValueError("Checked.")

    monkeypatch.setattr(vs, "choose_k", check)
    documents(20).to_csv(path := tmp_path / "texts.csv", index=False)
    options = "--prevalence", "bs(year, df=4)", "--keywords", "food=bread", "pets=cat, dog"
    vslda("choose-k", path, "--topics", 3, 4, "--out", tmp_path / "out", *options)
    assert "Checked." in capsys.readouterr().err
