"""How often the selector move visits each word."""

from dataclasses import dataclass

import numpy as np

from custom_steps.state import Array

FLOOR = 0.01  # visits a sweep that every free word gets, however settled it looks
LEAST_BUDGET = 200  # tokens' worth of work that is too little to save
OVERHEAD = 5  # a visit costs as much as this many more tokens


@dataclass
class Visits:
    """Each word's rate of visits, and what came of them.

    A word is visited with a probability that ignores the chain's position, so any fixed rates leave
    the posterior invariant. Tuning moves the budget toward the words that can flip.
    """

    rate: Array  # visits a sweep
    attempts: Array
    flips: Array
    expected_flips: Array  # the sum of the acceptance probabilities

    @classmethod
    def even(cls, free: Array, frequency: Array, share: float) -> Visits:
        """The same rate for all free words."""
        rate = max(_budget(frequency, share) / max((frequency + OVERHEAD)[free].sum(), 1), FLOOR)
        counters = np.zeros((2, len(free)), np.int32)
        return cls(free * min(rate, 1.0), counters[0], counters[1], np.zeros(len(free)))

    def choose(self, sweeps: float, rng: np.random.Generator) -> Array:
        """The words to visit after this many sweeps, in random order."""
        words = np.flatnonzero(self.rate)
        return rng.permutation(words[rng.random(len(words)) < self.rate[words] * sweeps])

    def record(self, words: Array, acceptance: Array, flipped: Array) -> None:
        """Count one visit to each of these distinct words."""
        self.attempts[words] += 1
        self.expected_flips[words] += acceptance
        self.flips[words] += flipped

    def adapt(self, free: Array, frequency: Array, share: float, most: float) -> None:
        """Share the budget by sqrt(chance of a flip / work), between `FLOOR` and ``most``.

        What only words that never flip could take is left unspent.
        """
        work, chance = frequency + OVERHEAD, (self.expected_flips + 0.02) / (self.attempts + 1)
        merit, ceiling = np.sqrt(chance / work), (np.sqrt(chance) / 2).clip(FLOOR, most)
        budget, low, high = _budget(frequency, share), 1e-6, 1e9
        for _ in range(20):
            middle = np.sqrt(low * high)
            self.rate = free * (middle * merit).clip(FLOOR, ceiling)
            low, high = (middle, high) if (self.rate * work).sum() < budget else (low, middle)

    def forget(self) -> None:
        """Start counting again."""
        self.attempts[:] = self.flips[:] = self.expected_flips[:] = 0


def _budget(frequency: Array, share: float) -> float:
    return max(share * frequency.sum(), LEAST_BUDGET)
