"""The search for good topics: start with too many, merge down, and cross the results.

From random labels, Gibbs sampling stops in a poor mode: one topic holds two subjects while two
others share a third. With more topics than are wanted nearly every subject finds a place, and
merging the closest pairs then leaves a better mode. Crossing two results lets each supply what the
other missed. The results of several starts are crossed in pairs, as in a knockout tournament.

The search is plain LDA on the informative words. It belongs to one chain, and reads no other.
"""

from copy import copy
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from custom_steps.chain import Chain
from custom_steps.moves.hyperparameters import update_concentrations
from custom_steps.sampler import ROUND, Sampler
from custom_steps.state import Array
from custom_steps.tuning.merging import choose_mergers
from custom_steps.tuning.start import SPARSE, first_labels, labels_by_document

GROW, CROSS, MERGE, POLISH = 120, 30, 20, 300  # sweeps after a start, a cross, mergers, and all
MERGE_STEPS = 3
# What is added to beta, as a share of the mean count of a word in a topic. A high beta smooths the
# posterior, so a start is cooled from HOT to COLD, and the broad subjects form first.
HOT, COLD = 0.2, 0.01
# Rare words say little about the topics, and hold their documents in place. Words with under RARE
# tokens are left out, the rarest first, up to this share of the tokens.
RARE, RARE_SHARE = 10, 0.25


class Result(NamedTuple):
    """A state of the search, with any number of topics."""

    labels: Array  # of the searched tokens, from 1
    alpha: Array  # by topic; unused if the model's is held
    role: Array  # for each topic, one of the model's whose priors it has


