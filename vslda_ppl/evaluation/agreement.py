"""How far two runs agree: the paper's measures of consistency."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from vslda_ppl.evaluation.quality import topics_of
from vslda_ppl.results import Tables


def jaccard(a: Tables | Iterable[str], b: Tables | Iterable[str]) -> float:
    """The overlap of two background sets: their intersection over their union; 1 if both are empty.

    Parameters
    ----------
    a, b : Fit, or a collection of words such as a stop list
    """
    first, second = _background(a), _background(b)
    return len(first & second) / len(first | second) if first or second else 1.0


def _background(source: Tables | Iterable[str]) -> set[str]:
    if not isinstance(source, Iterable):
        return set(source.informative.index[~source.informative])
    words = set(source)
    if isinstance(source, str) or not all(isinstance(word, str) for word in words):
        raise ValueError("Give a fit, or a collection of words such as a list of strings.")
    return words


def matched_kl(
    a: Tables | pd.DataFrame, b: Tables | pd.DataFrame, smoothing: float = 0.01
) -> float:
    """The mean symmetric KL divergence, in nats, between the best-matching topics of two runs.

    A pair's divergence is ``(KL(p, q) + KL(q, p)) / 2``, and the Hungarian algorithm finds the
    pairs of least total. If one run has more topics, those left over do not count.

    Parameters
    ----------
    a, b : Fit or DataFrame of topics x words
        Words are matched by name.
    smoothing : float
        The share of every topic that is spread evenly over both vocabularies. Without it, one word
        that is background in only one run would make the divergence infinite.
    """
    if not 0 < smoothing < 1:
        raise ValueError(f"smoothing must lie between 0 and 1, not {smoothing}.")
    runs = topics_of(a), topics_of(b)
    words = runs[0].columns.union(runs[1].columns, sort=False)
    p, q = (_smooth(run.reindex(columns=words, fill_value=0.0), smoothing) for run in runs)
    log_p, log_q = np.log(p), np.log(q)
    own = np.add.outer(np.vecdot(p, log_p), np.vecdot(q, log_q))
    divergence = (own - p @ log_q.T - log_p @ q.T) / 2
    return float(divergence[linear_sum_assignment(divergence)].clip(0).mean())


def _smooth(topics: pd.DataFrame, share: float) -> np.ndarray:
    smoothed = (1 - share) * topics.to_numpy(np.float64) + share / topics.shape[1]
    return smoothed / smoothed.sum(axis=1, keepdims=True)
