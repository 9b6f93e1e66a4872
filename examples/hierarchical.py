"""Hierarchical priors on alpha and beta. Run with `python -m examples.hierarchical`."""

import arviz as az
import numpy as np
import pymc as pm

import vslda_ppl as vs
from examples.planted import Planted, draw_corpus, separate_topics


def model(corpus: vs.Corpus, n_topics: int, paper_prior: bool = False) -> pm.Model:
    """alpha is a concentration times a base measure, and each topic has a beta of its own."""
    offset = 0.0 if paper_prior else -vs.word_costs(corpus).to_numpy() * corpus.word_counts
    with pm.Model(coords=corpus.coords(n_topics)) as hierarchical:
        concentration = pm.Gamma("concentration", 2, 1)
        base = pm.Dirichlet("base", np.full(n_topics, 2.0), dims="topic")
        typical_beta = pm.Gamma("typical_beta", 4, 16)
        beta = pm.Gamma("beta", 4, 4 / typical_beta, dims="topic")
        lam = pm.Beta("lam", 1, 1) if paper_prior else 0.5
        s = vs.Selector("s", lam, logit_offset=offset)
        z = vs.Labels("z", concentration * base, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, beta[:, None], gamma=1, observed=corpus)
    return hierarchical


def generate(random_seed: int = 0) -> Planted:
    """Four topics, the first four times as common as the last."""
    rng = np.random.default_rng(random_seed)
    concentration, base = 1.0, np.array([0.4, 0.3, 0.2, 0.1])
    topics = separate_topics(4, np.arange(50) < 40)
    corpus = draw_corpus(rng, np.tile(concentration * base, (200, 1)), topics)
    return Planted(corpus, topics, {"n_topics": 4}, {"concentration": concentration, "base": base})


if __name__ == "__main__":
    data = generate()
    fit = vs.sample(model(data.corpus, paper_prior=True, **data.arguments), random_seed=1)
    print(az.summary(fit.idata, var_names=["concentration", "base", "beta"]))
    print("Planted:", data.truth)
