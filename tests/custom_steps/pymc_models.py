"""The checks' small models, rebuilt from the public PyMC distributions."""

from itertools import product

import numpy as np
import pymc as pm
from scipy.special import logsumexp

import vslda_ppl as vs
from validation.exactness import oracle
from validation.exactness.model import ROLES
from vslda_ppl.model import topic_counts


def as_corpus(model, words):
    vocabulary = [f"word{j}" for j in range(model.n_words)]
    return vs.Corpus(words, np.cumsum([0, *model.lengths]), vocabulary)


def as_pymc(model, words, **of_priors):
    corpus = as_corpus(model, words)
    with pm.Model(coords=corpus.coords(model.n_topics)) as built:
        x = {role: getattr(model, role) for role in ROLES}
        for role, (a, b, shape) in model.learned.items():
            family = pm.Beta if role in ("tau", "lam") else pm.Gamma
            x[role] = family(role, a, b, dims="topic" if shape else None, **of_priors)
        forced = {"informative": model.forced == 1, "background": model.forced == 0}
        s = vs.Selector("s", x["lam"], logit_offset=model.logit_offset, **forced)
        z = vs.Labels("z", x["alpha"], x["tau"], corpus.lengths)
        vs.Words("w", z, s, x["beta"], x["gamma"], observed=corpus)
        if model.response:
            normal, effects, y = model.response
            counts = topic_counts(z)[np.flatnonzero(given := ~np.isnan(y))]
            mean = counts @ effects / pm.math.maximum(counts.sum(axis=1), 1)
            family, link = (pm.Normal, "mu") if normal else (pm.Bernoulli, "logit_p")
            family("y", **{link: mean}, observed=y[given])
    return built


def pymc_density(model, words):
    """PyMC's logp of s, z and w for a batch of states, with any learned priors integrated out."""
    built = as_pymc(model, words, default_transform=None)
    logp = built.compile_logp([built[name] for name in "szw"], mode="FAST_COMPILE")
    rules = [zip(*oracle.quadrature(model, role, 6), strict=True) for role in model.learned]
    grid = [dict(zip(model.learned, nodes, strict=True)) for nodes in product(*rules)]

    def one(s, z):
        point = {"s": s.astype(np.int8), "z": z.astype(np.uint8)}
        terms = [logp(point | {role: x for role, (x, _) in at.items()}) for at in grid]
        return logsumexp(terms, b=[np.prod([weight for _, weight in at.values()]) for at in grid])

    return lambda states: np.array(list(map(one, states.s, states.z, strict=True)))
