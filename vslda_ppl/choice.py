"""Choosing the number of topics by held-out likelihood."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vslda_ppl import workers
from vslda_ppl.cluster import Cluster
from vslda_ppl.corpus import Corpus, as_corpus
from vslda_ppl.evaluation import HeldOut, coherence, exclusivity, heldout
from vslda_ppl.sampling import fit

TOLERANCE = 0.01
"""Nats a token, or 1% of perplexity: a gain that is not worth more topics."""


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """Fits with several numbers of topics, compared on the same held-out documents.

    Attributes
    ----------
    table : pandas.DataFrame
        One row a K, rising: the held-out ``per_token`` and its ``se``; the ``shortfall`` from the
        highest score and its paired ``shortfall_se``; the topics' mean ``coherence`` and
        ``exclusivity``; the number of ``informative_words``; and whether the fit ``converged``.
    """

    table: pd.DataFrame

    @classmethod
    def from_scores(cls, scores: Mapping[int, HeldOut], **columns: Mapping[int, Any]) -> Self:
        """Compare scores of the same documents, by K. Other `columns`, by K, join the table."""
        top = max(scores.values(), key=lambda score: score.per_token)
        table = pd.DataFrame(
            [(s.per_token, s.se, *top.difference(s)) for s in scores.values()],
            pd.Index(list(scores), name="n_topics"),
            ["per_token", "se", "shortfall", "shortfall_se"],
        )
        return cls(table.assign(**columns).sort_index())

    @property
    def best(self) -> int:
        """The smallest K within two standard errors, or 0.01 nats a token, of the highest score.

        Spare topics empty themselves and cost almost nothing, so the highest score alone would
        pick among all large enough K at random.
        """
        margin = np.fmax(2 * self.table["shortfall_se"], TOLERANCE)
        return int(self.table.index[self.table["shortfall"] <= margin][0])

    def plot(self) -> Figure:
        """Plot the held-out score against K, with two paired standard errors, and mark `best`."""
        table, figure = self.table, Figure(figsize=(6.4, 4), layout="constrained")
        axes, errors = figure.subplots(), 2 * self.table["shortfall_se"].fillna(0)
        label = "Bars: 2 standard errors of the gap to the highest"
        axes.errorbar(table.index, table["per_token"], errors, marker="o", capsize=3, label=label)
        axes.axvline(self.best, color="C1", linestyle="--", label=f"Chosen: K = {self.best}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Number of topics, K", ylabel="Held-out log-likelihood (nats a token)")
        axes.legend()
        return figure

    def __repr__(self) -> str:
        lines = [
            self.table.reset_index().to_string(index=False, float_format="{:.4f}".format),
            f"Chosen: K = {self.best}, the smallest that predicts about as well as any.",
        ]
        if self.best == self.table.index[-1]:
            lines.append("It is the largest K tried, so a larger one may be better still.")
        elif self.best == self.table.index[0] > 1:
            lines.append("It is the smallest K tried, so a smaller one may do as well.")
        return "\n".join(lines)


def choose_k(
    corpus: Any,
    n_topics: Iterable[int],
    *,
    test_fraction: float = 0.2,
    random_seed: int | None = 0,
    cluster: Cluster | None = None,
    **options: Any,
) -> KChoice:
    """Fit each number of topics to one random part of a corpus, and score it on the rest.

    Parameters
    ----------
    corpus : Corpus, texts, token lists or DataFrame
    n_topics : iterable of int
        The values of K to compare.
    test_fraction : float
        The share of documents held out.
    random_seed : int or None
        Seeds the split, the fits and the scores.
    cluster : distributed.Client or str
        A Dask client or a scheduler's address. Each K is then fitted and scored on one worker.
    **options
        Keywords of `vslda_ppl.fit`, the same for every K, except `checkpoint`.
    """
    if options.get("checkpoint") is not None:
        raise ValueError("choose_k keeps no checkpoints: leave out checkpoint.")
    grid = list(n_topics) if isinstance(n_topics, Iterable) else [n_topics]
    if not all(isinstance(k, int | np.integer) and k >= 1 for k in grid) or len(set(grid)) < 2:
        raise ValueError(
            f"Give at least two different whole numbers of topics, each 1 or more, not {grid}."
        )
    train, test = as_corpus(corpus).split(test_fraction, random_seed)
    if np.count_nonzero(test.lengths) < 2:
        raise ValueError(
            "Fewer than two documents with words would be held out, too few to compare fits. "
            "Raise the test fraction, or cut long documents into passages."
        )
    grid = sorted(set(map(int, grid)))
    if cluster is not None:
        options |= {"cores": 1, "progressbar": False}
    assess = partial(_assess, train, test, random_seed, {"verbose": False, **options})
    # The largest take longest, so a cluster begins with them.
    scores, rows = {}, {}
    with workers.running(lambda: assess, grid[::-1], cluster=cluster) as results:
        for k, score, row in sorted(results):
            scores[k], rows[k] = score, row
    return KChoice.from_scores(scores, **pd.DataFrame.from_dict(rows, orient="index"))


def _assess(
    train: Corpus, test: Corpus, random_seed: int | None, options: dict[str, Any], k: int
) -> tuple[int, HeldOut, dict[str, Any]]:
    """One K, its fit's held-out score, and the rest of its row in the table."""
    result = fit(train, k, random_seed=random_seed, **options)
    row = {
        "coherence": coherence(result).mean(),
        "exclusivity": exclusivity(result).mean(),
        "informative_words": result.informative.sum(),
        "converged": result.diagnose().converged,
    }
    return k, heldout(result, test, random_seed=random_seed), row
