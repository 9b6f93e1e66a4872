"""SplitMix64 (Steele, Lea and Flood, 2014): random bits that, unlike NumPy's, can be inlined."""

import numpy as np

from custom_steps.jit import kernel

STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel(inline="always")
def mix(x: np.uint64) -> np.uint64:
    """The generator's output for a state, which advances by `STEP`."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel(inline="always")
def uniform(state: np.uint64) -> float:
    """The output for a state, as a float64 from [0, 1)."""
    return np.int64(mix(state) >> np.uint64(11)) * 2.0**-53


def seed(rng: np.random.Generator) -> np.uint64:
    """A state from which to start. It is also far cheaper to pass to a kernel than ``rng`` is."""
    return rng.integers(2**64, dtype=np.uint64)
