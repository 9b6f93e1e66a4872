"""A Metropolis-Hastings move between one informative word alone, and a set of rare ones.

Where a corpus has little topical structure, either can explain it, and flips of one word do not
cross between the two: a common word fits badly among rare ones. This move replaces the whole
selector and all labels. A state's weight is joint / q(labels), with tau and lambda integrated out.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import betaln

from custom_steps.chain import Chain
from custom_steps.conditional import conditional, draw_label
from custom_steps.fast import splitmix
from custom_steps.jit import kernel
from custom_steps.moves.hyperparameters import Prior, log_gain_of_integrating
from custom_steps.state import Array, Counts, Priors, count_token, topic_totals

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
    toward_lone = log_proposal_ratio(many, lone, chances)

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


def log_proposal_ratio(many: Array, lone: Array, chances: Array) -> float:
    """log Q(many | lone) / Q(lone)."""
    size = np.count_nonzero(many)
    at_random = betaln(1 + size, 1 + len(many) - size)
    as_the_rest = 0.0 if (many != lone).all() else -np.inf
    return np.logaddexp(as_the_rest, at_random) - np.log(2) - np.log(chances[lone].item())


def _log_weight(
    chain: Chain, learned: Mapping[str, Prior], replay: bool, rng: np.random.Generator
) -> float:
    by_token = np.repeat(np.arange(chain.n_words), chain.frequency)
    order = rng.permutation(np.flatnonzero(chain.counts.s[by_token]))
    pool = np.column_stack([order, by_token[order], chain.tokens.doc[order]])
    log_q = relabel(pool, chain.counts, chain.priors, replay, splitmix.stream(rng))
    return chain.log_joint() + log_gain_of_integrating(chain, learned) - log_q


@kernel
def relabel(pool: Array, counts: Counts, priors: Priors, replay: bool, stream: Array) -> float:
    """Label each (token, word, document) in turn by equation 5, or replay it. Returns log q."""
    for i, j, d in pool:
        count_token(counts, d, j, counts.z[i], -1)
    B, running, log_q = topic_totals(counts.s, priors.beta), np.empty(len(counts.n_k)), 0.0
    for i, j, d in pool:
        k = draw_label(counts, priors, B, d, j, splitmix.random(stream), running)
        if not replay:
            counts.z[i] = k
        log_q += np.log(conditional(counts, priors, B, d, j, counts.z[i]) / running[-1])
        count_token(counts, d, j, counts.z[i], 1)
    return log_q
