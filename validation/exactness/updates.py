"""Each of the sampler's updates, as a function of a sampler and a generator."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from custom_steps.fast import sparse, splitmix
from custom_steps.moves import labels
from custom_steps.moves.hyperparameters import update_concentrations, update_probabilities
from custom_steps.sampler import Sampler

type Update = Callable[[Sampler, np.random.Generator], None]

BLOCKS = 3


def draw_with_more_merges(sampler: Sampler, rng: np.random.Generator) -> None:
    """A whole draw, with enough merge-split moves that the sweeps cannot hide a fault in them."""
    sampler.draw(rng)
    sampler.merge_split(10, rng)


def general_sweep(sampler: Sampler, rng: np.random.Generator, sweeps: int = 10) -> None:
    """The plain loop, which a sampler uses only under extreme priors."""
    chain = sampler.chain
    labels.sweep(chain.tokens, chain.counts, chain.priors, sweeps, splitmix.stream(rng))


def only_sparse() -> AbstractContextManager[Any]:
    """Let samplers choose the sparse sweep however few the topics are."""
    return patch.multiple(sparse, FIXED=0, EACH=0)


def sweep_in_blocks(sampler: Sampler, rng: np.random.Generator) -> None:
    """The sweep of a large corpus."""
    sampler.options = replace(sampler.options, blocks=BLOCKS)
    sampler.sweep(3, rng)


def _sparsely(update: Update) -> Update:
    def sparse_update(sampler: Sampler, rng: np.random.Generator) -> None:
        with only_sparse():
            update(sampler, rng)

    return sparse_update


UPDATES: dict[str, Update] = {
    "sweep": lambda sampler, rng: sampler.sweep(10, rng),
    "general sweep": general_sweep,
    "select": lambda sampler, rng: sampler.select(1, rng),
    "merge_split": lambda sampler, rng: sampler.merge_split(30, rng),
    "jump": lambda sampler, rng: sampler.jump(100, rng),
    "concentrations": lambda x, rng: update_concentrations(x.chain, x.learned, rng),
    "probabilities": lambda x, rng: update_probabilities(x.chain, x.learned, rng),
    "draw": lambda sampler, rng: sampler.draw(rng),
}
KERNELS: dict[str, Update] = {  # the sweeps that a small model does not get by itself
    "sparse sweep": _sparsely(UPDATES["sweep"]),
    "sweep in blocks": sweep_in_blocks,
    "sparse sweep in blocks": _sparsely(sweep_in_blocks),
}
UPDATES |= KERNELS
