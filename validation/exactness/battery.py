"""Every kind of check, at about the size that the tests use."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from validation.exactness import conditionals, enumeration, invariance, oracle
from validation.exactness.enumeration import CASES, GENERAL
from validation.exactness.invariance import MODELS
from validation.exactness.model import States
from validation.exactness.simulator import simulate
from validation.exactness.updates import KERNELS, UPDATES

type Trials = Iterator[tuple[str, bool]]  # what was tried, and whether it passed

SEED = 1
SBC_REPLICATES = 20


def _rng() -> np.random.Generator:
    return np.random.default_rng(SEED)


def _enumeration(as_printed: bool) -> Trials:
    for name in ("four words", GENERAL, "forced words", "normal", "bernoulli"):
        draws = enumeration.run(CASES[name], 3000, _rng(), as_printed=as_printed)
        yield name, enumeration.compare(CASES[name], draws).passed
    for name, update in KERNELS.items():
        draws = enumeration.run(CASES["plain LDA"], 3000, _rng(), sweep=update)
        yield name, enumeration.compare(CASES["plain LDA"], draws).passed
    case = CASES["four words"]
    draws = enumeration.run(case, 3000, _rng(), enumeration.MANY_JUMPS, as_printed=as_printed)
    yield "many jumps", enumeration.compare(case, draws).passed


def _invariance(test: Any, trials: list[tuple[str, str, int]], as_printed: bool) -> Trials:
    for model, update, replicates in trials:
        verdict = test(MODELS[model], UPDATES[update], replicates, _rng(), as_printed=as_printed)
        yield f"{update} on {model}", verdict.passed


def _conditional(as_printed: bool) -> Trials:
    for name in ("large", "20 topics"):
        model, state = MODELS[name], simulate(MODELS[name], 1, _rng()).take(0)
        density = partial(oracle.log_joint, model)
        yield name, conditionals.label_frequencies(model, state, density, 10_000, _rng()).passed
    yield "lopsided sweep", conditionals.lopsided_sweep(10_000, _rng()).passed


def _ratios(as_printed: bool) -> Trials:
    (model, words), supervised = CASES[GENERAL], CASES["normal"].model
    state = States(words, np.ones(4, bool), np.array([1, 2, 3, 1, 2, 3]), {})
    density = partial(oracle.log_joint, model)
    errors = {
        "selector": conditionals.selector_error(model, state, 0, density, as_printed),
        "split": conditionals.split_error(model, state, 1, 2, density),
        "selector with a response": conditionals.selector_error(
            supervised, state, 0, partial(oracle.log_joint, supervised), as_printed
        ),
    }
    yield from ((name, error < conditionals.RATIO_TOLERANCE) for name, error in errors.items())


def _quadrature(as_printed: bool) -> Trials:
    model = MODELS["learned"]
    state = simulate(model, 1, _rng()).take(0)
    yield "learned", conditionals.hyperparameter_moments(model, state, 2000, _rng()).passed


def _calibration(as_printed: bool) -> Trials:
    from validation.sbc import run_case  # PyMC is slow to import, and only this check needs it

    selection = "paper" if as_printed else "exact"
    result = run_case("small", selection, replicates=SBC_REPLICATES, cores=1, progressbar=False)
    if result.failures:
        raise RuntimeError(f"Replicates of the calibration failed: {result.failures}")
    yield "small", bool(result.passed)


CHECKS: dict[str, Callable[[bool], Trials]] = {
    "Ratios": _ratios,
    "Conditional": _conditional,
    "Quadrature": _quadrature,
    "Enumeration": _enumeration,
    "Gandy-Scott": partial(_invariance, invariance.gandy_scott, invariance.GANDY_SCOTT),
    "Geweke": partial(_invariance, invariance.geweke, invariance.GEWEKE),
    "Calibration": _calibration,
}


def first_failure(check: str, as_printed: bool = False) -> str | None:
    """The first of a check's trials that fails, if any does."""
    return next((trial for trial, passed in CHECKS[check](as_printed) if not passed), None)
