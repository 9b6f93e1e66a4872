"""Topics seeded through beta. Run with `python -m examples.seeded`."""

import numpy as np
import pandas as pd
import pymc as pm

import vslda_ppl as vs
from examples.planted import Planted, draw_corpus, separate_topics


def model(
    corpus: vs.Corpus, n_topics: int, seeds: dict[int, list[str]], weight: float = 50.0
) -> pm.Model:
    """`seeds` maps topic numbers to words, each worth `weight` tokens seen in that topic."""
    beta = pd.DataFrame(0.1, index=range(1, n_topics + 1), columns=corpus.vocabulary)
    for topic, words in seeds.items():
        beta.loc[topic, words] += weight
    with pm.Model(coords=corpus.coords(n_topics)) as seeded:
        seed_words = [word for words in seeds.values() for word in words]
        s = vs.Selector("s", 0.5, informative=seed_words)
        alpha = pm.Gamma("alpha", 1, 1, dims="topic")
        z = vs.Labels("z", alpha, pm.Beta("tau", 1, 1), corpus.lengths)
        vs.Words("w", z, s, beta, gamma=1, observed=corpus)
    return seeded


def generate(random_seed: int = 0) -> Planted:
    """Four topics of ten words. Two words each seed topics 1 and 2, which are the rarest."""
    rng = np.random.default_rng(random_seed)
    topics = separate_topics(4, np.arange(50) < 40)
    corpus = draw_corpus(rng, np.tile([0.05, 0.1, 0.2, 0.3], (200, 1)), topics)
    return Planted(corpus, topics, {"n_topics": 4, "seeds": {1: ["w0", "w4"], 2: ["w1", "w5"]}})


if __name__ == "__main__":
    data = generate()
    fit = vs.sample(model(data.corpus, **data.arguments), random_seed=1)
    print(fit.summary(10).to_string())
