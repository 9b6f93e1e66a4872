"""Trees laid out as the sampler's output, drawn independently around known topics."""

import json

import numpy as np
import xarray as xr

from vslda_ppl.corpus import Corpus
from vslda_ppl.fitted import Fit
from vslda_ppl.results import align

N_INFORMATIVE, N_BACKGROUND = 25, 10
CONCENTRATION = 500


def grid_topics():
    """The rows and columns of a 5 x 5 grid of words, followed by ten background words."""
    grid = np.arange(N_INFORMATIVE).reshape(5, 5)
    topics = np.zeros((10, N_INFORMATIVE + N_BACKGROUND))
    np.put_along_axis(topics, np.vstack([grid, grid.T]), 0.2, axis=1)
    return topics


def true_shares(n_topics):
    """Falling, so that the true numbering is the one that alignment should reach."""
    weights = np.linspace(2, 1, n_topics)
    return weights / weights.sum()


def merged(topics):
    """The same topics in a poor mode: 2 and 7 are merged, and 1 is there twice."""
    poor = topics.copy()
    poor[1], poor[6] = (topics[1] + topics[6]) / 2, topics[0]
    return poor


def matched_tree(
    phi=None, *, chains=4, draws=1000, n_documents=6, vocabulary=None, seed=0, keep_z=False
):
    """Output whose labels happen to agree. `phi` is (topic, word) or (chain, topic, word)."""
    rng = np.random.default_rng(seed)
    phi = grid_topics() if phi is None else np.asarray(phi, float)
    phi = np.broadcast_to(phi, (chains, *phi.shape[-2:])).astype("f4")
    _, n_topics, n_words = phi.shape
    vocabulary = vocabulary or [f"w{j}" for j in range(n_words)]
    lengths = np.full(n_documents, 8)
    lengths[1:2] = 0
    words = rng.integers(n_words, size=lengths.sum(), dtype="i4")
    corpus = Corpus(words, np.r_[0, lengths.cumsum()], vocabulary)

    shape, share = (chains, draws), true_shares(n_topics)
    s = np.repeat(phi.any(axis=1)[:, None], draws, axis=1).astype("i1")
    alpha = rng.gamma(100, share / 100, (*shape, n_topics))
    theta = rng.dirichlet(np.ones(n_topics), n_documents).astype("f4")
    background = 1 - s[:, 0]
    each = ("chain", "draw")
    posterior = {
        "s": ((*each, "word"), s),
        "z": ((*each, "token"), rng.integers(n_topics + 1, size=(*shape, words.size), dtype="u2")),
        "topic_share": ((*each, "topic"), rng.dirichlet(5000 * share, shape)),
        "alpha": ((*each, "topic"), alpha),
        "tau": (each, rng.beta(600, 400, shape)),
    }
    if not keep_z:
        del posterior["z"]
    stats = {
        "log_joint": (each, rng.normal(-9000, 30, shape)),
        "informative_words": (each, s.sum(axis=2)),
        "informative_tokens": (each, s[:, :, words].sum(axis=2)),
    }
    estimates = {
        "phi": (("chain", "topic", "word"), phi),
        "phi_square": (
            ("chain", "topic", "word"),
            phi * (CONCENTRATION * phi + 1) / (CONCENTRATION + 1),
        ),
        "psi": (("chain", "word"), background / background.sum(axis=1, keepdims=True).clip(1)),
        "theta": (("chain", "document", "topic"), np.tile(theta, (chains, 1, 1))),
        "alpha": (("chain", "topic"), alpha.mean(axis=1)),
        "tau": ("chain", np.full(chains, 0.6)),
        "beta": ("chain", np.full(chains, 0.1)),
        "attempts": (("chain", "word"), np.full((chains, n_words), draws)),
        "flips": (("chain", "word"), np.zeros((chains, n_words), int)),
        "forced": ("word", np.full(n_words, -1, "i1")),
        "label": ((*each, "topic"), np.tile(np.arange(n_topics), (*shape, 1))),
        "group": ("topic", np.zeros(n_topics, int)),
    }
    samples = {"chain": np.arange(chains), "draw": np.arange(draws)}
    coords = {**samples, "topic": np.arange(1, n_topics + 1), "word": vocabulary}
    settings = {"model": {"n_topics": n_topics}, "sampler": {"random_seed": seed}}
    state = {"rng": ("rng_0", np.array([2**64 - 1, 3], "u8")), "on": ("on_0", [True, False])}
    groups = {
        "/": xr.Dataset(attrs={"settings": json.dumps(settings)}),
        "posterior": xr.Dataset(posterior, coords),
        "sample_stats": xr.Dataset(stats, samples),
        "estimates": xr.Dataset(estimates, coords),
        "corpus": corpus.to_dataset(),
        **{f"state/chain_{chain}": xr.Dataset(state) for chain in range(chains)},
    }
    return xr.DataTree.from_dict(groups)


def shuffled(tree, seed=1):
    """The same output under other labels: new ones in every draw, and in each chain's estimates."""
    rng = np.random.default_rng(seed)
    tree = tree.copy(deep=True)
    posterior, estimates = tree["posterior"], tree["estimates"]
    group = estimates["group"].values

    def permutation():
        order = np.arange(group.size)
        for number in set(group):
            order[group == number] = rng.permutation(order[group == number])
        return order

    def on_topics(node):
        return [v for v in node.variables.values() if {"chain", "topic"} <= set(v.dims)]

    by_draw = [(v.values, v.dims.index("topic") - 2) for v in on_topics(posterior)]
    label = estimates["label"].values
    for draw in np.ndindex(label.shape[:2]):
        order = permutation()
        for values, axis in by_draw:
            values[draw] = values[draw].take(order, axis)
        label[draw] = order.argsort()
        if "z" in posterior:
            z = posterior["z"].values
            z[draw] = np.r_[0, label[draw] + 1][z[draw]]
    for chain in range(len(label)):
        order = permutation()
        for v in on_topics(estimates):
            v.values[chain] = v.values[chain].take(order, v.dims.index("topic") - 1)
    return tree


def fit_of(tree):
    return Fit(align(tree))
