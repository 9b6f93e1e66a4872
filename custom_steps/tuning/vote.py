"""The vote on which words the search should use.

A common word shapes the topics, and they then hold it in its class. So one run's selector owes much
to chance, and searches on different words find different topics. The majority of several short
runs varies less than half as much. All of them belong to one chain.
"""

import numpy as np

from custom_steps.chain import Chain
from custom_steps.moves.hyperparameters import update_concentrations
from custom_steps.sampler import ROUND, Sampler
from custom_steps.state import Array
from custom_steps.tuning.search import RARE
from custom_steps.tuning.start import WARM_UP, begin

VISITS = 3  # to each word in a run but the rare, with a round of sweeps before each
# Documents of under LONG informative tokens do little to hold topics together. Topics then form
# slowly, and a word that is judged before its topic has formed is voted out. So the warm-up is
# longer in proportion, down to documents of SHORT tokens.
SHORT, LONG = 10, 40


def add_run(sampler: Sampler, found: dict[str, Array], rng: np.random.Generator) -> None:
    """Start afresh, and add the selector that results to each word's ``lead`` in ``found``."""
    chain = sampler.chain
    chain.scatter(True, rng)
    begin(sampler, rng)
    if (length := max(chain.counts.n_d.mean(), SHORT)) < LONG:
        sampler.sweep(int(WARM_UP * (LONG / length - 1)), rng)
    for _ in range(VISITS):
        sampler.sweep(ROUND, rng)
        update_concentrations(chain, sampler.learned, rng, minka=sampler.minka)
        sampler.flip(rng.permutation(np.flatnonzero(chain.free & (chain.frequency >= RARE))), rng)
    found["lead"] = found.get("lead", 0) + np.where(chain.counts.s, 1, -1)


def finish(chain: Chain, found: dict[str, Array], rng: np.random.Generator) -> None:
    """Move the chain to the majority's selector, and forget the vote."""
    chain.reselect(found.pop("lead") >= 0, rng)
