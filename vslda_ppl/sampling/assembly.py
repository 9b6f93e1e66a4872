"""Between the chains' states and the groups of a fit's DataTree."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from pymc.backends.arviz import dict_to_dataset_drop_incompatible_coords

from custom_steps.graph import ModelParts
from vslda_ppl.chains import Record, State
from vslda_ppl.chains.state import section
from vslda_ppl.corpus import Corpus
from vslda_ppl.results.alignment import as_sampled

_MEANS = {
    "phi": ("topic", "word"),
    "phi_square": ("topic", "word"),
    "theta": ("document", "topic"),
    "psi": ("word",),
    "alpha": ("topic",),
    "beta": (),
    "tau": (),
    "attempts": ("word",),
    "flips": ("word",),
}


def assemble(
    states: list[State], model: pm.Model, corpus: Corpus, parts: ModelParts, **attrs: Any
) -> xr.DataTree:
    """Join the chains' draws, means and states, and the corpus. This empties the list."""
    groups: dict[str, Any] = {}
    stacks: Record = {}
    n_chains = len(states)
    while states:
        state = states.pop(0)
        groups[f"state/chain_{state.chain}"] = xr.Dataset({"npz": ("byte", state.for_fit())})
        for name, x in (state.means | state.draws).items():
            stacks.setdefault(name, np.zeros((n_chains, *x.shape), x.dtype))[state.chain] = x
    estimates: dict[str, Any] = {x: (("chain", *dims), stacks[x]) for x, dims in _MEANS.items()}
    estimates["label"] = ("chain", "draw", "topic"), stacks["estimates.label"]
    estimates |= {"forced": ("word", parts.forced), "group": ("topic", parts.topic_groups())}
    shape = stacks["estimates.label"].shape[:2]
    coords = {"chain": np.arange(n_chains), "draw": np.arange(shape[1])}
    groups["estimates"] = xr.Dataset(estimates, coords | corpus.coords(parts.n_topics))

    draws, stats = section(stacks, "posterior"), section(stacks, "sample_stats")
    if parts.s_name is None:
        draws["s"] = np.broadcast_to(parts.forced, (*shape, parts.n_words))
    if "divergences" in stats:  # a running count that the state of NUTS leaves out
        stats["divergences"] = stats["diverging"].cumsum(axis=1)
    ours = {
        name: (("chain", "draw", dim), draws.pop(name))
        for name, dim in {"s": "word", "z": "token", "topic_share": "topic"}.items()
        if name in draws
    }
    posterior = _labelled(draws, model, attrs).assign(ours)
    known = groups["estimates"].coords
    posterior = posterior.assign_coords({x: known[x] for x in known if x in posterior.dims})
    groups |= {"sample_stats": _labelled(stats, pm.Model(model=None), attrs)}
    return xr.DataTree.from_dict({"posterior": posterior, **groups, "corpus": corpus.to_dataset()})


def states_of(idata: xr.DataTree) -> list[State]:
    """The inverse of `assemble` and of the renumbering."""
    estimates = idata["estimates"].to_dataset()
    draws = {"estimates.label": estimates["label"].values}
    for group, data in ("posterior", as_sampled(idata)), ("sample_stats", idata["sample_stats"]):
        draws |= {f"{group}.{name}": x.values for name, x in data.variables.items() if x.ndim > 1}
    return [
        replace(
            State.of_fit(idata, chain),
            means={name: estimates[name].values[chain] for name in _MEANS},
            draws={name: x[chain] for name, x in draws.items()},
        )
        for chain in range(estimates.sizes["chain"])
    ]


def _labelled(draws: Record, model: pm.Model, attrs: dict[str, Any]) -> xr.Dataset:
    # An Index, since in an array of strings every word would be as long as the longest.
    coords = {dim: pd.Index(x) for dim, x in model.coords.items() if x is not None}
    dims = {name: list(x) for name, x in model.named_vars_to_dims.items()}
    return dict_to_dataset_drop_incompatible_coords(
        draws, dims=dims, coords=coords, inference_library=pm, attrs=attrs, check_conventions=False
    )
