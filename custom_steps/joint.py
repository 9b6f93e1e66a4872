"""The collapsed joint, the paper's equation 4. (x)_n is the rising factorial."""

from math import lgamma, log, log1p

import numpy as np

from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, Tokens, list_occupied, row, topic_totals
from custom_steps.term import log_terms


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
def log_topics(counts: Counts, alpha: Array, beta: Array, B: Array, topics: Array) -> float:
    """The factors of these topics: prod_d (alpha_dk)_n_dk prod_j (beta_kj)_n_kj / (B_k)_n_k."""
    total = 0.0
    for cells, prior in ((counts.n_dk, alpha), (counts.n_kj, beta)):
        for r in range(len(cells)):
            for k in topics:
                if cells[r, k]:
                    total += log_rising(prior[row(prior, r), k], np.int64(cells[r, k]))
    for k in topics:
        total -= log_rising(B[k], counts.n_k[k])
    return total


@kernel(allocates=False)
def log_documents(counts: Counts, priors: Priors, lengths: Array) -> float:
    """The documents' other factors: prod_d tau_d^n_d (1 - tau_d)^m_d / (A_d)_n_d."""
    total = 0.0
    for d, n in enumerate(counts.n_d):
        tau, m = priors.tau[row(priors.tau, d)], lengths[d] - n
        total += (n * np.log(tau) if n else 0.0) + (m * np.log1p(-tau) if m else 0.0)
        total -= log_rising(priors.alpha_sum[row(priors.alpha_sum, d)], np.int64(n))
    return total


@kernel(allocates=False)
def log_background(tokens: Tokens, s: Array, gamma: Array) -> float:
    """The background's factor: prod_j (gamma_j)_f_j / (G)_m, over the words with s_j = 0."""
    total, G, m = 0.0, 0.0, 0
    for j in range(len(s)):
        if not s[j]:
            gamma_j, f = gamma[row(gamma, j), 0], tokens.start[j + 1] - tokens.start[j]
            total, G, m = total + log_rising(gamma_j, f), G + gamma_j, m + f
    return total - log_rising(G, m)


@kernel(allocates=False)
def log_cells(cells: Array, prior: Array, occupied: Array) -> float:
    """log prod (prior)_cells over a whole table, at a cost that follows its occupied cells."""
    log_part, product = 0.0, 1.0
    for r in range(len(cells)):
        for place in range(list_occupied(cells[r], occupied)):
            x, n = prior[row(prior, r), occupied[place]], cells[r, occupied[place]]
            log_part, product = multiply(log_part, product, x)
            if n > 1:
                log_part += log_rising(x + 1, n - 1)
    return log_part + log(product)


@kernel(allocates=False)
def log_totals(B: Array, n_k: Array) -> float:
    """log prod_k (B_k)_n_k."""
    total = 0.0
    for k in range(len(B)):
        total += log_rising(B[k], n_k[k])
    return total


def log_joint(tokens: Tokens, counts: Counts, priors: Priors, lengths: Array) -> float:
    """log p(w, z | s, hyperparameters): equation 4 without the prior of s, and any term."""
    B, occupied = topic_totals(counts.s, priors.beta), np.empty(len(counts.n_k), np.uint32)
    return (
        log_cells(counts.n_dk, priors.alpha, occupied)
        + log_cells(counts.n_kj, priors.beta, occupied)
        - log_totals(B, counts.n_k)
        + log_documents(counts, priors, lengths)
        + log_background(tokens, counts.s, priors.gamma)
        + log_terms(priors.term, counts)
    )
