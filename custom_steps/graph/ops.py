"""The operations that the step recognises, and the order of their inputs.

Each random variable draws one whole vector. `vslda_ppl.model` subclasses them all.
"""

from typing import Any

from pytensor.graph.op import Op
from pytensor.tensor.random.op import RandomVariable

FREE = -1
"""In `forced`, a word that the sampler may move. 0 is forced background, 1 forced informative."""


class SelectorOp(RandomVariable):
    """s, from (lam, logit_offset, forced). `selection` names the move that updates it."""

    __props__ = (*RandomVariable.__props__, "selection")  # type: ignore[assignment]

    def __init__(self, *, selection: str, **properties: Any) -> None:
        super().__init__(**properties)
        self.selection = selection


class LabelsOp(RandomVariable):
    """z, from (alpha, tau, lengths, n_topics)."""


class WordsOp(RandomVariable):
    """w, from (z, s, beta, gamma)."""


class CountsOp(Op):
    """n_dk, from (z, lengths, n_topics): the one way in which other terms may read z."""
