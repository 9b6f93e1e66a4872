"""Which topics the search merges: those whose union loses the least log joint."""

import numpy as np

from custom_steps import joint
from custom_steps.chain import Chain
from custom_steps.fast.allocation import pair_probabilities
from custom_steps.state import Array, topic_totals

NEAREST = 3  # each topic's candidates for a merger


def choose_mergers(chain: Chain, groups: Array, due: Array, add_alphas: bool) -> Array:
    """For each topic, the one that it joins, or itself. No topic is in two mergers.

    Only topics of one group merge, and in group g at most ``due[g]`` pairs do.
    """
    allowed = (groups[:, None] == groups) & (due[groups] > 0) & ~np.eye(len(groups), dtype=bool)
    likeness = np.where(allowed, pair_probabilities(chain.counts), -1)
    nearest = np.argsort(-likeness, axis=1)[:, :NEAREST].tolist()
    near = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row if allowed[a, b]}
    pairs = sorted(near)
    into, taken, due = np.arange(len(groups)), set[int](), due.copy()
    for place in np.argsort(log_losses(chain, pairs, add_alphas))[: 2 * due.sum()]:
        a, b = pairs[place]
        if due[groups[a]] and taken.isdisjoint((a, b)):
            into[b] = a
            taken |= {a, b}
            due[groups[a]] -= 1
    return into


def log_losses(chain: Chain, pairs: list[tuple[int, int]], add_alphas: bool) -> Array:
    """What the topics' factors of equation 4 lose if the two topics of each pair become one."""
    counts, priors = chain.counts, chain.priors
    n_dk, n_kj, alpha, beta = (
        np.ascontiguousarray(x.T)[:, :, None]
        for x in (chain.n_dk, chain.n_kj.T, priors.alpha, priors.beta)
    )
    B, only = topic_totals(counts.s, priors.beta), np.arange(1)

    def log_union(k: int, *others: int) -> float:
        def added(table: Array) -> Array:
            return sum((table[other] for other in others), table[k])

        union = counts._replace(n_dk=added(n_dk), n_kj=added(n_kj), n_k=added(counts.n_k[:, None]))
        alphas = added(alpha) if add_alphas else alpha[k]
        return joint.log_topics(union, alphas, beta[k], B[k : k + 1], only)

    alone = [log_union(k) for k in range(chain.n_topics)]
    return np.array([alone[a] + alone[b] - log_union(a, b) for a, b in pairs])
