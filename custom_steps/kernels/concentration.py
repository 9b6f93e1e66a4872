"""Sufficient statistics for updating the Dirichlet parameters alpha, beta and gamma.

A parameter x enters equation 4 through factors Gamma(x + n) / Gamma(x), and through
Gamma(X) / Gamma(X + n) where X is a sum of such parameters. Both have auxiliary variables:

    Gamma(x + n) / Gamma(x) = prod_{i<n} (x + i)   is a sum over which factors give an x, "tables";
    Gamma(X) / Gamma(X + n) ∝ the integral of exp(-X t) (1 - exp(-t))^(n-1) over a "time" t > 0.

Given them, the likelihood is x^tables exp(-X time), so a Gamma prior is conjugate. The ratio of
their expectations is Minka's fixed-point update; ``expected=True`` returns those.
"""

import numpy as np

from custom_steps.fast import splitmix
from custom_steps.jit import kernel
from custom_steps.state import Array, list_occupied


@kernel
def tables(counts: Array, x: Array, expected: bool, state: np.uint64) -> Array:
    """The number of tables in each column of the counts, whose parameters are x."""
    totals, occupied = np.zeros(len(x)), np.empty(len(x), np.uint32)
    for r in range(len(counts)):
        for place in range(list_occupied(counts[r], occupied)):
            k, seated = occupied[place], 1.0
            for i in range(1, counts[r, k]):
                state += splitmix.STEP
                u = splitmix.uniform(state)
                seated += x[k] / (x[k] + i) if expected else u * (x[k] + i) < x[k]
            totals[k] += seated
    return totals


@kernel
def time(totals: Array, X: float, expected: bool, rng: np.random.Generator) -> float:
    """The sum of -log Beta(X, n) over the rows' totals n."""
    total = 0.0
    for n in totals:
        if expected:
            for i in range(n):
                total += 1 / (X + i)
        elif n:
            # A Gamma(X) variate underflows for small X, so it is drawn as a logarithm.
            log_small = np.log(rng.standard_gamma(X + 1)) - rng.standard_exponential() / X
            total += np.logaddexp(0.0, np.log(rng.standard_gamma(float(n))) - log_small)
    return total
