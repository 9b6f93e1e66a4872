"""What the topics pay for one more word, by Stirling's series where that is accurate."""

from math import log

from custom_steps.jit import kernel
from custom_steps.joint import log_rising, multiply
from custom_steps.state import Array


@kernel(inline="always")
def _stirling(r: float, b: float) -> float:
    """log Gamma(x + b) / Gamma(x) - b log x at x = 1 / r, within 2e-9 for x > 16 max(1, b^2)."""
    c, e = b * (b - 1), 2 * b - 1
    return c * r * (0.5 - r * (e - r * (c - r * e * (3 * c - 1) * 0.1)) * (1 / 12))


@kernel(allocates=False)
def log_widening(n_k: Array, B: Array, beta: Array, spare: Array) -> float:
    """log prod_k (B_k)_n_k / (B_k + beta_k)_n_k. ``spare`` is room for two rows."""
    for k in range(len(B)):  # apart from the sums below, so that it is vectorised
        before, after = 1 / B[k], 1 / (B[k] + n_k[k])
        spare[0, k] = _stirling(before, beta[0]) - _stirling(after, beta[0])
        spare[1, k] = B[k] * after
    total, log_part, product, least = 0.0, 0.0, 1.0, 16 * max(1, beta[0] ** 2)
    for k in range(len(B)):
        if beta[k] == beta[0] and B[k] > least:
            total += spare[0, k]
            log_part, product = multiply(log_part, product, spare[1, k])
        else:
            total += log_rising(B[k], n_k[k]) - log_rising(B[k] + beta[k], n_k[k])
    return total + beta[0] * (log_part + log(product))
