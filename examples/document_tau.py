"""A tau for each document. Run with `python -m examples.document_tau`."""

import arviz as az
import numpy as np
import pymc as pm

import vslda_ppl as vs
from examples.planted import Planted, draw_corpus, separate_topics


def model(corpus: vs.Corpus, n_topics: int, paper_prior: bool = False) -> pm.Model:
    """Each document has its own share of informative tokens, pooled towards a common mean."""
    offset = 0.0 if paper_prior else -vs.word_costs(corpus).to_numpy() * corpus.word_counts
    with pm.Model(coords=corpus.coords(n_topics)) as varying:
        mean = pm.Beta("mean_tau", 2, 2)
        pooling = pm.Gamma("pooling", 2, 0.1)
        tau = pm.Beta("tau", mu=mean, nu=pooling, dims="document")
        s = vs.Selector("s", 0.5, logit_offset=offset)
        z = vs.Labels("z", pm.Gamma("alpha", 1, 1, dims="topic"), tau, corpus.lengths)
        vs.Words("w", z, s, pm.Gamma("beta", 2, 10), gamma=1, observed=corpus)
    return varying


def generate(random_seed: int = 0) -> Planted:
    """Documents that range from mostly background to mostly topics."""
    rng = np.random.default_rng(random_seed)
    tau = rng.beta(3, 2, size=200)
    topics = separate_topics(4, np.arange(50) < 40)
    corpus = draw_corpus(rng, np.full((200, 4), 0.1), topics, tau)
    return Planted(corpus, topics, {"n_topics": 4}, {"tau": tau, "mean_tau": 0.6, "pooling": 5.0})


if __name__ == "__main__":
    data = generate()
    fit = vs.sample(model(data.corpus, paper_prior=True, **data.arguments), random_seed=1)
    print(az.summary(fit.idata, var_names=["mean_tau", "pooling"]))
    print("Planted:", data.truth["mean_tau"], data.truth["pooling"])
