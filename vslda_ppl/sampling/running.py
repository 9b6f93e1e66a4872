"""`sample` and `fit`."""

import inspect
import json
import math
import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.sampling.mcmc import assign_step_methods, instantiate_steppers
from pymc.step_methods.compound import flatten_steps
from pytensor.graph.traversal import ancestors

from custom_steps.graph import ModelParts
from custom_steps.limits import check_memory
from custom_steps.options import Options, check_count
from custom_steps.step import VsLDAStep
from vslda_ppl.cluster import Cluster
from vslda_ppl.corpus import Corpus
from vslda_ppl.model import build_model, corpus_of, settings_of
from vslda_ppl.results import Fit, align
from vslda_ppl.results.migration import FORMAT
from vslda_ppl.sampling import folder as files
from vslda_ppl.sampling.assembly import assemble
from vslda_ppl.sampling.identity import digest
from vslda_ppl.sampling.interrupts import interrupts_raised
from vslda_ppl.sampling.length import run_length
from vslda_ppl.sampling.processes import deaths_explained
from vslda_ppl.sampling.recorder import Recorder
from vslda_ppl.sampling.records import Records
from vslda_ppl.sampling.remote import complete_records, starting_points
from vslda_ppl.sampling.trace import draws_only, new_trace


def fit(corpus: Corpus | Any, n_topics: int, **keywords: Any) -> Fit:
    """Build the standard model and sample it.

    Parameters
    ----------
    corpus
        A Corpus, or texts, token lists or a data frame.
    n_topics
        K.
    **keywords
        Those of `build_model` and of `sample`.

    Examples
    --------
    >>> fit(read_corpus("reviews.csv"), n_topics=20, random_seed=1).topics  # doctest: +SKIP
    """
    of_model = inspect.signature(build_model).parameters.keys() & keywords.keys()
    model = build_model(corpus, n_topics, **{name: keywords.pop(name) for name in of_model})
    return sample(model, **keywords)


def sample(
    model: pm.Model | None = None,
    *,
    chains: int = 4,
    cores: int | None = None,
    cluster: Cluster | None = None,
    tune: int | None = None,
    draws: int | None = None,
    sweeps: int | None = None,
    random_seed: int | np.random.Generator | None = None,
    progressbar: bool = True,
    verbose: bool = True,
    keep_z: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_seconds: float = 30.0,
    step: Any = (),
    nuts: dict[str, Any] | None = None,
    initvals: Any = None,
    mp_ctx: Any = None,
    **options: Any,
) -> Fit:
    """Sample any model built from `Selector`, `Labels` and `Words`, through `pm.sample`.

    Parameters
    ----------
    model
        By default, the model in context.
    chains, cores
        Independent chains, and how many run at once: by default, one for each processor.
    cluster
        A Dask client or a scheduler's address. Its workers run the chains, in place of `cores`.
    tune, draws, sweeps
        Tuning draws, kept draws, and Gibbs sweeps in each. Defaults depend on the corpus's size.
    random_seed
        One seed gives the same draws on any cores or cluster. Without one, a seed is made up and
        recorded in the fit's settings.
    progressbar, verbose
        Whether to show PyMC's progress bars, and whether to print the verdict.
    keep_z
        Store every token's label at every draw.
    checkpoint, checkpoint_seconds
        A folder in which the chains are saved this often. The same call, or `resume`, continues an
        interrupted run from it, with the draws that an uninterrupted one would give.
    step, nuts, initvals, mp_ctx
        As in `pm.sample`. `step` takes steps for variables other than ours.
    **options
        `particles`, `visiting`, `start`, `reset`, `minka`, `merge_split` and `moves`: see
        `custom_steps.Options`.
    """
    model = pm.modelcontext(model)
    corpus = corpus_of(model)
    length = run_length(corpus.n_tokens, tune, draws, sweeps)
    check_count("chains", chains)
    check_count("cores", cores := joblib.cpu_count() if cores is None else cores)
    cores = min(cores, chains) if cluster is None else 1
    step_options = asdict(Options(sweeps=length["sweeps"], **options))
    del step_options["moves"]
    step = list(step) if isinstance(step, Sequence) else [step]
    methods = model_steps(model, step, nuts, sweeps=length["sweeps"], **options)
    parts = methods[-1].parts
    stored, traced = _stored_variables(model, parts, keep_z)
    _check_memory(corpus, parts, chains, cores, length, parts.z_name in traced)

    sampler = {"chains": int(chains), **length, **step_options, "keep_z": bool(keep_z)}
    sampler |= {"random_seed": _seed(random_seed, checkpoint), "nuts": nuts}
    settings: dict[str, Any] = {
        "format": FORMAT,
        "model": settings_of(model),
        "sampler": sampler,
        "digest": digest(model, parts),
    }
    unsaved = {"step": step, "moves": options.get("moves"), "initvals": initvals}
    settings["unsaved"] = [name for name, given in unsaved.items() if given]
    if initvals is None and len(methods) == 1 and step_options["start"] != "point":
        # Nothing will read the first labels, and zeros that are never touched take no memory.
        initvals = {parts.z_name: pt.zeros(corpus.n_tokens, parts.z_dtype)}
    with ExitStack() as stack:
        if checkpoint is not None:
            files.claim(Path(checkpoint), settings, corpus)
            records, interval = Records(Path(checkpoint)), checkpoint_seconds
        elif cores > 1:
            temporary = stack.enter_context(tempfile.TemporaryDirectory())
            records, interval = Records(Path(temporary)), math.inf
        else:
            records, interval = Records(), math.inf
        recorder = Recorder(methods, records, sampler["random_seed"], traced, interval)
        if cluster is not None:
            starts = starting_points(model, initvals, sampler["random_seed"], chains)
            run = length["tune"], length["draws"], checkpoint_seconds
            complete_records(cluster, recorder, starts, *run, progressbar)
        with interrupts_raised(), deaths_explained():
            sampled = pm.sample(
                model=model,
                step=recorder,
                trace=new_trace(model, stored),
                chains=chains,
                cores=cores,
                tune=length["tune"],
                draws=length["draws"],
                random_seed=sampler["random_seed"],
                initvals=initvals,
                mp_ctx=mp_ctx,
                quiet=not progressbar or cluster is not None,
                compute_convergence_checks=False,
                idata_kwargs=draws_only(model),
            )
        del recorder, methods
        idata = assemble(sampled, map(records.take, range(chains)), corpus, parts)
    idata.attrs["settings"] = json.dumps(settings)
    result = Fit(align(idata, consume=True))
    if verbose:
        print(result.diagnose())
    return result


