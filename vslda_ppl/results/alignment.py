"""Put the draws and estimates of all chains into one numbering of the topics."""

import json

import numpy as np
import xarray as xr

from vslda_ppl.results.matching import Matching, counterparts, match_chains


def align(
    idata: xr.DataTree, *, consume: bool = False, like: xr.DataTree | None = None
) -> xr.DataTree:
    """Renumber the topics, so that a number means the same topic in every draw and chain.

    Parameters
    ----------
    idata : xarray.DataTree
        The sampler's output, or a selection of chains from an aligned tree. A selection loses
        the sampler's ``state``, so it cannot be extended.
    consume : bool
        Turn the input into the result, which is quicker and halves the peak memory.
    like : xarray.DataTree, optional
        An earlier fit of the same chains. Its reference chain, and its topics' numbers and names,
        are kept.

    Returns
    -------
    xarray.DataTree
        Every variable of ``posterior`` and ``estimates`` on the ``topic`` dimension, and the
        values of ``z``, follow the new numbering, but for those `not_renumbered`.
        ``estimates["label"][c, d, k]`` is the sampler's own label for topic ``k`` in that draw.
        ``estimates`` gains ``reference`` (chain), ``found`` and ``similarity`` (chain, topic),
        which marks a tree as aligned.

    Notes
    -----
    ``s`` becomes a *coordinate* of ``posterior``, as does a variable that is held throughout each
    chain. ``posterior["s"]`` reads as before, but ArviZ passes over it: R-hat is undefined for
    what never moves, and takes minutes on a vocabulary. If ``z`` was kept, all stay data
    variables, which is what PyMC's functions of a whole draw need.
    """
    posterior, estimates = idata["posterior"].to_dataset(), idata["estimates"].to_dataset()
    place = _places(estimates)
    matching = _match(idata, place, like)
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
    posterior = reorder_posterior(posterior, place)
    if "z" not in posterior:
        held = [name for name, x in posterior.items() if name == "s" or is_held(x.variable)]
        posterior = posterior.set_coords(held)
    aligned["posterior"].dataset = posterior
    aligned["estimates"].dataset = estimates.assign(means)
    if "state" in aligned.children and len(aligned["state"].children) > len(place):
        del aligned["state"]
    if like is not None and "names" in like.attrs:
        aligned.attrs["names"] = like.attrs["names"]
    return aligned


def as_sampled(idata: xr.DataTree) -> xr.Dataset:
    """Return an aligned posterior under the sampler's labels. Deterministics are not recomputed."""
    label = idata["estimates"].variables["label"].values
    return reorder_posterior(idata["posterior"].to_dataset(), label.argsort(axis=2))


def not_renumbered(posterior: xr.Dataset) -> list[str]:
    """Name the variables whose draws keep the sampler's own topic numbers."""
    return json.loads(posterior.attrs.get("not_renumbered", "[]"))


def is_held(variable: xr.Variable) -> bool:
    """Whether a variable has several draws, and keeps one value throughout each chain."""
    draws = np.moveaxis(variable.values, variable.get_axis_num("draw"), 0)
    return len(draws) > 1 and bool((draws == draws[0]).all())


def _match(idata: xr.DataTree, place: np.ndarray, like: xr.DataTree | None) -> Matching:
    """Match the chains, and number the topics by share unless other numbers must be kept."""
    estimates = idata["estimates"]
    phi, group = estimates.variables["phi"].values, estimates.variables["group"].values
    share = np.take_along_axis(idata["posterior"].variables["topic_share"].values, place, axis=2)
    log_joint = idata["sample_stats"].variables["log_joint"].values
    given = None if like is None else int(like["estimates"].variables["reference"].values.argmax())
    matching = match_chains(phi, share.mean(axis=1), group, log_joint.mean(axis=1), given)
    order, similarity, found, reference = matching
    if like is not None:
        earlier = like["estimates"].dataset["phi"][reference]
        earlier = earlier.reindex(word=estimates["word"], fill_value=0)
        final = counterparts(earlier.values, phi[reference, order[reference]], group)
    elif not_renumbered(idata["posterior"].dataset):
        final = order[reference].argsort()
    else:
        return matching
    return Matching(order[:, final], similarity[:, final], found[:, final], reference)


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


def reorder_posterior(posterior: xr.Dataset, place: np.ndarray) -> xr.Dataset:
    """Apply one permutation of the topics to each draw."""
    left = not_renumbered(posterior)
    draws = {
        name: _relabel(variable, place) if name == "z" else _reorder_draws(variable, place)
        for name, variable in posterior.variables.items()
        if name not in left and (name == "z" or {"chain", "draw", "topic"} <= set(variable.dims))
    }
    return posterior.assign(draws)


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
