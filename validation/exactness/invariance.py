"""Tests that an update leaves the joint distribution of words and latent variables unchanged.

A simulated state is an exact draw from its own posterior. An exact update therefore leaves the
distribution of any statistic as it was, however slowly it mixes (Gandy and Scott's test). So does
alternating the update with fresh words (Geweke's test), which lets a bias build up. Both are run
as many short independent chains, so that they apply to updates that are not ergodic alone.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from custom_steps.state import Array
from validation.exactness import oracle
from validation.exactness.model import ROLES, Model, Prior, States, position
from validation.exactness.responses import Response
from validation.exactness.simulator import draw_words, simulate
from validation.exactness.statistics import Verdict, indicators, judge, summaries
from validation.exactness.updates import KERNELS, UPDATES, Update
from vslda_ppl.calibration.changes import change_p_values


def _uneven(low: float, high: float, *shape: int) -> Array:
    return np.exp(np.random.default_rng(shape).uniform(np.log(low), np.log(high), shape))


_LEARNED = Model(
    [5, 0, 7, 3, 6], 6, 3, alpha=Prior(2.0, 3.0, (3,)), beta=Prior(2.0, 4.0),
    gamma=Prior(2.0, 2.0), tau=Prior(3.0, 2.0), lam=Prior(2.0, 1.5), forced_words={5: 1},
)  # fmt: skip
_EFFECTS, _GIVEN = np.array([-4.0, 1, 5]), np.array([0, 0, 0, np.nan, 0])
_SUPERVISED = replace(_LEARNED, forced_words={}, response=Response(True, _EFFECTS, _GIVEN))
_LARGE = Model([40] * 15, 20, 3, alpha=0.7, beta=0.5, tau=0.9, lam=0.7)

MODELS = {
    "learned": _LEARNED,
    "symmetric": replace(_LEARNED, alpha=Prior(2.0, 3.0), forced_words={}),
    "unequal priors": replace(
        _LEARNED, alpha=Prior(np.array([1.0, 2, 5]), np.array([4.0, 1, 8]), (3,))
    ),
    "normal": _SUPERVISED,
    "bernoulli": replace(_SUPERVISED, response=Response(False, _EFFECTS, _GIVEN)),
    # Short documents that share their few words, so that a batch could hold a word many times.
    "few words": Model([1] * 16, 3, 3, beta=0.05, tau=0.9, lam=0.7),
    "general": Model(
        [5, 0, 7, 3, 6], 6, 3, alpha=_uneven(0.1, 2, 5, 3), beta=_uneven(0.1, 2, 3, 6),
        gamma=_uneven(0.2, 3, 6), tau=_uneven(0.4, 0.9, 5), logit_offset=np.linspace(-1, 1, 6),
    ),
    # Topics that share few words yet merge readily, so that the choice of a pair matters.
    "diffuse": Model([400], 600, 6, alpha=0.3, beta=5.0, tau=0.95, lam=0.9),
    # Topics of hundreds of tokens, where nearly every draw takes the vectorised path.
    "large": _LARGE,
    "large, normal": replace(_LARGE, response=Response(True, 5 * _EFFECTS, np.zeros(15))),
    # Priors that all documents and words share, as the sparse sweep needs, and lists of many lines.
    "30 topics": replace(
        _LARGE, lengths=[60] * 12, n_words=30, n_topics=30, alpha=_uneven(0.05, 1, 30),
        beta=_uneven(0.05, 0.5, 30, 1),
    ),
    "20 topics": replace(
        _LARGE, lengths=[100] * 30, n_words=30, n_topics=20,
        alpha=_uneven(0.1, 0.6, 30, 20), beta=_uneven(0.1, 0.6, 20, 30),
    ),
}  # fmt: skip

# The trials that the tests and the study of power both run: model, update and replicates.
_FLIPS = ("select", "merge_split", "jump")  # "learned" has forced words, and so never jumps
_SMALL = [
    *(("learned", update) for update in UPDATES if update not in ("jump", "general sweep")),
    *(("general", update) for update in ("sweep", "general sweep", *_FLIPS)),
    *(("symmetric", update) for update in ("concentrations", "jump")),
    ("unequal priors", "merge_split"),
    ("few words", "sweep"),
]
GEWEKE = [
    *((model, update, 200) for model, update in _SMALL),
    ("diffuse", "merge_split", 100),
    *((model, "draw", 200) for model in ("normal", "bernoulli")),
]
GANDY_SCOTT = [
    *((model, update, 500) for model, update in _SMALL),
    ("diffuse", "merge_split", 200),
    ("large", "sweep", 500),
    ("large", "draw", 200),
    *(("normal", update, 300) for update in ("sweep", "general sweep", *_FLIPS)),
    ("bernoulli", "draw", 300),
    ("large, normal", "sweep", 100),
    *(("30 topics", update, 200) for update in KERNELS),
    *((model, "sweep in blocks", 200) for model in ("general", "normal", "large")),
    ("20 topics", "sweep", 100),
    ("20 topics", "draw", 100),
]


def gandy_scott(
    model: Model, update: Update, replicates: int, rng: np.random.Generator, **options: Any
) -> Verdict:
    """Apply the update a few times to each of many simulated states."""
    start = simulate(model, replicates, rng)
    return _unchanged(model, start, _apply(model, start, update, 3, rng, options))


def geweke(
    model: Model, update: Update, replicates: int, rng: np.random.Generator, **options: Any
) -> Verdict:
    """Alternate the update with fresh words, from each of many simulated states."""
    start = states = simulate(model, replicates, rng)
    for _ in range(4):
        states = _apply(model, draw_words(model, states, rng), update, 1, rng, options)
    return _unchanged(model, start, states)


def _apply(
    model: Model,
    states: States,
    update: Update,
    times: int,
    rng: np.random.Generator,
    options: dict[str, Any],
) -> States:
    rows = []
    for r in range(len(states.z)):
        sampler = model.sampler(states.take(r), **{"sweeps": 1, **options})
        for _ in range(times):
            update(sampler, rng)
        rows.append(position(sampler))
    return States.stack(rows)


def _measure(model: Model, states: States) -> dict[str, Array]:
    counts = oracle.recount(model, states)
    factors = {
        f"factor with {role}": oracle.log_factor(model, counts, role, states.values)
        for role in ROLES
    }
    factors["response"] = oracle.log_response(model, counts, states.values)
    found = {**factors, "log joint": np.sum(list(factors.values()), axis=0)}
    for role in model.learned:
        x = states.values[role]
        found |= {f"{role}[{k}]": column for k, column in enumerate(x.reshape(len(x), -1).T)}
    return found | summaries(counts) | indicators(model, states, 3)


def _unchanged(model: Model, before: States, after: States) -> Verdict:
    p_values = change_p_values(_measure(model, before), _measure(model, after))
    return judge(p_values) if p_values else Verdict(0.0, "nothing moved")