def model_steps(model: pm.Model, given: Sequence[Any], nuts: Any, **options: Any) -> list[Any]:
    """The model's steps, with ours last so that its statistics describe the recorded point."""
    taken = {variable for method in given for variable in method.vars}
    ours = VsLDAStep(model=model, **options)
    if taken & set(ours.vars):
        ours = VsLDAStep([v for v in ours.vars if v not in taken], model=model, **options)
    _, selected = assign_step_methods(model, [*given, ours])
    point = model.initial_point(random_seed=0) if selected else None
    chosen = instantiate_steppers(
        model, list(given), selected, step_kwargs=nuts and {"nuts": nuts}, initial_point=point
    )
    others = chosen if isinstance(chosen, list) else [chosen]
    return [*(method for other in others for method in flatten_steps(other)), ours]


def _stored_variables(
    model: pm.Model, parts: ModelParts, keep_z: bool
) -> tuple[list[Any], list[str]]:
    """The variables that the posterior stores, and the value variables that they depend on."""
    stored = [v for v in model.unobserved_RVs if keep_z or v.name != parts.z_name]
    for variable in stored:
        if variable.name in {"s", "z", "topic_share"} - {parts.s_name, parts.z_name}:
            raise ValueError(f"Results use the name {variable.name!r}: rename that variable.")
    outputs = model.replace_rvs_by_values(stored)
    needed = set(ancestors(outputs))
    return outputs, [v.name for v in model.value_vars if v in needed]


def _check_memory(
    corpus: Corpus, parts: ModelParts, chains: int, cores: int, length: dict[str, int], z: bool
) -> None:
    means = 4 * parts.n_topics * (2 * corpus.n_words + corpus.n_documents)
    draw = (
        corpus.n_words * bool(parts.s_name) + z * corpus.n_tokens * np.dtype(parts.z_dtype).itemsize
    )
    trace = chains * draw * (length["tune"] + 3 * length["draws"])
    sizes = corpus.n_tokens, corpus.n_documents, corpus.n_words, parts.n_topics
    check_memory(*sizes, cores, trace + max(2 * cores, chains + 1) * means)


def _seed(random_seed: Any, checkpoint: Any) -> int:
    """One integer that stands for the seed. A run continued without a seed keeps its own."""
    if isinstance(random_seed, np.random.Generator):
        return int(random_seed.integers(2**63))
    if random_seed is not None:
        check_count("random_seed", random_seed, 0)
        return int(random_seed)
    if checkpoint is not None and Path(checkpoint, files.SETTINGS).exists():
        return files.read_settings(Path(checkpoint))["sampler"]["random_seed"]
    return int(np.random.default_rng().integers(2**31))
