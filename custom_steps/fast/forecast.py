"""The selector move's proposal q: labels for the tokens of a word that is out of the counts.

Under a small beta, equation 5 locks a word into the first topics drawn for it. So q also counts a
forecast for the tokens still to come. Nothing that shapes q looks at the word's current labels.
"""

import numpy as np

from custom_steps.fast import lanes
from custom_steps.fast.categorical import search, weights
from custom_steps.fast.lanes import WIDTH, Row, load, pointer, splat, store
from custom_steps.fast.splitmix import random
from custom_steps.jit import kernel
from custom_steps.joint import multiply
from custom_steps.state import Array, Counts, Priors, count_token, row

# The rows of a float32 work table, for q(k) ∝ (n_dk + alpha_dk) (n_kj + PSEUDO_k) SCALE_k.
FORECAST = 0  # how many of the word's tokens each topic is expected to take
TOTALS = 1  # n_k + B_k, without the word's tokens
PSEUDO = 2  # beta_kj, plus a share of the forecast for the tokens still to come
SCALE = 3
RUNNING = 4
ENDS = 5  # two rows, for `search`
ROWS = 7

# A forecast for f tokens counts as TRUST sqrt(f) of them. At its full weight, its errors would
# outvote the labels already drawn, and log weights would spread several times as widely.
TRUST = 0.4
PASSES = 3
AHEAD = 16  # tokens between asking for a document's counts and reading them
CACHED = 500_000  # the most entries of n_dk that need no fetching ahead


@kernel(inline="always")
def _row(table: Array, index: int) -> Row:
    return pointer(table, row(table, index) * table.shape[1])


@kernel(inline="always")
def _fetch_ahead(counts: Counts, docs: Array, t: int) -> None:
    """Ask for a coming token's document, which in a large corpus is seldom in the cache."""
    if counts.n_dk.size > CACHED:
        d = docs[min(t + AHEAD, len(docs) - 1)]
        lanes.prefetch(pointer(counts.n_d, 0), d)
        for k in range(0, counts.n_dk.shape[1] + WIDTH, 2 * WIDTH):
            lanes.prefetch(_row(counts.n_dk, d), k)


@kernel(inner=True)
def make(
    docs: Array, counts: Counts, priors: Priors, B: Array, j: int, plain: bool, work: Array
) -> None:
    """Forecast the word's topic counts by EM over its documents. A ``plain`` q is equation 5."""
    width, beta = work.shape[1], _row(priors.beta32, j)
    expected, totals = _row(work, FORECAST), _row(work, TOTALS)
    phi, weight = _row(work, SCALE), _row(work, RUNNING)
    for k in range(width):
        expected[k], totals[k] = 0, 1
    for k in range(len(B)):
        totals[k] = min(max(counts.n_k[k] + B[k], 1e-12), 1e18)
    for done in range(0 if plain or len(docs) <= 2 else PASSES):
        for k in range(0, width, WIDTH):
            estimate = (load(expected, k) + load(beta, k)) / (load(expected, k) + load(totals, k))
            store(phi, k, estimate if done else splat(1))
            store(expected, k, splat(0))
        for t, d in enumerate(docs):
            _fetch_ahead(counts, docs, t)
            n_doc, alpha, sums = _row(counts.n_dk, d), _row(priors.alpha32, d), splat(0)
            for k in range(0, width, WIDTH):
                store(weight, k, (load(n_doc, k) + load(alpha, k)) * load(phi, k))
                sums = sums + load(weight, k)
            share = splat(1) / lanes.total(sums)
            for k in range(0, width, WIDTH):
                store(expected, k, load(expected, k) + load(weight, k) * share)


@kernel(inner=True)
def propose(
    docs: Array,
    labels: Array,
    replay: bool,
    counts: Counts,
    priors: Priors,
    j: int,
    work: Array,
    stream: Array,
) -> float:
    """Draw ``labels``, or replay those there, and add them to the counts. Returns their log q."""
    width, n_word, beta = work.shape[1], _row(counts.n_kj, j), _row(priors.beta32, j)
    expected, totals = _row(work, FORECAST), _row(work, TOTALS)
    pseudo, scale, running = _row(work, PSEUDO), _row(work, SCALE), _row(work, RUNNING)
    ends = _row(work, ENDS + 1)
    ends[-1] = 0
    trust = TRUST / (len(docs) * np.sqrt(len(docs)))
    log_part, product, refresh_at = 0.0, 1.0, len(docs)
    for t, d in enumerate(docs):
        _fetch_ahead(counts, docs, t)
        to_come = len(docs) - 1 - t
        if to_come <= refresh_at:
            refresh_at = to_come - 1 - to_come // 16
            for k in range(0, width, WIDTH):
                ahead = load(expected, k) * splat(trust * to_come)
                store(pseudo, k, load(beta, k) + ahead)
                store(scale, k, splat(1) / (load(totals, k) + load(n_word, k) + ahead))

        n_doc, alpha = _row(counts.n_dk, d), _row(priors.alpha32, d)
        sums = splat(0)
        for k in range(0, width, WIDTH):
            sums = sums + weights(n_doc, alpha, n_word, pseudo, scale, k)
            store(running, k, sums)
        if not replay:
            u = np.float32(np.floor(random(stream) * 2.0**24) / 2.0**24)
            labels[t] = search(running, width // WIDTH, len(counts.n_k), ends, u)
        k, total = labels[t], lanes.get(lanes.cumsum(sums), WIDTH - 1)
        q = (n_doc[k] + alpha[k]) * (n_word[k] + pseudo[k]) * scale[k] / total
        log_part, product = multiply(log_part, product, q)
        count_token(counts, d, j, k, 1)
        scale[k] = np.float32(1) / (totals[k] + np.float32(n_word[k]) + (pseudo[k] - beta[k]))
    return log_part + np.log(product)
