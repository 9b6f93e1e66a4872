"""The sweep that a chain makes: the choice of a kernel, and the order of the cells."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from custom_steps import layout
from custom_steps.chain import Chain
from custom_steps.fast import cells, dense, sparse, splitmix
from custom_steps.fast.cells import Resample
from custom_steps.moves import labels
from custom_steps.options import Options
from custom_steps.state import Array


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
    grid = cells.divide(*state, options.blocks)
    method = sparse if sparse.is_faster(chain.frequency, chain.counts, chain.priors) else dense
    with method.resampling(*state, grid) as resample:
        if len(grid.spans) == 1:
            resample(0, 0, sweeps, *splitmix.stream(rng))
            return
        # The threads end with the call, so that a process may fork between draws.
        with ExitStack() as stack:
            n_threads = options.threads if options.threads > 1 else 0
            threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(n_threads)]
            for _ in range(sweeps):
                cells.draw_masses(grid, rng)
                seeds = rng.bit_generator.random_raw(grid.spans.shape[:2])
                _by_diagonals(resample, seeds, threads)
    chain.counts.n_k[:] = sum(block.n_k for block in grid.blocks)


def _by_diagonals(resample: Resample, seeds: Array, threads: list[ThreadPoolExecutor]) -> None:
    """Sweep each cell once. It starts when the last cells to use its two blocks have ended.

    A block of words stays with one thread, and so in one core's cache.
    """

    def task(after: list[Future[None] | None], b: int, p: int) -> None:
        for earlier in filter(None, after):
            earlier.result()
        resample(b, p, 1, seeds[b, p])

    rows, columns = seeds.shape
    of_documents, of_words = dict[int, Future[None]](), dict[int, Future[None]]()
    for diagonal, p in np.ndindex(rows, columns):
        b = (diagonal + p * rows // columns) % rows
        if threads:
            after = [of_documents.get(b), of_words.get(p)]
            of_documents[b] = of_words[p] = threads[p % len(threads)].submit(task, after, b, p)
        else:
            task([], b, p)
    for future in of_words.values():
        future.result()
