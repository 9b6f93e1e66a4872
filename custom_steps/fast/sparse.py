"""The sweep of `custom_steps.moves.labels`, at a cost that follows the topics in use and not K.

With q_k = (n_kj + beta_k) / (n_k + B_k), equation 5 is n_dk q_k + alpha_k q_k, as in F+LDA (Yu and
others, 2015). The first part is summed over the document's few topics. The second is seldom chosen,
and tokens come word by word, so its sum changes in two terms at a time. Most tokens keep their
label, so that outcome is tested first, before any count is touched.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from custom_steps.fast import categorical, lanes, lists, splitmix
from custom_steps.fast.cells import CROWD, Block, Grid, Resample
from custom_steps.fast.lanes import WIDTH, Row, advance, load, pointer, splat, store
from custom_steps.fast.lists import LINE, SIZE, Lists, at
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, Tokens

# This sweep costs what the dense one does at K = FIXED + EACH times a document's topics.
FIXED, EACH = 170, 2.5
LISTED = 1000  # tokens, under which moving the counts into lists costs more than it can save
AHEAD = 4  # tokens between asking for a document's list and reading it
CANCELLED = 1e-6  # a running sum that falls to this share of its peak is added up afresh


class Work(NamedTuple):
    """The priors, and the word whose turn it is. Each array has a place for each topic."""

    alpha: Array
    beta: Array
    scale: Array  # the block's mass over n_k + B_k
    q: Array
    n_kj: Array
    topics: Array  # a list of those that the word has had in its turn
    unlisted: Array  # alpha_k, or 0 for a topic in that list
    running: Array
    ends: Array  # for `categorical.search`


def is_faster(frequency: Array, counts: Counts, priors: Priors) -> bool:
    """Whether this sweep serves the model, and beats the dense one. It must not read z.

    It does where one word is too common for the dense sweep's batches to fill, and where a document
    has few of many topics. Those are counted as the prior expects them, in one of typical length.
    """
    if len(priors.alpha) > 1 or len(priors.beta) > 1 or priors.term.address:
        return False
    if LISTED <= counts.n_k.sum() < CROWD * (frequency * counts.s).max():
        return True
    if (K := len(counts.n_k)) <= FIXED:
        return False
    n, A = counts.n_d.astype(float), priors.alpha_sum[0]
    length = (n * n).sum() / max(n.sum(), 1)
    return bool(FIXED + EACH * (1 - (A / (A + length)) ** priors.alpha[0]).sum() < K)


@contextmanager
def resampling(tokens: Tokens, counts: Counts, priors: Priors, grid: Grid) -> Iterator[Resample]:
    """Yield a function that sweeps a cell. Meanwhile the counts are in lists, not in tables."""
    alpha, beta, works = priors.alpha32[0], priors.beta32[0], []
    for _ in grid.blocks:
        scale, q, running, ends = lanes.table(4, len(alpha) + WIDTH, np.float32)
        n_kj, topics = np.zeros(len(alpha), np.int32), np.zeros(len(alpha) + 1, np.uint32)
        works.append(Work(alpha, beta, scale, q, n_kj, topics, alpha.copy(), running, ends))
    docs, words = lists.from_tables(tokens, counts)

    def resample(b: int, p: int, sweeps: int, state: np.uint64) -> None:
        cell = grid.spans[b, p], grid.blocks[p], works[p]
        _sweep(tokens, counts.s, counts.z, docs, words, *cell, sweeps, state)

    try:
        yield resample
    finally:
        lists.to_table(docs, counts.n_dk)
        lists.to_table(words, counts.n_kj)


@kernel(inline="always")
def _scale(block: Block, k: int, less: int) -> np.float32:
    return np.float32(block.mass[k]) / np.float32(block.n_k[k] - less + block.B[k])


@kernel(inline="always")
def _set_q(work: Work, k: int, n_kj: int) -> float:
    """Returns the change in the sum of alpha_k q_k."""
    before = np.float64(work.q[k])
    work.n_kj[k] = n_kj
    work.q[k] = q = (np.float32(n_kj) + work.beta[k]) * work.scale[k]
    return work.alpha[k] * (q - before)


@kernel(inner=True)
def _add_up(alpha: Array, q: Array, but: int) -> float:
    """The sum of alpha_k q_k over all topics but one."""
    total = 0.0
    for k in range(len(alpha)):
        total += alpha[k] * np.float64(q[k]) * (k != but)
    return total


@kernel(inline="always")
def _weigh_document(line: Row, lines: int, old: int, work: Work) -> tuple[np.float32, int]:
    """Sum n_dk q_k over a document's topics but the old one, and find where that one is."""
    q, running, sums, place = pointer(work.q, 0), pointer(work.running, 0), splat(0), 0
    for n in range(lines):
        topics = advance(line, n * LINE)
        sums = sums + lanes.unless(topics, old, load(topics, WIDTH)) * lanes.take(q, topics)
        store(running, n * WIDTH, sums)
        lane = lanes.find(topics, 0, old)
        place = lanes.choose(lane < WIDTH, n * LINE + lane, place)
    return lanes.get(lanes.cumsum(sums), WIDTH - 1), place


