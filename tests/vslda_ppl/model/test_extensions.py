"""The keywords prevalence, keywords and response, from the model to a saved fit's predictions."""

import numpy as np
import pandas as pd
import pytensor
import pytest

import vslda_ppl as vs
from custom_steps.graph import read_model
from tests.command_line import vslda
from vslda_ppl.model import settings_of

SUBJECTS = ["cat dog fur paw", "sun rain wind fog", "bread salt oil rice"]
QUIET = {"cores": 1, "progressbar": False, "verbose": False}
RUN = {"chains": 2, "tune": 60, "draws": 30, "sweeps": 3, "random_seed": 1} | QUIET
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


def test_a_saved_fit_extends_with_no_model(saved):
    fit = vs.load(saved)
    longer = vs.extend(fit, 2, **QUIET)
    assert longer.n_draws == 32 and longer.settings["model"] == fit.settings["model"]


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
