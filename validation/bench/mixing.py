"""Effective samples a second, by the number of particles and the work given to the selector."""

import arviz as az
import numpy as np

import vslda_ppl as vs
from custom_steps import Options as StepOptions
from validation.bench.inputs import chosen, timed_fit, warm_up
from validation.study import Options, Outcome

N_TOPICS, CHAINS = 50, 2
LEAST_COUNT = 5  # rarer words flip at almost every visit
SAMPLED_WORDS = 300
DEFAULT = StepOptions.particles, StepOptions.visiting
SETTINGS = sorted({DEFAULT, (1, 0.015), (1, 0.05), (1, 0.15), (2, 0.05), (4, 0.05)})
NEAR_BEST = 0.75


def _ess(draws: np.ndarray) -> float:
    """Of one chain, since R-hat and not this says whether chains agree."""
    return float(az.ess(draws[None].astype(float), method="mean"))


def _selector_ess(fit: vs.Fit, rng: np.random.Generator) -> float:
    """The mean over words that the chains leave in doubt. A chain stuck on one counts as 0."""
    s = fit.idata["posterior"]["s"].to_numpy()
    doubtful = fit.inclusion.between(0.1, 0.9).to_numpy() & (fit.corpus.word_counts >= LEAST_COUNT)
    words = rng.permutation(np.flatnonzero(doubtful))[:SAMPLED_WORDS]
    return float(sum(_ess(x) for chain in s for x in chain.T[words] if np.ptp(x)) / len(words))


def check_mixing(options: Options) -> Outcome:
    """Two chains at once. Times include the tuning, a fifth of the draws."""
    warm_up()
    outcome, draws = Outcome(), 20 if options.quick else 200
    length = {"chains": CHAINS, "tune": draws // 4, "draws": draws, "sweeps": 10}
    for name, corpus in chosen(options, {"nips-abstracts": 1, "siggraph": 1}).items():
        rates = {}
        for particles, visiting in SETTINGS:
            setting = {"particles": particles, "visiting": visiting}
            fit, seconds = timed_fit(
                corpus, N_TOPICS, random_seed=options.seed, **length, **setting
            )
            log_joint = sum(map(_ess, fit.idata["sample_stats"]["log_joint"].to_numpy()))
            selector = _selector_ess(fit, np.random.default_rng(options.seed))
            rates[particles, visiting] = selector / seconds
            row = {"corpus": name, **setting, "seconds": seconds, "s": selector / seconds}
            outcome.rows.append(row | {"log_joint": log_joint / seconds})
        claim = f"{name}: the default mixes s at {NEAR_BEST:.0%} of the best rate or more"
        outcome.checks[claim] = rates[DEFAULT] >= NEAR_BEST * max(rates.values())
    return outcome
