"""A fitted model, as labelled tables."""

import json
import pickle
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from vslda_ppl.corpus import Corpus
from vslda_ppl.results import intervals
from vslda_ppl.results.matching import pool
from vslda_ppl.results.names import largest, topic_names
from vslda_ppl.results.reliability import SHORT_RUN, distinct_topics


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
        return pickle.loads(self._settings)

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
    def informative_tokens(self) -> np.ndarray:
        """Each document's number of tokens of `informative` words."""
        return self._tokens(self.informative.to_numpy()).astype(np.int64)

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
        theta, ids = _normalise(theta)[self.corpus.originals], self.corpus.ids.rename("id")
        return pd.DataFrame(theta, ids, self._topic_index, copy=False)

    @cached_property
    def texts(self) -> pd.DataFrame:
        """Whole texts x topics: the mean of their passages, weighted by informative tokens."""
        weight = self.informative_tokens + 1e-9
        sums = (
            self.documents.mul(weight, axis=0).groupby(self.corpus.rows).sum().to_numpy(copy=True)
        )
        ids = self.corpus.whole_texts().ids.rename("id")
        return pd.DataFrame(_normalise(sums), ids, self._topic_index, copy=False)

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

    @cached_property
    def reliable(self) -> pd.Series:
        """Whether each topic is `distinct`, and was found by every chain of a long enough run.

        The log joint may still be rising. On real text it can creep up long after most topics have
        formed, and independent chains seldom agree on a topic that has not.
        """
        enough = self.n_chains > 1 and self.n_draws >= SHORT_RUN
        return (self.found.all() & self.distinct & enough).rename("reliable")

    @cached_property
    def empty(self) -> pd.Series:
        """Whether each topic holds no token. All are empty if no word is informative."""
        return ((self.shares == 0) | (not self.informative.any())).rename("empty")

    @cached_property
    def distinct(self) -> pd.Series:
        """Whether each topic can be told from the others, as topics fitted to noise cannot."""
        distinct = distinct_topics(self.topics.to_numpy(), self.empty.to_numpy())
        return pd.Series(distinct, self._topic_index, name="distinct")

    @cached_property
    def names(self) -> pd.Series:
        """Each topic's name: the one that it was given, or else its most distinctive words."""
        return topic_names(self.topics, self.empty, self.given_names)

    @property
    def given_names(self) -> dict[int, str]:
        """The names that came from ``keywords=`` or from `Fit.rename`, by topic."""
        seeded = (self.settings.get("model") or {}).get("keywords") or ()
        renamed = json.loads(self.idata.attrs.get("names", "{}"))
        return dict(enumerate(seeded, 1)) | {int(topic): name for topic, name in renamed.items()}

    def top_words(self, n: int = 10) -> pd.DataFrame:
        """List each topic's `n` most probable words, or all that it has if they are fewer.

        Returns
        -------
        pandas.DataFrame
            Columns ``topic``, ``rank`` (from 1), ``word``, ``probability``, and ``lower`` and
            ``upper``: a 90% interval that includes the spread between chains.
        """
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        topics = self.topics.to_numpy()
        best = np.array([largest(row, n) for row in topics])
        probability = np.take_along_axis(topics, best, axis=1)
        mean, square = (
            np.take_along_axis(self._array("estimates", name), best[None], axis=2).astype(float)
            for name in ("phi", "phi_square")
        )
        lower, upper = self._bounds(probability, mean, (square - mean**2).clip(0))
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
        """Describe each topic in one row.

        Returns
        -------
        pandas.DataFrame
            Columns ``name``; ``share``, with ``lower`` and ``upper``, a 90% interval that includes
            the spread between chains; ``reliable``; ``stability``; the number of ``chains`` that
            found it; and its top ``words``.
        """
        draws = self._array("posterior", "topic_share")
        lower, upper = self._bounds(self.shares.to_numpy(), draws.mean(axis=1), draws.var(axis=1))
        words = self.top_words(n_words).groupby("topic")["word"].agg(" ".join)
        columns = {
            "name": self.names,
            "share": self.shares,
            "lower": lower,
            "upper": upper,
            "reliable": self.reliable,
            "stability": self.stability,
            "chains": self.found.sum(),
            "words": words.reindex(self._topic_index, fill_value=""),
        }
        return pd.DataFrame(columns)

    def expected_counts(self) -> np.ndarray:
        """Each chain's mean (chain, document, topic) counts of tokens: theta without its prior."""
        estimates, originals = self.idata["estimates"], self.corpus.originals
        if "document_alpha" in estimates:
            alpha = self._array("estimates", "document_alpha")[:, originals]
        else:
            alpha = self._array("estimates", "alpha")[:, None].astype(np.float32)
        tokens = self._tokens(self._array("posterior", "s").mean(axis=1).T).T[:, :, None]
        theta = self._array("estimates", "theta")[:, originals]
        return (theta * (tokens + alpha.sum(axis=2, keepdims=True)) - alpha).clip(0) * (tokens > 0)

    @cached_property
    def _settings(self) -> bytes:
        """Each caller gets a copy of its own, and JSON is slow to parse a cost for every word."""
        return pickle.dumps(json.loads(self.idata.attrs["settings"]))

    @cached_property
    def _topic_index(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_topics + 1, name="topic")

    @cached_property
    def _word_index(self) -> pd.Index:
        return self.corpus.vocabulary.rename("word")

    def _array(self, group: str, name: str) -> np.ndarray:
        return self.idata[group].variables[name].values

    def _tokens(self, weights: np.ndarray) -> np.ndarray:
        """Sum (word, ...) `weights` over each document's tokens."""
        corpus = self.corpus
        tokens = np.ones(corpus.n_tokens, np.float32), corpus.words, corpus.offsets
        counts = sparse.csr_array(tokens, (len(corpus), corpus.n_words))
        return (counts @ weights.astype(np.float32))[corpus.originals]

    def _by_word(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values, self._word_index, name=name)

    def _by_chain(self, name: str) -> pd.DataFrame:
        chains = pd.Index(self._array("posterior", "chain"), name="chain")
        return pd.DataFrame(self._array("estimates", name), chains, self._topic_index)

    def _pool(self, name: str) -> np.ndarray:
        return pool(self._array("estimates", name), self.found.to_numpy())

    def _bounds(
        self, estimate: np.ndarray, means: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the interval of an `estimate` that was pooled from the chains, and normalised."""
        mean, variance = intervals.spread(means, variances, self.found.to_numpy())
        return intervals.bounds(estimate, variance * (estimate / mean.clip(1e-30)) ** 2)


def _normalise(weights: np.ndarray, allowed: np.ndarray | bool = True) -> np.ndarray:
    """Scale each row, in place, to sum to 1 over `allowed`; a row with no weight becomes even."""
    weights *= allowed
    weights[weights.sum(axis=-1) == 0] = allowed
    total = weights.sum(axis=-1, keepdims=True)
    return np.divide(weights, total, out=weights, where=total > 0)
