"""The alpha and tau of new documents, in models where these differ from document to document."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from vslda_ppl.corpus import Corpus
from vslda_ppl.covariates import Design
from vslda_ppl.results import Tables

DRAWS = 50
"""The most draws of a chain over which a document's prior is averaged."""


def document_prior(role: str, fit: Tables, documents: Corpus, model: Any = None) -> np.ndarray:
    """Each chain's posterior mean of "alpha" or "tau" for these documents.

    The axes are the chain, the document if the value differs by document, and for alpha the topic.
    """
    settings, posterior = fit.settings, fit.idata["posterior"].to_dataset()
    if role == "alpha" and (formula := (settings["model"] or {}).get("prevalence")):
        x = Design(formula, fit.corpus)(documents)
        rows, row_of = np.unique(x, axis=0, return_inverse=True)
        regression = lambda baseline, effect: np.exp(baseline + rows @ effect)  # noqa: E731
        return _chain_means(regression, posterior, ["baseline", "effect"])[:, row_of]
    if role not in settings.get("per_document", ()):
        return fit.idata["estimates"][role].to_numpy()
    if model is None:
        raise ValueError(
            f"In this fit each document has its own {role}, and that of new documents is not "
            "known. Build the same model on the new documents, and pass it as model=."
        )
    # PyMC takes a second to import, which a saved fit needs for nothing else.
    from vslda_ppl.model.new_data import parameter_function

    names, function = parameter_function(role, model, posterior, fit.corpus, documents)
    means = _chain_means(function, posterior, names)
    return np.broadcast_to(means, (*means.shape[:-1], fit.n_topics)) if role == "alpha" else means


def _chain_means(function: Callable[..., Any], posterior: xr.Dataset, names: list[str]) -> Any:
    step = -(-posterior.sizes["draw"] // DRAWS)
    chains, draws = range(posterior.sizes["chain"]), range(0, posterior.sizes["draw"], step)
    values = [posterior.variables[name].values for name in names]
    sums = [sum(function(*(x[chain, draw] for x in values)) for draw in draws) for chain in chains]
    return np.array(sums) / len(draws)
