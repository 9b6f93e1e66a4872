"""The options of the vsLDA step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from custom_steps.chain import Chain

STARTS = ("random", "informative", "background", "point")
MOST_BLOCKS = 256


@dataclass(frozen=True, kw_only=True)
class Options:
    """Keywords of `VsLDAStep`, `pm.sample(vslda={...})`, `vs.sample` and `vs.fit`.

    Attributes
    ----------
    sweeps
        Gibbs sweeps over z in each draw. The other updates keep pace with it.
    particles
        U, the particles in each move of the selector.
    visiting
        The work of the selector's moves in each sweep, as a share of a visit to every token.
    start
        Each chain's first selector, under random labels: "random", "informative" or "background".
        "point" takes s and z from PyMC's initial point, which `initvals` sets.
    reset
        Whether tuning begins by resetting the selector, whatever the start: the commonest words
        go to the background and the rest come in. See `custom_steps.tuning`.
    search
        The effort of the search for good topics while tuning, or 0 for none.
    minka
        Optimise alpha, beta and gamma by Minka's fixed point while tuning, then hold them, instead
        of sampling them. By default, only with ``selection="paper"``.
    merge_split
        Whether a small corpus gets the moves between modes, merge-split and the jump, and more
        frequent draws of alpha and beta. If not, its schedule is that of a large corpus.
    threads
        The threads that share each sweep of a large corpus. They do not change the draws.
        `vs.sample` gives each chain its share of ``cores``.
    blocks
        How many blocks the documents and the words are cut into, which is the most threads that a
        sweep can use. By default a corpus of 1, 2 or 4 million tokens has 2, 4 or 8, and fewer if
        one informative word is very common. Blocks change the draws, but not their distribution.
    moves
        Your own updates, each called as ``move(chain, rng)`` after ours in every draw.
    """

    sweeps: int = 10
    particles: int = 1
    visiting: float = 0.05
    start: str = "random"
    reset: bool = True
    search: float = 1.0
    minka: bool | None = None
    merge_split: bool = True
    threads: int = 1
    blocks: int | None = None
    moves: Sequence[Callable[[Chain, np.random.Generator], None]] = ()

    def __post_init__(self) -> None:
        check_count("sweeps", self.sweeps)
        check_count("threads", self.threads)
        if self.blocks is not None:
            check_count("blocks", self.blocks)
            if self.blocks > MOST_BLOCKS:
                raise ValueError(f"blocks must be at most {MOST_BLOCKS}, not {self.blocks}.")
        check_count("particles", self.particles)
        if not (isinstance(self.visiting, Real) and 0 < self.visiting <= 1):
            raise ValueError(f"visiting must be above 0 and at most 1, not {self.visiting!r}.")
        if not (isinstance(self.search, Real) and 0 <= self.search < np.inf):
            raise ValueError(f"search must be a number, 0 or more, not {self.search!r}.")
        if self.start not in STARTS:
            raise ValueError(f"start must be one of {STARTS}, not {self.start!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
