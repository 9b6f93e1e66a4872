"""Compiling the kernels once, before any worker starts, and telling the user."""

import gc
import logging
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core import event

from custom_steps.chain import Chain
from custom_steps.estimates import Estimates
from custom_steps.fast import cells, sparse
from custom_steps.options import Options
from custom_steps.sampler import Sampler
from custom_steps.tuning import em, start

_log = logging.getLogger("pymc")  # where users of pm.sample already look


class _Announcement(event.Listener):
    made = False

    def on_start(self, _: Any) -> None:
        if not self.made:
            _log.info("Compiling the vsLDA kernels. This is done once, and kept for later runs...")
        self.made = True

    def on_end(self, _: Any) -> None:
        pass


@cache
def compile_kernels(selects: bool, small: bool) -> None:
    """Run the updates on two tokens, so that forked workers inherit the machine code.

    Only a model that ``selects`` words needs the selector's move, and only a ``small`` corpus the
    moves between modes.
    """
    collecting = gc.isenabled()
    gc.disable()  # The compiler makes millions of objects, and looking them over takes seconds.
    try:
        with event.install_listener("numba:compile", _Announcement()):
            _run_updates(selects, small)
    finally:
        if collecting:
            gc.enable()


def _run_updates(selects: bool, small: bool) -> None:
    rng, prior = np.random.default_rng(0), SimpleNamespace(a=1.0, b=1.0, shape=())
    chain = Chain(np.arange(2), np.array([2]), np.full(2, -1 if selects else 1), 2)
    chain.set_parameters(alpha=1, beta=1, gamma=1, tau=0.5, lam=0.5, logit_offset=0)
    chain.scatter(True, rng)
    chain.set_position(chain.counts.s, chain.labels())
    state = chain.tokens, chain.counts, chain.priors
    with sparse.resampling(*state, cells.divide(*state)) as resample:
        resample(0, 0, 1, np.uint64(0))
    Sampler(chain, {"alpha": prior}, Options(sweeps=100, merge_split=small)).draw(rng)
    em.fit(start.cells(chain, chain.frequency > 0), np.ones((3, 2)), np.ones((3, 2)), 1)
    estimates = Estimates(chain, np.zeros(2))
    estimates.add(), estimates.add(), chain.labels(np.uint8), chain.log_joint()
