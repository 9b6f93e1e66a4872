"""The alpha and tau of new documents, in models where these differ from document to document."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vslda_ppl.corpus import Corpus
from vslda_ppl.covariates import Design
from vslda_ppl.results import Tables
from vslda_ppl.results.alignment import as_sampled

DRAWS = 50
"""The most draws of a chain over which a document's prior is averaged."""


def document_prior(role: str, fit: Tables, documents: Corpus, model: Any = None) -> np.ndarray:
    """Each chain's posterior mean of "alpha" or "tau" for these documents.

    The axes are the chain, the document if the value differs by document, and for alpha the topic.
    """
    settings = fit.settings
    if role == "alpha" and (formula := (settings["model"] or {}).get("prevalence")):
        x = Design(formula, fit.corpus)(documents)
        rows, row_of = np.unique(x, axis=0, return_inverse=True)
        baseline, effect = (
            fit.idata["posterior"][name].to_numpy() for name in ("baseline", "effect")
        )
        return _chain_means(fit, lambda at: np.exp(baseline[at] + rows @ effect[at]))[:, row_of]
    if role not in settings.get("per_document", ()):
        return fit.idata["estimates"][role].to_numpy()
    if model is None:
        raise ValueError(
            f"In this fit each document has its own {role}, and that of new documents is not "
            "known. Build the same model on the new documents, and pass it as model=."
        )
    # PyMC takes a second to import, which a saved fit needs for nothing else.
    from vslda_ppl.model.new_data import parameter_function

    # Not every model's variables can be renumbered, so work in the sampler's numbers.
    posterior, label = as_sampled(fit.idata), fit.idata["estimates"]["label"].to_numpy()
    names, function = parameter_function(role, model, posterior, fit.corpus, documents)

    def value(at: tuple[int, int]) -> np.ndarray:
        found = function(*(posterior.variables[name].values[at] for name in names))
        if role == "tau":
            return found
        return np.broadcast_to(found, (*found.shape[:-1], fit.n_topics))[..., label[at]]

    return _chain_means(fit, value)


def _chain_means(fit: Tables, value: Callable[[tuple[int, int]], np.ndarray]) -> np.ndarray:
    draws = range(0, fit.n_draws, -(-fit.n_draws // DRAWS))
    sums = [sum(value((chain, draw)) for draw in draws) for chain in range(fit.n_chains)]
    return np.array(sums) / len(draws)
