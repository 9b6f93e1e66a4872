"""One chain's position and counts, with no PyMC in sight."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import log_expit, logit

from custom_steps import joint, layout
from custom_steps.fast import lanes
from custom_steps.state import Array, Counts, Priors, Term, label_dtype


class Chain:
    """The labels z and the selector s, their counts, and the hyperparameters.

    Parameters
    ----------
    words, lengths
        Each token's word in corpus order, and each document's number of tokens.
    forced
        For each word: -1 if free, 0 if always background, 1 if always informative.
    n_topics
        K.

    Attributes
    ----------
    tokens, counts, priors
        What the kernels take: see `custom_steps.state`.
    parameters
        The hyperparameters by name, as last given to `set_parameters`.
    """

    counts: Counts
    priors: Priors

    def __init__(self, words: Array, lengths: Array, forced: Array, n_topics: int) -> None:
        self.words = np.ascontiguousarray(words, np.int32).view()
        self.words.flags.writeable = False  # one numba type, whoever owns the memory
        self.lengths, self.forced = np.array(lengths, np.int64), forced
        self.n_topics, self.n_words = n_topics, len(forced)
        self.free = forced < 0
        self.tokens = layout.sort_tokens(self.words, self.lengths, self.n_words)
        self.frequency = np.diff(self.tokens.start)
        self.parameters: dict[str, Any] = {}
        self._tables: dict[str, Any] = {"term": Term(0, np.empty(0))}

    @property
    def n_dk(self) -> Array:
        """Documents x topics: a view of the counts."""
        return self.counts.n_dk[:, : self.n_topics]

    @property
    def n_kj(self) -> Array:
        """Topics x words: a view of the counts."""
        return self.counts.n_kj[:, : self.n_topics].T

    def set_parameters(self, **values: ArrayLike) -> None:
        """Set alpha, beta, gamma, tau, lam and logit_offset: all at first, then any of them."""
        self.parameters |= values
        tables = self._tables
        if "alpha" in values:
            tables["alpha"], tables["alpha32"], self._alpha_clipped = self._by_topic(
                "alpha", values["alpha"], len(self.lengths)
            )
            tables["alpha_sum"] = tables["alpha"].sum(axis=1)
        if "beta" in values:
            beta = np.array(values["beta"], ndmin=2).T
            tables["beta"], tables["beta32"], self._beta_clipped = self._by_topic(
                "beta", beta, self.n_words
            )
        if "gamma" in values:
            tables["gamma"] = np.array(values["gamma"], float).reshape(-1, 1)
        if "tau" in values:
            tables["tau"] = np.array(values["tau"], float, ndmin=1)
        if values.keys() & {"lam", "logit_offset"}:
            logit_p = logit(self.parameters["lam"]) + self.parameters["logit_offset"]
            tables["logit_p"] = np.array(logit_p, float, ndmin=1)
        self.priors = Priors(**tables, clipped=self._alpha_clipped or self._beta_clipped)

    def set_term(self, term: Term) -> None:
        """Give the joint a term that depends on z, or give its parameters new values."""
        self._tables["term"] = term
        self.set_parameters()

    def _by_topic(self, name: str, prior: ArrayLike, rows: int) -> tuple[Array, Array, bool]:
        table = np.array(prior, float, order="C", ndmin=2)
        if table.shape[0] not in (1, rows) or table.shape[1:] not in ((1,), (self.n_topics,)):
            raise ValueError(f"{name} has the wrong shape for this corpus and number of topics.")
        return layout.by_topic(table, self.n_topics)

    def check_position(self, s: Array, labels: Array) -> None:
        """Refuse a selector and labels that the model gives no probability."""
        informative = s.astype(bool)
        if labels.max(initial=0) > self.n_topics or (informative[self.words] != (labels > 0)).any():
            raise ValueError("z must be 0 on background words, and from 1 to K on the others.")
        if (self.allowed(informative) != informative).any():
            raise ValueError("s contradicts the forced words, or a tau of 0 or 1.")

    def set_position(self, s: ArrayLike, labels: Array) -> None:
        """Move to a selector and labels (corpus order; 0 for background, 1..K), and recount."""
        n_documents = len(self.lengths)
        self.counts = Counts(
            s=np.array(s, bool),
            z=np.empty(len(self.words), np.uint16),
            n_dk=lanes.table(n_documents, self.n_topics, np.int32),
            n_kj=lanes.table(self.n_words, self.n_topics, np.int32),
            n_d=np.zeros(n_documents, np.int32),
            n_k=np.zeros(self.n_topics, np.int64),
        )
        labels = np.require(labels, np.uint8 if labels.dtype == np.uint8 else np.uint16, ("C", "W"))
        layout.read_labels(self.words, self.tokens, self.counts, labels, self.tokens.start.copy())

    def labels(self, dtype: DTypeLike = np.uint16, out: Array | None = None) -> Array:
        """The labels in corpus order: 0 for background and 1..K for topics."""
        labels = np.empty(len(self.words), dtype) if out is None else out
        counts, cursor = self.counts, self.tokens.start.copy()
        layout.write_labels(self.words, counts.s, counts.z, labels, cursor)
        return labels

    def allowed(self, s: ArrayLike) -> Array:
        """The selector nearest to ``s`` that forced words and a tau of 0 or 1 allow."""
        allowed = np.where(self.free, s, self.forced > 0).astype(bool)
        for certain in (0, 1):
            documents = np.broadcast_to(self.priors.tau == certain, self.lengths.shape)
            if documents.any():
                allowed[self.words[np.repeat(documents, self.lengths)]] = certain
        return allowed

    def scatter(self, s: ArrayLike, rng: np.random.Generator) -> None:
        """Start afresh from the nearest allowed selector, with uniformly random labels."""
        labels = rng.integers(1, self.n_topics + 1, len(self.words), label_dtype(self.n_topics))
        self.set_position(self.allowed(s), labels)

    def reselect(self, s: ArrayLike, rng: np.random.Generator) -> None:
        """Jump to the nearest allowed selector. Words that come in get random labels."""
        labels = self.labels()
        new = labels == 0
        labels[new] = rng.integers(1, self.n_topics + 1, np.count_nonzero(new), np.uint16)
        self.set_position(self.allowed(s), labels)

    def log_joint(self) -> float:
        """The collapsed joint of w, z and s given the hyperparameters: equation 4, and any term."""
        signs = np.where(self.counts.s, 1.0, -1.0)
        selector = log_expit((signs * self.priors.logit_p)[self.free]).sum()
        return selector + joint.log_joint(self.tokens, self.counts, self.priors, self.lengths)
