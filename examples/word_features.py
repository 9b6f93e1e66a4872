"""Informativeness regressed on word features. Run with `python -m examples.word_features`."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
from scipy.special import expit

import vslda_ppl as vs
from examples.planted import Planted, draw_corpus, separate_topics


def model(
    corpus: vs.Corpus, n_topics: int, features: pd.DataFrame, paper_prior: bool = False
) -> pm.Model:
    """A logistic regression for s. `features` has a row for each word, in vocabulary order."""
    offset = 0.0 if paper_prior else -vs.word_costs(corpus).to_numpy() * corpus.word_counts
    with pm.Model(coords=corpus.coords(n_topics) | {"feature": features.columns}) as regression:
        intercept = pm.Normal("intercept", 0, 1)
        effect = pm.Normal("effect", 0, 1.5, dims="feature")
        s = vs.Selector("s", logit_p=intercept + features.to_numpy() @ effect, logit_offset=offset)
        alpha = pm.Gamma("alpha", 1, 1, dims="topic")
        z = vs.Labels("z", alpha, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, pm.Gamma("beta", 2, 10), gamma=1, observed=corpus)
    return regression


def generate(random_seed: int = 0) -> Planted:
    """150 words. The first feature makes a word informative, and the second does nothing."""
    rng = np.random.default_rng(random_seed)
    features = pd.DataFrame(rng.normal(size=(150, 2)), columns=["relevant", "irrelevant"])
    effect = np.array([1.5, 0.0])
    topics = separate_topics(4, rng.random(150) < expit(features.to_numpy() @ effect))
    corpus = draw_corpus(rng, np.full((200, 4), 0.1), topics)
    return Planted(corpus, topics, {"n_topics": 4, "features": features}, {"effect": effect})


if __name__ == "__main__":
    data = generate()
    fit = vs.sample(model(data.corpus, paper_prior=True, **data.arguments), random_seed=1)
    print(az.summary(fit.idata, var_names=["intercept", "effect"]))
    print("Planted:", data.truth)
