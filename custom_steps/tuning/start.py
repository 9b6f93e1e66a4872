"""Where tuning begins: the first selector, and the first labels.

Stop words can sit in the background or in topics of their own, and flips of one word at a time do
not cross between the two: each word of such a topic is held in place by the others. So tuning
begins by building topics without the likeliest function words. Those must then earn their
place by the exact move, one by one, against topics that they did not shape.
"""

import numpy as np

from custom_steps.chain import Chain
from custom_steps.sampler import Sampler
from custom_steps.state import Array

WARM_UP = 30  # sweeps before the selector and the hyperparameters first move
DISTRUSTED = -10.0  # prior log-odds under which a common word is reset however it is spread
CLUSTERED = 2.0  # the dispersion over documents above which a word may be topical
SPARSE = {"alpha": 0.1, "beta": 0.01}  # held during the warm-up, so that topics take shape


def begin(sampler: Sampler, rng: np.random.Generator) -> None:
    """Reset the selector, if allowed, and let topics form."""
    chain = sampler.chain
    if sampler.options.reset and chain.free.any():
        chain.reselect(~suspects(chain), rng)
    if sampler.options.start != "point":
        if np.ptp(sampler.groups):
            chain.set_position(chain.counts.s, first_labels(chain, rng))
        held = {name: x for name, x in SPARSE.items() if name in sampler.learned}
        chain.set_parameters(**{n: np.full(sampler.learned[n].shape, x) for n, x in held.items()})
    if chain.free.any() or sampler.learned:
        sampler.sweep(WARM_UP, rng)


def first_labels(chain: Chain, rng: np.random.Generator) -> Array:
    """Random labels that follow what the priors say about particular topics.

    A document starts in the topics that its alpha favours more than most documents' do, or whose
    beta favours its words. The other documents start in the topics that no document was sent to.
    """
    alpha, beta = chain.priors.alpha / chain.priors.alpha_sum[:, None], chain.priors.beta
    favour = np.zeros((len(chain.lengths), chain.n_topics))
    favour += (alpha - np.median(alpha, axis=0)).clip(0)
    if len(beta) > 1:
        excess = beta - beta.min(axis=0)
        excess -= excess.min(axis=1, keepdims=True)
        for j in np.flatnonzero(excess.any(axis=1)):
            docs = chain.tokens.doc[chain.tokens.start[j] : chain.tokens.start[j + 1]]
            favour[docs] += excess[j] / excess.max()
    unclaimed = ~favour.any(axis=0)
    favour[~favour.any(axis=1)] = unclaimed if unclaimed.any() else 1
    return labels_by_document(favour, chain.lengths, rng)


def labels_by_document(weights: Array, lengths: Array, rng: np.random.Generator) -> Array:
    """A label from 1 to K for each token, in proportion to its document's row of weights."""
    ends = np.cumsum(weights, axis=1, dtype=float)
    ends = ends / ends[:, -1:] + np.arange(len(lengths))[:, None]
    docs = np.repeat(np.arange(len(lengths)), lengths)
    places = np.searchsorted(ends.ravel(), docs + rng.random(len(docs)), "right")
    return (places % weights.shape[1] + 1).astype(np.uint16)


def suspects(chain: Chain) -> Array:
    """The likeliest function words, but for clustered ones that the prior has little against.

    If those were the only topical words, there would be no topics for them to come back to.
    """
    common = least_likely(chain)
    for j in np.flatnonzero(common & (chain.priors.logit_p > DISTRUSTED)):
        common[j] = dispersion(chain, int(j)) <= CLUSTERED
    return common


def dispersion(chain: Chain, j: int) -> float:
    """Pearson's statistic, per document, against word j's tokens falling at random."""
    docs = chain.tokens.doc[chain.tokens.start[j] : chain.tokens.start[j + 1]]
    held, share = chain.lengths > 0, len(docs) / len(chain.words)
    observed, expected = np.bincount(docs, minlength=len(held))[held], share * chain.lengths[held]
    return float(np.mean((observed - expected) ** 2 / (expected * (1 - share)))) if share else 0.0


def least_likely(chain: Chain) -> Array:
    """The words that the prior likes least, up to a third of the tokens.

    An even prior points to none, so then the commonest are taken, and up to half of the tokens.
    """
    frequency, logit_p = np.broadcast_arrays(chain.frequency, chain.priors.logit_p)
    order, share = np.lexsort((-frequency, logit_p)), 1 / 3 if np.ptp(logit_p) else 1 / 2
    mask = np.empty(len(frequency), bool)
    mask[order] = np.cumsum(frequency[order]) <= share * frequency.sum()
    return mask
