"""Between the chains' records and the groups of a fit's DataTree."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from custom_steps.graph import ModelParts
from vslda_ppl.corpus import Corpus
from vslda_ppl.sampling.folder import Record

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
    posterior = sampled["posterior"].to_dataset()
    n_chains, n_draws = sampled["sample_stats"]["log_joint"].shape
    stacks: dict[str, np.ndarray] = {}
    groups: dict[str, Any] = {"sample_stats": sampled["sample_stats"].to_dataset()}
    for chain, record in enumerate(records):
        taken = [f"means.{name}" for name in _DIMS if name != "label"] + ["history.label"]
        arrays = {key.partition(".")[2]: record.pop(key) for key in taken}
        for name, array in (arrays | {"topic_share": record["history.topic_share"]}).items():
            stacks.setdefault(name, np.empty((n_chains, *array.shape), array.dtype))[chain] = array
        # One array, because netCDF spends milliseconds on each variable, and a state has dozens.
        groups[f"state/chain_{chain}"] = xr.Dataset({"npz": ("byte", _packed(record))})

    coords = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
    coords |= corpus.coords(parts.n_topics)
    posterior = _standard_names(posterior, parts).assign_coords(
        {dim: coords[dim] for dim in ("chain", "draw", "word", "topic")}
    )
    posterior["topic_share"] = ("chain", "draw", "topic"), stacks["topic_share"]
    if parts.s_name is None:
        fixed = np.broadcast_to(parts.forced, (n_chains, n_draws, parts.n_words))
        posterior["s"] = ("chain", "draw", "word"), fixed
    estimates: dict[str, Any] = {
        name: (("chain", *dims), stacks[name]) for name, dims in _DIMS.items()
    }
    estimates |= {"forced": ("word", parts.forced), "group": ("topic", parts.topic_groups())}
    groups |= {"estimates": xr.Dataset(estimates, coords), "corpus": corpus.to_dataset()}
    return xr.DataTree.from_dict({"posterior": posterior, **groups})


def record_of(idata: xr.DataTree, chain: int) -> Record:
    """The inverse of `assemble` for one chain."""
    with np.load(io.BytesIO(idata[f"state/chain_{chain}/npz"].values)) as arrays:
        record = dict(arrays)
    estimates = {name: idata["estimates"].dataset[name].values[chain] for name in _DIMS}
    record["history.label"] = estimates.pop("label")
    return record | {f"means.{name}": array for name, array in estimates.items()}


def _packed(record: Record) -> np.ndarray:
    np.savez(file := io.BytesIO(), allow_pickle=False, **record)
    return np.frombuffer(file.getvalue(), np.uint8)


def _standard_names(posterior: xr.Dataset, parts: ModelParts) -> xr.Dataset:
    """Call the selector s and the labels z, on the dims word and token, whatever the model did."""
    for given, name, dim in ((parts.s_name, "s", "word"), (parts.z_name, "z", "token")):
        if given in posterior:
            draws = ("chain", "draw", dim), posterior[given].values
            posterior = posterior.drop_vars([given]).assign({name: draws})
    used = {dim for variable in posterior.data_vars.values() for dim in variable.dims}
    return posterior.drop_vars((set(posterior.coords) - used) | {"token"}, errors="ignore")
