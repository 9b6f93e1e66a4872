"""New documents are read under their own alpha and tau, or not at all."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, shuffled
from vslda_ppl.model.provenance import per_document

EFFECT = np.linspace(-1, 1, 10)
X = np.array([-1.0, 0.0, 2.0])
NEW = vs.Corpus.from_tokens([["w0", "w30", "w6"], ["w1", "w1", "w2"], ["w31"]])


def model_of(corpus, x, latent=False):
    with pm.Model(coords=corpus.coords(10)) as model:
        x = pm.Data("x", x)
        alpha = pm.math.exp(x[:, None] * pm.Normal("effect", dims="topic"))
        tau = pm.Beta("own", 1, 1, dims="document") if latent else pm.math.sigmoid(x)
        z = vs.Labels("z", alpha, tau, corpus.lengths)
        vs.Words("w", z, vs.Selector("s", 0.5), 0.1, observed=corpus)
    return model


@pytest.fixture(scope="module", params=[[], ["effect"]], ids=["renumbered", "as sampled"])
def fit(request):
    """The sampler's labels are not the tables' numbers, and `effect` may have kept them."""
    tree = matched_tree(chains=1, draws=4, n_documents=60)
    tree["posterior"]["effect"] = xr.Variable(
        ("chain", "draw", "topic"), np.tile(EFFECT, (1, 4, 1))
    )
    tree["posterior"]["own"] = xr.Variable(("chain", "draw", "document"), np.full((1, 4, 60), 0.5))
    tree = shuffled(tree)
    tree["posterior"].attrs["not_renumbered"] = json.dumps(request.param)
    marks = per_document(model_of(NEW, X))
    tree.attrs["settings"] = json.dumps({"model": None, "per_document": marks})
    return fit_of(tree)


@pytest.fixture(params=["built again", "set_data"])
def model(fit, request):
    if request.param == "built again":
        return model_of(NEW, X)
    with model_of(fit.corpus, np.zeros(60)) as fitted:
        pm.set_data({"x": X})
    return fitted


def test_each_document_gets_its_own_values_from_the_model(fit, model):
    planted = (fit.topics.to_numpy() @ grid_topics().T).argmax(axis=1)
    alpha, tau = np.exp(np.outer(X, EFFECT[planted])), 1 / (1 + np.exp(-X))
    theta = fit.transform(NEW, model=model, details=True).iloc[:, 4:]
    np.testing.assert_allclose(theta.iloc[2], alpha[2] / alpha[2].sum())
    scores = fit.heldout(NEW, model=model).documents["log_likelihood"]
    whole = vs.score_topics(fit.topics, alpha, NEW, background=fit.background, tau=tau)
    np.testing.assert_allclose(scores, whole.documents["log_likelihood"], rtol=1e-5)
    assert scores.iloc[2] == pytest.approx(np.log((1 - tau[2]) / 10))


@pytest.mark.parametrize("method", ["transform", "heldout"])
def test_values_that_cannot_be_known_are_refused(fit, method):
    evaluate = getattr(fit, method)
    with pytest.raises(ValueError, match=r"its own alpha.*model="):
        evaluate(NEW)
    fitted = model_of(fit.corpus, np.zeros(60))
    for documents in (NEW, fit.corpus.take(np.arange(60)[::-1])):
        with pytest.raises(ValueError, match="does not hold these"):
            evaluate(documents, model=fitted)


def test_a_latent_tau_stops_the_score_but_not_the_proportions(fit):
    model = model_of(NEW, X, latent=True)
    assert len(fit.transform(NEW, model=model, details=True)) == 3
    with pytest.raises(ValueError, match="tau depends on 'own'"):
        fit.heldout(NEW, model=model)


def test_texts_are_split_as_the_fits_were(fit):
    tree = fit.idata.copy()
    split = vs.Corpus.from_texts(["any"], token_pattern=r"w\d")
    tree["corpus"] = replace(fit.corpus, tokenizer=split.tokenizer).to_dataset()
    tree.attrs["settings"] = json.dumps({"model": None})
    for texts in (["w1w2w3"], pd.DataFrame({"text": ["w1w2w3"]})):
        assert vs.Fit(tree).transform(texts, details=True)["n_informative"].tolist() == [3]
        assert vs.Fit(tree).heldout(texts).n_scored == 3
