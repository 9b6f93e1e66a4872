"""Compiling the kernels once, before any worker starts, and telling the user."""

import logging
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core import event

from custom_steps.chain import Chain
from custom_steps.estimates import Estimates
from custom_steps.fast import splitmix
from custom_steps.moves import jump, labels
from custom_steps.options import Options
from custom_steps.sampler import Sampler
from custom_steps.state import label_dtype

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
def compile_kernels(z_dtype: str, selects: bool) -> None:
    """Run every update on two tokens, so that forked workers inherit the machine code."""
    rng, prior = np.random.default_rng(0), SimpleNamespace(a=1.0, b=1.0, shape=())
    n_topics = 2 if z_dtype == label_dtype(2) else 256  # so that z has the same type
    with event.install_listener("numba:compile", _Announcement()):
        chain = Chain(np.arange(2), np.array([2]), np.full(2, -1 if selects else 1), n_topics)
        chain.set_parameters(alpha=1, beta=1, gamma=1, tau=0.5, lam=0.5, logit_offset=0)
        chain.scatter(True, rng)
        Sampler(chain, {"alpha": prior}, Options(sweeps=100)).draw(rng)
        stream = splitmix.stream(rng)
        labels.sweep(chain.tokens, chain.counts, chain.priors, 1, stream)
        jump.relabel(np.empty((0, 3), np.int64), chain.counts, chain.priors, True, stream)
        estimates = Estimates(chain, np.zeros(n_topics))
        estimates.add(), estimates.add(), chain.labels(z_dtype), chain.log_joint()