@kernel(inline="always")
def _draw_by_prior(work: Work, K: int, listed: int, target: float, u: np.float32) -> int:
    """The topic at ``target`` in the sum of alpha_k q_k. The word's own topics come first."""
    for t in range(listed):
        k = work.topics[t]
        target -= work.alpha[k] * np.float64(work.q[k])
        if target < 0:
            return int(k)
    unlisted, q, sums = pointer(work.unlisted, 0), pointer(work.q, 0), splat(0)
    running, ends, width = pointer(work.running, 0), pointer(work.ends, WIDTH), len(work.unlisted)
    for first in range(0, width, WIDTH):
        sums = sums + load(unlisted, first) * load(q, first)
        store(running, first, sums)
    return categorical.search(running, width // WIDTH, K, ends, u)


@kernel(allocates=False, nogil=True)
def _sweep(
    tokens: Tokens,
    s: Array,
    z: Array,
    docs: Lists,
    words: Lists,
    spans: Array,
    block: Block,
    work: Work,
    sweeps: int,
    state: np.uint64,
) -> None:
    doc, label, last = pointer(tokens.doc, 0), pointer(z, 0), len(z) - 1
    running, ends = pointer(work.running, 0), pointer(work.ends, WIDTH)
    topics = pointer(work.topics, 0)
    K = len(block.B)
    for topic in range(K):
        work.scale[topic] = _scale(block, topic, 0) if block.B[topic] else 0
        _set_q(work, topic, 0)
    prior = peak = _add_up(work.alpha, work.q, np.uint16(K))
    for turn in range(sweeps * len(spans)):
        span = pointer(spans, turn % len(spans) * 2)
        for run in range(span[0], span[1]):
            j, first = np.uint32(tokens.runs[run, 0]), tokens.runs[run, 1]
            if not s[j]:
                continue
            of_word, listed = lists.start(words, j), words.rows[j, SIZE]
            for t in range(listed):
                topics[t] = k = np.uint32(of_word[at(t)])
                work.unlisted[k] = 0
                prior += _set_q(work, k, of_word[at(t) + WIDTH])
            peak, weighed = max(peak, prior), -1

            for i in range(first, first + tokens.runs[run, 2]):
                ahead = lists.start(docs, doc[min(i + AHEAD, last)])
                for n in range(3):
                    lanes.prefetch(ahead, n * LINE)
                d, old = np.int64(doc[i]), label[i]
                if d << 16 | old != weighed:  # else the token before had the same weights
                    weighed = d << 16 | old
                    line, lines = lists.start(docs, d), lists.lines(docs, d)
                    others, place = _weigh_document(line, lines, old, work)
                    scale = _scale(block, old, 1)
                    q = np.float64((np.float32(work.n_kj[old] - 1) + work.beta[old]) * scale)
                    lost = work.alpha[old] * (work.q[old] - q)
                    without = prior - lost
                    if without < CANCELLED * peak:
                        without = _add_up(work.alpha, work.q, old) + work.alpha[old] * q
                        prior = peak = without + lost
                    own = (line[place + WIDTH] - 1) * q

                state += splitmix.STEP
                bits = np.int64(splitmix.mix(state))
                target = (bits & 2**40 - 1) * 2.0**-40 * (own + without + others) - own
                if target < 0:
                    continue

                block.n_k[old] -= 1
                line[place + WIDTH] -= 1
                work.scale[old] = scale
                _set_q(work, old, work.n_kj[old] - 1)
                u = splitmix.coarse(bits)
                if target < others:
                    chosen = at(categorical.search(running, lines, lines * WIDTH, ends, u))
                    place = chosen if line[chosen + WIDTH] else place  # rounding may pass the end
                else:
                    chosen = _draw_by_prior(work, K, listed, target - others, u)
                    place = lists.place_for(docs, d, chosen)
                label[i] = topics[listed] = new = np.uint32(line[place])
                listed += work.unlisted[new] > 0
                work.unlisted[new] = 0
                block.n_k[new] += 1
                line[place + WIDTH] += 1
                work.scale[new] = _scale(block, new, 0)
                prior = without + _set_q(work, new, work.n_kj[new] + 1)
                peak, weighed = max(peak, prior), -1

            size = 0
            for t in range(listed):
                k = topics[t]
                if work.n_kj[k]:
                    of_word[at(size)], of_word[at(size) + WIDTH] = k, work.n_kj[k]
                    size += 1
                work.unlisted[k] = work.alpha[k]
                prior += _set_q(work, k, 0)
            words.rows[j, SIZE] = size
