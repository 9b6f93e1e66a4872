"""A Metropolis-Hastings move from a lone informative word to another, or to a set of rare ones.

Where a corpus has little topical structure, either can explain it, and flips of one word do not
cross between the two: a common word fits badly among rare ones. This move replaces the whole
selector and all labels. A state's weight is joint / q(labels), with tau and lambda integrated out.
"""

from collections.abc import Mapping
from math import log

import numpy as np
from scipy.special import betaln, softmax

from custom_steps.chain import Chain
from custom_steps.conditional import conditional, draw_label
from custom_steps.fast import splitmix
from custom_steps.jit import kernel
from custom_steps.joint import multiply
from custom_steps.moves.hyperparameters import Prior, log_gain_of_integrating
from custom_steps.state import Array, Counts, Priors, count_token, topic_totals

FEW = 2000  # the most tokens in a set of rare words
TO_SET = 0.5  # the chance that a lone word proposes a set, and not another lone word


def jump(
    chain: Chain, learned: Mapping[str, Prior], rng: np.random.Generator, tuning: bool = False
) -> bool:
    """Make one attempt. If it is accepted, a learned tau and lambda must be drawn afresh.

    A set's own labels are far likelier than any that q proposes, which can hold a chain in a set
    of no posterior weight. That happens where one word has most of the tokens. So while tuning,
    against such a word, a set's weight is the geometric mean of those under its own labels and
    under fresh ones, whose errors nearly cancel. That is not invariant.
    """
    old, lone = chain.counts, _is_lone(chain.counts.s)
    if not (lone or _is_rare_set(chain, old.s)) or not chain.free.all() or chain.n_words == 1:
        return False
    chances, rarest = _chances(chain), _rarest(chain)
    if lone and rng.random() < TO_SET:
        s = draw_set(chain.n_words, rarest, rng)
        if not _is_rare_set(chain, s):
            return False
    else:
        s = np.arange(chain.n_words) == rng.choice(chain.n_words, p=chances)

    log_old = _log_weight(chain, None, learned, rng)
    if tuning and not lone and 2 * chain.frequency[s].sum() > len(chain.words):
        log_old = (log_old + _log_weight(chain, old.s, learned, rng)) / 2
    log_ratio = _log_weight(chain, s, learned, rng) - log_old
    log_ratio += log_proposal(old.s, s, chances, rarest) - log_proposal(s, old.s, chances, rarest)
    if not (accepted := bool(-rng.standard_exponential() < log_ratio)):
        chain.counts = old
    return accepted


def _is_lone(s: Array) -> bool:
    return np.count_nonzero(s) == 1


def _is_rare_set(chain: Chain, s: Array) -> bool:
    return bool(np.count_nonzero(s) > 1 and chain.frequency[s].sum() <= FEW)


def _chances(chain: Chain) -> Array:
    """Of proposing each word alone: mostly its posterior among lone words, under a uniform tau."""
    f, rest, gamma = chain.frequency, len(chain.words) - chain.frequency, chain.priors.gamma.mean()
    log_weights = betaln(1 + f, 1 + rest) - betaln(gamma + f, gamma * (len(f) - 1) + rest)
    return 0.8 * softmax(log_weights) + 0.2 / len(f)


def _rarest(chain: Chain) -> Array:
    """The rarest words in order, up to `FEW` tokens."""
    order = np.argsort(chain.frequency, kind="stable")
    return order[chain.frequency[order].cumsum() <= FEW]


def draw_set(n_words: int, rarest: Array, rng: np.random.Generator) -> Array:
    """Some number of the rarest words, after each word changes sides with one small probability."""
    s = rng.random(n_words) < rng.beta(1, n_words)
    s[rarest[: rng.integers(len(rarest) + 1)]] ^= True
    return s


def log_proposal(s: Array, source: Array, chances: Array, rarest: Array) -> float:
    """log Q(s | source)."""
    if _is_lone(s):
        return log(chances[s].item() * (1 - TO_SET if _is_lone(source) else 1))
    V, changed = len(s), np.append(np.count_nonzero(s), 1 - 2 * s[rarest]).cumsum()
    log_chances = betaln(1 + changed, 2 * V - changed) - betaln(1, V)
    return float(np.logaddexp.reduce(log_chances)) + log(TO_SET / len(changed))


def _log_weight(
    chain: Chain, s: Array | None, learned: Mapping[str, Prior], rng: np.random.Generator
) -> float:
    """Move to this selector with fresh labels, or with None stay, and weigh the state."""
    if s is not None:
        chain.set_position(s, np.ones(len(chain.words), np.uint16))
    by_token = np.repeat(np.arange(chain.n_words), chain.frequency)
    order = rng.permutation(np.flatnonzero(chain.counts.s[by_token]))
    pool = np.column_stack([order, by_token[order], chain.tokens.doc[order]])
    log_q = relabel(pool, chain.counts, chain.priors, s is None, splitmix.stream(rng))
    return float(chain.log_joint()) + log_gain_of_integrating(chain, learned) - log_q


def relabel(pool: Array, counts: Counts, priors: Priors, replay: bool, stream: Array) -> float:
    """Label each (token, word, document) in turn by equation 5, or replay it. Returns log q."""
    for table in (counts.n_dk, counts.n_kj, counts.n_d, counts.n_k):
        table.fill(0)  # the pool has every informative token
    B = topic_totals(counts.s, priors.beta)
    return _add_tokens(pool, counts, priors, B, np.empty(len(B)), replay, stream)


@kernel(allocates=False)
def _add_tokens(
    pool: Array, counts: Counts, priors: Priors, B: Array, ends: Array, replay: bool, stream: Array
) -> float:
    log_part, product = 0.0, 1.0
    for t in range(len(pool)):
        i, j, d = pool[t, 0], pool[t, 1], pool[t, 2]
        k = draw_label(counts, priors, B, d, j, splitmix.random(stream), ends)
        k = counts.z[i] = counts.z[i] if replay else k
        q = conditional(counts, priors, B, d, j, k) / ends[-1]
        log_part, product = multiply(log_part, product, q)
        count_token(counts, d, j, k, 1)
    return log_part + log(product)
