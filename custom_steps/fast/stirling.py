"""What the topics pay for one more word, by Stirling's series where that is accurate."""

from math import log

from custom_steps.jit import kernel
from custom_steps.joint import log_rising
from custom_steps.state import Array

FACTORS = 32  # as many as cannot underflow, since none is below 16 / 2^31


@kernel(inline="always")
def _stirling(r: float, b: float) -> float:
    """log Gamma(x + b) / Gamma(x) - b log x at x = 1 / r, within 2e-9 for x > 16 max(1, b^2)."""
    c, e = b * (b - 1), 2 * b - 1
    return c * r * (0.5 - r * (e - r * (c - r * e * (3 * c - 1) * 0.1)) * (1 / 12))


@kernel(allocates=False, fastmath={"reassoc"})  # which only lets the sums be made in vectors
def log_widening(n_k: Array, B: Array, beta: Array) -> float:
    """log prod_k (B_k)_n_k / (B_k + beta_k)_n_k."""
    b, total, usual = beta[0], 0.0, True
    least = 16 * max(1, b * b)
    for k in range(len(B)):
        usual &= (beta[k] == b) & (B[k] > least)
    if not usual:
        for k in range(len(B)):
            total += log_rising(B[k], n_k[k]) - log_rising(B[k] + beta[k], n_k[k])
        return total
    for first in range(0, len(B), FACTORS):
        some_B, some_n, product = B[first : first + FACTORS], n_k[first : first + FACTORS], 1.0
        for k in range(len(some_B)):
            after = 1 / (some_B[k] + some_n[k])
            total += _stirling(1 / some_B[k], b) - _stirling(after, b)
            product *= some_B[k] * after
        total += b * log(product)
    return total
