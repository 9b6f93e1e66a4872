"""Posterior predictive draws and each document's log-likelihood, from the fitted counts."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from custom_steps.graph.block import find_block
from custom_steps.graph.expressions import function_of_draws
from vslda_ppl.chains import fitted_model
from vslda_ppl.evaluation import log_likelihoods
from vslda_ppl.model.generative import draw_dirichlet, draw_labels, draw_words
from vslda_ppl.results import Tables


def posterior_predictive(
    fit: Tables | xr.DataTree,
    model: pm.Model | None = None,
    *,
    draws: int | None = None,
    random_seed: Any = None,
) -> xr.DataTree:
    """Replicate the corpus: draw phi, psi and theta from each draw's counts, then new tokens.

    Parameters
    ----------
    fit
        From `sample(..., keep_z=True)`, or the output of `pm.sample`.
    model
        The model that was fitted. Not needed for a Fit of an unchanged `build_model`.
    draws
        Use this many evenly spaced draws of each chain. By default, all.
    random_seed
        An int or a NumPy Generator.

    Returns
    -------
    xarray.DataTree
        The `posterior` draws that were used, with `posterior_predictive` (chain, draw, token) and
        `observed_data`. The replicates have the corpus's document lengths.
    """
    posterior = _Posterior(fit, model, draws)
    rng = np.random.default_rng(random_seed)

    def replicate(draw: _Draw) -> np.ndarray:
        alpha = draw.alpha + draw.n_dk()
        z = draw_labels(rng, alpha, draw.tau, draw.lengths, draw.n_topics)
        return draw_words(rng, z, draw.s, *draw.word_concentrations())

    return posterior.tree("posterior_predictive", "token", replicate)


def log_likelihood(
    fit: Tables | xr.DataTree,
    model: pm.Model | None = None,
    *,
    draws: int | None = None,
    particles: int = 64,
    random_seed: Any = None,
) -> xr.DataTree:
    """Each document's log-likelihood in each draw, for `arviz.loo` and `arviz.compare`.

    It is log p(w_d | phi, psi, alpha_d, tau_d), with phi and psi drawn from the counts and theta_d
    integrated out by `particles` particles. The other arguments are those of
    `posterior_predictive`.

    Returns
    -------
    xarray.DataTree
        The `posterior` draws that were used, with `log_likelihood` (chain, draw, document).

    Notes
    -----
    A document helped to fit the topics that score it. Leave-one-out corrects for that only when
    its words are common in other documents. Rare words give Pareto k over 0.7 and an estimate that
    flatters large models: use `Fit.heldout` then. The particles add noise, and parameters of single
    documents, such as a tau for each, are conditioned on.
    """
    posterior = _Posterior(fit, model, draws)
    rng = np.random.default_rng(random_seed)
    return posterior.tree("log_likelihood", "document", lambda draw: _score(draw, particles, rng))


@dataclass(frozen=True)
class _Draw:
    """One posterior draw, beside the corpus."""

    words: np.ndarray
    lengths: np.ndarray
    n_topics: int
    s: np.ndarray
    z: np.ndarray
    alpha: np.ndarray
    tau: np.ndarray
    beta: np.ndarray
    gamma: np.ndarray

    def _by_label(self, index: np.ndarray, size: int) -> np.ndarray:
        cells = self.z.astype(np.int64) * size + index
        return np.bincount(cells, minlength=(self.n_topics + 1) * size).reshape(-1, size)

    def n_dk(self) -> np.ndarray:
        n_documents = self.lengths.size
        return self._by_label(np.repeat(np.arange(n_documents), self.lengths), n_documents)[1:].T

    def word_concentrations(self) -> tuple[np.ndarray, np.ndarray]:
        """The Dirichlet posteriors of phi (K, V) and psi (V,), before s restricts them."""
        counts = self._by_label(self.words, self.s.size)
        return self.beta + counts[1:], self.gamma + counts[0]


class _Posterior:
    """The chosen draws of a fit, read through the model that was fitted."""

    def __init__(
        self, fit: Tables | xr.DataTree, model: pm.Model | None, draws: int | None
    ) -> None:
        self.block = block = find_block(_model_of(fit) if model is None else model)
        posterior = (fit.idata if isinstance(fit, Tables) else fit)["posterior"].to_dataset()
        self.z_name, self.s_name = (
            x.name if x.name in posterior else usual
            for x, usual in [(block.z, "z"), (block.s, "s")]
        )
        if self.z_name not in posterior:
            raise ValueError("This needs the draws of z: sample with keep_z=True.")
        if isinstance(fit, Tables) and not np.array_equal(fit.corpus.words, block.words):
            raise ValueError("The model observes other words than the fit did.")
        self.posterior = _thin(posterior, draws)
        roles = [block.roles[role] for role in ("alpha", "tau", "beta", "gamma")]
        self.names, self.parameters = function_of_draws(block.model, roles)
        if missing := [name for name in self.names if name not in posterior]:
            raise ValueError(f"The fit has no draws of {missing}. Pass the model that was fitted.")

    def _draw(self, index: tuple[int, ...]) -> _Draw:
        block, draws = self.block, self.posterior.variables
        s = draws[self.s_name].values[index] if block.selects else block.forced
        alpha, tau, beta, gamma = self.parameters(*(draws[x].values[index] for x in self.names))
        if s.min() == s.max():  # No token can fall in a class that has no words.
            tau = np.array(float(s[0]))
        z = draws[self.z_name].values[index]
        return _Draw(block.words, block.lengths, block.n_topics, s, z, alpha, tau, beta, gamma)

    def tree(self, group: str, dim: str, compute: Callable[[_Draw], np.ndarray]) -> xr.DataTree:
        """The posterior, and a group with what `compute` makes of each draw."""
        shape = self.posterior.sizes["chain"], self.posterior.sizes["draw"]
        values = np.stack([compute(self._draw(index)) for index in np.ndindex(shape)])
        name = self.block.w.name
        coords = {key: self.posterior[key].values for key in ("chain", "draw")}
        variable = ("chain", "draw", dim), values.reshape(*shape, -1)
        groups = {
            # As coordinates, ArviZ passes over the labels, whose ESS would take it minutes.
            "posterior": self.posterior.set_coords(
                {self.s_name, self.z_name} & set(self.posterior.data_vars)
            ),
            group: xr.Dataset({name: variable}, coords | {dim: np.arange(values.shape[1])}),
            "observed_data": xr.Dataset({name: ("token", self.block.words.copy())}),
        }
        return xr.DataTree.from_dict(groups)


def _model_of(fit: Tables | xr.DataTree) -> pm.Model:
    if not isinstance(fit, Tables) or not fit.settings.get("model"):
        raise ValueError("Pass the model that was fitted: the fit does not say how to build it.")
    return fitted_model(fit.settings, fit.corpus, None)


def _thin(posterior: xr.Dataset, draws: int | None) -> xr.Dataset:
    available = posterior.sizes["draw"]
    if draws is None:
        return posterior
    if not isinstance(draws, Integral) or not 1 <= draws <= available:
        raise ValueError(f"draws must be an integer from 1 to {available}, not {draws!r}.")
    return posterior.isel(draw=np.arange(1, draws + 1) * available // draws - 1)


def draw_restricted(
    rng: np.random.Generator, concentration: np.ndarray, support: np.ndarray
) -> np.ndarray:
    """Draw from Dirichlets over the words in `support`; the other words have probability 0."""
    probabilities = np.zeros(concentration.shape)
    if support.any():
        probabilities[..., support] = draw_dirichlet(rng, concentration[..., support])
    return probabilities


def _score(draw: _Draw, particles: int, rng: np.random.Generator) -> np.ndarray:
    topics, background = draw.word_concentrations()
    phi = draw_restricted(rng, topics, draw.s == 1)
    psi = draw_restricted(rng, background, draw.s == 0)
    offsets = np.concatenate([[0], np.cumsum(draw.lengths)])
    options: dict[str, Any] = {"tau": draw.tau, "particles": particles, "random_seed": rng}
    return log_likelihoods(draw.words, offsets, phi, draw.alpha, background=psi, **options)
