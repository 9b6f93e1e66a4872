"""The paper's equation 5: the conditional of one token's label, given all the others."""

from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Priors, row


@kernel(inline="always")
def conditional(counts: Counts, priors: Priors, B: Array, d: int, j: int, k: int) -> float:
    """The chance of topic k and word j, for a token of document d that is out of the counts.

    That is equation 5 over n_d + A_d, and the factor by which adding the token multiplies the
    joint. B is `topic_totals`.
    """
    alpha, A = priors.alpha[row(priors.alpha, d), k], priors.alpha_sum[row(priors.alpha_sum, d)]
    beta = priors.beta[row(priors.beta, j), k]
    document = (counts.n_dk[d, k] + alpha) * (1 / (counts.n_d[d] + A))
    word = (counts.n_kj[j, k] + beta) / (counts.n_k[k] + B[k])
    return document * word


@kernel(allocates=False)
def draw_label(
    counts: Counts, priors: Priors, B: Array, d: int, j: int, u: float, running: Array
) -> int:
    """Invert `conditional` at the uniform u, leaving its running sums over k in ``running``."""
    for k in range(len(B)):
        running[k] = conditional(counts, priors, B, d, j, k)
    total = 0.0
    for k in range(len(B)):
        total += running[k]
        running[k] = total
    k = 0
    for end in running:
        k += (end <= u * total) & (end < total)
    return k
