"""Posterior draws of theta and phi, made by going on from where each chain of a fit stopped.

The sampler integrates theta and phi out. Given a draw of the labels, each is Dirichlet, so drawing
them after each further draw of a chain gives draws of their posterior.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pymc as pm
import xarray as xr

from custom_steps.chain import Chain
from custom_steps.estimates import Estimates
from custom_steps.options import check_count
from vslda_ppl.chains import fitted_model, go_on
from vslda_ppl.model.generative import draw_dirichlet
from vslda_ppl.predictive import draw_restricted
from vslda_ppl.results import Tables


def theta(fit: Tables, n: int, documents: Iterable[str] | None, **options: Any) -> xr.DataArray:
    """Draw the documents' topic proportions: see `Fit.draw_documents`."""
    ids = fit.corpus.ids.rename("document")
    chosen = _positions(ids, documents)
    rows = fit.corpus.originals[chosen]

    def draw(chain: Chain, rng: np.random.Generator) -> np.ndarray:
        return draw_dirichlet(rng, chain.priors.alpha + chain.n_dk)[rows].T

    draws = _draws(fit, n, ids[chosen], draw, **options)
    return draws.transpose("draw", "document", "topic").rename("theta")


def phi(fit: Tables, n: int, words: Iterable[str] | None, **options: Any) -> xr.DataArray:
    """Draw the topics: see `Fit.draw_topics`."""
    vocabulary = fit.corpus.vocabulary.rename("word")
    chosen = _positions(vocabulary, words)

    def draw(chain: Chain, rng: np.random.Generator) -> np.ndarray:
        return draw_restricted(rng, chain.priors.beta.T + chain.n_kj, chain.counts.s)[:, chosen]

    return _draws(fit, n, vocabulary[chosen], draw, **options).rename("phi")


def _positions(index: pd.Index, chosen: Iterable[str] | None) -> np.ndarray:
    if chosen is None:
        return np.arange(len(index))
    wanted = pd.Index([chosen] if isinstance(chosen, str) else list(chosen)).astype(str)
    if len(unknown := wanted.difference(index)):
        raise ValueError(f"The fit has no {index.name} {unknown[0]!r}.")
    return index.get_indexer_for(wanted)


def _draws(
    fit: Tables,
    n: int,
    columns: pd.Index,
    draw: Callable[[Chain, np.random.Generator], np.ndarray],
    model: pm.Model | None = None,
    step: Any = (),
    random_seed: Any = None,
) -> xr.DataArray:
    """Collect `n` of the (topic, column) arrays that `draw` makes, in the fit's numbering."""
    check_count("n", n)
    if (size := 4 * int(n) * fit.n_topics * len(columns)) > psutil.virtual_memory().available:
        raise ValueError(
            f"These draws need {size / 1e9:,.1f} GB, which is more memory than is free. Ask for "
            f"fewer, or choose some with {columns.name}s=."
        )
    rng, estimates = np.random.default_rng(random_seed), fit.idata["estimates"].to_dataset()
    values = np.empty((n, fit.n_topics, len(columns)), np.float32)
    runs = go_on(fit, fitted_model(fit.settings, fit.corpus, model), rng, step)
    for number, run in enumerate(runs[:n]):
        matcher = None
        for row, chain in zip(values[number :: fit.n_chains], run, strict=False):
            if matcher is None:
                matcher = Estimates(chain, estimates["group"].values)
                means = {name: estimates[name].values[number] for name in matcher.means()}
                matcher.restore(means, fit.n_draws)
            row[:] = draw(chain, rng)[matcher.add()]
    turn = np.arange(n) % fit.n_chains
    coords = {
        "draw": np.arange(n),
        "topic": fit.found.columns.to_numpy(),
        columns.name: columns.to_numpy(),
        "chain": ("draw", fit.found.index[turn].to_numpy()),
        "found": (("draw", "topic"), fit.found.to_numpy()[turn]),
    }
    return xr.DataArray(values, coords, ("draw", "topic", columns.name))
