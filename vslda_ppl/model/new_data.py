"""Reading the alpha and tau of new documents from a model that was built on them."""

from collections.abc import Callable

import numpy as np
import pymc as pm
import xarray as xr

from custom_steps.graph.block import find_block
from custom_steps.graph.expressions import function_of_draws
from vslda_ppl.corpus import Corpus


def parameter_function(
    role: str, model: pm.Model, posterior: xr.Dataset, fitted: Corpus, new: Corpus
) -> tuple[list[str], Callable[..., np.ndarray]]:
    """The variables that the new documents' alpha or tau depends on, and it as their function."""
    block = find_block(model)
    lengths = block.lengths  # 0 for a copy that is counted once
    rebuilt = lengths.size == len(new) and np.all((lengths == new.lengths) | (lengths == 0))
    # After pm.set_data on the covariates alone, only their number shows that they are the new ones.
    resized = np.array_equal(lengths, fitted.lengths) and len(new) != len(fitted)
    other = f"The model does not hold these {len(new):,} documents. Build it on them, in order."
    if not (rebuilt or resized):
        raise ValueError(other)
    names, function = function_of_draws(model, [block.roles[role]])
    for name in names:
        _check_shared(name, role, model, posterior, len(fitted))

    def parameter(*values: np.ndarray) -> np.ndarray:
        value = function(*values)[0]
        if value.ndim == 1 + (role == "alpha") and len(value) != len(new):
            raise ValueError(other)
        return value

    return names, parameter


def _check_shared(name: str, role: str, model: pm.Model, posterior: xr.Dataset, size: int) -> None:
    """Refuse a variable whose draws say nothing of the new documents."""
    if name not in posterior.variables:
        raise ValueError(f"The fit has no draws of {name!r}. Pass the model that was fitted.")
    dims = model.named_vars_to_dims.get(name, ())
    if "document" in dims or (not dims and size in posterior[name].shape[2:]):
        raise ValueError(
            f"{role} depends on {name!r}, which has a value for each fitted document and none for "
            f"new ones, so their {role} cannot be known. Fit all the documents together."
        )
    for dim in set(dims) & set(posterior.coords) - {"topic"}:
        if (labels := model.coords[dim]) and list(labels) != posterior.get_index(dim).tolist():
            raise ValueError(f"The model's {dim!r} must have the fit's labels, in the same order.")
