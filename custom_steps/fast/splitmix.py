"""SplitMix64 (Steele, Lea and Flood, 2014): random bits that, unlike NumPy's, can be inlined."""

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import Array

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


@kernel(inline="always")
def coarse(bits: np.uint64) -> np.float32:
    """The top 24 bits of an output, as a float32 from [0, 1)."""
    return np.float32(np.int64(np.uint64(bits) >> np.uint64(40))) * np.float32(2**-24)


def stream(rng: np.random.Generator) -> Array:
    """A state that `random` advances in place. Passing ``rng`` itself to a kernel is slow."""
    return rng.bit_generator.random_raw(1)


@kernel(inline="always")
def random(stream: Array) -> float:
    """The stream's next uniform."""
    stream[0] += STEP
    return uniform(stream[0])


@kernel(allocates=False)
def shuffle(items: Array, stream: Array) -> None:
    """Fisher and Yates's shuffle."""
    for i in range(len(items) - 1, 0, -1):
        other = int(random(stream) * (i + 1))
        items[i], items[other] = items[other], items[i]
