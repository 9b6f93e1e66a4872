"""The generative process, in NumPy, for batches of small corpora."""

import numpy as np
from scipy.special import expit, logit

from custom_steps.state import Array
from validation.exactness.model import Model, States
from validation.exactness.oracle import recount


def _categorical(concentration: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Draw a Dirichlet for each row of each replicate, then an item from each of ``rows``."""
    size, n_rows, n_items = concentration.shape
    ends = rng.standard_gamma(concentration).cumsum(-1).reshape(-1, n_items)
    # Row r's distribution function runs from r to r + 1, so that one search serves them all.
    ends = ends / ends[:, -1:].clip(min=1e-300) + np.arange(len(ends))[:, None]
    targets = rows + n_rows * np.arange(size)[:, None] + rng.random(rows.shape)
    return np.searchsorted(ends.ravel(), targets, side="right") % n_items


def draw_words(model: Model, states: States, rng: np.random.Generator) -> States:
    """The same states with fresh words and responses, given s, z and the hyperparameters."""
    if model.response:
        y = model.response.draw(recount(model, states).by_document[..., 1:], rng)
        states = states._replace(values={**states.values, "y": y})
    s = states.s[:, None]
    background = model.table("gamma", states.values)[:, None] * ~s
    classes = np.concatenate([background, model.table("beta", states.values) * s], axis=1)
    return states._replace(w=_categorical(classes, states.z, rng))


def _draw_latent(model: Model, size: int, rng: np.random.Generator) -> States:
    values = {
        role: model.prior(role).rvs((size, *prior.shape), random_state=rng)
        for role, prior in model.learned.items()
    }
    p = expit(logit(model.table("lam", values)) + model.logit_offset)
    s = np.where(model.forced < 0, rng.random((size, model.n_words)) < p, model.forced > 0)
    documents = np.tile(model.documents, (size, 1))
    informative = rng.random(documents.shape) < model.table("tau", values)[:, model.documents]
    alpha = model.table("alpha", values) * np.ones((size, 1, 1))
    z = (_categorical(alpha, documents, rng) + 1) * informative
    return States(np.zeros_like(z), s, z, values)


def simulate(model: Model, size: int, rng: np.random.Generator) -> States:
    """Independent draws from the joint. One with a token in an empty class is rejected whole."""
    tried = size
    while True:
        tried *= 2
        states = _draw_latent(model, tried, rng)
        topics_possible = states.s.any(1) | (states.z == 0).all(1)
        background_possible = ~states.s.all(1) | (states.z > 0).all(1)
        valid = np.flatnonzero(topics_possible & background_possible)
        if len(valid) >= size:
            return draw_words(model, states.take(valid[:size]), rng)
