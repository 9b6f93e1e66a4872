"""Held-out likelihood, of a fit or of any package's topics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vslda_ppl.corpus import Corpus
from vslda_ppl.evaluation.documents import on_vocabulary
from vslda_ppl.evaluation.inference import Method, Seed, log_likelihoods
from vslda_ppl.results import Tables


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    """The log-likelihood of new documents, in nats. Higher is better.

    Attributes
    ----------
    documents : pandas.DataFrame
        One row a document: its ``log_likelihood`` (the chains' mean), the ``n_scored`` tokens that
        it covers, and the ``n_unknown`` tokens outside the vocabulary, which it does not.
    chains : pandas.Series
        Each chain's own score a token.
    """

    documents: pd.DataFrame
    chains: pd.Series

    @property
    def total(self) -> float:
        """The sum over documents."""
        return float(self.documents["log_likelihood"].sum())

    @property
    def n_scored(self) -> int:
        """The number of tokens scored."""
        return int(self.documents["n_scored"].sum())

    @property
    def n_unknown(self) -> int:
        """The number of tokens left out, because the vocabulary lacks their word."""
        return int(self.documents["n_unknown"].sum())

    @property
    def per_token(self) -> float:
        """The log-likelihood a scored token."""
        return self.total / self.n_scored

    @property
    def se(self) -> float:
        """The standard error of `per_token` over documents; NaN with only one document."""
        return self._standard_error(self.documents["log_likelihood"].to_numpy())

    @property
    def perplexity(self) -> float:
        """``exp(-per_token)``."""
        return float(np.exp(-self.per_token))

    def difference(self, other: "HeldOut") -> tuple[float, float]:
        """Return this score a token less another's of the same tokens, and its standard error.

        Documents that are hard for one model are hard for the other, so this error is usually far
        below either `se`. It includes the spread between each model's chains.
        """
        if not np.array_equal(self.documents["n_scored"], other.documents["n_scored"]):
            raise ValueError(
                "The two scores cover different tokens. Score the same documents, "
                "under models with the same vocabulary."
            )
        ours, theirs = (score.documents["log_likelihood"].to_numpy() for score in (self, other))
        if np.array_equal(ours, theirs):
            return 0.0, 0.0
        spread = sum(s.chains.sem() ** 2 for s in (self, other) if len(s.chains) > 1)
        se = np.sqrt(self._standard_error(ours - theirs) ** 2 + spread)
        return self.per_token - other.per_token, float(se)

    def _standard_error(self, totals: np.ndarray) -> float:
        """The standard error of a ratio of sums, with the documents as independent units."""
        lengths = self.documents["n_scored"].to_numpy()
        n = np.count_nonzero(lengths)
        if n < 2:
            return np.nan
        residuals = totals - lengths * totals.sum() / lengths.sum()
        return float(np.sqrt(n / (n - 1) * np.sum(residuals**2)) / lengths.sum())

    def __repr__(self) -> str:
        return (
            f"Held-out log-likelihood: {self.per_token:.4f} nats a token (standard error "
            f"{self.se:.4f}), over {self.n_scored:,} tokens of {len(self.documents):,} documents; "
            f"{self.n_unknown:,} unknown tokens left out"
        )


def heldout(
    fit: Tables,
    corpus: Any,
    *,
    method: Method = "weighted",
    particles: int = 64,
    resample: bool = False,
    random_seed: Seed = 0,
) -> HeldOut:
    """Score new documents under each chain's posterior means, and average the chains' scores.

    Every token of the fit's vocabulary is scored, background words and words never seen in
    training included, so that vsLDA and LDA compare on the same tokens. A document's score does
    not depend on the documents given with it.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus, texts, token lists or DataFrame
        Words are matched by name. A data frame of numbers is read as counts, a column a word.
    method : {"weighted", "left-to-right"}
        A particle filter that is unbiased for the likelihood, or the paper's estimator, which
        is biased however many particles it has.
    particles : int
        Rounded up to a multiple of 8.
    resample : bool
        For "left-to-right": redraw all earlier labels before each token, which takes time
        quadratic in a document's length. False is MALLET's default.
    random_seed : int, Generator or None
    """
    known, unknown = on_vocabulary(corpus, fit.corpus.vocabulary)
    estimates, rng = fit.idata["estimates"], np.random.default_rng(random_seed)
    means = (estimates[name].to_numpy() for name in ("phi", "alpha", "psi", "tau"))
    scores = [
        log_likelihoods(
            known.words,
            known.offsets,
            phi,
            alpha,
            background=psi,
            tau=float(tau),
            method=method,
            particles=particles,
            resample=resample,
            random_seed=rng,
        )
        for phi, alpha, psi, tau in zip(*means, strict=True)
    ]
    return _summarise(np.array(scores), known, unknown)


def score_topics(
    topics: pd.DataFrame | ArrayLike,
    alpha: ArrayLike,
    corpus: Any,
    *,
    vocabulary: Iterable[str] | None = None,
    background: pd.Series | ArrayLike | None = None,
    tau: float = 1.0,
    **options: Any,
) -> HeldOut:
    """Score new documents under any package's topics, just as `heldout` scores a chain.

    Parameters
    ----------
    topics : DataFrame or array, topics x words
        Rows sum to 1.
    alpha : float or array
        The Dirichlet prior of each topic. MALLET's ``--alpha`` is their sum.
    corpus : Corpus, texts, token lists or DataFrame
    vocabulary : iterable of str
        The words of an array's columns. A data frame names its own.
    background : Series or array, optional
        The distribution of the tokens that come from no topic.
    tau : float
        The probability that a token comes from a topic.
    **options
        ``method``, ``particles``, ``resample`` and ``random_seed``, as for `heldout`.
    """
    if vocabulary is None:
        if not isinstance(topics, pd.DataFrame):
            raise ValueError("Name the topics' columns: pass vocabulary=, or a data frame.")
        vocabulary = topics.columns
    known, unknown = on_vocabulary(corpus, vocabulary)
    phi = _distributions(topics, "topics", known.vocabulary, 2)
    if not 0 <= tau <= 1 or (background is None) != (tau == 1):
        raise ValueError(
            f"Give a background together with a tau from 0 to under 1, or neither; tau is {tau}."
        )
    psi = None if tau == 1 else _distributions(background, "background", known.vocabulary, 1)
    scores = log_likelihoods(
        known.words, known.offsets, phi, alpha, background=psi, tau=tau, **options
    )
    return _summarise(scores[None], known, unknown)


def _distributions(given: Any, name: str, vocabulary: pd.Index, ndim: int) -> np.ndarray:
    if isinstance(given, pd.DataFrame | pd.Series) and vocabulary.isin(given.axes[-1]).all():
        given = given[vocabulary]
    values = np.asarray(given, np.float64)
    if values.ndim != ndim or values.shape[-1] != len(vocabulary) or not values.size:
        raise ValueError(
            f"{name} must have {ndim} dimension(s), the last for the {len(vocabulary):,} words "
            f"of the vocabulary; its shape is {values.shape}."
        )
    sums = values.sum(axis=-1, keepdims=True)
    if not (values.min() >= 0 and np.allclose(sums, 1, atol=1e-3)):
        raise ValueError(
            f"{name} must hold probabilities that sum to 1 over the words, but the sums run from "
            f"{sums.min():.4g} to {sums.max():.4g} and the least entry is {values.min():.4g}. "
            "Divide counts or weights by their sum."
        )
    return values / sums


def _summarise(scores: np.ndarray, known: Corpus, unknown: np.ndarray) -> HeldOut:
    """Collect the (chain, document) scores."""
    if known.n_tokens == 0:
        raise ValueError(
            f"There is nothing to score: the documents have {unknown.sum():,} tokens, and none is "
            "in the model's vocabulary. Tokenise them as the training documents were."
        )
    impossible = np.isneginf(scores).any(axis=0)
    if impossible.any():
        raise ValueError(
            f"{impossible.sum():,} documents, such as {known.ids[impossible.argmax()]!r}, have a "
            "word of probability 0 in every topic and in the background. Smooth the topics, or "
            "pass the background and tau with them."
        )
    columns = {
        "log_likelihood": scores.mean(axis=0),
        "n_scored": known.lengths,
        "n_unknown": unknown,
    }
    chains = pd.Series(scores.sum(axis=1) / known.n_tokens, name="per_token").rename_axis("chain")
    return HeldOut(pd.DataFrame(columns, known.ids.rename("id")), chains)
