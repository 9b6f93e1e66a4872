"""How much of each topic the documents of each group, or of each period, hold."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from vslda_ppl.corpus import Corpus
from vslda_ppl.corpus.columns import listing
from vslda_ppl.results.intervals import INTERVAL, spread
from vslda_ppl.results.levels import Levels, divide
from vslda_ppl.results.tables import Tables

_TINY = 1e-12


@dataclass(frozen=True)
class Prevalence:
    """The topics' shares in the levels of one column.

    Attributes
    ----------
    column, kind
        The column's name, and whether its levels are groups, numbers or dates.
    levels : DataFrame
        By each level's value: its ``label``, and how many ``documents`` with an informative word
        it has.
    share, lower, upper : ndarray of shape (level, topic)
    """

    column: Hashable
    kind: str
    levels: pd.DataFrame
    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def of(self, topic: int) -> tuple[np.ndarray, ...]:
        """Return one topic's share, lower bound and upper bound in each level."""
        return tuple(table[:, topic - 1] for table in (self.share, self.lower, self.upper))

    def table(self) -> pd.DataFrame:
        """Return ``share``, ``lower`` and ``upper``, indexed by topic and level."""
        taken = self.column in ("topic", "share", "lower", "upper")
        index = pd.MultiIndex.from_product(
            [range(1, self.share.shape[1] + 1), self.levels.index],
            names=["topic", f"input_{self.column}" if taken else self.column],
        )
        columns = {name: getattr(self, name).T.ravel() for name in ("share", "lower", "upper")}
        return pd.DataFrame(columns, index)


def prevalence(fit: Tables, column: Hashable, bins: int | None = None) -> Prevalence:
    """Estimate the topics' shares by a metadata column; see `Fit.prevalence`."""
    if bins is not None and (not isinstance(bins, Integral) or bins < 2):
        raise ValueError(f"bins must be a whole number, 2 or more, not {bins!r}.")
    cells = find_column(fit.corpus, column)
    return estimate(fit, divide(cells, fit.corpus.clusters, bins))


def find_column(corpus: Corpus, name: Hashable) -> pd.Series:
    """Return the metadata column of this name or, failing that, of this name in another case."""
    columns = [cells for _, cells in corpus.metadata.items()]
    for form in str, lambda x: str(x).strip().casefold():
        for cells in columns:
            if form(cells.name) == form(name):
                return cells
    known = f"It has {listing(list(corpus.metadata))}." if columns else "It has no other columns."
    raise ValueError(f"The corpus has no metadata column {name!r}. {known}")


def estimate(fit: Tables, levels: Levels) -> Prevalence:
    """Average, over each level, the share of each document's tokens that each topic holds.

    The posterior mean of theta, (n_dk + alpha_k) / (n_d + sum(alpha)), is pulled toward the prior,
    and would make the groups look too much alike. So the share is n_dk / n_d, and a document has
    the weight n_d / (n_d + sum(alpha)), which is in proportion to that share's precision.
    """
    corpus, found = fit.corpus, fit.found.to_numpy()
    counts = fit.expected_counts()
    counts = counts / (counts.sum(axis=2, keepdims=True) + np.float32(fit.alpha.sum()))
    rows = np.flatnonzero((levels.codes >= 0) & (fit.informative_tokens > 0))
    used, code = np.unique(levels.codes[rows], return_inverse=True)
    n = corpus.n_documents
    texts, text = np.unique(code * n + corpus.clusters[rows], return_inverse=True)
    by_text = _adder(text, rows, (len(texts), n))
    by_level = _adder(texts // n, np.arange(len(texts)), (len(used), len(texts)))

    chains = np.stack([_shares(by_level @ (by_text @ chain)).T for chain in counts])
    mean, posterior = spread(chains, _within_chains(fit, chains), found)
    share = _shares(mean.T)
    weights = (found / found.sum(axis=0)).astype(np.float32)
    sampling, freedom = _sampling(by_text @ np.einsum("ck,cdk->dk", weights, counts), by_level)
    lower, upper = _wilson(share, sampling, posterior.T, freedom)
    about = {"label": [levels.labels[i] for i in used], "documents": np.bincount(code)}
    table = pd.DataFrame(about, levels.values[used])
    return Prevalence(levels.column, levels.kind, table, share, lower, upper)


def _within_chains(fit: Tables, shares: np.ndarray) -> np.ndarray:
    """Return the variance of (chain, topic, level) shares as each topic grows and shrinks.

    Only the draws of the corpus's shares are kept. All levels move as much on the logit scale.
    """
    draws = fit.idata["posterior"]["topic_share"].to_numpy()
    on_logits = draws.var(axis=1) / _bernoulli(draws.mean(axis=1)) ** 2
    return on_logits[:, :, None] * _bernoulli(shares) ** 2


def _sampling(texts: np.ndarray, by_level: sparse.csr_array) -> tuple[np.ndarray, float]:
    """Return the sampling variance of each share p, over p (1 - p), and its degrees of freedom.

    A level with few texts, or with little of a topic, cannot show how much its texts vary. So each
    level's own dispersion is joined with one text's worth of the topic's dispersion in all levels.
    """
    weight = texts.sum(axis=1, keepdims=True)
    share = _shares(by_level @ texts)
    squared_weights = (by_level @ weight**2).clip(_TINY)
    size = ((by_level @ weight) ** 2 / squared_weights).clip(1)  # Kish's effective size
    squares = size * (by_level @ (texts - weight * (by_level.T @ share)) ** 2) / squared_weights
    evidence = (size - 1) * _bernoulli(share)
    freedom = float((size - 1).sum())
    if freedom < 1:  # Nothing shows the dispersion, so take the most that it can be.
        return np.ones_like(share) / size, np.inf
    overall = squares.sum(axis=0) / evidence.sum(axis=0)
    return (squares + overall) / (evidence + 1) / size, freedom


def _wilson(share: np.ndarray, relative: np.ndarray, fixed: np.ndarray, df: float) -> np.ndarray:
    """Return the score interval: the p with (share - p)^2 < t^2 (relative p (1 - p) + fixed)."""
    t_squared = stdtrit(df, (1 + INTERVAL) / 2) ** 2
    r = t_squared * relative
    half = np.sqrt(r * _bernoulli(share) + r**2 / 4 + (1 + r) * t_squared * fixed)
    return ((share + r / 2 + np.stack([-half, half])) / (1 + r)).clip(0, 1)


def _adder(to: np.ndarray, source: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(to)), (to, source)), shape)


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / amounts.sum(axis=1, keepdims=True).clip(_TINY)


def _bernoulli(p: np.ndarray) -> np.ndarray:
    return (p * (1 - p)).clip(_TINY)
