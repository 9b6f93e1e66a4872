"""Held-out likelihood, of a fit or of any package's topics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vslda_ppl.corpus import Corpus
from vslda_ppl.evaluation.documents import new_documents
from vslda_ppl.evaluation.inference import Method, Seed, log_likelihoods
from vslda_ppl.evaluation.priors import document_prior
from vslda_ppl.results import Tables


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    """The log-likelihood of new documents, in nats. Higher is better.

    Attributes
    ----------
    documents : pandas.DataFrame
        One row a document: its ``log_likelihood`` (the chains' mean), the ``n_scored`` tokens that
        it covers, and the ``n_unknown`` tokens outside the vocabulary, which it does not. Nor does
        it cover the ``n_unseen`` tokens of words that are in the vocabulary but never occurred in
        training. Those are scored by themselves, in ``log_likelihood_unseen``.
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
    def n_unseen(self) -> int:
        """The number of tokens set apart, because training never saw their word."""
        return int(self.documents["n_unseen"].sum())

    @property
    def unseen_per_token(self) -> float:
        """The log-likelihood of an unseen token, which only the priors decide; NaN with none."""
        return float(self.documents["log_likelihood_unseen"].sum()) / (self.n_unseen or np.nan)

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

    def difference(self, other: HeldOut) -> tuple[float, float]:
        """Return this score a token less another's of the same tokens, and its standard error.

        Documents that are hard for one model are hard for the other, so this error is usually far
        below either `se`. It includes the spread between each model's chains.
        """
        if not np.array_equal(self.documents["n_scored"], other.documents["n_scored"]):
            raise ValueError(
                "The two scores cover different tokens. Score the same documents under models "
                "trained on the same words, and give score_topics seen=, the training corpus."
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
        apart = f"; {self.n_unseen:,} unseen in training, at {self.unseen_per_token:.2f}, set apart"
        return (
            f"Held-out log-likelihood: {self.per_token:.4f} nats a token (standard error "
            f"{self.se:.4f}), over {self.n_scored:,} tokens of {len(self.documents):,} documents; "
            f"{self.n_unknown:,} unknown tokens left out{apart if self.n_unseen else ''}"
        )


def heldout(
    fit: Tables,
    corpus: Any,
    *,
    model: Any = None,
    unseen: bool = False,
    method: Method = "weighted",
    particles: int = 64,
    resample: bool = False,
    random_seed: Seed = 0,
) -> HeldOut:
    """Score new documents under each chain's posterior means, and average the chains' scores.

    Every word that training saw is scored, background words included, so that vsLDA and LDA
    compare on the same tokens. A document's score does not depend on the documents given with it.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus, texts, token lists or DataFrame
        Words are matched by name. A data frame of numbers is read as counts, a column a word.
        If the fit has `prevalence`, the metadata must hold the formula's columns.
    model : pymc.Model, optional
        For a model of your own in which alpha or tau differs by document: the same on the new
        documents.
    unseen : bool
        Also count the words of the vocabulary that training never saw, as the paper does. Only
        the priors decide their probability, so by default they are scored apart.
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
    documents, estimates = new_documents(corpus, fit.corpus), fit.idata["estimates"]
    alpha, tau = (document_prior(role, fit, documents, model) for role in ("alpha", "tau"))
    chains = zip(estimates["phi"].to_numpy(), alpha, estimates["psi"].to_numpy(), tau, strict=True)
    options: dict[str, Any] = {"method": method, "particles": particles, "resample": resample}
    known, unknown = documents.align(fit.corpus.vocabulary)
    seen = (fit.corpus.word_counts > 0) | unseen
    return _score(chains, known, unknown, seen, random_seed, **options)


def score_topics(
    topics: pd.DataFrame | ArrayLike,
    alpha: ArrayLike,
    corpus: Any,
    *,
    vocabulary: Iterable[str] | None = None,
    background: pd.Series | ArrayLike | None = None,
    tau: ArrayLike = 1.0,
    seen: Corpus | None = None,
    random_seed: Seed = 0,
    **options: Any,
) -> HeldOut:
    """Score new documents under any package's topics, just as `heldout` scores a chain.

    Parameters
    ----------
    topics : DataFrame or array, topics x words
        Rows sum to 1.
    alpha : float or array
        The Dirichlet prior of each topic, or documents x topics. MALLET's ``--alpha`` is the sum.
    corpus : Corpus, texts, token lists or DataFrame
    vocabulary : iterable of str
        The words of an array's columns. A data frame names its own.
    background : Series or array, optional
        The distribution of the tokens that come from no topic.
    tau : float or array
        The probability that a token comes from a topic, or one for each document.
    seen : Corpus, optional
        The training corpus. Words that it lacks are then scored apart, as `heldout` does, and
        texts are split as its own were.
    random_seed : int, Generator or None
    **options
        ``method``, ``particles`` and ``resample``, as for `heldout`.
    """
    if vocabulary is None:
        if not isinstance(topics, pd.DataFrame):
            raise ValueError("Name the topics' columns: pass vocabulary=, or a data frame.")
        vocabulary = topics.columns
    known, unknown = new_documents(corpus, seen).align(vocabulary)
    phi = _distributions(topics, "topics", known.vocabulary, 2)
    tau = np.asarray(tau, np.float64)
    if not np.all((tau >= 0) & (tau <= 1)) or (background is None) != np.all(tau == 1):
        raise ValueError(
            f"Give a background together with a tau from 0 to under 1, or neither; tau is {tau}."
        )
    words = known.vocabulary
    psi = (
        np.zeros(len(words))
        if background is None
        else _distributions(background, "background", words, 1)
    )
    trained = words if seen is None else seen.vocabulary[seen.word_counts > 0]
    chain = phi, alpha, psi, tau
    return _score([chain], known, unknown, words.isin(trained), random_seed, **options)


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


def _score(
    chains: Iterable[tuple[Any, Any, Any, Any]],
    documents: Corpus,
    unknown: np.ndarray,
    seen: np.ndarray,
    random_seed: Seed,
    **options: Any,
) -> HeldOut:
    """Score the seen words and the others apart, under each chain's phi, alpha, psi and tau.

    For the seen words, phi and psi are scaled to sum to 1 over them. Otherwise a model would pay,
    on every token, for the mass that its prior sets aside for the rest of the vocabulary.
    """
    known, rest = (documents.align(documents.vocabulary[mask])[0] for mask in (seen, ~seen))
    if known.n_tokens == 0:
        raise ValueError(
            f"There is nothing to score: the documents have {unknown.sum() + rest.n_tokens:,} "
            "tokens, and training saw none of them. Tokenise them as the training documents were."
        )
    options["random_seed"] = np.random.default_rng(random_seed)

    def estimate(part: Corpus, phi: np.ndarray, alpha: Any, psi: np.ndarray, tau: Any) -> Any:
        words, offsets = part.words, part.offsets
        return log_likelihoods(words, offsets, phi, alpha, background=psi, tau=tau, **options)

    scores, apart = [], []
    for phi, alpha, psi, tau in chains:
        scores.append(estimate(known, _restricted(phi, seen), alpha, _restricted(psi, seen), tau))
        apart.append(estimate(rest, phi[:, ~seen], alpha, psi[~seen], tau))
    impossible = np.isneginf(scores).any(axis=0)
    if impossible.any():
        raise ValueError(
            f"{impossible.sum():,} documents, such as {known.ids[impossible.argmax()]!r}, have a "
            "word of probability 0 in every topic and in the background. Smooth the topics, or "
            "pass the background and tau with them."
        )
    columns = {
        "log_likelihood": np.mean(scores, axis=0),
        "n_scored": known.lengths,
        "n_unknown": unknown,
        "n_unseen": rest.lengths,
        "log_likelihood_unseen": np.mean(apart, axis=0),
    }
    by_chain = pd.Series(np.sum(scores, axis=1) / known.n_tokens, name="per_token")
    return HeldOut(pd.DataFrame(columns, known.ids.rename("id")), by_chain.rename_axis("chain"))


def _restricted(distributions: np.ndarray, words: np.ndarray) -> np.ndarray:
    if words.all():
        return distributions
    kept = distributions.compress(words, axis=-1)
    kept /= kept.sum(axis=-1, keepdims=True).clip(1e-30)
    return kept