class Search:
    """A chain's search, taken up from what it has found so far.

    Parameters
    ----------
    found
        All of the search's state, which is updated in place: a mask of the searched ``words``, the
        number of ``starts`` made, and the ``labels`` and ``alpha`` of results that await a partner.
    """

    def __init__(self, sampler: Sampler, found: dict[str, Array], rng: np.random.Generator) -> None:
        self.sampler, self.found, self.rng = sampler, found, rng
        self.model = model = sampler.chain
        _, self.groups, self.sizes = np.unique(
            sampler.groups, return_inverse=True, return_counts=True
        )
        self.topics = np.arange(model.n_topics)
        self.alike = self.topics[self.sizes[self.groups] > 1]
        # If alpha differs between topics that the model holds alike, another step is learning it.
        self.owns_alpha = "alpha" in sampler.learned and bool(sampler.learned["alpha"].shape)
        uneven = len(self.sizes) == 1 and bool(np.ptp(model.priors.alpha, axis=1).any())
        self.learns_alpha = self.owns_alpha or uneven

        words = found.setdefault("words", _searched_words(model))
        self.tokens = words[model.words]
        before = np.concatenate([[0], np.cumsum(self.tokens)])
        lengths = np.diff(before[np.cumsum(model.lengths)], prepend=0)
        numbers = (np.cumsum(words, dtype=np.int32) - 1)[model.words[self.tokens]]
        self.blank = Chain(numbers, lengths, np.ones(words.sum(), np.int8), 2 * model.n_topics)
        self.blank.set_parameters(alpha=1, beta=1, gamma=1, tau=1, lam=0.5, logit_offset=0)
        self.beta = model.priors.beta[words] if len(model.priors.beta) > 1 else model.priors.beta
        self.mean_count = len(numbers) / max(words.sum() * model.n_topics, 1)

    def add_start(self) -> None:
        """Make one more start, and cross it with each result that is due a partner."""
        if not self.tokens.any():
            return
        waiting, starts = self._waiting(), int(self.found.get("starts", 0)) + 1
        waiting.append(self._start())
        while len(waiting) > starts.bit_count():
            waiting.append(self._cross(waiting.pop(), waiting.pop()))
        labels, alpha, _ = map(np.array, zip(*waiting, strict=True))
        self.found.update(starts=np.array(starts), labels=labels, alpha=alpha)

    def finish(self) -> None:
        """Cross what is left, move the chain to the result, and forget the search."""
        waiting = self._waiting()
        self.found.clear()
        if waiting:
            best = waiting.pop()
            while waiting:
                best = self._cross(best, waiting.pop())
            self._adopt(self._sample(best, POLISH, HOT))

    def _waiting(self) -> list[Result]:
        pairs = zip(self.found.get("labels", ()), self.found.get("alpha", ()), strict=True)
        return [Result(labels, alpha, self.topics) for labels, alpha in pairs]

    def _start(self) -> Result:
        role = np.concatenate([self.topics, self.alike[::2]])
        labels = self.rng.integers(1, len(role) + 1, len(self.blank.words), np.uint16)
        result = Result(labels, np.full(len(role), SPARSE["alpha"]), role)
        if len(self.sizes) > 1:
            result = result._replace(labels=first_labels(self._chain(result), self.rng))
        return self._merge_down(self._sample(result, GROW, HOT), result.role)

    def _cross(self, first: Result, second: Result) -> Result:
        """Each document takes its labels from either parent, and the child has both's topics."""
        role, place = np.concatenate([self.topics, self.alike]), self.topics.copy()
        place[self.alike] = np.arange(len(self.topics), len(role))
        lengths = self.blank.lengths
        chosen = np.repeat(self.rng.random(len(lengths)) < 0.5, lengths)
        labels = np.where(chosen, first.labels, _renumbered(second.labels, place))
        alpha = np.bincount(np.r_[self.topics, place], np.r_[first.alpha, second.alpha]) / 2
        return self._merge_down(self._sample(Result(labels, alpha, role), CROSS), role)

    def _merge_down(self, chain: Chain, role: Array) -> Result:
        """Merge until each group of topics is as large as in the model, sampling between steps."""
        step = -((self.sizes - np.bincount(self.groups[role])) // MERGE_STEPS)
        while len(role) > len(self.topics):
            groups = self.groups[role]
            due = np.minimum(np.bincount(groups) - self.sizes, step)
            joins = choose_mergers(chain, groups, due, self.learns_alpha)
            left, place = np.unique(joins, return_inverse=True)
            alpha, role = np.bincount(place, chain.priors.alpha[0]), role[left]
            chain = self._sample(Result(_renumbered(chain.labels(), place), alpha, role), MERGE)
        place = np.empty_like(role)
        place[np.argsort(self.groups[role], kind="stable")] = np.argsort(self.groups, kind="stable")
        alpha = np.bincount(place, chain.priors.alpha[0])
        return Result(_renumbered(chain.labels(), place), alpha, self.topics)

    def _chain(self, result: Result) -> Chain:
        """A chain at this result. All of them share one layout of the tokens, and their priors."""
        chain = copy(self.blank)
        chain.n_topics = len(result.role)
        alpha = result.alpha if self.learns_alpha else self.model.priors.alpha[:, result.role]
        chain.set_parameters(alpha=alpha, beta=self.beta[:, result.role].T)
        chain.set_position(chain.forced, result.labels)
        return chain

    def _sample(self, result: Result, sweeps: int, heat: float = COLD) -> Chain:
        """Sweep from a result, while cooling."""
        chain = self._chain(result)
        sampler, beta = Sampler(chain, {}, self.sampler.options), chain.parameters["beta"]
        prior = SimpleNamespace(a=2.0, b=2 / SPARSE["alpha"], shape=(chain.n_topics,))
        for added in np.geomspace(heat, COLD, sweeps // ROUND) * self.mean_count:
            chain.set_parameters(beta=beta + added)
            sampler.sweep(ROUND, self.rng)
            if self.learns_alpha:
                update_concentrations(chain, {"alpha": prior}, self.rng)
        return chain

    def _adopt(self, best: Chain) -> None:
        """Give the model's chain these topics, each under the number of the likest that it has.

        Variables of other steps, such as a covariate's effect on each topic, then still fit.
        """
        model, labels = self.model, best.labels()
        shared = np.zeros((len(self.topics) + 1,) * 2)
        np.add.at(shared, (labels, model.labels()[self.tokens]), 1)
        allowed = self.groups[:, None] == self.groups
        _, place = linear_sum_assignment(np.where(allowed, -shared[1:, 1:], np.inf))
        everywhere = labels_by_document(best.n_dk + 1e-3, model.lengths, self.rng)
        everywhere[self.tokens] = labels
        model.set_position(model.counts.s, _renumbered(everywhere, place))
        if self.owns_alpha:
            model.set_parameters(alpha=np.bincount(place, best.priors.alpha[0]))


def _searched_words(chain: Chain) -> Array:
    """The informative words, but for rare ones that seed no topic."""
    f = chain.frequency * chain.counts.s
    tokens_below = np.cumsum(np.bincount(f[f < RARE], f[f < RARE], 1))
    least = np.count_nonzero(tokens_below <= RARE_SHARE * f.sum())
    seeds = np.ptp(chain.priors.beta, axis=1) > 0 if len(chain.priors.beta) > 1 else False
    return (f > 0) & ((f >= least) | seeds)


def _renumbered(labels: Array, place: Array) -> Array:
    """The labels, with topic k (label k + 1) moved to ``place[k]``."""
    return np.concatenate([[0], place + 1]).astype(np.uint16)[labels]
