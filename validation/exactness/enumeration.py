"""A chain's frequencies against the exact posterior of a tiny corpus."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from custom_steps.sampler import JUMPS
from custom_steps.state import Array
from validation.exactness import oracle
from validation.exactness.model import Model, Prior, States, position
from validation.exactness.responses import Response
from validation.exactness.statistics import Verdict, indicators, judge, summaries
from validation.exactness.updates import Update, draw_with_more_merges

MANY_JUMPS = 8
BATCHES = 40
RARE = 0.02  # an indicator rarer than this is too far from normal in a short run


class Case(NamedTuple):
    """A model and its observed words."""

    model: Model
    words: Array


def case(documents: list[list[int]], n_words: int, n_topics: int, **priors: Any) -> Case:
    """A case from each document's words."""
    model = Model([len(words) for words in documents], n_words, n_topics, **priors)
    return Case(model, np.array([j for words in documents for j in words]))


_FLAT = Prior(1.0, 1.0)
_SIX = [[0, 0, 1], [1, 2], [0]]
_ALPHA_DK = np.array([[2.0, 0.2, 0.5], [0.1, 1.0, 0.4], [0.3, 0.3, 1.5]])
_BETA_KJ = np.array([[2.0, 0.1, 0.3, 0.5], [0.1, 1.5, 0.2, 0.1], [0.4, 0.2, 1.0, 2.0]])
_EFFECTS = np.array([-3.0, 0.5, 4])

GENERAL = "alpha_dk, beta_kj, gamma_j, tau_d, p_j"
CASES = {
    "four words": case([[0, 0, 0, 2, 3], [1, 1, 2], [0, 1, 3]], 4, 2, tau=_FLAT, lam=_FLAT),
    "unseen words, empty documents": case([[], [0, 0, 2], [], [2, 0, 3], []], 5, 3, lam=0.4),
    "plain LDA": case(
        _SIX, 4, 3, alpha=[0.2, 0.5, 1], tau=1.0, forced_words=dict.fromkeys(range(4), 1)
    ),
    "one topic": case(_SIX, 4, 1, tau=Prior(2.0, 3.0), lam=Prior(3.0, 1.0)),
    "forced words": case(_SIX, 5, 2, lam=Prior(1.0, 2.0), forced_words={1: 1, 2: 0, 4: 1}),
    "alpha_k, beta_j": case(_SIX, 4, 3, alpha=[0.1, 0.6, 2], beta=[0.1, 2, 0.5, 1], tau=0.7),
    GENERAL: case(
        _SIX, 4, 3, alpha=_ALPHA_DK, beta=_BETA_KJ, gamma=[0.3, 2, 1, 0.5], tau=[0.8, 0.4, 0.6],
        lam=[0.3, 0.5, 0.7, 0.4], logit_offset=np.array([0.5, -0.5, 0, 1]),
    ),
    "alpha_d, beta_k, tau_d of 1": case(
        _SIX, 4, 3, alpha=_ALPHA_DK[:, :1], beta=_BETA_KJ[:, :1], tau=[0.6, 0.5, 1],
        forced_words={0: 1},
    ),
    "priors past float32": case(_SIX, 4, 3, alpha=[1e-40, 0.3, 1], beta=[0.5, 0.2, 1, 1e-40]),
    "all learned": case(
        _SIX, 4, 2, alpha=Prior(1.0, 1.0, (2,)), beta=Prior(1.0, 3.0), gamma=Prior(2.0, 2.0),
        tau=_FLAT, lam=_FLAT,
    ),
    **{
        name: case(_SIX, 4, 3, response=Response(name == "normal", _EFFECTS, np.array(y)))
        for name, y in {"normal": [2.0, -1.5, np.nan], "bernoulli": [1, 0, 1]}.items()
    },
}  # fmt: skip


def run(
    case: Case,
    draws: int,
    rng: np.random.Generator,
    jumps: float = 0,
    sweep: Update | None = None,
    **options: Any,
) -> States:
    """The draws of one chain, after a burn-in from a fixed state.

    Flips hide a fault in the jump, unless each draw adds many more `jumps`, such as `MANY_JUMPS`.
    With a `sweep`, a draw is that and the flips alone.
    """
    model, words = case
    s, values = model.forced != 0, {}
    for role, prior in model.learned.items():
        values[role] = np.full(prior.shape, model.prior(role).mean())
    sampler = model.sampler(States(words, s, s[words], values), sweeps=1, **options)
    rows = []
    for _ in range(100 + draws):
        if sweep:
            sweep(sampler, rng)
            sampler.select(1, rng)
        else:
            draw_with_more_merges(sampler, rng)
        if jumps:
            sampler.jump(jumps / JUMPS, rng)
        rows.append(position(sampler))
    return States.stack(rows[100:])


def compare(case: Case, draws: States) -> Verdict:
    """Test the means of functions of s and z, with standard errors from batch means."""
    model, words = case
    states, weights = oracle.posterior(model, words)
    exact, seen = (
        indicators(model, x, len(words)) | summaries(oracle.recount(model, x))
        for x in (states, draws)
    )
    p_values = {}
    for name, values in exact.items():
        mean = float(weights @ values)
        variance = float(weights @ (values - mean) ** 2)
        if variance < 1e-12:
            p_values[name] = float(np.allclose(seen[name], mean))
        elif variance > RARE:
            p_values[name] = batch_means_test(seen[name], mean, variance)
    return judge(p_values)


def batch_means_test(chain: Array, mean: float, variance: float) -> float:
    """Student's test of a chain's mean. Its error is at least that of independent draws."""
    batches = np.array([batch.mean() for batch in np.array_split(chain, BATCHES)])
    error = np.sqrt(max(batches.var(ddof=1) / BATCHES, variance / len(chain)))
    return float(2 * stats.t.sf(abs(batches.mean() - mean) / error, BATCHES - 1))
