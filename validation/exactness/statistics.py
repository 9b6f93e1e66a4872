"""What the checks measure of a state, and how they judge many measurements at once."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from custom_steps.state import Array
from validation.exactness import oracle
from validation.exactness.model import Model, States

FALSE_ALARM = 1e-4
"""The chance that one check fails on an exact sampler."""


class Verdict(NamedTuple):
    """A check's p-value, corrected for its number of statistics, and the worst of them."""

    p: float
    worst: str

    @property
    def passed(self) -> bool:
        """Whether the check found nothing."""
        return self.p > FALSE_ALARM


def judge(p_values: dict[str, float]) -> Verdict:
    """Bonferroni's correction. A p-value that is not a number fails."""
    cleaned = {name: float(np.nan_to_num(p)) for name, p in p_values.items()}
    worst = min(cleaned, key=cleaned.__getitem__)
    return Verdict(min(cleaned[worst] * len(cleaned), 1.0), worst)


def indicators(model: Model, states: States, tokens: int) -> dict[str, Array]:
    """The first few s_j, and for some tokens, their labels and whether two share a topic."""
    z, chosen = states.z, np.linspace(0, states.z.shape[1] - 1, tokens).astype(int)
    found = {f"s[{j}]": states.s[:, j] > 0 for j in range(min(model.n_words, 6))}
    found |= {f"z[{i}] = {k}": z[:, i] == k for i in chosen for k in (1, model.n_topics)}
    for i, other in combinations(chosen, 2):
        found[f"z[{i}] = z[{other}]"] = (z[:, i] == z[:, other]) & (z[:, i] > 0)
    return found


def summaries(counts: oracle.Recount) -> dict[str, Array]:
    """The sizes of the classes, and how concentrated the counts are."""
    n_dk, n_kj = counts.by_document[..., 1:], counts.by_word[:, 1:]
    n_k = n_kj.sum(2)
    return {
        "informative words": counts.s.sum(1),
        "informative tokens": n_k.sum(1),
        "size of the first topic": n_k[:, 0],
        "size of the last topic": n_k[:, -1],
        "concentration of n_k": xlogy(n_k, n_k).sum(1),
        "concentration of n_dk": xlogy(n_dk, n_dk).sum((1, 2)),
        "concentration of n_kj": xlogy(n_kj, n_kj).sum((1, 2)),
    }
