"""Posterior means of one chain, kept in bounded memory while it runs."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from custom_steps.chain import Chain
from custom_steps.kernels import means
from custom_steps.kernels.state import Array


class Estimates:
    """Running sums over draws. Each draw's topics are first matched to the sums so far.

    Parameters
    ----------
    chain
        The chain whose position `add` reads.
    groups
        A number for each topic: only topics with equal numbers may be swapped.
    """

    def __init__(self, chain: Chain, groups: Array) -> None:
        self.chain = chain
        self.members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        self.draws = 0
        by_word = (chain.n_words, chain.n_topics)
        self.sums: dict[str, Array] = {
            "phi": np.zeros(by_word, np.float32),
            "phi_square": np.zeros(by_word, np.float32),
            "theta": np.zeros((len(chain.lengths), chain.n_topics), np.float32),
            "psi": np.zeros(chain.n_words),
            "alpha": np.zeros(chain.n_topics),
            "beta": np.zeros(()),
            "tau": np.zeros(()),
        }

    def add(self) -> Array:
        """Add the chain's position. Returns the label that it has for each topic of the sums."""
        counts, priors, sums = self.chain.counts, self.chain.priors, self.sums
        label = self._match()
        means.add_topics(counts, priors, label, sums["phi"], sums["phi_square"])
        means.add_documents(counts, priors, label, sums["theta"])
        background = (self.chain.frequency + priors.gamma) * ~counts.s
        sums["psi"] += background / (background.sum() or 1)
        sums["alpha"] += priors.alpha.mean(axis=0)[label]
        sums["beta"] += priors.beta.mean()
        sums["tau"] += priors.tau.mean()
        self.draws += 1
        return label

    def means(self) -> dict[str, Array]:
        """The posterior means so far. ``phi`` and ``phi_square`` are topics x words."""
        return {name: _turn(name, total) / max(self.draws, 1) for name, total in self.sums.items()}

    def restore(self, means: dict[str, Array], draws: int) -> None:
        """Go on from the `means` of this many draws."""
        self.draws = draws
        if draws:
            for name, total in self.sums.items():
                total[...] = _turn(name, means[name]) * draws

    def _match(self) -> Array:
        label = np.arange(self.chain.n_topics, dtype=np.uint16)
        if self.draws:
            overlap = means.overlap(self.chain.counts, self.sums["phi"]).T
            for members in self.members:
                _, best = linear_sum_assignment(overlap[np.ix_(members, members)], maximize=True)
                label[members] = members[best]
        return label


def _turn(name: str, array: Array) -> Array:
    return array.T if name.startswith("phi") else array
