"""Continuing a run: after an interruption, or for more draws."""

import os
from pathlib import Path
from typing import Any

import pymc as pm
import xarray as xr

from custom_steps.options import check_count
from vslda_ppl.chains import fitted_model
from vslda_ppl.corpus import Corpus
from vslda_ppl.fitted import Fit
from vslda_ppl.sampling.assembly import states_of
from vslda_ppl.sampling.checkpoint import EARLIER, Checkpoint
from vslda_ppl.sampling.running import Origin, sample


def resume(
    checkpoint: str | os.PathLike[str], model: pm.Model | None = None, **keywords: Any
) -> Fit:
    """Finish the run that began with this ``checkpoint`` folder.

    The draws are exactly those of an uninterrupted run.

    Parameters
    ----------
    model
        Needed unless `build_model` made the model.
    **keywords
        Those of `sample` that do not change the draws, such as `cores` and `cluster`, and any
        `step`, `moves` or `initvals` that the run had.
    """
    folder = Checkpoint(Path(checkpoint))
    if not (settings := folder.settings()):
        raise FileNotFoundError(f"There is no run to continue in {folder.path}.")
    origin = Origin(settings, earlier=folder.read(EARLIER) if folder.has(EARLIER) else None)
    return _go_on(origin, folder.corpus(), model, keywords | {"checkpoint": checkpoint})


def extend(fit: Fit, draws: int, model: pm.Model | None = None, **keywords: Any) -> Fit:
    """Return a fit with ``draws`` more draws in each chain, as if they had been asked for at first.

    A named or updated fit keeps its topics' numbers. `model` and the keywords are as for `resume`.
    With `checkpoint`, `resume` can continue it.
    """
    check_count("draws", draws)
    settings = fit.settings
    settings["sampler"]["draws"] += int(draws)
    earlier = topics_of(fit) if fit.given_names or settings.get("updated") else None
    return _go_on(Origin(settings, states_of(fit.idata), earlier), fit.corpus, model, keywords)


def topics_of(fit: Fit) -> xr.DataTree:
    """As much of a fit as a later one needs to keep its topics' numbers and names."""
    names = xr.Dataset(attrs={key: x for key, x in fit.idata.attrs.items() if key == "names"})
    topics = fit.idata["estimates"].to_dataset()[["phi", "reference"]]
    return xr.DataTree.from_dict({"/": names, "estimates": topics})


def _go_on(origin: Origin, corpus: Corpus, model: pm.Model | None, keywords: dict[str, Any]) -> Fit:
    sampler, unsaved = origin.settings["sampler"], origin.settings["unsaved"]
    model = fitted_model(origin.settings, corpus, model)
    if missing := set(unsaved) - keywords.keys():
        raise ValueError(f"This run had {' and '.join(sorted(missing))}: pass the same again.")
    if changed := [name for name, x in sampler.items() if keywords.get(name, x) != x]:
        raise ValueError(f"A run goes on with the settings that it had: leave out {changed[0]}.")
    return sample(model, origin=origin, **sampler | keywords)
