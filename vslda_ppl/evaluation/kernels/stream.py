"""A SplitMix64 random stream for each document, seeded by the document's own words.

A generator shared by all documents would make a result depend on the documents before it.
"""

import numpy as np

from custom_steps.fast.splitmix import STEP, mix
from custom_steps.jit import kernel


@kernel
def restart(stream: np.ndarray, seed: np.uint64, words: np.ndarray) -> None:
    """Set the one-element uint64 ``stream`` from a seed and a document."""
    for word in words:
        seed = mix(seed + STEP + np.uint64(word))
    stream[0] = seed


@kernel(inline="always")
def fill_uniform(stream: np.ndarray, out: np.ndarray) -> None:
    """Fill a float32 array from [0, 1)."""
    state = stream[0]
    for i in range(out.size):
        state += STEP
        out[i] = np.float32(np.int32(mix(state) >> np.uint64(40))) * np.float32(2.0**-24)
    stream[0] = state
