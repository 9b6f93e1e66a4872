"""A Metropolis-Hastings move between one informative word alone, and a set of rare ones.

Where a corpus has little topical structure, either can explain it, and flips of one word do not
cross between the two: a common word fits badly among rare ones. This move replaces the whole
selector and all labels. A state's weight is joint / q(labels), with tau and lambda integrated out.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import betaln

from custom_steps.chain import Chain
from custom_steps.hyperparameters import Prior, log_gain_of_integrating
from custom_steps.kernels.relabel import relabel
from custom_steps.state import Array

FEW = 2000  # the most tokens in a set of rare words


def jump(chain: Chain, learned: Mapping[str, Prior], rng: np.random.Generator) -> bool:
    """Make one attempt. If it is accepted, a learned tau and lambda must be drawn afresh."""
    old = chain.counts
    leaving = np.count_nonzero(old.s) == 1
    if not (leaving or _is_rare_set(chain, old.s)) or not chain.free.all():
        return False
    chances = (chain.frequency + 1) / (chain.frequency + 1).sum()
    if leaving:
        lone, many = old.s, _draw_set(old.s, rng)
        if not _is_rare_set(chain, many):
            return False
    else:
        lone, many = np.arange(chain.n_words) == rng.choice(chain.n_words, p=chances), old.s
    toward_lone = _log_chance_of_set(many, lone) - np.log(chances[lone].item())

    log_ratio = (-toward_lone if leaving else toward_lone) - _log_weight(chain, learned, True, rng)
    chain.set_position(many if leaving else lone, np.ones(len(chain.words), np.uint16))
    log_ratio += _log_weight(chain, learned, False, rng)
    if not (accepted := bool(-rng.standard_exponential() < log_ratio)):
        chain.counts = old
    return accepted


def _is_rare_set(chain: Chain, s: Array) -> bool:
    return bool(np.count_nonzero(s) > 1 and chain.frequency[s].sum() <= FEW)


def _draw_set(lone: Array, rng: np.random.Generator) -> Array:
    """Half of the time all the other words; otherwise each word with one uniform probability."""
    return ~lone if rng.random() < 0.5 else rng.random(len(lone)) < rng.random()


def _log_chance_of_set(s: Array, lone: Array) -> float:
    size = np.count_nonzero(s)
    at_random = betaln(1 + size, 1 + len(s) - size)
    return np.logaddexp(0.0 if (s != lone).all() else -np.inf, at_random) - np.log(2)


def _log_weight(
    chain: Chain, learned: Mapping[str, Prior], replay: bool, rng: np.random.Generator
) -> float:
    log_q = relabel(chain.tokens, chain.counts, chain.priors, replay, rng)
    return chain.log_joint() + log_gain_of_integrating(chain, learned) - log_q
