"""The collapsed joint, the paper's equation 4, and the pieces of the moves' ratios."""

from math import lgamma, log, log1p

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import (
    Counts,
    Priors,
    Tokens,
    background_totals,
    list_occupied,
    row,
    topic_totals,
)


@kernel(allocates=False)
def log_rising(x: float, n: int) -> float:
    """log Gamma(x + n) / Gamma(x), which is 0 for n = 0 even where x = 0: an empty class."""
    if x > 1e7:  # Stirling's formula, where a difference of lgammas would cancel
        return (x + n - 0.5) * log1p(n / x) + n * log(x) - n
    if n > 8:
        return lgamma(x + n) - lgamma(x)
    product = 1.0
    for i in range(n):
        product *= x + i
    return log(product)


@kernel(inline="always")
def multiply(log_part: float, product: float, factor: float) -> tuple[float, float]:
    """Multiply the number exp(log_part) * product by a factor, seldom taking a logarithm."""
    if 1e-100 < product * factor < 1e100:
        return log_part, product * factor
    return log_part + log(product) + log(factor), 1.0


@kernel(allocates=False)
def _log_rising_row(prior: np.ndarray, counts: np.ndarray, occupied: np.ndarray) -> float:
    total, product = 0.0, 1.0
    for k in occupied[: list_occupied(counts, occupied)]:
        if counts[k] > 8:
            total += log_rising(prior[k], counts[k])
        else:  # most counts are small, and can share a logarithm
            for i in range(counts[k]):
                total, product = multiply(total, product, prior[k] + i)
    return total + log(product)


@kernel
def log_joint(tokens: Tokens, counts: Counts, priors: Priors, lengths: np.ndarray) -> float:
    """log p(w, z | s, hyperparameters): equation 4 without the prior of s."""
    total, occupied = 0.0, np.empty(len(counts.n_k), np.uint32)
    for d, n in enumerate(counts.n_d):
        total += _log_rising_row(priors.alpha[row(priors.alpha, d)], counts.n_dk[d], occupied)
        total -= log_rising(priors.alpha_sum[row(priors.alpha_sum, d)], n)
        tau, m = priors.tau[row(priors.tau, d)], lengths[d] - n
        total += (n * np.log(tau) if n else 0.0) + (m * np.log1p(-tau) if m else 0.0)
    for j, informative in enumerate(counts.s):
        if informative:
            total += _log_rising_row(priors.beta[row(priors.beta, j)], counts.n_kj[j], occupied)
        else:
            f = tokens.start[j + 1] - tokens.start[j]
            total += log_rising(priors.gamma[row(priors.gamma, j)], f)
    for k, B_k in enumerate(topic_totals(counts.s, priors.beta)):
        total -= log_rising(B_k, counts.n_k[k])
    G, m = background_totals(tokens, counts.s, priors.gamma)
    return total - log_rising(G, m)
