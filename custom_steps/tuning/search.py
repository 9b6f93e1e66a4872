"""The search for good topics: fit many times from random starts, and take what the fits share.

From random labels, Gibbs sampling stops in a poor mode: one topic holds two subjects while two
others share a third. Each quick fit makes such mistakes too, but different ones, so the clusters of
all their topics make few, and vary little from one search to the next.

The search is plain LDA on the informative words. It belongs to one chain, and reads no other.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from custom_steps.chain import Chain
from custom_steps.layout import FLOAT32_SAFE
from custom_steps.sampler import Sampler
from custom_steps.state import Array
from custom_steps.tuning import em, start
from custom_steps.tuning.consensus import clusters, consensus, sums

# Passes of EM: before and after a start's mergers, from a half's consensus, and from the last one.
GROW, SETTLE, REFIT, POLISH = 40, 40, 15, 5
HALVES = 8  # random halves of the fits, each of which gives a consensus
# What is added to beta, as a share of the mean count of a word in a topic. It smooths the
# posterior, which then has fewer modes.
HEAT = 0.4
ALPHA_SUM = 2.0  # of the fits, unless the model tells topics apart
# Rare words say little about the topics, and hold their documents in place. Words with under RARE
# tokens are left out, the rarest first, up to this share of the tokens.
RARE, RARE_SHARE, MOST_WORDS = 10, 0.5, 10_000
# Tokens a topic, and in all. From a larger corpus, each fit takes a sample of the documents.
ENOUGH, MOST_TOKENS = 10_000, 1_000_000
PROPOSALS = 5  # for each token's label, when the chain takes up the result


class Search:
    """A chain's search, taken up from what it has found so far.

    Parameters
    ----------
    found
        All of the search's state, which is updated in place: a mask of the searched ``words``, the
        number of ``starts`` made, and their ``topics`` as (start, topic, word) counts.
    """

    def __init__(self, sampler: Sampler, found: dict[str, Array], rng: np.random.Generator) -> None:
        self.sampler, self.found, self.rng = sampler, found, rng
        self.chain = chain = sampler.chain
        self.words = found.setdefault("words", _searched_words(chain))
        self.cells = start.cells(chain, self.words)
        self.lengths = self.cells.sum(axis=0)
        self.told_apart = bool(np.ptp(sampler.groups))

    def add_starts(self, starts: int) -> None:
        """Make this many more fits."""
        if not self.cells.nnz:
            return
        favour = start.favoured_topics(self.chain) if self.told_apart else None
        topics = [*self.found.get("topics", ()), *(self._start(favour) for _ in range(starts))]
        self.found.update(starts=np.array(len(topics)), topics=np.array(topics))

    def finish(self) -> None:
        """Move the chain to the consensus of the fits, and forget the search.

        A close call in the clustering can go either way. So random halves of the fits each give a
        consensus, EM sharpens those, and the result is their consensus in turn.
        """
        fits = self.found.get("topics")
        self.found.clear()
        if fits is None:
            return
        if (n := len(fits)) >= HALVES:
            halves = [self._consensus(self.rng.permutation(fits)[: n // 2]) for _ in range(HALVES)]
            fits = np.array([self._fit(x, self._documents(), REFIT)[0] for x in halves])
        topics = self._consensus(fits)
        self._adopt(*self._fit(topics, np.arange(len(self.lengths)), POLISH))

    def _start(self, favour: Array | None) -> Array:
        """Fit half as many topics again, so that small subjects find a place, and merge down."""
        groups, docs = self.sampler.groups, self._documents()
        alike = np.flatnonzero((groups[:, None] == groups).sum(axis=1) > 1)
        role = np.concatenate([np.arange(len(groups)), alike[::2]])
        theta = self.rng.random((len(docs), len(role))) ** 4 + 1e-4
        theta *= 1 if favour is None else favour[np.ix_(docs, role)]
        flat = np.tile(self.cells.sum(axis=1), (len(role), 1))
        n_kj, n_dk = self._fit(flat, docs, GROW, theta, role)
        into = role.copy()
        for group in np.unique(groups[alike]):
            members, places = groups[role] == group, np.flatnonzero(groups == group)
            into[members] = places[clusters(n_kj[members], len(places))]
        n_kj, n_kd = (sums(x, into, len(groups)) for x in (n_kj, n_dk.T))
        return self._fit(n_kj, docs, SETTLE, n_kd.T)[0]

    def _documents(self) -> Array:
        """The documents for one fit. If the model tells topics apart, it may be by any of them."""
        docs = np.flatnonzero(self.lengths)
        tokens = min(ENOUGH * self.chain.n_topics, MOST_TOKENS)
        share = 1 if self.told_apart else tokens / self.lengths.sum()
        return self.rng.permutation(docs)[: int(np.ceil(share * len(docs)))]

    def _consensus(self, fits: Array) -> Array:
        topics, groups = np.empty_like(fits[0]), self.sampler.groups
        for group in np.unique(groups):
            topics[groups == group] = consensus(fits[:, groups == group])
        return topics

    def _fit(
        self,
        topics: Array,
        docs: Array,
        passes: int,
        theta: Array | None = None,
        role: Array | None = None,
    ) -> tuple[Array, Array]:
        """These documents' expected n_kj and n_dk after EM, by default from even proportions.

        ``role`` gives for each topic the one of the model's whose priors it has.
        """
        chain, lengths = self.chain, self.lengths[docs]
        theta = np.ones((len(docs), len(topics))) if theta is None else theta
        role = np.arange(len(topics)) if role is None else role
        n_jk = topics.T * (lengths.sum() / topics.sum())
        first = np.vstack([n_jk, theta * (lengths / theta.sum(axis=1).clip(1e-9))[:, None]])
        beta = np.broadcast_to(chain.priors.beta, chain.n_kj.T.shape)[self.words][:, role]
        alpha = chain.priors.alpha if self.told_apart else ALPHA_SUM / len(topics)
        alpha = np.broadcast_to(alpha, chain.n_dk.shape)[docs][:, role]
        mean_count = lengths.sum() / (len(n_jk) * chain.n_topics)
        prior = np.vstack([beta + HEAT * mean_count, alpha]).clip(*FLOAT32_SAFE)
        counts = em.fit(self.cells[:, docs], first, prior, passes)
        return counts[: len(n_jk)].T, counts[len(n_jk) :]

    def _adopt(self, n_kj: Array, n_dk: Array) -> None:
        """Give the chain these topics, each under the number of the likest that it has.

        Variables of other steps, such as a covariate's effect on each topic, then still fit.
        """
        chain, groups, rng = self.chain, self.sampler.groups, self.rng
        shared = np.sqrt(chain.n_kj[:, self.words], dtype=np.float32) @ np.sqrt(n_kj.T)
        _, order = linear_sum_assignment(np.where(groups[:, None] == groups, -shared, np.inf))
        theta, sizes = n_dk[:, order] + 0.01, n_kj.sum(axis=1, dtype=float)[order] + 1
        phi = np.ones((chain.n_words, chain.n_topics), np.float32)
        phi[self.words] = (n_kj[order].T + 0.01) / sizes
        labels = start.labels_by_document(theta, chain.lengths, rng)
        for _ in range(PROPOSALS):  # Metropolis steps toward theta_dk phi_kj
            new = start.labels_by_document(theta, chain.lengths, rng)
            ratio = phi[chain.words, new - 1] / phi[chain.words, labels - 1]
            labels = np.where(rng.random(len(new)) < ratio, new, labels)
        chain.set_position(chain.counts.s, labels)
        if "alpha" in self.sampler.learned and self.sampler.learned["alpha"].shape:
            chain.set_parameters(alpha=chain.priors.alpha_sum * sizes / sizes.sum())


def _searched_words(chain: Chain) -> Array:
    """The informative words, but for rare ones that seed no topic."""
    f = chain.frequency * chain.counts.s
    tokens_below = np.cumsum(np.bincount(f[f < RARE], f[f < RARE], 1))
    common = f >= np.count_nonzero(tokens_below <= RARE_SHARE * f.sum())
    common[np.argsort(-f, kind="stable")[MOST_WORDS:]] = False
    seeds = np.ptp(chain.priors.beta, axis=1) > 0 if len(chain.priors.beta) > 1 else False
    return (f > 0) & (common | seeds)
