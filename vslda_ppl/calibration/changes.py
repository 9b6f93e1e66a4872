"""A test that paired values, before and after an update, have one distribution."""

from collections.abc import Mapping

import numpy as np
from scipy import stats


def change_p_values(
    before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """Test that each quantity's rank, and its distance from the median, change by 0 on average.

    The changes are independent and bounded, so their normalised sum is close to normal. What never
    changed is left out.
    """
    p_values = {}
    for name in before:
        pooled = np.array([before[name], after[name]], float).round(9)
        ranks = stats.rankdata(pooled).reshape(pooled.shape) - (pooled.size + 1) / 2
        for label, (x, y) in {name: ranks, f"spread of {name}": abs(ranks)}.items():
            if (x != y).any():
                p = 2 * stats.norm.sf(abs((y - x).sum()) / np.linalg.norm(y - x))
                p_values[label] = float(np.nan_to_num(p))
    return p_values
