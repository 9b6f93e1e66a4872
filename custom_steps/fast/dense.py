"""The sweep of `custom_steps.moves.labels`, in vectors and batches.

Every token changes n_k, so evaluated naively each draw must wait for the one before. Instead, a
topic is proposed with floor_k <= n_k in the denominator, which seldom has to move, and accepted
with probability (floor_k + B_k) / (n_k + B_k); a rejected token is drawn directly. That is
rejection sampling, so the draw is from equation 5 exactly. Tokens that share no document and no
word then have independent proposals, which are computed side by side.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from custom_steps.fast import batches, categorical, lanes, splitmix
from custom_steps.fast.batches import BATCH, DOC, FIELDS, TOKEN, WORD, Batches
from custom_steps.fast.cells import Grid, Resample
from custom_steps.fast.lanes import WIDTH, Row, advance, load, pointer, splat, store
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, Term, Tokens
from custom_steps.term import accepts_label, by_document

PLANNED = 1_000_000  # informative tokens, up to which plans are kept from one sweep to the next
STRIDE = BATCH * WIDTH  # a batch's running sums are interleaved


class Work(NamedTuple):
    """A sweep's working memory."""

    alpha: Array  # Priors.alpha32 and beta32, but with one dimension if all share one row,
    beta: Array  # so that the compiler knows
    B: Array  # (K,) the word block's, as is Counts.n_k in these kernels
    mass: Array
    floor: Array  # (K,)
    scale: Array  # (K,), padded: mass / (floor + B)
    running: Array  # the proposals' running sums
    ends: Array  # for `choose_lane`: each token's vector comes after one of zeros
    rest: Array  # (BATCH,) how far into its lane each uniform falls
    batch: Array  # (3, BATCH) each token's old topic, proposed place, and random bits
    stale: Array  # (2 BATCH,) topics whose floor has become too low, or too high
    exact: Array  # (K,), padded: mass / (n_k + B), for a direct draw
    terms: Array  # for `accepts_label`


@kernel(inline="always")
def _set_floor(n_k: Array, work: Work, k: int) -> None:
    """Put a floor far enough under n_k to last for a batch, and usually for many."""
    work.floor[k] = max(n_k[k] - BATCH - 4 - (n_k[k] >> 12), 0)
    work.scale[k] = work.mass[k] / (work.floor[k] + work.B[k])


@kernel(inline="always")
def _count(counts: Counts, entry: Row, k: int, change: int) -> None:
    """Change the count of topic k in a token's document and word."""
    width = counts.n_dk.shape[1]
    pointer(counts.n_dk, entry[DOC] * width)[k] += change
    pointer(counts.n_kj, entry[WORD] * width)[k] += change


@kernel(inline="always")
def _rows(counts: Counts, work: Work, entries: Row, t: int) -> tuple[Row, ...]:
    """What `categorical.weights` takes, for token t of the batch."""
    width = counts.n_dk.shape[1]
    d, j = entries[t * FIELDS + DOC] * width, entries[t * FIELDS + WORD] * width
    alpha = pointer(work.alpha, d * (work.alpha.ndim - 1))
    beta = pointer(work.beta, j * (work.beta.ndim - 1))
    return pointer(counts.n_dk, d), alpha, pointer(counts.n_kj, j), beta, pointer(work.scale, 0)


@kernel(inline="always")
def _weights(rows: tuple[Row, ...], k: int) -> Any:
    return categorical.weights(rows[0], rows[1], rows[2], rows[3], rows[4], k)


@kernel(inline="always")
def _accumulate(counts: Counts, work: Work, entries: Row, t: int) -> None:
    """Sum the weights of the four tokens from t: enough at once to keep the adders busy."""
    of_a, of_b = _rows(counts, work, entries, t), _rows(counts, work, entries, t + 1)
    of_c, of_d = _rows(counts, work, entries, t + 2), _rows(counts, work, entries, t + 3)
    a = b = c = d = splat(0)
    for k in range(0, counts.n_dk.shape[1], WIDTH):
        a, b = a + _weights(of_a, k), b + _weights(of_b, k)
        c, d = c + _weights(of_c, k), d + _weights(of_d, k)
        running = pointer(work.running, k * BATCH + t * WIDTH)
        store(running, 0, a)
        store(running, WIDTH, b)
        store(running, 2 * WIDTH, c)
        store(running, 3 * WIDTH, d)


@kernel(inline="always")
def _propose(counts: Counts, work: Work, entries: Row) -> None:
    """Propose topics for the next BATCH tokens, from the top 24 of their random bits.

    Each stage is done for all of them before the next, so that none waits on its own results.
    """
    place, bits = pointer(work.batch, BATCH), pointer(work.batch, 2 * BATCH)
    running, left = pointer(work.running, 0), counts.n_dk.shape[1] // WIDTH
    ends, rest = pointer(work.ends, WIDTH), pointer(work.rest, 0)
    for t in range(0, BATCH, 4):
        _accumulate(counts, work, entries, t)
    for t in range(BATCH):
        totals = load(running, (left - 1) * STRIDE + t * WIDTH)
        store(ends, 2 * t * WIDTH, lanes.cumsum(totals))
    for t in range(BATCH):
        u = splitmix.coarse(bits[t])
        lane, rest[t] = categorical.choose_lane(advance(ends, 2 * t * WIDTH), u)
        place[t] = t * WIDTH + lane
    while left > 1:
        half = left // 2
        for t in range(BATCH):
            place[t] = categorical.bisect(running, STRIDE, place[t], half, rest[t])
        left -= half


