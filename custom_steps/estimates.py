"""Posterior means of one chain, kept in bounded memory while it runs."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from custom_steps.chain import Chain
from custom_steps.fast import means
from custom_steps.state import Array, topic_totals

# Overlaps within K times this are tied. Among thousands of topics, many are too small to have a
# match, and finding the best of their near ties would take longer than the sweeps.
TIE = 5e-6
# The means cost K for every word, while a sweep's cost stops growing. So for each this many topics,
# a fit's means pass over one more draw.
TOPICS_A_DRAW = 400


class Estimates:
    """Running means over draws. Each draw's topics are first matched to the means so far.

    Parameters
    ----------
    chain
        The chain whose position `add` reads.
    groups
        A number for each topic: only topics with equal numbers may be swapped.
    every
        The means take one draw in this many. The others keep the match of the last one taken.
    """

    def __init__(self, chain: Chain, groups: Array, every: int = 1) -> None:
        self.chain, self.every = chain, every
        self.label = np.arange(chain.n_topics, dtype=np.uint16)
        self.members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        self.draws = 0
        by_word = (chain.n_words, chain.n_topics)
        self.running: dict[str, Array] = {
            "phi": np.zeros(by_word, np.float32),
            "phi_square": np.zeros(by_word, np.float32),
            "theta": np.zeros((len(chain.lengths), chain.n_topics), np.float32),
            "psi": np.zeros(chain.n_words),
            "alpha": np.zeros(chain.n_topics),
            "beta": np.zeros(()),
            "tau": np.zeros(()),
        }

    def add(self) -> Array:
        """Add the chain's position. Returns the label that it has for each topic of the means."""
        counts, priors, running = self.chain.counts, self.chain.priors, self.running
        if self.draws % self.every:
            self.draws += 1
            return self.label
        label = self.label = self._match()
        share = self.every / (self.draws + self.every)
        self.draws += 1
        B, K = topic_totals(counts.s, priors.beta), len(label)
        room = np.argsort(label), np.empty(K, np.uint32), np.empty((2, K), np.float32)
        topics = running["phi"], running["phi_square"]
        means.add_topics(counts, priors.beta, B, label, share, topics, room)
        means.add_documents(counts, priors, label, share, running["theta"])
        background = (self.chain.frequency + priors.gamma[:, 0]) * ~counts.s
        latest = {
            "psi": background / (background.sum() or 1),
            "alpha": priors.alpha.mean(axis=0)[label],
            "beta": priors.beta.mean(),
            "tau": priors.tau.mean(),
        }
        for name, value in latest.items():
            running[name] += share * (value - running[name])
        return label

    def means(self) -> dict[str, Array]:
        """Views of the posterior means so far. ``phi`` and ``phi_square`` are topics x words."""
        return {name: x.T if name.startswith("phi") else x for name, x in self.running.items()}

    def restore(self, means: dict[str, Array], draws: int) -> None:
        """Go on from the `means` of this many draws."""
        self.draws = draws
        if draws:
            for name, mean in self.means().items():
                mean[...] = means[name]

    def _match(self) -> Array:
        K = self.chain.n_topics
        label = np.arange(K, dtype=np.uint16)
        if self.draws:
            overlap, room = np.zeros((K, K), np.float32), np.empty(K, np.float32)
            held = np.empty(K, np.uint32)
            means.add_overlaps(self.chain.counts, self.running["phi"], overlap, room, held)
            overlap -= overlap.max(axis=0)  # which changes no match
            overlap = np.round(overlap / np.float32(K * TIE))
            for members in self.members:
                among = overlap if len(members) == K else overlap[np.ix_(members, members)]
                label[members[linear_sum_assignment(among, maximize=True)[1]]] = members
        return label
