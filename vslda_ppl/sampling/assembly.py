"""Between the chains' records and the groups of a fit's DataTree."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from custom_steps.graph import ModelParts
from vslda_ppl.corpus import Corpus
from vslda_ppl.sampling.records import Record, pack, unpack

_DIMS = {
    "phi": ("topic", "word"),
    "phi_square": ("topic", "word"),
    "theta": ("document", "topic"),
    "psi": ("word",),
    "alpha": ("topic",),
    "beta": (),
    "tau": (),
    "attempts": ("word",),
    "flips": ("word",),
    "label": ("draw", "topic"),
}


def assemble(
    sampled: xr.DataTree, records: Iterable[Record], corpus: Corpus, parts: ModelParts
) -> xr.DataTree:
    """Join PyMC's draws, the chains' means, their states and the corpus into one tree."""
    n_chains, n_draws = sampled["sample_stats"].variables["log_joint"].shape
    stacks: dict[str, np.ndarray] = {}
    groups: dict[str, Any] = {"sample_stats": sampled["sample_stats"].to_dataset()}
    for chain, record in enumerate(records):
        taken = [f"means.{name}" for name in _DIMS if name != "label"] + ["history.label"]
        arrays = {key.partition(".")[2]: record.pop(key) for key in taken}
        for name, array in (arrays | {"topic_share": record["history.topic_share"]}).items():
            stacks.setdefault(name, np.empty((n_chains, *array.shape), array.dtype))[chain] = array
        # One array, because netCDF spends milliseconds on each variable, and a state has dozens.
        groups[f"state/chain_{chain}"] = xr.Dataset(
            {"npz": ("byte", np.frombuffer(pack(record), np.uint8))}
        )

    coords = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
    coords |= corpus.coords(parts.n_topics)
    draws = _standard_names(sampled["posterior"], parts)
    draws["topic_share"] = xr.Variable(("chain", "draw", "topic"), stacks["topic_share"])
    if parts.s_name is None:
        fixed = np.broadcast_to(parts.forced, (n_chains, n_draws, parts.n_words))
        draws["s"] = xr.Variable(("chain", "draw", "word"), fixed)
    estimates: dict[str, Any] = {
        name: (("chain", *dims), stacks[name]) for name, dims in _DIMS.items()
    }
    estimates |= {"forced": ("word", parts.forced), "group": ("topic", parts.topic_groups())}
    groups |= {"estimates": xr.Dataset(estimates, coords), "corpus": corpus.to_dataset()}
    known = {**sampled["posterior"].variables, **groups["estimates"].coords.variables}
    dims = dict.fromkeys(dim for x in draws.values() for dim in x.dims if dim != "token")
    labels = {dim: known[dim] for dim in dims if dim in known}
    posterior = xr.Dataset(draws, labels, sampled["posterior"].attrs)
    return xr.DataTree.from_dict({"posterior": posterior, **groups})


def record_of(idata: xr.DataTree, chain: int) -> Record:
    """The inverse of `assemble` for one chain."""
    record = unpack(idata[f"state/chain_{chain}"].dataset["npz"].values.tobytes())
    estimates = {name: idata["estimates"].dataset[name].values[chain] for name in _DIMS}
    record["history.label"] = estimates.pop("label")
    return record | {f"means.{name}": array for name, array in estimates.items()}


def _standard_names(posterior: Any, parts: ModelParts) -> dict[Any, xr.Variable]:
    """Call the selector s and the labels z, on the dims word and token, whatever the model did."""
    draws = {name: posterior.variables[name] for name in posterior.data_vars}
    renamed = {
        name: xr.Variable(("chain", "draw", dim), draws.pop(given).values)
        for given, name, dim in ((parts.s_name, "s", "word"), (parts.z_name, "z", "token"))
        if given in draws
    }
    return draws | renamed
