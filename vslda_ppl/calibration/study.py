"""`calibrate`."""

import hashlib
import os
import traceback
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pymc as pm
from rich.progress import TextColumn

from custom_steps.options import Options, check_count
from vslda_ppl import workers
from vslda_ppl.calibration.quantities import Quantity
from vslda_ppl.calibration.replicate import Outcome, Plan, Replicator, Simulator
from vslda_ppl.calibration.result import Calibration
from vslda_ppl.cluster import Cluster
from vslda_ppl.progress import progress_bar
from vslda_ppl.sampling.running import seed_of
from vslda_ppl.store import Store

LEAST_DRAWS = 99


class Journal(Store):
    """The folder of a calibration: its settings, and one file for each finished replicate."""

    manifest = "calibration.json"
    patterns = ("replicate-*.json",)


def calibrate(
    model: pm.Model | Callable[[], pm.Model] | None = None,
    replicates: int = 200,
    *,
    quantities: Mapping[str, Quantity] | None = None,
    false_alarm: float = 0.01,
    draws: int = LEAST_DRAWS,
    tune: int = 100,
    sweeps: int = 10,
    max_spacing: int = 500,
    random_seed: int | None = None,
    cores: int | None = None,
    cluster: Cluster | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progressbar: bool = True,
    **sampler: Any,
) -> Calibration:
    """Check by simulation that `sample` draws from a model's posterior.

    Each replicate draws every variable from the prior, simulates a corpus, and fits it from an
    independent start. If the sampler is right, the truth's rank among the draws is uniform.

    Parameters
    ----------
    model
        A model built from our distributions, or a function of no arguments that builds one. By
        default, the model in context. Its corpus gives only the vocabulary and documents' lengths.
    replicates
        The number of simulated corpora.
    quantities
        Your own, by name: functions from a `Draw` to a number that ignore the topics' labels.
    false_alarm
        The most that the chance may be, over all quantities, that a correct sampler fails.
    draws
        The thinned draws among which the truth is ranked: 99 or more.
    tune, sweeps
        As in `sample`, for the pilot run that measures a replicate's autocorrelation.
    max_spacing
        The most sweeps between two ranked draws. Replicates that needed more are reported.
        If it equals `sweeps`, there is nothing to choose, and no pilot is run.
    random_seed
        One seed gives the same ranks on any cores or cluster, interrupted or not.
    cores, cluster
        Processes to use, by default one for each processor; or a Dask client or address.
    checkpoint
        A folder for finished replicates. The same call continues from it, and may ask for more.
    progressbar
        Whether to show progress.
    **sampler
        `nuts`, and the keywords of `custom_steps.Options`.

    Examples
    --------
    Two replicates only show the call. Use some hundreds.

    >>> model = vs.build_model(["a b c d", "a b e f"], 2, alpha=0.5, beta=0.5, word_cost=0)
    >>> len(vs.calibrate(model, replicates=2, max_spacing=10, cores=1, progressbar=False).ranks)
    2
    """
    source = pm.modelcontext(None) if model is None else model
    own, folder = dict(quantities or {}), None if checkpoint is None else Journal(Path(checkpoint))
    check_count("replicates", replicates)
    check_count("cores", cores := joblib.cpu_count() if cores is None else cores)
    check_false_alarm(false_alarm)
    plan = Plan(seed_of(random_seed, folder), draws, tune, sweeps, max_spacing, sampler)
    _check(plan)
    settings = {"model or quantities": _fingerprint(built(source), own), **vars(plan)}
    outcomes = {}
    if folder is not None:
        folder.claim(settings)
        names = {number: f"replicate-{number}.json" for number in range(replicates)}
        outcomes = {number: folder.read(name) for number, name in names.items() if folder.has(name)}

    def prepare() -> Callable[[int], tuple[int, Outcome]]:
        return partial(_attempt, Replicator(built(source), own, plan))

    pending = [number for number in range(replicates) if number not in outcomes]
    bar = progress_bar(progressbar, TextColumn("{task.fields[failed]} failed"))
    with workers.running(prepare, pending, cores, cluster) as finished, bar:
        task = bar.add_task("Calibrating", total=replicates, completed=len(outcomes), failed=0)
        failed = 0
        for number, outcome in finished:
            outcomes[number] = outcome
            if "error" in outcome:
                failed += 1
            elif folder is not None:
                folder.write(names[number], outcome)
            bar.update(task, advance=1, failed=failed)
    return Calibration(outcomes, draws, false_alarm, plan.random_seed)


def _attempt(replicator: Replicator, number: int) -> tuple[int, Outcome]:
    try:
        return number, replicator(number)
    except Exception:
        return number, {"error": traceback.format_exc()}


def built(source: Any) -> pm.Model:
    """The model given, the one that a function builds, or for None the one in context."""
    model = pm.modelcontext(None) if source is None else source() if callable(source) else source
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a PyMC model, not a {type(model).__name__}.")
    return model


def _check(plan: Plan) -> None:
    check_count("draws", plan.draws, LEAST_DRAWS)
    check_count("tune", plan.tune, 0)
    check_count("sweeps", plan.sweeps)
    check_count("max_spacing", plan.max_spacing, plan.sweeps)
    check_sampler("calibrate", plan.sampler)


def check_false_alarm(false_alarm: Any) -> None:
    """Refuse a rate that is not a probability, or too small for the p-values' accuracy."""
    if not isinstance(false_alarm, float) or not 1e-6 <= false_alarm < 1:
        raise ValueError(f"false_alarm must be at least 1e-6 and under 1, not {false_alarm!r}.")


def check_sampler(caller: str, sampler: Mapping[str, Any]) -> None:
    """Refuse keywords other than `nuts` and valid options of our step."""
    options = {name: value for name, value in sampler.items() if name != "nuts"}
    if unknown := options.keys() - {field.name for field in fields(Options)}:
        raise ValueError(f"{caller} has no use for {', '.join(sorted(unknown))}: leave that out.")
    Options(**options)


def _fingerprint(model: pm.Model, own: Mapping[str, Quantity]) -> str:
    """Tells models apart by a few prior draws, which also tries the quantities before any run."""
    simulator, rng = Simulator(model, own), np.random.default_rng(0)
    parts = simulator.parts
    digest = hashlib.sha256(f"{parts.selection} {parts.n_topics}".encode())
    for _ in range(3):
        corpus, truth = simulator.observe_prior_draw(rng)
        values = simulator.quantities(corpus, truth, rng)
        digest.update(" ".join(f"{name} {x:.7g}" for name, x in values.items()).encode())
    return digest.hexdigest()
