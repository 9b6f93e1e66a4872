from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import vslda_ppl as vs

RUN = {"chains": 3, "cores": 1, "progressbar": False, "verbose": False, "random_seed": 0}
WORDS = np.array(list("abcdefghijkl")).reshape(3, 4)
TOPIC_OF = np.repeat([0, 1, 2], [15, 10, 5])
TOKENS = [np.random.default_rng(d).choice(WORDS[k], 40).tolist() for d, k in enumerate(TOPIC_OF)]
ALPHA, BETA = 0.01, 0.01


@pytest.fixture(scope="module")
def fit():
    """The labels are all but certain, so theta and phi have known Dirichlet posteriors."""
    corpus = vs.Corpus.from_tokens([*TOKENS, []])
    priors = {"alpha": ALPHA, "beta": BETA, "selection": "none"}
    fit = vs.fit(corpus, 3, tune=30, draws=5, sweeps=2, **priors, **RUN)
    assert len(np.unique(fit.idata["estimates"]["label"][:, -1], axis=0)) > 1
    return fit


def test_topics_follow_their_posterior_in_the_fits_numbering(fit):
    phi = fit.draw_topics(600, random_seed=0)
    assert phi.sizes == {"draw": 600, "topic": 3, "word": 12}
    assert list(phi["chain"][:4]) == [0, 1, 2, 0]
    for topic, word in enumerate("aei", 1):
        count, total = np.sum(np.array(TOKENS) == word), 40 * np.sum(topic - 1 == TOPIC_OF)
        exact = stats.beta(count + BETA, total - count + 11 * BETA)
        assert stats.kstest(phi.sel(topic=topic, word=word), exact.cdf).pvalue > 1e-3


def test_documents_follow_their_posterior_and_an_empty_one_its_prior(fit):
    before = fit.idata.copy(deep=True)
    theta = fit.draw_documents(600, ["29", "0", "30"], random_seed=0)
    assert theta.dims == ("draw", "document", "topic")
    weights = ALPHA + np.array([[0, 0, 40], [40, 0, 0], [0, 0, 0]])
    for draws, row in zip(theta.values.swapaxes(0, 1), weights, strict=True):
        exact = stats.dirichlet(row)
        assert (abs(draws.mean(axis=0) - exact.mean()) < 4 * np.sqrt(exact.var() / 600)).all()
    assert theta.sel(document="30").std("draw").min() > 0.4
    xr.testing.assert_identical(fit.idata, before)


def test_a_format_1_fit_gives_draws_that_a_seed_repeats():
    fit = vs.load(Path(__file__).parents[1] / "data" / "format-1-prose.nc")
    theta = fit.draw_documents(6, random_seed=1)
    xr.testing.assert_identical(theta, fit.draw_documents(6, random_seed=1))
    assert (theta.mean("draw").argmax("topic") == fit.documents.to_numpy().argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("arguments", "message"), [((0,), "n must"), ((10**12,), "words="), ((5, ["z"]), "no word 'z'")]
)
def test_impossible_draws_are_refused(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit.draw_topics(*arguments)
