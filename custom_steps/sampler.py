"""The order of the updates in one draw. Every one of them leaves the posterior invariant."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from custom_steps import sweeping
from custom_steps.chain import Chain
from custom_steps.fast import splitmix
from custom_steps.moves import merge_split, selector
from custom_steps.moves.hyperparameters import (
    CONCENTRATIONS,
    Prior,
    update_concentrations,
    update_probabilities,
)
from custom_steps.moves.jump import jump
from custom_steps.options import Options
from custom_steps.state import Array
from custom_steps.visits import Visits

ROUND = 10  # the most sweeps between two rounds of the other updates
# In a corpus of up to SMALL tokens, alpha and beta are uncertain and mix slowest of all, so they
# are drawn after SMALL_ROUND sweeps. Only there do the moves between modes repay their cost.
SMALL, SMALL_ROUND = 30_000, 5
# With DENSE tokens a word or more, the topics of a small corpus overlap so much that the labels say
# far more about alpha and beta than the words do. They are then drawn after DENSE_ROUND sweeps.
DENSE, DENSE_ROUND = 100, 2
MERGE_SPLITS, JUMPS = 0.5, 0.05  # attempts a sweep


class Sampler:
    """The updates of one chain.

    Parameters
    ----------
    chain
        What is updated.
    learned
        The prior of each hyperparameter to update, by name.
    as_printed
        Move s by equation 7 as the paper prints it, which is biased.
    groups
        A number for each topic. Those with equal numbers, by default all, are exchangeable.
    """

    def __init__(
        self,
        chain: Chain,
        learned: Mapping[str, Prior],
        options: Options,
        as_printed: bool = False,
        groups: Array | None = None,
    ) -> None:
        self.chain, self.learned, self.options = chain, learned, options
        self.groups = np.zeros(chain.n_topics, int) if groups is None else groups
        self.minka = as_printed if options.minka is None else options.minka
        tau, lam = (
            (float(learned[name].a), float(learned[name].b)) if name in learned else (0.0, 0.0)
            for name in ("tau", "lam")
        )
        self.settings = selector.Settings(int(options.particles), as_printed, tau, lam)
        self.visits = Visits.even(chain.free, chain.frequency, options.visiting)
        self.small = options.merge_split and len(chain.words) <= SMALL
        self.alpha_prior = np.empty((0, chain.n_topics))  # for merge-split, if it may move alpha
        if (alpha := learned.get("alpha")) and alpha.shape and not self.minka:
            self.alpha_prior = np.array(
                [np.full(alpha.shape, x) for x in (alpha.a, alpha.b)], float
            )
        self.tally: Counter[str] = Counter()

    def rounds(self) -> list[int]:
        """The sweeps in each round of a draw."""
        return _parts(self.options.sweeps, ROUND)

    def draw(self, rng: np.random.Generator, tuning: bool = False) -> None:
        """Make one draw's updates. Those made while tuning need not be invariant."""
        moving = bool(self.learned.keys() & CONCENTRATIONS) and (tuning or not self.minka)
        between = ROUND
        if moving and not self.minka and self.small:
            dense = len(self.chain.words) >= DENSE * self.chain.n_words
            between = DENSE_ROUND if dense else SMALL_ROUND
        for sweeps in self.rounds():
            for part in _parts(sweeps, between):
                self.sweep(part, rng)
                if moving:
                    update_concentrations(self.chain, self.learned, rng, minka=self.minka)
            if self.small:
                self.merge_split(sweeps, rng)
                self.jump(sweeps, rng, tuning)
            self.select(sweeps, rng)

    def sweep(self, sweeps: int, rng: np.random.Generator) -> None:
        """Redraw every informative token's label, this many times."""
        sweeping.sweep(self.chain, sweeps, rng, self.options)

    def select(self, sweeps: float, rng: np.random.Generator) -> None:
        """Try the flips of s that are due for this many sweeps."""
        self.flip(self.visits.choose(sweeps, rng), rng)

    def flip(self, words: Array, rng: np.random.Generator) -> None:
        """Try to flip each of these free words.

        The flips integrate out a learned tau and lambda, so both are then drawn afresh.
        """
        chain = self.chain
        if len(words):
            before, stream = chain.counts.s[words], splitmix.stream(rng)
            log_ratios = selector.update(
                chain.tokens, chain.counts, chain.priors, self.settings, chain.free, words, stream
            )
            acceptance, flipped = np.exp(np.fmin(log_ratios, 0)), before != chain.counts.s[words]
            self.visits.record(words, acceptance, flipped)
            self.tally.update(attempts=len(words), flips=flipped.sum(), acceptance=acceptance.sum())
        update_probabilities(chain, self.learned, rng)

    def merge_split(self, sweeps: float, rng: np.random.Generator) -> None:
        """Try the merge-split moves that are due for this many sweeps."""
        chain = self.chain
        if chain.n_topics > 1 and (attempts := rng.poisson(MERGE_SPLITS * sweeps)):
            stream = splitmix.stream(rng)
            accepted, alpha = merge_split.update(
                chain.tokens, chain.counts, chain.priors, self.alpha_prior, attempts, stream
            )
            self.tally["merge_splits"] += accepted
            if accepted and len(self.alpha_prior):
                chain.set_parameters(alpha=alpha[0])

    def jump(self, sweeps: float, rng: np.random.Generator, tuning: bool = False) -> None:
        """Try the jumps to or from a lone informative word that are due for this many sweeps."""
        for _ in range(0 if self.settings.as_printed else rng.poisson(JUMPS * sweeps)):
            if jump(self.chain, self.learned, rng, tuning):
                update_probabilities(self.chain, self.learned, rng)


def _parts(total: int, most: int) -> list[int]:
    whole, rest = divmod(int(total), most)
    return [most] * whole + [rest] * bool(rest)
