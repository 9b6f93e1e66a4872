"""Renumber a run's topics with the model at hand, so that every stored quantity stays true."""

import json

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.graph.basic import Variable

from custom_steps.graph import ModelParts
from custom_steps.graph.block import find_block
from custom_steps.graph.expressions import function_of_draws
from vslda_ppl.results.alignment import align, reorder_posterior

_ALPHA_DRAWS = 50  # of each chain, for the mean of an alpha that varies by document


def renumber(
    idata: xr.DataTree, model: pm.Model, parts: ModelParts, like: xr.DataTree | None = None
) -> xr.DataTree:
    """`align` the sampler's output, which is consumed, and recompute its Deterministics.

    If one of the model's variables cannot be renumbered, then none is, so that each draw stays a
    draw of the model. ``posterior.attrs["not_renumbered"]`` lists what kept the sampler's numbers.
    """
    raw = idata["posterior"].to_dataset()
    _keep_document_alpha(idata, _Expression(find_block(model).roles["alpha"], model, parts))
    derived = {x.name: _Expression(x, model, parts) for x in model.deterministics if x.name in raw}
    if parts.unmatched:
        left = {name for name, x in raw.items() if x.ndim > 2} - {"s", "topic_share"}
        left |= {name for name, x in derived.items() if {*left, "z"} & set(x.inputs)}
    else:
        unknown = {name: x for name, x in derived.items() if not set(x.inputs) <= set(raw)}
        left = {name for name, x in unknown.items() if not _follows_topics(name, x, raw, parts)}
    idata["posterior"].attrs["not_renumbered"] = json.dumps(sorted(left))

    aligned = align(idata, consume=True, like=like)
    posterior = aligned["posterior"].to_dataset()
    moved = {name for name, x in raw.items() if "topic" in x.dims or name == "z"} - left
    for name, expression in derived.items():
        if moved & set(expression.inputs) and set(expression.inputs) <= set(raw):
            for index in np.ndindex(posterior.sizes["chain"], posterior.sizes["draw"]):
                posterior.variables[name].values[index] = expression.at(posterior, index)
    return aligned


class _Expression:
    """An expression of the model's free variables, as a function of the stored draws."""

    def __init__(self, expression: Variable, model: pm.Model, parts: ModelParts) -> None:
        self.ndim = expression.type.ndim
        names, self.function = function_of_draws(model, [expression])
        stored = {parts.s_name: "s", parts.z_name: "z"}
        self.inputs = [stored.get(name, name) for name in names]

    def at(self, posterior: xr.Dataset, index: tuple[int, ...]) -> np.ndarray:
        return self.function(*(posterior.variables[x].values[index] for x in self.inputs))[0]


def _follows_topics(name: str, expression: _Expression, raw: xr.Dataset, parts: ModelParts) -> bool:
    """Whether renumbering a Deterministic equals recomputing it, tried on random labels.

    One that reads a z which was not kept cannot be recomputed.
    """
    rng, groups = np.random.default_rng(0), parts.topic_groups()
    z = rng.integers(parts.n_topics + 1, size=(1, 1, parts.words.size), dtype=parts.z_dtype)
    draw = raw.isel(chain=[0], draw=[0]).assign(z=(("chain", "draw", "token"), z))
    draw[name] = draw[name].copy(data=expression.at(draw, (0, 0))[None, None])
    order = np.arange(parts.n_topics)
    for group in np.unique(groups):
        order[groups == group] = np.roll(order[groups == group], 1)
    moved = reorder_posterior(draw, order[None, None])
    return np.allclose(moved[name].values[0, 0], expression.at(moved, (0, 0)), equal_nan=True)


def _keep_document_alpha(idata: xr.DataTree, alpha: _Expression) -> None:
    """Add each chain's mean of an alpha that varies by document to the estimates."""
    if alpha.ndim < 2:
        return
    posterior, estimates = idata["posterior"].to_dataset(), idata["estimates"]
    label, theta = estimates.variables["label"].values, estimates.variables["theta"]
    means = np.zeros_like(theta.values)
    draws = range(0, label.shape[1], -(-label.shape[1] // _ALPHA_DRAWS))
    for chain, mean in enumerate(means):
        for draw in draws:
            value = np.broadcast_to(alpha.at(posterior, (chain, draw)), mean.shape)
            mean += value[:, label[chain, draw]] / len(draws)
    estimates["document_alpha"] = theta.copy(data=means)
