"""What the keywords `prevalence`, `response` and `keywords` add to the standard model.

Each is ordinary PyMC around the public distributions, to be called inside a model. Arrays enter as
`pm.Data`, so that another corpus needs no new compilation.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
from pytensor.tensor import TensorVariable
from scipy.special import logit

from vslda_ppl.corpus import Corpus
from vslda_ppl.covariates import Design, response_values
from vslda_ppl.model.distributions import topic_proportions

Priors = Mapping[str, list[float]]

NORMAL_PRIORS = {
    "baseline": (-2.0, 1.5),
    "effect": (0.0, 1.0),
    "response_effect": (0.0, 2.0),
    "response_slope": (1.0, 0.5),
}
"""The default mean and standard deviation, for scaled covariates and a scaled response."""

TOKENS_A_RESPONSE = 10
"""By default a response counts once for each so many tokens of an average document."""

NOISE_PRIOR = (2.0, 2.0)
"""Shape and rate of the Gamma prior on a scaled response's residual standard deviation."""

LOG_ODDS_SCALE = np.pi / np.sqrt(3)
"""The standard deviation of the logistic noise that stands behind two classes."""

TELLING = 0.15
"""The shift of the response, in standard deviations, at which a word's cost is halved."""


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


def observe_response(corpus: Corpus, name: str, z: Any, weight: float, prior: Priors) -> None:
    """Regress a column on the documents' topic proportions. With weight 1, this is supervised LDA.

    One response is too little, beside a document's many tokens, to shape the topics. So four fifths
    of the responses count `weight` times, and steer them. That overfits those responses, so the
    last fifth, counted once, decide by what `slope` the effects must be scaled to predict.
    """
    y, classes = response_values(corpus, name)
    known = np.flatnonzero(~np.isnan(y) & (corpus.lengths > 0))
    known = known[np.argsort(y[known], kind="stable")]  # so that every fifth is a fair sample
    mean, sd = np.nanmean(y), np.nanstd(y)
    centre = pm.Data("response_centre", logit(mean) if classes else mean)
    scale = pm.Data("response_scale", LOG_ODDS_SCALE if classes else sd)
    proportions = topic_proportions(z)

    def likelihood(rows: np.ndarray, part: str, effect: Any, noise: Any) -> tuple[Any, Any]:
        linear = proportions[pm.Data(f"{part}_documents", rows)] @ effect
        if classes:
            return pm.Bernoulli.dist(logit_p=linear), pm.Data(f"{part}_y", y[rows].astype(int))
        return pm.Normal.dist(linear, scale * noise), pm.Data(f"{part}_y", y[rows])

    scaled = pm.Normal("scaled_response_effect", *prior["response_effect"], dims="topic")
    if weight > 1:
        counted = pm.Data("response_weight", weight)
        scaled = scaled / pm.math.sqrt(counted)
        steering, known = np.delete(known, np.s_[2::5]), known[2::5]
        pm.Potential(
            "steering",
            counted * pm.logp(*likelihood(steering, "steering", centre + scale * scaled, 1)),
        )
        scaled = pm.Normal("response_slope", *prior["response_slope"]) * scaled
    effect = pm.Deterministic("response_effect", centre + scale * scaled, dims="topic")
    noise = None if classes else pm.Gamma("response_noise", *prior["response_noise"])
    rv, observed = likelihood(known, "response", effect, noise)
    pm.modelcontext(None).register_rv(rv, "response", observed=observed)


def response_discount(corpus: Corpus, name: str) -> np.ndarray:
    """The share of its default cost that each word keeps: none, if it clearly tells the response.

    A document has one response and many tokens, so the response alone could never earn a common
    word its cost. A word's shift is how far the mean response of the documents that hold it lies
    from that of words at large, in standard deviations, less two standard errors.
    """
    y, _ = response_values(corpus, name)
    known = ~np.isnan(y)
    held, y = (corpus.to_counts() > 0)[known], y[known] / y[known].std()
    n, sums = np.ones(y.size) @ held, y @ held
    shift = np.abs(sums - n * sums.sum() / max(n.sum(), 1)) - 2 * np.sqrt(n)
    return 1 / (1 + (shift.clip(0) / n.clip(1) / TELLING) ** 4)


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
