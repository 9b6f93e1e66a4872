"""Where a model came from: its corpus, and the keywords that would build it again."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from custom_steps.graph.block import find_block
from vslda_ppl.corpus import Corpus


def corpus_of(model: pm.Model) -> Corpus:
    """The corpus that the model observes now, with ids and metadata if `Words` was given them."""
    block = find_block(model)
    words, lengths = block.words, block.lengths
    given = getattr(block.w.tag, "corpus", None)
    if given is not None and all(
        map(np.array_equal, (given.words, given.lengths), (words, lengths), strict=True)
    ):
        return given
    dim = model.named_vars_to_dims.get(block.s.name, ("word",))[0]
    vocabulary = pd.Index(model.coords.get(dim) or range(block.forced.size)).astype(str)
    return Corpus(words.astype(np.int32), np.concatenate([[0], np.cumsum(lengths)]), vocabulary)


class StandardModel(pm.Model):
    """What `build_model` returns: a PyMC model that knows the keywords which made it.

    `sample` is given only a model, and a graph cannot be saved safely, so the keywords have to
    travel on the model. `pm.do`, `pm.observe` and `copy` return plain models, which have none.
    """

    def seal(self, settings: dict[str, Any]) -> None:
        """Declare that these keywords describe the model as it stands."""
        self.settings, self.sealed = settings, self.contents()

    def contents(self) -> tuple[Any, ...]:
        """All that can be changed in place: variables, data and starting values."""
        data = [np.asarray(x.get_value()).tobytes() for x in self.data_vars]
        started = [x.name for x, value in self.rvs_to_initial_values.items() if value is not None]
        return list(self.named_vars), data, started


def settings_of(model: pm.Model) -> dict[str, Any] | None:
    """Keywords, ready for JSON, with which `build_model(corpus, **keywords)` repeats the model.

    None if the model was written by hand, or changed after `build_model` made it.
    """
    unchanged = isinstance(model, StandardModel) and model.contents() == model.sealed
    return model.settings if unchanged else None


def without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """The keywords that the user chose, so that another corpus gets defaults of its own."""
    dropped = {*settings["defaulted"], "defaulted"}
    priors = {name: x for name, x in settings["priors"].items() if f"priors.{name}" not in dropped}
    return {name: x for name, x in settings.items() if name not in dropped} | {"priors": priors}


def per_document(model: pm.Model) -> list[str]:
    """Which of "alpha" and "tau" differ from document to document."""
    roles = find_block(model).roles
    return [role for role, ndim in (("alpha", 2), ("tau", 1)) if roles[role].type.ndim == ndim]
