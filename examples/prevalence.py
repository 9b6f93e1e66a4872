"""Topic prevalence by document covariates. Run with `python -m examples.prevalence`."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

import vslda_ppl as vs
from examples.planted import Planted, draw_corpus, separate_topics


def model(
    corpus: vs.Corpus, n_topics: int, covariates: pd.DataFrame, word_cost: float | pd.Series = 0.0
) -> pm.Model:
    """log alpha is linear in `covariates`, which has a row for each document."""
    with pm.Model(coords=corpus.coords(n_topics) | {"covariate": covariates.columns}) as prevalence:
        x = pm.Data("x", covariates, dims=("document", "covariate"))
        baseline = pm.Normal("baseline", -1, 1, dims="topic")
        effect = pm.Normal("effect", 0, 1, dims=("covariate", "topic"))
        alpha = pm.math.exp(baseline + x @ effect)
        s = vs.Selector("s", 0.5, logit_offset=-word_cost * corpus.word_counts)
        z = vs.Labels("z", alpha, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, pm.Gamma("beta", 2, 10), gamma=1, observed=corpus)
    return prevalence


def generate(random_seed: int = 0) -> Planted:
    """Four topics. With time the first rises, the second falls, and the others stay."""
    rng = np.random.default_rng(random_seed)
    covariates = pd.DataFrame({"time": rng.normal(size=200)})
    effect = np.array([[0.8, -0.8, 0.0, 0.0]])
    topics = separate_topics(4, np.arange(50) < 40)
    corpus = draw_corpus(rng, np.exp(-1.5 + covariates.to_numpy() @ effect), topics)
    return Planted(corpus, topics, {"n_topics": 4, "covariates": covariates}, {"effect": effect})


if __name__ == "__main__":
    data = generate()
    fit = vs.sample(model(data.corpus, **data.arguments), random_seed=1)
    print(az.summary(fit.idata, var_names=["effect"]))
    print("Planted:", data.truth["effect"], "for topics", data.order(fit) + 1)
