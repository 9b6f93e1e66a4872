"""What a chain does while tuning, and only then. None of it need leave the posterior invariant.

Stop words can sit in the background or in topics of their own, and flips of one word at a time do
not cross between the two: each word of such a topic is held in place by the others. So tuning
begins by building topics from the rarer half of the tokens alone. The commoner words must then earn
their place by the exact move, one by one, against topics that they did not shape.
"""

import numpy as np

from custom_steps.kernels.state import Array
from custom_steps.sampler import Sampler

WARM_UP = 30  # sweeps before the selector and the hyperparameters first move
SPARSE = {"alpha": 0.1, "beta": 0.01}  # held during the warm-up, so that topics take shape


def begin(sampler: Sampler, rng: np.random.Generator) -> None:
    """Reset the selector, if allowed, and let topics form."""
    chain = sampler.chain
    if sampler.options.reset and chain.free.any():
        chain.reselect(~commoner_half(chain.frequency), rng)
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


def commoner_half(frequency: Array) -> Array:
    """A mask of the commonest words, which together hold at most half of the tokens."""
    order = np.argsort(-frequency, kind="stable")
    common = np.empty(len(frequency), bool)
    common[order] = 2 * np.cumsum(frequency[order]) <= frequency.sum()
    return common
