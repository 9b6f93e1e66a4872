"""`sample` and `fit`."""

import inspect
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pymc.initial_point import make_initial_point_fns_per_chain

from custom_steps.graph import ModelParts
from custom_steps.limits import check_memory
from custom_steps.options import check_count
from vslda_ppl.chains import Runner, State, model_steps
from vslda_ppl.chains.restoring import describe
from vslda_ppl.cluster import Cluster
from vslda_ppl.corpus import Corpus
from vslda_ppl.fitted import Fit
from vslda_ppl.interrupts import interruptible
from vslda_ppl.model import build_model, corpus_of
from vslda_ppl.model.provenance import per_document
from vslda_ppl.results.migration import FORMAT
from vslda_ppl.results.renumbering import renumber
from vslda_ppl.sampling.advancing import complete
from vslda_ppl.sampling.assembly import assemble
from vslda_ppl.sampling.checkpoint import EARLIER, Checkpoint
from vslda_ppl.sampling.length import run_length
from vslda_ppl.store import Store, for_json


class Origin(NamedTuple):
    """What a run takes over from an earlier one."""

    settings: dict[str, Any]  # in place of those that describe the model
    states: list[State] | None = None
    earlier: xr.DataTree | None = None  # topics whose numbers and names are kept


@interruptible()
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
    >>> corpus = vs.paper_corpus(random_seed=0, n_documents=50).corpus
    >>> short = dict(chains=1, tune=5, draws=5, progressbar=False, verbose=False)
    >>> vs.fit(corpus, n_topics=10, random_seed=1, **short).topics.shape
    (10, 35)
    """
    of_model = inspect.signature(build_model).parameters.keys() & keywords.keys()
    model = build_model(corpus, n_topics, **{name: keywords.pop(name) for name in of_model})
    return sample(model, **keywords)


@interruptible()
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
    overwrite: bool = False,
    step: Any = (),
    nuts: dict[str, Any] | None = None,
    initvals: Any = None,
    mp_ctx: Any = None,
    origin: Origin | None = None,
    **options: Any,
) -> Fit:
    """Sample any model built from `Selector`, `Labels` and `Words`, with PyMC's steps.

    Parameters
    ----------
    model
        By default, the model in context.
    chains, cores
        Independent chains, and the processors to use: by default, all. Chains run at once on
        them, and any beyond one for each chain become threads that share a large corpus's sweeps.
    cluster
        A Dask client or a scheduler's address. Its workers run the chains, in place of `cores`.
    tune, draws, sweeps
        Tuning draws, kept draws, and Gibbs sweeps in each. Defaults depend on the corpus's size.
    random_seed
        One seed gives the same draws on any cores or cluster. Without one, a seed is made up and
        recorded in the fit's settings.
    progressbar, verbose
        Whether to show progress, and whether to print the verdict.
    keep_z
        Store every token's label at every draw.
    checkpoint, checkpoint_seconds
        A folder in which the chains are saved this often, or less often if that would take over 5%
        of the time. The same call, or `resume`, continues an interrupted run from it, with the
        draws that an uninterrupted one would give.
    overwrite
        Start again, whatever run the `checkpoint` folder holds.
    step, nuts, initvals
        As in `pm.sample`. `step` takes steps for variables other than ours.
    mp_ctx
        "fork" forks the workers, and "spawn" or "forkserver" starts new interpreters. By default,
        a Linux process with one thread forks, unless `multiprocessing` has been given a start
        method. None of them needs a main guard.
    origin
        For `resume`, `extend` and `update`.
    **options
        Those of `custom_steps.Options`, such as `particles`, `start` and `moves`.
    """
    model = pm.modelcontext(model)
    corpus = corpus_of(model)
    length = run_length(corpus.n_tokens, tune, draws, sweeps)
    check_count("chains", chains)
    check_count("cores", cores := joblib.cpu_count() if cores is None else cores)
    options.setdefault("threads", max(cores // chains, 1) if cluster is None else 1)
    cores = min(cores, chains) if cluster is None else 1
    methods = model_steps(model, step, nuts, sweeps=length["sweeps"], **options)
    parts = methods[-1].parts
    _check_memory(corpus, parts, chains, cores, length["draws"], keep_z)

    folder = None if checkpoint is None else Checkpoint(Path(checkpoint))
    seed = seed_of(random_seed, None if overwrite else folder)
    sampler = {"chains": int(chains), **length, **vars(methods[-1].options)}
    sampler |= {"keep_z": bool(keep_z), "random_seed": seed, "nuts": nuts}
    del sampler["moves"], sampler["threads"]
    unsaved = {"step": step, "moves": options.get("moves"), "initvals": initvals}
    origin = origin or Origin(describe(model))
    settings = origin.settings | {"format": FORMAT, "per_document": per_document(model)}
    settings |= {"sampler": sampler, "unsaved": [name for name, x in unsaved.items() if x]}

    runner = Runner(model, methods, seed, length["tune"], length["draws"], keep_z)
    states, earlier = origin.states or _starts(model, runner, initvals, chains), origin.earlier
    if folder:
        folder.claim(settings, overwrite)
        if earlier is not None:
            folder.write(EARLIER, earlier)
        folder.take_up(states, runner, corpus)

    started, where = time.monotonic(), {"cores": cores, "cluster": cluster, "mp_ctx": mp_ctx}
    complete(states, runner, folder, checkpoint_seconds, progressbar, **where)
    del runner, methods
    timing = {"sampling_time": time.monotonic() - started, "tuning_steps": length["tune"]}
    idata = assemble(states, model, corpus, parts, **timing)
    idata.attrs["settings"] = json.dumps(settings, default=for_json)
    result = Fit(renumber(idata, model, parts, like=earlier))
    if verbose:
        print(result.diagnose())
    return result


def _starts(model: pm.Model, runner: Runner, initvals: Any, chains: int) -> list[State]:
    """The chains at PyMC's initial points."""
    parts, unread = runner.parts, {}
    if initvals is None and len(runner.step.methods) == 1 and runner.vslda.options.start != "point":
        # Nothing will read the first labels, and NumPy's zeros take no memory until they are used.
        initvals = {parts.z_name: pt.zeros(len(parts.words), parts.z_dtype)}
        unread = {parts.z_name: np.zeros(len(parts.words), parts.z_dtype)}
    functions = make_initial_point_fns_per_chain(
        model=model, overrides=initvals, jitter_rvs=set(), chains=chains
    )
    seeds = np.random.default_rng(runner.seed).integers(2**30, size=chains)
    return [State(chain, start(seeds[chain]) | unread) for chain, start in enumerate(functions)]


def _check_memory(
    corpus: Corpus, parts: ModelParts, chains: int, cores: int, draws: int, keep_z: bool
) -> None:
    means = 4 * parts.n_topics * (2 * corpus.n_words + corpus.n_documents)
    labels = keep_z * corpus.n_tokens * np.dtype(parts.z_dtype).itemsize
    trace = 3 * chains * draws * (corpus.n_words * bool(parts.s_name) + labels)
    sizes = corpus.n_tokens, corpus.n_documents, corpus.n_words, parts.n_topics
    check_memory(*sizes, cores, trace + (chains + 2 * cores) * means)


def seed_of(random_seed: Any, folder: Store | None) -> int:
    """One integer that stands for the seed. Work continued without a seed keeps its own."""
    if isinstance(random_seed, np.random.Generator):
        return int(random_seed.integers(2**63))
    if random_seed is not None:
        check_count("random_seed", random_seed, 0)
        return int(random_seed)
    saved = folder.settings() if folder else {}
    made_up = int(np.random.default_rng().integers(2**31))
    return saved.get("sampler", {}).get("random_seed", saved.get("random_seed", made_up))
