"""Between a trace and the groups of a fit's DataTree."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from pymc.backends.arviz import dict_to_dataset_drop_incompatible_coords

from custom_steps.graph import ModelParts
from vslda_ppl.chains import Record, State
from vslda_ppl.chains.state import prefixed, section
from vslda_ppl.corpus import Corpus
from vslda_ppl.results.alignment import as_sampled
from vslda_ppl.sampling.trace import Trace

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
    trace: Trace, model: pm.Model, corpus: Corpus, parts: ModelParts, **attrs: Any
) -> xr.DataTree:
    """Join the draws, the chains' means, their states and the corpus. This empties the trace."""
    groups: dict[str, Any] = {}
    means: Record = {}
    for chain in range(trace.shape[0]):
        state = trace.states.pop(chain)
        for name in _MEANS:
            x = state.means[name]
            means.setdefault(name, np.empty((trace.shape[0], *x.shape), x.dtype))[chain] = x
        packed = replace(state, means={}).to_bytes()
        groups[f"state/chain_{chain}"] = xr.Dataset({"npz": ("byte", packed)})
    estimates: dict[str, Any] = {name: (("chain", *_MEANS[name]), x) for name, x in means.items()}
    estimates["label"] = ("chain", "draw", "topic"), trace.draws["estimates.label"]
    estimates |= {"forced": ("word", parts.forced), "group": ("topic", parts.topic_groups())}
    coords = dict(zip(("chain", "draw"), map(np.arange, trace.shape), strict=True))
    groups["estimates"] = xr.Dataset(estimates, coords | corpus.coords(parts.n_topics))

    draws, stats = section(trace.draws, "posterior"), section(trace.draws, "sample_stats")
    if parts.s_name is None:
        draws["s"] = np.broadcast_to(parts.forced, (*trace.shape, parts.n_words))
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
    trace.draws.clear()
    return xr.DataTree.from_dict({"posterior": posterior, **groups, "corpus": corpus.to_dataset()})


def records_of(idata: xr.DataTree) -> Iterator[tuple[int, Record]]:
    """The inverse of `assemble` and of the renumbering: each chain's number and record."""
    estimates = idata["estimates"].variables
    draws = {"estimates.label": estimates["label"].values}
    for group, data in ("posterior", as_sampled(idata)), ("sample_stats", idata["sample_stats"]):
        drawn = {name: x for name, x in data.variables.items() if x.dims[:2] == ("chain", "draw")}
        draws |= prefixed(group, drawn)
    for chain in range(idata["estimates"].sizes["chain"]):
        record = prefixed("means", {name: estimates[name].values[chain] for name in _MEANS})
        record |= prefixed("draws", {name: x[chain] for name, x in draws.items()})
        yield chain, State.of_fit(idata, chain).to_record() | record


def _labelled(draws: Record, model: pm.Model, attrs: dict[str, Any]) -> xr.Dataset:
    # An Index, since in an array of strings every word would be as long as the longest.
    coords = {dim: pd.Index(x) for dim, x in model.coords.items() if x is not None}
    dims = {name: list(x) for name, x in model.named_vars_to_dims.items()}
    return dict_to_dataset_drop_incompatible_coords(
        draws, dims=dims, coords=coords, inference_library=pm, attrs=attrs, check_conventions=False
    )
