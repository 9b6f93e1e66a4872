"""Where tuning begins: the first selector, and the first labels.

Stop words can sit in the background or in topics of their own, and flips of one word at a time do
not cross between the two: each word of such a topic is held in place by the others. So tuning
begins by building topics without the likeliest function words. Those must then earn their
place by the exact move, one by one, against topics that they did not shape.
"""

import numpy as np
from scipy.sparse import csr_array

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
            labels = labels_by_document(favoured_topics(chain), chain.lengths, rng)
            chain.set_position(chain.counts.s, labels)
        held = {name: x for name, x in SPARSE.items() if name in sampler.learned}
        chain.set_parameters(**{n: np.full(sampler.learned[n].shape, x) for n, x in held.items()})
    if chain.free.any() or sampler.learned:
        sampler.sweep(WARM_UP, rng)


def favoured_topics(chain: Chain) -> Array:
    """Each document's weights for its first labels, from what the priors say about topics.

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
    return favour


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
    doubtful = common & (chain.priors.logit_p > DISTRUSTED) & (chain.frequency > 0)
    common[doubtful] = dispersion(chain, doubtful) <= CLUSTERED
    return common


def dispersion(chain: Chain, words: Array) -> Array:
    """Pearson's statistic, per document, against each word's tokens falling at random."""
    f = chain.frequency[words]
    share, squares = (
        f / len(chain.words),
        cells(chain, words).power(2) @ (1 / chain.lengths.clip(1)),
    )
    return (squares / share - f) / (1 - share) / np.count_nonzero(chain.lengths)


def cells(chain: Chain, words: Array) -> csr_array:
    """How often each of the words in this mask occurs in each document."""
    tokens = np.ones(len(chain.words), np.float32), chain.tokens.doc, chain.tokens.start
    table = csr_array(tokens, (chain.n_words, len(chain.lengths)))[words]
    table.sum_duplicates()
    return table


def least_likely(chain: Chain) -> Array:
    """The words that the prior likes least, up to a third of the tokens.

    An even prior points to none, so then the commonest are taken, and up to half of the tokens.
    """
    frequency, logit_p = np.broadcast_arrays(chain.frequency, chain.priors.logit_p)
    order, share = np.lexsort((-frequency, logit_p)), 1 / 3 if np.ptp(logit_p) else 1 / 2
    mask = np.empty(len(frequency), bool)
    mask[order] = np.cumsum(frequency[order]) <= share * frequency.sum()
    return mask