@kernel(inline="always")
def _draw_directly(counts: Counts, work: Work, entry: Row, u: np.float32) -> int:
    """Draw a token's topic with n_k itself in the denominator."""
    n_topics, width, exact = len(work.B), counts.n_dk.shape[1], pointer(work.exact, 0)
    for k in range(n_topics):
        exact[k] = np.float32(work.mass[k]) / np.float32(counts.n_k[k] + work.B[k])
    of, running, sums = _rows(counts, work, entry, 0), pointer(work.running, 0), splat(0)
    for k in range(0, width, WIDTH):
        sums = sums + categorical.weights(of[0], of[1], of[2], of[3], exact, k)
        store(running, k, sums)
    return categorical.search(running, width // WIDTH, n_topics, pointer(work.ends, WIDTH), u)


@kernel(inline="always")
def _accept(
    counts: Counts, term: Term, work: Work, entries: Row, n: int, state: np.uint64
) -> np.uint64:
    """Accept or replace each proposal in turn, by the low 32 of its random bits, and count it."""
    n_k, floor, B = pointer(counts.n_k, 0), pointer(work.floor, 0), work.B
    batch, stale, n_stale = pointer(work.batch, 0), pointer(work.stale, 0), 0
    for t in range(n):
        entry, old = advance(entries, t * FIELDS), batch[t]
        new = categorical.topic_at(batch[BATCH + t], STRIDE, len(B))
        n_k[old] -= 1
        if n_k[old] - BATCH < floor[old]:
            stale[n_stale], n_stale = old, n_stale + 1
        u, excess = batch[2 * BATCH + t] & 0xFFFFFFFF, n_k[new] - floor[new]
        doubtful = u * floor[new] < excess << 32  # a quick bound on the test that follows
        if doubtful and u * 2.0**-32 * (n_k[new] + B[new]) < excess:
            stale[n_stale], n_stale = new, n_stale + 1
            state += splitmix.STEP
            new = _draw_directly(counts, work, entry, splitmix.coarse(splitmix.mix(state)))
        if term.address and new != old:
            state += splitmix.STEP
            d, uniform = np.int64(entry[DOC]), splitmix.uniform(state)
            new = new if accepts_label(term, counts, work.terms, d, new, uniform) else old
        counts.z[entry[TOKEN]] = new
        _count(counts, entry, new, 1)
        n_k[new] += 1
    # Floors move only between batches, since this batch's proposals were made with them.
    for t in range(n_stale):
        _set_floor(counts.n_k, work, stale[t])
    return state


@kernel(allocates=False, nogil=True)
def _resample(plan: Batches, counts: Counts, term: Term, work: Work, state: np.uint64) -> np.uint64:
    """Redraw the label of each token in the plan. Takes and returns the random stream's state."""
    for k in range(len(work.B)):
        _set_floor(counts.n_k, work, k)
    old, bits = pointer(work.batch, 0), pointer(work.batch, 2 * BATCH)
    entries, width = pointer(plan.entries, 0), counts.n_dk.shape[1]
    for n in plan.sizes:
        if n == 0:
            break
        # The whole batch can leave n_dk and n_kj at once. Each token leaves n_k at its turn.
        for t in range(n):
            entry = advance(entries, t * FIELDS)
            old[t] = counts.z[entry[TOKEN]]
            _count(counts, entry, old[t], -1)
        for t in range(BATCH):
            state += splitmix.STEP
            bits[t] = splitmix.mix(state)
            ahead = advance(entries, (t + BATCH) * FIELDS)
            lanes.prefetch(pointer(counts.z, 0), ahead[TOKEN])
            for k in range(0, width, 2 * WIDTH):
                lanes.prefetch(pointer(counts.n_dk, k), ahead[DOC] * width)
                lanes.prefetch(pointer(counts.n_kj, k), ahead[WORD] * width)
        _propose(counts, work, entries)
        state = _accept(counts, term, work, entries, n, state)
        entries = advance(entries, n * FIELDS)
    return state


@contextmanager
def resampling(tokens: Tokens, counts: Counts, priors: Priors, grid: Grid) -> Iterator[Resample]:
    """Yield a function that sweeps a cell. No prior may be clipped."""
    alpha, beta = (x[0] if len(x) == 1 else x for x in (priors.alpha32, priors.beta32))
    width, terms = counts.n_dk.shape[1], by_document(priors.term, counts)
    works = [
        Work(
            alpha=alpha,
            beta=beta,
            B=block.B,
            mass=block.mass,
            floor=np.zeros(width, np.int64),
            scale=np.zeros(width, np.float32),
            running=lanes.table(1, width * BATCH, np.float32),
            ends=np.zeros(2 * STRIDE, np.float32),
            rest=np.empty(BATCH, np.float32),
            batch=np.empty(3 * BATCH, np.int64),
            stale=np.empty(2 * BATCH, np.int64),
            exact=np.zeros(width, np.float32),
            terms=terms,
        )
        for block in grid.blocks
    ]
    in_block = [counts._replace(n_k=block.n_k) for block in grid.blocks]
    kept, keeping = dict[tuple[int, int], Batches](), counts.n_k.sum() <= PLANNED
    spare = dict[int, Batches]()  # each thread's last plan, since fresh memory is slow to get

    def resample(b: int, p: int, sweeps: int, state: np.uint64) -> None:
        if (plan := kept.get((b, p))) is None:
            plan = batches.plan(tokens, counts.s, grid.spans[b, p], spare.pop(get_ident(), None))
            if keeping:
                kept[b, p] = plan
            else:
                spare[get_ident()] = plan
        for _ in range(sweeps):
            state = np.uint64(_resample(plan, in_block[p], priors.term, works[p], state))

    yield resample
