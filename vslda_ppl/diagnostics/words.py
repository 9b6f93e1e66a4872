"""How each word's selector behaved. R-hat says nothing of an indicator that never moves."""

import numpy as np
import pandas as pd

from vslda_ppl.results import Tables

STATUSES = ("constant", "mixing", "stuck apart", "never tried", "forced")
STUCK_GAP = 0.9
"""Chains are stuck apart on a word if its inclusion in two of them differs by more than this."""


def word_table(fit: Tables) -> pd.DataFrame:
    """Tabulate each word's ``status``, ``attempts``, ``flips`` and whether the chains ``agreed``.

    The chains agree on a word if all put it on the same side of an inclusion of 0.5, and it is
    neither stuck apart nor never tried.
    """
    estimates = fit.idata["estimates"].dataset
    attempts, flips = estimates["attempts"].values, estimates["flips"].values
    inclusion = fit.idata["posterior"].dataset["s"].values.mean(axis=1)
    low, high = inclusion.min(axis=0), inclusion.max(axis=0)
    by_precedence = {
        "forced": estimates["forced"].values >= 0,
        "stuck apart": high - low > STUCK_GAP,
        "mixing": ((low < 1) & (high > 0)) | flips.any(axis=0),
        "never tried": (attempts == 0).any(axis=0),
    }
    first = np.select(list(by_precedence.values()), list(by_precedence), "constant")
    status = pd.Categorical(first, STATUSES)
    columns = {
        "status": status,
        "agreed": ((low >= 0.5) | (high < 0.5)) & (status != "never tried"),
        "attempts": attempts.sum(axis=0),
        "flips": flips.sum(axis=0),
        "count": fit.corpus.word_counts,
    }
    return pd.DataFrame(columns, fit.inclusion.index)
