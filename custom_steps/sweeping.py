"""The sweep that a chain makes: the choice of a kernel, and the order of the cells."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from custom_steps import layout
from custom_steps.chain import Chain
from custom_steps.fast import cells, dense, sparse, splitmix
from custom_steps.fast.cells import Resample
from custom_steps.moves import labels
from custom_steps.options import Options


def sweep(chain: Chain, sweeps: int, rng: np.random.Generator, options: Options) -> None:
    """Redraw the label of every informative token, ``sweeps`` times.

    What is chosen here never depends on z, and the draws do not depend on the threads.
    """
    if options.blocks and options.blocks != len(chain.tokens.blocks) - 1:
        chain.tokens = layout.sort_tokens(chain.words, chain.lengths, chain.n_words, options.blocks)
    state = chain.tokens, chain.counts, chain.priors
    if chain.priors.clipped:
        labels.sweep(*state, sweeps, splitmix.stream(rng))
        return
    grid, method = cells.divide(*state), sparse if sparse.is_faster(*state[1:]) else dense
    with method.resampling(*state, grid) as resample:
        if len(grid.blocks) == 1:
            resample(0, 0, sweeps, *splitmix.stream(rng))
            return
        # The pool ends with the call, so that a process may fork between draws.
        with ThreadPoolExecutor(options.threads) as pool:
            for _ in range(sweeps):
                cells.draw_masses(grid, rng)
                seeds = rng.bit_generator.random_raw(grid.spans.shape[:2])
                _by_diagonals(resample, seeds, pool if options.threads > 1 else None)
    chain.counts.n_k[:] = sum(block.n_k for block in grid.blocks)


def _by_diagonals(resample: Resample, seeds: Any, pool: ThreadPoolExecutor | None) -> None:
    """Sweep each cell once. It starts when the last two cells to use its blocks have ended."""

    def task(after: list[Future[None]], b: int, p: int) -> None:
        for earlier in after:
            earlier.result()
        resample(b, p, 1, seeds[b, p])

    P, last = len(seeds), list[Future[None]]()
    for diagonal in range(P):
        before, last = last + last[:1], []
        for p in range(P):
            job = before[p : p + 2], (p + diagonal) % P, p
            if pool:
                last.append(pool.submit(task, *job))
            else:
                task(*job)
    for future in last:
        future.result()
