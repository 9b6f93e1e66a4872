"""Continuing a run: after an interruption, or for more draws."""

import os
import tempfile
from pathlib import Path
from typing import Any

import pymc as pm

from custom_steps.options import check_count
from vslda_ppl.corpus import Corpus
from vslda_ppl.model import build_model
from vslda_ppl.results import Fit
from vslda_ppl.sampling import folder as files
from vslda_ppl.sampling.assembly import record_of
from vslda_ppl.sampling.running import sample


def resume(
    checkpoint: str | os.PathLike[str], model: pm.Model | None = None, **keywords: Any
) -> Fit:
    """Finish the run that `sample` or `fit` began with this ``checkpoint`` folder.

    The draws are exactly those of an uninterrupted run.

    Parameters
    ----------
    model
        Needed unless `build_model` made the model.
    **keywords
        Those of `sample` that do not change the draws, such as `cores` and `cluster`, and any
        `step`, `moves` or `initvals` that the run had.
    """
    folder = Path(checkpoint)
    settings = files.read_settings(folder)
    if missing := set(settings["unsaved"]) - keywords.keys():
        raise ValueError(f"This run had {' and '.join(sorted(missing))}: pass the same again.")
    model = model or _rebuild(settings, files.read_corpus(folder))
    return sample(model, checkpoint=folder, **settings["sampler"] | keywords)


def extend(fit: Fit, draws: int, model: pm.Model | None = None, **keywords: Any) -> Fit:
    """Return a fit with ``draws`` more draws in each chain, as if they had been asked for at first.

    `model` and the keywords are as for `resume`. With `checkpoint`, `resume` can continue it.
    """
    check_count("draws", draws)
    settings = fit.settings
    settings["sampler"]["draws"] += int(draws)
    model = model or _rebuild(settings, fit.corpus)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(keywords.pop("checkpoint", None) or temporary)
        files.claim(
            folder, settings, fit.corpus, (record_of(fit.idata, c) for c in range(fit.n_chains))
        )
        return resume(folder, model, **keywords)


def _rebuild(settings: dict[str, Any], corpus: Corpus) -> pm.Model:
    if settings["model"] is None:
        raise ValueError(
            "This run sampled a model of your own, which is not saved with it. Build the model "
            "again in Python, and pass it to vs.resume or vs.extend as model=."
        )
    if settings["model"]["word_cost"] is None:
        raise ValueError(
            "This run was saved without the numbers of its prior, by a version whose default prior "
            "cannot be recovered, so it cannot be continued. Fit the corpus again."
        )
    return build_model(corpus, **settings["model"])
