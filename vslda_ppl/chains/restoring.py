"""Finding the model that a saved run sampled, so that its chains never go on under another."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors

from custom_steps.chain import Chain
from custom_steps.options import Options
from vslda_ppl.chains.runner import Runner, model_steps
from vslda_ppl.chains.state import State
from vslda_ppl.corpus import Corpus
from vslda_ppl.interrupts import interruptible
from vslda_ppl.model import build_model, corpus_of, settings_of
from vslda_ppl.results import Tables


def describe(model: pm.Model) -> dict[str, Any]:
    """What a run saves of its model: any keywords of `build_model`, and a hash of its graph."""
    hashed = hashlib.sha256(" ".join(model.named_vars).encode())
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    for variable in ancestors([*model.basic_RVs, *model.potentials, *observed]):
        if variable.owner:
            op = getattr(variable.owner.op, "scalar_op", variable.owner.op)
            hashed.update(f"{type(op).__name__} {getattr(op, 'selection', '')}".encode())
        elif isinstance(variable, Constant | SharedVariable):
            value = variable.data if isinstance(variable, Constant) else variable.get_value()
            if isinstance(value, np.ndarray | np.generic):
                # Rounded, because the last bits of a computed prior may differ between machines.
                rounded = np.float32 if value.dtype.kind == "f" else None
                hashed.update(np.ascontiguousarray(value, rounded).data)
    return {"model": settings_of(model), "digest": hashed.hexdigest()}


def same_model(saved: dict[str, Any], described: dict[str, Any]) -> bool:
    """Whether two runs' settings describe one model: by its hash, or else by its keywords."""
    if saved["digest"] is not None:
        return saved["digest"] == described["digest"]
    first, second = ((x["model"] or {}) | {"defaulted": ()} for x in (saved, described))
    return first == second


def fitted_model(settings: dict[str, Any], corpus: Corpus, given: pm.Model | None) -> pm.Model:
    """The model of a run: the one given, if it is the same, or else built again."""
    if given is not None:
        if same_model(settings, describe(given)) and np.array_equal(
            corpus_of(given).words, corpus.words
        ):
            return given
        raise ValueError("This is not the model that the run sampled: its data or priors differ.")
    if settings["model"] is None:
        raise ValueError(
            "This run sampled a model of your own, which is not saved with it. Build the model "
            "again in Python, and pass it as model=."
        )
    if settings["model"]["word_cost"] is None:
        raise ValueError(
            "This run was saved without the numbers of its prior, by a version whose default prior "
            "cannot be recovered, so it cannot be continued. Fit the corpus again."
        )
    return build_model(corpus, **settings["model"])


def go_on(
    fit: Tables, model: pm.Model, rng: np.random.Generator, step: Any = ()
) -> list[Iterator[Chain]]:
    """For each of a fit's chains, an endless iterator that yields it after each further draw.

    The chains take new random numbers from `rng`, and nothing is kept. They share their steps, so
    finish with one before starting the next. `model` comes from `fitted_model`.
    """
    settings = fit.settings
    if "step" in settings["unsaved"] and not step:
        raise ValueError("This run had step: pass the same again.")
    run = settings["sampler"]
    options = {x.name: run[x.name] for x in fields(Options) if x.name in run}
    methods = model_steps(model, step, run["nuts"], **options)
    runner = Runner(model, methods, int(rng.integers(2**63)), run["tune"], run["draws"], False)

    def draws(state: State) -> Iterator[Chain]:
        tuned = {name: x for name, x in state.step.items() if not name.endswith(".rng.json")}
        runner.restore(replace(state, step=tuned))
        point = state.point
        while True:
            with interruptible(patient=True):
                point, _ = runner.step.step(point)
            yield runner.vslda.chain

    return [draws(State.of_fit(fit.idata, chain)) for chain in range(fit.n_chains)]
