"""Put the draws and estimates of all chains into one numbering of the topics."""

import numpy as np
import xarray as xr

from vslda_ppl.results.matching import match_chains


def align(idata: xr.DataTree, *, consume: bool = False) -> xr.DataTree:
    """Renumber the topics, so that a number means the same topic in every draw and chain.

    Parameters
    ----------
    idata : xarray.DataTree
        The sampler's output, or a selection of chains from an aligned tree. A selection loses
        the sampler's ``state``, so it cannot be extended.
    consume : bool
        Turn the input into the result, which is quicker and halves the peak memory.

    Returns
    -------
    xarray.DataTree
        Every variable of ``posterior`` and ``estimates`` on the ``topic`` dimension, and the
        values of ``z``, follow the new numbering. ``estimates["label"][c, d, k]`` is the sampler's
        own label for topic ``k`` in that draw. ``estimates`` gains ``reference`` (chain),
        ``found`` and ``similarity`` (chain, topic), which marks a tree as aligned.

    Notes
    -----
    ``s`` and ``z`` become *coordinates* of ``posterior``, as does a variable that is held
    throughout each chain. ``posterior["s"]`` reads as before, but ArviZ passes over it: R-hat is
    undefined for what never moves, and takes minutes on a vocabulary. ``reset_coords()`` on the
    dataset makes them data variables again.
    """
    posterior, estimates = idata["posterior"].to_dataset(), idata["estimates"].to_dataset()
    place = _places(estimates)
    share = np.take_along_axis(posterior.variables["topic_share"].values, place, axis=2)
    matching = match_chains(
        estimates.variables["phi"].values,
        share.mean(axis=1),
        estimates.variables["group"].values,
        idata["sample_stats"].variables["log_joint"].values.mean(axis=1),
    )
    place = np.take_along_axis(place, matching.order[:, None, :], axis=2)

    means = {
        name: _reorder_chains(variable, matching.order, consume)
        for name, variable in estimates.variables.items()
        if {"chain", "topic"} <= set(variable.dims)
    }
    means["similarity"] = xr.Variable(("chain", "topic"), matching.similarity)
    means["found"] = xr.Variable(("chain", "topic"), matching.found)
    means["reference"] = xr.Variable("chain", np.arange(len(place)) == matching.reference)

    aligned = idata if consume else idata.copy()
    aligned["posterior"].dataset = _reorder_posterior(posterior, place)
    aligned["estimates"].dataset = estimates.assign(means)
    if "state" in aligned.children and len(aligned["state"].children) > len(place):
        del aligned["state"]
    return aligned


def is_held(variable: xr.Variable) -> bool:
    """Whether a variable has several draws, and keeps one value throughout each chain."""
    draws = np.moveaxis(variable.values, variable.get_axis_num("draw"), 0)
    return len(draws) > 1 and bool((draws == draws[0]).all())


def _places(estimates: xr.Dataset) -> np.ndarray:
    """Return where each draw keeps each topic of its chain's estimates: (chain, draw, topic)."""
    label = estimates.variables["label"].values
    if "similarity" in estimates:
        return np.broadcast_to(np.arange(label.shape[2]), label.shape)
    return label.astype(np.intp)


def _reorder_chains(variable: xr.Variable, order: np.ndarray, consume: bool) -> xr.Variable:
    """Apply one permutation of the topics to each chain."""
    values = variable.values if consume else variable.values.copy()
    by_chain = np.moveaxis(values, variable.get_axis_num(("chain", "topic")), (0, 1))
    for chain, permutation in zip(by_chain, order, strict=True):
        chain[:] = chain[permutation]
    return variable.copy(deep=False, data=values)


def _reorder_posterior(posterior: xr.Dataset, place: np.ndarray) -> xr.Dataset:
    """Apply one permutation of the topics to each draw."""
    draws = {
        name: _reorder_draws(variable, place)
        for name, variable in posterior.variables.items()
        if {"chain", "draw", "topic"} <= set(variable.dims)
    }
    if "z" in posterior:
        draws["z"] = _relabel(posterior.variables["z"], place)
    posterior = posterior.assign(draws)
    return posterior.set_coords(
        [
            name
            for name in posterior.data_vars
            if name in ("s", "z") or is_held(posterior.variables[name])
        ]
    )


def _reorder_draws(variable: xr.Variable, place: np.ndarray) -> xr.Variable:
    axes = variable.get_axis_num(("chain", "draw", "topic"))
    chain, draw, _ = np.ix_(*map(np.arange, place.shape))
    values = np.moveaxis(variable.values, axes, (0, 1, 2))[chain, draw, place]
    return variable.copy(deep=False, data=np.moveaxis(values, (0, 1, 2), axes))


def _relabel(z: xr.Variable, place: np.ndarray) -> xr.Variable:
    """Translate the tokens' labels, where 0 is the background and stays so."""
    new_label = np.pad(place.argsort(axis=2) + 1, ((0, 0), (0, 0), (1, 0))).astype(z.dtype)
    old = z.values
    new = np.empty_like(old)
    for draw in np.ndindex(old.shape[:2]):
        new[draw] = new_label[draw].take(old[draw])
    return z.copy(deep=False, data=new)
