"""What the keywords `prevalence`, `response` and `keywords` add to the standard model.

Each is ordinary PyMC around the public distributions, to be called inside a model. Arrays enter as
`pm.Data`, so that another corpus needs no new compilation.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
from pytensor.tensor import TensorVariable

from vslda_ppl.corpus import Corpus
from vslda_ppl.covariates import Design

Priors = Mapping[str, list[float]]

NORMAL_PRIORS = {"baseline": (-2.0, 1.5), "effect": (0.0, 1.0)}
"""The default mean and standard deviation, for scaled covariates."""


def regressed_alpha(corpus: Corpus, formula: str, prior: Priors) -> TensorVariable:
    """Each document's alpha, with log alpha_dk = baseline_k + x_d . effect_k, for centred x."""
    design = Design(formula, corpus)
    pm.modelcontext(None).add_coord("covariate", design.names)
    rows, row_of = np.unique(design(corpus) / design.scale, axis=0, return_inverse=True)
    x, row_of = pm.Data("covariates", rows), pm.Data("covariate_row", row_of)
    dims = ("covariate", "topic")
    baseline = pm.Normal("baseline", *prior["baseline"], dims="topic")
    scaled = pm.Normal("scaled_effect", *prior["effect"], dims=dims)
    pm.Deterministic(
        "effect", scaled / pm.Data("covariate_scale", design.scale)[:, None], dims=dims
    )
    return pm.math.exp(baseline + x @ scaled)[row_of]


def seeded_beta(corpus: Corpus, n_topics: int, keywords: dict[str, list[str]], beta: Any) -> Any:
    """Add to beta, in topics 1, 2, ..., as many tokens of each keyword as the corpus has."""
    seeds = np.zeros((n_topics, corpus.n_words))
    for topic, words in enumerate(keywords.values()):
        positions = corpus.vocabulary.get_indexer(words)
        seeds[topic, positions] = corpus.word_counts[positions]
    return pm.Data("seeds", seeds, dims=("topic", "word")) + beta


def checked_keywords(keywords: Any, corpus: Corpus, n_topics: int) -> dict[str, list[str]]:
    """The keywords as lists, by the name of their topic."""
    if not isinstance(keywords, Mapping) or not all(isinstance(x, str) and x for x in keywords):
        raise ValueError('keywords maps names to words, as in {"water": ["river", "dam"]}.')
    if len(keywords) > n_topics:
        raise ValueError(f"keywords names {len(keywords)} topics, but n_topics is {n_topics}.")
    lists = {name: [x] if isinstance(x, str) else list(x) for name, x in keywords.items()}
    seen = corpus.vocabulary[corpus.word_counts > 0]
    for name, words in lists.items():
        if not words:
            raise ValueError(f"The topic {name!r} has no keywords.")
        if absent := [word for word in words if word not in seen]:
            raise ValueError(
                f"The corpus lacks {', '.join(map(repr, absent))}, of the keywords of {name!r}. "
                "Check spelling, case and pruning: a keyword is one word of corpus.vocabulary."
            )
    return lists
