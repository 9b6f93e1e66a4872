"""What a chain does while tuning, and only then. None of it need leave the posterior invariant.

Stop words can sit in the background or in topics of their own, and flips of one word at a time do
not cross between the two: each word of such a topic is held in place by the others. So tuning
begins by building topics from the rarer half of the tokens alone. The commoner words must then earn
their place by the exact move, one by one, against topics that they did not shape.
"""

import numpy as np

from custom_steps.chain import Chain
from custom_steps.sampler import Sampler
from custom_steps.state import Array

WARM_UP = 30  # sweeps before the selector and the hyperparameters first move
DISTRUSTED = -10.0  # prior log-odds under which a common word is reset however it is spread
CLUSTERED = 2.0  # the dispersion over documents above which a word may be topical
SPARSE = {"alpha": 0.1, "beta": 0.01}  # held during the warm-up, so that topics take shape


def begin(sampler: Sampler, rng: np.random.Generator) -> None:
    """Reset the selector, if allowed, and let topics form."""
    chain = sampler.chain
    if sampler.options.reset and chain.free.any():
        chain.reselect(~suspects(chain), rng)
    if sampler.options.start != "point":
        held = {name: x for name, x in SPARSE.items() if name in sampler.learned}
        chain.set_parameters(**{n: np.full(sampler.learned[n].shape, x) for n, x in held.items()})
    if chain.free.any() or sampler.learned:
        sampler.sweep(WARM_UP, rng)


def draw(sampler: Sampler, index: int, n_tune: int, rng: np.random.Generator) -> None:
    """Make tuning draw ``index`` of ``n_tune``."""
    chain, visits = sampler.chain, sampler.visits
    if index == 0:
        begin(sampler, rng)
    if index == n_tune // 2:
        visits.forget()
    sampler.draw(rng, tuning=True)
    if index + 1 in (n_tune * 3 // 4, n_tune):
        most = 1 / max(sampler.rounds())
        visits.adapt(chain.free, chain.frequency, sampler.options.visiting, most)
    if index + 1 == n_tune:
        visits.forget()


def suspects(chain: Chain) -> Array:
    """The likeliest function words, but for clustered ones that the prior has little against.

    If those were the only topical words, there would be no topics for them to come back to.
    """
    common = least_likely(chain)
    for j in np.flatnonzero(common & (chain.priors.logit_p > DISTRUSTED)):
        common[j] = dispersion(chain, int(j)) <= CLUSTERED
    return common


def dispersion(chain: Chain, j: int) -> float:
    """Pearson's statistic, per document, against word j's tokens falling at random."""
    docs = chain.tokens.doc[chain.tokens.start[j] : chain.tokens.start[j + 1]]
    held, share = chain.lengths > 0, len(docs) / len(chain.words)
    observed, expected = np.bincount(docs, minlength=len(held))[held], share * chain.lengths[held]
    return float(np.mean((observed - expected) ** 2 / (expected * (1 - share)))) if share else 0.0


def least_likely(chain: Chain) -> Array:
    """The words that the prior likes least, up to a third of the tokens.

    An even prior points to none, so then the commonest are taken, and up to half of the tokens.
    """
    frequency, logit_p = np.broadcast_arrays(chain.frequency, chain.priors.logit_p)
    order, share = np.lexsort((-frequency, logit_p)), 1 / 3 if np.ptp(logit_p) else 1 / 2
    mask = np.empty(len(frequency), bool)
    mask[order] = np.cumsum(frequency[order]) <= share * frequency.sum()
    return mask
