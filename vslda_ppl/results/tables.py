"""A fitted model, as labelled tables."""

import json
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import betaincinv

from vslda_ppl.corpus import Corpus
from vslda_ppl.results.matching import pool

INTERVAL = 0.9
"""The posterior probability between ``lower`` and ``upper`` in `Tables.top_words`."""


class Tables:
    """The result of sampling: which words are informative, the topics, and the documents' mix.

    Everything is a posterior mean, derived from `idata` on first use. One reference chain decides
    the set of topics; another chain adds to a topic only where it found the same one. Topics are
    numbered from 1 by falling share, and chains from 0, as in ArviZ.

    Parameters
    ----------
    idata : xarray.DataTree
        The output of `vslda_ppl.results.align`.
    """

    def __init__(self, idata: xr.DataTree) -> None:
        if "estimates" not in idata.children or "similarity" not in idata["estimates"]:
            raise ValueError(
                "A Fit needs the matched topics that vs.sample and vs.fit record, and this tree "
                "has none. Sample the model with vs.sample(model)."
            )
        self.idata = idata

    @cached_property
    def corpus(self) -> Corpus:
        """The corpus that was fitted."""
        return Corpus.from_dataset(self.idata["corpus"].to_dataset())

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of the ``"model"`` and of the ``"sampler"``, with the seed."""
        return json.loads(self.idata.attrs["settings"])

    @property
    def n_chains(self) -> int:
        """The number of chains."""
        return self.idata["posterior"].sizes["chain"]

    @property
    def n_draws(self) -> int:
        """The number of draws in each chain, after tuning."""
        return self.idata["posterior"].sizes["draw"]

    @property
    def n_topics(self) -> int:
        """The number of topics."""
        return self.idata["estimates"].sizes["topic"]

    @cached_property
    def inclusion(self) -> pd.Series:
        """Each word's probability of being informative, over all chains."""
        return self._by_word(self._array("posterior", "s").mean(axis=(0, 1)), "p_informative")

    @cached_property
    def informative(self) -> pd.Series:
        """Whether each word is informative: a word is background if `inclusion` is under 0.5."""
        return (self.inclusion >= 0.5).rename("informative")

    @cached_property
    def selection(self) -> pd.Series:
        """Whether each word is informative in the draw of highest log joint (equation 8)."""
        log_joint = self._array("sample_stats", "log_joint")
        best = np.unravel_index(log_joint.argmax(), log_joint.shape)
        return self._by_word(self._array("posterior", "s")[best] == 1, "selected")

    @cached_property
    def topics(self) -> pd.DataFrame:
        """Topics x words. Rows sum to 1 over the `informative` words; with none, they are 0."""
        phi = _normalise(self._pool("phi"), self.informative.to_numpy())
        return pd.DataFrame(phi, self._topic_index, self._word_index, copy=False)

    @cached_property
    def background(self) -> pd.Series:
        """The background distribution: 0 on informative words, and all 0 if every word is."""
        psi = self._array("estimates", "psi").mean(axis=0, dtype=float)
        return self._by_word(_normalise(psi, ~self.informative.to_numpy()), "probability")

    @cached_property
    def documents(self) -> pd.DataFrame:
        """Documents, in input order, x topics. Rows sum to 1; an empty one has its prior mean."""
        theta = pool(self._array("estimates", "theta").swapaxes(1, 2), self.found.to_numpy()).T
        ids = self.corpus.ids.rename("id")
        return pd.DataFrame(_normalise(theta), ids, self._topic_index, copy=False)

    @cached_property
    def shares(self) -> pd.Series:
        """Each topic's share of the informative tokens."""
        share = pool(self._array("posterior", "topic_share").mean(axis=1), self.found.to_numpy())
        return pd.Series(_normalise(share), self._topic_index, name="share")

    @cached_property
    def alpha(self) -> pd.Series:
        """The Dirichlet prior on a document's topics (its mean over documents, if it varies)."""
        return pd.Series(self._pool("alpha"), self._topic_index, name="alpha")

    @property
    def tau(self) -> float:
        """The probability that a token is informative."""
        return float(self._array("estimates", "tau").mean())

    @property
    def reference_chain(self) -> int:
        """The chain that decides the set of topics: the one most like the others."""
        return int(self.similarity.index[self._array("estimates", "reference").argmax()])

    @cached_property
    def similarity(self) -> pd.DataFrame:
        """Chains x topics: how like the reference chain's topic each chain's is, from 0 to 1."""
        return self._by_chain("similarity")

    @cached_property
    def found(self) -> pd.DataFrame:
        """Chains x topics: whether the chain found the topic, and so adds to its estimate."""
        return self._by_chain("found")

    @cached_property
    def stability(self) -> pd.Series:
        """Each topic's mean `similarity` in the other chains; 0 with no other chain to ask."""
        others = self.similarity.drop(index=self.reference_chain)
        return (others.sum() / max(len(others), 1)).rename("stability")

    def top_words(self, n: int = 10) -> pd.DataFrame:
        """List each topic's `n` most probable words, or all that it has if they are fewer.

        Returns
        -------
        pandas.DataFrame
            Columns ``topic``, ``rank`` (from 1), ``word``, ``probability``, and ``lower`` and
            ``upper``: a 90% interval, from the Beta distribution with the posterior's mean and
            variance.
        """
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        topics = self.topics.to_numpy()
        best = np.array([_largest(row, min(n, row.size)) for row in topics])
        probability = np.take_along_axis(topics, best, axis=1)
        lower, upper = self._intervals(best, probability)
        topic, rank = np.nonzero(probability)
        columns = {
            "topic": topic + 1,
            "rank": rank + 1,
            "word": self.corpus.vocabulary[best[topic, rank]],
            "probability": probability[topic, rank],
            "lower": lower[topic, rank],
            "upper": upper[topic, rank],
        }
        return pd.DataFrame(columns)

    def summary(self, n_words: int = 8) -> pd.DataFrame:
        """List each topic's ``share``, ``stability``, ``chains`` that found it and ``words``."""
        words = self.top_words(n_words).groupby("topic")["word"].agg(" ".join)
        columns = {
            "share": self.shares,
            "stability": self.stability,
            "chains": self.found.sum(),
            "words": words.reindex(self._topic_index, fill_value=""),
        }
        return pd.DataFrame(columns)

    @cached_property
    def _topic_index(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_topics + 1, name="topic")

    @cached_property
    def _word_index(self) -> pd.Index:
        return self.corpus.vocabulary.rename("word")

    def _array(self, group: str, name: str) -> np.ndarray:
        return self.idata[group].variables[name].values

    def _by_word(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values, self._word_index, name=name)

    def _by_chain(self, name: str) -> pd.DataFrame:
        chains = pd.Index(self._array("posterior", "chain"), name="chain")
        return pd.DataFrame(self._array("estimates", name), chains, self._topic_index)

    def _pool(self, name: str) -> np.ndarray:
        return pool(self._array("estimates", name), self.found.to_numpy())

    def _intervals(self, words: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """Return the lower and upper bounds of `probability`, each topic's of its own `words`."""
        mean, square = (
            pool(
                np.take_along_axis(self._array("estimates", name), words[None], axis=2),
                self.found.to_numpy(),
            ).clip(1e-30, 1 - 1e-7)
            for name in ("phi", "phi_square")
        )
        variance = np.maximum(square - mean**2, 1e-7 * mean**2)  # float32 resolves no less
        size = np.maximum(mean * (1 - mean) / variance - 1, 1e-3)
        tails = np.array([1 - INTERVAL, 1 + INTERVAL])[:, None, None] / 2
        bounds = betaincinv(mean * size, (1 - mean) * size, tails)
        return np.minimum(bounds * probability / mean, 1.0)


def _normalise(weights: np.ndarray, allowed: np.ndarray | bool = True) -> np.ndarray:
    """Scale each row, in place, to sum to 1 over `allowed`; a row with no weight becomes even."""
    weights *= allowed
    weights[weights.sum(axis=-1) == 0] = allowed
    total = weights.sum(axis=-1, keepdims=True)
    return np.divide(weights, total, out=weights, where=total > 0)


def _largest(values: np.ndarray, n: int) -> np.ndarray:
    """Return the indices of the `n` largest values, largest first and ties in order."""
    candidates = np.flatnonzero(values >= np.partition(values, -n)[-n])
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]
